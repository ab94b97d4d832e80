"""Prometheus recording rules and alerts. Each alert has a section in docs/runbooks.md."""

from collections.abc import Mapping
from typing import Any

from groundwatch.checks import Check
from groundwatch_dashboards import metrics
from groundwatch_dashboards.promql import INSTALLATION, across_replicas, by, current, growth, select, share

Rule = dict[str, Any]

SERVICE = (*INSTALLATION, "service", "environment")
ON_INSTALLATION = f"on ({', '.join(INSTALLATION)})"
ON_SERVICE = f"on ({', '.join(SERVICE)})"
WHICH_SERVICE = "{{ $labels.service }} ({{ $labels.environment }})"

TRACES_1H = "groundwatch:traces:increase1h"
CHECKED_1H = "groundwatch:checked:increase1h"
FAILURE_RATE_1H = "groundwatch:failure_rate:ratio1h"
ANSWER_SHARE_1H = "groundwatch:failed_answers:ratio1h"
UNSCORABLE_30M = "groundwatch:unscorable:ratio30m"
CEILING = "groundwatch:failure_rate:ceiling"

BEHIND_SECONDS = 900
"""Above the ten minutes for which a trace with no answer holds its spans open."""
SPANS_BEHIND_SECONDS = 1920
"""Above the half hour for which a trace that never falls quiet does."""

MIN_TRACES = 50
"""A share of fewer traces than this raises no alert."""


def rule_file(ceilings: Mapping[Check, float]) -> dict[str, Any]:
    limits = [
        {"record": CEILING, "expr": f"vector({rate})", "labels": {"check": check.value}}
        for check, rate in ceilings.items()
    ]
    return {"groups": [{"name": "groundwatch", "rules": [*limits, *_recordings(), *_alerts()]}]}


def _recordings() -> list[Rule]:
    # A variant is kept apart, or a healthy one would hide a canary; so is a judge, whose rates are its own.
    recorded = {
        TRACES_1H: growth(metrics.TRACES, "1h"),
        CHECKED_1H: growth(metrics.CHECKED, "1h"),
        FAILURE_RATE_1H: share(f"({growth(metrics.FAILED, '1h')})", CHECKED_1H),
        ANSWER_SHARE_1H: share(f"({growth(metrics.FAILED_ANSWERS, '1h')})", f"({growth(metrics.ANSWERS, '1h')})"),
        UNSCORABLE_30M: share(_traces("30m", 'outcome="unscorable"'), _traces("30m")),
    }
    return [{"record": name, "expr": query} for name, query in recorded.items()]


def _traces(window: str, *matchers: str) -> str:
    return by("sum", SERVICE, growth(metrics.TRACES, window, *matchers))


def _alert(name: str, *, when: str, hold: str, severity: str, summary: str, **annotations: str) -> Rule:
    name = f"Groundwatch{name}"
    return {
        "alert": name,
        "expr": when,
        "for": hold,
        "labels": {"severity": severity},
        "annotations": {"summary": summary, **annotations, "runbook": f"docs/runbooks.md#{name.lower()}"},
    }


def _still_firing(name: str) -> str:
    return f'ALERTS{{alertname="Groundwatch{name}", alertstate="firing"}}'


def _alerts() -> list[Rule]:
    return [_regression(), _ceiling(), _no_traffic(), _stalled(), _lag(), _unscorable(), *_availability()]


def _regression() -> Rule:
    # Only what never changes is a label, so that a second failing check or a revised cause doesn't page again.
    # The two minutes carry the alert over a monitor's restart.
    leading = select(metrics.REGRESSION, 'leading="true"') + "[2m]"
    this_one = f"max_over_time({select(metrics.REGRESSION, 'incident=%q')}[2m])"

    def listed(label: str) -> str:
        rows = f"printf `{by('max', [label], this_one)}` $labels.incident | query | sortByLabel `{label}`"
        item = "{{ if $i }}, {{ end }}{{ $row.Labels." + label + " }}"
        return "{{ range $i, $row := " + rows + " }}" + item + "{{ end }}"

    return _alert(
        "Regression",
        when=by("max", (*SERVICE, "variant", "incident", "changed", "link"), f"max_over_time({leading})"),
        hold="0s",
        severity="critical",
        summary=WHICH_SERVICE + " got worse after {{ $labels.changed }}",
        description=f"Rose: {listed('check')}. Likely cause: {listed('cause')}.",
        link="{{ $labels.link }}",
    )


