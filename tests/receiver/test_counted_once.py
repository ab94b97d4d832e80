"""One question is one row, in whatever order and form its spans reach the store."""

import itertools
import json
import time

import pytest

from groundwatch.wire import TRACE_ATTRIBUTE
from groundwatch_server.store import counts, erasure, intake, outcomes, traces
from tests.collector.stacks import (
    ANSWER,
    QUESTION,
    START_NANOSECONDS,
    GenAI,
    OpenInference,
    Stack,
    only_question,
    questions,
)
from tests.support.stored import a_score, a_trace, admit

TRACE_ID = "ab" * 16
RECORD = {"query": QUESTION, "answer": ANSWER, "context": [{"id": "from-sdk", "text": "Three weeks."}]}


def store_all(store, *batches):
    for batch in batches:
        now = time.time()
        with store.write() as db:
            intake.admit(db, [intake.Arrival.of(question, now) for question in batch], max_variants=20)
    with store.read() as db:
        return traces.load(db)


def from_sdk(trace_id=None, start=START_NANOSECONDS, **fields):
    stack = Stack({"service.name": "named-in-init"}, trace_id=trace_id, start=start - 10**8)
    with stack.span({TRACE_ATTRIBUTE: json.dumps(RECORD | fields)}):
        stack.now += 10**9
    return only_question(stack)


def part_of(stack, chosen):
    return questions(type("Part", (), {"spans": [stack.spans[number] for number in chosen]}))


def orders(one, other):
    return [([one], [other]), ([other], [one]), ([one, other],), ([other, one],)]


@pytest.mark.parametrize("order", range(4))
@pytest.mark.parametrize("same_trace", [True, False])
def test_the_sdks_record_wins_in_either_order(store, same_trace, order):
    other = only_question(OpenInference(trace_id=TRACE_ID).ask())
    own = from_sdk(TRACE_ID if same_trace else None)
    (stored,) = store_all(store, *orders(own, other)[order], [other], [own])
    assert stored.trace == own.trace
    assert (stored.entry.id, stored.entry.service) == (own.trace.id, "named-in-init")


def test_the_sdks_record_after_the_verdict_changes_no_count(store):
    (first,) = store_all(store, questions(OpenInference(trace_id=TRACE_ID).ask()))
    with store.write() as db:
        outcomes.settle(db, [outcomes.Judged(first.entry, first.trace, a_score(TRACE_ID))])
    (stored,) = store_all(store, [from_sdk(TRACE_ID)])
    assert stored.trace.context[0].id == "from-sdk"
    with store.read() as db:
        assert counts.read_outcomes(db, counts.BucketSize.LIVE_TOTAL, ["outcome"]) == {("scored",): 1}


def test_an_unscorable_record_after_the_verdict_says_why_it_has_no_score(store):
    (first,) = store_all(store, questions(OpenInference(trace_id=TRACE_ID).ask()))
    with store.write() as db:
        outcomes.settle(db, [outcomes.Judged(first.entry, first.trace, a_score(TRACE_ID))])
    (stored,) = store_all(store, [from_sdk(TRACE_ID, context=None)])
    assert (stored.entry.outcome, stored.score.reason) == ("scored", "context_not_captured")


def test_a_trace_superseded_while_it_is_judged_waits_for_a_score_of_its_new_text(store):
    (old,) = store_all(store, questions(OpenInference(trace_id=TRACE_ID).ask()))
    with store.write() as db:
        queued_again = intake.admit(db, [intake.Arrival.of(from_sdk(TRACE_ID), time.time())], max_variants=20)
    with store.write() as db:
        assert outcomes.settle(db, [outcomes.Judged(old.entry, old.trace, a_score(TRACE_ID, failed=1))]) == []
        (new,) = traces.load(db)
        assert ([new.entry], new.score) == (queued_again, None)
        outcomes.settle(db, [outcomes.Judged(new.entry, new.trace, a_score(TRACE_ID))])
        totals = counts.read_counts(db, counts.BucketSize.LIVE_TOTAL, ["service"])
    assert {key: (sums.scored, sums.failed) for key, sums in totals.items()} == {("named-in-init",): (1, 0)}


def test_a_trace_superseded_while_it_is_rescored_keeps_no_score_of_its_old_text(store):
    (old,) = store_all(store, questions(OpenInference(trace_id=TRACE_ID).ask()))
    with store.write() as db:
        (entry,) = outcomes.settle(db, [outcomes.Judged(old.entry, old.trace, a_score(TRACE_ID))])
    store_all(store, [from_sdk(TRACE_ID)])
    with store.write() as db:
        outcomes.rescore(db, [outcomes.Judged(entry, old.trace, a_score(TRACE_ID, judge="j2"))])
        assert traces.get(db, TRACE_ID).score is None


