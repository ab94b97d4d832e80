"""How well the judge agrees with people, and rates corrected for its errors."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import BaseModel, computed_field

from groundwatch_server.rates import Rate, wilson

MIN_SAMPLE = 10


@dataclass(frozen=True)
class Estimate:
    """With a 95% interval."""

    value: float
    low: float
    high: float


class Agreement(BaseModel):
    both: int
    """Judge and person both found the failure."""
    judge_only: int
    person_only: int
    neither: int

    @classmethod
    def of(cls, judge_and_person: Iterable[tuple[bool, bool]]) -> "Agreement":
        n = Counter(judge_and_person)
        return cls(both=n[True, True], judge_only=n[True, False], person_only=n[False, True], neither=n[False, False])

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reviewed(self) -> int:
        return self.both + self.neither + self.disagreements

    @property
    def disagreements(self) -> int:
        return self.judge_only + self.person_only

    @computed_field  # type: ignore[prop-decorator]
    @property
    def precision(self) -> Estimate | None:
        return _share(self.both, self.both + self.judge_only)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def recall(self) -> Estimate | None:
        return _share(self.both, self.both + self.person_only)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def kappa(self) -> float | None:
        """Cohen's. None when both sides only ever gave one and the same verdict."""
        flagged, found = self.both + self.judge_only, self.both + self.person_only
        by_chance = flagged * (self.reviewed - found) + found * (self.reviewed - flagged)
        return 1 - self.reviewed * self.disagreements / by_chance if by_chance else None


class Labelled(NamedTuple):
    flagged: bool
    failed: bool
    weight: float


def corrected(flagged: Rate, sample: Sequence[Labelled]) -> Estimate | None:
    """The true share of failing answers, by prediction-powered inference from a random sample of reviews.

    The judge's share over all answers is split into those that it flagged and those that it passed, and each part is
    corrected by how often people found the failure in it. With a yes-or-no judge this equals PPI++ at its best
    weight. The usual normal interval is far too narrow when disagreements are few, so each part gets a Wilson
    interval, and they are combined by the method of variance estimates recovery.
    """
    if flagged.value is None or flagged.low is None or flagged.high is None or len(sample) < MIN_SAMPLE:
        return None
    share = flagged.value
    among_flagged = _weighted([item for item in sample if item.flagged], otherwise=1)
    among_passed = _weighted([item for item in sample if not item.flagged], otherwise=0)
    parts = [(share, among_flagged), (1 - share, among_passed)]
    value = sum(size * part.value for size, part in parts)
    moves = [(among_flagged.value - among_passed.value) * (end - share) for end in (flagged.low, flagged.high)]
    below = math.hypot(min(moves), *(size * (part.value - part.low) for size, part in parts))
    above = math.hypot(max(moves), *(size * (part.high - part.value) for size, part in parts))
    return Estimate(value, max(0.0, value - below), min(1.0, value + above))


def _weighted(sample: Sequence[Labelled], otherwise: float) -> Estimate:
    if not sample:
        return Estimate(otherwise, 0, 1)
    total = sum(item.weight for item in sample)
    share = sum(item.weight for item in sample if item.failed) / total
    return Estimate(share, *wilson(share, size=total**2 / sum(item.weight**2 for item in sample)))


def _share(part: int, whole: int) -> Estimate | None:
    return Estimate(part / whole, *wilson(part / whole, whole)) if whole else None
