"""The pipeline's own faults, on a clock that the test moves."""

import time

import pytest

from groundwatch_server.bus import NewRecord, Topic
from groundwatch_server.errors import StoreUnavailable
from groundwatch_server.notify.destinations import destinations
from groundwatch_server.notify.health import Health, current_problems
from groundwatch_server.store import counts, outcomes
from tests.support.alerting import many_traces, queued, with_settings
from tests.support.stored import admit
from tests.support.webhook import Webhook


class Pipeline:
    def __init__(self, runtime):
        self.runtime = with_settings(runtime, notify=("http://127.0.0.1/never-sent",))
        self.store, self.now = runtime.store, time.time()
        self._replicas = [Health(self.runtime, []) for _ in range(2)]

    def run(self, minutes, settled=0, waiting=0, unscorable=0, refused=0):
        """With so many traces a minute."""
        for _ in range(minutes):
            self.now += 60
            self.settle(admit(self.store, *many_traces(settled), received_at=self.now))
            admit(self.store, *many_traces(waiting), received_at=self.now)
            admit(self.store, *many_traces(unscorable), received_at=self.now, reason="context_not_captured")
            with self.store.write() as db:
                counts.add_pipeline(db, {("refused_requests", "too_large"): refused})
            for replica in self._replicas:
                replica.check(self.now)

    def settle(self, entries):
        with self.store.write() as db:
            outcomes.settle(db, sampled_out=entries)

    def said(self):
        return [(item["subject"].split()[0], item["state"]) for item in queued(self.store)]


@pytest.fixture
def pipeline(runtime):
    return Pipeline(runtime)


def test_stalled_scoring(pipeline):
    pipeline.run(6, settled=2, waiting=1)
    pipeline.run(4, waiting=2)
    assert pipeline.said() == []
    pipeline.run(4, waiting=2)
    assert [problem.title for problem in current_problems(pipeline.runtime)] == ["Scoring has stalled"]
    pipeline.run(1, settled=2)
    assert pipeline.said() == [("stalled", "firing"), ("stalled", "resolved")]


def test_steady_traffic_that_stops(pipeline):
    pipeline.run(16, settled=10)
    pipeline.run(4)
    assert pipeline.said() == []
    pipeline.run(70)
    assert pipeline.said() == [("traffic", "firing")]
    pipeline.run(1, settled=1)
    assert pipeline.said()[1:] == [("traffic", "resolved")]


def test_the_end_of_a_test_run_is_no_lost_traffic(pipeline):
    pipeline.run(1, settled=300)
    pipeline.run(30)
    assert pipeline.said() == []


def test_a_lull_that_came_yesterday_too_is_no_lost_traffic(pipeline):
    pipeline.run(16, settled=10)
    pipeline.now += 86400 - 16 * 60
    pipeline.run(16, settled=10)
    pipeline.run(20)
    assert pipeline.said() == []


def test_a_rising_share_of_unscorable_traces_names_the_reason(pipeline):
    pipeline.run(6, settled=19, unscorable=1)
    assert pipeline.said() == []
    pipeline.run(4, settled=10, unscorable=10)
    assert "context_not_captured" in queued(pipeline.store)[0]["message"]
    pipeline.run(31, settled=4)
    assert pipeline.said() == [("unscorable", "firing"), ("unscorable", "resolved")]


def test_refused_requests(pipeline):
    pipeline.run(6, settled=5, refused=1)
    assert pipeline.said() == []
    pipeline.run(3, settled=5, refused=20)
    assert "too_large" in queued(pipeline.store)[0]["message"]
    pipeline.run(7, settled=5)
    assert pipeline.said() == [("dropped", "firing"), ("dropped", "resolved")]


def test_a_warning_comes_before_retention_drops_unread_records(pipeline):
    pipeline.runtime.bus.publish(Topic.TRACES, [NewRecord("unread")])
    pipeline.now += 14 * 86400
    pipeline.run(1)
    assert pipeline.said() == []
    pipeline.now += 2 * 86400
    pipeline.run(1)
    assert pipeline.said() == [("retention", "firing")]


def test_spans_are_stuck_only_once_no_open_trace_could_hold_them(pipeline):
    pipeline.runtime.bus.publish(Topic.SPANS, [NewRecord("unread")])
    pipeline.run(34)
    assert pipeline.said() == []
    pipeline.run(2)
    assert [item["title"] for item in queued(pipeline.store)] == ["Traces are stuck before assembly"]


def test_an_ignored_config_key_is_named(pipeline):
    pipeline.settle(admit(pipeline.store, *(many_traces(1, config={"request_id": n})[0] for n in range(30))))
    pipeline.run(2)
    assert ["request_id" in item["title"] for item in queued(pipeline.store)] == [True]


def test_configs_past_the_cap_are_reported(pipeline):
    pipeline.settle(admit(pipeline.store, *(many_traces(1, config={f"key-{n}": 1})[0] for n in range(30))))
    pipeline.run(2)
    assert pipeline.said() == [("variants", "firing")]


def test_a_database_outage_is_told_without_the_database(pipeline, monkeypatch):
    def down():
        raise StoreUnavailable("down")

    with Webhook() as hook:
        health = Health(pipeline.runtime, destinations([hook.url]))
        health.check(pipeline.now)
        with monkeypatch.context() as patch:
            patch.setattr(pipeline.store, "write", down)
            for seconds, told in ((100, 0), (301, 1), (400, 1)):
                with pytest.raises(StoreUnavailable):
                    health.check(pipeline.now + seconds)
                assert len(hook.received) == told
    health.check(pipeline.now + 500)
    assert pipeline.said() == [("database", "resolved")]


def test_it_says_when_no_destination_is_set(runtime):
    assert ["GROUNDWATCH_NOTIFY" in problem.message for problem in current_problems(runtime)] == [True]
