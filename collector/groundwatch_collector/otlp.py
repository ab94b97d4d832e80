"""OTLP request bodies, in either encoding."""

import base64
import json
import zlib
from collections.abc import Iterator
from itertools import islice
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from groundwatch_collector._counting import json_holds_too_much, protobuf_holds_too_much
from groundwatch_collector._json import loads, nests_too_deep
from groundwatch_collector.limits import MAX_JSON_DEPTH, MAX_REQUEST_SPANS, MAX_REQUEST_VALUES

_WINDOW_BITS = {"gzip": 16 + zlib.MAX_WBITS, "deflate": zlib.MAX_WBITS}
_MAX_GZIP_MEMBERS = 100
_TOO_DEEP = f"the body's JSON is nested more than {MAX_JSON_DEPTH} levels deep"
_TOO_MANY = (
    f"the request holds over {MAX_REQUEST_SPANS:,} spans or {MAX_REQUEST_VALUES:,} keys and values; "
    "lower OTEL_BSP_MAX_EXPORT_BATCH_SIZE"
)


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
        if not protobuf_holds_too_much(body):
            return ExportTraceServiceRequest.FromString(body)
    except (DecodeError, ValueError):
        raise BadRequest("the body is not an OTLP ExportTraceServiceRequest in protobuf") from None
    raise BodyTooLarge(_TOO_MANY)


def parse_json(body: bytes) -> ExportTraceServiceRequest:
    if json_holds_too_much(body):
        raise BodyTooLarge(_TOO_MANY)
    try:
        data = loads(body or b"{}")
    except json.JSONDecodeError as error:
        raise BadRequest(f"the body is not JSON: {error.msg}, at character {error.pos}") from None
    except ValueError:
        raise BadRequest("the body is not JSON in UTF-8") from None
    except RecursionError:
        raise BadRequest(_TOO_DEEP) from None
    if nests_too_deep(data):
        raise BadRequest(_TOO_DEEP)
    try:
        parts = list(islice(_spans_and_their_holders(data), MAX_REQUEST_SPANS + 1))
        if len(parts) <= MAX_REQUEST_SPANS:
            # OTLP writes ids in hex, which protobuf's parser would take for base64 without complaint.
            for part in parts:
                part.pop("links", None)
                for key in ("traceId", "spanId", "parentSpanId", "trace_id", "span_id", "parent_span_id"):
                    if part.get(key):
                        part[key] = base64.b64encode(bytes.fromhex(part[key])).decode()
            return json_format.ParseDict(data, ExportTraceServiceRequest(), ignore_unknown_fields=True)
    except (AttributeError, TypeError, ValueError, json_format.ParseError):
        raise BadRequest(
            "the body is not an OTLP ExportTraceServiceRequest in JSON: "
            "expected resourceSpans[].scopeSpans[].spans[], with ids in hex and typed attribute values"
        ) from None
    raise BodyTooLarge(_TOO_MANY)


def _spans_and_their_holders(data: Any) -> Iterator[Any]:
    for resource in data.get("resourceSpans") or data.get("resource_spans") or ():
        yield resource
        for scope in resource.get("scopeSpans") or resource.get("scope_spans") or ():
            yield scope
            yield from scope.get("spans") or ()
