"""An incident is one change for the worse, from its alert to its end, whichever signals and variants it reaches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from groundwatch_server.regression.evidence import ALERT, grounds, log_evidence, z_score
from groundwatch_server.regression.findings import (
    CHANGE,
    MIN_SINCE_CHANGE,
    Finding,
    no_worse,
)
from groundwatch_server.regression.runs import Run
from groundwatch_server.regression.sums import ANSWERS, Floats, Mask, Sums, answers_in, nothing
from groundwatch_server.regression.values import Kind, Resolution

_AMPLE_ANSWERS = 1000


@dataclass
class Incident:
    id: int
    kind: Kind
    judge: str
    signals: list[int]
    """Positions in `SIGNALS`; the first raised the alert."""
    variants: list[str]
    reference_runs: list[int]
    reference_variants: list[str]
    reference_since: float
    before: Sums
    after: Sums
    began: float
    fired: float
    answers_to_fire: int
    runs: list[int] = field(default_factory=list)
    resolved: float | None = None
    resolution: Resolution | None = None

    @classmethod
    def open(
        cls, id: int, kind: Kind, finding: Finding, run: Run, signals: list[int], judge: str, began: float, now: float
    ) -> Self:
        reference = finding.reference
        return cls(
            id=id,
            kind=kind,
            judge=judge,
            signals=signals,
            variants=[run.variant],
            reference_runs=[other.id for other in reference.runs],
            reference_variants=list(dict.fromkeys(other.variant for other in reference.runs)),
            reference_since=reference.since,
            before=reference.sums.copy(),
            after=finding.after.copy(),
            began=began,
            fired=now,
            answers_to_fire=answers_in(finding.after),
        )

    def explains(self, signals: Sequence[int], after: Floats) -> bool:
        """Whether another run's rise is this fault again, rather than a new or a worse one."""
        return bool(set(signals) & set(self.signals)) and grounds(self.after, after).max() < ALERT

    def include(self, runs: Sequence[Run]) -> None:
        for run in runs:
            run.regressed = True
        self.runs = list(dict.fromkeys([*self.runs, *(run.id for run in runs)]))
        self.variants = list(dict.fromkeys([*self.variants, *(run.variant for run in runs)]))

    def widen(self, worse: Mask) -> None:
        self.signals += [int(signal) for signal in np.flatnonzero(worse) if signal not in self.signals]

    def update(self, runs: Sequence[Run], judge: str) -> None:
        """The rates shown stay those of the judge that raised the alert."""
        bad = self._bad(runs, judge)
        if judge == self.judge and (bad[:, ANSWERS] >= self.after[:, ANSWERS]).all():
            self.after = bad

    def resolve(self, resolution: Resolution, now: float) -> None:
        self.resolution, self.resolved = resolution, max(now, self.fired)

    def recovered_at(self, run: Run, runs: Sequence[Run], judge: str) -> int | None:
        """The block from which a run that is still live has been back to normal."""
        normal, ledger = self._normal(runs, judge), run.ledger(judge)
        # A false alarm fades as answers come in. A new judge's milder view of the same answers is no such thing.
        faded = judge == self.judge and ledger.answers >= max(2 * self.answers_to_fire, _AMPLE_ANSWERS)
        if faded and no_worse(normal, ledger.total())[self.signals].all():
            return 0
        if len(ledger.sizes) < 2:
            return None
        before, after = ledger.cuts()
        if z_score(after, before)[:, self.signals].max() < 3:
            return None
        fall = log_evidence(after, before, allow_for_length=False)[:, self.signals].max(axis=1)
        settled = no_worse(normal, after) & (after[..., ANSWERS] >= MIN_SINCE_CHANGE)
        usable = np.asarray(settled[:, self.signals].all(axis=1))
        cut = int((fall * usable).argmax())
        return cut + 1 if usable[cut] and fall[cut] >= CHANGE else None

    def follow(self, runs: Sequence[Run], incidents: Sequence["Incident"], judge: str, now: float) -> None:
        """Once its runs have ended, the traffic that took their place decides: a deploy is not yet a fix."""
        heirs = [run for run in runs if run.live]
        if not heirs or any(run.regressed and run.id in self.runs for run in heirs):
            return
        heir_ids = {run.id for run in heirs}
        if self.kind is Kind.VARIANT and all(run.variant in self.reference_variants for run in heirs):
            self.resolve(Resolution.ROLLED_BACK, now)
        elif any(heir_ids & set(other.runs) and set(other.signals) & set(self.signals) for other in incidents):
            self.resolve(Resolution.SUPERSEDED, now)
        elif self._fixed_since(runs, judge):
            self.resolve(Resolution.RECOVERED, now)
        else:
            normal = self._normal(runs, judge)
            still_bad = [run for run in heirs if grounds(normal, run.total(judge))[self.signals].max() >= ALERT]
            self.include([run for run in still_bad if not run.regressed and not run.accepted])

    def _fixed_since(self, runs: Sequence[Run], judge: str) -> bool:
        ended = max(run.last_seen for run in runs if run.id in self.runs)
        later = [run for run in runs if run.id not in self.runs and run.last_seen > ended]
        starts = [ended if run.started < self.began else -math.inf for run in later]
        latest = sum((run.between(judge, start, math.inf) for run, start in zip(later, starts, strict=True)), nothing())
        bad = self.after if judge == self.judge else self._bad(runs, judge)
        fell = log_evidence(latest, bad, allow_for_length=False)[self.signals].max() >= ALERT
        normal = no_worse(self._normal(runs, judge), latest)[self.signals].all()
        return bool(normal and (fell or answers_in(latest) >= _AMPLE_ANSWERS))

    def _normal(self, runs: Sequence[Run], judge: str) -> Floats:
        if judge == self.judge:
            return self.before
        return sum((run.total(judge) for run in runs if run.id in self.reference_runs), nothing())

    def _bad(self, runs: Sequence[Run], judge: str) -> Floats:
        return sum((run.total(judge) for run in runs if run.id in self.runs), nothing())
