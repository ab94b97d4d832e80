"""Where each variant stands against its reference, for people to read."""

from datetime import UTC, datetime

import numpy as np

from groundwatch_server.rates import wilson
from groundwatch_server.regression.evidence import ALERT, grounds, log_evidence, matters
from groundwatch_server.regression.findings import SUSPECT, compared_with, reference_from
from groundwatch_server.regression.runs import Run
from groundwatch_server.regression.series import Series
from groundwatch_server.regression.sums import ANSWERS, FLAGGED, SIGNALS, Floats, answers_in
from groundwatch_server.regression.values import Comparison, Share, Standing, Status

_SHOWN = 30
_ENOUGH_ANSWERS = 200
"""With fewer on either side even a fourfold rise may go unnoticed, so silence doesn't mean healthy."""


def standings(series: Series, service: str, environment: str) -> list[Standing]:
    latest = {run.variant: run for run in series.runs}
    shown = sorted(latest.values(), key=lambda run: (run.live, run.started), reverse=True)[:_SHOWN]
    return [_standing(series, run, service, environment) for run in shown]


def share_of(sums: Floats, signal: int) -> Share:
    failed, answers = round(sums[signal, FLAGGED]), round(sums[signal, ANSWERS])
    low, high = wilson(failed / answers, answers)
    return Share(value=failed / answers, low=low, high=high, failed=failed, answers=answers)


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _standing(series: Series, run: Run, service: str, environment: str) -> Standing:
    # Not the run's whole trial, which pools up to a dozen references where this needs the first.
    earlier = compared_with(run, series.runs, series.pinned)
    reference = reference_from(earlier, run, series.judge)
    before, after, pooled = reference.sums, run.total(series.judge), [other.variant for other in reference.runs]
    for incident in series.open_incidents():
        if run.id in incident.runs:
            before, after, pooled = incident.before, incident.after, incident.reference_variants
    evidence = grounds(before, after)
    progress = np.clip(evidence / ALERT, 0, 1)
    return Standing(
        service=service,
        environment=environment,
        variant=run.variant,
        status=_status(series, run, before, after, evidence, is_first=not earlier),
        live=run.live,
        accepted=run.accepted,
        pinned=run.variant == series.pinned,
        first_seen=moment(run.started),
        last_seen=moment(run.last_seen),
        answers=answers_in(after),
        reference_answers=answers_in(before),
        reference_variants=tuple(dict.fromkeys(pooled)),
        checks={
            name: Comparison(before=share_of(before, signal), after=share_of(after, signal), evidence=progress[signal])
            for signal, name in enumerate(SIGNALS)
            if before[signal, ANSWERS] and after[signal, ANSWERS]
        },
    )


def _status(series: Series, run: Run, before: Floats, after: Floats, evidence: Floats, *, is_first: bool) -> Status:
    if run.regressed:
        return Status.REGRESSED
    if run.accepted or run.variant == series.pinned:
        return Status.BASELINE
    if is_first:
        return Status.BASELINE if answers_in(after) >= _ENOUGH_ANSWERS else Status.TOO_LITTLE_DATA
    if evidence.max() >= SUSPECT:
        return Status.SUSPECT
    rose = matters(before, after)
    if rose.any() and log_evidence(before, after, allow_for_length=False)[rose].max() >= SUSPECT:
        return Status.LONGER_ANSWERS
    return Status.HEALTHY if min(answers_in(before), answers_in(after)) >= _ENOUGH_ANSWERS else Status.TOO_LITTLE_DATA
