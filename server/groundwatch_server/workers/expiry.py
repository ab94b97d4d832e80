"""Housekeeping in the monitor: old text goes, and traces that the bus lost are queued again."""

import logging
import time

from groundwatch_server.bus import NewRecord, Topic
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import erasure
from groundwatch_server.store import traces as stored
from groundwatch_server.store.tables import traces
from groundwatch_server.workers.loop import patiently

EVERY_SECONDS = 30
STRANDED_SECONDS = 600

log = logging.getLogger(__name__)


def run_expiry(runtime: Runtime) -> None:
    while not runtime.stop.is_set():
        patiently(lambda: expire(runtime, time.time()), runtime.stop)
        patiently(lambda: requeue_stranded(runtime, time.time()), runtime.stop)
        runtime.stop.wait(EVERY_SECONDS)


def expire(runtime: Runtime, now: float) -> int:
    """Returns how many traces lost their text."""
    total = 0
    while not runtime.stop.is_set():
        with runtime.store.write() as db:
            erased = erasure.expire_texts(db, before=now - runtime.settings.retention_days * 86400)
        total += erased
        if erased < erasure.EXPIRY_BATCH:
            break
        runtime.stop.wait(0.01)  # lets other writers in
    with runtime.store.write() as db:
        erasure.expire_buckets(db, now)
    if total:
        runtime.store.drop_deleted_text()
        log.info("the text of %d traces expired", total)
    return total


def requeue_stranded(runtime: Runtime, now: float) -> None:
    """Kafka's retention may have dropped the id of a trace that still waits. A second copy would do no harm."""
    with runtime.store.read() as db:
        waiting = stored.entries(
            db, traces.c.outcome.is_(None), traces.c.received_at < now - STRANDED_SECONDS, limit=10_000
        )
    if waiting and not runtime.bus.backlog(Topic.TRACES).records:
        runtime.bus.publish(Topic.TRACES, [NewRecord(entry.id) for entry in waiting])
