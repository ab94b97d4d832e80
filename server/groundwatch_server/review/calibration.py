"""Refitting a check's threshold on reviews, and testing it on reviews that the fit never saw."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from math import comb

from groundwatch_server.review.statistics import Agreement

MIN_EACH_WAY = 5
MAX_LUCK = 0.125
"""The chance that a threshold which is no better wins on the held-aside reviews as clearly as this one did."""

_CANDIDATES = [step / 100 for step in range(2, 99)]


@dataclass(frozen=True)
class Example:
    question: str
    probability: float
    """Also where the check did not apply: a lower threshold makes it apply, and flags the answer."""
    failed: bool

    @property
    def held_aside(self) -> bool:
        """A third, split by question: a repeat of a fitted question would be no test."""
        return zlib.crc32(" ".join(self.question.casefold().split()).encode()) % 3 == 0


class Result(StrEnum):
    ADOPTED = "adopted"
    TOO_FEW_REVIEWS = "too few reviews"
    ALREADY_BEST = "already best"
    NOT_CONFIRMED = "not clearly better"


@dataclass(frozen=True)
class Refit:
    result: Result
    fitted_on: int
    old: float
    new: float
    before: Agreement
    """On the reviews held aside, as is `after`."""
    after: Agreement


def refit(examples: Sequence[Example], threshold: float) -> Refit:
    fit = [example for example in examples if not example.held_aside]
    held = [example for example in examples if example.held_aside]
    failing = sum(example.failed for example in fit)
    if min(failing, len(fit) - failing, len(held)) < MIN_EACH_WAY:
        best, result = threshold, Result.TOO_FEW_REVIEWS
    else:
        best = _best_threshold(fit, threshold)
        if best == threshold:
            result = Result.ALREADY_BEST
        else:
            result = Result.ADOPTED if _clearly_better(held, threshold, best) else Result.NOT_CONFIRMED
    return Refit(result, len(fit), threshold, best, _agreement(held, threshold), _agreement(held, best))


def _best_threshold(fit: Sequence[Example], current: float) -> float:
    """The highest kappa; among equals, the middle one, which leaves the widest margin."""
    kappas = {candidate: _agreement(fit, candidate).kappa or 0 for candidate in sorted({*_CANDIDATES, current})}
    highest = max(kappas.values())
    best = [candidate for candidate, kappa in kappas.items() if kappa == highest]
    return current if current in best else best[len(best) // 2]


def _clearly_better(held: Sequence[Example], old: float, new: float) -> bool:
    """A sign test on the answers whose verdict changes."""
    changed = [e for e in held if (e.probability >= old) != (e.probability >= new)]
    fixed = sum((e.probability >= new) == e.failed for e in changed)
    luck: float = sum(comb(len(changed), n) for n in range(fixed, len(changed) + 1)) / 2 ** len(changed)
    return luck <= MAX_LUCK and (_agreement(held, new).kappa or 0) >= (_agreement(held, old).kappa or 0)


def _agreement(examples: Sequence[Example], threshold: float) -> Agreement:
    return Agreement.of((example.probability >= threshold, example.failed) for example in examples)
