"""What turns a run or a comparison into an exit status."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from groundwatch.checks import Check
from groundwatch_scorers.golden.question import FailureCode, Split
from groundwatch_scorers.golden.result import Metric
from groundwatch_server.errors import UserError
from groundwatch_server.golden.comparison import Comparison
from groundwatch_server.golden.run import Run, Verdict, some
from groundwatch_server.golden.summary import NOT_MEASURED, summarise

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Gate:
    name: str
    passed: bool
    detail: str


@dataclass(frozen=True)
class Threshold:
    metric: str
    limit: float
    is_minimum: bool

    @classmethod
    def parse(cls, text: str, is_minimum: bool) -> Self:
        """From `faithfulness=0.9` or `faithfulness=90%`. Raises `UserError`."""
        metric, _, number = (part.strip() for part in text.partition("="))
        if metric not in (names := [*Metric, *Check]):
            raise UserError(f'"{metric}" is no metric; choose from {", ".join(names)}')
        try:
            limit = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        except ValueError:
            limit = math.nan
        if not 0 <= limit <= 1:
            raise UserError(f'"{text}" needs a share from 0 to 1, as in {metric}=0.9 or {metric}=90%')
        return cls(metric, limit, is_minimum)

    def met_by(self, value: float) -> bool:
        return math.isclose(value, self.limit) or (value > self.limit) == self.is_minimum


def run_gates(run: Run, thresholds: Sequence[Threshold] = ()) -> list[Gate]:
    unanswered = [item.question.id for item in run.results if FailureCode.CALL_FAILED in item.failure_codes]
    critical = [f"{item.question.id} ({item.critical_codes[0]})" for item in run.results if item.critical_codes]
    gates = [
        Gate("every call answered", not unanswered, some(unanswered)),
        Gate("no critical failure", not critical, some(critical)),
    ]
    if unjudged := [item.question.id for item in run.results if item.judge_failed]:
        gates.append(Gate("every answer judged", False, f"the judge failed on {some(unjudged)}"))
    elif all(result.verdict is Verdict.NOT_MEASURED for result in run.results):
        gates.append(Gate("something measured", False, "return the passages with the answer, or add required facts"))
    summaries = {split: summarise(results) for split, results in run.splits.items()}
    for threshold in thresholds:
        name = f"{threshold.metric} at {'least' if threshold.is_minimum else 'most'} {threshold.limit:.1%}"
        figures = {split: figure for split, item in summaries.items() if (figure := item.metrics[threshold.metric])}
        gates += [Gate(_in(split, name), threshold.met_by(item.value), str(item)) for split, item in figures.items()]
        if not figures:
            gates.append(Gate(name, False, NOT_MEASURED))
    return gates


def comparison_gates(comparison: Comparison, tolerate: int = 0) -> list[Gate]:
    """A golden set is too small for a test of significance alone, so one question that broke is a regression too."""
    gates = []
    for split, part in comparison.splits.items():
        # One that fails only sometimes may have passed the baseline by luck; the paired test judges those.
        broken = [flip.id for flip in part.broken if flip.after is not Verdict.UNSTABLE]
        name = f"at most {tolerate} passing questions broke" if tolerate else "no passing question broke"
        gates.append(Gate(_in(split, name), len(broken) <= tolerate, some(broken)))
        if change := part.changes.get(Metric.PASS_RATE):
            worse = change.difference < 0 and change.p_value < SIGNIFICANCE
            detail = f"{change.before:.1%} → {change.after:.1%}, p = {change.p_value:.2g}"
            gates.append(Gate(_in(split, "no significant fall in the pass rate"), not worse, detail))
        critical = [flip.id for flip in part.newly_critical]
        gates.append(Gate(_in(split, "no new critical failure"), not critical, some(critical)))
    return gates


def _in(split: Split, name: str) -> str:
    return f"holdout: {name}" if split is Split.HOLDOUT else name
