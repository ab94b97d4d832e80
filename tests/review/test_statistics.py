import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score, precision_score, recall_score

from bench.review_coverage import SCENARIOS, simulate
from groundwatch.checks import Check
from groundwatch_scorers.score import Support
from groundwatch_server.rates import Rate
from groundwatch_server.review.calibration import Example, Result, refit
from groundwatch_server.review.recording import interpret
from groundwatch_server.review.statistics import Agreement, Labelled, corrected
from groundwatch_server.review.values import Decision, Verdicts
from tests.support.reviewed import judged


def test_agreement_matches_scikit_learn():
    chance = random.Random(0)
    person = [chance.random() < 0.3 for _ in range(200)]
    judge = [verdict != (chance.random() < 0.2) for verdict in person]
    agreement = Agreement.of(zip(judge, person, strict=True))
    assert agreement.kappa == pytest.approx(cohen_kappa_score(judge, person))
    assert agreement.precision.value == pytest.approx(precision_score(person, judge))
    assert agreement.recall.value == pytest.approx(recall_score(person, judge))


def test_agreement_on_one_verdict_alone_is_no_evidence():
    agreement = Agreement.of([(False, False)] * 20)
    assert (agreement.precision, agreement.recall, agreement.kappa) == (None, None, None)


def test_a_sample_without_disagreement_still_leaves_doubt():
    estimate = corrected(Rate(0.1, 0.099, 0.101, 1e5, 1e6, 10**6), [Labelled(False, False, 1)] * 20)
    assert estimate.low < 0.01 and estimate.value == 0.1 and estimate.high > 0.2


@pytest.mark.parametrize("scenario", ["10% fail, 100 reviews", "5% then 25% fail; 150 reviews, then 40"])
def test_the_interval_covers_the_true_rate_where_the_judges_does_not(scenario):
    result = simulate(SCENARIOS[scenario], runs=400, seed=1)
    assert result.coverage > 0.9 and result.flagged_coverage < 0.1
    assert result.width < result.reviews_alone_width


def examples(fails):
    return [Example(f"question {n}", n / 120, fails(n / 120)) for n in range(120)]


def test_a_better_threshold_is_adopted():
    fit = refit(examples(lambda probability: probability >= 0.8), threshold=0.5)
    assert fit.result is Result.ADOPTED and fit.new == pytest.approx(0.8, abs=0.03)
    assert fit.after.disagreements <= 2 < fit.before.disagreements


def test_a_threshold_that_only_fits_the_fitted_reviews_is_not():
    misleading = [
        Example(e.question, e.probability, e.probability >= (0.5 if e.held_aside else 0.8)) for e in examples(bool)
    ]
    assert refit(misleading, threshold=0.5).result is Result.NOT_CONFIRMED
    assert refit(misleading[:12], threshold=0.5).result is Result.TOO_FEW_REVIEWS
    assert refit(examples(lambda probability: probability >= 0.5), threshold=0.5).result is Result.ALREADY_BEST


decisions = st.one_of(
    st.fixed_dictionaries({"claims": st.dictionaries(st.integers(0, 1), st.booleans(), min_size=1)}),
    st.fixed_dictionaries({"checks": st.fixed_dictionaries({Check.UNSUPPORTED_CLAIM: st.booleans()})}),
    st.just({"confirm": True}),
)


@given(failing=st.sets(st.integers(0, 1)), said=st.lists(decisions, min_size=1, max_size=5))
def test_an_answer_never_passes_with_an_unsupported_claim(failing, said):
    _, score = judged("t", failing=failing)
    final = Verdicts()
    for decision in said:
        final = Verdicts.final([final, interpret(Decision(trace_id="t", reviewer="r", **decision), score, final)])
        claims = {n: claim.support is Support.SUPPORTED for n, claim in enumerate(score.claims)} | final.by_claim(score)
        assert final.checks.get(Check.UNSUPPORTED_CLAIM, True) or all(claims.values())
        assert decision.get("checks", {}).items() <= final.checks.items()


def test_clearing_one_of_two_failing_claims_does_not_speak_for_the_other():
    _, score = judged("t", failing=[0, 1])
    first = interpret(Decision(trace_id="t", reviewer="r", claims={0: True}), score, Verdicts())
    second = interpret(Decision(trace_id="t", reviewer="r", claims={1: True}), score, first)
    assert (first.checks, second.checks) == ({}, {Check.UNSUPPORTED_CLAIM: False})
