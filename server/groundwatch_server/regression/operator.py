"""What the person on call may decide. Both raise `UnknownVariant`."""

import time

from groundwatch_server.regression.series import UnknownVariant
from groundwatch_server.regression.tracking import tracking
from groundwatch_server.runtime import Runtime

__all__ = ["UnknownVariant", "accept", "pin"]


def accept(runtime: Runtime, service: str, environment: str, variant: str) -> None:
    """Resolves the variant's alert, and compares later variants with it and nothing older."""
    now = time.time()
    with runtime.store.write() as db, tracking(db, runtime.settings, service, environment, now) as series:
        series.accept(variant, now)


def pin(runtime: Runtime, service: str, environment: str, variant: str | None) -> None:
    """Compares all other variants with this one, until None is pinned."""
    now = time.time()
    with runtime.store.write() as db, tracking(db, runtime.settings, service, environment, now) as series:
        if not series.runs:
            raise UnknownVariant(variant)
        series.pin(variant, now)
