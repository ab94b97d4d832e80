"""The review queues, the form on a trace's card, and the judge's record."""

from typing import Annotated, Any
from urllib.parse import quote

import sqlalchemy as sa
from fastapi import APIRouter, Form, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from groundwatch_server.review.statistics import MIN_SAMPLE
from groundwatch_server.review.values import Decision, Queue
from groundwatch_server.store import listing, marks, review_sample, reviews, timeline, traces
from groundwatch_server.store.filters import Number, TraceFilter
from groundwatch_server.store.tables import traces as trace_rows
from groundwatch_server.store.timeline import Period
from groundwatch_server.web import actions
from groundwatch_server.web.dependencies import CurrentRuntime
from groundwatch_server.web.pages.frame import render, set_cookie
from groundwatch_server.web.scope import AskedScope
from groundwatch_server.web.templating import link, trace_link

PAGE = 30
MOST_COUNTED = 1000

Text = Annotated[str, Form()]

router = APIRouter()


@router.get("/review")
def queues(
    request: Request,
    asked: AskedScope,
    runtime: CurrentRuntime,
    queue: Queue | None = None,
    cursor: Number | None = None,
) -> Response:
    scope = asked.resolve(runtime, Period.MONTH)
    if scope is None:
        return RedirectResponse("/", 303)
    place = (scope.service, scope.environment)
    with runtime.store.read() as db:
        sizes = {kind: marks.count_up_to(db, MOST_COUNTED, marks.of_kind(kind, *place)) for kind in Queue}
        queue = queue or next((kind for kind in Queue if sizes[kind]), Queue.BORDERLINE)
        sizes[Queue.RANDOM] = len(review_sample.read(db, *place).weights)
        page = listing.find(db, TraceFilter(service=place[0], environment=place[1], queue=queue), PAGE, cursor)
        history = reviews.of_traces(db, [item.entry.seq for item in page.items])
        can_sample = bool(review_sample.upcoming(db, *place))
    values = {"queue": queue, "sizes": sizes, "most": MOST_COUNTED, "page": page, "history": history}
    return render(request, "review.html", scope, can_sample=can_sample, **values)


@router.get("/review/next")
def next_to_review(asked: AskedScope, runtime: CurrentRuntime, queue: Queue, after: Number | None = None) -> Response:
    scope = asked.require(runtime, Period.MONTH)
    with runtime.store.read() as db:
        return RedirectResponse(_next_in(db, queue, scope.service, scope.environment, after), 303)


@router.post("/reviews")
def add_review(
    runtime: CurrentRuntime,
    trace_id: Text,
    verdict: Text,
    reviewer: Text = "",
    note: Text = "",
    judge: Text = "",
    queue: Annotated[Queue | None, Form()] = None,
) -> Response:
    """`verdict` is the button that was pressed."""
    given = {"trace_id": trace_id, "reviewer": reviewer, "note": note, "judge": judge}
    try:
        decision = Decision.model_validate(given | _pressed(verdict))
    except ValidationError as error:
        raise RequestValidationError([item | {"loc": ("body", *item["loc"])} for item in error.errors()]) from None
    actions.review(runtime, decision)
    target = trace_link(trace_id, queue=queue) + "".join(f"#claim-{position}" for position in decision.claims)
    if queue and decision.confirm:
        with runtime.store.read() as db:
            entry = actions.find_trace(db, trace_id).entry
            target = _next_in(db, queue, entry.service, entry.environment, entry.seq)
    response = RedirectResponse(target, 303)
    set_cookie(response, "reviewer", quote(decision.reviewer))
    return response


@router.get("/judge")
def judge_against_people(
    request: Request, asked: AskedScope, runtime: CurrentRuntime, judge: str | None = None, variant: str | None = None
) -> Response:
    scope = asked.resolve(runtime, Period.MONTH)
    if scope is None:
        return RedirectResponse("/", 303)
    with runtime.store.read() as db:
        report = actions.judge_record(db, scope, judge, variant)
        variants = list(timeline.configs(db, scope.service, scope.environment))[::-1]
    values = {"report": report, "variants": variants, "variant": variant, "min_sample": MIN_SAMPLE}
    return render(request, "judge.html", scope, scope=scope, **values)


def _pressed(verdict: str) -> dict[str, Any]:
    match verdict.split(":"):
        case ["claim", position, supported]:
            return {"claims": {position: supported}}
        case ["check", check, failed]:
            return {"checks": {check: failed}}
        case ["gap", gap]:
            return {"gap": gap}
        case ["confirm"]:
            return {"confirm": True}
        case ["note"]:
            return {}
    raise HTTPException(422, "This is not a verdict that the form offers.")


def _next_in(db: sa.Connection, queue: Queue, service: str, environment: str, after: int | None) -> str:
    if queue is Queue.RANDOM:
        seqs = [seq for seq, _ in review_sample.upcoming(db, service, environment)]
        following = traces.load(db, trace_rows.c.seq.in_(seqs))
    else:
        following = listing.find(db, TraceFilter(service=service, environment=environment, queue=queue), 1, after).items
    if following:
        return trace_link(following[0].entry.id, queue=queue)
    return link("/review", service=service, environment=environment, queue=queue)
