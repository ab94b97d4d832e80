"""What the workers assume of a bus, held to both."""

import os
import threading
import time
from contextlib import closing

import pytest

from groundwatch_server.bus import NewRecord, Topic, next_offsets, open_bus
from groundwatch_server.errors import BusUnavailable
from groundwatch_server.settings import load_settings
from groundwatch_server.workers.loop import reading
from tests.support.bus import read
from tests.support.server import run_command
from tests.support.waiting import wait_until


@pytest.fixture(params=["embedded", pytest.param("kafka", marks=pytest.mark.stack)])
def options(request, tmp_path):
    kafka = request.getfixturevalue("kafka").settings() if request.param == "kafka" else {}
    return {"data_dir": tmp_path} | kafka


@pytest.fixture
def settings(options):
    return load_settings(**options)


@pytest.fixture
def bus(settings):
    with closing(open_bus(settings)) as bus:
        yield bus


def drain(bus, topic, count):
    with closing(bus.consumer(topic)) as consumer:
        return read(consumer, count)


def test_a_record_arrives_whole_on_its_own_topic(bus):
    before = time.time()
    bus.publish(Topic.TRACES, [NewRecord("other")])
    bus.publish(Topic.SPANS, [NewRecord("열쇠", b"\x00\xff", {"why": "왜"})])
    (record,) = drain(bus, Topic.SPANS, 1)
    assert (record.key, record.value, record.headers) == ("열쇠", b"\x00\xff", {"why": "왜"})
    assert before - 1 <= record.time <= time.time() + 1
    assert [(r.key, r.value) for r in drain(bus, Topic.TRACES, 1)] == [("other", b"")]


def test_one_key_keeps_its_partition_and_its_order(bus):
    bus.publish(Topic.SPANS, [NewRecord(f"k{n % 7}", b"%d" % n) for n in range(140)])
    records = drain(bus, Topic.SPANS, 140)
    for key in range(7):
        own = [record for record in records if record.key == f"k{key}"]
        assert [int(record.value) for record in own] == list(range(key, 140, 7))
        assert len({record.partition for record in own}) == 1


def test_only_what_was_not_committed_comes_again_after_a_restart(settings):
    with closing(open_bus(settings)) as bus, closing(bus.consumer(Topic.SPANS)) as consumer:
        bus.publish(Topic.SPANS, [NewRecord("k", b"%d" % n) for n in range(5)])
        consumer.commit(next_offsets(read(consumer, 5)[:2]))
    with closing(open_bus(settings)) as bus:
        assert [record.value for record in drain(bus, Topic.SPANS, 3)] == [b"2", b"3", b"4"]


def test_the_backlog_is_what_is_not_committed(bus):
    assert bus.backlog(Topic.SPANS).records == 0
    bus.publish(Topic.SPANS, [NewRecord("k")] * 3)
    with closing(bus.consumer(Topic.SPANS)) as consumer:
        records = read(consumer, 3)
        backlog = bus.backlog(Topic.SPANS)
        assert (backlog.records, backlog.oldest_time) == (3, records[0].time)
        consumer.commit(next_offsets(records))
    backlog = bus.backlog(Topic.SPANS)
    assert (backlog.records, backlog.oldest_time) == (0, None)


def test_a_partition_is_caught_up_only_when_nothing_is_unread(bus):
    bus.publish(Topic.SPANS, [NewRecord("k")] * 2)
    with closing(bus.consumer(Topic.SPANS)) as consumer:
        (first,) = read(consumer, 1)
        assert first.partition not in consumer.caught_up()
        read(consumer, 1)
        wait_until(lambda: first.partition in consumer.caught_up())
        bus.publish(Topic.SPANS, [NewRecord("k")])
        assert first.partition not in consumer.caught_up()


def test_a_pause_loses_no_record(bus):
    with closing(bus.consumer(Topic.SPANS)) as consumer:
        bus.publish(Topic.SPANS, [NewRecord("k", b"1"), NewRecord("k", b"2")])
        consumer.pause(1)  # while it is still joining the group
        assert read(consumer, 1)[0].value == b"1"
        consumer.pause(0.3)
        assert read(consumer, 1)[0].value == b"2"


