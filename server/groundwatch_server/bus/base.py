"""What the workers may assume of a bus: ordered by key, durable, delivered at least once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Protocol


class Topic(StrEnum):
    """Each topic is read by one consumer group."""

    RAW_SPANS = "raw-spans"
    """OTLP from an OpenTelemetry Collector's Kafka exporter, not yet redacted."""
    SPANS = "spans"
    """Redacted spans, keyed by trace id."""
    TRACES = "traces"
    """The ids of stored traces that wait for a scorer, as keys. Their text stays in the store, where it can expire."""
    DEAD_LETTERS = "dead-letters"
    """Records that a worker could not read, with the headers `topic`, `partition`, `offset` and `reason`."""


@dataclass(frozen=True)
class NewRecord:
    key: str
    value: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Record:
    key: str
    value: bytes
    headers: Mapping[str, str]
    partition: int
    offset: int
    """Rises within a partition, with gaps."""
    time: float
    """When it was published, in seconds since the epoch."""


@dataclass(frozen=True)
class Backlog:
    """What a topic's group has not yet committed."""

    records: int
    oldest_time: float | None


class MessageTooLarge(Exception):
    """Sending it again would not help."""


class Consumer(Protocol):
    """Belongs to one thread. Starts after the group's last commit."""

    def poll(self, max_records: int, timeout_seconds: float) -> list[Record]:
        """Returns as soon as there is a record. Raises `BusUnavailable`."""

    def commit(self, next_offsets: Mapping[int, int]) -> None:
        """Records below these offsets, by partition, are done. Skips revoked partitions. Raises `BusUnavailable`."""

    def take_revoked(self) -> set[int]:
        """Partitions lost since the last call. Their uncommitted records will be delivered again, maybe to us."""

    def caught_up(self) -> set[int]:
        """Partitions known to hold no record that `poll` has not returned."""

    def pause(self, seconds: float) -> None:
        """Waits without taking records, and without leaving the group."""

    def close(self) -> None: ...


class Bus(Protocol):
    """Safe to share between threads. Every call may raise `BusUnavailable`."""

    def publish(self, topic: Topic, messages: Sequence[NewRecord]) -> None:
        """Durable on return. After an error, `MessageTooLarge` included, some messages may have been kept."""

    def consumer(self, topic: Topic) -> Consumer: ...

    def backlog(self, topic: Topic) -> Backlog: ...

    def reread(self, topic: Topic, partition: int, offset: int) -> Record | None:
        """None once the bus has deleted it."""

    def erase_dead_letters(self, matches: Callable[[Record], bool]) -> int:
        """Removes those that match for good, and returns how many."""

    def check(self) -> None:
        """Returns quickly if the bus can be reached."""

    def close(self) -> None: ...


def next_offsets(records: Sequence[Record]) -> dict[int, int]:
    """What to commit once all of these are done."""
    return {record.partition: record.offset + 1 for record in records}
