"""A service's rates, outcomes and config changes over a period, from the counts."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import StrEnum
from itertools import pairwise
from typing import Any

import sqlalchemy as sa

from groundwatch.checks import Outcome
from groundwatch_server.rates import SIGNALS, Counts, Rate
from groundwatch_server.regression.values import changed_keys
from groundwatch_server.store.counts import BucketSize, Groups, read_counts, read_outcomes
from groundwatch_server.store.erasure import BUCKET_LIFE_SECONDS
from groundwatch_server.store.tables import counts, of_series, outcome_counts, traces
from groundwatch_server.store.variants import variants

_STEPS = (5, 10, 15, 30, 60, 120, 300, 900, 1800, 3600, 3 * 3600, 6 * 3600, 12 * 3600, 86400, 2 * 86400, 7 * 86400)
_FEWEST_POINTS, _MOST_POINTS, _ANSWERS_A_POINT = 10, 48, 30
_MOST_CHANGES = 40
_MOST_VARIANTS = 1000


class Period(StrEnum):
    HOUR = "1h"
    DAY = "24h"
    WEEK = "7d"
    MONTH = "30d"
    QUARTER = "90d"

    @property
    def resolution(self) -> BucketSize:
        return {"1h": BucketSize.MINUTE, "24h": BucketSize.HOUR, "7d": BucketSize.HOUR}.get(self, BucketSize.DAY)

    @property
    def since(self) -> int:
        """The start of a bucket, so that counts and lists agree."""
        seconds = int(self[:-1]) * (3600 if self.endswith("h") else 86400)
        return int(time.time() - seconds) // self.resolution * self.resolution


@dataclass(frozen=True)
class Scope:
    service: str
    environment: str
    period: Period

    def of(self, table: sa.Table) -> sa.ColumnElement[bool]:
        return of_series(table, self.service, self.environment)


@dataclass(frozen=True)
class Point:
    start: int
    judge: str
    rate: Rate
    answer_share: Rate


@dataclass(frozen=True)
class SignalRates:
    rate: Rate
    """Over the period, by the current judge alone."""
    answer_share: Rate
    points: list[Point]


@dataclass(frozen=True)
class Change:
    time: float
    variant: str
    changed: dict[str, tuple[Any, Any]]
    rollback: bool


@dataclass(frozen=True)
class Timeline:
    service: str
    environment: str
    since: int
    step_seconds: int
    judge: str | None
    signals: dict[str, SignalRates]
    outcomes: dict[str, int]
    unscorable: dict[str, int]
    """By reason."""
    traffic: dict[int, dict[str, int]]
    """Outcomes by the start of each step."""
    changes: list[Change]


def services(db: sa.Connection) -> dict[tuple[str, str], float]:
    """Each service and environment with the time of its last trace, the latest first."""
    last_seen = sa.func.max(variants.c.last_seen)
    query = sa.select(variants.c.service, variants.c.environment, last_seen)
    rows = db.execute(query.group_by(variants.c.service, variants.c.environment).order_by(last_seen.desc()))
    return {(service, environment): seen for service, environment, seen in rows}


def current_judge(db: sa.Connection, scope: Scope) -> str | None:
    scored = scope.of(traces) & traces.c.judge.is_not(None) & (traces.c.outcome == Outcome.SCORED.value)
    judge: str | None = db.scalar(sa.select(traces.c.judge).where(scored).order_by(traces.c.time.desc()).limit(1))
    return judge


def configs(db: sa.Connection, service: str | None, environment: str | None) -> dict[str, sa.Row[Any]]:
    """The latest variants of the service, or of all services, oldest first."""
    given = {"service": service, "environment": environment}
    query = variants.select().filter_by(**{name: value for name, value in given.items() if value})
    rows = db.execute(query.order_by(variants.c.last_seen.desc()).limit(_MOST_VARIANTS))
    return {row.variant: row for row in sorted(rows, key=lambda row: row.first_seen)}


def read(db: sa.Connection, scope: Scope) -> Timeline:
    since, judge = scope.period.since, current_judge(db, scope)
    of_outcomes = scope.of(outcome_counts) & (outcome_counts.c.start >= since)
    totals = read_outcomes(db, scope.period.resolution, ["outcome", "reason"], of_outcomes)
    outcomes = {kind.value: sum(n for (outcome, _), n in totals.items() if outcome == kind) for kind in Outcome}
    resolution, step = _plan(db, scope, since, outcomes[Outcome.SCORED])

    traffic: dict[int, Counter[str]] = defaultdict(Counter)
    served: dict[int, Counter[str]] = defaultdict(Counter)
    by: Groups = [_step_of(outcome_counts, step), "outcome", "variant"]
    for (start, outcome, variant), n in sorted(read_outcomes(db, resolution, by, of_outcomes).items()):
        traffic[start][outcome] += n
        served[start][variant] += n

    by = [_step_of(counts, step), "judge", "signal"]
    sums = read_counts(db, resolution, by, scope.of(counts), counts.c.start >= since)
    return Timeline(
        service=scope.service,
        environment=scope.environment,
        since=since,
        step_seconds=step,
        judge=judge,
        signals=_series(sums, judge),
        outcomes=outcomes,
        unscorable=dict(Counter({reason: n for (_, reason), n in totals.items() if reason}).most_common()),
        traffic={start: dict(by_outcome) for start, by_outcome in traffic.items()},
        changes=_changes(configs(db, scope.service, scope.environment), served, since, step),
    )


def _plan(db: sa.Connection, scope: Scope, since: int, answers: int) -> tuple[BucketSize, int]:
    """A step that suits the stretch which has traffic, and the buckets to build it from."""
    now = time.time()
    times = sa.select(traces.c.time).where(scope.of(traces), traces.c.time >= since).limit(1)
    first, last = (db.scalar(times.order_by(order)) or now for order in (traces.c.time, traces.c.time.desc()))
    points = min(_MOST_POINTS, max(_FEWEST_POINTS, answers // _ANSWERS_A_POINT))
    kept = [r for r in BucketSize if r and first > now - BUCKET_LIFE_SECONDS.get(r, now)]
    step = next((step for step in _STEPS if step >= max(min(kept), (last - first) / points)), _STEPS[-1])
    return max(r for r in kept if step % r == 0 and since % r == 0), step


def _step_of(table: sa.Table, step: int) -> sa.ColumnElement[int]:
    return table.c.start - table.c.start % sa.literal_column(str(step), sa.Integer)


def _series(sums: dict[tuple[Any, ...], Counts], judge: str | None) -> dict[str, SignalRates]:
    """A rescored step has counts from two judges. It shows the current one's, unless that covers little of it."""
    scored: dict[int, dict[str, float]] = defaultdict(dict)
    for (start, by, _), part in sums.items():
        scored[start][by] = max(scored[start].get(by, 0), part.scored * (2 if by == judge else 1))
    shown = [(start, max(judges, key=judges.__getitem__)) for start, judges in sorted(scored.items())]
    series = {}
    for signal in SIGNALS:
        total = sum((sums.get((start, judge, signal), Counts()) for start in scored), Counts())
        parts = [(start, by, sums.get((start, by, signal))) for start, by in shown]
        points = [Point(start, by, part.rate, part.answer_share) for start, by, part in parts if part]
        series[signal] = SignalRates(total.rate, total.answer_share, points)
    return series


def _changes(known: dict[str, sa.Row[Any]], served: dict[int, Counter[str]], since: int, step: int) -> list[Change]:
    """Each new variant, and each return of the traffic to an older one."""
    leaders = [(start, *traffic.most_common(1)[0]) for start, traffic in served.items()]
    leaders = [(start, variant, n) for start, variant, n in leaders if n >= 0.8 * served[start].total()]
    found = []
    for (_, old, _), (start, new, _) in pairwise(leaders):
        if {old, new} <= known.keys() and known[new].first_seen < known[old].first_seen:
            found.append(Change(start, new, changed_keys(known[old].config, known[new].config), rollback=True))
    for earlier, later in pairwise(known.values()):
        if later.first_seen >= since:
            leading = [variant for start, variant, _ in leaders if start + step <= later.first_seen]
            back = leading and any(
                earlier.first_seen < change.time < later.first_seen for change in found if change.rollback
            )
            config = known.get(leading[-1], earlier).config if back else earlier.config
            found.append(Change(later.first_seen, later.variant, changed_keys(config, later.config), rollback=False))
    return sorted(found, key=lambda change: change.time)[-_MOST_CHANGES:]
