"""Traces sent as an OTLP exporter sends them, remembering which were acknowledged."""

import json
import os
import threading
import time
from contextlib import contextmanager

import httpx
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from groundwatch.wire import SPAN_NAME, TRACE_ATTRIBUTE
from tests.support.waiting import wait_until

QUESTION = "How long is parental leave?"
PASSAGE = "Parental leave lasts 16 weeks."
ANSWER = "Parental leave is 16 weeks [1]."
ROOT_SPAN_ID = b"the root"


def new_id():
    return os.urandom(16).hex()


def span(trace_id, name, attributes, span_id=ROOT_SPAN_ID):
    now = time.time_ns()
    return {
        "trace_id": bytes.fromhex(trace_id),
        "span_id": span_id,
        "parent_span_id": b"" if span_id == ROOT_SPAN_ID else ROOT_SPAN_ID,
        "name": name,
        "start_time_unix_nano": now - 1000,
        "end_time_unix_nano": now,
        "attributes": [{"key": key, "value": {"string_value": value}} for key, value in attributes.items()],
    }


def question(trace_id, **fields):
    """The one span that the SDK writes."""
    trace = {"query": QUESTION, "answer": ANSWER, "context": [PASSAGE]} | fields
    return span(trace_id, SPAN_NAME, {TRACE_ATTRIBUTE: json.dumps(trace)})


def retrieval(trace_id):
    """The first half of a trace from other instrumentation."""
    documents = {"retrieval.documents.0.document.content": PASSAGE, "input.value": QUESTION}
    return span(trace_id, "retrieve", {"openinference.span.kind": "RETRIEVER", **documents}, b"retrieve")


def generation(trace_id):
    """The second half."""
    reply = {"llm.output_messages.0.message.role": "assistant", "llm.output_messages.0.message.content": ANSWER}
    return [
        span(trace_id, "generate", {"openinference.span.kind": "LLM", **reply}, b"generate"),
        span(trace_id, "chain", {"openinference.span.kind": "CHAIN", "input.value": QUESTION, "output.value": ANSWER}),
    ]


def export_request(spans, service="hr-bot"):
    resource = {"attributes": [{"key": "service.name", "value": {"string_value": service}}]}
    return ExportTraceServiceRequest(resource_spans=[{"resource": resource, "scope_spans": [{"spans": spans}]}])


class Sender:
    def __init__(self, url, token=None):
        self.acknowledged = set()
        self.refusals = 0
        headers = {"Content-Type": "application/x-protobuf"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._http = httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False)

    def send(self, spans):
        """Retries until they are acknowledged."""
        body = export_request(spans).SerializeToString()
        wait_until(lambda: self._post(body), timeout_seconds=300)
        self.acknowledged |= {each["trace_id"].hex() for each in spans}

    def ask(self, count, **fields):
        ids = [new_id() for _ in range(count)]
        self.send([question(trace_id, **fields) for trace_id in ids])
        return ids

    @contextmanager
    def steadily(self):
        """About ten traces a second, in the background."""
        done = threading.Event()

        def keep_asking():
            while not done.wait(0.3):
                self.ask(3)

        thread = threading.Thread(target=keep_asking, daemon=True)
        thread.start()
        try:
            yield
            assert thread.is_alive(), "the collector gave an answer that an exporter would not retry"
        finally:
            done.set()
        thread.join()

    def _post(self, body):
        try:
            response = self._http.post("/v1/traces", content=body)
        except httpx.TransportError:
            return False
        assert response.status_code in (200, 503), response.text
        self.refusals += response.status_code == 503
        return response.status_code == 200
