"""Where each question came from, so that a second description of it is known for what it is.

One question can arrive twice with different spans: replayed in part, with spans that came late, or from our SDK and
from other instrumentation, even under two trace ids.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from groundwatch_collector.questions import Question, Source
from groundwatch_collector.reasons import Reason
from groundwatch_server.store.tables import metadata, partial_index, trace_seq, traces

LONGEST_QUESTION_SECONDS = 600
CLOCK_SLACK_SECONDS = 0.005
STEP_GAP_SECONDS = 5
"""Between two steps of one request. A session's next question has to wait for a person to type it."""

_LEFTOVERS = (Reason.INCOMPLETE, Reason.CONTEXT_NOT_CAPTURED, Reason.TOO_LARGE)

origins = sa.Table(
    "origins",
    metadata,
    trace_seq(),
    sa.Column("later_in", sa.Text),  # the trace id, for a question that isn't its trace's first
    sa.Column("source", sa.SmallInteger, nullable=False),
    sa.Column("started", sa.Double, nullable=False),
    sa.Column("ended", sa.Double, nullable=False),
    # Hashes too short to give the text away, as this row outlives it. Zero for no text.
    sa.Column("query_hash", sa.Integer, nullable=False),
    sa.Column("answer_hash", sa.Integer, nullable=False),
    partial_index("ix_origins_later_in", "later_in", where="later_in IS NOT NULL"),
    sa.Index(None, "source", "ended"),
)


@dataclass(slots=True, eq=False)
class Sighting:
    """A question's outline, stored or newly arrived."""

    id: str
    span_id: str
    service: str
    reason: str | None
    received_at: float
    source: int
    started: float
    ended: float
    query_hash: int
    answer_hash: int
    seq: int | None = None

    @classmethod
    def of(cls, question: Question, received_at: float) -> "Sighting":
        trace, origin = question.trace, question.origin
        hashes = _hash(trace.query), _hash(trace.answer)
        outline = trace.id, origin.span_id, trace.service, question.reason, received_at
        return cls(*outline, int(origin.source), origin.start, origin.end, *hashes)

    @property
    def trace_id(self) -> str:
        return self.id[:32]

    def row(self) -> dict[str, object]:
        return {
            "trace_seq": self.seq,
            "later_in": self.trace_id if self.id != self.trace_id else None,
            "source": self.source,
            "started": self.started,
            "ended": self.ended,
            "query_hash": self.query_hash,
            "answer_hash": self.answer_hash,
        }


_SIGHTINGS = sa.select(
    *(traces.c[name] for name in ("id", "question_key", "service", "reason", "received_at")),
    *(origins.c[name] for name in ("source", "started", "ended", "query_hash", "answer_hash", "trace_seq")),
).join_from(origins, traces)


class Known:
    """The stored questions that a batch could be repeating, and those of the batch that were taken so far."""

    def __init__(self, db: sa.Connection, batch: Sequence[Sighting], stored_ids: Iterable[str]) -> None:
        self._by_trace: dict[str, list[Sighting]] = defaultdict(list)
        self._by_text: dict[tuple[int, int], list[Sighting]] = defaultdict(list)
        self._by_service: dict[tuple[int, str], list[Sighting]] = defaultdict(list)
        self._sources: set[int] = set()
        rows = {}
        if ids := list(stored_ids):
            for condition in (traces.c.id.in_(ids), origins.c.later_in.in_(ids)):
                rows.update({row.trace_seq: row for row in db.execute(_SIGHTINGS.where(condition))})
        for query in _from_other_sources(batch):
            rows.update({row.trace_seq: row for row in db.execute(query)})
        for seq in sorted(rows):
            self.add(Sighting(*rows[seq]))

    def add(self, sighting: Sighting) -> None:
        self._sources.add(sighting.source)
        self._by_trace[sighting.trace_id].append(sighting)
        self._by_service[sighting.source, sighting.service].append(sighting)
        for text in {sighting.query_hash, sighting.answer_hash} - {0}:
            self._by_text[sighting.source, text].append(sighting)

    def remove(self, sighting: Sighting) -> None:
        for group in (*self._by_trace.values(), *self._by_text.values(), *self._by_service.values()):
            if sighting in group:
                group.remove(sighting)

    def twin_of(self, new: Sighting) -> Sighting | None:
        """The known question that is the same as this one."""
        return next(self._twins(new), None)

    def _twins(self, new: Sighting) -> Iterator[Sighting]:
        if siblings := self._by_trace.get(new.trace_id):
            yield from (other for other in siblings if other.span_id == new.span_id)
            siblings = [other for other in siblings if not _told_apart(new, other)]
            for same in (_same_words, _same_request):
                yield from (other for other in siblings if same(new, other))
        for source in _OTHER_SOURCES[new.source]:
            if source not in self._sources:
                continue
            others = [other for text in (new.query_hash, new.answer_hash) for other in self._by_text[source, text]]
            if new.reason and source > new.source:
                others += self._by_service[source, new.service]
            yield from (other for other in others if _nested(new, other))


