"""Counts what a request holds before it is parsed, since two bytes of it can become two hundred in memory."""

from google.protobuf.descriptor import Descriptor
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from groundwatch_collector.limits import MAX_REQUEST_SPANS, MAX_REQUEST_VALUES

_HARMLESS_BYTES = 2**19
_LENGTH_DELIMITED = 2
_FIXED_BYTES = {1: 8, 5: 4}
_LIKE_A_SPAN = ("ResourceSpans", "ScopeSpans", "Span")

_Layout = dict[int, tuple[bool, "_Layout"]]
"""By tag, the messages to look into, and whether each counts as a span."""


def _layout(message: Descriptor) -> _Layout:
    return {
        field.number << 3 | _LENGTH_DELIMITED: (inner.name in _LIKE_A_SPAN, _layout(inner))
        for field in message.fields
        if (inner := field.message_type) and inner.name != "KeyValue"
    }


_REQUEST = _layout(ExportTraceServiceRequest.DESCRIPTOR)


def protobuf_holds_too_much(body: bytes) -> bool:
    """Raises `ValueError` for what is not protobuf."""
    if len(body) <= _HARMLESS_BYTES:
        return False
    # Walking the attributes would cost as much as reading them. Each key, text and list item in them starts so.
    if body.count(b"\x0a") > MAX_REQUEST_VALUES:
        return True
    spans = fields = at = 0
    end, layout = len(body), _REQUEST
    outer: list[tuple[int, _Layout]] = []
    while spans <= MAX_REQUEST_SPANS and 2 * fields <= MAX_REQUEST_VALUES:
        if at >= end:
            if not outer:
                return False
            end, layout = outer.pop()
            continue
        fields += 1
        tag, at = _varint(body, at)
        if (kind := tag & 7) in _FIXED_BYTES:
            at += _FIXED_BYTES[kind]
            continue
        if kind > _LENGTH_DELIMITED:
            raise ValueError("OTLP has no groups")
        number, at = _varint(body, at)
        if tag in layout:
            outer.append((end, layout))
            is_span, layout = layout[tag]
            spans += is_span
            end = at + number
        elif kind == _LENGTH_DELIMITED:
            at += number
    return True


def json_holds_too_much(body: bytes) -> bool:
    return max(body.count(b"{") + body.count(b"["), body.count(b",")) > MAX_REQUEST_VALUES


def _varint(body: bytes, at: int) -> tuple[int, int]:
    number = shift = 0
    for byte in body[at : at + 10]:
        at += 1
        if byte < 128:
            return number | byte << shift, at
        number |= (byte & 127) << shift
        shift += 7
    raise ValueError("a number is cut off")
