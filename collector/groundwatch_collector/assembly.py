"""Gathers one partition's records into traces, and closes each once it has been quiet for long enough."""

import heapq
import logging
import traceback
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from groundwatch_collector import reading, spans
from groundwatch_collector.conventions import sdk
from groundwatch_collector.limits import Limits, Waits
from groundwatch_collector.questions import Question, within
from groundwatch_collector.reading import Progress, Reading
from groundwatch_collector.reasons import Reason, Unscorable

log = logging.getLogger(__name__)

_TRACE_OVERHEAD_BYTES = 600
_MAX_SDK_SERVICES = 1000


@dataclass(frozen=True)
class Closed:
    questions: list[Question]
    """Empty when the trace held no question."""
    received_at: float
    """When its last span was published."""
    early: bool = False
    """Whether it was still waiting for spans when its room was needed."""


@dataclass(slots=True)
class _Open:
    first_offset: int
    opened: float
    received_at: float = 0
    quiet_since: float = 0
    due: float = 0
    records: list[bytes] = field(default_factory=list)
    packed: list[bytes] = field(default_factory=list)
    """Compressed records. Spans repeat their texts, so a trace that must wait shrinks severalfold."""
    span_ids: set[str] = field(default_factory=set)
    sent_bytes: int = 0
    held_bytes: int = 0


class Assembler:
    """Replaying the records from `first_open_offset` rebuilds all that it holds, so it needs no state of its own."""

    def __init__(self, limits: Limits, waits: Waits, sdk_services: set[str] | None = None) -> None:
        self.held_bytes = 0
        self._limits = limits
        self._waits = waits
        self._sdk_services = set() if sdk_services is None else sdk_services
        self._clock = 0.0
        self._open: dict[str, _Open] = {}
        self._due: list[tuple[float, str]] = []

    @property
    def first_open_offset(self) -> int | None:
        return next((trace.first_offset for trace in self._open.values()), None)

    def add(self, trace_id: str, record: bytes, offset: int, time: float) -> list[Closed]:
        """Returns what this record closed by itself; `advance` gives what its time closed. Raises `MalformedRecord`."""
        arrived = spans.decode(record)
        self._clock = max(self._clock, time)
        closed = []
        if own := [within(self._limits, sdk.read(trace_id, span)) for span in arrived if sdk.wrote(span)]:
            closed.append(Closed(sorted(own, key=lambda question: question.origin.start), time))
            if len(self._sdk_services) < _MAX_SDK_SERVICES:
                self._sdk_services.add(own[0].trace.service)
        if others := {span.id for span in arrived if not sdk.wrote(span)}:
            closed += self._hold(trace_id, record, others, offset, time)
        return closed

    def advance(self, seconds: float = 0) -> Iterator[Closed]:
        """Yields the traces that are due. Let seconds pass only while the partition is known to have no record."""
        self._clock += seconds
        while self._due and self._due[0][0] <= self._clock:
            due, trace_id = heapq.heappop(self._due)
            trace = self._open.get(trace_id)
            if trace is None or trace.due != due:
                continue
            found = self._read(trace_id, trace)
            due = min(trace.quiet_since + self._wait(found), trace.opened + self._waits.longest)
            if due <= self._clock:
                yield self._close(trace_id, found)
            else:
                self._pack(trace)
                self._schedule(trace_id, trace, due)

    def close_oldest(self) -> Closed:
        """Makes room, by taking the longest-open trace as it stands."""
        trace_id, trace = next(iter(self._open.items()))
        found = self._read(trace_id, trace)
        return replace(self._close(trace_id, found), early=found.progress is not Progress.COMPLETE)

    def _hold(self, trace_id: str, record: bytes, span_ids: set[str], offset: int, time: float) -> list[Closed]:
        if (trace := self._open.get(trace_id)) is None:
            trace = self._open[trace_id] = _Open(offset, self._clock)
            self._resize(trace, _TRACE_OVERHEAD_BYTES)
        if span_ids <= trace.span_ids:
            return []
        trace.span_ids |= span_ids
        trace.records.append(record)
        trace.sent_bytes += len(record)
        trace.received_at, trace.quiet_since = time, self._clock
        self._resize(trace, len(record) + 100 * len(span_ids))
        limits = self._limits
        if len(trace.span_ids) > limits.max_trace_spans or trace.sent_bytes > limits.max_trace_bytes:
            return [self._close(trace_id, self._read_overflowing(trace_id, trace))]
        latest = trace.opened + self._waits.longest
        self._schedule(trace_id, trace, min(self._clock + self._waits.complete, latest))
        return []

    def _wait(self, found: Reading) -> float:
        waits = self._waits
        if found.progress is Progress.UNFINISHED:
            return waits.incomplete
        # Our SDK's record of the same question is the better one, so give it time to come first.
        if found.progress is Progress.PLAUSIBLE or any(q.trace.service in self._sdk_services for q in found.questions):
            return min(waits.plausible + 3 * found.longest_call_seconds, waits.incomplete)
        return waits.complete

    def _read(self, trace_id: str, trace: _Open) -> Reading:
        unique = {span.id: span for record in _records(trace) for span in spans.decode(record) if not sdk.wrote(span)}
        try:
            return reading.read(trace_id, list(unique.values()))
        except Exception as error:
            # Spans can hold anything, and one odd trace must not stop its partition. The message may quote a user.
            where = traceback.extract_tb(error.__traceback__)[-1]
            log.error("could not read trace %s: %s at %s:%s", trace_id, type(error).__name__, where.name, where.lineno)
            problem = Unscorable(Reason.MALFORMED, f"reading its spans raised {type(error).__name__}")
            return reading.unreadable(trace_id, list(unique.values()), problem)

    def _read_overflowing(self, trace_id: str, trace: _Open) -> Reading:
        """A long session is cut here and goes on as a new trace. Only an answer that may be unfinished is refused."""
        found = self._read(trace_id, trace)
        if found.progress is Progress.COMPLETE or not found.questions:
            return found
        limits = self._limits
        detail = f"its trace has over {limits.max_trace_spans:,} spans or {limits.max_trace_bytes:,} bytes"
        last = replace(found.questions[-1], reason=Reason.TOO_LARGE, detail=detail)
        return replace(found, questions=[*found.questions[:-1], last])

    def _close(self, trace_id: str, found: Reading) -> Closed:
        trace = self._open.pop(trace_id)
        self.held_bytes -= trace.held_bytes
        if len(self._due) > 1000 + 4 * len(self._open):
            self._due = sorted((other.due, other_id) for other_id, other in self._open.items())
        return Closed([within(self._limits, question) for question in found.questions], trace.received_at)

    def _schedule(self, trace_id: str, trace: _Open, due: float) -> None:
        if due != trace.due:
            trace.due = due
            heapq.heappush(self._due, (due, trace_id))

    def _pack(self, trace: _Open) -> None:
        packed = [zlib.compress(record, 1) for record in trace.records]
        self._resize(trace, sum(map(len, packed)) - sum(map(len, trace.records)))
        trace.packed += packed
        trace.records = []

    def _resize(self, trace: _Open, change: int) -> None:
        trace.held_bytes += change
        self.held_bytes += change


def _records(trace: _Open) -> Iterator[bytes]:
    yield from map(zlib.decompress, trace.packed)
    yield from trace.records
