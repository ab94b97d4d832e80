import time
from datetime import UTC, datetime

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from groundwatch_scorers.score import Score
from groundwatch_server.bus import NewRecord, Topic
from groundwatch_server.store.variants import variants
from groundwatch_server.web.app import create_app
from groundwatch_server.web.metrics import router
from tests.stack.programs import installed, output_of
from tests.support.stored import a_score, a_trace, admit, store_scored

DAY = 86400


@pytest.fixture
def scrape(runtime):
    app = create_app(runtime)
    app.include_router(router)
    client = TestClient(app, base_url="http://localhost")
    return lambda: client.get("/metrics").raise_for_status().text


def values(text, name, by=None):
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return {sample.labels.get(by): sample.value for sample in samples if sample.name == f"groundwatch_{name}"}


def test_rates_are_weighted_and_traces_are_not(store, scrape):
    store_scored(store, a_trace("t1"), a_score("t1", failed=2, checked=3), weight=10)
    store_scored(store, a_trace("t2"), a_score("t2", failed=0, checked=2))
    store_scored(store, a_trace("t3"), Score.unscorable("t3", "truncated", "It was cut off."))
    text = scrape()
    assert values(text, "traces_total", "outcome") == {"scored": 2, "sampled_out": 0, "unscorable": 1}
    assert values(text, "unscorable_total", "reason") == {"truncated": 1}
    names = ("failed_total", "checked_total", "failed_answers_total", "answers_total")
    assert [values(text, name, "check")["unsupported_claim"] for name in names] == [20, 32, 10, 11]


def test_a_waiting_trace_is_pending_and_in_no_rate(runtime, store, scrape):
    admit(store, a_trace(), received_at=time.time() - 600)
    runtime.bus.publish(Topic.TRACES, [NewRecord("t1")])
    text = scrape()
    assert values(text, "pending_traces") == {None: 1}
    assert values(text, "pending_oldest_age_seconds")[None] >= 600
    assert values(text, "bus_lag_records", "topic") == {"raw-spans": 0, "spans": 0, "traces": 1}
    assert values(text, "checked_total") == {}


def test_a_variant_names_what_changed(store, scrape):
    for top_k in (4, 1):
        admit(store, a_trace(f"t{top_k}", config={"model": "m1", "top_k": top_k}))
    assert set(values(scrape(), "variant_start_time_seconds", "changed")) == {"", "top_k: 4 → 1"}


@pytest.mark.parametrize(("idle_days", "shown"), [((0.5, 0), 2), ((2, 0), 1), ((9, 8), 1), ((41, 40), 0)])
def test_idle_variants_leave_and_a_silent_services_last_one_stays_longer(store, scrape, idle_days, shown):
    for number, days in enumerate(idle_days):
        entry = store_scored(store, a_trace(f"t{number}", config={"top_k": number}), a_score(f"t{number}"))
        with store.write() as db:
            idle = variants.update().values(last_received=time.time() - days * DAY)
            db.execute(idle.where(variants.c.variant == entry.variant))
    text = scrape()
    assert len(values(text, "traces_total", "variant")) == len(values(text, "failed_total", "variant")) == shown


def test_an_old_trace_that_arrives_now_is_counted(store, scrape):
    store_scored(store, a_trace(time=datetime(2024, 1, 1, tzinfo=UTC)), a_score())
    assert values(scrape(), "traces_total", "outcome")["scored"] == 1


def test_a_service_name_stays_a_label_value(store, scrape):
    name = '인사 "bot"} 1\\n'
    store_scored(store, a_trace(service=name), a_score())
    assert list(values(scrape(), "failed_total", "service")) == [name]


def test_the_rates_outlive_the_bus(runtime, store, scrape):
    store_scored(store, a_trace(), a_score())
    runtime.bus.close()
    text = scrape()
    assert (values(text, "bus_up"), values(text, "bus_lag_records")) == ({None: 0}, {})
    assert values(text, "traces_total", "outcome")["scored"] == 1


@pytest.mark.stack
def test_promtool_finds_nothing_to_lint(store, scrape):
    store_scored(store, a_trace(), a_score())
    assert output_of(installed("prometheus/usr/bin/promtool"), "check", "metrics", input=scrape()) == ""
