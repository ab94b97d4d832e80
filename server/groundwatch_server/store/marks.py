"""What a score says that a person should look at: knowledge gaps, conflicting documents and doubtful verdicts."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from groundwatch import Trace
from groundwatch.checks import Outcome
from groundwatch_scorers.score import Score
from groundwatch_server.documents import document_name
from groundwatch_server.review.doubts import doubts
from groundwatch_server.store import review_sample
from groundwatch_server.store.reviews import calibrated_thresholds, verdicts
from groundwatch_server.store.tables import metadata, of_series, text_columns, text_seq
from groundwatch_server.store.traces import Entry

GAP = "gap"
CONFLICT = "conflict"

marks = sa.Table(
    "marks",
    metadata,
    text_seq(),
    sa.Column("kind", sa.Text, primary_key=True),  # GAP, CONFLICT or a review queue
    sa.Column("key", sa.BigInteger, primary_key=True),  # a hash of the question or of the two documents; else 0
    *text_columns("service", "environment"),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("weight", sa.Double, nullable=False),
    sa.Column("detail", sa.JSON),
    sa.Index("ix_marks_kind", "kind", "service", "environment", "key", "time", "weight", "trace_seq"),
)


@dataclass(frozen=True)
class Marked:
    """The traces that share a key."""

    key: int
    traces: float
    """Weighted, so that it stands for the traces that were sampled out too."""
    last_seen: float
    latest_seq: int
    detail: Any


def record(db: sa.Connection, scored: Sequence[tuple[Entry, Trace, Score]]) -> None:
    """Replaces what an earlier judge marked. Each trace's text must be stored, and its outcome settled."""
    seqs = [entry.seq for entry, _, _ in scored]
    db.execute(marks.delete().where(marks.c.trace_seq.in_(seqs)))
    finished = set(
        db.scalars(sa.select(verdicts.c.trace_seq).where(verdicts.c.trace_seq.in_(seqs), verdicts.c.finished))
    )
    thresholds = calibrated_thresholds(db)
    rows = [
        {
            "trace_seq": entry.seq,
            "kind": kind,
            "key": key,
            "service": entry.service,
            "environment": entry.environment,
            "time": entry.time,
            "weight": entry.weight if entry.outcome == Outcome.SCORED else 0,  # the sample already stands for it
            "detail": detail,
        }
        for entry, trace, score in scored
        for (kind, key), detail in dict(_marks(trace, score, thresholds)).items()
        if kind in (GAP, CONFLICT) or entry.seq not in finished
    ]
    if rows:
        db.execute(marks.insert(), rows)
    review_sample.withdraw(db, [entry.seq for entry, _, score in scored if not score.scored])
    review_sample.enter(db, [entry for entry, _, score in scored if score.scored and entry.outcome == Outcome.SCORED])


def clear_doubts(db: sa.Connection, trace_seq: int) -> None:
    db.execute(marks.delete().where(marks.c.trace_seq == trace_seq, marks.c.kind.not_in([GAP, CONFLICT])))


def of_kind(kind: str, service: str, environment: str) -> sa.ColumnElement[bool]:
    return (marks.c.kind == kind) & of_series(marks, service, environment)


def count_up_to(db: sa.Connection, limit: int, which: sa.ColumnElement[bool]) -> int:
    some = sa.select(marks.c.key).where(which).limit(limit).subquery()
    return db.scalar(sa.select(sa.func.count()).select_from(some)) or 0


def most_frequent(
    db: sa.Connection, kind: str, service: str, environment: str, since: float, limit: int
) -> list[Marked]:
    total, last_seen = sa.func.sum(marks.c.weight).label("total"), sa.func.max(marks.c.time).label("last_seen")
    groups = (
        sa.select(marks.c.key, total, last_seen, sa.func.max(marks.c.trace_seq).label("seq"))
        .where(of_kind(kind, service, environment), marks.c.time >= since)
        .group_by(marks.c.key)
        .having(total > 0)
        .order_by(total.desc(), last_seen.desc())
        .limit(limit)
        .subquery()
    )
    latest = marks.alias()
    its_row = (latest.c.trace_seq == groups.c.seq) & (latest.c.kind == kind) & (latest.c.key == groups.c.key)
    found = [
        Marked(*row)
        for row in db.execute(sa.select(groups, sa.select(latest.c.detail).where(its_row).scalar_subquery()))
    ]
    # A trace may be erased between the two reads.
    return sorted((item for item in found if item.detail), key=lambda item: (-item.traces, -item.last_seen))


def _marks(trace: Trace, score: Score, thresholds: Mapping[str, float]) -> Iterator[tuple[tuple[str, int], Any]]:
    from groundwatch_scorers.text import normalise, stems  # brings the stemmer, which only a scorer needs at start

    for part in score.unanswered or ([trace.query] if score.context_lacks_answer else ()):
        if question := normalise(part[:500]).strip():
            words = sorted(stems(question)) or [question]
            yield (GAP, _key(words)), {"question": question, "stems": words}
    for conflict in score.conflicts:
        names = sorted(document_name(trace.sources[side.position]) for side in conflict.sides)
        yield (CONFLICT, _key(names)), {"conflict": conflict.model_dump()}
    for queue in doubts(trace, score, thresholds):
        yield (queue.value, 0), None


def _key(parts: Sequence[str]) -> int:
    """Small enough for JavaScript to hold exactly."""
    return int.from_bytes(hashlib.blake2b("\n".join(parts).encode(errors="replace"), digest_size=6).digest())
