"""Scored traffic in a store, and the notifications that it leaves in the outbox."""

import json
import time
import uuid
from datetime import UTC, datetime

from groundwatch_server.runtime import Runtime
from groundwatch_server.store import outcomes
from groundwatch_server.store.notifications import notifications
from tests.support.stored import a_score, a_trace, admit


def with_settings(runtime, **changes):
    return Runtime(runtime.settings.model_copy(update=changes), runtime.store, runtime.bus)


def many_traces(count, at=None, **fields):
    fields |= {"time": datetime.fromtimestamp(at, UTC)} if at else {}
    return [a_trace(uuid.uuid4().hex, query=f"private question {uuid.uuid4()}", **fields) for _ in range(count)]


def send_scored(store, config, count, fail_every, judge="j1", imported=False, **fields):
    traces = many_traces(count, config=config, **fields)
    entries = admit(store, *traces, received_at=fields.get("at") or time.time(), imported=imported)
    judged = [
        outcomes.Judged(entry, trace, a_score(trace.id, failed=int(n % fail_every == 1), judge=judge))
        for n, (entry, trace) in enumerate(zip(entries, traces, strict=True))
    ]
    with store.write() as db:
        return outcomes.settle(db, judged)


def queued(store):
    with store.read() as db:
        return [json.loads(row.body) for row in db.execute(notifications.select().order_by("seq"))]
