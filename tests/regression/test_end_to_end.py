"""A real server and the real judge, under default settings, as a newcomer would try them."""

import random

import groundwatch
from tests.support.server import Server
from tests.support.waiting import wait_until
from tests.support.webhook import Webhook

TEAMS = ["sales", "legal", "design", "finance", "support", "research", "security", "marketing"]
THINGS = ["laptops", "monitors", "desks"]
QUESTIONS = [(team, thing) for team in TEAMS for thing in THINGS]
UNRELATED = "The cafeteria closes early on Fridays."


def chat(server, top_k, answers):
    groundwatch.init(service="it-bot", config={"model": "m1", "top_k": top_k}, endpoint=server.url)
    for team, thing in random.Random(answers).choices(QUESTIONS, k=answers):
        fact = f"The {team} team has {10 + QUESTIONS.index((team, thing))} {thing}."
        with groundwatch.trace(f"How many {thing} does the {team} team have?") as trace:
            trace.context([UNRELATED, fact][:top_k])
            trace.answer(fact)
    assert groundwatch.flush(60)
    return trace.id


def test_a_retrieval_change_reaches_a_webhook_once_through_a_kill_and_a_rollback_resolves_it(tmp_path):
    with Webhook(statuses=[503]) as hook, Server(tmp_path, notify=hook.url) as server:
        chat(server, top_k=2, answers=70)
        chat(server, top_k=1, answers=40)
        (alert,) = wait_until(lambda: hook.received, explain=server.log)
        assert "top_k: 2 → 1" in alert["title"]
        assert "What broke: retrieval" in alert["message"]
        assert "cafeteria" not in str(alert)
        wait_until(lambda: server.metric("groundwatch_pipeline_events_total", event="notifications", reason="sent"))

        server.kill()
        server.start()
        regressions = server.http.get("/api/regressions").json()
        assert {(item["state"], str(item["changed"])) for item in regressions} == {("firing", "{'top_k': [2, 1]}")}
        chat(server, top_k=2, answers=50)
        wait_until(lambda: len(hook.received) > 1, explain=server.log)
        assert [item["state"] for item in hook.received] == ["firing", "resolved"]
