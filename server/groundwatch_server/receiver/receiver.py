"""What every way in shares: redact, publish, and only then acknowledge."""

import threading
from collections import Counter

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from groundwatch_collector.collect import Collector
from groundwatch_collector.otlp import BadRequest, BodyTooLarge, UnsupportedMedia
from groundwatch_server.bus import Message, Topic
from groundwatch_server.bus.base import MessageTooLarge
from groundwatch_server.errors import Unavailable
from groundwatch_server.redaction_key import open_redactor
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import counts

COUNT_EVERY_SECONDS = 1


class Receiver:
    """Safe to share between threads."""

    def __init__(self, runtime: Runtime) -> None:
        self.limits = runtime.settings.limits()
        self._bus = runtime.bus
        self._collector = Collector(open_redactor(runtime.settings, runtime.store), self.limits)
        self._refused: Counter[tuple[str, str]] = Counter()
        self._counting = threading.Lock()

    def receive(self, request: ExportTraceServiceRequest) -> ExportTraceServiceResponse:
        """The accepted spans are durable on return. Raises `BusUnavailable`, or `BadRequest`."""
        collected = self._collector.collect(request)
        if collected.records:
            try:
                self._bus.publish(Topic.SPANS, [Message(*record) for record in collected.records])
            except MessageTooLarge:
                raise BodyTooLarge(
                    "a span is too large for the bus; raise GROUNDWATCH_KAFKA_MAX_MESSAGE_MEGABYTES"
                ) from None
        if collected.rejected:
            self.note({("refused_spans", cause.name.lower()): n for cause, n in collected.rejected.items()})
        return collected.response(self.limits)

    def note_refusal(self, error: Exception) -> None:
        causes: dict[type, str] = {
            BodyTooLarge: "too_large",
            UnsupportedMedia: "unsupported_media",
            BadRequest: "malformed",
        }
        self.note({("refused_requests", causes.get(type(error), "unavailable")): 1})

    def note(self, amounts: dict[tuple[str, str], int]) -> None:
        with self._counting:
            self._refused.update(amounts)

    def take_refusals(self) -> dict[tuple[str, str], int]:
        with self._counting:
            taken, self._refused = self._refused, Counter()
        return taken


def count_refusals(receiver: Receiver, runtime: Runtime) -> None:
    """Apart from the requests, so that the collector neither needs the database nor waits for it."""
    stopping = False
    while not stopping:
        stopping = runtime.stop.wait(COUNT_EVERY_SECONDS)
        if refusals := receiver.take_refusals():
            try:
                with runtime.store.write() as db:
                    counts.add_pipeline(db, refusals)
            except Unavailable:
                receiver.note(refusals)
