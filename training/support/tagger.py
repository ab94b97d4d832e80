"""Fits the tagger on the spans that people marked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from groundwatch_scorers.models import Embeddings
from groundwatch_scorers.score import Support
from groundwatch_scorers.support._networks import Wording, tag
from training.support.cases import Case
from training.support.descent import Arrays, batches, cross_entropy, dropout, initial, minimise
from training.support.example import FOLDS, fold

_MEANING, _WIDTH = 32, 48
_EPOCHS = 6
_SOURCES = ("ragtruth_qa", "ragtruth_summary", "mtrag")


@dataclass(frozen=True)
class Tagged:
    wording: Wording
    wrong_claims: np.ndarray
    wrong_words: np.ndarray


def fit_taggers(cases: Sequence[Case], embeddings: Embeddings) -> tuple[list[Arrays], list[np.ndarray]]:
    """A tagger for each fold, and each case's risks by the one that never saw it."""
    tagged = [_tagged(case, embeddings) for case in cases]
    folds = [fold(case.example.group) for case in cases]
    marked = [n for n, case in enumerate(cases) if case.example.source in _SOURCES]
    taggers = [_fit([tagged[n] for n in marked if folds[n] != left], left) for left in range(FOLDS)]
    return taggers, [tag(taggers[left], answer.wording)[0] for left, answer in zip(folds, tagged, strict=True)]


def _tagged(case: Case, embeddings: Embeddings) -> Tagged:
    wording = Wording.of(case.overlaps, embeddings)
    wrong = np.array([label is not Support.SUPPORTED for label in case.example.labels], np.float32)
    return Tagged(replace(wording, vectors=wording.vectors.astype(np.float16)), wrong, np.concatenate(case.wrong_words))


def _fit(answers: Sequence[Tagged], seed: int) -> Arrays:
    chance = np.random.default_rng(seed)
    sample, square = answers[0].wording, (_WIDTH, _WIDTH)
    start = initial(
        chance,
        meaning=(sample.vectors.shape[1], _MEANING),
        matches=(sample.matches.shape[1], _WIDTH),
        claim=(sample.claims.shape[1], _WIDTH),
        out_bias=(1,),
        **dict.fromkeys(("any_word", "new_word"), (_MEANING, _WIDTH)),
        **dict.fromkeys(("total", "peak", "own", "previous", "next", "answer"), square),
        **dict.fromkeys(
            ("word_bias", "claim_bias", "answer_bias", "claim_out", "word_out", "word_claim_out"), (_WIDTH,)
        ),
    )

    def loss(parameters: Arrays, batch: np.ndarray) -> Any:
        chosen = [answers[n] for n in batch]
        claims, words = tag(parameters, _joined([answer.wording for answer in chosen], chance), dropout(chance, 0.2))
        by_claim = cross_entropy(claims, np.concatenate([answer.wrong_claims for answer in chosen]))
        by_word = cross_entropy(words, np.concatenate([answer.wrong_words for answer in chosen]))
        return by_claim.mean() + by_word.mean()

    return minimise(loss, start, list(batches(chance, len(answers), 16, _EPOCHS)), rate=3e-3, decay=0.1)


def _joined(wordings: Sequence[Wording], chance: np.random.Generator) -> Wording:
    """One batch, with a fifth of the words' meanings hidden so that topics aren't learned by heart."""
    counts = [len(wording.claims) for wording in wordings]
    offsets = np.cumsum([0, *counts])
    vectors = np.concatenate([wording.vectors for wording in wordings], dtype=np.float32)
    vectors *= (chance.random((len(vectors), 1)) > 0.2) / np.float32(0.8)
    return Wording(
        np.concatenate([wording.matches for wording in wordings]),
        vectors,
        np.concatenate([wording.new for wording in wordings]),
        np.concatenate([wording.claims for wording in wordings]),
        np.concatenate([wording.claim_of_word + offset for wording, offset in zip(wordings, offsets, strict=False)]),
        np.repeat(np.arange(len(wordings)), counts),
    )
