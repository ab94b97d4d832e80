"""A detector in the store: loaded, changed and saved in one transaction with the alerts that follow from it."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import sqlalchemy as sa

from groundwatch_server.notify import outbox
from groundwatch_server.notify.messages import about_regression
from groundwatch_server.regression.diagnosis import advice, diagnose
from groundwatch_server.regression.incidents import Incident
from groundwatch_server.regression.series import Series
from groundwatch_server.regression.standings import moment, share_of
from groundwatch_server.regression.sums import SIGNALS
from groundwatch_server.regression.values import Regression, Resolution, State, changed_keys
from groundwatch_server.settings import Settings
from groundwatch_server.store import regressions, variants
from groundwatch_server.store.sql import lock

_EXAMPLES = 5


@contextmanager
def tracking(db: sa.Connection, settings: Settings, service: str, environment: str, now: float) -> Iterator[Series]:
    """The lock makes monitor replicas take turns, so that they alert once between them."""
    lock(db, f"detector {service} {environment}")
    state = regressions.load_detector(db, service, environment)
    series = Series.from_json(state) if state else Series()
    yield series
    for incident in series.take_incidents():
        _report(db, settings, (service, environment), incident, now)
    if (new_state := series.to_json()) != state:
        regressions.save_detector(db, service, environment, new_state)


def _report(db: sa.Connection, settings: Settings, key: tuple[str, str], incident: Incident, now: float) -> None:
    name = hashlib.sha256(repr((key, incident.id, incident.fired)).encode()).hexdigest()[:10]
    reported = regressions.of_incident(db, name)
    checks = _describe(db, key, name, incident, reported, now)
    if checks != reported:
        regressions.save_incident(db, checks)
    if not reported:
        outbox.queue(db, settings, about_regression(checks, State.FIRING, settings.base_url), now)
    if incident.resolution not in (None, Resolution.SUPERSEDED):
        outbox.queue(db, settings, about_regression(checks, State.RESOLVED, settings.base_url), now)


def _describe(
    db: sa.Connection, key: tuple[str, str], name: str, incident: Incident, reported: Sequence[Regression], now: float
) -> list[Regression]:
    variant, reference = incident.variants[0], incident.reference_variants[0]
    cause = diagnose(incident.before, incident.after, incident.signals)
    if reported:
        changed = reported[0].changed
    else:
        changed = changed_keys(variants.config_of(db, *key, reference), variants.config_of(db, *key, variant))
    examples = {item.check: item.examples for item in reported if len(item.examples) == _EXAMPLES}
    return [
        Regression(
            id=f"{name}-{check}",
            incident=name,
            leading=signal == incident.signals[0],
            service=key[0],
            environment=key[1],
            check=check,
            state=State.RESOLVED if incident.resolution else State.FIRING,
            kind=incident.kind,
            variant=variant,
            variants=tuple(incident.variants),
            reference_variant=reference,
            reference_variants=tuple(incident.reference_variants),
            changed=changed,
            before=share_of(incident.before, signal),
            after=share_of(incident.after, signal),
            cause=cause,
            advice=advice(check, cause),
            judge=incident.judge,
            reference_since=moment(incident.reference_since),
            began_at=moment(incident.began),
            fired_at=reported[0].fired_at if reported else moment(now),
            answers_to_fire=incident.answers_to_fire,
            resolved_at=moment(now) if incident.resolution else None,
            resolution=incident.resolution,
            examples=examples.get(check)
            or regressions.failing_traces(db, key, incident.variants, check, incident.began, _EXAMPLES),
        )
        for signal in incident.signals
        for check in [SIGNALS[signal]]
    ]
