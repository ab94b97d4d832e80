"""Removing text, by age or on request. The counts and each trace's outcome stay."""

import hashlib
from collections.abc import Sequence
from typing import Literal

import sqlalchemy as sa

from groundwatch import Trace
from groundwatch_server.store.counts import BucketSize
from groundwatch_server.store.sql import insert, lock
from groundwatch_server.store.tables import counts, forgotten, outcome_counts, texts, traces

Kind = Literal["trace", "session", "user"]

EXPIRY_BATCH = 1000
BUCKET_LIFE_SECONDS = {BucketSize.FIVE_SECONDS: 86400, BucketSize.MINUTE: 3 * 86400, BucketSize.HOUR: 90 * 86400}
"""Fine buckets go; the daily ones hold the same counts for ever."""


def expire_texts(db: sa.Connection, before: float) -> int:
    """Erases one batch, so that the transaction stays short. Returns how many."""
    old = sa.select(texts.c.trace_seq).where(texts.c.expires_from < before).limit(EXPIRY_BATCH)
    return db.execute(texts.delete().where(texts.c.trace_seq.in_(old), texts.c.expires_from < before)).rowcount


def expire_buckets(db: sa.Connection, now: float) -> None:
    for table in (counts, outcome_counts):
        for resolution, life in BUCKET_LIFE_SECONDS.items():
            db.execute(table.delete().where(table.c.resolution == resolution.value, table.c.start < int(now - life)))


def keep(db: sa.Connection, trace_seq: int) -> None:
    """Exempts a trace from expiry, though not from `forget`."""
    db.execute(texts.update().where(texts.c.trace_seq == trace_seq).values(expires_from=None))


def forget(db: sa.Connection, kind: Kind, value: str, now: float) -> list[str]:
    """Erases the subject's text, and bars what is still on its way. Returns the ids of the erased traces."""
    lock(db, "forget")
    mark = insert(db, forgotten).values(subject=_subject(kind, value), time=now)
    db.execute(mark.on_conflict_do_update(index_elements=["subject"], set_={"time": now}))
    belongs = {
        "trace": traces.c.id.startswith(value) if is_otel_id(value) else traces.c.id == value,
        "session": texts.c.session_id == value,
        "user": texts.c.user_id == value,
    }[kind]
    found = sa.select(traces.c.seq, traces.c.id).join_from(traces, texts).where(belongs).subquery()
    ids = list(db.scalars(sa.select(found.c.id)))
    db.execute(texts.delete().where(texts.c.trace_seq.in_(sa.select(found.c.seq))))
    return ids


def forgotten_among(db: sa.Connection, arrivals: Sequence[tuple[Trace, float]]) -> list[bool]:
    """For each trace and its time, whether it must be stored without text. A user's later questions are new data."""
    lock(db, "forget", shared=True)
    if db.scalar(sa.select(forgotten.c.time).limit(1)) is None:
        return [False] * len(arrivals)
    subjects = [_subjects(trace, time) for trace, time in arrivals]
    wanted = {subject for own in subjects for subject in own}
    marks = {row.subject: row.time for row in db.execute(forgotten.select().where(forgotten.c.subject.in_(wanted)))}
    return [any(subject in marks and time <= marks[subject] for subject, time in own.items()) for own in subjects]


def _subjects(trace: Trace, time: float) -> dict[str, float]:
    otel_id = trace.id.partition("-")[0]
    subjects = {_subject("trace", value): 0.0 for value in (trace.id, otel_id if is_otel_id(otel_id) else trace.id)}
    if trace.session_id:
        subjects[_subject("session", trace.session_id)] = time
    if trace.user_id:
        subjects[_subject("user", trace.user_id)] = time
    return subjects


def is_otel_id(value: str) -> bool:
    """Such an id also stands for the later questions of its trace, which add a suffix to it."""
    return len(value) == 32 and not value.strip("0123456789abcdef")


def _subject(kind: Kind, value: str) -> str:
    return hashlib.sha256(f"{kind}:{value}".encode()).hexdigest()
