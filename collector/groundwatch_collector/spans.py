"""A redacted span, and its form on the bus."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import orjson

# Under Kafka's default record size, so that only a single larger span needs more.
_RECORD_BYTES = 900_000


class MalformedRecord(ValueError):
    pass


@dataclass(slots=True)
class Span:
    id: str
    parent: str
    """Empty at the root."""
    start: int
    """Nanoseconds since the epoch, as is `end`."""
    end: int
    attributes: dict[str, Any]
    resource: dict[str, Any]
    entry: bool = False
    """Whether the request entered this process here, so that the parent may never arrive."""
    failed: bool = False
    dropped: int = 0
    """Attributes lost to the sender's count limit."""
    longest: int = 0
    """Characters in the longest value before redaction. With `longest_keys`, it gives away a length limit."""
    longest_keys: list[str] = field(default_factory=list)
    refused: str = ""
    """The limit that this span broke, in which case it has only its short attributes."""


def encode(spans: list[Span]) -> Iterator[bytes]:
    record = orjson.dumps(spans)
    if len(record) <= _RECORD_BYTES or len(spans) == 1:
        yield record
    else:
        yield from encode(spans[: len(spans) // 2])
        yield from encode(spans[len(spans) // 2 :])


def decode(record: bytes) -> list[Span]:
    try:
        spans = [Span(**fields) for fields in orjson.loads(record)]
    except (orjson.JSONDecodeError, TypeError):
        spans = []
    if not spans or not all(map(_well_typed, spans)):
        raise MalformedRecord("the record is not a list of spans as the collector writes them")
    return spans


def _well_typed(span: Span) -> bool:
    found = (span.id, span.parent, span.start, span.end, span.attributes, span.resource)
    return tuple(map(type, found)) == (str, str, int, int, dict, dict) and 0 <= span.start <= span.end < 2**64
