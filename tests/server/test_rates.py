import random

import pytest
from scipy.stats import binomtest

from groundwatch_scorers.score import Tally
from groundwatch_server.rates import Counts


def counts_of(answers):
    counts = Counts()
    for checked, failed, weight in answers:
        counts.add(Tally(checked=checked, failed=failed, probability=0.5), weight)
    return counts


def test_no_data_is_not_zero_and_little_data_has_no_interval():
    assert counts_of([(0, 0, 1)] * 10).rate.value is None
    rate = counts_of([(3, 1, 1)] * 2).rate
    assert (rate.value, rate.low, rate.high) == (pytest.approx(1 / 3), None, None)


@pytest.mark.parametrize("failed", [0, 20, 200])
def test_independent_answers_give_wilsons_interval(failed):
    share = counts_of([(1, int(n < failed), 1) for n in range(200)]).answer_share
    expected = binomtest(failed, 200).proportion_ci(method="wilson")
    assert (share.low, share.high) == pytest.approx((expected.low, expected.high), abs=0.001)


def test_the_interval_covers_the_truth_when_claims_fail_together_and_weights_differ():
    rng = random.Random(1)

    def answer():
        claims = rng.randint(1, 8)
        return claims, claims * (rng.random() < 0.2), rng.choice([1, 1, 5])

    rates = [counts_of(answer() for _ in range(150)).rate for _ in range(400)]
    assert 0.92 <= sum(rate.low <= 0.2 <= rate.high for rate in rates) / len(rates) <= 0.98
