"""From an alert to the answers behind it."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from groundwatch_server.review import diagnosis
from groundwatch_server.store import listing, timeline
from groundwatch_server.store.regressions import list_regressions, of_incident
from groundwatch_server.store.traces import StoredTrace
from groundwatch_server.web import actions
from groundwatch_server.web.dependencies import CurrentRuntime
from groundwatch_server.web.pages.frame import render
from groundwatch_server.web.scope import AskedScope

PAGE = 50
EXAMPLES = 6

router = APIRouter()


@router.get("/regressions")
def regressions(
    request: Request, asked: AskedScope, runtime: CurrentRuntime, offset: Annotated[int, Query(ge=0, lt=2**31)] = 0
) -> Response:
    with runtime.store.read() as db:
        found = list_regressions(db, limit=PAGE + 1, offset=offset)
    following = offset + PAGE if len(found) > PAGE else None
    return render(request, "regressions.html", asked, regressions=found[:PAGE], following=following)


@router.get("/regressions/{regression_id}")
def regression(request: Request, regression_id: str, runtime: CurrentRuntime) -> Response:
    with runtime.store.read() as db:
        shown = actions.find_regression(db, regression_id)
        related = [other for other in of_incident(db, shown.incident) if other.id != shown.id]
        failing = diagnosis.filters(shown)[1].model_copy(update={"check": shown.check})
        found = diagnosis.diagnose(db, shown)
        examples = listing.find(db, failing, limit=6 * EXAMPLES).items
        variant = timeline.configs(db, shown.service, shown.environment).get(shown.variant)
    by_question: dict[str, StoredTrace] = {}
    for stored in examples:
        by_question.setdefault((stored.trace and stored.trace.query) or stored.entry.id, stored)
    return render(
        request,
        "regression.html",
        shown,
        regression=shown,
        related=related,
        diagnosis=found,
        unchanged={
            key: value for key, value in (variant.config if variant else {}).items() if key not in shown.changed
        },
        examples=list(by_question.values())[:EXAMPLES],
        failing=failing.model_dump(mode="json", exclude_defaults=True, exclude={"outcome"}),
    )
