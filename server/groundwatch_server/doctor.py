"""What has arrived, what is missing, and the fix."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

import httpx
import sqlalchemy as sa

from groundwatch.checks import Outcome
from groundwatch_scorers import ModelUnavailable, Scorer
from groundwatch_server.bus import Bus, Topic, open_bus
from groundwatch_server.datadir import has_data
from groundwatch_server.errors import Unavailable, UserError
from groundwatch_server.judge import citing_mark
from groundwatch_server.reasons import explanation
from groundwatch_server.redaction_key import has_key, redaction_key, require_key
from groundwatch_server.settings import Settings
from groundwatch_server.store import Store, open_store, shared
from groundwatch_server.store import traces as stored
from groundwatch_server.store.counts import BucketSize, read_outcomes, read_pipeline
from groundwatch_server.store.tables import outcome_counts, traces
from groundwatch_server.store.variants import variants

RECENT_SECONDS = 86400
SERIOUS_SHARE = 0.1
STALE_SECONDS = 120
FIRST_TRACE = (
    "Call groundwatch.init(service=..., endpoint={url!r}) and wrap a request in groundwatch.trace(), or point existing"
    " instrumentation here with OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={url}/v1/traces and"
    " OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf."
)
TURNED_AWAY = {
    "not_questions": (
        "traces held no question and were dropped",
        "That is right for indexing or health checks. If they were chats, instrument the retriever and the model.",
    ),
    "refused_requests": ("requests were refused", "The sender's log has the cause, from our answer."),
    "refused_spans": ("spans were refused", "The sender's log has the cause; docs/conventions.md has the limits."),
    "closed_early": ("traces were closed early for want of memory", "Raise GROUNDWATCH_ASSEMBLY_MAX_MEGABYTES."),
}

Level = Literal["ok", "note", "problem"]


@dataclass(frozen=True)
class Finding:
    level: Level
    subject: str
    text: str
    fix: str = ""


def examine(settings: Settings) -> Iterator[Finding]:
    """One part being down doesn't hide the others."""
    yield _server(settings)
    yield _models(settings)
    if not has_data(settings):
        fix = "Start `groundwatch serve`, or pass the --data-dir that it uses."
        yield Finding("problem", "database", f"there is no Groundwatch data in {settings.data_dir}", fix)
        return
    try:
        with closing(open_bus(settings)) as bus:
            yield from _bus(settings, bus)
    except (Unavailable, UserError) as error:
        yield Finding("problem", "bus", str(error), "Check GROUNDWATCH_KAFKA_BROKERS, and the TLS and SASL settings.")
    try:
        with closing(open_store(settings)) as store:
            yield Finding("ok", "database", f"{store.engine.url}, up to date")
            yield from _arrivals(settings, store)
            yield from _key(settings, store)
    except (Unavailable, UserError) as error:
        yield Finding("problem", "database", str(error), "Check GROUNDWATCH_DATABASE_URL, and that the database is up.")
    if not settings.notify:
        fix = "Set GROUNDWATCH_NOTIFY, unless Prometheus and Alertmanager send your alerts."
        yield Finding("note", "alerts", "no destination is set here", fix)


def _server(settings: Settings) -> Finding:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    url = httpx.URL(scheme="http", host=host, port=settings.port)
    try:
        response = httpx.get(url.join("/readyz"), timeout=15, trust_env=False)
        state = response.json()
        status = state.pop("status")
    except httpx.TransportError:
        return Finding("note", "server", f"nothing answers at {url}", "Start `groundwatch serve`, or pass its --port.")
    except (ValueError, KeyError, TypeError):
        return Finding("problem", "server", f"another program answers at {url}", "Give Groundwatch another --port.")
    waiting = "".join(f"; {part}: {why}" for part, why in state.items())
    return Finding("ok" if response.is_success else "problem", "server", f"{status} at {url}{waiting}")


def _models(settings: Settings) -> Finding:
    try:
        return Finding("ok", "models", f"judge {Scorer.load(settings.judge_options()).version} loads")
    except ModelUnavailable as error:
        return Finding("problem", "models", str(error))


