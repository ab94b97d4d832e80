"""Counts by time bucket. Every rate, on a page or in `/metrics`, is read from these."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Any

import sqlalchemy as sa

from groundwatch_scorers.score import Score
from groundwatch_server.rates import SUMS, Counts, tallies
from groundwatch_server.store.sql import add_to
from groundwatch_server.store.tables import counts, outcome_counts, pipeline_counts
from groundwatch_server.store.traces import Entry

Key = tuple[Any, ...]
Groups = Sequence[str | sa.ColumnElement[Any]]
"""Column names, or expressions."""


class BucketSize(IntEnum):
    """A bucket's length in seconds."""

    LIVE_TOTAL = 0
    """The counters of `/metrics`. Imports and rescoring leave them alone, or Prometheus would see a burst."""
    FIVE_SECONDS = 5
    """So that the first minutes of traffic, or of an incident, already make a chart."""
    MINUTE = 60
    HOUR = 3600
    DAY = 86400


def add_outcomes(db: sa.Connection, settled: Iterable[Entry]) -> None:
    totals = Counter(
        (*bucket, entry.outcome, entry.reason or "")
        for entry in settled
        for bucket in _buckets(entry, live=not entry.imported)
    )
    add_to(db, outcome_counts, [_key_columns(outcome_counts, key) | {"traces": n} for key, n in totals.items()])


def add_scores(db: sa.Connection, scored: Iterable[tuple[Entry, Score]], rescored: bool = False) -> None:
    totals: dict[Key, Counts] = defaultdict(Counts)
    for entry, score in scored:
        buckets = list(_buckets(entry, live=not (entry.imported or rescored)))
        for signal, tally in tallies(score).items():
            for bucket in buckets:
                totals[*bucket, score.judge, signal].add(tally, entry.weight or 1)
    add_to(db, counts, [_key_columns(counts, key) | vars(sums) for key, sums in totals.items()])


def add_pipeline(db: sa.Connection, amounts: Mapping[tuple[str, str], float]) -> None:
    """Adds to the pipeline's own counters, by name and label."""
    add_to(db, pipeline_counts, [{"name": name, "label": label, "value": n} for (name, label), n in amounts.items()])


def read_counts(
    db: sa.Connection, resolution: BucketSize, by: Groups, *conditions: sa.ColumnElement[bool]
) -> dict[Key, Counts]:
    """Sums grouped by the named columns. A rescored trace is under two judges, so pick one or group by it."""
    rows = _sum_by(db, counts, SUMS, by, counts.c.resolution == resolution.value, *conditions)
    return {key: Counts(*sums) for key, sums in rows}


def read_outcomes(
    db: sa.Connection, resolution: BucketSize, by: Groups, *conditions: sa.ColumnElement[bool]
) -> dict[Key, int]:
    rows = _sum_by(db, outcome_counts, ["traces"], by, outcome_counts.c.resolution == resolution.value, *conditions)
    return {key: int(total) for key, (total,) in rows}


def read_pipeline(db: sa.Connection) -> dict[tuple[str, str], float]:
    return {(name, label): value for name, label, value in db.execute(sa.select(pipeline_counts))}


def _sum_by(
    db: sa.Connection, table: sa.Table, sums: Sequence[str], by: Groups, *conditions: sa.ColumnElement[bool]
) -> Iterator[tuple[Key, Key]]:
    groups = [table.c[group] if isinstance(group, str) else group for group in by]
    totals = [sa.func.coalesce(sa.func.sum(table.c[name]), 0) for name in sums]
    for row in db.execute(sa.select(*groups, *totals).where(*conditions).group_by(*groups)):
        yield tuple(row[: len(by)]), tuple(row[len(by) :])


_TIMED = tuple(resolution.value for resolution in BucketSize if resolution is not BucketSize.LIVE_TOTAL)


def _buckets(entry: Entry, live: bool) -> Iterator[Key]:
    if live:
        yield BucketSize.LIVE_TOTAL.value, entry.service, entry.environment, 0, entry.variant
    for seconds in _TIMED:
        yield seconds, entry.service, entry.environment, int(entry.time // seconds) * seconds, entry.variant


def _key_columns(table: sa.Table, key: Key) -> dict[str, Any]:
    return dict(zip(table.primary_key.columns.keys(), key, strict=True))
