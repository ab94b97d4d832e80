"""The workers' loops, on the embedded bus."""

import threading
from contextlib import closing, contextmanager
from functools import partial
from unittest import mock

import pytest

from groundwatch_server.bus import NewRecord, Topic
from groundwatch_server.errors import StoreUnavailable, UserError
from groundwatch_server.receiver.raw_topic import read_raw_topic
from groundwatch_server.receiver.receiver import Receiver
from groundwatch_server.runtime import Runtime
from groundwatch_server.settings import load_settings
from groundwatch_server.store import counts, open_store, traces
from groundwatch_server.workers.assembler import run_assembler
from groundwatch_server.workers.scorer import run_scorer
from tests.collector.stacks import OpenInference, as_json, records
from tests.support.server import free_port, run_command, store_of
from tests.support.stored import a_trace, admit
from tests.support.waiting import wait_until


@contextmanager
def running(runtime, worker, **settings):
    runtime.settings = runtime.settings.model_copy(update={"assembly_quiet_seconds": 0.1} | settings)
    thread = threading.Thread(target=worker, args=[runtime])
    thread.start()
    try:
        yield
    finally:
        runtime.stop.set()
        thread.join()
        runtime.stop.clear()


def on_topic(runtime, topic):
    with closing(runtime.bus.consumer(topic)) as consumer:
        return consumer.poll(1000, 0)


def publish(runtime, spans):
    runtime.bus.publish(Topic.SPANS, [NewRecord(*record) for record in records(spans)])


def test_a_poison_record_blocks_nothing(runtime):
    stack = OpenInference().ask()
    runtime.bus.publish(Topic.SPANS, [NewRecord("ab" * 16, b"\xff"), NewRecord("no id", records(stack.spans)[0][1])])
    publish(runtime, stack.spans)
    with running(runtime, run_assembler):
        wait_until(lambda: not runtime.bus.backlog(Topic.SPANS).records)
    assert [record.key for record in on_topic(runtime, Topic.TRACES)] == [stack.trace_id]
    assert [record.key for record in on_topic(runtime, Topic.DEAD_LETTERS)] == ["ab" * 16, "no id"]


def test_past_its_memory_the_assembler_counts_the_oldest_as_they_stand(runtime):
    unanswered = [OpenInference().ask(documents={"manual": "A long manual. " * 20_000}) for _ in range(5)]
    for stack in unanswered:
        publish(runtime, stack.spans[:1])
    with running(runtime, run_assembler, assembly_max_megabytes=1):
        wait_until(lambda: runtime.bus.backlog(Topic.SPANS).records == 3)
    with runtime.store.read() as db:
        closed = [(entry.id, entry.reason) for entry in traces.entries(db)]
        assert counts.read_pipeline(db)["closed_early", ""] == 2
    assert closed == [(stack.trace_id, "incomplete") for stack in unanswered[:2]]


def test_the_raw_topic_is_redacted_on_its_way_and_its_dead_letters_hold_no_text(runtime):
    stacks = [OpenInference().ask(question="Is 010-2345-6789 the desk?") for _ in range(2)]
    values = [stacks[0].request().SerializeToString(), b"call 010-2345-6789", as_json(stacks[1].request())]
    runtime.bus.publish(Topic.RAW_SPANS, [NewRecord("", value) for value in values])
    with running(runtime, partial(read_raw_topic, Receiver(runtime))):
        wait_until(lambda: not runtime.bus.backlog(Topic.RAW_SPANS).records)
    forwarded, (letter,) = on_topic(runtime, Topic.SPANS), on_topic(runtime, Topic.DEAD_LETTERS)
    assert [record.key for record in forwarded] == [stack.trace_id for stack in stacks]
    assert not any(b"010-2345" in record.value for record in [*forwarded, letter])
    assert letter.headers["offset"] == "2"


def test_a_queued_trace_that_turned_out_unscorable_gets_no_verdict(runtime, scorer):
    """As when its id was queued, and then a better record showed that the answer was cut off."""
    admit(runtime.store, a_trace(), reason="answer_cut_off", detail="the answer reached the model's token limit")
    runtime.bus.publish(Topic.TRACES, [NewRecord("t1")])
    runtime.scorer = lambda: scorer
    with running(runtime, run_scorer):
        wait_until(lambda: not runtime.bus.backlog(Topic.TRACES).records)
    with runtime.store.read() as db:
        assert traces.get(db, "t1").score.reason == "answer_cut_off"


def without_database(runtime, **given):
    settings = load_settings(database_url=f"postgresql://me@127.0.0.1:{free_port()}/db", **given)
    return Receiver(Runtime(settings, open_store(settings, migrate=False), runtime.bus))


def test_spans_taken_while_the_database_was_down_are_set_aside_if_their_key_was_wrong(runtime):
    where = store_of(runtime.settings)
    runtime.settings = load_settings(redaction_key="right")
    Receiver(runtime)
    stacks = {key: OpenInference().ask() for key in ("wrong", "right")}
    for key, stack in stacks.items():
        without_database(runtime, redaction_key=key).receive(stack.request())
    with running(runtime, run_assembler):
        wait_until(lambda: not runtime.bus.backlog(Topic.SPANS).records)
    assert [record.key for record in on_topic(runtime, Topic.TRACES)] == [stacks["right"].trace_id]
    assert [record.key for record in on_topic(runtime, Topic.DEAD_LETTERS)] == [stacks["wrong"].trace_id]

    for flags, stored in (([], False), (["--any-key"], True)):
        assert "Replayed 1 " in run_command("dead-letters", "replay", *flags, **where).stdout
        with running(runtime, run_assembler):
            wait_until(lambda: not runtime.bus.backlog(Topic.SPANS).records)
        with runtime.store.read() as db:
            assert bool(traces.get(db, stacks["wrong"].trace_id)) == stored


def test_a_collector_with_a_wrong_key_leaves_the_raw_topic_unread(runtime):
    Receiver(Runtime(load_settings(redaction_key="right"), runtime.store, runtime.bus))
    runtime.bus.publish(Topic.RAW_SPANS, [NewRecord("", OpenInference().ask().request().SerializeToString())])
    with mock.patch.object(runtime.store, "migrate", side_effect=StoreUnavailable("down")):
        receiver = Receiver(Runtime(load_settings(redaction_key="wrong"), runtime.store, runtime.bus))
    runtime.stop.set()
    with pytest.raises(UserError, match="redaction key is not the one"):
        read_raw_topic(receiver, runtime)
    assert (runtime.bus.backlog(Topic.RAW_SPANS).records, runtime.bus.backlog(Topic.SPANS).records) == (1, 0)


def test_a_collector_whose_key_is_only_in_a_file_needs_the_database_to_start(runtime, tmp_path):
    with pytest.raises(StoreUnavailable):
        without_database(runtime, data_dir=tmp_path / "fresh")
