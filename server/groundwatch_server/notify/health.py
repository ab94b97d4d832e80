"""Notifies when a problem of the monitoring itself begins, and when it ends."""

import logging
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from groundwatch_server.bus import Backlog, Topic
from groundwatch_server.errors import BusUnavailable, StoreUnavailable
from groundwatch_server.notify import outbox
from groundwatch_server.notify.destinations import NONE_SET, Destination, NotDelivered
from groundwatch_server.notify.messages import Notification
from groundwatch_server.notify.problems import Counters, Problem, Survey
from groundwatch_server.regression.values import State
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import shared
from groundwatch_server.store.sql import lock

_NAME = "health"
_CHECKS_A_WINDOW = 20
_NO_DATABASE = Problem(
    subject="database",
    title="The database can't be reached",
    message="Nothing is being scored or tested. Traces wait on the bus until it is back.",
)

log = logging.getLogger(__name__)


class _Memory(BaseModel):
    """Shared by the monitor's replicas."""

    problems: dict[str, Problem] = {}
    counters: list[Counters] = []


class Health:
    def __init__(self, runtime: Runtime, destinations: Sequence[Destination]) -> None:
        self._runtime = runtime
        self._destinations = destinations
        self._window = runtime.settings.health_window_seconds
        self._checked: float | None = None
        self._bus_seen: float | None = None
        self._told_of_outage: set[Destination] = set()

    def check(self, now: float) -> None:
        """Does nothing if it is too soon. Raises `StoreUnavailable`."""
        if self._checked is not None and now - self._checked < self._window / _CHECKS_A_WINDOW:
            return
        try:
            self._survey(now)
        except StoreUnavailable:
            if self._checked is not None and now - self._checked >= self._window:
                self._tell_of_outage()
            raise
        self._checked = now
        self._told_of_outage.clear()

    def _survey(self, now: float) -> None:
        settings, backlogs = self._runtime.settings, self._backlogs(now)
        with self._runtime.store.write() as db:
            lock(db, _NAME)
            memory = _Memory.model_validate(shared.get(db, _NAME) or {})
            # After a pause in checking, as when everything was down, the scorers get a whole window again.
            history = memory.counters if memory.counters and now - memory.counters[-1].time < self._window else []
            history = [*history, Counters.read(db, now, (backlogs or {}).get(Topic.DEAD_LETTERS))]
            history = history[max(sum(old.time <= now - self._window for old in history) - 1, 0) :]
            found = Survey(db, settings, now, memory.problems, history[-1], history[0], backlogs).problems()
            known = memory.problems | ({_NO_DATABASE.subject: _NO_DATABASE} if self._told_of_outage else {})
            if backlogs == {} or history[0].time > now - self._window:
                found = memory.problems | found  # Too little is known yet to call anything over.
            for subject in found.keys() - known.keys():
                outbox.queue(db, settings, _notification(found[subject], State.FIRING), now)
            for subject in known.keys() - found.keys():
                outbox.queue(db, settings, _notification(known[subject], State.RESOLVED), now)
            shared.put(db, _NAME, _Memory(problems=found, counters=history).model_dump())

    def _backlogs(self, now: float) -> Mapping[Topic, Backlog] | None:
        """Empty during a short outage of the bus, and None once it has lasted a window."""
        self._bus_seen = self._bus_seen or now
        try:
            backlogs = {topic: self._runtime.bus.backlog(topic) for topic in Topic}
        except BusUnavailable:
            return None if now - self._bus_seen >= self._window else {}
        self._bus_seen = now
        return backlogs

    def _tell_of_outage(self) -> None:
        """The outbox is in the database, so this one goes directly."""
        for destination in set(self._destinations) - self._told_of_outage:
            try:
                destination.send(_notification(_NO_DATABASE, State.FIRING))
            except NotDelivered as error:
                log.debug("could not notify %s: %s", destination.name, error)
            else:
                self._told_of_outage.add(destination)


def current_problems(runtime: Runtime) -> list[Problem]:
    with runtime.store.read() as db:
        problems = list(_Memory.model_validate(shared.get(db, _NAME) or {}).problems.values())
    unheard = Problem(subject="destination", title="Alerts are not sent from here", message=NONE_SET)
    return problems if runtime.settings.notify else [*problems, unheard]


def _notification(problem: Problem, state: State) -> Notification:
    if state is State.FIRING:
        return Notification(subject=problem.subject, state=state, title=problem.title, message=problem.message)
    return Notification(subject=problem.subject, state=state, title=f"Resolved: {problem.title}", message="It is over.")
