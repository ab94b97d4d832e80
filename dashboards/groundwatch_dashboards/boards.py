"""The three Grafana boards."""

from collections.abc import Sequence

from groundwatch.checks import CONTEXT_LACKS_ANSWER, Check
from groundwatch_dashboards import metrics
from groundwatch_dashboards.metrics import Metric
from groundwatch_dashboards.panels import DATASOURCE, Json, Panel, board, graph, heading, link, stat, table, variable
from groundwatch_dashboards.promql import by, current, growth, per_second, select, share

CHOSEN = ('service=~"$service"', 'environment=~"$environment"')
SERIES = (*metrics.VARIANT, "judge")
LEGEND = "{{service}} {{environment}} {{variant}} (judge {{judge}})"
FLAGGED = "As flagged by the judge."
PERCENT = "percentunit"

MONITOR = variable("monitor", "url", select(metrics.INFO), hide=2)
WINDOW = {
    "type": "custom",
    "name": "window",
    "label": "Rates over",
    "query": "5m,15m,1h,6h,1d",
    "current": {"text": "1h", "value": "1h"},
}
CONFIG_CHANGES = {
    "name": "Config changes",
    "datasource": DATASOURCE,
    "enable": True,
    "iconColor": "orange",
    "expr": by("max", metrics.VARIANT_STARTED.labels, select(metrics.VARIANT_STARTED, *CHOSEN, 'changed!=""'))
    + " * 1000",
    "useValueForTime": True,
    "titleFormat": "{{service}}: {{variant}}",
    "textFormat": "{{changed}}",
    "tagKeys": "environment",
}


def boards() -> list[Json]:
    return [_failure_rates(), _before_and_after(), _pipeline()]


def _services(*, many: bool) -> list[Json]:
    return [
        variable("service", "service", select(metrics.TRACES), many=many),
        variable("environment", "environment", select(metrics.TRACES, CHOSEN[0]), many=many),
    ]


def _total(metric: Metric, labels: Sequence[str], window: str, *matchers: str) -> str:
    return by("sum", labels, growth(metric, window, *matchers))


def _ratio(part: Metric, whole: Metric, labels: Sequence[str], window: str, *matchers: str) -> str:
    return share(_total(part, labels, window, *matchers), _total(whole, labels, window, *matchers))


def _failing_traces(**filters: str) -> list[Json]:
    query = "&".join(f"{name}={value}" for name, value in filters.items())
    return [link("Failing traces", f"${{monitor:raw}}/traces?{query}")]


def _traces_of_series(check: str) -> list[Json]:
    labels = {label: f"${{__field.labels.{label}:percentencode}}" for label in metrics.VARIANT}
    return _failing_traces(**labels, check=check)


def _failure_rates() -> Json:
    regressions = table(
        "Regressions firing",
        "Found by the sequential test. A row leads to the evidence.",
        {"Firing": (by("max", metrics.REGRESSION.labels, select(metrics.REGRESSION, *CHOSEN)), "none")},
        links=[link("Evidence", "${__data.fields.link:raw}")],
        hide=["link", "incident", "leading", "Value"],
        empty="None reported",
    )
    lacking = (*CHOSEN, f'check="{CONTEXT_LACKS_ANSWER}"')
    retrieval = graph(
        "Answers whose context lacks the answer",
        f"A retrieval regression often moves only this share. {FLAGGED}",
        {LEGEND: _ratio(metrics.FAILED_ANSWERS, metrics.ANSWERS, SERIES, "$window", *lacking)},
        PERCENT,
        _traces_of_series(CONTEXT_LACKS_ANSWER),
    )
    return board(
        "groundwatch-rates",
        "Groundwatch: failure rates",
        f"The six checks by service and variant. {FLAGGED}",
        [
            [_headline(check) for check in Check],
            [regressions, retrieval],
            *(row for check in Check for row in _check_rows(check)),
        ],
        [*_services(many=True), WINDOW, MONITOR],
        [CONFIG_CHANGES],
        since="24h",
    )


def _headline(check: Check) -> Panel:
    rate = _ratio(metrics.FAILED, metrics.CHECKED, ["judge"], "$window", *CHOSEN, f'check="{check}"')
    return stat(check.label, f"Out of {check.out_of}. {FLAGGED}", {"judge {{judge}}": rate}, PERCENT)


def _check_rows(check: Check) -> list[list[Panel]]:
    scope = (SERIES, "$window", *CHOSEN, f'check="{check}"')
    links = _traces_of_series(check)
    rate = graph(
        f"Flagged, out of {check.out_of}",
        f"{FLAGGED} If it rises, {check.advice}.",
        {LEGEND: _ratio(metrics.FAILED, metrics.CHECKED, *scope)},
        PERCENT,
        links,
    )
    answers = graph(
        "Share of answers with this failure",
        FLAGGED,
        {LEGEND: _ratio(metrics.FAILED_ANSWERS, metrics.ANSWERS, *scope)},
        PERCENT,
        links,
    )
    volume = graph(
        f"Volume: {check.out_of} per $window",
        "What the rate rests on. With sampling, an estimate for all traffic.",
        {LEGEND: _total(metrics.CHECKED, *scope)},
        "short",
    )
    return [heading(check.label), [rate, answers, volume]]


