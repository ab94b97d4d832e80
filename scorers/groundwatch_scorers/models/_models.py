"""What the scorers ask of the models. Safe to call from several threads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np
from threadpoolctl import threadpool_limits

from groundwatch_scorers.errors import ModelUnavailable
from groundwatch_scorers.models._encoder import Encoder
from groundwatch_scorers.models._folder import default_folder, prepared
from groundwatch_scorers.models._source import ENTAILMENT, RERANKER, SKIMMER, entailment_source
from groundwatch_scorers.models._tokens import Floats

_REMEMBERED_PAIRS = 128
_REMEMBERED_WORDS = 20_000


@dataclass(frozen=True)
class Entailment:
    """The model's own view, which a head turns into a verdict."""

    logits: Floats
    """Entailment, neutral, contradiction: log-probabilities."""
    state: Floats
    """The last layer's first token."""
    hypothesis_states: Floats
    """Each token of the hypothesis, two thirds of the way up, where it has been matched against the premise."""

    @property
    def entailment(self) -> float:
        return float(np.exp(self.logits[0]))

    @property
    def neutral(self) -> float:
        return float(np.exp(self.logits[1]))

    @property
    def contradiction(self) -> float:
        return float(np.exp(self.logits[2]))


@dataclass(frozen=True)
class Relevance:
    logit: float
    state: Floats
    tokens: Floats
    """Each token of the pair, two thirds of the way up."""
    start: int
    """Where the text's tokens begin."""

    @property
    def probability(self) -> float:
        return float(1 / (1 + np.exp(-self.logit)))


class EntailmentModel:
    def __init__(self, encoder: Encoder, builtin: bool) -> None:
        self.builtin = builtin
        """False for a user's own model, whose states mean nothing to the fitted weights."""
        self._encoder = encoder
        self._order = _label_order(encoder.config.get("id2label", {}))
        self.read = lru_cache(_REMEMBERED_PAIRS)(self._read)

    def _read(self, premise: str, hypothesis: str) -> Entailment:
        pair = self._encoder.tokens.pair(premise, hypothesis)
        logits, first, middle = self._encoder.run(pair)
        ordered = logits[0, self._order]
        return Entailment(ordered - np.logaddexp.reduce(ordered), first[0], middle[pair.start :].astype(np.float16))


class Skimmer:
    """A small English model that looks for words of a claim that its evidence doesn't bear out."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def read(self, premise: str, words: Sequence[str], marks: Floats) -> float:
        """The log-odds that the claim fails. `marks` say how each of its words matches the whole context."""
        pair = self._encoder.tokens.marked_pair(premise, words, marks)
        logits = self._encoder.run(pair)[0][pair.start : -1, 0]
        return float(np.logaddexp.reduce(logits) - np.log(len(logits)))


class Reranker:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self.read = lru_cache(_REMEMBERED_PAIRS)(self._read)

    def _read(self, query: str, text: str, max_tokens: int = 256) -> Relevance:
        pair = self._encoder.tokens.pair(query, text, max_tokens)
        logits, first, middle = self._encoder.run(pair)
        return Relevance(float(logits[0, 0]), first[0], middle.astype(np.float16), pair.start)


class Embeddings:
    """Static word vectors from the reranker's table: weakly aligned across languages, and nearly free."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._width: int = encoder.config["hidden_size"]
        self._vector = lru_cache(_REMEMBERED_WORDS)(self._embed)

    def of(self, words: Sequence[str]) -> Floats:
        """One unit vector a word."""
        return np.array([self._vector(word) for word in words], np.float32).reshape(len(words), self._width)

    def _embed(self, word: str) -> Floats:
        vector: Floats = self._encoder.pieces(word).sum(axis=0)
        return vector / np.float32(np.linalg.norm(vector) or 1)


@dataclass(frozen=True)
class Models:
    entailment: EntailmentModel
    skimmer: Skimmer
    reranker: Reranker
    embeddings: Embeddings
    version: str

    @classmethod
    def load(cls, folder: Path | None = None, entailment: str | None = None, threads: int = 1) -> Self:
        """Fetches into `folder` what it lacks. Raises `ModelUnavailable`.

        `entailment` names the user's own model: a folder, `owner/model` or `owner/model@revision`.
        """
        # Our NumPy products are tiny, and its pool is sized by the host's cores whatever the container's quota.
        threadpool_limits(1, "blas")
        source = entailment_source(entailment)
        paths = [prepared(model, folder or default_folder()) for model in (source, SKIMMER, RERANKER)]
        judge, skimmer, ranker = (cls._open(path, threads) for path in paths)
        version = " ".join(path.name for path in paths)
        return cls(
            EntailmentModel(judge, source == ENTAILMENT),
            Skimmer(skimmer),
            Reranker(ranker),
            Embeddings(ranker),
            version,
        )

    @staticmethod
    def _open(path: Path, threads: int) -> Encoder:
        try:
            return Encoder(path, threads)
        # ONNX Runtime's and the tokenizer's errors share no narrower base.
        except Exception as error:
            raise ModelUnavailable(
                f"The model in {path} is damaged: {error}\nDelete that folder and it will be fetched again."
            ) from error


def fetch_models(folder: Path | None = None, entailment: str | None = None) -> Path:
    """Leaves in `folder` all that `Models.load` needs. The folder can be copied and made read-only."""
    folder = folder or default_folder()
    for source in (entailment_source(entailment), SKIMMER, RERANKER):
        prepared(source, folder)
    return folder


def _label_order(labels: dict[str, str]) -> list[int]:
    """Where entailment, neutral and contradiction lie. A two-way model's other label stands for both of the last."""
    index = {name.lower(): int(position) for position, name in labels.items()}
    if "entailment" in index and len(index) == 2:
        return [index["entailment"], 1 - index["entailment"], 1 - index["entailment"]]
    if index.keys() != {"entailment", "neutral", "contradiction"}:
        raise ModelUnavailable(
            f"The entailment model's labels are {', '.join(labels.values()) or 'not named'}. Its config.json needs "
            'an "id2label" of entailment, neutral and contradiction, or of entailment and one other.'
        )
    return [index["entailment"], index["neutral"], index["contradiction"]]
