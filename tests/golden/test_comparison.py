from datetime import UTC, datetime

import numpy as np
import pytest

from groundwatch_scorers.golden import Failure, Grade, Metric, Question
from groundwatch_scorers.score import Score
from groundwatch_server.errors import UserError
from groundwatch_server.golden.comparison import compare, paired_change
from groundwatch_server.golden.gates import Threshold, comparison_gates, run_gates
from groundwatch_server.golden.run import Attempt, BadRun, Protocol, Result, Run


def result(number, outcomes, **row):
    """`outcomes` has a word for each phrasing, and in it a + or - for each repeat."""
    attempts = [
        Attempt(asked=f"phrasing {n}", trace={"answer": "A."}, grade=a_grade(sign == "+"))
        for n, repeats in enumerate(outcomes.split())
        for sign in repeats
    ]
    return Result(question=Question(id=f"q{number}", question=f"Q{number}?", **row), attempts=attempts)


def a_grade(passed):
    failures = [] if passed else [Failure(code="wrong_fact", detail="")]
    return Grade(score=Score(id=""), metrics={}, passed=passed, failures=failures)


def run(*outcomes, k=5, judge="j1", **row):
    results = [result(number, outcome, **row) for number, outcome in enumerate(outcomes)]
    protocol = Protocol.of([item.question for item in results], k, 1, judge)
    return Run(started=datetime.now(UTC), source="bot", protocol=protocol, results=results)


def failed(gates):
    return [gate.name for gate in gates if not gate.passed]


def test_a_question_that_sometimes_fails_is_unstable():
    unstable = result(0, "++-+")
    assert (unstable.verdict, unstable.failure_codes) == ("unstable", ["unstable", "wrong_fact"])
    assert unstable.metrics == {Metric.PASS_RATE: 0, Metric.REPEAT_PASS_RATE: 0.75}


def test_a_rephrasing_that_always_fails_fails_its_question():
    failing = result(0, "+ + + - +")
    assert failing.verdict == "fail"
    assert failing.metrics == {Metric.PASS_RATE: 0, Metric.REPHRASING_PASS_RATE: 0.8}


def test_a_question_that_broke_is_a_regression_even_if_others_were_fixed():
    comparison = compare(run("+", "-", "-"), run("-", "+", "+"))
    part = comparison.splits["public"]
    assert ([flip.id for flip in part.broken], [flip.id for flip in part.fixed]) == (["q0"], ["q1", "q2"])
    assert failed(comparison_gates(comparison)) == ["no passing question broke"]
    assert failed(comparison_gates(comparison, tolerate=1)) == []


def test_instability_is_a_regression_only_when_the_paired_test_says_so():
    before = run(*["++"] * 10)
    assert failed(comparison_gates(compare(before, run("+-", *["++"] * 9)))) == []
    assert failed(comparison_gates(compare(before, run(*["+-"] * 6, *["++"] * 4)))) == [
        "no significant fall in the pass rate"
    ]


def test_a_new_critical_failure_is_never_tolerated():
    before, after = run("+", critical_failures=["wrong_fact"]), run("-", critical_failures=["wrong_fact"])
    assert failed(comparison_gates(compare(before, after), tolerate=5)) == ["no new critical failure"]
    assert failed(comparison_gates(compare(after, after))) == []
    assert failed(run_gates(after)) == ["no critical failure"]


@pytest.mark.parametrize(
    ("other", "named"),
    [
        (run("+", k=3), "k: 5 → 3"),
        (run("+", judge="j2"), "judge: j1 → j2"),
        (run("+", "+"), "questions added: q1"),
        (run("+", required_facts=[["18 days"]]), "questions edited: q0"),
    ],
)
def test_another_protocol_is_refused_with_the_difference_named(other, named):
    assert other.protocol.hash != run("+").protocol.hash
    with pytest.raises(BadRun, match=named):
        compare(run("+"), other)


def test_a_new_approval_is_the_same_protocol():
    assert run("+").protocol.hash == run("+", approved_by="HR").protocol.hash


def test_pass_or_fail_gets_mcnemars_exact_test():
    change = paired_change([(1, 0)] * 9 + [(0, 1)] + [(1, 1)] * 30)
    assert change.difference == pytest.approx(-0.2)
    assert change.p_value == pytest.approx(2 * (1 + 10) / 2**10)
    assert change.interval[0] < -0.2 < change.interval[1] < 0


def test_graded_values_get_a_permutation_test():
    assert paired_change([(0, 0.1), (0, 0.2), (0, 0.3), (0, 0.4)]).p_value == pytest.approx(2 / 2**4)


def test_no_change_has_an_interval_of_some_width_and_one_question_has_none():
    low, high = paired_change([(1, 1)] * 20).interval
    assert low < 0 < high
    assert paired_change([(1, 0)]).interval is None


def test_the_interval_covers_the_true_change():
    rng = np.random.default_rng(0)
    passes = rng.choice([(1, 0), (0, 1), (1, 1)], p=[0.15, 0.05, 0.8], size=(400, 30))
    shares = rng.choice([(1, 0), (1, 0.75), (0.5, 0.75), (1, 1)], p=[0.05, 0.3, 0.1, 0.55], size=(400, 30))
    for samples in (passes, shares):
        intervals = [paired_change(sample).interval for sample in samples]
        assert np.mean([low <= -0.1 <= high for low, high in intervals]) >= 0.93


def test_thresholds_and_a_metric_that_was_not_measured():
    def gates(text, is_minimum):
        return failed(run_gates(run("+", "-"), [Threshold.parse(text, is_minimum)]))

    assert gates("pass_rate=50%", True) == gates("pass_rate=0.5", False) == []
    assert gates("pass_rate=0.6", True) == ["pass_rate at least 60.0%"]
    assert gates("wrong_citation=0.1", False) == ["wrong_citation at most 10.0%"]
    for text, message in (("pass_rate=80", "from 0 to 1"), ("accuracy=1", "choose from")):
        with pytest.raises(UserError, match=message):
            Threshold.parse(text, True)
