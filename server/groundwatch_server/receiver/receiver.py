"""What every way in shares: redact, publish, and only then acknowledge."""

import threading
from collections import Counter

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)

from groundwatch_collector.collect import Collector
from groundwatch_collector.otlp import BadRequest, BodyTooLarge, UnsupportedMedia
from groundwatch_collector.redaction import Redactor
from groundwatch_server.bus import MessageTooLarge, NewRecord, Topic
from groundwatch_server.errors import StoreUnavailable, Unavailable
from groundwatch_server.redaction_key import UNCHECKED_KEY, fingerprint_of, redaction_key, require_key
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import counts
from groundwatch_server.workers.loop import patiently

COUNT_EVERY_SECONDS = 1


class Receiver:
    """Safe to share between threads."""

    def __init__(self, runtime: Runtime) -> None:
        """Raises `UserError` for a key that is not the database's. With a key in the settings, that may be down."""
        settings, self._store, self._bus = runtime.settings, runtime.store, runtime.bus
        self.limits = settings.limits()
        self._key = redaction_key(settings)
        self._collector = Collector(Redactor(self._key, settings.redact_patterns), self.limits)
        self._headers = {UNCHECKED_KEY: fingerprint_of(self._key)}
        self._refused: Counter[tuple[str, str]] = Counter()
        self._counting = threading.Lock()
        try:
            self.check_key()
        except StoreUnavailable:
            # A key from a file may have been made just now, in a fresh container, and then it is the wrong one.
            if not settings.redaction_key:
                raise

    def check_key(self) -> None:
        """Until this has passed, spans carry the key's fingerprint, and the assembler checks it in our place."""
        if self._headers:
            self._store.migrate()
            require_key(self._store, self._key)
            self._headers = {}

    def receive(self, request: ExportTraceServiceRequest) -> ExportTraceServiceResponse:
        """The accepted spans are durable on return. Raises `BusUnavailable`, or `BadRequest`."""
        collected = self._collector.collect(request)
        if collected.records:
            try:
                self._bus.publish(Topic.SPANS, [NewRecord(*record, self._headers) for record in collected.records])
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


def use_database(receiver: Receiver, runtime: Runtime) -> None:
    """Checks the key and counts refusals, apart from the requests, so that those never wait for the database."""
    patiently(receiver.check_key, runtime.stop)
    stopping = False
    while not stopping:
        stopping = runtime.stop.wait(COUNT_EVERY_SECONDS)
        if refusals := receiver.take_refusals():
            try:
                with runtime.store.write() as db:
                    counts.add_pipeline(db, refusals)
            except Unavailable:
                receiver.note(refusals)
