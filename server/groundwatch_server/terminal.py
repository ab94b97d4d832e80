"""Scores and rates for a terminal. Users' text is never read as markup, and never reaches it as an escape code."""

import io
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import box, progress
from rich.console import Console, Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from groundwatch import Trace
from groundwatch.checks import Check
from groundwatch_scorers.score import Evidence, Score, ScoredClaim, Support
from groundwatch_server.rates import Rate

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKS = {
    Support.SUPPORTED: ("✓ supported", "green"),
    Support.PARTIALLY_SUPPORTED: ("~ partly supported", "yellow"),
    Support.UNSUPPORTED: ("✗ unsupported", "red"),
    Support.CONFLICTING: ("✗ conflicting", "red"),
}
_SHOWN_BY_CLAIM = (Check.UNSUPPORTED_CLAIM, Check.WRONG_CITATION)
_PIPED_WIDTH = 140
_LOG_PROGRESS_SECONDS = 30


def open_console(stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    width = None if stream.isatty() else _PIPED_WIDTH
    return Console(stderr=stderr, width=width, markup=False, emoji=False, highlight=False)


def safe(text: object, style: str = "", most: int = 600) -> Text:
    """On one line, shortened, with control characters spelled out."""
    line = " ".join(str(text).split())
    line = line if len(line) <= most else line[: most - 1] + "…"
    return Text(_CONTROLS.sub(lambda match: ascii(match[0])[1:-1], line), style)


def escaped(message: object) -> str:
    """For an error message that quotes a file: its lines stay lines."""
    return "\n".join(safe(line, most=2000).plain for line in str(message).split("\n"))


def complain(message: object) -> None:
    print(escaped(message), file=sys.stderr)


def table(title: str | None, first: str, *figures: str) -> Table:
    """A name, then right-aligned figures."""
    columns = [Column(name, justify="right", overflow="fold") for name in figures]
    return Table(
        Column(first, overflow="fold"),
        *columns,
        title=title and Text(title, "bold"),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        header_style="dim",
    )


@contextmanager
def progress_bar(description: str, total: int | None, show: bool = True) -> Iterator[Callable[[], None]]:
    """Gives the function that counts one more. A bar on standard error, or in a log a line now and then."""
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    console = open_console(stderr=True)
    with progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not (show and console.is_terminal)
    ) as bar:
        task = bar.add_task(description, total=total)
        reported = time.monotonic()

        def advance() -> None:
            nonlocal reported
            bar.advance(task)
            if total and not console.is_terminal and time.monotonic() - reported > _LOG_PROGRESS_SECONDS:
                reported = time.monotonic()
                console.print(f"{description}: {bar.tasks[0].completed:,.0f} of {total:,}")

        yield advance


def rate_in_words(rate: Rate) -> str:
    if rate.value is None:
        return "no data"
    return f"{rate.value:.1%}" + ("" if rate.low is None else f" ({rate.low:.1%} to {rate.high:.1%})")


def trace_view(trace: Trace, score: Score, heading: str | None = None) -> RenderableType:
    if not score.scored:
        outcome = Text(f"unscorable: {score.reason}", "yellow")
    elif score.failures:
        outcome = Text(", ".join(score.failures), "bold red")
        outcome.append(f"  cause: {score.cause}" if score.cause else "", "dim not bold default")
    else:
        outcome = Text("no failure", "green")
    return Group(Text.assemble(safe(heading or score.id, "bold", most=80), "  ", outcome), trace_body(trace, score))


def labelled_rows() -> Table:
    return Table.grid(Column(width=20, no_wrap=True), Column(overflow="fold"), padding=(0, 1))


def trace_body(trace: Trace, score: Score) -> Table:
    """The question, and the answer claim by claim, each with its verdict and its evidence."""
    rows = labelled_rows()
    if trace.query:
        rows.add_row(Text("  question", "dim"), safe(trace.query))
    if not score.claims:
        rows.add_row(Text("  answer", "dim"), safe(trace.answer))
    if not score.scored:
        rows.add_row(Text("  why", "dim"), safe(score.detail))
    for claim in score.claims:
        mark, colour = _MARKS[claim.support]
        rows.add_row(Text(f"  {mark}", colour), Group(*_claim_lines(claim, trace, colour)))
    for check in score.failures:
        if check not in _SHOWN_BY_CLAIM:
            rows.add_row(Text("  ✗ answer", "red"), safe(f"{check}: {score.checks[check].reason or check.advice}"))
    for conflict in score.conflicts:
        rows.add_row(Text("  passages disagree", "yellow"), Group(*(_quote(side, trace) for side in conflict.sides)))
    return rows


def _claim_lines(claim: ScoredClaim, trace: Trace, colour: str) -> Iterator[Text]:
    supported = claim.support is Support.SUPPORTED
    yield safe(claim.text, "" if supported else colour)
    if claim.reason and not supported:
        yield safe(f"↳ {claim.reason}", "dim")
    yield from (_quote(evidence, trace) for evidence in claim.evidence)
    for citation in claim.citations:
        if citation.verdict.wrong:
            yield safe(f"✗ cites {citation.passage}: {citation.verdict.replace('_', ' ')}", "red")


def _quote(evidence: Evidence, trace: Trace) -> Text:
    text = trace.sources[evidence.position].text
    return Text.assemble(
        "↳ ",
        safe(evidence.passage, "cyan", most=60),
        " “",
        safe(text[slice(*evidence.span)], most=300),
        "”",
        style="dim",
    )
