import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch.wire import TRACE_ATTRIBUTE
from groundwatch_collector import reading, spans
from groundwatch_collector.assembly import Assembler
from groundwatch_collector.limits import Limits, Waits
from groundwatch_collector.reasons import Reason
from tests.collector.stacks import ANSWER, QUESTION, STACKS, OpenInference, Stack, only_question, records

WAITS = Waits()


class Partition:
    def __init__(self, limits=None):
        self.assembler = Assembler(limits or Limits(), WAITS)
        self.offset = 0
        self.closed = []

    def send(self, sent, at=0):
        for key, record in records(sent):
            self.closed += [*self.assembler.add(key, record, self.offset, at), *self.assembler.advance()]
            self.offset += 1
        return self.questions

    def wait(self, seconds):
        self.closed += self.assembler.advance(seconds)
        return self.questions

    @property
    def questions(self):
        return [question for closed in self.closed for question in closed.questions]


def with_rewrite(kind):
    stack = kind()
    with stack.chain():
        with stack.span():
            stack.call([("system", "Rewrite it."), ("user", QUESTION)], "loan period and renewals")
            stack.search(query="loan period and renewals")
        stack.call()
    return stack


@given(st.sampled_from(STACKS), st.data())
def test_split_shuffled_and_repeated_spans_give_the_same_trace(kind, data):
    stack, partition = with_rewrite(kind), Partition()
    repeats = data.draw(st.lists(st.sampled_from(stack.spans), max_size=4))
    for number, span in enumerate(data.draw(st.permutations(stack.spans + repeats))):
        partition.send([span], at=number * 0.2)
    assert partition.wait(WAITS.incomplete) == [only_question(stack)]


@pytest.mark.parametrize("kind", STACKS)
def test_a_complete_trace_closes_promptly(kind):
    partition = Partition()
    assert not partition.send(kind().ask().spans)
    assert len(partition.wait(WAITS.complete)) == 1
    assert (partition.assembler.held_bytes, partition.assembler.first_open_offset) == (0, None)


@pytest.mark.parametrize("kind", STACKS)
def test_a_trace_whose_root_never_comes_closes_after_a_batch_or_two(kind):
    partition = Partition()
    partition.send(kind().ask().spans[:-1])
    assert not partition.wait(WAITS.plausible - 1)
    (question,) = partition.wait(2)
    assert (question.reason, question.trace.query, question.trace.answer) == (None, QUESTION, ANSWER)


@pytest.mark.parametrize("kind", STACKS)
def test_an_answer_five_minutes_late_still_joins_its_trace(kind):
    stack, partition = with_rewrite(kind), Partition()
    *before, call, root = stack.spans
    partition.send([*before, root])
    assert not partition.wait(300)
    partition.send([call], at=300)
    assert partition.wait(WAITS.complete) == [only_question(stack)]


@pytest.mark.parametrize("arrived", [1, 2, 3])
def test_a_trace_with_no_answer_is_counted_after_ten_minutes(arrived):
    partition = Partition()
    partition.send(with_rewrite(OpenInference).spans[:arrived])
    assert not partition.wait(599)
    assert [question.reason for question in partition.wait(1)] == [
        Reason.INCOMPLETE if arrived > 1 else Reason.CONTEXT_NOT_CAPTURED
    ]


def test_other_traces_tell_the_time_and_an_open_one_holds_the_offset():
    partition = Partition()
    partition.send(OpenInference().ask().spans, at=1000)
    partition.send(OpenInference().ask().spans[:1], at=1001)
    assert len(partition.send(OpenInference().ask().spans, at=1003)) == 1
    assert partition.assembler.first_open_offset == 1


def test_a_trace_that_is_no_question_is_dropped_early():
    stack, partition = Stack(), Partition()
    with stack.span({"http.route": "/healthz"}):
        pass
    partition.send(stack.spans)
    partition.wait(WAITS.complete)
    assert [closed.questions for closed in partition.closed] == [[]]


def test_a_waiting_trace_is_held_compressed():
    partition = Partition()
    partition.send(OpenInference().ask(documents={"a": "Books are lent for three weeks. " * 500}).spans[:1])
    held = partition.assembler.held_bytes
    partition.wait(WAITS.complete)
    assert 0 < partition.assembler.held_bytes < held / 5


def test_a_trace_that_outgrows_the_limit_across_requests_is_closed_there():
    partition = Partition(Limits(max_trace_spans=3))
    for span in with_rewrite(OpenInference).spans[:4]:
        partition.send([span])
    assert [question.reason for question in partition.questions] == [Reason.TOO_LARGE]
    assert partition.assembler.held_bytes == 0