def _bus(settings: Settings, bus: Bus) -> Iterator[Finding]:
    bus.check()
    yield Finding(
        "ok", "bus", f"Kafka at {', '.join(settings.kafka_brokers)}" if settings.kafka_brokers else "embedded"
    )
    for topic, role in ((Topic.SPANS, "assembler"), (Topic.TRACES, "scorer")):
        backlog = bus.backlog(topic)
        if backlog.records:
            age = time.time() - (backlog.oldest_time or time.time())
            text = f"{backlog.records:,} records wait for the {role}, the oldest for {age:.0f} s"
            stale = age > STALE_SECONDS + (settings.waits().longest if topic is Topic.SPANS else 0)
            yield Finding("problem" if stale else "ok", "bus", text, f"Is the {role} running?" if stale else "")
    if letters := bus.backlog(Topic.DEAD_LETTERS).records:
        yield Finding("problem", "bus", f"{letters:,} dead letters", "See why with `groundwatch dead-letters list`.")


def _key(settings: Settings, store: Store) -> Iterator[Finding]:
    try:
        if has_key(store):
            require_key(store, redaction_key(settings))
    except UserError as error:
        yield Finding("problem", "redaction", str(error))


def _arrivals(settings: Settings, store: Store) -> Iterator[Finding]:
    now = time.time()
    recent = outcome_counts.c.start >= int(now - RECENT_SECONDS)
    with store.read() as db:
        outcomes = read_outcomes(db, BucketSize.HOUR, ["service", "environment", "outcome", "reason"], recent)
        latest = {(row.service, row.environment): row for row in db.execute(variants.select().order_by("last_seen"))}
        for (service, environment), variant in sorted(latest.items()):
            own = {key[2:]: n for key, n in outcomes.items() if key[:2] == (service, environment)}
            yield from _service(db, settings, variant, own, now)
        events = read_pipeline(db)

    if not latest:
        yield Finding("problem", "traces", "no question has arrived", FIRST_TRACE.format(url=settings.base_url))
    for (event, label), count in sorted(events.items()):
        if event in TURNED_AWAY:
            text, fix = TURNED_AWAY[event]
            yield Finding("note", "traces", f"{count:,.0f} {text}" + (f" ({label})" if label else ""), fix)


def _service(
    db: sa.Connection, settings: Settings, variant: sa.Row[Any], outcomes: dict[tuple[str, str], int], now: float
) -> Iterator[Finding]:
    subject = f"{variant.service} ({variant.environment})"
    totals = {outcome: sum(n for key, n in outcomes.items() if key[0] == outcome) for outcome in Outcome}
    summary = ", ".join(f"{n:,} {outcome.replace('_', ' ')}" for outcome, n in totals.items())
    age = timedelta(seconds=round(now - variant.last_seen))
    yield Finding("ok" if age < timedelta(days=1) else "note", subject, f"last trace {age} ago; in 24 hours {summary}")

    for (outcome, reason), count in sorted(outcomes.items(), key=lambda item: -item[1]):
        if outcome == Outcome.UNSCORABLE:
            # A few abandoned streams are normal; a setting that is wrong spoils most traces.
            level: Level = "problem" if count >= SERIOUS_SHARE * sum(totals.values()) else "note"
            yield Finding(level, subject, f"{count:,} unscorable: {reason}", _fix(db, variant, reason))
    if variant.service.startswith("unknown_service"):
        yield Finding("note", subject, "the service has no name", "Set OTEL_SERVICE_NAME, or pass service= to init().")
    if not set(variant.config) - {"model", "release"}:
        fix = "Pass config= to init(), or set OTEL_RESOURCE_ATTRIBUTES=groundwatch.config.index=2027-01."
        yield Finding(
            "note", subject, "its config says nothing of retrieval, so an alert can't name such a change", fix
        )
    cites = shared.get(db, citing_mark(variant.service, variant.environment))
    if settings.citation_checks == "auto" and totals[Outcome.SCORED] and not cites:
        fix = "They start with its first citation. GROUNDWATCH_CITATION_CHECKS=on forces them."
        yield Finding("note", subject, "it has never cited, so the citation checks are off", fix)


def _fix(db: sa.Connection, variant: sa.Row[Any], reason: str) -> str:
    """The reason's general fix, and the latest trace that shows it."""
    conditions = (traces.c.service == variant.service, traces.c.environment == variant.environment)
    newest = sa.select(traces.c.seq).where(*conditions, traces.c.reason == reason).order_by(traces.c.time.desc())
    examples = stored.load(db, traces.c.seq == newest.limit(1).scalar_subquery())
    return " ".join(f"{explanation(item.score)} Latest: trace {item.entry.id}." for item in examples if item.score)
