"""Topics as Kafka has them: their names, their creation, and where each group stands."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import stamina
from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition, errors

from groundwatch_server.bus.base import Backlog, Record, Topic
from groundwatch_server.bus.kafka._clients import TIMEOUT_MS, TIMEOUT_SECONDS, Cluster
from groundwatch_server.settings import Settings

RAW_RETENTION_HOURS = 24
DEAD_LETTER_RETENTION_HOURS = 14 * 24
HOUR_MS = 3_600_000

_COORDINATOR_ON_ITS_WAY = (
    errors.CoordinatorNotAvailableError,
    errors.CoordinatorLoadInProgressError,
    errors.NotCoordinatorError,
)

Offsets = dict[TopicPartition, int]


def name_of(topic: Topic, settings: Settings) -> str:
    """Names the topic's consumer group too."""
    return f"{settings.kafka_prefix}.{topic}"


def max_message_bytes(topic: Topic, settings: Settings) -> int:
    # A dead letter is the largest record plus headers.
    return (settings.kafka_max_message_megabytes + (topic is Topic.DEAD_LETTERS)) * 2**20


def retention_hours(topic: Topic, settings: Settings) -> float:
    hours = {Topic.RAW_SPANS: RAW_RETENTION_HOURS, Topic.DEAD_LETTERS: DEAD_LETTER_RETENTION_HOURS}
    return min(hours.get(topic, settings.kafka_retention_hours), settings.retention_days * 24)


def to_record(raw: Any) -> Record:
    """Others write to these topics too, so nothing is assumed of a key or a header."""
    return Record(
        key=(raw.key or b"").decode(errors="replace").replace("\0", "\ufffd"),  # PostgreSQL refuses NUL
        value=raw.value or b"",
        headers={name: (value or b"").decode(errors="replace") for name, value in raw.headers},
        partition=raw.partition,
        offset=raw.offset,
        time=raw.timestamp / 1000,
    )


class Topics:
    """Creates the missing topics on connecting, and reads them without joining a group. For one thread at a time."""

    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self._settings = settings
        self._admin = cluster.connect(KafkaAdminClient, request_timeout_ms=TIMEOUT_MS)
        try:
            self._create_missing()
            self._reader = cluster.connect(
                KafkaConsumer,
                enable_auto_commit=False,
                allow_auto_create_topics=False,
                auto_offset_reset="earliest",
                request_timeout_ms=TIMEOUT_MS,
                fetch_max_wait_ms=1,
                max_partition_fetch_bytes=16 * 2**10,
                metrics_enabled=False,
            )
        except BaseException:
            self._admin.close()
            raise

    def check(self) -> None:
        self._admin.describe_cluster()

    def partitions(self, topic: Topic) -> list[TopicPartition]:
        name = name_of(topic, self._settings)
        (described,) = self._admin.describe_topics([name])
        if described["error_code"]:
            raise errors.for_code(described["error_code"])(name)
        return [TopicPartition(name, partition["partition_index"]) for partition in described["partitions"]]

    def ends(self, topic: Topic) -> Offsets:
        return dict(self._reader.end_offsets(self.partitions(topic)))

    @stamina.retry(on=_COORDINATOR_ON_ITS_WAY, timeout=TIMEOUT_SECONDS, wait_max=1)
    def unfinished(self, topic: Topic) -> dict[TopicPartition, range]:
        """The offsets that are neither committed nor expired."""
        group = name_of(topic, self._settings)
        committed = self._admin.list_group_offsets(group)[group]
        ends = self.ends(topic)
        starts = self._reader.beginning_offsets(list(ends))
        return {
            partition: range(max(starts[partition], committed[partition].offset if partition in committed else 0), end)
            for partition, end in ends.items()
        }

    def backlog(self, topic: Topic) -> Backlog:
        unfinished = self.unfinished(topic)
        oldest = self.read({partition: offsets[:1] for partition, offsets in unfinished.items()})
        return Backlog(sum(map(len, unfinished.values())), min((record.time for record in oldest), default=None))

    def reread(self, topic: Topic, number: int, offset: int) -> Record | None:
        partition = TopicPartition(name_of(topic, self._settings), number)
        held = range(self._reader.beginning_offsets([partition])[partition], self.ends(topic)[partition])
        return next(self.read({partition: range(offset, offset + 1)})) if offset in held else None

    def read(self, wanted: Mapping[TopicPartition, range]) -> Iterator[Record]:
        remaining = {partition: offsets for partition, offsets in wanted.items() if offsets}
        if not remaining:
            return
        self._reader.assign(list(remaining))
        for partition, offsets in remaining.items():
            self._reader.seek(partition, offsets.start)
        self._reader.resume(*remaining)
        while remaining:
            batches = self._reader.poll(TIMEOUT_MS, max_records=min(100, *map(len, remaining.values())))
            if not batches:
                raise errors.KafkaTimeoutError("no answer to a fetch")
            for partition, batch in batches.items():
                yield from map(to_record, batch)
                remaining[partition] = range(batch[-1].offset + 1, remaining[partition].stop)
                if not remaining[partition]:
                    del remaining[partition]
                    self._reader.pause(partition)

    def delete_before(self, offsets: Offsets) -> None:
        self._admin.delete_records(offsets)

    def close(self) -> None:
        self._reader.close()
        self._admin.close()

    def _create_missing(self) -> None:
        existing = self._admin.list_topics()
        missing = {name: topic for topic in Topic if (name := name_of(topic, self._settings)) not in existing}
        for name, topic in missing.items():
            with suppress(errors.TopicAlreadyExistsError):  # another role was quicker
                self._admin.create_topics({name: self._layout(topic)})
        if missing:
            self._admin.wait_for_topics(list(missing))

    def _layout(self, topic: Topic) -> dict[str, Any]:
        settings = self._settings
        replicas = settings.kafka_replicas or min(3, len(self._admin.describe_cluster()["brokers"]))
        configs = {
            "cleanup.policy": "delete",
            "retention.ms": int(retention_hours(topic, settings) * HOUR_MS),
            # Only closed segments expire, and by default one stays open for a week.
            "segment.ms": HOUR_MS,
            "max.message.bytes": max_message_bytes(topic, settings),
            "min.insync.replicas": 2 if replicas >= 3 else 1,
        }
        return {
            "num_partitions": 1 if topic is Topic.DEAD_LETTERS else settings.kafka_partitions,
            "replication_factor": replicas,
            "configs": {key: str(value) for key, value in configs.items()},
        }