def test_a_record_of_several_megabytes_passes(bus):
    value = os.urandom(12 * 2**20)
    bus.publish(Topic.SPANS, [NewRecord("k", value)])
    assert drain(bus, Topic.SPANS, 1)[0].value == value


def test_a_dead_letter_says_where_it_came_from_and_can_be_erased(bus):
    bus.publish(Topic.SPANS, [NewRecord("k", b"erase"), NewRecord("k", b"keep")])
    with reading(bus, Topic.SPANS, threading.Event()) as reader:
        records = read(reader.consumer, 2)
        for record in records:
            reader.set_aside(record, "unreadable")
    last_set_aside = drain(bus, Topic.DEAD_LETTERS, 2)[1].time

    assert bus.erase_dead_letters(lambda record: record.value == b"erase") == 1
    assert bus.erase_dead_letters(lambda record: record.value == b"erase") == 0
    assert bus.backlog(Topic.DEAD_LETTERS).records == 1
    (letter,) = drain(bus, Topic.DEAD_LETTERS, 1)
    origin = {"topic": "spans", "partition": str(records[1].partition), "offset": str(records[1].offset)}
    assert (letter.value, letter.headers) == (b"keep", origin | {"reason": "unreadable"})
    assert letter.time == last_set_aside


def test_dead_letters_are_listed_without_their_text_and_replayed_once(bus, options):
    origin = {"topic": "spans", "partition": "2", "offset": "17", "reason": "not JSON"}
    bus.publish(Topic.DEAD_LETTERS, [NewRecord("abc", b"private words", {"own": "header", **origin})])
    (options["data_dir"] / "groundwatch.db").touch()

    listed = run_command("dead-letters", "list", **options)
    assert "spans[2] at 17  13 B  not JSON" in listed.stdout, listed.stderr
    assert "private" not in listed.stdout
    assert "Replayed 1 " in run_command("dead-letters", "replay", **options).stdout

    assert (bus.backlog(Topic.DEAD_LETTERS).records, bus.backlog(Topic.SPANS).records) == (0, 1)
    (record,) = drain(bus, Topic.SPANS, 1)
    assert (record.key, record.value, record.headers) == ("abc", b"private words", {"own": "header"})


def test_a_dead_letter_of_the_raw_topic_is_replayed_from_there_while_it_lasts(bus, options):
    bus.publish(Topic.RAW_SPANS, [NewRecord("k", b"unredacted")])
    (record,) = drain(bus, Topic.RAW_SPANS, 1)
    origin = {"topic": "raw-spans", "partition": str(record.partition), "reason": "too large"}
    pointers = [NewRecord("", b"", origin | {"offset": str(offset)}) for offset in (record.offset, record.offset - 1)]
    bus.publish(Topic.DEAD_LETTERS, pointers)
    (options["data_dir"] / "groundwatch.db").touch()

    output = run_command("dead-letters", "replay", **options).stdout
    assert output.startswith("Replayed 1 to their topics.\nRemoved 1 whose spans have expired")
    assert [record.value for record in drain(bus, Topic.RAW_SPANS, 2)] == [b"unredacted"] * 2


def test_a_full_embedded_bus_refuses_spans_until_it_drains(tmp_path):
    with closing(open_bus(load_settings(data_dir=tmp_path, bus_max_megabytes=1))) as bus:
        bus.publish(Topic.SPANS, [NewRecord("k", bytes(2**20))])
        with pytest.raises(BusUnavailable, match="full"):
            bus.publish(Topic.SPANS, [NewRecord("k")])
        bus.publish(Topic.TRACES, [NewRecord("the assembler can still work")])
        consumer = bus.consumer(Topic.SPANS)
        consumer.commit(next_offsets(read(consumer, 1)))
        bus.publish(Topic.SPANS, [NewRecord("k")])
