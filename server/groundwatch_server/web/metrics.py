"""`/metrics`. It is read from the store's totals, so restarts, replays and further replicas don't move it."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from importlib.metadata import version
from itertools import groupby

import sqlalchemy as sa
from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.core import Metric as Family
from prometheus_client.registry import Collector

from groundwatch.checks import Outcome
from groundwatch_dashboards import metrics
from groundwatch_dashboards.metrics import Metric
from groundwatch_server.bus import Backlog, Bus, Topic
from groundwatch_server.errors import BusUnavailable
from groundwatch_server.regression.values import State, changed_keys, describe_change
from groundwatch_server.runtime import Runtime
from groundwatch_server.store.counts import BucketSize, read_counts, read_outcomes, read_pipeline
from groundwatch_server.store.regressions import list_regressions
from groundwatch_server.store.tables import counts, outcome_counts, traces
from groundwatch_server.store.variants import variants
from groundwatch_server.web.dependencies import CurrentRuntime

IDLE_SECONDS = 24 * 3600
SILENT_SERVICE_SECONDS = 30 * 24 * 3600
"""A service's last variant stays this long, or the alert that it has gone silent would resolve by itself."""
BUS_WAIT_SECONDS = 3
MAX_REGRESSIONS = 10_000

Sample = tuple[Metric, tuple[str, ...], float]

router = APIRouter()


@router.get("/metrics", tags=["probes"], response_class=Response)
def read_metrics(runtime: CurrentRuntime) -> Response:
    """For Prometheus."""
    return Response(generate_latest(Totals(runtime)), media_type=CONTENT_TYPE_PLAIN_0_0_4)


class Totals(Collector):
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def collect(self) -> Iterator[Family]:
        families = {metric: _family(metric) for metric in metrics.METRICS}
        for metric, labels, value in self._samples(time.time()):
            families[metric].add_metric(labels, value)
        return iter(families.values())

    def _samples(self, now: float) -> Iterator[Sample]:
        runtime = self._runtime
        backlogs = _start_reading(runtime.bus)
        yield metrics.INFO, (version("groundwatch"), runtime.settings.base_url), 1
        with runtime.store.read() as db:
            active = _active_variants(db, now)
            yield from _rates(db, list(active))
            yield from _pipeline(db, now)
            firing = list_regressions(db, state=State.FIRING, limit=MAX_REGRESSIONS)
        for key, (started, changed) in active.items():
            yield metrics.VARIANT_STARTED, (*key, changed), started
        for found in firing:
            identity = (found.service, found.environment, found.variant, found.incident, str(found.leading).lower())
            link = f"{runtime.settings.base_url}/regressions/{found.id}"
            yield metrics.REGRESSION, (*identity, found.check, found.kind, found.change, found.cause, link), 1
        yield from _lag(backlogs, now)


def _family(metric: Metric) -> CounterMetricFamily | GaugeMetricFamily:
    kind = CounterMetricFamily if metric.is_counter else GaugeMetricFamily
    return kind(metric.name, metric.help, labels=metric.labels)


def _active_variants(db: sa.Connection, now: float) -> dict[tuple[str, ...], tuple[float, str]]:
    """When each started, and what changed since the variant before it."""
    recent = sa.select(variants).where(variants.c.last_received > now - SILENT_SERVICE_SECONDS)
    rows = db.execute(recent.order_by(variants.c.service, variants.c.environment, variants.c.first_seen))
    active: dict[tuple[str, ...], tuple[float, str]] = {}
    for _, of_service in groupby(rows, key=lambda row: (row.service, row.environment)):
        history = list(of_service)
        since = min(now - IDLE_SECONDS, max(row.last_received for row in history))
        for before, row in zip([None, *history], history, strict=False):
            if row.last_received >= since:
                changed = describe_change(changed_keys(before.config, row.config)) if before else ""
                active[row.service, row.environment, row.variant] = (row.first_seen, changed)
    return active


def _rates(db: sa.Connection, active: list[tuple[str, ...]]) -> Iterator[Sample]:
    def is_active(table: sa.Table) -> sa.ColumnElement[bool]:
        return sa.tuple_(*(table.c[name] for name in metrics.VARIANT)).in_(active)

    # Present from zero, since Prometheus sees no increase in a series' first sample.
    outcomes = {(*key, outcome.value): 0 for key in active for outcome in Outcome}
    by_reason = (*metrics.VARIANT, "outcome", "reason")
    for (*key, outcome, reason), total in read_outcomes(
        db, BucketSize.LIVE_TOTAL, by_reason, is_active(outcome_counts)
    ).items():
        outcomes[*key, outcome] += total
        if outcome == Outcome.UNSCORABLE:
            yield metrics.UNSCORABLE, (*key, reason), total
    for labels, total in outcomes.items():
        yield metrics.TRACES, labels, total
    by_signal = (*metrics.VARIANT, "judge", "signal")
    for labels, sums in read_counts(db, BucketSize.LIVE_TOTAL, by_signal, is_active(counts)).items():
        yield metrics.CHECKED, labels, sums.checked
        yield metrics.FAILED, labels, sums.failed
        yield metrics.ANSWERS, labels, sums.answers
        yield metrics.FAILED_ANSWERS, labels, sums.failed_answers


def _pipeline(db: sa.Connection, now: float) -> Iterator[Sample]:
    events = read_pipeline(db)
    yield metrics.JUDGE_SECONDS, (), events.pop(("judge_seconds", ""), 0)
    yield metrics.JUDGED, (), events.pop(("judged", ""), 0)
    for labels, total in events.items():
        yield metrics.EVENTS, labels, total
    waiting = sa.select(sa.func.count(), sa.func.min(traces.c.received_at)).where(traces.c.outcome.is_(None))
    pending, oldest = db.execute(waiting).one()
    yield metrics.PENDING, (), pending
    yield metrics.PENDING_AGE, (), _age(oldest, now)


def _start_reading(bus: Bus) -> Future[dict[Topic, Backlog]]:
    """In a thread: a bus that is down or slow must not take the rates, and the alerts on them, down with it."""
    reader = ThreadPoolExecutor(1)
    reading = reader.submit(lambda: {topic: bus.backlog(topic) for topic in Topic})
    reader.shutdown(wait=False)
    return reading


def _lag(reading: Future[dict[Topic, Backlog]], now: float) -> Iterator[Sample]:
    try:
        backlogs = reading.result(BUS_WAIT_SECONDS)
    except (BusUnavailable, TimeoutError):
        yield metrics.BUS_UP, (), 0
        return
    yield metrics.BUS_UP, (), 1
    yield metrics.DEAD_LETTERS, (), backlogs.pop(Topic.DEAD_LETTERS).records
    for topic, backlog in backlogs.items():
        yield metrics.LAG, (topic,), backlog.records
        yield metrics.LAG_AGE, (topic,), _age(backlog.oldest_time, now)


def _age(moment: float | None, now: float) -> float:
    return 0 if moment is None else max(0, now - moment)
