"""From an OTLP request to redacted bus records, keyed by trace id."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from itertools import accumulate
from typing import Any

import orjson
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from groundwatch.wire import TRACE_ATTRIBUTE
from groundwatch_collector import spans
from groundwatch_collector.conventions import is_read
from groundwatch_collector.limits import MAX_REQUEST_RESOURCE_BYTES, Limits
from groundwatch_collector.otlp import BodyTooLarge
from groundwatch_collector.questions import is_read_from_resource
from groundwatch_collector.redaction import Redactor, is_secret_name
from groundwatch_collector.spans import Span

_REMOTE_PARENT = trace_pb2.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK
_ENTRY_KINDS = (trace_pb2.Span.SPAN_KIND_SERVER, trace_pb2.Span.SPAN_KIND_CONSUMER)
_FAILED = trace_pb2.Status.STATUS_CODE_ERROR
_NO_TRACE, _NO_SPAN = bytes(16), bytes(8)
_MAX_KEY_CHARS = 256
# What is kept of a resource, which every span repeats, and of a span that is too large.
_SMALL_ATTRIBUTES_BYTES = 8192
_RESOURCE_TOO_LARGE = (
    f"the resource's attributes, which are kept with each span, come to over {MAX_REQUEST_RESOURCE_BYTES:,} bytes; "
    "shorten its groundwatch.config.* values, or send fewer spans in a request"
)


class Rejection(Enum):
    BAD_ID = "a trace id must be 16 bytes and a span id 8, and not all zero"
    TOO_MANY_SPANS = "a trace has more than {0.max_trace_spans:,} spans (GROUNDWATCH_MAX_TRACE_SPANS)"
    SPAN_TOO_LARGE = "a span is over {0.max_span_bytes:,} bytes (GROUNDWATCH_MAX_SPAN_BYTES)"

    def explain(self, limits: Limits) -> str:
        return self.value.format(limits)


@dataclass
class Collected:
    records: list[tuple[str, bytes]] = field(default_factory=list)
    """Trace id in hex, and some or all of that trace's spans."""
    rejected: Counter[Rejection] = field(default_factory=Counter)
    """Spans turned away, by cause."""

    def response(self, limits: Limits) -> ExportTraceServiceResponse:
        response = ExportTraceServiceResponse()
        if self.rejected:
            response.partial_success.rejected_spans = sum(self.rejected.values())
            response.partial_success.error_message = "; ".join(cause.explain(limits) for cause in self.rejected)
        return response


