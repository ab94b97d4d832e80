"""From stored scores to regressions, notifications, the API and the commands."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from groundwatch.checks import Check
from groundwatch_server.judge import Judge
from groundwatch_server.review.rejudging import set_thresholds
from groundwatch_server.store import traces
from groundwatch_server.store.regressions import list_regressions, list_standings
from groundwatch_server.web.api.regressions import router
from groundwatch_server.workers.monitor import take_new_scores
from groundwatch_server.workers.scorer import rescore_reference
from tests.support.alerting import queued, send_scored, with_settings
from tests.support.server import free_port, run_command, store_of

GOOD = {"model": "m1", "retriever": {"top_k": 4}, "api_key": "sk-first"}
BAD = {"model": "m1", "retriever": {"top_k": 1}, "api_key": "sk-second"}


@pytest.fixture
def monitor(runtime):
    return with_settings(runtime, notify=("http://127.0.0.1/never-sent",))


@pytest.fixture
def api(monitor):
    app = FastAPI()
    app.state.runtime = monitor
    app.include_router(router)
    return TestClient(app)


def read(store, listing):
    with store.read() as db:
        return listing(db)


def regress(runtime, **fields):
    send_scored(runtime.store, GOOD, 200, fail_every=20, **fields)
    send_scored(runtime.store, BAD, 60, fail_every=2, **fields)
    take_new_scores(runtime, time.time())


def test_an_alert_names_the_change_once_and_a_rollback_resolves_it(monitor, store, api):
    regress(monitor)
    send_scored(store, BAD, 40, fail_every=2)
    take_new_scores(monitor, time.time())

    (found,) = api.get("/api/regressions").json()
    assert (found["service"], found["check"], found["state"]) == ("hr-bot", "unsupported_claim", "firing")
    assert found["changed"]["retriever.top_k"] == [4, 1]
    assert set(found["changed"]) == {"retriever.top_k", "api_key"}
    assert (found["before"]["failed"], found["before"]["answers"]) == (10, 200)
    assert (found["after"]["failed"], found["after"]["answers"]) == (50, 100)
    assert found["before"]["high"] < found["after"]["low"] < 0.5 < found["after"]["high"]
    assert api.get(f"/api/regressions/{found['id']}").json() == found
    with store.read() as db:
        assert [traces.get(db, id).score.failures for id in found["examples"]] == [["unsupported_claim"]] * 5

    (alert,) = queued(store)
    assert "retriever.top_k: 4 → 1" in alert["title"]
    for part in ("5.0% (", "10 of 200 answers", "generation", "grounding", f"/traces/{found['examples'][0]}"):
        assert part in alert["message"]
    for private in ("private question", "Parental leave", "sk-first", "sk-second"):
        assert private not in json.dumps(alert)

    send_scored(store, GOOD, 50, fail_every=20)
    for _ in range(2):
        take_new_scores(monitor, time.time() + 11)
    assert [item["state"] for item in queued(store)] == ["firing", "resolved"]
    assert [item["resolution"] for item in api.get("/api/regressions?state=resolved").json()] == ["rolled_back"]
    assert api.get("/api/regressions?state=firing").json() == []


def test_replicas_count_and_alert_once_between_them(monitor, store):
    send_scored(store, GOOD, 200, fail_every=20)
    send_scored(store, BAD, 60, fail_every=2)
    with ThreadPoolExecutor() as replicas:
        list(replicas.map(lambda _: take_new_scores(monitor, time.time()), range(4)))
    assert [item.after.answers for item in read(store, list_regressions)] == [60]
    assert len(queued(store)) == 1


def test_imported_history_and_other_environments_are_never_compared(monitor, store):
    regress(monitor, imported=True)
    send_scored(store, GOOD, 200, fail_every=20)
    send_scored(store, BAD, 60, fail_every=2, environment="staging")
    take_new_scores(monitor, time.time())
    assert read(store, list_regressions) == []
    assert [item.status for item in read(store, list_standings)] == ["baseline", "too_little_data"]


def test_a_new_judge_rescores_the_reference_and_leaves_the_alert(monitor, store, scorer):
    regress(monitor)
    judge = Judge(scorer, monitor.settings, store)
    send_scored(store, BAD, 10, fail_every=2, judge=scorer.version)
    take_new_scores(monitor, time.time())
    while rescore_reference(store, judge):
        take_new_scores(monitor, time.time())

    assert [(item.state, item.judge) for item in read(store, list_regressions)] == [("firing", "j1")]
    assert read(store, list_standings)[-1].answers == 200
    assert len(queued(store)) == 1


def test_a_scorer_with_no_traffic_takes_up_new_thresholds(monitor, store, scorer):
    judge, thresholds = Judge(scorer, monitor.settings, store), {Check.UNSUPPORTED_CLAIM: 0.87}
    assert not rescore_reference(store, judge)
    set_thresholds(store, thresholds)
    calibrated = scorer.with_thresholds(thresholds).version
    assert calibrated != scorer.version

    regress(monitor)
    send_scored(store, BAD, 10, fail_every=20, judge=calibrated)
    take_new_scores(monitor, time.time())
    assert rescore_reference(store, judge)
    assert {item.score.judge for item in read(store, traces.load)} == {"j1", calibrated}


def test_accepting_and_pinning_through_the_api(monitor, store, api):
    regress(monitor)
    bad, good = api.get("/api/variants?service=hr-bot").json()
    assert (bad["status"], good["status"]) == ("regressed", "baseline")

    assert api.post("/api/variants/accept", json={"service": "hr-bot", "variant": bad["variant"]}).status_code == 204
    assert [item.resolution for item in read(store, list_regressions)] == ["accepted"]
    assert api.post("/api/variants/pin", json={"service": "hr-bot", "variant": good["variant"]}).status_code == 204
    assert [item.pinned for item in read(store, list_standings)] == [False, True]
    assert api.post("/api/variants/unpin", json={"service": "hr-bot"}).status_code == 204
    assert not any(item.pinned for item in read(store, list_standings))


def test_bad_requests_get_a_clear_4xx(api, store):
    assert api.get("/api/regressions/none%00").status_code == 404
    assert api.get("/api/regressions?state=burning").status_code == 422
    assert api.get("/api/variants?service=%00").json() == []
    assert api.post("/api/variants/accept", json={"service": "none", "variant": "none"}).status_code == 404
    assert api.post("/api/variants/unpin", json={"service": "none"}).status_code == 404
    assert read(store, list_standings) == []


@pytest.mark.parametrize("command", ["baseline list", "doctor", "rescore --service typo"])
def test_a_services_name_reaches_the_terminal_as_text(monitor, settings, command):
    regress(monitor, service="hr\x1b]0;title\x07bot")
    where = store_of(settings) | {"port": free_port()}
    done = run_command(*command.split(), **where)
    assert "]0;title" in (output := (done.stdout + done.stderr).replace("］", "]"))
    assert "\x1b" not in output


def test_the_baseline_command(monitor, store, settings):
    regress(monitor)
    bad = read(store, list_standings)[0].variant
    where = store_of(settings)

    assert f"{bad}  hr-bot (production)  regressed" in run_command("baseline", "list", **where).stdout
    assert "no variant 'typo'" in run_command("baseline", "accept", "typo", **where).stderr
    assert run_command("baseline", "accept", bad, **where).returncode == 0
    assert [item.state for item in read(store, list_regressions)] == ["resolved"]
