"""How often the corrected rate's 95% interval holds the true rate, by simulation.

Each run makes traffic with a known share of failing answers, lets an imperfect judge flag them, and reviews the random
sample with the product's own weights and estimator.
"""

import argparse
from dataclasses import dataclass

import numpy as np

from groundwatch_server.rates import Counts, wilson
from groundwatch_server.review.statistics import Labelled, corrected
from groundwatch_server.store.review_sample import sample_weights


@dataclass(frozen=True)
class Day:
    answers: int
    failing: float
    reviews: int
    """Made at the end of the day, from all the traffic so far."""
    recall: float = 0.75
    false_alarms: float = 0.05
    scored: float = 1


SCENARIOS = {
    "10% fail, 30 reviews": [Day(5000, 0.1, 30)],
    "10% fail, 100 reviews": [Day(5000, 0.1, 100)],
    "10% fail, 500 reviews": [Day(5000, 0.1, 500)],
    "2% fail, 100 reviews": [Day(5000, 0.02, 100, false_alarms=0.02)],
    "40% fail, 100 reviews": [Day(5000, 0.4, 100)],
    "A near-perfect judge, 100 reviews": [Day(5000, 0.1, 100, recall=0.98, false_alarms=0.002)],
    "A judge no better than chance, 100 reviews": [Day(5000, 0.1, 100, recall=0.3, false_alarms=0.3)],
    "5% then 25% fail; 150 reviews, then 40": [Day(2000, 0.05, 150), Day(6000, 0.25, 40, recall=0.5)],
    "5% then 25% fail, with a tenth scored; 200 reviews": [Day(2000, 0.05, 0), Day(8000, 0.25, 200, scored=0.1)],
}


@dataclass(frozen=True)
class Result:
    coverage: float
    width: float
    flagged_coverage: float
    """Of the judge's own interval, uncorrected."""
    reviews_alone_width: float


def simulate(days: list[Day], runs: int, seed: int = 0) -> Result:
    random = np.random.default_rng(seed)
    return Result(*np.mean([_run(days, random) for _ in range(runs)], axis=0))


def _run(days: list[Day], random: np.random.Generator) -> tuple[bool, float, bool, float]:
    truth = sum(day.answers * day.failing for day in days) / sum(day.answers for day in days)
    failed, flagged, weights, draws = (np.empty(0, dtype) for dtype in (bool, bool, float, float))
    taken: list[tuple[int, float]] = []
    for day in days:
        scored = random.binomial(day.answers, day.scored)
        fails = random.random(scored) < day.failing
        failed = np.r_[failed, fails]
        flagged = np.r_[flagged, random.random(scored) < np.where(fails, day.recall, day.false_alarms)]
        weights = np.r_[weights, np.full(scored, 1 / day.scored)]
        draws = np.r_[draws, random.random(scored) * day.scored]
        turn = np.argsort(draws)[: day.reviews + 1]
        taken += zip(turn[:-1], draws[turn[1:]], strict=True)
        draws[turn[:-1]] = np.inf

    stands_for = sample_weights([(weights[n], threshold) for n, threshold in taken])
    sample = [Labelled(flagged[n], failed[n], weight) for (n, _), weight in zip(taken, stands_for, strict=True)]
    judged = Counts(
        scored=len(weights),
        answers=weights.sum(),
        failed_answers=weights[flagged].sum(),
        answers_squared=(weights**2).sum(),
        failed_answers_squared=(weights[flagged] ** 2).sum(),
    ).answer_share
    estimate = corrected(judged, sample)
    assert estimate is not None and judged.low is not None and judged.high is not None
    share = np.average([item.failed for item in sample], weights=stands_for)
    low, high = wilson(share, sum(stands_for) ** 2 / sum(weight**2 for weight in stands_for))
    covered = estimate.low <= truth <= estimate.high
    return covered, estimate.high - estimate.low, judged.low <= truth <= judged.high, high - low


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    print("| Traffic | Coverage | Mean width | Width from the reviews alone | Coverage, uncorrected |")
    print("|---|---|---|---|---|")
    for name, days in SCENARIOS.items():
        r = simulate(days, runs)
        print(f"| {name} | {r.coverage:.1%} | {r.width:.1%} | {r.reviews_alone_width:.1%} | {r.flagged_coverage:.1%} |")


if __name__ == "__main__":
    main()
