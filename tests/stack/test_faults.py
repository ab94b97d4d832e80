"""Whatever breaks, every acknowledged trace is counted, once. The tests share one deployment, and leave it whole."""

import os
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from kafka import KafkaProducer, OffsetAndMetadata, TopicPartition

from groundwatch_server.bus import Topic
from tests.stack.deployment import SEND_TOKEN, Deployment
from tests.stack.traffic import PASSAGE, Sender, generation, new_id, question, retrieval
from tests.support.server import run_command
from tests.support.waiting import wait_until

pytestmark = pytest.mark.stack

ROLES = ("collector", "assembler", "scorer", "monitor")
DIE_BEFORE_COMMIT = [sys.executable, str(Path(__file__).with_name("die_before_commit.py"))]


@pytest.fixture(scope="module")
def running(tmp_path_factory, kafka, postgres):
    settings = {"sample_rate": 1, "assembly_batch_seconds": 2, "kafka_session_timeout_seconds": 3}
    with Deployment(tmp_path_factory.mktemp("faults"), kafka, postgres.new_database(), **settings) as deployment:
        roles = dict(zip(ROLES, deployment.start(*ROLES), strict=True))
        yield SimpleNamespace(deployment=deployment, sender=Sender(roles["collector"].url, SEND_TOKEN), **roles)


@pytest.fixture
def deployment(running):
    return running.deployment


@pytest.fixture
def sender(running):
    return running.sender


def assert_none_lost_or_doubled(running):
    running.deployment.assert_counted_once(running.sender.acknowledged, running.monitor)
    assert all(getattr(running, role).answers("/healthz") for role in ROLES)


def wait_for_progress(deployment):
    before = len(deployment.settled())
    wait_until(lambda: len(deployment.settled()) > before, 300, deployment.logs)


@pytest.mark.parametrize(("role", "times"), [("collector", 1), ("assembler", 1), ("scorer", 5), ("monitor", 1)])
def test_sigkill(running, deployment, sender, role, times):
    server = getattr(running, role)
    with sender.steadily():
        for _ in range(times):
            wait_for_progress(deployment)
            server.kill()
            server.start()
        wait_for_progress(deployment)
    assert_none_lost_or_doubled(running)


@pytest.mark.parametrize(("role", "topic"), [("assembler", Topic.SPANS), ("scorer", Topic.TRACES)])
def test_sigkill_between_the_sql_commit_and_the_offset_commit(running, deployment, sender, role, topic):
    getattr(running, role).stop()
    ids = set(sender.ask(20))
    doomed = deployment.launch(role, DIE_BEFORE_COMMIT)
    assert doomed.process.wait(300) == -signal.SIGKILL
    assert ids & (deployment.settled() if role == "scorer" else set(deployment.outcomes()))
    wait_until(lambda: deployment.bus.backlog(topic).records >= len(ids))
    getattr(running, role).start()
    assert_none_lost_or_doubled(running)


def test_a_rebalance_with_traces_half_assembled(running, deployment, sender):
    halves = [new_id() for _ in range(24)]
    sender.send([retrieval(trace_id) for trace_id in halves])
    # Whole traces behind them show that the halves were read, and tempt it to commit past them.
    whole = set(sender.ask(24))
    wait_until(lambda: whole <= set(deployment.outcomes()), 300, deployment.logs)

    (second,) = deployment.start("assembler")
    deployment.wait_for_members(Topic.SPANS, 2)
    assert deployment.bus.backlog(Topic.SPANS).records >= len(halves)
    assert not set(halves) & set(deployment.outcomes())
    sender.send([span for trace_id in halves for span in generation(trace_id)])

    wait_until(lambda: set(halves) <= set(deployment.outcomes()), 300, deployment.logs)
    second.stop()
    assert_none_lost_or_doubled(running)
    assert {running.monitor.trace(trace_id)["trace"]["context"][0]["text"] for trace_id in halves} == {PASSAGE}


def test_a_broker_restart(running, deployment, sender, kafka):
    with sender.steadily():
        wait_for_progress(deployment)
        refusals = sender.refusals
        kafka.stop()
        try:
            wait_until(lambda: sender.refusals > refusals)
            assert running.monitor.metric("groundwatch_bus_up") == 0
            assert running.monitor.metric("groundwatch_traces_total") > 0
        finally:
            kafka.start()
        wait_for_progress(deployment)
    assert_none_lost_or_doubled(running)


