import time
from collections.abc import Callable, Sequence

from kafka import KafkaProducer
from kafka.errors import MessageSizeTooLargeError

from groundwatch_server.bus.base import Backlog, MessageTooLarge, NewRecord, Record, Topic
from groundwatch_server.bus.kafka._clients import TIMEOUT_MS, TIMEOUT_SECONDS, Cluster, Reconnecting
from groundwatch_server.bus.kafka._consumer import GroupConsumer
from groundwatch_server.bus.kafka._topics import Topics, max_message_bytes, name_of
from groundwatch_server.errors import BusUnavailable
from groundwatch_server.settings import Settings

KAFKA_DEFAULT_LIMIT_BYTES = 2**20
RECORD_OVERHEAD_BYTES = 4096
"""Room for a key, headers and framing."""


class _NeverFlushing(KafkaProducer):  # type: ignore[misc]
    def flush(self, timeout: float | None = None) -> None:
        """`close` calls this, and in an outage would raise before the sender stops. A publish waits by itself."""


class Producer:
    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self._settings = settings
        self._client = cluster.connect(
            _NeverFlushing,
            enable_idempotence=True,
            acks="all",
            compression_type="zstd",
            linger_ms=5,
            batch_size=256 * 2**10,
            max_block_ms=TIMEOUT_MS,
            max_request_size=max_message_bytes(Topic.DEAD_LETTERS, settings),
            allow_auto_create_topics=False,
            metrics_enabled=False,
        )

    def send(self, topic: Topic, messages: Sequence[NewRecord | Record]) -> None:
        """A record keeps its time, so that it expires when it would have."""
        name = name_of(topic, self._settings)
        receipts = [
            self._client.send(
                name,
                key=message.key.encode(),
                value=message.value,
                headers=[(header, value.encode()) for header, value in message.headers.items()],
                timestamp_ms=round(message.time * 1000) if isinstance(message, Record) else None,
            )
            for message in messages
        ]
        deadline = time.monotonic() + TIMEOUT_SECONDS
        for receipt in receipts:
            receipt.get(max(0, deadline - time.monotonic()))

    def close(self) -> None:
        self._client.close(timeout=0)


class KafkaBus:
    """Connects on first use, so that a role can start before Kafka does."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._cluster = Cluster(settings)
        self._topics = Reconnecting(self._cluster, lambda: Topics(self._cluster, settings))
        self._producer = Reconnecting(self._cluster, self._connect_producer)

    def publish(self, topic: Topic, messages: Sequence[NewRecord]) -> None:
        largest = max((len(message.value) for message in messages), default=0) + RECORD_OVERHEAD_BYTES
        too_large = f"a record is over kafka_max_message_megabytes, or the max.message.bytes of the {topic} topic"
        if largest > max_message_bytes(topic, self._settings):
            raise MessageTooLarge(too_large)
        try:
            with self._producer.shared() as producer:
                producer.send(topic, messages)
        except BusUnavailable as outage:
            # A broker's refusal fails every record that the producer holds. A small one was a bystander, and may retry.
            if isinstance(outage.__cause__, MessageSizeTooLargeError) and largest > KAFKA_DEFAULT_LIMIT_BYTES:
                raise MessageTooLarge(too_large) from None
            raise

    def consumer(self, topic: Topic) -> GroupConsumer:
        return GroupConsumer(self._cluster, self._topics, topic, self._settings)

    def backlog(self, topic: Topic) -> Backlog:
        with self._topics.exclusive() as topics:
            return topics.backlog(topic)

    def reread(self, topic: Topic, partition: int, offset: int) -> Record | None:
        with self._topics.exclusive() as topics:
            return topics.reread(topic, partition, offset)

    def erase_dead_letters(self, matches: Callable[[Record], bool]) -> int:
        """Kafka deletes only from the front of a log, so the letters that stay are first written again at its end."""
        with self._topics.exclusive() as topics:
            waiting = topics.unfinished(Topic.DEAD_LETTERS)
            erased = sum(map(matches, topics.read(waiting)))
            if erased:
                for record in topics.read(waiting):
                    if not matches(record):
                        with self._producer.shared() as producer:
                            producer.send(Topic.DEAD_LETTERS, [record])
            # Letters that were replayed go in either case: they too may hold what is to be erased.
            topics.delete_before({at: left.stop if erased else left.start for at, left in waiting.items()})
        return erased

    def check(self) -> None:
        with self._topics.exclusive() as topics:
            topics.check()

    def close(self) -> None:
        self._producer.close()
        self._topics.close()

    def _connect_producer(self) -> Producer:
        self.check()
        return Producer(self._cluster, self._settings)
