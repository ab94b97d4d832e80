"""A real instrumented LangChain application, pointed at a real server by its environment alone."""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.collector.stacks import ANSWER, DOCUMENTS, QUESTION
from tests.support.server import Server, environment


class MockModel(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        is_rewrite = request["messages"][-1]["content"].startswith("Turn this")
        message = {"role": "assistant", "content": "loan period and renewals" if is_rewrite else ANSWER}
        choice = {"index": 0, "delta" if request["stream"] else "message": message, "finish_reason": "stop"}
        body = json.dumps({"id": "reply", "model": "small-2026-05-01", "choices": [choice]})
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if request["stream"] else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {body}\n\ndata: [DONE]\n\n" if request["stream"] else body).encode())


@pytest.fixture
def model_url():
    with ThreadingHTTPServer(("127.0.0.1", 0), MockModel) as model:
        threading.Thread(target=model.serve_forever).start()
        yield f"http://127.0.0.1:{model.server_port}/v1"
        model.shutdown()


def test_its_questions_are_stored_as_the_model_saw_them(tmp_path, model_url):
    with Server(tmp_path, sample_rate=0) as server:
        variables = environment() | {
            "OTEL_EXPORTER_OTLP_ENDPOINT": server.url,
            "OTEL_RESOURCE_ATTRIBUTES": "service.name=library-bot,groundwatch.config.index=2027-01",
            "LANGSMITH_TRACING": "false",
        }
        command = [sys.executable, "-m", "tests.receiver.langchain_app", model_url]
        app = subprocess.run(command, env=variables, cwd=Path(__file__).parents[2], capture_output=True, text=True)
        assert app.returncode == 0, app.stderr
        called, streamed = (server.trace(trace_id, scored=False)["trace"] for trace_id in app.stdout.split())
    for trace in (called, streamed):
        assert (trace["query"], trace["answer"]) == (QUESTION, ANSWER)
        assert [(passage["id"], passage["text"]) for passage in trace["context"]] == list(DOCUMENTS.items())[:2]
        assert (trace["service"], trace["config"]) == ("library-bot", {"model": "small", "index": "2027-01"})