def test_a_database_outage_while_a_thousand_traces_arrive_twice(kafka, postgres, postgres_url, tmp_path):
    with Deployment(tmp_path, kafka, postgres_url, sample_rate=0) as deployment:
        collector, *_, monitor = deployment.start(*ROLES)
        sender = Sender(collector.url, SEND_TOKEN)
        deployment.drain(sender.ask(10))
        postgres.stop()
        try:
            spans = [question(new_id()) for _ in range(1000)]
            sender.send(spans)
            sender.send(spans)
            time.sleep(deployment.settings["kafka_session_timeout_seconds"] + 1)
            deployment.wait_for_members(Topic.SPANS, 1)
            assert monitor.http.get("/metrics").status_code == 503
        finally:
            postgres.start()
        deployment.drain(sender.acknowledged)
        assert set(deployment.outcomes()) == sender.acknowledged
        assert monitor.metric("groundwatch_traces_total") == 1010


def test_collectors_start_during_a_database_outage(kafka, postgres, postgres_url, tmp_path):
    with Deployment(tmp_path, kafka, postgres_url, sample_rate=0) as deployment:
        deployment.start("collector", "assembler", "scorer")
        postgres.stop()
        try:
            (right,), (wrong,) = deployment.start("collector"), deployment.start("collector", redaction_key="another")
            kept = Sender(right.url, SEND_TOKEN).ask(5)
            Sender(wrong.url, SEND_TOKEN).ask(3)
        finally:
            postgres.start()
        deployment.drain(kept)
        assert (set(deployment.outcomes()), deployment.bus.backlog(Topic.DEAD_LETTERS).records) == (set(kept), 3)
        assert (wrong.process.wait(60), right.answers("/readyz")) == (1, True)
        assert "redaction key is not the one" in wrong.log()


def test_a_database_crash_under_load(running, deployment, sender, postgres):
    with sender.steadily():
        wait_for_progress(deployment)
        postgres.stop()
        try:
            wait_until(lambda: deployment.bus.backlog(Topic.SPANS).records >= 20)
        finally:
            postgres.start()
        wait_for_progress(deployment)
    assert_none_lost_or_doubled(running)


def test_a_replay_of_both_topics(running, deployment, sender):
    deployment.drain(sender.ask(10))
    judged = running.monitor.metric("groundwatch_judged_total")
    running.assembler.stop()
    running.scorer.stop()
    with deployment.admin() as admin:
        for topic in (Topic.SPANS, Topic.TRACES):
            name = deployment.name(topic)
            starts = {
                TopicPartition(name, n): OffsetAndMetadata(0) for n in range(deployment.settings["kafka_partitions"])
            }

            def rewound(name=name, starts=starts, topic=topic):
                admin.alter_group_offsets(name, starts)  # refused until the group is empty
                return deployment.bus.backlog(topic).records >= len(sender.acknowledged)

            wait_until(rewound)
    running.assembler.start()
    running.scorer.start()
    assert_none_lost_or_doubled(running)
    assert running.monitor.metric("groundwatch_judged_total") == judged


def test_poison_records_are_set_aside_and_block_nothing(running, deployment, sender, kafka):
    poison = [(b"\xff\x00", b"\xff" + os.urandom(99)), (None, b'[{"not": "a span"}]'), (b"a" * 32, b"[" * 100_000)]
    with KafkaProducer(bootstrap_servers=kafka.address) as stranger:
        for topic in (Topic.RAW_SPANS, Topic.SPANS, Topic.TRACES):
            for key, value in poison:
                stranger.send(deployment.name(topic), value, key).get(60)
    sender.ask(20)
    assert_none_lost_or_doubled(running)
    # An id that names no trace needs no keeping; the other two topics' records do.
    wait_until(lambda: running.monitor.metric("groundwatch_dead_letters") == 6)
    assert "6 set aside" in run_command("dead-letters", "list", **deployment.settings).stdout

    assert "Replayed 6 " in run_command("dead-letters", "replay", **deployment.settings).stdout
    assert_none_lost_or_doubled(running)
    wait_until(lambda: running.monitor.metric("groundwatch_dead_letters") == 6)
