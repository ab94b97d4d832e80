import json
import threading
from datetime import UTC, date, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from langchain_core.documents import Document

from groundwatch import Trace
from groundwatch_scorers.golden import Question
from groundwatch_server.golden.bots import BadBot, CallFailed, ask, connect, python_bot, without_secrets
from groundwatch_server.golden.gates import run_gates
from groundwatch_server.golden.run import BadRun, Protocol, Run
from groundwatch_server.golden.runner import Journal, ask_all, grade_all, match_recorded
from tests.support.stored import a_score

QUESTIONS = [Question(id="a", question="One?", rephrasings=["1?"]), Question(id="b", question="Two?")]


def test_calls_run_together_but_no_more_than_allowed():
    together, running, most = threading.Barrier(3, timeout=60), set(), []

    def bot(question):
        running.add(mine := object())
        together.wait()
        most.append(len(running))
        running.remove(mine)
        return question

    answers = ask_all(QUESTIONS, python_bot(bot, {}), repeats=2, concurrency=3)
    assert max(most) == 3
    assert [(item.trace["answer"], item.repeat) for item in answers["a"]] == [
        ("One?", 0),
        ("One?", 1),
        ("1?", 0),
        ("1?", 1),
    ]


def test_resuming_makes_only_the_calls_that_failed_or_were_cut_off(tmp_path):
    path, asked = tmp_path / "journal", []
    first = ask_all(
        QUESTIONS, lambda text, _: {"One?": "1", "1?": "1"}[text], journal=Journal(path, {"--bot": "x"}, False)
    )
    assert first["b"][0].error == "KeyError: 'Two?'"
    path.write_bytes(path.read_bytes()[:-20])
    second = ask_all(QUESTIONS, lambda text, _: asked.append(text) or "2", journal=Journal(path, {"--bot": "x"}, True))
    assert len(asked) == 2
    assert sorted(item.trace["answer"] for item in second["a"] + second["b"]) == ["1", "2", "2"]
    with pytest.raises(BadRun, match="another --bot"):
        Journal(path, {"--bot": "y"}, True)


def test_a_reply_may_hold_the_models_raw_response_beside_its_answer():
    assert ask(lambda *_: {"response": {"choices": []}, "answer": "A."}, "Q?", None, 60).answer == "A."


def test_an_async_chatbot_that_returns_langchain_documents():
    async def bot(question, as_of, top_k):
        return {"answer": f"{as_of} {top_k}", "context": [Document("P.", id="LEAVE#1", metadata={"version": 2})]}

    trace = ask(python_bot(bot, {"top_k": 3}), "Q?", date(2027, 1, 2), 60)
    assert (trace.query, trace.answer) == ("Q?", "2027-01-02 3")
    assert (trace.context[0].id, trace.context[0].version) == ("LEAVE#1", "2")


def test_a_call_that_hangs_exits_or_returns_nonsense_is_a_failed_call():
    release = threading.Event()
    for bot, seconds, message in [
        (lambda *_: release.wait(), 0.05, "no answer within 0.05 s"),
        (lambda *_: exit(3), 60, "SystemExit"),
        (lambda *_: None, 60, "should be an object"),
        (lambda *_: {"text": "A."}, 60, "the keys are text"),
    ]:
        with pytest.raises(CallFailed, match=message):
            ask(bot, "Q?", None, seconds)
    release.set()


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("json", {}, "should be module:function"),
        ("json:absent", {}, "can't be loaded"),
        ("groundwatch_server.demo.bot:answer", {"topk": 1}, "topk"),
    ],
)
def test_a_chatbot_that_cannot_be_called_is_refused_before_any_call(name, settings, message):
    with pytest.raises(BadBot, match=message):
        connect(name, settings, {}, "question", 60)


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, content_type, body = {
            "json": (200, "application/json", json.dumps({"response": f"{request} {self.headers['X-Key']}"})),
            "text": (200, "text/plain; charset=utf-8", "18일"),
            "login": (200, "text/html", "<p>Sign in</p>"),
            "busy": (503, "text/plain", "later"),
        }[request.pop("q")]
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()
        self.wfile.write(body.encode())


def test_an_http_endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        bot = connect(f"http://127.0.0.1:{server.server_port}/", {"top_k": 1}, {"X-Key": "k"}, "q", 60)
        assert ask(bot, "json", date(2027, 1, 2), 60).answer == "{'q': 'json', 'top_k': 1, 'as_of': '2027-01-02'} k"
        assert ask(bot, "text", None, 60).answer == "18일"
        for question, message in (("busy", "HTTP 503"), ("login", "neither JSON nor plain text")):
            with pytest.raises(CallFailed, match=message):
                ask(bot, question, None, 60)
        server.shutdown()


def test_a_urls_secrets_stay_out_of_the_record():
    assert without_secrets("https://me:secret@bot.example/ask?key=secret") == "https://bot.example/ask"


def test_recorded_traces_match_by_id_else_by_question():
    traces = [
        Trace("by id", id="a", query="Two?"),
        Trace("by text", query=" one"),
        Trace("rephrased", query="1?"),
        Trace("?"),
    ]
    answers, unmatched = match_recorded(QUESTIONS, traces)
    assert [(item.trace["answer"], item.asked, item.repeat) for item in answers["a"]] == [
        ("by id", "One?", 0),
        ("by text", "One?", 1),
        ("rephrased", "1?", 0),
    ]
    assert "no recorded trace" in answers["b"][0].error
    assert unmatched == 1


def test_a_fault_in_the_judge_costs_one_answer_and_fails_the_run():
    def score(trace):
        int(trace.answer)
        return a_score(trace.id)

    replies = {"One?": "1", "1?": "private words", "Two?": "2"}
    answers = ask_all(QUESTIONS, lambda text, _: {"answer": replies[text], "context": ["P."]})
    results = list(grade_all(QUESTIONS, answers, SimpleNamespace(version="j1", score=score), k=5))
    assert [[attempt.passed for attempt in result.attempts] for result in results] == [[True, None], [True]]
    detail = results[0].telling_attempt.grade.score.detail
    assert "ValueError" in detail and "private" not in detail

    run = Run(started=datetime.now(UTC), source="bot", protocol=Protocol.of(QUESTIONS, 5, 1, "j1"), results=results)
    assert [gate.detail for gate in run_gates(run) if not gate.passed] == ["the judge failed on a"]