def _before_and_after() -> Json:
    service = ('service="$service"', 'environment="$environment"')
    sides = {side: (*service, f'variant="${side.lower()}"') for side in ("Before", "After")}

    def scope(side: str, *matchers: str) -> tuple[str, ...]:
        return (*sides[side], 'judge="$judge"', *matchers)

    def rate(side: str, *matchers: str) -> str:
        return _ratio(metrics.FAILED, metrics.CHECKED, ["check"], "$__range", *scope(side, *matchers))

    def answers(side: str, window: str) -> str:
        return _ratio(metrics.FAILED_ANSWERS, metrics.ANSWERS, ["check"], window, *scope(side))

    def volume(side: str) -> str:
        return _total(metrics.CHECKED, ["check"], "$__range", *scope(side))

    def traces_after(check: str) -> list[Json]:
        chosen = {"service": "${service:percentencode}", "environment": "${environment:percentencode}"}
        return _failing_traces(**chosen, variant="$after", check=check)

    variants = table(
        "Variants",
        "Each with what changed since the one before it.",
        {
            "Since": (
                by("max", ["variant", "changed"], select(metrics.VARIANT_STARTED, *service)) + " * 1000",
                "dateTimeAsIso",
            )
        },
    )
    rates = [
        stat(
            check.label,
            f"Out of {check.out_of}. {FLAGGED}",
            {side: rate(side, f'check="{check}"') for side in sides},
            PERCENT,
            traces_after(check),
        )
        for check in Check
    ]
    comparison = table(
        "Rates in the time range",
        f"{FLAGGED} A difference may be noise: the regression alert is what says that it isn't.",
        {
            **{side: (rate(side), PERCENT) for side in sides},
            "Change": (f"{rate('After')} - {rate('Before')}", PERCENT),
            **{f"Checked {side.lower()}": (volume(side), "short") for side in sides},
            **{f"Answers failing {side.lower()}": (answers(side, "$__range"), PERCENT) for side in sides},
        },
        traces_after("${__data.fields.check}"),
    )
    timelines = [
        graph(f"{side}: share of answers with each failure", FLAGGED, {"{{check}}": answers(side, "$window")}, PERCENT)
        for side in sides
    ]
    choices = [
        *(variable(side.lower(), "variant", select(metrics.TRACES, *service)) for side in sides),
        variable("judge", "judge", select(metrics.CHECKED, *sides["After"])),
    ]
    return board(
        "groundwatch-change",
        "Groundwatch: before and after",
        "Two variants of one service, under one judge.",
        [rates, [comparison], timelines, [variants]],
        [*_services(many=False), *choices, WINDOW, MONITOR],
        [CONFIG_CHANGES],
        since="7d",
    )


def _pipeline() -> Json:
    def flow(metric: Metric, labels: Sequence[str], *matchers: str) -> str:
        return by("sum", labels, per_second(metric, "$__rate_interval", *CHOSEN, *matchers))

    def gauge(title: str, metric: Metric, unit: str) -> Panel:
        return stat(title, metric.help, {title: current(metric)}, unit)

    service = ["service", "environment"]
    legend = "{{service}} {{environment}}"
    scored = flow(metrics.TRACES, service, 'outcome="scored"')
    events = per_second(metrics.EVENTS, "$__rate_interval")
    rows = [
        [
            gauge("Waiting traces", metrics.PENDING, "short"),
            gauge("Oldest wait", metrics.PENDING_AGE, "s"),
            gauge("Dead letters", metrics.DEAD_LETTERS, "short"),
            gauge("Bus reachable", metrics.BUS_UP, "bool_yes_no"),
        ],
        [
            graph("Traces by outcome", metrics.TRACES.help, {"{{outcome}}": flow(metrics.TRACES, ["outcome"])}, "cps"),
            graph("Lag", metrics.LAG.help, {"{{topic}}": current(metrics.LAG)}, "short"),
            graph("Lag in time", metrics.LAG_AGE.help, {"{{topic}}": current(metrics.LAG_AGE)}, "s"),
        ],
        [
            graph(
                "Sample rate",
                "The share of scorable traces that were scored.",
                {legend: share(scored, flow(metrics.TRACES, service, 'outcome!="unscorable"'))},
                PERCENT,
            ),
            graph(
                "Unscorable traces by reason",
                "These stay out of every rate.",
                {"{{service}}: {{reason}}": flow(metrics.UNSCORABLE, ["service", "reason"])},
                "cps",
            ),
        ],
        [
            graph(
                "Judge latency",
                "Mean time to score one trace.",
                {"mean": share(*(per_second(m, "$__rate_interval") for m in (metrics.JUDGE_SECONDS, metrics.JUDGED)))},
                "s",
            ),
            graph("Other events", metrics.EVENTS.help, {"{{event}} {{reason}}": events}, "cps"),
            graph("Dead letters", metrics.DEAD_LETTERS.help, {"set aside": current(metrics.DEAD_LETTERS)}, "short"),
        ],
    ]
    return board(
        "groundwatch-pipeline",
        "Groundwatch: pipeline health",
        "Whether the rates can be believed right now.",
        rows,
        _services(many=True),
        [CONFIG_CHANGES],
        since="6h",
    )
