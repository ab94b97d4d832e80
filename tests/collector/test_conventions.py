"""Each kind of chatbot, on each kind of instrumentation."""

import json

import pytest

from groundwatch import AnswerStatus, Citation, Message
from tests.collector.stacks import (
    ANSWER,
    DOCUMENTS,
    INSTRUCTIONS,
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

REWRITE = "loan period and renewals"


def test_a_plain_question(stack):
    question = only_question(stack.ask(extra={"session.id": "s1", "user.id": 7}))
    assert_read(question)
    trace = question.trace
    assert [passage.id for passage in trace.context] == (list(DOCUMENTS) if stack.lists_ids else ["1", "2", "3"])
    assert [passage.label for passage in trace.context] == ["1", "2", "3"]
    assert trace.history == (Message("system", f"{INSTRUCTIONS}\n\nSources:"),)
    assert (trace.id, trace.service, trace.environment) == (stack.trace_id, "library-bot", "production")
    assert (trace.config, trace.session_id, trace.user_id) == ({"model": "small"}, "s1", "7")
    assert (trace.latency_ms, trace.input_tokens, trace.output_tokens) == (50, 100, 20)


def test_resource_attributes_alone_announce_a_new_index(kind):
    resource = {"service.version": "2.1", "groundwatch.config.index": "2026.10", "deployment.environment.name": "test"}
    trace = only_question(kind(resource).ask(extra={"groundwatch.config.top_k": 3})).trace
    assert trace.config == {"model": "small", "release": "2.1", "index": "2026.10", "top_k": 3}
    assert trace.environment == "test"


@pytest.mark.parametrize("answers_the_rewrite", [False, True])
def test_the_question_is_the_users_and_not_its_rewrite(stack, answers_the_rewrite):
    with stack.chain():
        stack.call([("system", "Rewrite this as a search."), ("user", QUESTION)], REWRITE)
        stack.search(query=REWRITE)
        stack.call(prompt(question=REWRITE if answers_the_rewrite else QUESTION))
    question = only_question(stack)
    assert_read(question)
    assert question.trace.input_tokens == 200


def test_a_rewrite_is_seen_through_without_a_chain(stack):
    with stack.span():
        stack.call([("user", f"Make it stand alone.\nFollow Up Input: {QUESTION}\nStandalone question:")], REWRITE)
        stack.search(query=REWRITE)
        stack.call(prompt(question=REWRITE))
    assert_read(only_question(stack))


def test_the_context_is_what_the_model_saw_and_not_what_was_retrieved(stack):
    kept = pick("fines-1", "loans-1")
    with stack.chain():
        stack.search()
        stack.call(prompt(kept))
    question = only_question(stack)
    assert_read(question, kept)
    named = stack.lists_ids and stack.lists_text
    assert [passage.id for passage in question.trace.context] == (list(kept) if named else ["1", "2"])


def test_the_outer_of_two_retrievers_names_the_passages(stack):
    kept = pick("loans-2", "loans-1")
    with stack.chain():
        with stack.searching(kept):
            stack.search()
        stack.call(prompt(kept))
    assert [passage.id for passage in only_question(stack).trace.context] == (
        list(kept) if stack.lists_ids else ["1", "2"]
    )


def test_two_retrievals_keep_their_order(stack):
    with stack.chain():
        stack.search(pick("loans-1"))
        stack.search(pick("loans-2", "fines-1"), "renewals")
        stack.call()
    question = only_question(stack)
    assert_read(question)
    assert not stack.lists_ids or [passage.id for passage in question.trace.context] == list(DOCUMENTS)


@pytest.mark.parametrize("search_has_a_span", [True, False])
def test_an_agent_gets_its_context_from_a_tool(stack, search_has_a_span):
    opening = [("system", INSTRUCTIONS), ("user", QUESTION)]
    with stack.chain():
        stack.call(opening, None, {"query": REWRITE}, "tool_calls")
        if search_has_a_span:
            stack.search(query=REWRITE)
        stack.call([*opening, ("assistant", ""), ("tool", numbered(DOCUMENTS))])
    assert_read(only_question(stack))


def test_a_follow_up_keeps_an_earlier_turns_passage_but_not_its_label(stack):
    earlier = [("user", "Are there fines?"), ("tool", numbered(pick("fines-1"))), ("assistant", "Yes, daily [1].")]
    with stack.chain():
        stack.search(pick("loans-1"))
        stack.call([("system", INSTRUCTIONS), *earlier, ("user", QUESTION), ("tool", numbered(pick("loans-1")))])
    question = only_question(stack)
    assert_read(question, pick("fines-1", "loans-1"))
    assert [passage.label for passage in question.trace.context] == [None, "1"]
    assert [message.role for message in question.trace.history] == ["system", "user", "assistant"]


def test_a_refined_answer_rests_on_every_chunk(stack):
    with stack.chain():
        stack.search()
        draft = "None so far."
        for number, text in enumerate(DOCUMENTS.values(), 1):
            filled = (
                f"Improve the answer.\nNew Context: {text}\nQuery: {QUESTION}\nOriginal Answer: {draft}\nNew Answer: "
            )
            draft = ANSWER if number == len(DOCUMENTS) else f"This is draft {number}."
            stack.call([("user", filled)], draft)
    assert_read(only_question(stack))


def test_graders_before_and_after_are_not_the_answer(stack):
    with stack.chain():
        stack.search()
        for text in DOCUMENTS.values():
            stack.call([("user", f"Is it relevant?\nDocument: {text}\nQuestion: {QUESTION}")], "yes")
        stack.call(prompt(pick("loans-1", "loans-2")))
        stack.call([("user", f"Facts:\n{numbered(DOCUMENTS)}\n\nReply: {ANSWER}")], '{"grounded": true}')
    assert_read(only_question(stack), pick("loans-1", "loans-2"))


@pytest.mark.parametrize("request_text", [f"Write a title for: {ANSWER}", "Suggest something else to ask."])
def test_a_call_after_the_answer_is_no_second_question(stack, request_text):
    with stack.span():
        stack.search()
        stack.call()
        stack.call([("user", request_text)], "How to borrow and renew books")
    assert_read(only_question(stack))


@pytest.mark.parametrize("chained", [True, False])
def test_each_question_of_one_trace_is_its_own(stack, chained):
    second = {"query": "연체료는 얼마인가요?", "documents": pick("fines-1"), "answer": "하루에 100원입니다[1]."}
    with stack.span():
        for query, documents, answer in [(QUESTION, DOCUMENTS, ANSWER), second.values()]:
            history = [("user", QUESTION), ("assistant", ANSWER)] if query != QUESTION else []
            if chained:
                stack.ask(query, documents, answer, history)
            else:
                stack.search(documents, query)
                stack.call(prompt(documents, query, history), answer)
    one, two = questions(stack)
    assert_read(one)
    assert_read(two, **second)
    assert not stack.lists_ids or [passage.id for passage in two.trace.context] == ["fines-1"]
    assert one.origin.span_id != two.origin.span_id


def test_the_same_question_asked_twice_in_one_trace_is_two(stack):
    with stack.span():
        stack.ask().ask()
    assert len(questions(stack)) == 2


@pytest.mark.parametrize("wrap", ["{}", "```json\n{}\n```"])
def test_an_answer_in_json_is_opened(stack, wrap):
    cited = [{"claim": "three weeks", "source_id": "loans-1", "support_span": "lent for three weeks"}, 2]
    written = wrap.format(json.dumps({"answer": ANSWER, "citations": cited, "insufficient_context": False}))
    question = only_question(stack.ask(answer=written))
    assert_read(question)
    assert question.trace.answer_status is AnswerStatus.ANSWERED
    assert question.trace.citations == (
        Citation("three weeks", "loans-1", None, "lent for three weeks"),
        Citation(source_id="2"),
    )


def test_a_structured_answer_may_be_a_tool_call(stack):
    arguments = {"answer": "The sources don't say.", "answer_status": "insufficient_context"}
    question = only_question(stack.ask(answer=None, arguments=arguments))
    assert_read(question, answer="The sources don't say.")
    assert question.trace.answer_status is AnswerStatus.INSUFFICIENT_CONTEXT


def test_a_chain_stands_in_for_a_model_call_that_has_no_span():
    stack = OpenInference()
    with stack.chain():
        stack.search()
    question = only_question(stack)
    assert_read(question)
    assert question.trace.context[0].metadata == {"recovered_from": "retriever"}


def test_a_call_that_two_layers_report_counts_once():
    stack = OpenInference()
    with stack.chain():
        stack.search()
        with stack.span({"openinference.span.kind": "LLM", "llm.token_count.prompt": 100}):
            stack.call(extra=GenAI().call_attributes(prompt(), ANSWER, None, "stop"))
    question = only_question(stack)
    assert_read(question)
    assert question.trace.input_tokens == 100


def test_the_prompt_may_be_an_argument_of_an_observed_function():
    stack = Langfuse()
    sent = [{"role": role, "content": content} for role, content in prompt(pick("loans-2"))]
    stack.ask(extra={"langfuse.observation.input": json.dumps({"args": ["small", sent], "kwargs": {}})})
    assert_read(only_question(stack), pick("loans-2"))


def test_a_method_that_only_prepares_a_call_is_no_call():
    stack = OpenInference()
    bookkeeping = {"openinference.span.kind": "LLM", "input.value": '{"memory": "Memory(size=3)"}'}
    with stack.span():
        stack.ask()
        with stack.span(bookkeeping):
            pass
    with stack.span(bookkeeping):
        pass
    assert_read(only_question(stack))


def test_an_answer_joined_from_several_replies_rests_on_all_their_passages():
    stack = OpenInference()
    replies = [f"The rule about {name} applies." for name in DOCUMENTS]
    with stack.chain(answer="\n".join(replies)):
        stack.search()
        for name, reply in zip(DOCUMENTS, replies, strict=True):
            stack.call(prompt(pick(name)), reply)
    assert_read(only_question(stack), answer="\n".join(replies))


def test_a_retrievers_metadata_ranks_the_passages():
    stack = OpenInference()
    metadata = json.dumps({"updated_at": "2026-03-01", "authority_level": "high", "url": "/loans"})
    with stack.chain():
        with stack.span(
            stack.search_attributes(QUESTION, DOCUMENTS) | {"retrieval.documents.0.document.metadata": metadata}
        ):
            pass
        stack.call()
    passage = only_question(stack).trace.context[0]
    assert (passage.updated_at, passage.metadata) == ("2026-03-01", {"authority_level": "high", "url": "/loans"})


def test_indexing_and_plain_searches_are_not_questions(stack):
    with stack.span({"openinference.span.kind": "EMBEDDING"}):
        pass
    stack.search()
    assert questions(stack) == []