_OTHER_SOURCES = {int(source): [int(other) for other in reversed(Source) if other != source] for source in Source}


def _from_other_sources(batch: Sequence[Sighting]) -> Iterable[sa.Select[tuple[object, ...]]]:
    """Queries by source and time, which find nothing at once where all traces come from one kind of source."""
    groups = defaultdict(list)
    for sighting in batch:
        groups[sighting.source, sighting.ended // 60].append(sighting)
    for (source, _), group in groups.items():
        earliest = max(min(item.started for item in group), group[0].ended - LONGEST_QUESTION_SECONDS)
        latest = max(item.ended for item in group)
        hashes = {text for item in group for text in (item.query_hash, item.answer_hash)} - {0}
        alike = origins.c.query_hash.in_(hashes) | origins.c.answer_hash.in_(hashes)
        if services := {item.service for item in group if item.reason}:
            alike |= traces.c.service.in_(services)
        yield _SIGHTINGS.where(
            origins.c.source.in_(_OTHER_SOURCES[source]),
            origins.c.ended.between(earliest, latest + LONGEST_QUESTION_SECONDS),
            origins.c.started <= latest,
            alike,
        )


def _told_apart(new: Sighting, other: Sighting) -> bool:
    """Each span of the SDK is a question, and so is each that one reading of a trace found."""
    return new.source == other.source and (new.source == Source.SDK or new.received_at == other.received_at)


def _same_words(new: Sighting, other: Sighting) -> bool:
    same = new.query_hash == other.query_hash != 0 or new.answer_hash == other.answer_hash != 0
    # The SDK may be called after the chain has run, so its time needn't overlap.
    return same and (Source.SDK in (new.source, other.source) or _overlap(new, other, STEP_GAP_SECONDS))


def _same_request(new: Sighting, other: Sighting) -> bool:
    """Spans that were parted from the rest of their question, or that the SDK put in other words."""
    if any(item.source != Source.SDK and item.reason in _LEFTOVERS for item in (new, other)):
        return _overlap(new, other, STEP_GAP_SECONDS)
    return bool(Source.SDK in (new.source, other.source) or new.reason or other.reason) and _overlap(new, other)


def _overlap(one: Sighting, other: Sighting, slack: float = 0) -> bool:
    return one.started - slack <= other.ended and other.started - slack <= one.ended


def _nested(one: Sighting, other: Sighting) -> bool:
    """Across traces: the lesser source's spans ran inside the better one's."""
    inner, outer = (one, other) if one.source < other.source else (other, one)
    return outer.started - CLOCK_SLACK_SECONDS <= inner.started and inner.ended <= outer.ended + CLOCK_SLACK_SECONDS


def _hash(text: str) -> int:
    words = text.strip()
    return zlib.crc32(words.encode(errors="replace")) >> 8 | 1 if words else 0
