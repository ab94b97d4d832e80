"""What every consumer of the bus does alike: poll, wait out outages, set bad records aside."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TypeVar

from groundwatch_server.bus import Bus, Consumer, NewRecord, Record, Topic
from groundwatch_server.errors import Unavailable

POLL_SECONDS = 0.25
MAX_RETRY_SECONDS = 2.0

log = logging.getLogger(__name__)

T = TypeVar("T")


class Stopping(Exception):
    """The process was told to stop during an outage. Nothing was committed, so the work will come again."""


def patiently(action: Callable[[], T], stop: threading.Event, wait: Callable[[float], object] | None = None) -> T:
    """Repeats `action` until the outage ends, so it must be safe to repeat. Raises `Stopping`."""
    delay = 0.0
    while True:
        try:
            result = action()
        except Unavailable as outage:
            if not delay:
                log.warning("%s; retrying until it is back", outage)
            if stop.is_set():
                raise Stopping from outage
            delay = min(MAX_RETRY_SECONDS, delay * 2 or 0.1)
            (wait or stop.wait)(delay)
        else:
            if delay:
                log.info("the outage is over")
            return result


class Reader:
    def __init__(self, bus: Bus, topic: Topic, consumer: Consumer, stop: threading.Event) -> None:
        self.consumer = consumer
        self._bus = bus
        self._topic = topic
        self._stop = stop

    def batches(self, max_records: int) -> Iterator[list[Record]]:
        """Until told to stop. A batch is empty when the topic is quiet."""
        while not self._stop.is_set():
            yield patiently(lambda: self.consumer.poll(max_records, POLL_SECONDS), self._stop)

    def patiently(self, action: Callable[[], T]) -> T:
        """Takes no more records while it waits, but stays in the group."""
        return patiently(action, self._stop, self.consumer.pause)

    def commit(self, next_offsets: Mapping[int, int]) -> None:
        if next_offsets:
            self.patiently(lambda: self.consumer.commit(next_offsets))

    def set_aside(self, record: Record, reason: str) -> None:
        """Keeps it as a dead letter. The reason is logged, so it must not quote the record."""
        log.warning("set aside %s[%d] at %d: %s", self._topic, record.partition, record.offset, reason)
        origin = {"topic": self._topic, "partition": record.partition, "offset": record.offset, "reason": reason}
        letter = NewRecord(record.key, record.value, {**record.headers, **{k: str(v) for k, v in origin.items()}})
        self.patiently(lambda: self._bus.publish(Topic.DEAD_LETTERS, [letter]))


@contextmanager
def reading(bus: Bus, topic: Topic, stop: threading.Event) -> Iterator[Reader]:
    with closing(patiently(lambda: bus.consumer(topic), stop)) as consumer:
        yield Reader(bus, topic, consumer, stop)
