import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from groundwatch_server.cli.file_options import Encoding, TraceFile, traces_in
from groundwatch_server.cli.options import ConfigFile, ModelsDir, settings_from


class Format(StrEnum):
    REPORT = "report"
    JSONL = "jsonl"


def command(
    file: TraceFile,
    output: Annotated[
        Format, typer.Option("--format", help="jsonl is one Score a line, in input order.")
    ] = Format.REPORT,
    failures_only: Annotated[
        bool, typer.Option("--failures-only", help="Leave clean traces out of the report.")
    ] = False,
    encoding: Encoding = "utf-8",
    jobs: Annotated[
        int | None, typer.Option(min=1, max=64, help="Traces judged at once.", show_default="the cores, up to 4")
    ] = None,
    models_dir: ModelsDir = None,
    config: ConfigFile = None,
) -> None:
    """Judge a file of traces claim by claim, with no server. Exits 1 if a row could not be read."""
    settings = settings_from(config, models_dir=models_dir)
    rows = traces_in(file, encoding)
    from groundwatch_scorers import Scorer
    from groundwatch_server.files import BadRow
    from groundwatch_server.reasons import with_explained_reason
    from groundwatch_server.score_report import Totals
    from groundwatch_server.scoring import score_rows
    from groundwatch_server.terminal import complain, open_console, progress_bar, trace_view

    scorer = Scorer.load(settings.judge_options())
    # A pipe is answered line by line, so nothing may wait for the lines after it.
    jobs = jobs or (min(4, _usable_cores()) if file.is_file() else 1)
    console, totals = open_console(), Totals()
    with progress_bar("Scoring", None, show=not sys.stdout.isatty()) as advance:
        for item in score_rows(rows, scorer, check_citations=settings.citation_checks != "off", jobs=jobs):
            totals.add(item.score)
            advance()
            if isinstance(item.row, BadRow):
                complain(f"{file}: {item.row}")
            if output is Format.JSONL:
                sys.stdout.buffer.write(with_explained_reason(item.score).model_dump_json().encode() + b"\n")
                sys.stdout.flush()
            elif not isinstance(item.row, BadRow) and (
                item.score.failures or not item.score.scored or not failures_only
            ):
                console.print(trace_view(item.row.trace, item.score), "")
    if output is Format.JSONL:
        complain(totals)
    else:
        console.print(totals.view(scorer.version))
    if totals.unscorable["malformed"]:
        raise typer.Exit(1)


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
