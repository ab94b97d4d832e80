"""Storing assembled traces, each once however often and in however many forms it arrives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import orjson
import sqlalchemy as sa

from groundwatch import Trace
from groundwatch.checks import Outcome
from groundwatch_collector.questions import Question
from groundwatch_server.store import counts, erasure, search, variants
from groundwatch_server.store.origins import Known, Sighting, origins
from groundwatch_server.store.sql import insert
from groundwatch_server.store.tables import texts, traces
from groundwatch_server.store.traces import ENTRY_COLUMNS, Entry, entries

MAX_NAME_CHARS = 200
_NAMES = ("id", "service", "environment", "session_id", "user_id")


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
    sighting: Sighting | None = None
    """Set for a question from spans, which other spans may describe again."""

    @classmethod
    def of(cls, question: Question, received_at: float) -> Self:
        reason = question.reason and question.reason.value
        key = question.origin.span_id
        return cls(
            question.trace, received_at, key, reason, question.detail, sighting=Sighting.of(question, received_at)
        )

    @property
    def time(self) -> float:
        return min(self.trace.time.timestamp(), self.received_at) if self.trace.time else self.received_at


def stored_name(name: str) -> str:
    """A name or id as it is kept: short enough for a label and an index, and without the NUL that SQL refuses."""
    return name[:MAX_NAME_CHARS].replace("\0", "")


def admit(db: sa.Connection, arrivals: Sequence[Arrival], max_variants: int) -> list[Entry]:
    """Returns those that wait for a scorer, repeats included: the first try may have died before queueing them.

    A trace that was superseded after it had been counted is among them, since its score went with its old text.
    """
    if not arrivals:
        return []
    arrivals = sorted(map(_with_stored_names, arrivals), key=lambda a: -a.sighting.source if a.sighting else 0)
    stored = sa.select(traces.c.id, traces.c.question_key).where(traces.c.id.in_({a.trace.id for a in arrivals}))
    first_question = {row.id: row.question_key for row in db.execute(stored)}
    # Copies, because a transaction that fails is tried again with the same arrivals.
    sightings = [arrival.sighting and replace(arrival.sighting) for arrival in arrivals]
    known = Known(db, [sighting for sighting in sightings if sighting], first_question)
    new: dict[str, tuple[Arrival, Sighting | None]] = {}
    repeated, superseded = set(), set()
    for arrival, sighting in zip(arrivals, sightings, strict=True):
        twin = sighting and known.twin_of(sighting)
        if sighting and twin and sighting.source <= twin.source:
            repeated.add(twin.id)
            continue
        name = arrival.trace.id
        if twin and twin.trace_id == name:
            name = twin.id
        elif first_question.setdefault(name, arrival.question_key) != arrival.question_key:
            name = f"{name}-{arrival.question_key}"
        if name != arrival.trace.id:
            arrival = replace(arrival, trace=replace(arrival.trace, id=name))
        if sighting:
            sighting.id = name
            known.add(sighting)
        if sighting and twin:
            known.remove(twin)
            sighting.seq = twin.seq
            _supersede(db, arrival, sighting, max_variants)
            superseded.add(name)
        else:
            new.setdefault(name, (arrival, sighting))
    admitted = _insert_new(db, list(new.values()), max_variants) if new else []
    if repeated := (repeated | superseded | new.keys()) - {entry.id for entry in admitted}:
        admitted += entries(db, traces.c.id.in_(repeated))
    # Filtered here, or the planner would walk the index of all waiting traces.
    waiting = (entry for entry in admitted if entry.outcome is None or entry.id in superseded)
    return sorted(waiting, key=lambda entry: entry.seq)


def _with_stored_names(arrival: Arrival) -> Arrival:
    trace = arrival.trace
    names = {field: name for field in _NAMES if (name := getattr(trace, field)) and name != stored_name(name)}
    if not names:
        return arrival
    changed: dict[str, Any] = {field: stored_name(name) for field, name in names.items()}
    return replace(arrival, trace=replace(trace, **changed))


def _insert_new(
    db: sa.Connection, arrivals: Sequence[tuple[Arrival, Sighting | None]], max_variants: int
) -> list[Entry]:
    prepared = _prepare(db, [arrival for arrival, _ in arrivals], max_variants)
    statement = insert(db, traces).on_conflict_do_nothing().returning(traces.c.id, traces.c.seq)
    seqs = {found.id: found.seq for found in db.execute(statement, [row for row, _ in prepared])}
    inserted, with_text, sighted = [], [], []
    for (arrival, sighting), (row, trace) in zip(arrivals, prepared, strict=True):
        if (seq := seqs.get(row["id"])) is None:
            continue
        inserted.append(Entry(seq, *(row.get(column.name) for column in ENTRY_COLUMNS[1:])))  # type: ignore[arg-type]
        if trace:
            with_text.append((seq, arrival, trace))
        if sighting:
            sighting.seq = seq
            sighted.append(sighting.row())
    _insert_texts(db, with_text)
    if sighted:
        db.execute(origins.insert(), sighted)
    counts.add_outcomes(db, [entry for entry in inserted if entry.outcome])
    return inserted


def _supersede(db: sa.Connection, arrival: Arrival, sighting: Sighting, max_variants: int) -> None:
    """A better record takes the place of a stored one. If that was already counted, its outcome and counts stay."""
    this = traces.c.seq == sighting.seq
    outcome = db.scalar(sa.select(traces.c.outcome).where(this).with_for_update())
    ((row, trace),) = _prepare(db, [arrival], max_variants)
    kept = row
    if outcome is not None:
        kept = {"id": row["id"], "question_key": row["question_key"], "judge": None, "signals": 0}
        kept |= {"reason": arrival.reason} if arrival.reason else {}  # or it would seem to wait for a score for ever
    db.execute(traces.update().where(this).values(kept))
    db.execute(origins.update().where(origins.c.trace_seq == sighting.seq).values(sighting.row()))
    # Text that is gone has expired or been forgotten, and stays gone.
    if db.execute(texts.delete().where(texts.c.trace_seq == sighting.seq)).rowcount and trace and sighting.seq:
        _insert_texts(db, [(sighting.seq, arrival, trace)])
    if outcome is None and row["outcome"]:
        counts.add_outcomes(db, entries(db, this))


def _prepare(
    db: sa.Connection, arrivals: Sequence[Arrival], max_variants: int
) -> list[tuple[dict[str, Any], Trace | None]]:
    """Each arrival's row of `traces`, and its trace unless that must be stored without text."""
    timed = [(arrival.trace, arrival.time) for arrival in arrivals]
    erased = erasure.forgotten_among(db, timed)
    seen = [(a.trace, a.time, None if a.imported else a.received_at) for a in arrivals]
    assigned = variants.assign(db, seen, max_variants)
    prepared = []
    for arrival, (_, time), (trace, variant), gone in zip(arrivals, timed, assigned, erased, strict=True):
        reason = "erased" if gone else arrival.reason
        row = {
            "id": trace.id,
            "question_key": arrival.question_key,
            "service": trace.service,
            "environment": trace.environment,
            "variant": variant,
            "time": time,
            "received_at": arrival.received_at,
            "imported": arrival.imported,
            "outcome": Outcome.UNSCORABLE.value if reason else None,
            "reason": reason,
            "latency_ms": trace.latency_ms,
            "input_tokens": trace.input_tokens,
            "output_tokens": trace.output_tokens,
        }
        prepared.append((row, None if gone else trace))
    return prepared


def _insert_texts(db: sa.Connection, stored: Sequence[tuple[int, Arrival, Trace]]) -> None:
    if not stored:
        return
    rows = [
        {
            "trace_seq": seq,
            "expires_from": arrival.time,
            "session_id": trace.session_id,
            "user_id": trace.user_id,
            "detail": arrival.detail and arrival.detail.replace("\0", ""),
            "body": orjson.dumps(trace.to_dict()).decode(),
        }
        for seq, arrival, trace in stored
    ]
    db.execute(texts.insert(), rows)
    search.index(db, [(seq, trace) for seq, _, trace in stored])
