"""Runs and comparisons for a terminal."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from groundwatch import Trace
from groundwatch.checks import Check
from groundwatch_scorers.golden.question import Split
from groundwatch_scorers.golden.result import Metric
from groundwatch_server.golden.comparison import Change, Comparison, Flip
from groundwatch_server.golden.gates import SIGNIFICANCE, Gate
from groundwatch_server.golden.run import Result, Run, Verdict
from groundwatch_server.golden.summary import (
    BRIEF_METRICS,
    GROUPS,
    LABELS,
    NOT_MEASURED,
    Summary,
    by_type,
    cost,
    summarise,
)
from groundwatch_server.terminal import labelled_rows, safe, table, trace_body

_MARKS = {
    Verdict.PASS: ("✓ pass", "green"),
    Verdict.UNSTABLE: ("~ unstable", "yellow"),
    Verdict.FAIL: ("✗ fail", "red"),
    Verdict.NOT_MEASURED: ("? not measured", "dim"),
}


def run_view(run: Run) -> Iterator[RenderableType]:
    yield safe(" · ".join(f"{name} {value}" for name, value in run.identity.items()), "dim")
    k = run.protocol.k
    for split, results in run.splits.items():
        summary = summarise(results)
        yield Text(f"{_name(split)}: {summary}", "bold underline")
        yield _by_question(results, k)
        yield from (result_view(result) for result in results if result.failure_codes)
        if types := by_type(results):
            yield _by_type(types, k)
        yield _metrics(summary, k)


def _name(split: Split) -> str:
    return "Holdout questions" if split is Split.HOLDOUT else "Public questions"


def _brief(k: int) -> list[str]:
    return [LABELS[metric].format(k=k) for metric in BRIEF_METRICS]


def _by_question(results: Sequence[Result], k: int) -> Table:
    rows = table("By question (– is not measured)", "Question", *_brief(k))
    rows.add_column("Result")
    for result in results:
        mark, colour = _MARKS[result.verdict]
        code = f": {result.failure_codes[0]}" if result.verdict is Verdict.FAIL else ""
        figures = [f"{result.metrics[metric]:.0%}" if metric in result.metrics else "–" for metric in BRIEF_METRICS]
        rows.add_row(safe(result.question.id, most=40), *figures, Text(mark + code, colour))
    return rows


def _by_type(types: dict[str, Summary], k: int) -> Table:
    rows = table("By type", "Type", *_brief(k), "Pass rate")
    for name, summary in types.items():
        rows.add_row(
            safe(name, most=40), *(str(summary.metrics[item] or "–") for item in (*BRIEF_METRICS, Metric.PASS_RATE))
        )
    return rows


def _metrics(summary: Summary, k: int) -> RenderableType:
    rows = Table.grid(Column(no_wrap=True), Column(justify="right"), Column(style="dim"), padding=(0, 2))
    for group, labels in GROUPS.items():
        rows.add_row(Text(group, "bold"))
        for name, label in labels.items():
            figure = summary.metrics[name]
            cells = (f"{figure.value:.1%}", f"of {figure.out_of:,} {figure.unit}") if figure else ("–", NOT_MEASURED)
            rows.add_row(f"  {label.format(k=k)}", *cells)
    return Group(rows, *(Text.assemble((name, "bold"), f"  {words}") for name, words in cost(summary).items()))


def result_view(result: Result) -> RenderableType:
    """Why it failed, and the answer that shows it."""
    attempt = result.telling_attempt
    mark, colour = _MARKS[result.verdict]
    failed = sum(item.passed is False for item in result.attempts)
    share = f" in {failed} of {len(result.attempts)} answers" if len(result.attempts) > 1 else ""
    critical = ("  critical", "bold red") if result.critical_codes else ""
    lines: list[RenderableType] = [
        Text.assemble(safe(result.question.id, "bold"), "  ", (mark + share, colour), critical)
    ]
    rows = labelled_rows()
    for failure in attempt.failures:
        rows.add_row(Text(f"  {failure.code}", "red"), safe(failure.detail))
    lines.append(rows)
    if attempt.trace and attempt.grade:
        lines.append(trace_body(Trace.from_dict(attempt.trace), attempt.grade.score))
    return Group(*lines)


def comparison_view(comparison: Comparison, k: int) -> Iterator[RenderableType]:
    yield safe(f"{comparison.change} · protocol {comparison.protocol}", "bold")
    for split, part in comparison.splits.items():
        rows = table(_name(split), "Metric", "Before", "After", "Change", "95% interval", "p", "Questions")
        for group, labels in GROUPS.items():
            rows.add_row(Text(group + " (share of answers)" * (Check.WRONG_CITATION in labels), "bold"))
            for name, label in labels.items():
                change = part.changes.get(name)
                cells = change.in_words() if change else [NOT_MEASURED]
                rows.add_row(f"  {label.format(k=k)}", *cells, style=_style(name, change))
        yield rows
        for title, flips in (("pass to fail", part.broken), ("fail to pass", part.fixed)):
            yield _flips(f"From {title}: {len(flips) or 'none'}", flips)


def _style(name: str, change: Change | None) -> str:
    if not change or change.p_value >= SIGNIFICANCE:
        return "" if change else "dim"
    lower_is_better = name is Metric.OVER_REFUSAL or isinstance(name, Check)
    return "green" if (change.difference < 0) == lower_is_better else "red"


def _flips(title: str, flips: Sequence[Flip]) -> RenderableType:
    rows = Table.grid(Column(overflow="fold"), Column(overflow="fold"), padding=(0, 2))
    for flip in flips:
        why = [safe(flip.why, "red")] if flip.after is not Verdict.PASS else []
        rows.add_row(Text("  ") + safe(flip.id, most=40), Group(safe(flip.question), *why))
    return Group(Text(title, "bold"), rows)


def gates_view(gates: Sequence[Gate]) -> RenderableType:
    lines = [
        safe(
            f"{'✓' if gate.passed else '✗'} {gate.name}{gate.detail and ': '}{gate.detail}",
            "green" if gate.passed else "red",
        )
        for gate in gates
    ]
    passed = all(gate.passed for gate in gates)
    return Group(
        *lines, Text("Every gate is met." if passed else "A gate is not met.", "bold green" if passed else "bold red")
    )
