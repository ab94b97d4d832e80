import time
from datetime import UTC, datetime, timedelta

import pytest

from groundwatch_server.bus import NewRecord, Topic
from groundwatch_server.forgetting import forget
from groundwatch_server.redaction_key import open_redactor
from groundwatch_server.store import erasure, outcomes, traces
from groundwatch_server.store.counts import BucketSize, read_counts
from groundwatch_server.workers.expiry import expire, requeue_stranded
from tests.support.stored import a_score, a_trace, admit, store_scored


def with_text(store, *ids):
    with store.read() as db:
        stored = [traces.get(db, trace_id) for trace_id in ids]
    assert all(not (item.score and item.score.scored) for item in stored if item.trace is None)
    return [item.entry.id for item in stored if item.trace]


def checked(store):
    with store.read() as db:
        return read_counts(db, BucketSize.DAY, [])[()].checked


def on_disk(settings, text):
    return any(text.encode() in path.read_bytes() for path in settings.data_dir.iterdir())


def test_old_text_expires_but_counts_and_reviewed_traces_stay(runtime):
    store = runtime.store
    for name, days in (("old", 31), ("reviewed", 31), ("new", 29)):
        trace = a_trace(name, answer=f"{name} words", time=datetime.now(UTC) - timedelta(days=days))
        entry = store_scored(store, trace, a_score(name))
        if name == "reviewed":
            with store.write() as db:
                erasure.keep(db, entry.seq)

    assert expire(runtime, time.time()) == 1
    assert with_text(store, "old", "reviewed", "new") == ["reviewed", "new"]
    assert checked(store) == 6
    assert not on_disk(runtime.settings, "old words")


@pytest.mark.parametrize("subject", [{"trace": ["mine"]}, {"session": ["s-1"]}, {"user": ["u1@example.com"]}])
def test_forget_erases_one_subject_and_a_replay_cannot_bring_it_back(runtime, subject):
    store = runtime.store
    mine = a_trace("mine", answer="private words", session_id="s-1", user_id="u1@example.com")
    mine = open_redactor(runtime.settings, store).trace(mine)
    store_scored(store, mine, a_score("mine"))
    store_scored(store, a_trace("theirs", session_id="s-10", user_id="u2"), a_score("theirs"))
    runtime.bus.publish(Topic.DEAD_LETTERS, [NewRecord("mine", b"private words"), NewRecord("theirs", b'"s-10"')])

    assert forget(runtime, subject) == (1, 1)
    assert admit(store, mine) == []
    assert with_text(store, "mine", "theirs") == ["theirs"]
    assert checked(store) == 4
    assert not on_disk(runtime.settings, "private words")


def test_forget_reaches_traces_on_their_way_but_not_later_questions(runtime):
    store = runtime.store
    being_scored = a_trace("being-scored", user_id="u")
    (entry,) = admit(store, being_scored)
    before = time.time()
    forget(runtime, {"user": ["u"]})

    with store.write() as db:
        outcomes.settle(db, [outcomes.Judged(entry, being_scored, a_score("being-scored"))])
    admit(store, a_trace("queued", query="queued?", user_id="u"), received_at=before)
    admit(store, a_trace("later", query="later?", user_id="u"), received_at=time.time() + 1)
    assert with_text(store, "being-scored", "queued", "later") == ["later"]


def test_a_waiting_trace_that_the_bus_lost_is_queued_again(runtime):
    admit(runtime.store, a_trace("lost"), received_at=time.time() - 3600)
    admit(runtime.store, a_trace("just-stored", query="another?"))
    for _ in range(2):
        requeue_stranded(runtime, time.time())
    assert [record.key for record in runtime.bus.consumer(Topic.TRACES).poll(10, 0)] == ["lost"]
