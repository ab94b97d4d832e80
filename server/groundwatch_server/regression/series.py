"""The detector for one service in one environment. It does no input or output, and reads no clock."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from pydantic import TypeAdapter

from groundwatch_server.regression import findings
from groundwatch_server.regression.evidence import ALERT, MIN_BEFORE, grounds
from groundwatch_server.regression.findings import Finding, Trial
from groundwatch_server.regression.incidents import Incident
from groundwatch_server.regression.ledger import BLOCK
from groundwatch_server.regression.repeats import Repeats
from groundwatch_server.regression.runs import Run
from groundwatch_server.regression.sums import DAY, HOUR, Floats, Observations, answers_in
from groundwatch_server.regression.values import Kind, Resolution

TRIAL_ANSWERS = 20_000
"""After this many, a rise is no longer put down to the deploy."""
_YOUNG_ANSWERS = 500
_YOUNG_STEP = 5
_MAX_RUNS = 300


class UnknownVariant(LookupError):
    """The detector has seen no scored answer of this variant."""


@dataclass
class Series:
    runs: list[Run] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    """Those that are open, and those resolved since the last `take_incidents`."""
    repeats: Repeats = field(default_factory=Repeats)
    pinned: str | None = None
    judge: str = ""
    """Of the latest answer."""
    last_id: int = 0
    looked_back: float = 0.0

    def __post_init__(self) -> None:
        self._trials: dict[tuple[int, str], Trial] = {}
        self._live = {run.variant: run for run in self.runs if run.live}

    @staticmethod
    def from_json(text: str) -> "Series":
        return _adapter().validate_json(text)

    def to_json(self) -> str:
        return _adapter().dump_json(self).decode()

    def observe(self, batch: Observations) -> None:
        """Counts live answers, and looks at each run after every 5 of them, or every 25 once it has 500."""
        judge = self.judge = batch.judge
        sums = batch.sums()
        waiting: dict[int, list[int]] = defaultdict(list)
        runs: dict[int, Run] = {}

        def flush() -> None:
            for run_id, rows in waiting.items():
                runs[run_id].ledger(judge).append(sums[rows], batch.times[rows[0]])
            if len(waiting) > 1 or any(key[0] not in waiting for key in self._trials):
                self._trials.clear()
            waiting.clear()

        for row, (variant, time, question) in enumerate(zip(batch.variants, batch.times, batch.questions, strict=True)):
            run = self._live.get(variant)
            if run is None or time < run.started:
                run = self._run_at(variant, time)
            run.note_answer(time)
            if len(self._live) > 1:
                for other in self._live.values():
                    other.missed += other is not run and time >= other.last_seen
            if self.repeats.admit(variant, question, time, sums[row]):
                runs[run.id] = run
                waiting[run.id].append(row)
                counted = run.ledger(judge).counted + len(waiting[run.id])
                if counted % (_YOUNG_STEP if counted < _YOUNG_ANSWERS else BLOCK) == 0:
                    flush()
                    self._look(run, time, block_ended=counted % BLOCK == 0)
        flush()

    def observe_rescored(self, batch: Observations) -> None:
        """Counts earlier answers that a new judge scored again, to give it a reference. Raises no alert."""
        known = {run.variant for run in self.runs}
        for variant, time, answer in zip(batch.variants, batch.times, batch.sums(), strict=True):
            if variant in known:
                self._covering(variant, time).ledger(batch.judge).insert(answer, time)
        self._trials.clear()

    def sweep(self, now: float) -> None:
        """Notices runs that have ended, and the incidents that end with them."""
        for run in [run for run in self._live.values() if run.is_gone(now)]:
            run.live = False
            del self._live[run.variant]
        for incident in self.open_incidents():
            incident.follow(self.runs, self.open_incidents(), self.judge, now)
            self._trials.clear()
        # A run that outlives its incident, as when another variant of it was accepted, goes back on trial.
        watched = {run_id for incident in self.open_incidents() for run_id in incident.runs}
        for run in self._live.values():
            run.regressed &= run.id in watched

    def accept(self, variant: str, now: float) -> None:
        """Makes the variant's present rates the new normal."""
        run = self._latest(variant)
        run.accepted, run.regressed, run.suspect = True, False, False
        for incident in self.open_incidents():
            if variant in incident.variants:
                incident.resolve(Resolution.ACCEPTED, now)
        self._trials.clear()

    def pin(self, variant: str | None, now: float) -> None:
        """Compares every other variant with this one alone, for as long as it is pinned."""
        if variant is not None and all(run.regressed for run in self._runs_of(variant)):
            self.accept(variant, now)
        for run in self._runs_of(variant) if variant is not None else ():
            run.suspect = False
        self.pinned = variant
        self._trials.clear()

    def open_incidents(self) -> list[Incident]:
        return [incident for incident in self.incidents if incident.resolution is None]

    def take_incidents(self) -> list[Incident]:
        """All that are open, and each resolved one once."""
        incidents, self.incidents = self.incidents, self.open_incidents()
        return incidents

    def trial(self, run: Run) -> Trial:
        key = (run.id, self.judge)
        if key not in self._trials:
            self._trials[key] = Trial(run, self.runs, self.judge, self.pinned)
        return self._trials[key]

    def _look(self, run: Run, now: float, block_ended: bool) -> None:
        if run.regressed:
            self._look_for_recovery(run, now)
        elif run.live:
            self._look_for_rise(run, now, block_ended)
        if block_ended:
            # A backlog may deliver the reference after the variant that needs it.
            for later in [other for other in self._live.values() if other.started > run.started]:
                if not later.regressed:
                    self._look_for_rise(later, now, block_ended=False)
            self.sweep(now)

    def _look_for_rise(self, run: Run, now: float, block_ended: bool) -> None:
        ledger = run.ledger(self.judge)
        deployed = None
        if ledger.answers <= TRIAL_ANSWERS and not run.accepted and run.variant != self.pinned and len(self.runs) > 1:
            run.suspect, deployed = self.trial(run).look(ledger.total())
        else:
            run.suspect = False
        if not (block_ended or deployed):
            return
        within, improved_at = findings.look_within(run, ledger)
        if within and deployed and grounds(deployed.reference.sums, within.reference.sums).max() >= findings.SUSPECT:
            within = None  # It was already worse before that point, so the deploy is to blame.
        if (within and self._raise(run, within, Kind.UNDECLARED, now)) or (
            deployed and self._raise(run, deployed, Kind.VARIANT, now)
        ):
            return
        if improved_at:
            self._split(run, improved_at)
        elif now - self.looked_back >= HOUR:
            self.looked_back = now
            self._forget(now)
            if decay := findings.look_back(run, self.runs, self.judge, now):
                self._raise(run, decay, Kind.DECAY, now)

    def _raise(self, run: Run, finding: Finding, kind: Kind, now: float) -> bool:
        culprits = [run, *finding.accomplices]
        began = run.ledger(self.judge).starts[finding.block] if finding.block else min(c.started for c in culprits)
        strength = finding.strength(self._discounted(finding.after, culprits, began))
        signals = [int(signal) for signal in np.argsort(-strength) if strength[signal] >= 0]
        if not signals:
            return False
        if finding.block:
            run.suspect = False
            culprits[0] = self._split(run, finding.block)
        if kind is Kind.VARIANT and finding.reference.runs[0].variant == run.variant:
            kind = Kind.UNDECLARED
        incident = next((known for known in self.open_incidents() if known.explains(signals, finding.after)), None)
        if incident is None:
            self.last_id += 1
            incident = Incident.open(self.last_id, kind, finding, culprits[0], signals, self.judge, began, now)
            self.incidents.append(incident)
        incident.include(culprits)
        self._trials.clear()
        return True

    def _look_for_recovery(self, run: Run, now: float) -> None:
        for incident in self.open_incidents():
            if run.id not in incident.runs:
                continue
            incident.update(self.runs, self.judge)
            block = incident.recovered_at(run, self.runs, self.judge) if run.live else None
            if block is None:
                if self.judge == incident.judge:
                    culprits = [other for other in self.runs if other.id in incident.runs]
                    after = self._discounted(incident.after, culprits, incident.began)
                    incident.widen(grounds(incident.before, after) >= ALERT)
                continue
            if block:
                self._split(run, block)
            else:
                run.regressed = False
            if not any(other.live and other.regressed for other in self.runs if other.id in incident.runs):
                incident.resolve(Resolution.RECOVERED, now)
            self._trials.clear()

    def _discounted(self, sums: Floats, runs: list[Run], since: float) -> Floats:
        return self.repeats.without_worst_question(sums, {run.variant for run in runs}, since)

    def _split(self, run: Run, block: int) -> Run:
        self.last_id += 1
        return self._add(run.split_off(self.judge, block, self.last_id))

    def _run_at(self, variant: str, time: float) -> Run:
        """The run for an answer that is late, or whose variant is new or has come back."""
        if any(run.variant == variant for run in self.runs):
            run = self._covering(variant, time)
            if run is not self._latest(variant) or run.live or time <= run.last_seen:
                return run
            if run.seen < MIN_BEFORE and not run.regressed:  # A rare canary, whose pace is not yet known.
                run.live, self._live[variant] = True, run
                return run
        self.last_id += 1
        return self._add(Run(self.last_id, variant, started=time, last_seen=time))

    def _add(self, run: Run) -> Run:
        self.runs.append(run)
        self._live[run.variant] = run
        self._trials.clear()
        return run

    def _runs_of(self, variant: str) -> list[Run]:
        runs = [run for run in self.runs if run.variant == variant]
        if not runs:
            raise UnknownVariant(variant)
        return runs

    def _latest(self, variant: str) -> Run:
        return self._runs_of(variant)[-1]

    def _covering(self, variant: str, time: float) -> Run:
        runs = self._runs_of(variant)
        return next((run for run in reversed(runs) if run.started <= time), runs[0])

    def _forget(self, now: float) -> None:
        needed = {run_id for incident in self.open_incidents() for run_id in (*incident.runs, *incident.reference_runs)}
        healthy = [run for run in self.runs if not run.live and not run.regressed]
        needed |= {run.id for run in healthy[-1:]}  # After a long silence it is still the only reference.
        spare = [run for run in self.runs if not (run.live or run.id in needed or run.variant == self.pinned)]
        dropped = {run.id for run in spare if run.last_seen < now - findings.HISTORY}
        smallest = sorted(spare, key=lambda run: (run.accepted, answers_in(run.total(self.judge))))
        dropped |= {run.id for run in smallest[: max(len(self.runs) - _MAX_RUNS, 0)]}
        self.runs = [run for run in self.runs if run.id not in dropped]
        for run in self.runs:
            for ledger in run.ledgers.values():
                if run.variant != self.pinned and run.live:
                    ledger.forget_before(now - findings.HISTORY)
                if run.last_seen < now - DAY:
                    ledger.compact(coarseness=1000)
        self._trials.clear()


@cache
def _adapter() -> TypeAdapter[Series]:
    return TypeAdapter(Series)
