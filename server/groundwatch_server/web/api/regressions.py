"""Regressions, each variant's standing, and an operator's say in the reference."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, ConfigDict, Field

from groundwatch_server.notify.health import current_problems
from groundwatch_server.notify.problems import Problem
from groundwatch_server.regression import operator
from groundwatch_server.regression.values import Regression, Standing, State
from groundwatch_server.store.regressions import list_regressions, list_standings
from groundwatch_server.web import actions
from groundwatch_server.web.dependencies import CurrentRuntime

router = APIRouter(prefix="/api", tags=["regressions"])

Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class Service(BaseModel):
    model_config = ConfigDict(extra="forbid")

    service: Name
    environment: Name = "production"


class Variant(Service):
    variant: Name


@router.get("/regressions")
def regressions(
    runtime: CurrentRuntime,
    service: str | None = None,
    environment: str | None = None,
    state: State | None = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 200,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> list[Regression]:
    """One for each check that rose. Those that are firing come first, then the newest."""
    with runtime.store.read() as db:
        return list_regressions(db, service=service, environment=environment, state=state, limit=limit, offset=offset)


@router.get("/regressions/{regression_id}")
def regression(regression_id: str, runtime: CurrentRuntime) -> Regression:
    with runtime.store.read() as db:
        return actions.find_regression(db, regression_id)


@router.get("/variants")
def variants(runtime: CurrentRuntime, service: str | None = None, environment: str | None = None) -> list[Standing]:
    """How each recent variant compares with its reference."""
    with runtime.store.read() as db:
        return list_standings(db, service=service, environment=environment)


@router.get("/problems")
def problems(runtime: CurrentRuntime) -> list[Problem]:
    """What is wrong with the monitoring itself, such as stalled scoring or a config key that varies too much."""
    return current_problems(runtime)


@router.post("/variants/accept", status_code=204)
def accept(chosen: Variant, runtime: CurrentRuntime) -> None:
    """Makes the variant's rates the new normal, and resolves its alert."""
    with _known():
        operator.accept(runtime, chosen.service, chosen.environment, chosen.variant)


@router.post("/variants/pin", status_code=204)
def pin(chosen: Variant, runtime: CurrentRuntime) -> None:
    """Compares every other variant of the service with this one."""
    with _known():
        operator.pin(runtime, chosen.service, chosen.environment, chosen.variant)


@router.post("/variants/unpin", status_code=204)
def unpin(chosen: Service, runtime: CurrentRuntime) -> None:
    """Goes back to pooling recent healthy variants."""
    with _known():
        operator.pin(runtime, chosen.service, chosen.environment, None)


@contextmanager
def _known() -> Iterator[None]:
    try:
        yield
    except operator.UnknownVariant:
        raise HTTPException(404, "No such variant has scored answers; /api/variants lists those that do.") from None
