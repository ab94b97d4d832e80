"""The list that the owner of the documents works from."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from groundwatch_server.review.gaps import conflicting_pairs, knowledge_gaps
from groundwatch_server.store.timeline import Period
from groundwatch_server.web.dependencies import CurrentRuntime
from groundwatch_server.web.pages.frame import render
from groundwatch_server.web.scope import AskedScope

SHOWN = 30

router = APIRouter()


@router.get("/gaps")
def gaps(request: Request, asked: AskedScope, runtime: CurrentRuntime) -> Response:
    scope = asked.resolve(runtime, Period.WEEK)
    if scope is None:
        return RedirectResponse("/", 303)
    with runtime.store.read() as db:
        questions, pairs = knowledge_gaps(db, scope), conflicting_pairs(db, scope, SHOWN + 1)
    return render(request, "gaps.html", scope, scope=scope, questions=questions, pairs=pairs, shown=SHOWN)
