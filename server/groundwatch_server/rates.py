"""Sums over answers, and the rates and intervals that follow from them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields

from groundwatch.checks import CONTEXT_LACKS_ANSWER, Check
from groundwatch_scorers.score import Score, Tally

SIGNALS = (*(check.value for check in Check), CONTEXT_LACKS_ANSWER)
"""Everything that is counted for each answer."""

MIN_ANSWERS_FOR_INTERVAL = 5
_Z_95 = 1.959964


@dataclass(frozen=True)
class Rate:
    value: float | None
    """None when nothing was checked: no data is not 0%."""
    low: float | None
    high: float | None
    """A 95% interval with the answer as its unit; None on too little data."""
    failed: float
    out_of: float
    answers: int
    """The scored answers behind it, unweighted."""


@dataclass
class Counts:
    """One signal's sums. Each answer stands for `weight` answers, the inverse of its chance of being sampled."""

    scored: float = 0
    """Unweighted, as is `scored_with_checks`: those of them in which the signal had something to check."""
    scored_with_checks: float = 0
    answers: float = 0
    failed_answers: float = 0
    checked: float = 0
    failed: float = 0
    # Sums of products, from which the variance between answers follows.
    answers_squared: float = 0
    failed_answers_squared: float = 0
    checked_squared: float = 0
    failed_squared: float = 0
    checked_by_failed: float = 0

    def add(self, tally: Tally, weight: float = 1) -> None:
        checked, failed = weight * tally.checked, weight * tally.failed
        failed_answer = weight if tally.failed else 0
        self.scored += 1
        self.scored_with_checks += tally.checked > 0
        self.answers += weight
        self.failed_answers += failed_answer
        self.checked += checked
        self.failed += failed
        self.answers_squared += weight**2
        self.failed_answers_squared += failed_answer**2
        self.checked_squared += checked**2
        self.failed_squared += failed**2
        self.checked_by_failed += checked * failed

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*(getattr(self, name) + getattr(other, name) for name in SUMS))

    @property
    def rate(self) -> Rate:
        """Failed out of checked, in the check's own unit: claims, citations or traces."""
        squares = (self.failed_squared, self.checked_by_failed, self.checked_squared)
        return _ratio(self.failed, self.checked, *squares, self.scored_with_checks)

    @property
    def answer_share(self) -> Rate:
        """The share of all answers that have the failure."""
        squares = (self.failed_answers_squared, self.failed_answers_squared, self.answers_squared)
        return _ratio(self.failed_answers, self.answers, *squares, self.scored)


SUMS = tuple(field.name for field in fields(Counts))


def signal_label(signal: str) -> str:
    return "Contexts without the answer" if signal == CONTEXT_LACKS_ANSWER else Check(signal).label


def signal_unit(signal: str) -> str:
    """What its rate is a share of."""
    return "answers" if signal == CONTEXT_LACKS_ANSWER else Check(signal).out_of


def tallies(score: Score) -> dict[str, Tally]:
    """A score's part in each signal that was applied to it."""
    by_signal = {check.value: tally for check, tally in score.checks.items()}
    if (lacks := score.context_lacks_answer) is not None:
        probability = score.context_lacks_answer_probability
        by_signal[CONTEXT_LACKS_ANSWER] = Tally(
            checked=1, failed=int(lacks), probability=float(lacks) if probability is None else probability
        )
    return by_signal


def count(scores: Iterable[Score]) -> dict[str, Counts]:
    counts = {signal: Counts() for signal in SIGNALS}
    for score in scores:
        for signal, tally in tallies(score).items():
            counts[signal].add(tally)
    return counts


def wilson(share: float, size: float) -> tuple[float, float]:
    """The 95% score interval for a share of `size` independent trials."""
    pull = _Z_95**2 / size
    centre = (share + pull / 2) / (1 + pull)
    half = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, centre - half), min(1.0, centre + half)


def _ratio(failed: float, total: float, failed_2: float, product: float, total_2: float, answers: float) -> Rate:
    if total <= 0:
        return Rate(None, None, None, 0, 0, int(answers))
    share = min(1.0, failed / total)
    if answers < MIN_ANSWERS_FOR_INTERVAL:
        return Rate(share, None, None, failed, total, int(answers))
    # Claims of one answer fail together, so the size is the number of independent trials with the same variance.
    variance = (failed_2 - 2 * share * product + share**2 * total_2) / total**2 * answers / (answers - 1)
    size = min(total, share * (1 - share) / variance) if variance > 1e-12 else total**2 / total_2
    return Rate(share, *wilson(share, size), failed, total, int(answers))
