"""What only Kafka does: groups, security, topic settings and outages."""

import os
import threading
import time
from contextlib import closing

import pytest
from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.admin import ConfigResource

from groundwatch_server.bus import MessageTooLarge, NewRecord, Topic, next_offsets, open_bus
from groundwatch_server.errors import BusUnavailable
from groundwatch_server.settings import load_settings
from tests.support.bus import read
from tests.support.server import free_port
from tests.support.waiting import wait_until

pytestmark = pytest.mark.stack

SPREAD = [NewRecord(f"key-{number}", b"x") for number in range(40)]
HOUR_MS = 3_600_000


def connected(options):
    return closing(open_bus(load_settings(**options)))


def test_topics_are_created_with_their_partitions_and_retention(kafka):
    options = kafka.settings(retention_days=2)
    with connected(options) as bus, KafkaAdminClient(bootstrap_servers=kafka.address) as admin:
        bus.check()
        names = [f"{options['kafka_prefix']}.{topic}" for topic in Topic]
        partitions = {topic["name"]: len(topic["partitions"]) for topic in admin.describe_topics(names)}
        configs = admin.describe_configs([ConfigResource("TOPIC", name) for name in names])["topic"]
    assert [partitions[name] for name in names] == [4, 4, 4, 1]
    assert [int(configs[name]["retention.ms"]["value"]) / HOUR_MS for name in names] == [24, 48, 48, 48]


def test_a_rebalance_revokes_only_what_moved_and_loses_nothing(kafka):
    with connected(kafka.settings()) as bus, closing(bus.consumer(Topic.SPANS)) as first:
        bus.publish(Topic.SPANS, SPREAD)
        held = read(first, len(SPREAD))
        first.take_revoked()
        again, revoked = [], set()
        with closing(bus.consumer(Topic.SPANS)) as second:

            def handed_over():
                again.extend(first.poll(100, 0.1) + second.poll(100, 0.1))
                revoked.update(first.take_revoked())
                return revoked and {r.key for r in held if r.partition in revoked} <= {r.key for r in again}

            wait_until(handed_over)
            assert {record.partition for record in again} == revoked

            first.commit(next_offsets(held))
            assert bus.backlog(Topic.SPANS).records == sum(record.partition in revoked for record in held)


def test_a_partition_that_left_and_came_back_is_committed_again(kafka):
    with connected(kafka.settings()) as bus, closing(bus.consumer(Topic.SPANS)) as first:
        wait_until(lambda: first.poll(1, 0.1) or len(first.caught_up()) == 4)
        with closing(bus.consumer(Topic.SPANS)) as second:
            wait_until(lambda: first.poll(1, 0.1) or second.poll(1, 0.1) or len(second.caught_up()) == 2)
        bus.publish(Topic.SPANS, SPREAD)
        first.commit(next_offsets(read(first, len(SPREAD))))
        assert bus.backlog(Topic.SPANS).records == 0


def test_a_worker_that_is_busy_between_short_polls_still_joins(kafka):
    with connected(kafka.settings()) as bus, closing(bus.consumer(Topic.SPANS)) as consumer:
        bus.publish(Topic.SPANS, SPREAD)
        wait_until(lambda: time.sleep(0.2) or consumer.poll(1, 0))


def test_a_pause_longer_than_the_session_keeps_the_partitions(kafka):
    with connected(kafka.settings()) as bus, closing(bus.consumer(Topic.SPANS)) as one:
        bus.publish(Topic.SPANS, SPREAD)
        before = read(one, 10)
        one.pause(7)
        assert {record.key for record in before + read(one, 30)} == {message.key for message in SPREAD}
        assert one.take_revoked() == set()


def test_a_record_over_the_limit_is_refused_and_blocks_nothing(kafka):
    options = kafka.settings(kafka_max_message_megabytes=1)
    with connected(options) as bus, connected(options | {"kafka_max_message_megabytes": 8}) as above_the_topics_limit:
        for sender in (bus, above_the_topics_limit):
            with pytest.raises(MessageTooLarge, match="kafka_max_message_megabytes"):
                sender.publish(Topic.SPANS, [NewRecord("k", os.urandom(2 * 2**20))])
            sender.publish(Topic.SPANS, [NewRecord("k", b"small")])
        assert bus.backlog(Topic.SPANS).records == 2


def test_erased_dead_letters_are_gone_from_the_log_replayed_ones_too(kafka):
    options = kafka.settings()
    with connected(options) as bus:
        bus.publish(Topic.DEAD_LETTERS, [NewRecord("k", value) for value in (b"replayed", b"erase", b"keep")])
        with closing(bus.consumer(Topic.DEAD_LETTERS)) as consumer:
            consumer.commit(next_offsets(read(consumer, 1)))
        bus.erase_dead_letters(lambda record: record.value == b"erase")
    with KafkaConsumer(bootstrap_servers=kafka.address, auto_offset_reset="earliest") as outsider:
        outsider.assign([TopicPartition(f"{options['kafka_prefix']}.dead-letters", 0)])
        (records,) = wait_until(lambda: outsider.poll(200)).values()
    assert [record.value for record in records] == [b"keep"]


def sasl(kafka):
    user = {"kafka_sasl": "SCRAM-SHA-512", "kafka_username": "watcher", "kafka_password": "test-password"}
    return kafka.settings(kafka_brokers=kafka.sasl_address, kafka_tls=True, kafka_ca_file=kafka.certificate, **user)


def mutual_tls(kafka):
    own = {"kafka_certificate_file": kafka.certificate, "kafka_key_file": kafka.key}
    return kafka.settings(kafka_brokers=kafka.tls_address, kafka_tls=True, kafka_ca_file=kafka.certificate, **own)


@pytest.mark.parametrize("secured", [sasl, mutual_tls])
def test_a_secured_broker(kafka, secured):
    with connected(secured(kafka)) as bus, closing(bus.consumer(Topic.SPANS)) as consumer:
        bus.publish(Topic.SPANS, [NewRecord("k", b"hello")])
        assert read(consumer, 1)[0].value == b"hello"


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [({"kafka_password": "mistyped"}, "(?i)authentication"), ({"kafka_ca_file": None}, "certificate verify failed")],
)
def test_a_refused_connection_names_its_cause(kafka, mistake, cause):
    with connected(sasl(kafka) | mistake) as bus, pytest.raises(BusUnavailable, match=cause):
        bus.check()


def test_an_absent_broker_is_an_outage_that_leaves_no_thread_behind():
    threads = set(threading.enumerate())
    with connected({"kafka_brokers": f"127.0.0.1:{free_port()}"}) as bus, pytest.raises(BusUnavailable):
        bus.publish(Topic.SPANS, SPREAD)
    wait_until(lambda: set(threading.enumerate()) <= threads, timeout_seconds=10)
