"""Spans that lack something: each is read whole, or unscorable with the reason."""

import json

import pytest
from opentelemetry.sdk.trace import SpanLimits

from groundwatch_collector.limits import Limits
from groundwatch_collector.reasons import Reason
from tests.collector.stacks import (
    ANSWER,
    DOCUMENTS,
    QUESTION,
    GenAI,
    Langfuse,
    OpenInference,
    assert_read,
    numbered,
    only_question,
    pick,
    prompt,
    questions,
)

MANY = {f"shelf-{n}": f"Shelf {n} holds the books numbered from {n * 100}." for n in range(100)}


def test_passages_lost_to_the_attribute_limit_come_from_the_prompt(stack):
    assert_read(only_question(stack.ask(documents=MANY)), MANY)


def test_a_long_chat_is_read_or_truncated_but_never_misread(stack):
    history = [(role, f"{role} says {n}") for n in range(40) for role in ("user", "assistant")]
    question = only_question(stack.ask(history=history))
    assert_read(question)
    assert question.trace.config == {"model": "small"}


@pytest.mark.parametrize("limit", range(40, 420, 23))
def test_a_length_limit_gives_the_whole_truth_or_truncated(kind, limit):
    stack = kind(limits=SpanLimits(max_span_attribute_length=limit))
    with stack.chain():
        stack.search()
        stack.call(extra={"metadata": json.dumps({"note": "n" * 500})})
    question = only_question(stack)
    if question.reason is not Reason.TRUNCATED:
        assert question.reason is None
        assert question.trace.answer == ANSWER
        assert [passage.text for passage in question.trace.context] == list(DOCUMENTS.values())


def test_a_cut_prompt_that_disagrees_with_the_retriever_is_truncated():
    stack = OpenInference(limits=SpanLimits(max_span_attribute_length=150))
    with stack.chain():
        stack.search()
        stack.call(prompt(pick("fines-1", "loans-2")), extra={"metadata": json.dumps({"note": "n" * 500})})
    assert only_question(stack).reason is Reason.TRUNCATED


def test_retrieval_that_found_nothing_is_an_empty_context(stack):
    assert_read(only_question(stack.ask(documents={})), {})


def test_context_that_was_not_captured_is_not_an_empty_one(stack):
    with stack.chain():
        stack.call([("system", "Rules:\n1. Be brief.\n2. Be kind."), ("user", QUESTION)])
    question = only_question(stack)
    assert (question.reason, question.trace.context) == (Reason.CONTEXT_NOT_CAPTURED, None)


def test_passages_under_an_unknown_key_name_the_keys():
    stack = Langfuse()
    found = {"langfuse.observation.type": "retriever", "langfuse.observation.output": '[{"blurb": "Three weeks."}]'}
    with stack.chain():
        with stack.span(found):
            pass
        stack.call([("user", QUESTION)])
    question = only_question(stack)
    assert question.reason is Reason.CONTEXT_NOT_CAPTURED
    assert "blurb" in question.detail


def test_a_failed_call_is_not_an_empty_answer(stack):
    with stack.chain(answer=None, failed=True):
        stack.search()
        stack.call(answer=None, failed=True)
    question = only_question(stack)
    assert (question.reason, question.trace.query) == (Reason.REQUEST_FAILED, QUESTION)


def test_a_retry_after_a_failed_call_is_the_answer(stack):
    with stack.chain():
        stack.search()
        stack.call(answer=None, failed=True)
        stack.call()
    assert_read(only_question(stack))


def test_an_answer_that_hit_the_token_limit_is_not_judged(stack):
    question = only_question(stack.ask(answer="You can borrow a book for", finish="length"))
    assert (question.reason, question.trace.answer) == (Reason.ANSWER_CUT_OFF, "You can borrow a book for")


def test_an_abandoned_stream_is_incomplete(stack):
    with stack.chain(answer=None):
        stack.search()
    question = only_question(stack)
    assert (question.reason, question.trace.query) == (Reason.INCOMPLETE, QUESTION)


def test_content_that_is_off_names_the_setting():
    stack = GenAI()
    with stack.span(), stack.span({"gen_ai.operation.name": "chat", "gen_ai.request.model": "small"}):
        pass
    reason = only_question(stack).reason
    assert reason is Reason.CONTENT_NOT_CAPTURED
    assert "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY" in reason.fix


def test_nothing_is_mined_from_a_hidden_trace():
    stack = OpenInference()
    hidden = {"input.value": "__REDACTED__", "output.value": "__REDACTED__", "openinference.span.kind": "LLM"}
    with stack.chain():
        stack.search()
        with stack.span(hidden | {"llm.prompt_template.variables": json.dumps({"context": numbered(DOCUMENTS)})}):
            pass
    question = only_question(stack)
    assert question.reason is Reason.CONTENT_HIDDEN
    assert (question.trace.query, question.trace.answer, question.trace.context) == ("", "", None)


def test_a_huge_span_of_indexing_is_still_no_question():
    stack = OpenInference()
    with stack.chain("A whole manual. " * 1000, None):
        pass
    assert questions(stack, Limits(max_span_bytes=9000)) == []


@pytest.mark.parametrize(
    ("limits", "named"),
    [
        (Limits(max_passages=2), "3 passages"),
        (Limits(max_text_chars=100), "characters"),
        (Limits(max_span_bytes=600), "MAX_SPAN_BYTES"),
        (Limits(max_trace_spans=2), "MAX_TRACE_SPANS"),
    ],
)
def test_a_trace_past_a_limit_is_counted_and_names_it(stack, limits, named):
    question = only_question(stack.ask(), limits)
    assert question.reason is Reason.TOO_LARGE
    assert named in question.detail


def test_json_nested_too_deep_is_malformed():
    question = only_question(GenAI().ask(extra={"gen_ai.input.messages": "[" * 100 + "]" * 100}))
    assert question.reason is Reason.MALFORMED
    assert "64 levels" in question.detail