def test_a_trace_superseded_while_it_is_sampled_out_counts_under_its_new_service(store):
    (old,) = store_all(store, questions(OpenInference(trace_id=TRACE_ID).ask()))
    store_all(store, [from_sdk(TRACE_ID)])
    with store.write() as db:
        outcomes.settle(db, sampled_out=[old.entry])
        assert counts.read_outcomes(db, counts.BucketSize.LIVE_TOTAL, ["service"]) == {("named-in-init",): 1}


def test_the_sdks_record_brings_no_forgotten_text_back(store):
    store_all(store, questions(OpenInference().ask(extra={"user.id": "u1"})))
    with store.write() as db:
        erasure.forget(db, "user", "u1", time.time())
    assert [stored.trace for stored in store_all(store, [from_sdk()])] == [None]


def test_spans_without_content_beside_the_sdk_are_not_a_second_question(store):
    stack = GenAI(trace_id=TRACE_ID)
    with stack.span({"gen_ai.operation.name": "chat"}):
        pass
    assert [stored.entry.reason for stored in store_all(store, [from_sdk(TRACE_ID)], questions(stack))] == [None]


@pytest.mark.parametrize("order", range(4))
def test_a_call_repeated_in_a_trace_of_its_own_counts_once(store, order):
    whole, echo = OpenInference().ask(), OpenInference(start=START_NANOSECONDS + 3 * 10**7)
    echo.call()
    (stored,) = store_all(store, *orders(only_question(whole), only_question(echo))[order])
    assert stored.entry.id == whole.trace_id


def test_equal_questions_in_traces_of_their_own_all_count(store):
    lone = OpenInference(start=START_NANOSECONDS + 60 * 10**9)
    lone.call()
    asked = [*(only_question(OpenInference().ask()) for _ in range(2)), only_question(lone)]
    asked += [from_sdk(start=START_NANOSECONDS - 60 * 10**9) for _ in range(2)]
    assert len(store_all(store, asked[::2], asked[1::2])) == 5


def test_later_questions_of_a_trace_get_a_suffix_and_survive_a_replay(store):
    stack = OpenInference()
    with stack.span():
        stack.ask().ask("Are there fines?", answer="Yes, for each day [3].")
    one, two = questions(stack)
    stored = store_all(store, [one, two], [two], [two, one])
    assert [item.entry.id for item in stored] == [stack.trace_id, f"{stack.trace_id}-{two.origin.span_id}"]


def test_a_question_asked_again_later_in_a_session_counts_again(store):
    asked = [OpenInference(trace_id=TRACE_ID, start=START_NANOSECONDS + n * 30 * 10**9).ask() for n in range(2)]
    assert len(store_all(store, *map(questions, asked))) == 2


def test_a_question_that_failed_beside_another_hides_neither(store):
    stack = OpenInference()
    with stack.span():
        stack.ask("Are there fines?", answer=None, failed=True)
        stack.now -= 4 * 10**7
        stack.ask()
    assert [stored.entry.reason for stored in store_all(store, questions(stack))] == ["request_failed", None]


def test_each_of_the_sdks_questions_in_one_trace_counts(store):
    asked = [from_sdk(TRACE_ID) for _ in range(3)]
    assert len(store_all(store, asked[:2], asked)) == 3


@pytest.mark.parametrize(
    "first", [list(chosen) for n in (1, 2, 3, 4) for chosen in itertools.combinations(range(4), n)], ids=str
)
def test_a_trace_that_closed_in_two_parts_counts_once(store, first):
    stack = OpenInference()
    with stack.chain():
        stack.call([("system", "Rewrite it."), ("user", QUESTION)], "loan period and renewals")
        stack.search()
        stack.call()
    rest = [number for number in range(4) if number not in first]
    assert len(store_all(store, part_of(stack, first), part_of(stack, rest), questions(stack))) == 1


def test_a_draft_and_its_late_refinement_count_once(store):
    stack = OpenInference()
    with stack.span():
        stack.call(answer="A first draft of it.")
        stack.call()
    assert len(store_all(store, part_of(stack, [0]), part_of(stack, [1]))) == 1


def test_names_are_made_fit_for_labels_and_sql(store):
    (entry,) = admit(store, a_trace(service="bot\0" + "x" * 5000, user_id="u\0" * 5000))
    assert entry.service == "bot" + "x" * 196
