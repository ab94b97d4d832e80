"""Claim support against people's labels, through `Scorer`, on groups that nothing was fitted on."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from rich.progress import track

from bench.judge_data import Row, held_out, load
from groundwatch import Trace
from groundwatch.checks import Check
from groundwatch_scorers import Scorer

Measure = Callable[[np.ndarray], float]
"""Of how many times each row is drawn."""

LIVE_SHARE = 0.178
"""Unsupported answers in RAGTruth's QA test split. Its train split, which we have, holds 42%."""
GPT_SHARE_OF_CLEAN = 0.39
"""The test split has six models' answers in equal numbers, and nearly all of the two GPT models' are clean."""


class Results:
    def __init__(self, scorer: Scorer, rows: Sequence[Row], name: str) -> None:
        scores = [scorer.score(Trace.from_dict(row)) for row in track(rows, name, transient=True)]
        tallies = [score.checks.get(Check.UNSUPPORTED_CLAIM) for score in scores]
        self.flagged = np.array([bool(tally and tally.failed) for tally in tallies])
        self.probability = np.array([tally.probability if tally else 0 for tally in tallies])
        self.wrong = np.array([row["labels"]["unsupported"] for row in rows])
        self._groups = np.unique([row["group"] for row in rows], return_inverse=True)[1]
        print(f"\n{name}: {len(rows)} answers, {self.wrong.mean():.0%} unsupported")

    def show(self, label: str, measure: Measure) -> None:
        """With a 95% interval, from resampling the groups."""
        count = self._groups.max() + 1
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), 1000)
        with np.errstate(invalid="ignore"):
            low, high = np.nanquantile([measure(draw[self._groups]) for draw in draws], (0.025, 0.975))
        print(f"  {label:58} {100 * measure(np.ones(len(self.wrong))):5.1f}  ({100 * low:.1f} to {100 * high:.1f})")

    def rate(self, weights: np.ndarray, among: np.ndarray) -> float:
        return float(weights @ (among & self.flagged) / (weights @ among))

    def balanced_accuracy(self, weights: np.ndarray) -> float:
        return (self.rate(weights, self.wrong) + 1 - self.rate(weights, ~self.wrong)) / 2

    def macro_f1(self, weights: np.ndarray) -> float:
        return (f1(weights, self.wrong, self.flagged) + f1(weights, ~self.wrong, ~self.flagged)) / 2

    def calibration_error(self, weights: np.ndarray) -> float:
        """The mean gap between the probability and the true share, in five bins."""
        bins = np.minimum(self.probability * 5, 4).astype(int)
        return float(abs(np.bincount(bins, weights * (self.probability - self.wrong))).sum() / weights.sum())


def f1(weights: np.ndarray, true: np.ndarray, chosen: np.ndarray) -> float:
    return float(2 * weights @ (true & chosen) / (weights @ true + weights @ chosen))


def ragtruth(scorer: Scorer, rows: Sequence[Row]) -> None:
    results = Results(scorer, rows, "RAGTruth QA")
    wrong, flagged = results.wrong, results.flagged
    gpt = np.array([row["model"].startswith("gpt") for row in rows])

    def mixed(weights: np.ndarray, gpt_share: float) -> np.ndarray:
        clean = 1 - LIVE_SHARE
        parts = ((wrong, LIVE_SHARE), (~wrong & gpt, clean * gpt_share), (~wrong & ~gpt, clean * (1 - gpt_share)))
        return sum((weights * part * share / (weights @ part) for part, share in parts if share), np.zeros(len(rows)))

    results.show("F1 as drawn", lambda weights: f1(weights, wrong, flagged))
    results.show("F1 of flagging everything, as drawn", lambda weights: f1(weights, wrong, np.ones_like(wrong)))
    results.show("unsupported answers flagged", lambda weights: results.rate(weights, wrong))
    results.show("clean Llama and Mistral answers flagged", lambda weights: results.rate(weights, ~wrong & ~gpt))
    results.show(f"clean GPT answers flagged, of {sum(~wrong & gpt)}", lambda w: results.rate(w, ~wrong & gpt))
    for name, share in (("the test split's mix", GPT_SHARE_OF_CLEAN), ("17.8% unsupported, no GPT", 0)):
        results.show(f"F1, weighted to {name}", lambda w, share=share: f1(mixed(w, share), wrong, flagged))
        results.show("  share flagged", lambda w, share=share: mixed(w, share) @ flagged)
    results.show("calibration error as drawn", results.calibration_error)
    results.show("calibration error, test mix", lambda w: results.calibration_error(mixed(w, GPT_SHARE_OF_CLEAN)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.add_argument("--only", choices=("ragtruth_qa", "klue_nli", "attributionbench"))
    parser.add_argument("--all", action="store_true", help="all of AttributionBench, none of which is fitted on")
    arguments = parser.parse_args()
    scorer = Scorer.load()

    def rows(name: str, everything: bool = False) -> list[Row]:
        wanted = arguments.only in (None, name)
        return [row for row in load(arguments.data, name) if wanted and (everything or held_out(row["group"]))]

    if answers := rows("ragtruth_qa"):
        ragtruth(scorer, answers)
    if pairs := rows("klue_nli"):
        results = Results(scorer, pairs, "KLUE-NLI")
        results.show("balanced accuracy", results.balanced_accuracy)
        results.show("calibration error", results.calibration_error)
    if claims := rows("attributionbench", arguments.all):
        results = Results(scorer, claims, "AttributionBench")
        results.show("macro-F1", results.macro_f1)
        results.show("calibration error", results.calibration_error)


if __name__ == "__main__":
    main()
