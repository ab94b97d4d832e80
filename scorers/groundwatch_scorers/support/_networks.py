"""The small fitted networks. They use operators only, so that fitting can differentiate these same functions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from groundwatch_scorers.models import Embeddings
from groundwatch_scorers.support._examiner import Opinions
from groundwatch_scorers.support._gate import in_english
from groundwatch_scorers.support._overlap import Overlap
from groundwatch_scorers.support._statement import Statement

Parameters = Mapping[str, Any]

# The tagger has already weighed the other features, and a head that sees them again does worse.
_BESIDE_THE_TAGGER = ("copy_changed", "copy_flipped", "misplaced_quantity", "bound_reversed", "far_share")


@dataclass(frozen=True)
class Wording:
    """The words of an answer's claims, end to end, as the tagger takes them."""

    matches: np.ndarray
    """How each word, and its two neighbours, match the context."""
    vectors: np.ndarray
    new: np.ndarray
    claims: np.ndarray
    """A row of features for each claim."""
    claim_of_word: np.ndarray
    answer_of_claim: np.ndarray
    """All zeros, except in a batch for fitting."""

    @classmethod
    def of(cls, overlaps: Sequence[Overlap], embeddings: Embeddings) -> Self:
        count = len(overlaps)
        matches = []
        for overlap in overlaps:
            padded = np.zeros((len(overlap.new) + 2, overlap.by_word.shape[1] + 1), np.float32)
            padded[1:-1] = np.column_stack([overlap.by_word, overlap.new]) * 2 - 1
            matches.append(np.hstack([padded[:-2], padded[1:-1], padded[2:]]))
        words = [word.text.lower() for overlap in overlaps for word in overlap.alignment.statement.words]
        claims = [
            [*overlap.features.values(), n / count, n == count - 1, np.log(count), np.log1p(len(words)) - 4]
            for n, overlap in enumerate(overlaps)
        ]
        return cls(
            np.concatenate(matches),
            embeddings.of(words) * 8,
            np.concatenate([overlap.new for overlap in overlaps])[:, None],
            np.array(claims, np.float32),
            np.repeat(np.arange(count), [len(rows) for rows in matches]),
            np.zeros(count, int),
        )


def tag(p: Parameters, wording: Wording, drop: Callable[[Any], Any] = lambda values: values) -> tuple[Any, Any]:
    """The log-odds that each claim, and each word, is unsupported, going by wording and the rest of the answer."""
    order, answers = np.arange(len(wording.claims)), wording.answer_of_claim
    members = (order[:, None] == wording.claim_of_word).astype(np.float32)
    together = (answers[:, None] == answers).astype(np.float32)
    previous = together * (order[:, None] == order + 1)

    meaning = drop(wording.vectors @ p["meaning"])
    words = wording.matches @ p["matches"] + meaning @ p["any_word"] + (meaning * wording.new) @ p["new_word"]
    words = _relu(words + p["word_bias"])
    total = (members / np.sqrt(9 * members.sum(axis=1, keepdims=True) + 1)) @ words
    peak = (members @ (words * words) / 9 + 1e-3) ** 0.5
    claims = _relu(drop(total) @ p["total"] + drop(peak) @ p["peak"] + wording.claims @ p["claim"] + p["claim_bias"])
    shared = drop(claims)
    around = (previous @ shared) @ p["previous"] + (previous.T @ shared) @ p["next"]
    whole = (together / together.sum(axis=1, keepdims=True) @ shared) @ p["answer"]
    claims = claims + _relu(shared @ p["own"] + around + whole + p["answer_bias"])
    return claims @ p["claim_out"] + p["out_bias"], words @ p["word_out"] + members.T @ (claims @ p["word_claim_out"])


def findings(opinions: Opinions, answer: Sequence[Statement]) -> tuple[str, np.ndarray]:
    """The head that judges this claim, and what it weighs."""
    features, skims = opinions.evidence.features, [] if opinions.skim is None else [opinions.skim]
    if not opinions.looks:
        beside = [features[name] for name in _BESIDE_THE_TAGGER]
        # The two err in different ways, so a doubt that they share counts for more than either's own.
        shared = [min(opinions.risk, skim) for skim in skims]
        return "skimmed" if skims else "unread", np.array([*beside, opinions.risk, *skims, *shared], np.float32)
    best, tight = (np.maximum(look.entailment.logits, -7) for look in (opinions.closest, opinions.looks[0]))
    read = [best[0] - np.logaddexp(best[1], best[2]), best[1] - best[2], tight[0] - np.logaddexp(tight[1], tight[2])]
    tagged = [opinions.risk * in_english(opinions.overlap), sum(skims), len(skims)]
    size = [np.log(len(answer)), np.log1p(sum(len(statement.words) for statement in answer))]
    return "close", np.array([*features.values(), *tagged, *size, *read], np.float32)


def weigh(p: Parameters, features: np.ndarray, drop: Callable[[Any], Any] = lambda values: values) -> Any:
    """For each claim, the log-odds that it is not supported; then logits for partly, not at all, and contradicted."""
    return features @ p["direct"] + drop(_relu(features @ p["hidden"] + p["hidden_bias"])) @ p["out"] + p["out_bias"]


def _relu(values: Any) -> Any:
    return values * (values > 0)
