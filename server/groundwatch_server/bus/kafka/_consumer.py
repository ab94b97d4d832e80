"""A member of a topic's consumer group."""

import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import CommitFailedError, KafkaError, RebalanceInProgressError

from groundwatch_server.bus.base import Record, Topic
from groundwatch_server.bus.kafka._clients import TIMEOUT_MS, Cluster, Reconnecting
from groundwatch_server.bus.kafka._topics import Topics, name_of, to_record
from groundwatch_server.errors import BusUnavailable
from groundwatch_server.settings import Settings


class Ownership(ConsumerRebalanceListener):  # type: ignore[misc]
    """Called on kafka-python's network thread, where nothing may block or commit, so it only takes notes.

    Each rebalance revokes every partition, yet one that comes straight back keeps its position and delivers nothing
    again. So only a partition that stays away counts as revoked, or the worker would drop spans for good.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.owned: set[int] = set()
        self._revoked: set[int] = set()
        self.rebalancing = True

    def on_partitions_revoked(self, _partitions: Iterable[TopicPartition]) -> None:
        self.rebalancing = True

    def on_partitions_lost(self, _partitions: Iterable[TopicPartition]) -> None:
        self._own(set(), rebalancing=True)

    def on_partitions_assigned(self, partitions: Iterable[TopicPartition]) -> None:
        self._own({partition.partition for partition in partitions}, rebalancing=False)

    def settled(self) -> set[int]:
        """Ours, with no change that the worker has yet to hear of."""
        with self._lock:
            return set() if self.rebalancing else self.owned - self._revoked

    def take_revoked(self) -> set[int]:
        with self._lock:
            revoked, self._revoked = self._revoked, set()
        return revoked

    def _own(self, partitions: set[int], rebalancing: bool) -> None:
        with self._lock:
            self._revoked |= self.owned - partitions
            self.owned = partitions
            self.rebalancing = rebalancing


class GroupConsumer:
    def __init__(self, cluster: Cluster, topics: Reconnecting[Topics], topic: Topic, settings: Settings) -> None:
        self._cluster = cluster
        self._topics = topics
        self._topic = topic
        self._name = name_of(topic, settings)
        self._session_ms = int(settings.kafka_session_timeout_seconds * 1000)
        self._ownership = Ownership()
        self._done: dict[int, int] = {}
        """Finished, and not yet known to be committed."""

    @cached_property
    def _client(self) -> Any:
        with self._topics.exclusive():  # the topic exists after this
            pass
        client = self._cluster.connect(
            KafkaConsumer,
            group_id=self._name,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            allow_auto_create_topics=False,
            session_timeout_ms=self._session_ms,
            heartbeat_interval_ms=min(3000, self._session_ms // 4),
            # All that a backlog can add to our memory. A larger record still comes through, alone.
            fetch_max_bytes=2 * 2**20,
            max_partition_fetch_bytes=256 * 2**10,
            metrics_enabled=False,
        )
        client.subscribe([self._name], listener=self._ownership)
        return client

    def poll(self, max_records: int, timeout_seconds: float) -> list[Record]:
        with self._cluster.outages():
            if not self._ownership.rebalancing:
                self.commit({})
            batches = self._poll(max_records, timeout_seconds)
        return [to_record(raw) for batch in batches.values() for raw in batch]

    def _poll(self, max_records: int, timeout_seconds: float) -> dict[TopicPartition, list[Any]]:
        """kafka-python 3.0 loses a join that outlasts the poll which began it: the member then starts over, or waits
        for ever with no partitions. So a join is asked for until it is done, and given time of its own.
        """
        coordinator = self._client._coordinator
        if self._ownership.rebalancing:
            coordinator.request_rejoin()
        if coordinator.need_rejoin() and not coordinator.ensure_active_group(timeout_ms=TIMEOUT_MS):
            return {}
        return dict(self._client.poll(timeout_seconds * 1000, max_records))

    def commit(self, next_offsets: Mapping[int, int]) -> None:
        owned = self._ownership.owned
        self._done = {number: offset for number, offset in {**self._done, **next_offsets}.items() if number in owned}
        if not self._done:
            return
        offsets = {TopicPartition(self._name, n): OffsetAndMetadata(offset) for n, offset in self._done.items()}
        # During a rebalance the broker refuses; a poll commits afterwards for the partitions that we keep.
        with self._cluster.outages(), suppress(CommitFailedError, RebalanceInProgressError):
            self._client.commit(offsets, timeout_ms=TIMEOUT_MS)
            self._done = {}

    def take_revoked(self) -> set[int]:
        return self._ownership.take_revoked()

    def caught_up(self) -> set[int]:
        if not self._ownership.settled():
            return set()
        # The ends are asked for afresh: the client's own are as old as its last fetch, and outlive an outage.
        try:
            with self._topics.exclusive() as topics:
                ends = topics.ends(self._topic)
            positions = {partition: self._client.position(partition, 0) for partition in self._client.assignment()}
        except (BusUnavailable, KafkaError):
            return set()
        reached = {partition.partition for partition, end in ends.items() if positions.get(partition) == end}
        return reached & self._ownership.settled()

    def pause(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        with suppress(BusUnavailable, KafkaError):
            client = self._client
            try:
                while (left := deadline - time.monotonic()) > 0:
                    client.pause(*client.assignment())
                    # A partition that is assigned during the poll is not paused yet.
                    for partition, batch in self._poll(1, left).items():
                        client.seek(partition, batch[0].offset)
            finally:
                client.resume(*client.paused())
        time.sleep(max(0, deadline - time.monotonic()))

    def close(self) -> None:
        if "_client" in vars(self):
            with suppress(KafkaError):
                self._client.close(autocommit=False, timeout_ms=TIMEOUT_MS)
