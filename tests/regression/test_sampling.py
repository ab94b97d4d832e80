"""The sampler on a simulated clock, and the scorer that follows it."""

import threading
import time
from collections import Counter
from dataclasses import dataclass

import pytest

from groundwatch_server.bus import NewRecord, Topic
from groundwatch_server.store import tables, traces
from groundwatch_server.store.counts import BucketSize, read_counts
from groundwatch_server.store.traces import Entry
from groundwatch_server.workers.sampling import MAX_WAITING, Sampler, draw
from groundwatch_server.workers.scorer import run_scorer
from tests.support.alerting import many_traces, with_settings
from tests.support.stored import a_score, a_trace, admit, store_scored
from tests.support.waiting import wait_until

CAPACITY = 8


@dataclass
class Scored:
    entry: Entry
    weight: float
    at: float


def arrivals(per_second, seconds, start=0.0, service="big", variant="v"):
    return [(start + n / per_second, service, variant) for n in range(int(per_second * seconds))]


def simulate(arriving, fixed_rate=None, new=(), now=0.0, name=""):
    coming = [
        Entry(seq, f"{name}{seq}", service, "production", variant, time, time, False)
        for seq, (time, service, variant) in enumerate(sorted(arriving))
    ][::-1]
    sampler, waiting, scored = Sampler(fixed_rate, lambda: new), {}, []
    while coming or waiting:
        now = now if waiting else max(now, coming[-1].time)
        while coming and coming[-1].time <= now and len(waiting) < MAX_WAITING:
            waiting[coming[-1].seq] = coming[-1]
            coming.pop()
        planned = sampler.plan(waiting.values())
        seconds = len(planned.weights) / CAPACITY + len(planned.sampled_out) / 20_000
        now += seconds
        sampler.took(seconds, len(planned.weights))
        scored += [Scored(waiting[seq], weight, now) for seq, weight in planned.weights.items()]
        for seq in planned.seqs:
            del waiting[seq]
    return scored


@pytest.mark.parametrize(
    "traffic", [arrivals(7, 600), arrivals(200, 4), arrivals(50, 15)], ids=["steady", "burst", "run"]
)
def test_all_is_scored_in_order_while_the_scorer_can_catch_up(traffic):
    assert [(item.entry.seq, item.weight) for item in simulate(traffic)] == [(seq, 1) for seq in range(len(traffic))]


def test_under_ten_times_the_capacity_scores_stay_fresh_and_the_scorer_busy():
    scored = simulate(arrivals(10 * CAPACITY, 300))
    assert max(item.at - item.entry.time for item in scored) < 60
    assert len(scored) > 300 * CAPACITY


def test_a_burst_too_large_to_score_is_sampled_evenly_and_ends():
    scored = simulate(arrivals(1000, 5, variant="before") + arrivals(1000, 5, start=5, variant="after"))
    assert scored[-1].at < 240
    assert min(Counter(item.entry.variant for item in scored).values()) > 300


def test_weights_keep_totals_unbiased_while_the_rate_changes():
    traffic = arrivals(4, 100) + arrivals(80, 60, start=100, variant="busy")
    estimates = Counter()
    for run in range(20):
        for item in simulate(traffic, name=f"{run}-"):
            estimates[item.entry.variant] += item.weight / 20
    assert estimates["v"] == pytest.approx(400, rel=0.02)
    assert estimates["busy"] == pytest.approx(4800, rel=0.03)


def test_small_services_and_new_variants_get_priority():
    traffic = arrivals(40, 200, variant="old") + arrivals(40, 200, variant="new") + arrivals(1, 200, service="small")
    scored = simulate(traffic, new={("big", "production", "new")})
    counts = Counter((item.entry.service, item.entry.variant) for item in scored)
    assert counts["small", "v"] == 200
    assert counts["big", "new"] > 2 * counts["big", "old"]


@pytest.mark.parametrize("outage_seconds", [1000, 20_000])
def test_after_an_outage_fresh_traces_come_first_and_the_backlog_is_sampled(outage_seconds):
    scored = simulate(arrivals(4, outage_seconds + 300), now=outage_seconds)
    fresh = [item for item in scored if item.entry.time >= outage_seconds]
    backlog = [item for item in scored if item.entry.time < outage_seconds]
    assert max(item.at - item.entry.time for item in fresh) < 60
    assert len(fresh) > 1000
    assert len(backlog) < 4 * outage_seconds
    assert sum(item.weight for item in backlog) == pytest.approx(4 * outage_seconds, rel=0.2)


def test_a_fixed_rate_picks_by_trace_id_alone():
    scored = simulate(arrivals(100, 20), fixed_rate=0.25)
    assert {item.entry.id for item in scored} == {str(n) for n in range(2000) if draw(str(n)) < 0.25}
    assert {item.weight for item in scored} == {4}


def drain(runtime):
    worker = threading.Thread(target=run_scorer, args=[runtime])
    worker.start()
    try:
        wait_until(lambda: runtime.bus.backlog(Topic.TRACES).records == 0)
    finally:
        runtime.stop.set()
        worker.join()


@pytest.mark.parametrize("keep", [True, False])
def test_the_scorer_settles_each_trace_once_and_keeps_sampled_out_text_unless_told(runtime, store, scorer, keep):
    runtime = with_settings(runtime, sample_rate=0.3, store_sampled_out=keep)
    runtime.scorer = lambda: scorer
    entries = admit(store, *many_traces(40), received_at=time.time() - 600) + admit(store, *many_traces(20))
    runtime.bus.publish(Topic.TRACES, [NewRecord(entry.id) for entry in entries * 2] + [NewRecord("unknown")])
    drain(runtime)
    with store.read() as db:
        for item in (traces.get(db, entry.id) for entry in entries):
            sampled = draw(item.entry.id) < 0.3
            assert item.entry.outcome == ("scored" if sampled else "sampled_out")
            assert item.entry.weight == (1 / 0.3 if sampled else None)
            assert (item.trace is not None) == (sampled or keep)


def test_a_record_that_replaced_a_counted_one_gets_a_score_and_counts_no_more(runtime, store, scorer):
    runtime.scorer = lambda: scorer
    store_scored(store, a_trace("t1"), a_score("t1"))
    with store.write() as db:
        db.execute(tables.scores.delete())
        db.execute(tables.traces.update().values(judge=None))
        before = read_counts(db, BucketSize.DAY, ["judge", "signal"])
    runtime.bus.publish(Topic.TRACES, [NewRecord("t1")])
    drain(runtime)
    with store.read() as db:
        assert traces.get(db, "t1").score.judge == scorer.version
        assert read_counts(db, BucketSize.DAY, ["judge", "signal"]) == before
