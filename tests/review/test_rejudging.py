"""With the real judge."""

import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from groundwatch import Passage
from groundwatch.checks import Check
from groundwatch_server.cli import app
from groundwatch_server.errors import UserError
from groundwatch_server.judge import Judge
from groundwatch_server.review import recording
from groundwatch_server.review.values import Decision
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import counts, outcomes, traces
from groundwatch_server.store.counts import BucketSize
from groundwatch_server.web.app import create_app
from groundwatch_server.web.monitor import add_monitor
from tests.support.reviewed import judged, store_all
from tests.support.stored import a_trace, admit


@pytest.fixture
def run(settings, store, scorer, monkeypatch):
    """The commands in this process, so that they share the loaded models."""
    monkeypatch.setattr(Runtime, "scorer", lambda _: scorer)
    monkeypatch.setattr("groundwatch_server.logs.configure_logging", lambda: None)
    env = {"GROUNDWATCH_DATABASE_URL": settings.database_url and settings.database_url.get_secret_value()}

    def run(*arguments):
        given = [*arguments, "--data-dir", str(settings.data_dir)]
        return CliRunner().invoke(app, given, env=env, catch_exceptions=False).stdout

    return run


def scored_by_judge(store, resolution):
    with store.read() as db:
        sums = counts.read_counts(db, resolution, ["judge", "signal"])
    return {judge: part.scored for (judge, signal), part in sums.items() if signal == Check.UNSUPPORTED_CLAIM}


def current_scorer(scorer, settings, store):
    judge = Judge(scorer, settings, store)
    judge.refresh()
    return judge.scorer


def test_rescore_applies_the_judge_once_and_leaves_the_live_counters(run, store, scorer):
    context = (Passage("LEAVE#1", "Parental leave lasts 16 weeks."),)
    wrong = judged("wrong", answer="Parental leave lasts 52 weeks.", context=context)
    store_all(store, wrong, judged("elsewhere", service="other"))
    assert "rescored 1 traces; the failures of 1 changed" in run("rescore", "--service", "hr-bot")
    assert "rescored 0 traces" in run("rescore", "--service", "hr-bot")
    with store.read() as db:
        assert Check.UNSUPPORTED_CLAIM in traces.get(db, "wrong").score.failures
    assert scored_by_judge(store, BucketSize.DAY) == {"j1": 2, scorer.version: 1}
    assert scored_by_judge(store, BucketSize.LIVE_TOTAL) == {"j1": 2}
    with pytest.raises(UserError, match="--since"):
        run("rescore", "--since", "last week")
    with pytest.raises(UserError, match="There are: hr-bot, other"):
        run("rescore", "--service", "hr")


def test_calibrate_makes_a_new_judge_version_and_reset_undoes_it(run, store, scorer, settings):
    with pytest.raises(UserError, match="no reviews yet"):
        run("calibrate")
    # People find the failure only where the judge is at least 80% sure.
    chances = [(n + 0.5) / 90 for n in range(90)]
    own = {"judge": scorer.version}
    pairs = [
        judged(f"t{n}", [0] if p >= 0.5 else [], p, score=own, query=f"Question {n}") for n, p in enumerate(chances)
    ]
    entries = store_all(store, *pairs)
    with store.write() as db:
        for entry, (_, score), chance in zip(entries, pairs, chances, strict=True):
            decision = Decision(trace_id=entry.id, reviewer="on call", checks={Check.UNSUPPORTED_CLAIM: chance >= 0.8})
            recording.record(db, entry, score, decision)

    assert "adopted" in run("calibrate", "--dry-run")
    assert current_scorer(scorer, settings, store).version == scorer.version
    output = run("calibrate")
    calibrated = current_scorer(scorer, settings, store)
    assert f"is now {calibrated.version}; it was {scorer.version}" in output
    assert calibrated.thresholds[Check.UNSUPPORTED_CLAIM] == pytest.approx(0.8, abs=0.03)
    assert calibrated.thresholds[Check.OVER_REFUSAL] == scorer.thresholds[Check.OVER_REFUSAL]
    run("calibrate", "--reset")
    assert current_scorer(scorer, settings, store).version == scorer.version


def test_a_sampled_out_trace_is_scored_on_demand_and_joins_no_rate(runtime, store, scorer, monkeypatch):
    monkeypatch.setattr(runtime, "scorer", lambda: scorer)
    application = create_app(runtime)
    add_monitor(application)
    client = TestClient(application, base_url="http://localhost")
    waiting = admit(store, a_trace("complaint", answer="Parental leave lasts 52 weeks."))
    assert client.post("/api/traces/complaint/score").status_code == 409
    with store.write() as db:
        outcomes.settle(db, sampled_out=waiting)

    assert "Score now" in client.get("/traces/complaint").text
    assert "Unsupported claim" in client.post("/scores", data={"trace_id": "complaint"}).text
    assert "unsupported_claim" in client.post("/api/traces/complaint/score").json()["score"]["failures"]
    overview = client.get("/api/overview").json()
    assert overview["outcomes"] == {"scored": 0, "sampled_out": 1, "unscorable": 0}
    assert overview["signals"]["unsupported_claim"]["rate"]["value"] is None
    assert client.get("/api/reviews/next").json() is None
