import json
from datetime import date

import openpyxl
import pytest

from groundwatch_scorers.golden import Question
from groundwatch_server.golden.file import BadGoldenSet, read_golden

FULL = Question(
    id="7",
    question="연차는 며칠인가요?",
    rephrasings=["연차 며칠", "How much leave?"],
    type="numeric",
    importance="high",
    answerable=True,
    expected_behaviour="answer_in_part",
    as_of=date(2027, 1, 31),
    gold_documents=[{"id": "LEAVE#1", "version": "3.10"}, {"id": "FAQ"}],
    required_facts=[["18일", "18 days"], ["1,000,000원"]],
    forbidden_statements=[["no"]],
    outdated_statements=[["15일"]],
    allowed_citations=[{"id": "LEAVE"}],
    critical_failures=["wrong_fact", "over_refusal"],
    approved_by="HR",
    approved_on=date(2027, 1, 2),
    split="holdout",
)
TYPED = {
    "ID": 7,
    "Question": "연차는 며칠인가요? ",
    "Rephrasings": "- 연차 며칠\n- How much leave?",
    "Type": "numeric",
    "Importance": "high",
    "Answerable": "Yes",
    "Expected behavior": "Answer in part",
    "As-of date": "2027. 1. 31.",
    "Gold documents": "LEAVE#1@3.10, FAQ",
    "Required facts": "18일 | 18 days; 1,000,000원",
    "Forbidden statements": "no",
    "Outdated statements": "15일",
    "Allowed citations": "LEAVE",
    "Critical failures": "wrong fact, over-refusal",
    "Approved by": "HR",
    "Approved on": date(2027, 1, 2),
    "Holdout": True,
    "Notes": "ask legal",
}
YAML = """
questions:
  - id: 7
    question: 연차는 며칠인가요?
    rephrasings: [연차 며칠, "How much leave?"]
    type: numeric
    importance: high
    answerable: yes
    expected_behaviour: answer in part
    as_of: 2027-01-31
    gold_documents: [{id: "LEAVE#1", version: 3.10}, FAQ]
    required_facts:
      - {text: 18일, wordings: [18 days]}
      - 1,000,000원
    forbidden_statements: [no]
    outdated_statements: 15일
    allowed_citations: [LEAVE]
    critical_failures: [wrong_fact, over_refusal]
    approved_by: HR
    approved_on: 2027-01-02
    split: Holdout
"""


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_golden(tmp_path / name)

    return read


def test_a_spreadsheet_yaml_and_json_lines_give_the_same_row(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["HR golden set"], [], list(TYPED), list(TYPED.values())):
        book.active.append(row)
    book.save(tmp_path / "g.xlsx")
    assert read_golden(tmp_path / "g.xlsx") == read("g.yaml", YAML) == read("g.jsonl", FULL.model_dump_json()) == [FULL]


def test_only_the_question_is_required_and_its_id_does_not_depend_on_its_place(read):
    first, second = read("g.csv", "question\nOne?\nTwo?\n")
    assert read("g.csv", "question\nTwo?\nOne?\n") == [second, first]
    assert first.id != second.id
    assert first.behaviour is None


def test_a_reference_answer_becomes_a_fact_for_each_sentence(read):
    (row,) = read("g.jsonl", json.dumps({"user_input": "Q?", "reference": "It is 3.5%; paid monthly. Ask HR."}))
    assert row.required_facts == (("It is 3.5%; paid monthly.",), ("Ask HR.",))


def test_listed_facts_outrank_a_reference_answer(read):
    (row,) = read("g.csv", "question,reference,required_facts\nQ?,It is 3.5% a year.,3.5%\n")
    assert row.required_facts == (("3.5%",),)


def test_our_columns_outrank_a_prompt_and_chunk_ids(read):
    (row,) = read("g.csv", "question,input,gold_documents,reference_context_ids\nQ?,Be brief. Q?,LEAVE,LEAVE#1\n")
    assert (row.question, [document.id for document in row.gold_documents]) == ("Q?", ["LEAVE"])


def test_every_malformed_row_is_reported_with_its_row_and_column(read):
    with pytest.raises(BadGoldenSet) as raised:
        read(
            "g.csv",
            "id,question,answerable,as_of,expected behaviour,required_fact\n"
            "a,Fine?,,,,\nb,Q?,maybe,01/02/2027,,\nc,,yes,,,\na,Again?,,,,\nd,Q?,,,shrug,\ne,Q?,no,,answer,\n",
        )
    assert [line.split(": ", 1)[1][:58] for line in str(raised.value).splitlines()] == [
        text[:58]
        for text in (
            'row 2, column "required_fact": unknown; did you mean "required_facts"?',
            'row 3, column "answerable": "maybe" should be yes or no',
            'row 3, column "as_of": "01/02/2027" should be a date with the year first',
            'row 4, column "question": is empty or missing; the row has id, answerable',
            'row 5, column "id": "a" repeats row 2',
            'row 6, column "expected behaviour": "shrug" should be one of answer',
            'row 7, column "expected behaviour": is answer, but the question is marked',
        )
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.csv", "id,question\n", "holds no questions"),
        ("g.yaml", "- question: One?\n  question: Two?", 'line 1: "question" is given again on line 2'),
        ("g.yaml", "- question: Q?\n  required_facts:\n    - Limit: 5", "quote text with a colon"),
        ("g.jsonl", '{"question": "Q?", "required_facts": [[]]}', 'line 1, column "required_facts"'),
        ("g.csv", "question,query\nOne?,Two?\n", 'row 2: "question" and "query" differ'),
        ("g.jsonl", '{"question": ["Q?"]}', 'line 1, column "question": should be text'),
    ],
)
def test_other_mistakes(read, name, text, message):
    with pytest.raises(BadGoldenSet, match=message):
        read(name, text)
