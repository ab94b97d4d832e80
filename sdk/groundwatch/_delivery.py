"""Sends finished spans to one endpoint, from a background thread.

OpenTelemetry's own exporter takes headers from the application's `OTEL_EXPORTER_*` variables, gives a batch up after
ten seconds, and can't say whether a flush arrived. This one does none of that.
"""

import http.client
import logging
import os
import threading
from collections import deque
from contextlib import closing
from urllib.parse import urlsplit

from opentelemetry import context
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor

from groundwatch.wire import TRACE_ATTRIBUTE

MAX_QUEUED_CHARS = 32_000_000
MAX_BATCH_CHARS = 1_000_000
SPAN_OVERHEAD_CHARS = 1_000
LINGER_SECONDS = 0.02
"""Short, because a server such as uvicorn ends by a signal a moment after its last reply, and runs no exit hook."""
REQUEST_SECONDS = 10
MAX_RETRY_SECONDS = 5
RETRYABLE = (408, 429, 502, 503, 504)

log = logging.getLogger("groundwatch")


class Delivery(SpanProcessor):
    def __init__(self, endpoint: str, token: str | None) -> None:
        url = urlsplit(endpoint if "//" in endpoint else f"http://{endpoint}")
        if url.scheme not in ("http", "https") or not url.hostname:
            raise ValueError("the endpoint should look like http://host:4318")
        self._connect = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        self._host, self._port = url.hostname, url.port or self._connect.default_port
        self._path = url.path.rstrip("/").removesuffix("/v1/traces") + "/v1/traces"
        self._headers = {"Content-Type": "application/x-protobuf"}
        if token:
            self._headers["Authorization"] = f"Bearer {token.strip()}"
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        """A forked worker has no thread, and the queue that it inherits is its parent's to send."""
        self._changed = threading.Condition()
        self._hurry = threading.Event()
        self._queue: deque[tuple[ReadableSpan, int]] = deque()
        self._queued_chars = 0
        self._accepted = 0
        self._finished = 0
        self._lost = 0
        self._problem: str | None = None
        self._sending = False

    def on_end(self, span: ReadableSpan) -> None:
        size = len(str((span.attributes or {}).get(TRACE_ATTRIBUTE))) + SPAN_OVERHEAD_CHARS
        with self._changed:
            if self._queued_chars + size > MAX_QUEUED_CHARS:
                if not self._lost:
                    log.warning("the queue for %s is full, so traces are being dropped", self._host)
                self._lost += 1
                return
            self._queue.append((span, size))
            self._queued_chars += size
            self._accepted += 1
            if not self._sending:
                threading.Thread(target=self._send_all, name="groundwatch", daemon=True).start()
                self._sending = True

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        """True if every span since the last flush was acknowledged."""
        with self._changed:
            target = self._accepted
            if self._sending:
                self._hurry.set()
            sent = self._changed.wait_for(lambda: self._finished >= target, timeout_millis / 1000)
            lost, self._lost = self._lost, 0
        return sent and not lost

    def _send_all(self) -> None:
        # Keeps the application's HTTP instrumentation from tracing our requests.
        context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
        self._wait(LINGER_SECONDS)
        while batch := self._next_batch():
            try:
                delivered = self._send([span for span, _ in batch])
            except Exception as error:
                self._report(f"could not be sent traces: {type(error).__name__}")
                delivered = False
            with self._changed:
                self._queued_chars -= sum(size for _, size in batch)
                self._finished += len(batch)
                self._lost += 0 if delivered else len(batch)
                self._changed.notify_all()

    def _next_batch(self) -> list[tuple[ReadableSpan, int]]:
        batch: list[tuple[ReadableSpan, int]] = []
        chars = 0
        with self._changed:
            # A span too large for the collector travels alone, so that it is refused alone.
            while self._queue and (not batch or chars + self._queue[0][1] <= MAX_BATCH_CHARS):
                batch.append(self._queue.popleft())
                chars += batch[-1][1]
            self._sending = bool(batch)
        return batch

    def _send(self, spans: list[ReadableSpan]) -> bool:
        body = encode_spans(spans).SerializeToString()
        delay = 0.25
        while True:
            try:
                status = self._post(body)
            except (OSError, http.client.HTTPException) as error:
                self._report(f"can't be reached ({error}); traces wait in memory")
            else:
                if status < 300:
                    self._problem = None
                    return True
                hint = "; check GROUNDWATCH_SEND_TOKEN" if status == 401 else ""
                self._report(f"answered {status}{hint}")
                if status not in RETRYABLE:
                    return False
            self._wait(delay)
            delay = min(MAX_RETRY_SECONDS, delay * 2)

    def _post(self, body: bytes) -> int:
        """Follows no redirect and no proxy variable: the text goes to this host alone."""
        with closing(self._connect(self._host, self._port, timeout=REQUEST_SECONDS)) as connection:
            connection.request("POST", self._path, body, self._headers)
            return connection.getresponse().status

    def _wait(self, seconds: float) -> None:
        self._hurry.wait(seconds)
        self._hurry.clear()

    def _report(self, problem: str) -> None:
        if problem != self._problem:
            self._problem = problem
            log.warning("Groundwatch at %s:%d %s", self._host, self._port, problem)
