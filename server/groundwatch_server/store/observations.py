"""Two queues between the scorers and the monitor: scores to test, and traces that a new judge should score again."""

import zlib
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from groundwatch import Trace
from groundwatch.checks import Outcome
from groundwatch_scorers.score import Score
from groundwatch_server.rates import tallies
from groundwatch_server.store.sql import insert
from groundwatch_server.store.tables import (
    Serial,
    metadata,
    of_series,
    text_columns,
    text_seq,
    texts,
    trace_seq,
    traces,
)
from groundwatch_server.store.traces import Entry

_CLAIM_SECONDS = 120

# The monitor deletes a row in the transaction that saves what it learned from it.
observations = sa.Table(
    "observations",
    metadata,
    sa.Column("seq", Serial, primary_key=True),
    trace_seq(primary_key=False),
    *text_columns("service", "environment", "variant", "judge"),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("rescored", sa.Boolean, nullable=False),
    sa.Column("question", sa.BigInteger, nullable=False),  # a 32-bit hash, to notice repeats
    sa.Column("tallies", sa.JSON, nullable=False),  # {signal: [checked, failed, probability]}
    sa.Index(None, "service", "environment", "seq"),
)

rescore_requests = sa.Table(
    "rescore_requests",
    metadata,
    text_seq(),
    sa.Column("judge", sa.Text, primary_key=True),
    sa.Column("claimed_until", sa.Double, nullable=False, server_default="0"),
)


def add(db: sa.Connection, scored: Sequence[tuple[Entry, Trace, Score]], rescored: bool = False) -> None:
    """Imported history is left out: it never alerts."""
    rows = [
        {
            "trace_seq": entry.seq,
            "service": entry.service,
            "environment": entry.environment,
            "variant": entry.variant,
            "judge": score.judge,
            "time": entry.time,
            "rescored": rescored,
            "question": question_hash(trace),
            "tallies": {signal: [t.checked, t.failed, t.probability] for signal, t in tallies(score).items()},
        }
        for entry, trace, score in scored
        if score.scored and not entry.imported
    ]
    if rows:
        db.execute(observations.insert(), rows)


def question_hash(trace: Trace) -> int:
    return zlib.crc32(" ".join((trace.query or trace.answer).casefold().split()).encode())


def waiting_series(db: sa.Connection) -> set[tuple[str, str]]:
    query = sa.select(observations.c.service, observations.c.environment).distinct()
    return {(service, environment) for service, environment in db.execute(query)}


def oldest(db: sa.Connection, service: str, environment: str, limit: int) -> Sequence[sa.Row[Any]]:
    query = observations.select().where(of_series(observations, service, environment))
    return db.execute(query.order_by(observations.c.seq).limit(limit)).all()


def remove(db: sa.Connection, seqs: Sequence[int]) -> None:
    db.execute(observations.delete().where(observations.c.seq.in_(seqs)))


def request_rescoring(
    db: sa.Connection, judge: str, series: tuple[str, str], variant: str, span: tuple[float, float], limit: int
) -> int:
    """Queues the latest scored traces of a span that the monitor has already seen. Returns how many."""
    query = (
        sa.select(traces.c.seq)
        .join_from(traces, texts)
        .where(of_series(traces, *series), traces.c.judge.is_not(None), traces.c.variant == variant)
        .where(traces.c.time.between(*span), traces.c.outcome == Outcome.SCORED.value, ~traces.c.imported)
        .where(traces.c.seq.not_in(sa.select(observations.c.trace_seq)))
    )
    rows = [{"trace_seq": seq, "judge": judge} for seq in db.scalars(query.order_by(traces.c.time.desc()).limit(limit))]
    if rows:
        db.execute(insert(db, rescore_requests).on_conflict_do_nothing(), rows)
    return len(rows)


def unclaimed_requests(db: sa.Connection, judge: str, now: float, limit: int) -> list[int]:
    free = (rescore_requests.c.judge == judge) & (rescore_requests.c.claimed_until < now)
    query = sa.select(rescore_requests.c.trace_seq).where(free).order_by(rescore_requests.c.trace_seq.desc())
    return list(db.scalars(query.limit(limit)))


def claim_requests(db: sa.Connection, judge: str, seqs: Sequence[int], now: float) -> list[int]:
    """Spares other scorers the same work. The claim lapses, in case this one dies."""
    claim = rescore_requests.update().where(_requested(judge, seqs), rescore_requests.c.claimed_until < now)
    return list(db.scalars(claim.values(claimed_until=now + _CLAIM_SECONDS).returning(rescore_requests.c.trace_seq)))


def finish_requests(db: sa.Connection, judge: str, seqs: Sequence[int]) -> set[int]:
    """Returns those that nobody had finished before."""
    return set(
        db.scalars(rescore_requests.delete().where(_requested(judge, seqs)).returning(rescore_requests.c.trace_seq))
    )


def _requested(judge: str, seqs: Sequence[int]) -> sa.ColumnElement[bool]:
    return (rescore_requests.c.judge == judge) & rescore_requests.c.trace_seq.in_(seqs)
