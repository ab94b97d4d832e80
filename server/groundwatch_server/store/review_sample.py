"""The random sample for review, by priority sampling.

Each scored trace draws a number, and people are always given the lowest that is left. A trace joins the sample only
when its turn comes, so one that was opened because it looked bad has no better chance than any other.
"""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from groundwatch_server.store.reviews import verdicts
from groundwatch_server.store.sql import insert
from groundwatch_server.store.tables import metadata, of_series, text_columns, text_seq, traces
from groundwatch_server.store.traces import Entry

draws = sa.Table(
    "review_draws",
    metadata,
    text_seq(),
    *text_columns("service", "environment"),
    sa.Column("draw", sa.Double, nullable=False),
    sa.Index(None, "service", "environment", "draw"),
)

taken = sa.Table(
    "review_sample",
    metadata,
    text_seq(),
    *text_columns("service", "environment"),
    sa.Column("weight", sa.Double, nullable=False),  # the trace's, from the sampling of scoring
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("threshold", sa.Double, nullable=False),  # at that time, every trace that drew less had been reviewed
)

_FINISHED = sa.exists().where(verdicts.c.trace_seq == draws.c.trace_seq, verdicts.c.finished)


@dataclass(frozen=True)
class Sample:
    weights: dict[int, float]
    """By `seq`: how many traces of the traffic each stands for."""
    through: float | None
    """Traffic that came later has had no chance of review."""


def draw(trace_id: str, weight: float = 1) -> float:
    """A trace that stands for ten others is ten times as likely to come up."""
    digest = hashlib.blake2b(trace_id.encode(), digest_size=7, person=b"review").digest()
    return int.from_bytes(digest) / 2**56 / weight


def enter(db: sa.Connection, scored: Sequence[Entry]) -> None:
    done = set(db.scalars(sa.select(taken.c.trace_seq).where(taken.c.trace_seq.in_([e.seq for e in scored]))))
    rows = [
        {"trace_seq": e.seq, "service": e.service, "environment": e.environment, "draw": draw(e.id, e.weight or 1)}
        for e in scored
        if e.seq not in done
    ]
    if rows:
        db.execute(insert(db, draws).on_conflict_do_nothing(), rows)


def withdraw(db: sa.Connection, trace_seqs: Sequence[int]) -> None:
    """For traces that a new judge could not score: nobody can review them, and the queue can't be skipped."""
    if trace_seqs:
        db.execute(draws.delete().where(draws.c.trace_seq.in_(trace_seqs)))


def upcoming(db: sa.Connection, service: str, environment: str, limit: int = 1) -> list[tuple[int, float]]:
    """The `seq` and draw of the next traces to review."""
    query = sa.select(draws.c.trace_seq, draws.c.draw).where(of_series(draws, service, environment), ~_FINISHED)
    return [(seq, drawn) for seq, drawn in db.execute(query.order_by(draws.c.draw).limit(limit))]


def advance(db: sa.Connection, service: str, environment: str) -> None:
    """Takes in the finished reviews whose turn has come. The caller holds the service's review lock."""
    threshold = next((drawn for _, drawn in upcoming(db, service, environment)), 1.0)
    due = draws.delete().where(of_series(draws, service, environment), draws.c.draw < threshold, _FINISHED)
    if seqs := db.scalars(due.returning(draws.c.trace_seq)).all():
        own = [traces.c[name] for name in ("seq", "service", "environment", "weight")]
        rows = sa.select(*own, sa.literal(time.time()), sa.literal(threshold)).where(traces.c.seq.in_(seqs))
        db.execute(taken.insert().from_select(taken.c.keys(), rows))


def read(db: sa.Connection, service: str, environment: str) -> Sample:
    rows = db.execute(taken.select().where(of_series(taken, service, environment)).order_by(taken.c.time)).all()
    weights = sample_weights([(row.weight, row.threshold) for row in rows])
    return Sample(dict(zip((row.trace_seq for row in rows), weights, strict=True)), rows[-1].time if rows else None)


def sample_weights(in_order: Sequence[tuple[float, float]]) -> list[float]:
    """From each trace's scoring weight and threshold, in the order of review.

    A trace's chance of review is the highest threshold reached since it came, so Monday's traffic may have been
    sampled more densely than Friday's.
    """
    highest, weights = 0.0, []
    for weight, threshold in reversed(in_order):
        highest = max(highest, threshold)
        weights.append(max(weight, 1 / highest))
    return weights[::-1]
