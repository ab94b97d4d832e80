"""The three ways to look for a rise: against earlier variants, within a run, and against last month."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from groundwatch_server.regression.evidence import ALERT, MIN_RISE, grounds, share, z_score
from groundwatch_server.regression.ledger import Ledger
from groundwatch_server.regression.runs import Reference, Run, forerunners, pool
from groundwatch_server.regression.sums import ANSWERS, DAY, Floats, Mask, answers_in, nothing

SUSPECT = 3.0
CHANGE = 10.0
"""Higher than `ALERT`, because every border between blocks is a candidate, for as long as the service runs."""
MIN_SINCE_CHANGE = 50
HISTORY = 37 * DAY

_IMPROVEMENT = CHANGE + 3
"""A lucky streak taken for an improvement would make the usual rate look like a rise."""
_MIN_BEFORE_CHANGE = 100
_SUCCESSION_PENALTY = math.log(10)
_SUCCESSION_RUNS = 12
_SUCCESSION_ANSWERS = 2000
WEEK = 7 * DAY


@dataclass(frozen=True)
class Finding:
    """A candidate rise. The caller has the last word, after setting repeated questions aside."""

    reference: Reference
    after: Floats
    open_ended: bool = False
    block: int = 0
    """Where in the run it began."""
    accomplices: tuple[Run, ...] = ()
    """Earlier runs whose answers are part of `after`."""

    def strength(self, after: Floats) -> Floats:
        """For each signal; 0 or more is enough."""
        return grounds(self.reference.sums, after, open_ended=self.open_ended) - (CHANGE if self.open_ended else ALERT)


def compared_with(run: Run, runs: Sequence[Run], pinned: str | None) -> list[Run]:
    """Latest first."""
    if pinned is None:
        return forerunners(run, runs)
    return [other for other in runs[::-1] if other.variant == pinned and not other.regressed and other is not run]


def reference_from(earlier: Sequence[Run], run: Run, judge: str) -> Reference:
    return pool([other for other in earlier if not other.suspect], judge, run.started)


class Trial:
    """A run against its reference.

    After several changes in quick succession the fault may have come with an earlier one, too short-lived to be
    caught. So the run is also taken together with the last one, two or more, against what came before those.
    """

    def __init__(self, run: Run, runs: Sequence[Run], judge: str, pinned: str | None) -> None:
        earlier = self.earlier = compared_with(run, runs, pinned)
        self.references: list[Reference] = []
        carried = [nothing()]
        for skipped in range(min(len(earlier), _SUCCESSION_RUNS) if pinned is None else 1):
            if skipped:
                carried.append(carried[-1] + earlier[skipped - 1].total(judge))
                if answers_in(carried[-1]) > _SUCCESSION_ANSWERS:
                    break
            self.references.append(reference_from(earlier[skipped:], run, judge))
        self.references = self.references or [reference_from([], run, judge)]
        self._before = np.stack([reference.sums for reference in self.references])
        self._carried = np.stack(carried[: len(self.references)])

    def look(self, own: Floats) -> tuple[bool, Finding | None]:
        """Whether the run is suspect, and the finding if there is one."""
        after = self._carried + own
        if z_score(self._before, after).max() < 2:
            return False, None
        evidence = grounds(self._before, after)
        # The run must have the fault itself, or the fix would be blamed for what it fixed.
        evidence[1:] *= (share(own) >= (share(self._before[1:]) + share(after[1:])) / 2) & (own[:, ANSWERS] >= 20)
        thresholds = np.r_[ALERT, np.full(len(evidence) - 1, ALERT + _SUCCESSION_PENALTY)]
        suspect = bool(evidence[0].max() >= SUSPECT)
        if (evidence.max(axis=1) < thresholds).all():
            return suspect, None
        # Blame reaches back over every change that the answers can't clear.
        by_reach = evidence[:, evidence.max(axis=0).argmax()]
        reach = int(np.flatnonzero(by_reach >= max(by_reach.max() - 1, ALERT))[-1])
        return suspect, Finding(self.references[reach], after[reach], accomplices=tuple(self.earlier[:reach]))


def look_within(run: Run, ledger: Ledger) -> tuple[Finding | None, int | None]:
    """A rise inside the run, or else the block at which it clearly got better."""
    if ledger.answers < _MIN_BEFORE_CHANGE + MIN_SINCE_CHANGE or len(ledger.sizes) < 2:
        return None, None
    before, after = ledger.cuts()
    z = z_score(before, after)
    if np.abs(z).max() < 4.5:
        return None, None
    usable = (before[..., ANSWERS] >= _MIN_BEFORE_CHANGE) & (after[..., ANSWERS] >= MIN_SINCE_CHANGE)
    rise = (grounds(before, after, open_ended=True) * usable).max(axis=1)
    if rise[cut := int(rise.argmax())] >= CHANGE:
        reference = Reference(before[cut], (run,), ledger.starts[0])
        return Finding(reference, after[cut], open_ended=True, block=cut + 1), None
    fall = (grounds(after, before, open_ended=True) * usable).max(axis=1)
    return None, int(fall.argmax()) + 1 if fall.max() >= _IMPROVEMENT else None


def look_back(run: Run, runs: Sequence[Run], judge: str, now: float) -> Finding | None:
    """The last week against the week that ended 30 days ago, or the earliest there is. Whole weeks cancel cycles."""
    floor = max((other.started for other in runs if other.accepted), default=-math.inf)
    healthy = [other for other in runs if other.started >= floor and not other.regressed and judge in other.ledgers]
    start = max(now - HISTORY, min((s for other in healthy for s in other.ledgers[judge].starts[:1]), default=now))
    if start > now - 2 * WEEK:
        return None
    old = [other for other in healthy[::-1] if other.between(judge, start, start + WEEK).any()]
    before = sum((other.between(judge, start, start + WEEK) for other in old), nothing())
    after = sum((other.between(judge, now - WEEK, math.inf) for other in healthy), nothing())
    block = sum(began < now - WEEK for began in run.ledger(judge).starts[:-1])
    return Finding(Reference(before, tuple(old), start), after, open_ended=True, block=block)


def no_worse(normal: Floats, latest: Floats) -> Mask:
    close = (z_score(normal, latest) < 1.5) | (share(latest) <= MIN_RISE * share(normal))
    return np.asarray(close & (normal[..., ANSWERS] > 0) & (latest[..., ANSWERS] >= 20))
