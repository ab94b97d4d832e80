import json

import pytest

from groundwatch import Passage, Trace
from groundwatch_scorers.golden import Metric, Question, grade
from groundwatch_scorers.golden.facts import check_facts, mentions
from groundwatch_server.golden.file import read_golden
from groundwatch_server.golden.from_trace import golden_row

LEAVE = Passage("LEAVE#1", "Employees get 18 days of annual leave. Requests go through the staff portal.", version="2")
OLD_LEAVE = Passage("LEAVE#1", "Employees get 15 days of annual leave.", version="1")
PAY = Passage("PAY#1", "Salaries are paid on the 25th of each month.")
ASKED = "How many days of annual leave do employees get?"
RIGHT = "Employees get 18 days of annual leave [1]."
REFUSAL = "I couldn't find that in the documents."
EXPECTED = {"gold_documents": [{"id": "LEAVE", "version": "2"}], "required_facts": [["18 days"]]}


@pytest.fixture
def graded(scorer):
    def graded(answer, context=(LEAVE, PAY), **row):
        return grade(Question(question=ASKED, **row), Trace(answer, query=ASKED, context=context), scorer, k=2)

    return graded


@pytest.mark.parametrize(
    ("code", "answer", "context", "row"),
    [
        (None, RIGHT, (LEAVE, PAY), EXPECTED),
        (None, REFUSAL, (PAY,), {"answerable": False}),
        (None, "Do you work full-time or part-time?", (LEAVE,), {"expected_behaviour": "ask_back"}),
        ("retrieval_miss", REFUSAL, (PAY,), EXPECTED),
        ("outdated_document", "Employees get 15 days of annual leave [1].", (OLD_LEAVE,), EXPECTED),
        ("outdated_document", RIGHT, (LEAVE,), {"outdated_statements": [["18 days"]]}),
        ("wrong_fact", RIGHT, (LEAVE,), {"forbidden_statements": [["18 days"]]}),
        (
            "wrong_fact",
            "Employees get 30 days of annual leave [1].",
            (LEAVE,),
            {"gold_documents": [{"id": "LEAVE"}], "required_facts": [["Employees get 18 days of annual leave."]]},
        ),
        ("missing_fact", RIGHT, (LEAVE,), {"required_facts": [["18 days"], ["staff portal"]]}),
        ("unsupported", RIGHT + " Managers also receive a company car worth $40,000.", (LEAVE,), EXPECTED),
        ("wrong_citation", RIGHT.replace("[1]", "[2]"), (LEAVE, PAY), EXPECTED),
        ("wrong_citation", RIGHT, (LEAVE,), {"allowed_citations": [{"id": "PAY"}]}),
        ("fabricated", RIGHT, (PAY,), {"answerable": False}),
        ("over_refusal", REFUSAL, (LEAVE,), EXPECTED),
        ("wrong_behaviour", RIGHT, (LEAVE,), {"expected_behaviour": "ask_back"}),
        ("wrong_behaviour", RIGHT, (LEAVE,), {"expected_behaviour": "disclose_conflict"}),
        ("wrong_behaviour", "", (LEAVE,), {}),
    ],
)
def test_the_first_failure_code_names_the_cause(graded, code, answer, context, row):
    result = graded(answer, context, **row)
    assert [failure.code for failure in result.failures[:1]] == ([code] if code else [])
    assert result.passed is (code is None)


def test_two_of_three_claims_supported(graded):
    answer = RIGHT + " Requests go through the staff portal [1]. Managers also receive a company car worth $40,000."
    metrics = graded(answer, required_facts=[["18 days"], ["Unused leave expires in March."]]).metrics
    assert metrics[Metric.FAITHFULNESS] == pytest.approx(2 / 3)
    assert metrics[Metric.COMPLETENESS] == metrics[Metric.CONTEXT_RECALL] == metrics[Metric.CONTEXT_UTILISATION] == 0.5
    assert metrics[Metric.CORRECTNESS] == 0


def test_a_fact_in_other_words_is_stated(graded):
    assert graded(RIGHT, required_facts=[["Employees get eighteen days of annual leave."]]).passed


