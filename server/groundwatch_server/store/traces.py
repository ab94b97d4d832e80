"""Reading stored traces."""

from dataclasses import dataclass, fields
from typing import Any

import orjson
import sqlalchemy as sa

from groundwatch import Trace
from groundwatch_scorers.score import Score
from groundwatch_server.rates import SIGNALS
from groundwatch_server.store.tables import scores, texts, traces

SIGNAL_BITS = {signal: 1 << position for position, signal in enumerate(SIGNALS)}
"""The bits of `traces.signals`. They are stored, so a new signal goes last."""


@dataclass(frozen=True)
class Entry:
    """What is kept of a trace for ever."""

    seq: int
    id: str
    service: str
    environment: str
    variant: str
    time: float
    received_at: float
    imported: bool
    outcome: str | None = None
    reason: str | None = None
    weight: float | None = None


@dataclass(frozen=True)
class StoredTrace:
    entry: Entry
    trace: Trace | None
    """None once its text has expired or been forgotten."""
    score: Score | None
    """The latest judge's, or the reason why there can be none."""


ENTRY_COLUMNS = [traces.c[field.name] for field in fields(Entry)]


def entries(db: sa.Connection, *conditions: sa.ColumnElement[bool], limit: int | None = None) -> list[Entry]:
    return [Entry(*row) for row in db.execute(sa.select(*ENTRY_COLUMNS).where(*conditions).limit(limit))]


def load(db: sa.Connection, *conditions: sa.ColumnElement[bool]) -> list[StoredTrace]:
    """In order of arrival. The conditions should pick a bounded set, such as `traces.c.seq.in_(...)`."""
    latest = (scores.c.trace_seq == traces.c.seq) & (scores.c.judge == traces.c.judge)
    query = (
        sa.select(texts.c.body, scores.c.body, texts.c.detail, traces.c.judge, *ENTRY_COLUMNS)
        .select_from(traces.outerjoin(texts).outerjoin(scores, latest))
        .where(*conditions)
        .order_by(traces.c.seq)
    )
    return [_stored(*row) for row in db.execute(query)]


def get(db: sa.Connection, trace_id: str) -> StoredTrace | None:
    return next(iter(load(db, traces.c.id == trace_id)), None)


def _stored(
    trace_json: str | None, score_json: str | None, detail: str | None, judge: str | None, *columns: Any
) -> StoredTrace:
    entry = Entry(*columns)
    score = None
    if score_json:
        score = Score.model_validate_json(score_json)
    elif entry.reason:
        score = Score.unscorable(entry.id, entry.reason, detail or entry.reason, judge)
    return StoredTrace(entry, Trace.from_dict(orjson.loads(trace_json)) if trace_json else None, score)
