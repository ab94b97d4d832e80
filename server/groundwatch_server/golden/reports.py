"""Everything that a run is written as."""

import json
from collections.abc import Sequence
from pathlib import Path

from groundwatch_server.golden.comparison import Comparison
from groundwatch_server.golden.gates import Gate
from groundwatch_server.golden.junit import junit_xml
from groundwatch_server.golden.run import Run
from groundwatch_server.golden.summary import by_type, summarise
from groundwatch_server.golden.views import comparison_view, gates_view, run_view
from groundwatch_server.terminal import open_console


def write_run(run: Run, path: Path) -> None:
    """With each split's summary, which is for other programs: we work it out again from the results."""
    summaries = {
        split: summarise(results).model_dump(mode="json")
        | {"by_type": {name: summary.model_dump(mode="json") for name, summary in by_type(results).items()}}
        for split, results in run.splits.items()
    }
    record = run.model_dump(mode="json")
    record |= {"summary": summaries, "results": record.pop("results")}
    path.write_text(json.dumps(record, ensure_ascii=False, indent=1), encoding="utf-8")


def publish(
    run: Run,
    comparison: Comparison | None,
    gates: Sequence[Gate],
    *,
    junit: Path | None,
    html: Path | None,
    show_run: bool = True,
) -> bool:
    """Writes the reports that were asked for and prints the results. Returns whether every gate passed."""
    if junit:
        junit.write_bytes(junit_xml(run, gates))
    if html:
        from groundwatch_server.golden.page import html_report

        html.write_text(html_report(run, comparison, gates), encoding="utf-8")
    console = open_console()
    for view in (
        *(run_view(run) if show_run else ()),
        *(comparison_view(comparison, run.protocol.k) if comparison else ()),
    ):
        console.print(view, "")
    console.print(gates_view(gates))
    failing = sum(bool(result.failure_codes) for result in run.results)
    if failing and not comparison and all(gate.passed for gate in gates):
        console.print(f"{failing} of {len(run.results)} questions don't pass; to fail on that, add --min pass_rate=1.")
    return all(gate.passed for gate in gates)
