"""The monitor's loop: feeds new scores to the detectors, watches the pipeline, and sends what they find."""

import math
import time
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
import sqlalchemy as sa

from groundwatch_server.notify import outbox
from groundwatch_server.notify.health import Health
from groundwatch_server.regression.findings import HISTORY, WEEK
from groundwatch_server.regression.series import Series
from groundwatch_server.regression.sums import SIGNALS, Observations
from groundwatch_server.regression.tracking import tracking
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import observations, regressions
from groundwatch_server.workers.loop import patiently

PAUSE_SECONDS = 0.5
_MAX_REST_SECONDS = 5
_BATCH = 1000
_RESCORED_ANSWERS = 2000
_NOT_APPLIED = (math.nan, 0, 0)


def run_monitor(runtime: Runtime) -> None:
    with outbox.delivering(runtime) as destinations:
        health = Health(runtime, destinations)
        resting: dict[tuple[str, str], float] = {}

        def work() -> bool:
            health.check(time.time())
            return take_new_scores(runtime, time.time(), resting)

        while not runtime.stop.is_set():
            if not patiently(work, runtime.stop):
                runtime.stop.wait(PAUSE_SECONDS)


def take_new_scores(runtime: Runtime, now: float, resting: dict[tuple[str, str], float] | None = None) -> bool:
    """Takes one batch for each service that is not resting. True means that more are waiting.

    A detector's state grows with its first few thousand answers and is saved whole, so an older one rests longer.
    """
    resting = {} if resting is None else resting
    with runtime.store.read() as db:
        due = observations.waiting_series(db) | regressions.firing_series(db)
    more = False
    for key in sorted(key for key in due if resting.get(key, 0) <= now):
        with runtime.store.write() as db, tracking(db, runtime.settings, *key, now) as series:
            rows = observations.oldest(db, *key, _BATCH)
            for (judge, rescored), group in groupby(rows, key=lambda row: (row.judge, row.rescored)):
                batch = _as_batch(judge, list(group))
                if rescored:
                    series.observe_rescored(batch)
                    continue
                if not any(judge in run.ledgers for run in series.runs):
                    _request_reference(db, key, series, judge, now)
                series.observe(batch)
            observations.remove(db, [row.seq for row in rows])
            series.sweep(now)
        more |= len(rows) == _BATCH
        resting[key] = now + (0 if len(rows) == _BATCH else min(series.repeats.counted / 1000, _MAX_REST_SECONDS))
    return more


def _as_batch(judge: str, rows: Sequence[sa.Row[Any]]) -> Observations:
    tallies = np.array([[row.tallies.get(signal, _NOT_APPLIED) for signal in SIGNALS] for row in rows], dtype=float)
    return Observations(
        judge=judge,
        variants=[row.variant for row in rows],
        times=[row.time for row in rows],
        questions=[f"{row.question:x}" for row in rows],
        checked=tallies[..., 0],
        failed=tallies[..., 1],
        probability=tallies[..., 2],
    )


def _request_reference(db: sa.Connection, key: tuple[str, str], series: Series, judge: str, now: float) -> None:
    """Asks the scorers to show a new judge the answers that its own will be compared with."""
    live = [run for run in series.runs if run.live]
    in_incidents = {id for incident in series.open_incidents() for id in (*incident.runs, *incident.reference_runs)}
    first = min((run.started for run in series.runs), default=now)
    last_month = max(first, now - HISTORY) + WEEK
    groups = [
        (live, now),
        ([run for own in live for run in series.trial(own).references[0].runs], now),
        ([run for run in series.runs[::-1] if run.id in in_incidents and not run.live], now),
        ([run for run in series.runs[::-1] if not run.regressed and last_month < now - WEEK], last_month),
    ]
    for runs, end in groups:
        budget = _RESCORED_ANSWERS
        for run in runs:
            span = (run.started, min(run.last_seen, end))
            limit = min(budget, _RESCORED_ANSWERS // min(len(runs), 2))
            budget -= observations.request_rescoring(db, judge, key, run.variant, span, limit)
