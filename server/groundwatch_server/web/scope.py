"""The service, environment and period that a request is about."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Query

from groundwatch_server.store import timeline
from groundwatch_server.store.timeline import Period, Scope
from groundwatch_server.web.dependencies import CurrentRuntime


@dataclass(frozen=True)
class Asked:
    service: Annotated[str | None, Query(description="By default, the one with the latest trace.")] = None
    environment: Annotated[str | None, Query(description="By default `production`, if the service has it.")] = None
    period: Annotated[Period | None, Query(description="Up to now.")] = None

    def resolve(self, runtime: CurrentRuntime, usual: Period) -> Scope | None:
        """None on an install with no traces. Without a period, the usual one grows to reach the last trace."""
        with runtime.store.read() as db:
            known = timeline.services(db)
        fitting = [
            (name, place) for name, place in known if (self.service or name, self.environment or place) == (name, place)
        ]
        if not fitting:
            if self.service or self.environment:
                raise HTTPException(404, "No traces have come from this service and environment.")
            return None
        chosen = min(fitting, key=lambda pair: pair[1] != "production")
        longer = list(Period)[list(Period).index(usual) :]
        return Scope(*chosen, self.period or next((p for p in longer if p.since <= known[chosen]), longer[-1]))

    def require(self, runtime: CurrentRuntime, usual: Period) -> Scope:
        if (scope := self.resolve(runtime, usual)) is None:
            raise HTTPException(404, "No traces have arrived yet.")
        return scope


AskedScope = Annotated[Asked, Depends()]
