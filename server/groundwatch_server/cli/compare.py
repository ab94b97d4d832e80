from pathlib import Path
from typing import Annotated

import typer

from groundwatch_server.cli.file_options import Html, JUnit, Tolerate, check_outputs


def command(
    baseline: Annotated[Path, typer.Argument(help="The run before the change, from `groundwatch eval --out`.")],
    post: Annotated[Path, typer.Argument(help="The run after it.")],
    tolerate: Tolerate = 0,
    out: Annotated[Path | None, typer.Option(help="Write the comparison here as JSON.")] = None,
    junit: JUnit = None,
    html: Html = None,
) -> None:
    """Pair two runs of a golden set. Exits 1 on a regression, and 2 if their protocols differ."""
    from groundwatch_server.golden.comparison import compare
    from groundwatch_server.golden.gates import comparison_gates
    from groundwatch_server.golden.reports import publish
    from groundwatch_server.golden.run import Run

    check_outputs([out, junit, html], [baseline, post])
    before, after = Run.read(baseline), Run.read(post)
    comparison = compare(before, after)
    if out:
        out.write_text(comparison.model_dump_json(indent=2), encoding="utf-8")
    if not publish(after, comparison, comparison_gates(comparison, tolerate), junit=junit, html=html, show_run=False):
        raise typer.Exit(1)
