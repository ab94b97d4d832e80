"""Storing assembled traces, each once however often it arrives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import orjson
import sqlalchemy as sa

from groundwatch import Trace
from groundwatch.checks import Outcome
from groundwatch_server.store import counts, erasure, variants
from groundwatch_server.store.sql import insert
from groundwatch_server.store.tables import texts, traces
from groundwatch_server.store.traces import ENTRY_COLUMNS, Entry


@dataclass(frozen=True)
class Arrival:
    trace: Trace
    """Already redacted. If it is unscorable, whatever could be recovered."""
    received_at: float
    question_key: str = ""
    """Tells apart the questions that share `trace.id`."""
    reason: str | None = None
    """Set when it is already known to be unscorable."""
    detail: str | None = None
    imported: bool = False

    @property
    def time(self) -> float:
        return min(self.trace.time.timestamp(), self.received_at) if self.trace.time else self.received_at


def admit(db: sa.Connection, arrivals: Sequence[Arrival]) -> list[Entry]:
    """Returns those that wait for a scorer, repeats included: the first try may have died before queueing them."""
    known = sa.select(traces.c.id, traces.c.question_key).where(traces.c.id.in_({a.trace.id for a in arrivals}))
    first_question = {row.id: row.question_key for row in db.execute(known)}
    by_id: dict[str, Arrival] = {}
    for arrival in arrivals:
        trace = arrival.trace
        if first_question.setdefault(trace.id, arrival.question_key) != arrival.question_key:
            arrival = replace(arrival, trace=replace(trace, id=f"{trace.id}-{arrival.question_key}"))
        by_id.setdefault(arrival.trace.id, arrival)
    if by_id:
        _insert_new(db, list(by_id.values()))
    # Filtered here, or the planner would walk the index of all waiting traces.
    stored = (Entry(*row) for row in db.execute(sa.select(*ENTRY_COLUMNS).where(traces.c.id.in_(by_id))))
    return sorted((entry for entry in stored if entry.outcome is None), key=lambda entry: entry.seq)


def _insert_new(db: sa.Connection, arrivals: Sequence[Arrival]) -> None:
    timed = [(arrival.trace, arrival.time) for arrival in arrivals]
    erased = erasure.forgotten_among(db, timed)
    rows, text_rows = [], {}
    for arrival, (trace, variant), is_erased in zip(arrivals, variants.assign(db, timed), erased, strict=True):
        reason = "erased" if is_erased else arrival.reason
        rows.append(
            {
                "id": trace.id,
                "question_key": arrival.question_key,
                "service": trace.service,
                "environment": trace.environment,
                "variant": variant,
                "time": arrival.time,
                "received_at": arrival.received_at,
                "imported": arrival.imported,
                "outcome": Outcome.UNSCORABLE.value if reason else None,
                "reason": reason,
                "latency_ms": trace.latency_ms,
                "input_tokens": trace.input_tokens,
                "output_tokens": trace.output_tokens,
            }
        )
        if not is_erased:
            text_rows[trace.id] = {
                "expires_from": arrival.time,
                "session_id": trace.session_id,
                "user_id": trace.user_id,
                "detail": arrival.detail,
                "body": orjson.dumps(trace.to_dict()).decode(),
            }
    new = [
        Entry(*row) for row in db.execute(insert(db, traces).on_conflict_do_nothing().returning(*ENTRY_COLUMNS), rows)
    ]
    if with_text := [text_rows[entry.id] | {"trace_seq": entry.seq} for entry in new if entry.id in text_rows]:
        db.execute(texts.insert(), with_text)
    counts.add_outcomes(db, [entry for entry in new if entry.outcome])