def test_a_trace_that_never_falls_quiet_lets_go_of_its_offset():
    stack, partition = OpenInference(), Partition()
    with stack.span():
        for _ in range(20):
            stack.search()
    for number, span in enumerate(stack.spans[:-1]):
        partition.send([span], at=number * 120)
    assert partition.assembler.first_open_offset > 0


def recorded(data, failed=False, resource=()):
    stack = Stack(resource)
    with stack.span({TRACE_ATTRIBUTE: data if isinstance(data, str) else json.dumps(data)}, failed):
        pass
    return stack


def test_the_sdks_span_is_a_question_at_once():
    data = {"query": QUESTION, "answer": ANSWER, "context": ["Three weeks."], "config": {"top_k": 1}, "id": "theirs"}
    stack = recorded(data, resource={"groundwatch.config.index": "v2", "groundwatch.config.top_k": "9"})
    (question,) = Partition().send(stack.spans)
    trace = question.trace
    assert (question.reason, trace.id, trace.service, trace.answer) == (None, stack.trace_id, "library-bot", ANSWER)
    assert (trace.config, trace.latency_ms) == ({"index": "v2", "top_k": 1}, 10)


@pytest.mark.parametrize(
    ("data", "failed", "reason", "named"),
    [
        ({}, False, Reason.INCOMPLETE, "trace.answer()"),
        ({}, True, Reason.REQUEST_FAILED, "error"),
        ({"answer": ANSWER, "docs": ["x"]}, False, Reason.CONTEXT_NOT_CAPTURED, "docs"),
        ({"answer": ANSWER, "context": [{"blurb": "x"}]}, False, Reason.CONTEXT_NOT_CAPTURED, "blurb"),
        ({"answer": ANSWER, "context": [], "config": 3}, False, Reason.MALFORMED, '"config"'),
        ({"answer": ANSWER, "context": ["x"] * 1001}, False, Reason.TOO_LARGE, "1,001 passages"),
    ],
)
def test_an_unscorable_record_names_its_cause_and_keeps_its_user(data, failed, reason, named):
    (question,) = Partition().send(recorded(data | {"user_id": "u1"}, failed).spans)
    assert (question.reason, question.trace.user_id) == (reason, "u1")
    assert named in question.detail


def test_an_oversized_record_is_counted_at_once():
    ((key, record),) = records(recorded({"answer": "word " * 5000}).spans, Limits(max_span_bytes=9000))
    (closed,) = Assembler(Limits(), WAITS).add(key, record, 0, 0)
    assert [question.reason for question in closed.questions] == [Reason.TOO_LARGE]


def test_other_instrumentation_waits_longer_in_a_service_that_uses_the_sdk():
    partition = Partition()
    partition.send(recorded({"answer": ANSWER, "context": []}).spans)
    partition.send(OpenInference().ask().spans)
    assert len(partition.wait(WAITS.plausible - 1)) == 1
    assert len(partition.wait(2)) == 2


@pytest.mark.parametrize("record", [b"", b"{}", b"[]", b"[1]", b'[{"id": 1}]', b"\xff"])
def test_a_record_that_is_not_spans_is_refused(record):
    with pytest.raises(spans.MalformedRecord):
        Assembler(Limits(), WAITS).add("0" * 32, record, 0, 0)


KEYS = [
    "role",
    "type",
    "content",
    "parts",
    "text",
    "id",
    "messages",
    "documents",
    "page_content",
    "metadata",
    "kwargs",
    "lc",
    "args",
    "answer",
    "question",
]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.sampled_from(["", "user", "tool_call", "[1] a b c\n", "{"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize("kind", STACKS)
@given(st.data())
def test_any_value_in_any_attribute_is_read_without_an_error(kind, data):
    ((key, record),) = records(with_rewrite(kind).spans)
    sent = spans.decode(record)
    for _ in range(4):
        span = data.draw(st.sampled_from([span for span in sent if span.attributes]))
        value = data.draw(JSON)
        span.attributes[data.draw(st.sampled_from(list(span.attributes)))] = data.draw(
            st.sampled_from([value, json.dumps(value), json.dumps(value)[:-1]])
        )
    data.draw(st.sampled_from(sent)).parent = data.draw(st.sampled_from(sent)).id
    for question in reading.read(key, sent).questions:
        assert type(question.trace).from_dict(json.loads(json.dumps(question.trace.to_dict()))) == question.trace