def _ceiling() -> Rule:
    scored = f'{TRACES_1H}{{outcome="scored"}} >= {MIN_TRACES}'
    return _alert(
        "RateAboveCeiling",
        when=f"{FAILURE_RATE_1H} > on (check) group_left {by('max', ['check'], CEILING)}"
        f" and {CHECKED_1H} >= {MIN_TRACES} and ignoring (judge, check, outcome) {scored}",
        hold="15m",
        severity="warning",
        summary=WHICH_SERVICE + ": {{ $labels.check }} is flagged at {{ $value | humanizePercentage }} over an hour",
    )


def _no_traffic() -> Rule:
    # Silence means something only after real traffic; once raised, the alert lasts until traces return.
    busy_before = by("sum", SERVICE, f"{TRACES_1H} offset 30m") + f" >= {MIN_TRACES}"
    return _alert(
        "NoTraffic",
        when=f"{_traces('30m')} == 0 and {ON_SERVICE} ({busy_before} or {_still_firing('NoTraffic')})"
        f" unless {ON_INSTALLATION} {current(metrics.LAG_AGE)} > {BEHIND_SECONDS}",
        hold="0s",
        severity="warning",
        summary=WHICH_SERVICE + " has sent no traces for 30 minutes",
    )


def _stalled() -> Rule:
    return _alert(
        "ScoringStalled",
        when=f"{current(metrics.PENDING_AGE)} > 300 unless {ON_INSTALLATION} {_traces('5m')} > 0",
        hold="5m",
        severity="critical",
        summary="Nothing is being scored, and the oldest trace has waited {{ $value | humanizeDuration }}",
    )


def _lag() -> Rule:
    age = current(metrics.LAG_AGE)
    earlier = across_replicas(metrics.LAG_AGE, f"{metrics.LAG_AGE.name} offset 5m")
    may_be_open = current(metrics.LAG_AGE, 'topic="spans"') + f" <= {SPANS_BEHIND_SECONDS}"
    # By age, not by count: it means the same at any traffic, and it is what retention acts on.
    return _alert(
        "LagGrowing",
        when=f"{age} > {BEHIND_SECONDS} and {age} >= {earlier} unless {may_be_open}",
        hold="5m",
        severity="warning",
        summary="The readers of {{ $labels.topic }} are {{ $value | humanizeDuration }} behind, and not catching up",
    )


def _unscorable() -> Rule:
    usual = f"avg_over_time({UNSCORABLE_30M}[1d] offset 1h)"
    # A service with no history is held to zero: that is when its instrumentation is most often wrong.
    rose = f"{UNSCORABLE_30M} > 0.1 + ({usual} or 0 * {UNSCORABLE_30M}) and {_traces('30m')} >= {MIN_TRACES}"
    # Or the fault would become the usual share, and resolve its own alert.
    lasts = f"{UNSCORABLE_30M} > 0.1 and {ON_SERVICE} {_still_firing('UnscorableRising')}"
    return _alert(
        "UnscorableRising",
        when=f"({rose}) or ({lasts})",
        hold="15m",
        severity="warning",
        summary=WHICH_SERVICE + ": {{ $value | humanizePercentage }} of traces can't be scored",
    )


def _availability() -> list[Rule]:
    return [
        _alert(
            "BusDown",
            when=f"{current(metrics.BUS_UP)} == 0",
            hold="5m",
            severity="critical",
            summary="The bus can't be reached, so traces are being refused",
        ),
        _alert(
            "MetricsMissing",
            when=f"absent({metrics.INFO.name})",
            hold="10m",
            severity="critical",
            summary="Prometheus gets no metrics from Groundwatch, so no other alert can fire",
        ),
    ]
