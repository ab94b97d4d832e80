"""The assembler role: gather spans into traces, store each once, and queue it for a scorer."""

import time
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import chain

import sqlalchemy as sa

from groundwatch_collector.assembly import Assembler, Closed
from groundwatch_collector.limits import MIB
from groundwatch_collector.spans import MalformedRecord
from groundwatch_server.bus import NewRecord, Record, Topic
from groundwatch_server.redaction_key import UNCHECKED_KEY, accepts
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import counts, intake, shared
from groundwatch_server.store.erasure import is_otel_id
from groundwatch_server.workers.loop import Reader, reading

BATCH_RECORDS = 500
STORE_TRACES = 500
IDLE_CHECK_SECONDS = 0.2
COUNTED_MARK = "not_questions_counted_until:{}"


def run_assembler(runtime: Runtime) -> None:
    with reading(runtime.bus, Topic.SPANS, runtime.stop) as reader:
        worker = _Worker(runtime, reader)
        for records in reader.batches(BATCH_RECORDS):
            worker.handle(records)


class _Partition:
    def __init__(self, number: int, assembler: Assembler, counted_until: float) -> None:
        self.number = number
        self.assembler = assembler
        self.counted_until = counted_until
        """Traces with no question leave no row, so a replay knows them by having arrived no later than this."""
        self.next_offset = 0
        self.committed = 0
        self.heard = time.monotonic()


class _Worker:
    def __init__(self, runtime: Runtime, reader: Reader) -> None:
        self._runtime = runtime
        self._reader = reader
        self._partitions: dict[int, _Partition] = {}
        self._sdk_services: set[str] = set()
        self._right_key = ""
        self._closed: list[tuple[_Partition, Closed]] = []

    def handle(self, records: Sequence[Record]) -> None:
        for number in self._reader.consumer.take_revoked():
            self._partitions.pop(number, None)
        for record in records:
            self._add(record)
        self._let_time_pass()
        self._store()
        self._commit()

    def _add(self, record: Record) -> None:
        partition = self._partitions.get(record.partition) or self._take_on(record.partition)
        partition.next_offset = record.offset + 1
        partition.heard = time.monotonic()
        try:
            if not is_otel_id(record.key):
                raise MalformedRecord("the key is not a trace id in hex")
            if (fingerprint := record.headers.get(UNCHECKED_KEY)) and not self._accepts(fingerprint):
                raise MalformedRecord("its redaction key is not the database's; a replay with --any-key takes it")
            closed = partition.assembler.add(record.key, record.value, record.offset, record.time)
        except MalformedRecord as error:
            self._reader.set_aside(record, str(error))
            return
        self._take(partition, chain(closed, partition.assembler.advance()))
        room = self._runtime.settings.assembly_max_megabytes * MIB
        while sum(other.assembler.held_bytes for other in self._partitions.values()) > room:
            fullest = max(self._partitions.values(), key=lambda other: other.assembler.held_bytes)
            self._take(fullest, [fullest.assembler.close_oldest()])

    def _accepts(self, fingerprint: str) -> bool:
        if fingerprint != self._right_key and self._reader.patiently(
            partial(accepts, self._runtime.store, fingerprint)
        ):
            self._right_key = fingerprint
        return fingerprint == self._right_key

    def _take(self, partition: _Partition, closed: Iterable[Closed]) -> None:
        for item in closed:
            self._closed.append((partition, item))
            if len(self._closed) >= STORE_TRACES:
                self._store()

    def _take_on(self, number: int) -> _Partition:
        def counted_until() -> float:
            with self._runtime.store.read() as db:
                return _counted_until(db, number)

        settings = self._runtime.settings
        assembler = Assembler(settings.limits(), settings.waits(), self._sdk_services)
        self._partitions[number] = _Partition(number, assembler, self._reader.patiently(counted_until))
        return self._partitions[number]

    def _let_time_pass(self) -> None:
        """Records tell a partition's time. The clock counts only where there are none, never during a backlog."""
        now = time.monotonic()
        idle = [
            partition
            for partition in self._partitions.values()
            if partition.assembler.held_bytes and now - partition.heard >= IDLE_CHECK_SECONDS
        ]
        caught_up = self._reader.patiently(self._reader.consumer.caught_up) if idle else set()
        for partition in idle:
            if partition.number in caught_up:
                self._take(partition, partition.assembler.advance(now - partition.heard))
            partition.heard = now

    def _store(self) -> None:
        closed, self._closed = self._closed, []
        if not closed:
            return
        arrivals = [intake.Arrival.of(question, item.received_at) for _, item in closed for question in item.questions]
        dropped = [
            (p, item.received_at) for p, item in closed if not item.questions and item.received_at > p.counted_until
        ]
        events = {("not_questions", ""): len(dropped), ("closed_early", ""): sum(item.early for _, item in closed)}

        def write() -> list[NewRecord]:
            with self._runtime.store.write() as db:
                waiting = intake.admit(db, arrivals, self._runtime.settings.max_variants)
                counts.add_pipeline(db, {event: amount for event, amount in events.items() if amount})
                for partition, latest in dict(sorted(dropped, key=lambda item: item[1])).items():
                    latest = max(latest, _counted_until(db, partition.number))
                    shared.put(db, COUNTED_MARK.format(partition.number), latest)
            return [NewRecord(entry.id) for entry in waiting]

        if ids := self._reader.patiently(write):
            self._reader.patiently(partial(self._runtime.bus.publish, Topic.TRACES, ids))

    def _commit(self) -> None:
        """Never past an open trace: after a crash, its spans are read again."""
        offsets = {}
        for partition in self._partitions.values():
            first_open = partition.assembler.first_open_offset
            done = partition.next_offset if first_open is None else first_open
            if done > partition.committed:
                offsets[partition.number] = partition.committed = done
        self._reader.commit(offsets)


def _counted_until(db: sa.Connection, partition: int) -> float:
    return float(shared.get(db, COUNTED_MARK.format(partition)) or 0)
