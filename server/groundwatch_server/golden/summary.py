"""Metrics over many questions, each with its denominator. There is no blended score."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from pydantic import BaseModel

from groundwatch.checks import Check
from groundwatch_scorers.golden.question import FailureCode
from groundwatch_scorers.golden.result import Metric
from groundwatch_server.golden.run import Result, Verdict

GROUPS: dict[str, dict[Metric | Check, str]] = {
    "Retrieval": {
        Metric.RECALL: "Recall@{k}",
        Metric.PRECISION: "Precision@{k}",
        Metric.HIT: "Hit@{k}",
        Metric.CONTEXT_PRECISION: "Context precision",
        Metric.CONTEXT_RECALL: "Context recall",
        Metric.CONTEXT_UTILISATION: "Context utilisation",
        Metric.CONTEXT_RELEVANCE: "Context relevance",
    },
    "Generation": {
        Metric.CORRECTNESS: "Correctness",
        Metric.FAITHFULNESS: "Faithfulness",
        Metric.COMPLETENESS: "Completeness",
        Metric.ANSWER_RELEVANCE: "Answer relevance",
        Metric.CORRECT_ABSTENTION: "Correct abstention",
        Metric.OVER_REFUSAL: "Over-refusal",
    },
    "Production checks": {check: check.label for check in Check},
    "Passing": {
        Metric.PASS_RATE: "Pass rate",
        Metric.REPEAT_PASS_RATE: "Over repeats",
        Metric.REPHRASING_PASS_RATE: "Over rephrasings",
    },
}
LABELS = {name: label for group in GROUPS.values() for name, label in group.items()}
BRIEF_METRICS = (Metric.RECALL, Metric.CONTEXT_PRECISION, Metric.FAITHFULNESS, Metric.COMPLETENESS)
"""Those that fit a table with a row for each question or type."""
NOT_MEASURED = "not measured"


class Figure(BaseModel):
    value: float
    out_of: int
    unit: str = "questions"

    def __str__(self) -> str:
        return f"{self.value:.1%} of {self.out_of}"


class Summary(BaseModel):
    questions: int
    verdicts: dict[Verdict, int]
    failure_codes: dict[FailureCode, int]
    """Questions by their first code."""
    metrics: dict[str, Figure | None]
    """By the name of a metric or check. None is "not measured"."""
    latency_ms: dict[str, float] | None
    tokens: dict[str, float] | None

    def __str__(self) -> str:
        others = [
            f"{self.verdicts[verdict]} {verdict.replace('_', ' ')}"
            for verdict in list(Verdict)[1:]
            if verdict in self.verdicts
        ]
        return ", ".join([f"{self.verdicts.get(Verdict.PASS, 0)} of {self.questions} pass", *others])


def summarise(results: Sequence[Result]) -> Summary:
    attempts = [attempt for result in results for attempt in result.attempts]
    figures: dict[str, Figure | None] = {}
    for metric in Metric:
        values = [result.metrics[metric] for result in results if metric in result.metrics]
        figures[metric] = Figure(value=fmean(values), out_of=len(values)) if values else None
    for check in Check:
        tallies = [
            item.grade.score.checks[check] for item in attempts if item.grade and check in item.grade.score.checks
        ]
        checked, failed = sum(tally.checked for tally in tallies), sum(tally.failed for tally in tallies)
        figures[check] = Figure(value=failed / checked, out_of=checked, unit=check.out_of) if checked else None

    def recorded(field: str) -> list[float]:
        return [item.trace[field] for item in attempts if item.trace and item.trace.get(field) is not None]

    latencies = recorded("latency_ms")
    tokens = {side: sum(counts) for side in ("input", "output") if (counts := recorded(f"{side}_tokens"))}
    return Summary(
        questions=len(results),
        verdicts=Counter(result.verdict for result in results),
        failure_codes=Counter(result.failure_codes[0] for result in results if result.failure_codes),
        metrics=figures,
        latency_ms={"median": np.median(latencies), "p95": np.quantile(latencies, 0.95), "answers": len(latencies)}
        if latencies
        else None,
        tokens=tokens | {"answers": max(len(recorded(f"{side}_tokens")) for side in tokens)} if tokens else None,
    )


def by_type(results: Sequence[Result]) -> dict[str, Summary]:
    """Empty when no question has a type."""
    groups = defaultdict(list)
    for result in results:
        groups[result.question.type or "no type"].append(result)
    return {} if list(groups) == ["no type"] else {name: summarise(group) for name, group in groups.items()}


def cost(summary: Summary) -> dict[str, str]:
    """Latency and tokens in words."""
    words = {"Latency": NOT_MEASURED, "Tokens": NOT_MEASURED}
    if latency := summary.latency_ms:
        words["Latency"] = "median {median:,.0f} ms, p95 {p95:,.0f} ms, over {answers:,.0f} answers".format(**latency)
    if tokens := summary.tokens:
        sides = ", ".join(f"{count:,.0f} {side}" for side, count in tokens.items() if side != "answers")
        words["Tokens"] = f"{sides}, over {tokens['answers']:,.0f} answers"
    return words
