"""The scorer role: sample the waiting traces, judge them, and settle each once."""

import time
from collections.abc import Sequence

from groundwatch_server.bus import Topic, next_offsets
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import Store, counts, outcomes
from groundwatch_server.store import traces as stored
from groundwatch_server.store.tables import traces
from groundwatch_server.workers.judge import Judge, wait_for_judge
from groundwatch_server.workers.loop import reading
from groundwatch_server.workers.sampling import draw


def run_scorer(runtime: Runtime) -> None:
    rate = 1.0 if runtime.settings.sample_rate is None else runtime.settings.sample_rate
    judge = wait_for_judge(runtime) if rate else None
    runtime.not_ready.pop("judge", None)
    with reading(runtime.bus, Topic.TRACES, runtime.stop) as reader:
        for records in reader.batches(max_records=16 if judge else 1000):
            if ids := [record.key for record in records]:
                reader.patiently(lambda ids=ids: _settle(runtime.store, judge, ids, rate))  # type: ignore[misc]
                reader.commit(next_offsets(records))


def _settle(store: Store, judge: Judge | None, ids: Sequence[str], rate: float) -> None:
    with store.read() as db:
        waiting = [entry for entry in stored.entries(db, traces.c.id.in_(ids)) if entry.outcome is None]
        sampled = stored.load(db, traces.c.seq.in_([entry.seq for entry in waiting if draw(entry.id) < rate]))
    started = time.perf_counter()
    judged = []
    if judge:
        judge.refresh()
        judged = [judge.judge(item, weight=1 / rate) for item in sampled]
    seconds = time.perf_counter() - started
    with store.write() as db:
        outcomes.settle(db, judged, sampled_out=[entry for entry in waiting if draw(entry.id) >= rate])
        if judged:
            counts.add_pipeline(db, {("judge_seconds", ""): seconds, ("judged", ""): len(judged)})
