"""A service at a glance, and its variants."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from groundwatch_server.notify.health import current_problems
from groundwatch_server.reasons import COUNTED_FIXES
from groundwatch_server.regression import operator
from groundwatch_server.regression.values import changed_keys
from groundwatch_server.store import timeline
from groundwatch_server.store.regressions import list_standings
from groundwatch_server.store.timeline import Period, Timeline
from groundwatch_server.web.assets import map_style_ids
from groundwatch_server.web.dependencies import CurrentRuntime
from groundwatch_server.web.pages.frame import render
from groundwatch_server.web.scope import AskedScope
from groundwatch_server.web.templating import link

VARIANTS_SHOWN = 12

Name = Annotated[str, Form(pattern=r"^[^\x00]+$")]

router = APIRouter()


@router.get("/")
def overview(request: Request, asked: AskedScope, runtime: CurrentRuntime) -> Response:
    scope = asked.resolve(runtime, Period.DAY)
    if scope is None:
        guarded = bool(runtime.settings.read_token or runtime.settings.send_token)
        return render(request, "welcome.html", endpoint=runtime.settings.base_url, guarded=guarded)
    with runtime.store.read() as db:
        rates = timeline.read(db, scope)
        known = timeline.configs(db, scope.service, scope.environment)
        standings = list_standings(db, service=scope.service, environment=scope.environment)
    by_variant = {standing.variant: standing for standing in standings}
    rows = sorted(known.values(), key=lambda row: row.last_seen, reverse=True)
    # A pinned variant stays in sight, or it could never be unpinned.
    pinned = {standing.variant for standing in standings if standing.pinned}
    rows = [row for position, row in enumerate(rows) if position < VARIANTS_SHOWN or row.variant in pinned]
    return render(
        request,
        "overview.html",
        scope,
        scope=scope,
        rates=rates,
        axis=chart_axis(rates),
        variants=[(row, by_variant.get(row.variant)) for row in rows],
        varying={key for row in rows for key in changed_keys(rows[0].config, row.config)},
        fixes=COUNTED_FIXES,
        problems=current_problems(runtime),
        not_ready=list(runtime.not_ready.values()),
        map_style_ids=map_style_ids(),
    )


@router.post("/variants")
def change_reference(
    runtime: CurrentRuntime,
    service: Name,
    environment: Name,
    variant: Name,
    action: Annotated[Literal["accept", "pin", "unpin"], Form()],
) -> Response:
    try:
        if action == "accept":
            operator.accept(runtime, service, environment, variant)
        else:
            operator.pin(runtime, service, environment, variant if action == "pin" else None)
    except operator.UnknownVariant:
        raise HTTPException(404, "This service has no such variant.") from None
    return RedirectResponse(link("/", service=service, environment=environment) + "#variants", 303)


def chart_axis(rates: Timeline) -> dict[str, Any]:
    """What the charts of one page share."""
    starts = list(rates.traffic) or [rates.since]
    return {
        "from": starts[0],
        "to": starts[-1] + rates.step_seconds,
        "step": rates.step_seconds,
        "judge": rates.judge,
        "changes": [change.time for change in rates.changes],
    }