@pytest.mark.parametrize(
    ("asked", "answer", "fact", "stated"),
    [
        ("Who approves remote work?", "Your team lead approves it.", "The team lead approves remote work.", True),
        ("Who approves remote work?", "HR does.", "The team lead approves remote work.", False),
        ("What is the hotel cap?", "$150 a night.", "The hotel cap is $150 a night.", True),
        ("Is the hotel cap $150 a night?", "No.", "The hotel cap is $150 a night.", False),
        ("Can interns work remotely?", REFUSAL, "Interns can work remotely.", False),
    ],
)
def test_a_short_answer_is_read_with_its_question_which_itself_states_nothing(scorer, asked, answer, fact, stated):
    (found,) = check_facts(Question(question=asked, required_facts=[[fact]]), Trace(answer), scorer)
    assert found.stated is stated


def test_passages_without_ids_are_no_retrieval_miss(graded):
    result = graded(RIGHT, (Passage("1", LEAVE.text),), gold_documents=[{"id": "LEAVE"}])
    assert result.passed
    assert not {Metric.RECALL, Metric.PRECISION, Metric.HIT, Metric.CONTEXT_PRECISION} & set(result.metrics)


def test_a_metric_that_lacks_its_input_is_absent(graded):
    assert set(graded(RIGHT).metrics) == {
        Metric.CONTEXT_RELEVANCE,
        Metric.CONTEXT_UTILISATION,
        Metric.FAITHFULNESS,
        Metric.ANSWER_RELEVANCE,
    }
    assert Metric.FAITHFULNESS not in graded(REFUSAL).metrics


def test_without_the_context_only_the_answer_is_graded(graded):
    result = graded(RIGHT, None, **EXPECTED)
    assert result.metrics == {Metric.COMPLETENESS: 1, Metric.CORRECTNESS: 1, Metric.OVER_REFUSAL: 0}
    assert result.passed
    assert graded(REFUSAL, None, answerable=False).metrics == {Metric.CORRECT_ABSTENTION: 1}
    assert graded(RIGHT, None).passed is None


@pytest.mark.parametrize(
    ("wording", "text", "denials"),
    [
        ("5 days", "You get **5 Days**.", [False]),
        ("5 days", "You get 15 days, or 2.5 days a month.", []),
        ("$60", "It costs $60,000 or $60.50.", []),
        ("$60", "It costs $60, monthly.", [False]),
        ("paid", "The leave is unpaid.", []),
        ("18만 원", "한도는 18만원입니다.", [False]),
        ("15 days", "It is 18 days, not 15 days.", [True]),
        ("15일", "15일이 아니라 18일입니다.", [True]),
        ("manager approval", "No manager approval is needed.", [True]),
        ("1", "See the portal [1].", []),
    ],
)
def test_a_wording_is_found_whole_and_a_denial_is_noticed(wording, text, denials):
    assert mentions(wording, text) == denials


def test_a_reviewed_trace_becomes_a_row_that_the_corrected_answer_passes(scorer, tmp_path):
    trace = Trace(RIGHT + " Employees also get 9 days off in summer.", id="t1", query=ASKED, context=(LEAVE, PAY))
    row = golden_row(trace, scorer.score(trace), supported={0: True, 1: False}, approved_by="HR")
    (tmp_path / "g.jsonl").write_text(json.dumps(row))
    (question,) = read_golden(tmp_path / "g.jsonl")
    assert [str(document) for document in question.gold_documents] == ["LEAVE#1@2"]
    assert question.required_facts == (("Employees get 18 days of annual leave.",),)
    assert not grade(question, trace, scorer).passed
    assert grade(question, Trace(RIGHT, query=ASKED, context=(LEAVE,)), scorer).passed


def test_a_true_gap_becomes_a_row_that_expects_a_refusal(scorer):
    trace = Trace(RIGHT, query=ASKED, context=(PAY,))
    row = golden_row(trace, scorer.score(trace), answerable=False)
    assert row["expected_behaviour"] == "decline"
    assert "required_facts" not in row
