"""Delivery at least once: a notification stays in the store until its destination has taken it, or a day has passed."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa

from groundwatch_server.errors import StoreUnavailable
from groundwatch_server.notify.destinations import (
    NONE_SET,
    TIMEOUT_SECONDS,
    Destination,
    NotDelivered,
    destination_key,
    destinations,
)
from groundwatch_server.notify.messages import Notification
from groundwatch_server.runtime import Runtime
from groundwatch_server.settings import Settings
from groundwatch_server.store import Store, counts, notifications

GIVE_UP_SECONDS = 86400
MAX_RETRY_SECONDS = 60
_CLAIM_SECONDS = 4 * TIMEOUT_SECONDS
_PAUSE_SECONDS = 0.25

log = logging.getLogger(__name__)


def queue(db: sa.Connection, settings: Settings, notification: Notification, now: float) -> None:
    log.warning("%s", notification.title)
    keys = set(map(destination_key, settings.notify))
    notifications.add(db, keys, notification.subject, notification.model_dump_json(), now)


def deliver_next(store: Store, destination: Destination, now: float) -> bool:
    """Tries the first notification that is due. False means that there was none."""
    with store.read() as db:
        due = notifications.next_due(db, destination.key, now)
    if due is None:
        return False
    with store.write() as db:
        if not notifications.claim(db, due, until=now + _CLAIM_SECONDS):
            return True
    try:
        destination.send(Notification.model_validate_json(due.body))
    except NotDelivered as error:
        if (due.tries + 1).bit_count() == 1:
            log.warning("could not notify %s at try %d: %s", destination.name, due.tries + 1, error)
        with store.write() as db:
            notifications.retry_at(db, due.seq, now + min(2**due.tries, MAX_RETRY_SECONDS))
            given_up = notifications.remove_older(db, now - GIVE_UP_SECONDS)
            counts.add_pipeline(db, {("notifications", "failed"): 1, ("notifications", "given_up"): given_up})
    else:
        with store.write() as db:
            notifications.remove(db, due.seq)
            counts.add_pipeline(db, {("notifications", "sent"): 1})
    return True


@contextmanager
def delivering(runtime: Runtime) -> Iterator[list[Destination]]:
    """A thread for each destination, so that a slow one delays neither the others nor the tests."""
    targets = destinations(runtime.settings.notify)
    if not targets:
        log.warning(NONE_SET)
    done = threading.Event()

    def deliver(destination: Destination) -> None:
        while not done.wait(_PAUSE_SECONDS):
            try:
                with suppress(StoreUnavailable):
                    while deliver_next(runtime.store, destination, time.time()) and not done.is_set():
                        pass
            except Exception:
                log.exception("notifying %s failed; it will be tried again", destination.name)

    threads = [threading.Thread(target=deliver, args=[target], daemon=True) for target in targets]
    for thread in threads:
        thread.start()
    try:
        yield targets
    finally:
        done.set()
        for thread in threads:
            thread.join(TIMEOUT_SECONDS)
