"""Prompts as people write them, with no retriever's span to help and with one."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch_collector import prompts
from tests.collector.stacks import QUESTION, GenAI, OpenInference, only_question

A, B = "Books are lent for three weeks.", "A loan can be renewed twice.\nRenew it at the desk."
LAYOUTS = {
    "brackets": (f"Answer briefly.\n[1] {A}\n[2] {B}\n\nQuestion: {QUESTION}\nAnswer:", ["1", "2"]),
    "ids": (f"[Rules]\nBe brief.\n\n[LOAN#1] {A}\n\n[LOAN#2] {B}\n\nQuestion: {QUESTION}", ["LOAN#1", "LOAN#2"]),
    "named": (f"Document 1: {A}\nDocument 2: {B}\n\nUser question: {QUESTION}", ["1", "2"]),
    "korean": (f"아래 문서만 참고하세요.\n\n[문서 1]\n{A}\n\n[문서 2]\n{B}\n\n질문: {QUESTION}\n답변:", ["1", "2"]),
    "korean heading": (f"친절하게 답하세요.\n\n#질문:\n{QUESTION}\n\n#참고 자료:\n{A}\n\n{B}\n\n#답변:", [None, None]),
    "tags": (
        f'<documents>\n<document id="a">{A}</document>\n<document id="b">\n{B}\n</document>\n</documents>\n{QUESTION}',
        ["a", "b"],
    ),
    "list": (f"Rules:\n1. Be brief.\n\nContext:\n1. {A}\n2. {B}\n\nQuestion: {QUESTION}", ["1", "2"]),
    "question first": (f"Use the context.\nQuestion: {QUESTION} \nContext: {A}\n\n{B} \nAnswer:", [None, None]),
    "one tag": (f"Use <context> to answer.\n<context>\n{A}\n\n{B}\n</context>\n\nQuestion: {QUESTION}", [None, None]),
    "rules between": (f"Context:\n{A}\n---\n{B}\n\nQuestion: {QUESTION}", [None, None]),
    "closing words": (f"[1] {A}\n\n[2] {B}\n\nAnswer the question below.\nQuestion: {QUESTION}", ["1", "2"]),
    "metadata": (
        f"Context information is below.\n-----\nfile: a.md\npage: 1\n\n{A}\n\nfile: b.md\n\n{B}\n-----\n"
        f"Given the context, answer the query.\nQuery: {QUESTION}\nAnswer: ",
        [None, None],
    ),
    "worked example": (
        "For example:\nSource 1:\nOwls hunt at night.\nSource 2:\nMice hide.\nQuery: Who hunts?\nAnswer: Owls [1].\n"
        f"Now the sources:\n------\nfile: a.md\n\nSource 1:\n{A}\n\nfile: b.md\n\nSource 2:\n{B}\n------\n"
        f"Query: {QUESTION}\nAnswer: ",
        ["1", "2"],
    ),
}


def read(kind, messages, documents=None):
    stack = kind()
    with stack.span():
        if documents:
            stack.search(documents)
        stack.call(messages)
    return only_question(stack).trace


@pytest.mark.parametrize("documents", [None, {"b": B, "unused": "The café closes at five.", "a": A}])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_filled_template_gives_up_its_passages_and_question(layout, documents):
    text, labels = LAYOUTS[layout]
    trace = read(OpenInference, [("user", text)], documents)
    assert [(passage.text, passage.label) for passage in trace.context] == list(zip([A, B], labels, strict=True))
    assert trace.query == QUESTION


def test_a_footnote_inside_a_passage_starts_no_new_one():
    with_note = f"{A}\n[7] See the loan rules."
    trace = read(GenAI, [("system", f"[1] {with_note}\n\n[2] {B}"), ("user", QUESTION)])
    assert [passage.text for passage in trace.context] == [with_note, B]


def test_a_passage_of_questions_and_answers_stays_whole():
    faq = "Question: Can I renew?\nAnswer: Yes, twice."
    trace = read(GenAI, [("user", f"[1] {A}\n\n[2] {faq}\n\nQuestion: {QUESTION}\nAnswer:")])
    assert ([passage.text for passage in trace.context], trace.query) == ([A, faq], QUESTION)


def test_a_passage_that_is_part_of_another_is_not_taken_for_given():
    trace = read(OpenInference, [("system", f"[1] {A} {B}"), ("user", QUESTION)], {"short": A, "long": f"{A} {B}"})
    assert [passage.id for passage in trace.context] == ["long"]


def test_a_clipped_passage_is_what_the_model_saw_of_it():
    trace = read(OpenInference, [("system", f"[1] {A}\n\n[2] {B[:25]}..."), ("user", QUESTION)], {"a": A, "b": B})
    assert [(passage.id, passage.text) for passage in trace.context] == [("a", A), ("b", f"{B[:25]}...")]


@pytest.mark.parametrize("documents", [None, {"a": A, "b": B}])
def test_passages_may_be_json_in_a_tool_result(documents):
    result = json.dumps([{"id": "a", "text": A}, {"id": "b", "text": B}])
    trace = read(OpenInference, [("user", QUESTION), ("tool", result)], documents)
    assert [(passage.id, passage.text) for passage in trace.context] == [("a", A), ("b", B)]


def test_ids_are_not_guessed_when_the_lists_differ():
    trace = read(GenAI, [("system", f"[1] {A}\n\n[2] {B}"), ("user", QUESTION)], {"x": "", "y": "", "z": ""})
    assert [passage.id for passage in trace.context] == ["1", "2"]


PIECES = [
    "[1] ",
    "[2] ",
    "Source 1:",
    "Context:",
    "Question: ",
    "Answer:",
    "---",
    "\n",
    "\n\n",
    "a: b",
    "글",
    " ",
    "1. ",
]


@given(st.lists(st.sampled_from([*PIECES, "<context>", "</context>", '<doc id="1">'])).map("".join), st.booleans())
def test_blocks_are_in_order_and_never_overlap(text, holds_question):
    found = prompts.blocks(text, holds_question=holds_question)
    edges = [edge for block in found for edge in (block.lead, block.start, block.end)]
    assert edges == sorted(edges)
    assert all(text[block.start : block.end].strip() for block in found)


@given(st.lists(st.text("ab가나 .,\n", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=12))
def test_numbered_passages_come_back_as_they_went_in(passages):
    text = "Sources:\n" + "\n\n".join(f"[{number}] {passage}" for number, passage in enumerate(passages, 1))
    assert [text[block.start : block.end] for block in prompts.blocks(text, holds_question=False)] == passages
