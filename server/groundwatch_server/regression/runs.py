"""A run is one unbroken stretch of a variant's traffic; a reference is a pool of healthy runs."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from groundwatch_server.regression.evidence import MIN_BEFORE, z_score
from groundwatch_server.regression.ledger import Ledger
from groundwatch_server.regression.sums import ANSWERS, DAY, HOUR, SIGNALS, Floats, answers_in, nothing

REFERENCE_ANSWERS = 20_000
_REFERENCE_DAYS = 7
_AMPLE_ANSWERS = 2000
_JUDGES_KEPT = 3


@dataclass
class Run:
    id: int
    variant: str
    started: float
    last_seen: float
    ledgers: dict[str, Ledger] = field(default_factory=dict)
    """By judge: scores of different judges are never compared."""
    seen: int = 0
    established: float | None = None
    """When it had enough answers to be a reference."""
    missed: int = 0
    """Answers of other variants since its last."""
    usual_gap: float = 0.0
    live: bool = True
    regressed: bool = False
    suspect: bool = False
    accepted: bool = False

    def ledger(self, judge: str) -> Ledger:
        if judge not in self.ledgers:
            self.ledgers = dict(list(self.ledgers.items())[1 - _JUDGES_KEPT :]) | {judge: Ledger()}
        return self.ledgers[judge]

    def total(self, judge: str) -> Floats:
        return self.between(judge, -math.inf, math.inf)

    def between(self, judge: str, start: float, end: float) -> Floats:
        return self.ledgers[judge].between(start, end) if judge in self.ledgers else nothing()

    def note_answer(self, time: float) -> None:
        self.seen += 1
        if self.seen == MIN_BEFORE:
            self.established = time
        if time >= self.last_seen:
            if self.missed or self.usual_gap:
                self.usual_gap += (self.missed - self.usual_gap) / min(self.seen, 20)
            self.last_seen, self.missed = time, 0
        elif time < self.started and (self.established is None or time > self.started - HOUR):
            # Further back than that is a wrong clock, which must not make this run the oldest.
            self.started = time

    def is_gone(self, now: float) -> bool:
        """Others have answered for longer than a canary's share, or exporters' batching, would explain."""
        quiet_seconds = now - self.last_seen
        return quiet_seconds >= 10 and self.missed >= 10 * self.usual_gap + (40 if quiet_seconds < 900 else 10)

    def split_off(self, judge: str, block: int, new_id: int) -> Self:
        """Ends this run before one of its blocks, and returns the rest as a run of its own."""
        time = self.ledgers[judge].starts[block]
        ledgers = {
            name: ledger.split_off(block if name == judge else bisect_left(ledger.starts, time))
            for name, ledger in self.ledgers.items()
        }
        later = replace(self, id=new_id, started=time, ledgers=ledgers, regressed=False, suspect=False, accepted=False)
        self.live, self.last_seen = False, time
        return later


@dataclass(frozen=True)
class Reference:
    sums: Floats
    runs: tuple[Run, ...]
    """Newest first."""
    since: float


def forerunners(run: Run, runs: Sequence[Run]) -> list[Run]:
    """The runs that `run` may be compared with, latest traffic first, back to the last that was accepted."""
    earlier = [other for other in runs if (other.started, other.id) < (run.started, run.id)]
    if not earlier:
        # Two variants that begin together are each other's reference, whichever happened to answer first.
        return [
            other
            for other in runs
            if other is not run and not other.regressed and other.started <= (run.established or math.inf)
        ]
    floor = max((other.started for other in earlier if other.accepted), default=-math.inf)
    eligible = [other for other in earlier if other.started >= floor and not other.regressed]
    return sorted(eligible, key=lambda other: (min(other.last_seen, run.started), other.started), reverse=True)


def pool(runs: Sequence[Run], judge: str, at: float) -> Reference:
    """Pools the latest answers of `runs`, which come newest first.

    A signal stops at a run that was clearly worse than those after it: a fault once fixed must not hide its return.
    """
    sums, used, since = nothing(), [], at
    open_signals = np.ones(len(SIGNALS), dtype=bool)
    for run in runs:
        ledger, count = run.ledgers.get(judge), answers_in(sums)
        if ledger is None:
            continue
        first = len(ledger.sizes)
        while first and count < REFERENCE_ANSWERS:
            if count >= _AMPLE_ANSWERS and ledger.starts[first - 1] < at - _REFERENCE_DAYS * DAY:
                break
            first -= 1
            count += ledger.sizes[first]
        if first < len(ledger.sizes):
            part = ledger.blocks[first:].sum(axis=0)
            open_signals &= (z_score(sums, part) < 3) | (sums[:, ANSWERS] < MIN_BEFORE)
            sums += part * open_signals[:, None]
            used.append(run)
            since = min(since, ledger.starts[first])
    return Reference(sums, tuple(used), since)
