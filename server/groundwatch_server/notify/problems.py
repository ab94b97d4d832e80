"""Faults of the monitoring itself. Silence about regressions means nothing while one of these lasts."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import sqlalchemy as sa
from pydantic import BaseModel

from groundwatch.checks import Outcome
from groundwatch_server.bus import Backlog, Topic
from groundwatch_server.notify.messages import plain, series_name
from groundwatch_server.settings import Settings
from groundwatch_server.store.counts import BucketSize, read_outcomes, read_pipeline
from groundwatch_server.store.tables import of_series, outcome_counts, traces
from groundwatch_server.store.variants import OVERFLOW, ignored_keys, ignored_warning, variants

MIN_TRACES = 50
_DAY = 86400
_UNSCORABLE_RISE = 0.1
_MIN_DROPPED = 10
_DROPPED_SHARE = 0.05
_DROPS = ("refused_requests", "refused_spans")


class Problem(BaseModel):
    subject: str
    title: str
    message: str
    usual: float = 0
    """The share before it began, so that a lasting fault doesn't become the norm and end its own alert."""


class Counters(BaseModel):
    """Totals at one moment, for those events that have no time buckets."""

    time: float
    traces: int
    through_scorers: int
    dropped: dict[str, float]
    dead_letters: int | None

    @classmethod
    def read(cls, db: sa.Connection, now: float, dead_letters: Backlog | None) -> "Counters":
        outcomes = read_outcomes(db, BucketSize.LIVE_TOTAL, ["outcome"])
        events = read_pipeline(db)
        return cls(
            time=now,
            dead_letters=dead_letters.records if dead_letters else None,
            traces=sum(outcomes.values()),
            through_scorers=outcomes.get((Outcome.SAMPLED_OUT,), 0) + int(events.get(("judged", ""), 0)),
            dropped={f"{name} {label}".strip(): total for (name, label), total in events.items() if name in _DROPS},
        )