class Collector:
    """Keeps only the attributes that a reader uses. Names, events, links and status messages go no further."""

    def __init__(self, redactor: Redactor, limits: Limits) -> None:
        self._redactor = redactor
        self._limits = limits
        self._rule = lru_cache(maxsize=8192)(self._rule_for)

    def collect(self, request: ExportTraceServiceRequest) -> Collected:
        """Raises `BodyTooLarge`."""
        collected = Collected()
        traces: dict[bytes, list[Span]] = defaultdict(list)
        redacted: dict[str, str] = {}  # Spans repeat the same texts many times.
        may_be_too_big = request.ByteSize() > self._limits.max_span_bytes
        repeated_bytes = 0
        for resource_spans in request.resource_spans:
            resource = self._resource(resource_spans.resource.attributes, redacted)
            span_count = sum(len(scope_spans.spans) for scope_spans in resource_spans.scope_spans)
            repeated_bytes += span_count * len(orjson.dumps(resource))
            if repeated_bytes > MAX_REQUEST_RESOURCE_BYTES:
                raise BodyTooLarge(_RESOURCE_TOO_LARGE)
            for scope_spans in resource_spans.scope_spans:
                for sent in scope_spans.spans:
                    trace_id, span_id = sent.trace_id, sent.span_id
                    if len(trace_id) != 16 or len(span_id) != 8 or trace_id == _NO_TRACE or span_id == _NO_SPAN:
                        collected.rejected[Rejection.BAD_ID] += 1
                        continue
                    trace = traces[trace_id]
                    if len(trace) >= self._limits.max_trace_spans:
                        collected.rejected[Rejection.TOO_MANY_SPANS] += 1
                        trace[-1].refused = Rejection.TOO_MANY_SPANS.explain(self._limits)
                        continue
                    span = _outline(sent, resource)
                    if may_be_too_big and _read_bytes(sent.attributes) > self._limits.max_span_bytes:
                        # Its short attributes go on, so that its trace is counted with the reason.
                        collected.rejected[Rejection.SPAN_TOO_LARGE] += 1
                        span.refused = Rejection.SPAN_TOO_LARGE.explain(self._limits)
                        if any(attribute.key == TRACE_ATTRIBUTE for attribute in sent.attributes):
                            span.attributes[TRACE_ATTRIBUTE] = ""
                    self._fill(span, _smallest(sent.attributes, is_read) if span.refused else sent.attributes, redacted)
                    trace.append(span)
        for trace_id, trace in traces.items():
            collected.records += [(trace_id.hex(), record) for record in spans.encode(trace)]
        return collected

    def _resource(self, attributes: Iterable[KeyValue], redacted: dict[str, str]) -> dict[str, Any]:
        holder = Span("", "", 0, 0, {}, {})
        self._fill(holder, _smallest(attributes, is_read_from_resource), redacted)
        return holder.attributes

    def _rule_for(self, key: str) -> tuple[str, bool] | None:
        """The key as it is kept and whether it names a secret, or None to leave the attribute out."""
        wanted = is_read(key) or is_read_from_resource(key)
        return (self._redactor.text(key), is_secret_name(key)) if wanted else None

    def _fill(self, span: Span, attributes: Iterable[KeyValue], redacted: dict[str, str]) -> None:
        kept = span.attributes
        for attribute in attributes:
            if (rule := self._rule(attribute.key[:_MAX_KEY_CHARS])) is None:
                continue
            key, secret = rule
            value = attribute.value
            text = value.string_value
            if secret or not text:
                kept[key] = self._redactor.value(_plain(value), key if secret else "")
                continue
            if (clean := redacted.get(text)) is None:
                clean = redacted[text] = self._redactor.text(text)
            kept[key] = clean
            if len(text) > span.longest:
                span.longest, span.longest_keys = len(text), [key]
            elif len(text) == span.longest:
                span.longest_keys.append(key)


def _read_bytes(attributes: Iterable[KeyValue]) -> int:
    return sum(_size(attribute) for attribute in attributes if is_read(attribute.key))


def _smallest(attributes: Iterable[KeyValue], wanted: Callable[[str], bool]) -> list[KeyValue]:
    ordered = sorted((attribute for attribute in attributes if wanted(attribute.key)), key=_size)
    return ordered[: bisect_right(list(accumulate(map(_size, ordered))), _SMALL_ATTRIBUTES_BYTES)]


def _size(attribute: KeyValue) -> int:
    return attribute.ByteSize()


def _outline(sent: trace_pb2.Span, resource: dict[str, Any]) -> Span:
    parent, start = sent.parent_span_id, sent.start_time_unix_nano
    return Span(
        id=sent.span_id.hex(),
        parent=parent.hex() if len(parent) == 8 and parent != _NO_SPAN else "",
        start=start,
        end=max(start, sent.end_time_unix_nano),
        attributes={},
        resource=resource,
        entry=bool(sent.flags & _REMOTE_PARENT) or sent.kind in _ENTRY_KINDS,
        failed=sent.status.code == _FAILED,
        dropped=sent.dropped_attributes_count,
    )


def _plain(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case None:
            return None
        case "array_value":
            return [_plain(item) for item in value.array_value.values]
        case "kvlist_value":
            return {item.key: _plain(item.value) for item in value.kvlist_value.values}
        case "bytes_value":
            return value.bytes_value.decode(errors="replace")
        case kind:
            return getattr(value, kind)
