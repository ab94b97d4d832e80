from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from groundwatch_server.store import outcomes, traces
from groundwatch_server.store.counts import BucketSize, read_counts, read_outcomes
from groundwatch_server.store.observations import observations
from groundwatch_server.store.outcomes import Judged
from tests.support.stored import a_score, a_trace, admit, store_scored


def failed_by_judge(store, resolution=BucketSize.LIVE_TOTAL):
    with store.read() as db:
        return {judge: (c.failed, c.checked) for (judge,), c in read_counts(db, resolution, ["judge"]).items()}


def outcome_totals(store):
    with store.read() as db:
        return {outcome: n for (outcome,), n in read_outcomes(db, BucketSize.LIVE_TOTAL, ["outcome"]).items()}


def test_a_trace_is_counted_once_whoever_settles_it_and_however_often(store):
    batch = [a_trace(f"t{n}") for n in range(20)]
    entries = admit(store, *batch)

    def settle(turn):
        judged = [
            Judged(entry, trace, a_score(trace.id, failed=1)) for entry, trace in zip(entries, batch, strict=True)
        ]
        with store.write() as db:
            return outcomes.settle(db, judged[turn:] + judged[:turn])

    with ThreadPoolExecutor(4) as pool:
        settled = [entry.id for result in pool.map(settle, range(8)) for entry in result]
    with store.write() as db:
        assert outcomes.settle(db, sampled_out=entries) == []

    assert sorted(settled) == sorted(trace.id for trace in batch)
    assert admit(store, *batch) == []
    assert (failed_by_judge(store), outcome_totals(store)) == ({"j1": (20, 40)}, {"scored": 20})


def test_a_score_and_its_counts_commit_together_or_not_at_all(store):
    (entry,) = admit(store, a_trace())
    with pytest.raises(ZeroDivisionError), store.write() as db:
        outcomes.settle(db, [Judged(entry, a_trace(), a_score())])
        raise ZeroDivisionError
    with store.read() as db:
        stored = traces.get(db, "t1")
    assert (stored.entry.outcome, stored.score, failed_by_judge(store), outcome_totals(store)) == (None, None, {}, {})


def test_a_sampled_answer_stands_for_those_left_out(store):
    store_scored(store, a_trace(), a_score(failed=1), weight=4)
    assert (failed_by_judge(store), outcome_totals(store)) == ({"j1": (4, 8)}, {"scored": 1})


def test_rescoring_adds_to_the_new_judges_history_once_and_leaves_the_metrics(store):
    entry = store_scored(store, a_trace(), a_score(failed=1), weight=2)
    for _ in range(2):
        with store.write() as db:
            outcomes.rescore(db, [Judged(entry, a_trace(), a_score(judge="j2"))])
    assert failed_by_judge(store, BucketSize.DAY) == {"j1": (2, 4), "j2": (0, 4)}
    assert failed_by_judge(store) == {"j1": (2, 4)}
    with store.read() as db:
        assert traces.get(db, "t1").score.judge == "j2"


def test_imported_history_reaches_neither_the_metrics_nor_the_alerts(store):
    store_scored(store, a_trace(), a_score(failed=1), imported=True)
    assert (failed_by_judge(store), failed_by_judge(store, BucketSize.DAY)) == ({}, {"j1": (1, 2)})
    with store.read() as db:
        assert db.scalar(sa.select(sa.func.count()).select_from(observations)) == 0