@dataclass(frozen=True)
class Survey:
    db: sa.Connection
    settings: Settings
    now: float
    known: Mapping[str, Problem]
    """Those found last time."""
    counters: Counters
    earlier: Counters
    """About one window ago, or since the monitor began."""
    backlogs: Mapping[Topic, Backlog] | None
    """None if the bus could not be reached."""

    def problems(self) -> dict[str, Problem]:
        found = [*self._stalled(), *self._bus(), *self._dropped(), *self._ignored_keys(), *self._overflow()]
        # Traces that are stuck on the way say nothing about the chatbot.
        stuck = any(problem.subject.startswith(("bus", "dropped")) for problem in found)
        key, latest = (variants.c.service, variants.c.environment), sa.func.max(variants.c.last_received)
        spans = sa.select(*key, sa.func.min(variants.c.first_seen), latest).group_by(*key).having(latest.is_not(None))
        for service, environment, first, last in self.db.execute(spans).all():
            found += self._unscorable((service, environment))
            lost = self._lost_traffic((service, environment), first, last)
            found += [problem for problem in lost if not stuck or problem.subject in self.known]
        return {problem.subject: problem for problem in found}

    @property
    def _window(self) -> float:
        return self.settings.health_window_seconds

    def _stalled(self) -> Iterator[Problem]:
        oldest = self.db.scalar(sa.select(sa.func.min(traces.c.received_at)).where(traces.c.outcome.is_(None)))
        idle = self.counters.through_scorers == self.earlier.through_scorers
        if oldest and idle and self.now - max(oldest, self.earlier.time) >= self._window:
            message = (
                f"The oldest trace has waited {_duration(self.now - oldest)}, and no scorer has finished one lately."
                " Regressions go unnoticed meanwhile. Check the scorers' logs and /readyz, or run `groundwatch doctor`."
            )
            yield Problem(subject="stalled", title="Scoring has stalled", message=message)

    def _bus(self) -> Iterator[Problem]:
        if self.backlogs is None:
            message = "Traces are being refused. Check the broker, or the disk of the data folder."
            yield Problem(subject="bus", title="The bus can't be reached", message=message)
            return
        for topic, backlog in self.backlogs.items():
            if topic is Topic.DEAD_LETTERS:
                continue
            retention = self._retention_seconds(topic)
            age = self.now - (backlog.oldest_time or self.now)
            unread = f"The oldest of {backlog.records:,} unread records on {topic} is {_duration(age)} old."
            if age > retention / 2:
                message = f"{unread} Retention drops it at {_duration(retention)}. Start or add workers that read it."
                yield Problem(subject=f"retention {topic}", title="Unread traces will soon be dropped", message=message)
            # Spans rightly stay uncommitted while the assembler waits for the rest of their trace.
            if topic is not Topic.TRACES and age > self.settings.waits().longest + self._window:
                message = f"{unread} Check the logs of the collectors and assemblers."
                yield Problem(subject=f"bus {topic}", title="Traces are stuck before assembly", message=message)

    def _retention_seconds(self, topic: Topic) -> float:
        """The embedded bus drops nothing, but the text of a waiting trace expires all the same."""
        if not self.settings.kafka_brokers:
            return self.settings.retention_days * _DAY
        from groundwatch_server.bus.kafka import retention_hours

        return retention_hours(topic, self.settings) * 3600

    def _dropped(self) -> Iterator[Problem]:
        drops = Counter(
            {name: round(n - self.earlier.dropped.get(name, 0)) for name, n in self.counters.dropped.items()}
        )
        if self.counters.dead_letters is not None and self.earlier.dead_letters is not None:
            drops["dead letters"] = max(self.counters.dead_letters - self.earlier.dead_letters, 0)
        accepted = self.counters.traces - self.earlier.traces
        leniency = 2 if "dropped" in self.known else 1
        if drops.total() * leniency >= max(_MIN_DROPPED, _DROPPED_SHARE * accepted):
            message = (
                f"In the last {_duration(self.now - self.earlier.time)}, beside {accepted:,} traces counted:"
                f" {_listed(drops)}. Run `groundwatch doctor`."
            )
            yield Problem(subject="dropped", title="Traces are being refused or dropped", message=message)

    def _unscorable(self, series: tuple[str, str]) -> Iterator[Problem]:
        subject, start = f"unscorable {series_name(*series)}", self.now - 6 * self._window
        known, recent = self.known.get(subject), self._outcomes(series, BucketSize.FIVE_SECONDS, start, self.now)
        if recent.total() < MIN_TRACES:
            yield from [known] if known else []
            return
        usual = _unscorable_share(self._outcomes(series, BucketSize.HOUR, start - _DAY, start - 3600))
        share = _unscorable_share(recent)
        if share > (known.usual + _UNSCORABLE_RISE / 2 if known else usual + _UNSCORABLE_RISE):
            message = (
                f"{share:.0%} of the last {recent.total():,} traces could not be scored, against {usual:.0%} before:"
                f" {_listed(Counter({reason: n for reason, n in recent.items() if reason}))}."
                " They are in no rate. `groundwatch doctor` gives the fix for each reason."
            )
            title = f"{series_name(*series)}: more traces can't be scored"
            yield known or Problem(subject=subject, title=title, message=message, usual=usual)

    def _lost_traffic(self, series: tuple[str, str], first: float, last: float) -> Iterator[Problem]:
        name, silence = series_name(*series), self.now - last
        if silence < self._window:
            return
        if known := self.known.get(f"traffic {name}"):
            yield known
        elif silence < 12 * self._window and self._traffic_was_due(series, first, last):
            message = (
                f"No trace has come for {_duration(silence)}, after steady traffic."
                " Check the chatbot, its exporter and its token."
            )
            yield Problem(subject=f"traffic {name}", title=f"{name}: traffic has stopped", message=message)

    def _traffic_was_due(self, series: tuple[str, str], first: float, last: float) -> bool:
        """A test run, a trickle, or a lull that came yesterday too is no loss."""
        ends = [last - turn * self._window for turn in range(3)]
        slowest = min(self._outcomes(series, BucketSize.FIVE_SECONDS, end - self._window, end).total() for end in ends)
        if slowest * (self.now - last) / self._window < MIN_TRACES:
            return False
        yesterday = self._outcomes(series, BucketSize.MINUTE, last - _DAY, self.now - _DAY)
        return first > last - _DAY or yesterday.total() >= MIN_TRACES / 5

    def _ignored_keys(self) -> Iterator[Problem]:
        for row in self.db.execute(ignored_keys.select().where(ignored_keys.c.until > self.now)):
            name, key = series_name(row.service, row.environment), plain(row.key)
            message = ignored_warning(plain(row.service), plain(row.environment), key)
            yield Problem(
                subject=f"key {name} {key}", title=f"{name}: the config key {key} varies too much", message=message
            )

    def _overflow(self) -> Iterator[Problem]:
        lately = (variants.c.variant == OVERFLOW) & (variants.c.last_received > self.now - 12 * self._window)
        for row in self.db.execute(variants.select().where(lately)):
            name = series_name(row.service, row.environment)
            message = (
                f"Configs past the cap share the variant {OVERFLOW!r}, so a change among them can't be named."
                " Send the same keys on every request, or raise GROUNDWATCH_MAX_VARIANTS."
            )
            yield Problem(subject=f"variants {name}", title=f"{name}: too many variants", message=message)

    def _outcomes(self, series: tuple[str, str], resolution: BucketSize, start: float, end: float) -> Counter[str]:
        """Traces by the reason that they are unscorable, or under "" if they aren't."""
        within = outcome_counts.c.start.between(int(start), int(end))
        totals = read_outcomes(self.db, resolution, ["reason"], of_series(outcome_counts, *series), within)
        return Counter({reason: total for (reason,), total in totals.items()})


def _unscorable_share(outcomes: Counter[str]) -> float:
    return 1 - outcomes[""] / outcomes.total() if outcomes.total() else 0.0


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{total:,} {name}" for name, total in counts.most_common(4) if total)


def _duration(seconds: float) -> str:
    unit, length = ("hours", 3600) if seconds >= 7200 else ("minutes", 60) if seconds >= 120 else ("seconds", 1)
    return f"{seconds / length:.0f} {unit}"
