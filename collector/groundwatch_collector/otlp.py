"""OTLP request bodies, in either encoding."""

import base64
import zlib
from collections.abc import Iterator
from typing import Any

import orjson
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from groundwatch_collector._json import nests_too_deep
from groundwatch_collector.limits import MAX_JSON_DEPTH

_WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}
_MAX_GZIP_MEMBERS = 100


class BadRequest(ValueError):
    """Sending it again can't help. The message never quotes the body."""


class BodyTooLarge(BadRequest):
    pass


class UnsupportedMedia(BadRequest):
    pass


def over_limit(max_bytes: int) -> BodyTooLarge:
    return BodyTooLarge(
        f"the body is over {max_bytes:,} bytes, as sent or once decompressed; "
        "lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE or raise GROUNDWATCH_MAX_BODY_BYTES"
    )


def decompress(body: bytes, content_encoding: str, max_bytes: int) -> bytes:
    """Stops at `max_bytes`, however far the body would expand."""
    encoding = content_encoding.strip().lower()
    if encoding in ("", "identity"):
        return body
    if encoding not in _WINDOW_BITS:
        raise UnsupportedMedia("Content-Encoding should be gzip or deflate, or absent")
    members: list[bytes] = []
    room = max_bytes
    while body:
        if len(members) == _MAX_GZIP_MEMBERS:
            raise BadRequest(f"the body joins more than {_MAX_GZIP_MEMBERS} {encoding} streams")
        inflater = zlib.decompressobj(_WINDOW_BITS[encoding])
        try:
            members.append(inflater.decompress(body, room + 1))
        except zlib.error:
            raise BadRequest(f"Content-Encoding says {encoding}, but the body isn't") from None
        room -= len(members[-1])
        if room < 0:
            raise over_limit(max_bytes)
        if not inflater.eof:
            raise BadRequest(f"the {encoding} body is cut off")
        body = inflater.unused_data
    return b"".join(members)


def parse_protobuf(body: bytes) -> ExportTraceServiceRequest:
    try:
        return ExportTraceServiceRequest.FromString(body)
    except DecodeError:
        raise BadRequest("the body is not an OTLP ExportTraceServiceRequest in protobuf") from None


def parse_json(body: bytes) -> ExportTraceServiceRequest:
    try:
        data = orjson.loads(body or b"{}")
    except orjson.JSONDecodeError as error:
        raise BadRequest(f"the body is not JSON: {error.msg}, at character {error.pos}") from None
    if nests_too_deep(data):
        raise BadRequest(f"the body's JSON is nested more than {MAX_JSON_DEPTH} levels deep")
    try:
        # OTLP writes ids in hex, which protobuf's parser would take for base64 without complaint.
        for span in _spans(data):
            span.pop("links", None)
            for key in ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id"):
                if span.get(key):
                    span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
        return json_format.ParseDict(data, ExportTraceServiceRequest(), ignore_unknown_fields=True)
    except (AttributeError, TypeError, ValueError, json_format.ParseError):
        raise BadRequest(
            "the body is not an OTLP ExportTraceServiceRequest in JSON: "
            "expected resourceSpans[].scopeSpans[].spans[], with ids in hex and typed attribute values"
        ) from None


def _spans(data: Any) -> Iterator[Any]:
    for resource in data.get("resourceSpans") or data.get("resource_spans") or ():
        for scope in resource.get("scopeSpans") or resource.get("scope_spans") or ():
            yield from scope.get("spans") or ()
