"""Traces from a file into a server's store: redacted, stored and scored like live ones, but never alerted on."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from groundwatch import Trace
from groundwatch.checks import Outcome
from groundwatch_server.files import TraceRow
from groundwatch_server.judge import open_judge
from groundwatch_server.redaction_key import open_redactor
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import intake, outcomes, traces
from groundwatch_server.store.tables import traces as traces_table


class Importer:
    """Importing a file again, or after an interruption, counts each trace once."""

    def __init__(self, runtime: Runtime) -> None:
        settings, self._store = runtime.settings, runtime.store
        self._redactor = open_redactor(settings, self._store)
        self._judge = open_judge(runtime)
        self._seen: Counter[bytes] = Counter()
        self._retention_seconds = settings.retention_days * 86_400
        self._max_variants = settings.max_variants
        self._outcomes: Counter[str] = Counter()
        self.past_retention = 0

    def __str__(self) -> str:
        scored, unscorable = self._outcomes[Outcome.SCORED], self._outcomes[Outcome.UNSCORABLE]
        known = self._seen.total() - scored - unscorable
        return f"Imported {scored + unscorable:,} traces: {scored:,} scored, {unscorable:,} unscorable" + (
            f"; {known:,} were there already" if known else ""
        )

    def add(self, rows: Sequence[TraceRow]) -> None:
        now = time.time()
        arrivals = [self._arrival(row, now) for row in rows]
        with self._store.write() as db:
            waiting = intake.admit(db, arrivals, self._max_variants)
        with self._store.read() as db:
            stored = traces.load(db, traces_table.c.seq.in_([entry.seq for entry in waiting]))
        self._judge.refresh()
        judged = [self._judge.judge(trace) for trace in stored]
        with self._store.write() as db:
            settled = outcomes.settle(db, judged)
        self._outcomes.update(str(entry.outcome) for entry in settled)
        self.past_retention += sum(entry.time < now - self._retention_seconds for entry in settled)

    def _arrival(self, row: TraceRow, now: float) -> intake.Arrival:
        trace = self._redactor.trace(row.trace)
        key = self._key(trace)
        return intake.Arrival(replace(trace, id=trace.id or key), now, question_key=key, imported=True)

    def _key(self, trace: Trace) -> str:
        """From the content, since two files may both number their rows from 1, and a file may repeat a row."""
        digest = hashlib.sha256(json.dumps(trace.to_dict(), sort_keys=True).encode()).digest()
        self._seen[digest] += 1
        return hashlib.sha256(digest + str(self._seen[digest]).encode()).hexdigest()[:32]
