"""A run as one HTML file that needs nothing else, with the monitor's own card for each question."""

from collections.abc import Sequence

import jinja2
from markupsafe import Markup

from groundwatch import Trace
from groundwatch_server.golden.comparison import Comparison
from groundwatch_server.golden.gates import Gate
from groundwatch_server.golden.run import Attempt, Run
from groundwatch_server.golden.summary import BRIEF_METRICS, GROUPS, LABELS, by_type, cost, summarise
from groundwatch_server.web.card import card_script, card_style, render_card


def html_report(run: Run, comparison: Comparison | None, gates: Sequence[Gate]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return environment.get_template("report.html").render(
        run=run,
        comparison=comparison,
        gates=gates,
        groups=GROUPS,
        labels={name: label.format(k=run.protocol.k) for name, label in LABELS.items()},
        brief_metrics=BRIEF_METRICS,
        summarise=summarise,
        by_type=by_type,
        cost=cost,
        card=_card,
        style=card_style(),
        script=card_script(),
    )


def _card(attempt: Attempt) -> Markup:
    return render_card(Trace.from_dict(attempt.trace), attempt.grade.score if attempt.grade else None)
