"""The bus in one SQLite file: one partition a topic, and a committed record is deleted."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from groundwatch_server.bus.base import Backlog, NewRecord, Record, Topic
from groundwatch_server.errors import BusUnavailable

PARTITION = 0
MAX_POLL_BYTES = 16 * 2**20

_SET_UP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS records (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL, time REAL NOT NULL, key TEXT NOT NULL, headers TEXT, value BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS records_by_topic ON records (topic, position);
"""
_BYTES_IN_USE = """
SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


class EmbeddedBus:
    def __init__(self, path: Path, max_bytes: int) -> None:
        self._path = path
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._published = {topic: threading.Event() for topic in Topic}
        self._db = sqlite3.connect(path, timeout=5, check_same_thread=False)
        with self._transaction() as db:
            db.executescript(_SET_UP)

    def publish(self, topic: Topic, messages: Sequence[NewRecord]) -> None:
        now = time.time()
        rows = [(topic.value, now, m.key, json.dumps(m.headers) if m.headers else None, m.value) for m in messages]
        with self._transaction() as db:
            # Only the way in is closed: the workers must be able to publish in order to drain the bus.
            if topic is Topic.SPANS and db.execute(_BYTES_IN_USE).fetchone()[0] >= self._max_bytes:
                raise BusUnavailable("the embedded bus is full; raise GROUNDWATCH_BUS_MAX_MEGABYTES or let it drain")
            db.executemany("INSERT INTO records (topic, time, key, headers, value) VALUES (?, ?, ?, ?, ?)", rows)
        self._published[topic].set()

    def consumer(self, topic: Topic) -> "EmbeddedConsumer":
        return EmbeddedConsumer(self, topic)

    def backlog(self, topic: Topic) -> Backlog:
        with self._transaction() as db:
            count, first = db.execute("SELECT count(*), min(position) FROM records WHERE topic = ?", [topic]).fetchone()
            oldest = db.execute("SELECT time FROM records WHERE position = ?", [first]).fetchone()
        return Backlog(count, oldest[0] if oldest else None)

    def reread(self, topic: Topic, partition: int, offset: int) -> Record | None:
        return next((record for record in self._read(topic, offset, max_records=1) if record.offset == offset), None)

    def erase_dead_letters(self, matches: Callable[[Record], bool]) -> int:
        doomed: list[tuple[int]] = []
        position = 0
        while records := self._read(Topic.DEAD_LETTERS, position, max_records=100):
            doomed += [(record.offset,) for record in records if matches(record)]
            position = records[-1].offset + 1
        with self._transaction() as db:
            db.executemany("DELETE FROM records WHERE position = ?", doomed)
            db.commit()
            # The write-ahead log still holds deleted records, consumed ones too.
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return len(doomed)

    def check(self) -> None:
        with self._transaction() as db:
            db.execute("SELECT 1 FROM records LIMIT 1")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _read(self, topic: Topic, position: int, max_records: int) -> list[Record]:
        records = []
        size = 0
        with self._transaction() as db:
            rows = db.execute(
                "SELECT key, value, headers, position, time FROM records"
                " WHERE topic = ? AND position >= ? ORDER BY position LIMIT ?",
                [topic, position, max_records],
            )
            for key, value, headers, offset, published in rows:
                records.append(Record(key, value, json.loads(headers) if headers else {}, PARTITION, offset, published))
                size += len(value)
                if size >= MAX_POLL_BYTES:
                    break
            rows.close()
        return records

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.DatabaseError as error:
            raise BusUnavailable(f"{self._path}: {error}") from error


class EmbeddedConsumer:
    def __init__(self, bus: EmbeddedBus, topic: Topic) -> None:
        self._bus = bus
        self._topic = topic
        self._position = 0
        self._committed = 0

    def poll(self, max_records: int, timeout_seconds: float) -> list[Record]:
        published = self._bus._published[self._topic]
        published.clear()
        records = self._bus._read(self._topic, self._position, max_records)
        if not records:
            # Another process can't wake us, so read again after a timeout too.
            published.wait(timeout_seconds)
            records = self._bus._read(self._topic, self._position, max_records)
        if records:
            self._position = records[-1].offset + 1
        return records

    def commit(self, next_offsets: Mapping[int, int]) -> None:
        offset = next_offsets.get(PARTITION, 0)
        if offset > self._committed:
            with self._bus._transaction() as db:
                db.execute("DELETE FROM records WHERE topic = ? AND position < ?", [self._topic, offset])
            self._committed = offset

    def take_revoked(self) -> set[int]:
        return set()

    def caught_up(self) -> set[int]:
        return set() if self._bus._read(self._topic, self._position, max_records=1) else {PARTITION}

    def pause(self, seconds: float) -> None:
        time.sleep(seconds)

    def close(self) -> None:
        pass
