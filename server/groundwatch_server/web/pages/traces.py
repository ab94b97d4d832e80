"""The list of traces, and a trace's card."""

from datetime import UTC, datetime
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from groundwatch_server.reasons import fix_for
from groundwatch_server.regression.values import changed_keys
from groundwatch_server.review.values import Queue, Verdicts
from groundwatch_server.store import listing, reviews, timeline
from groundwatch_server.store.filters import Number, TraceFilter
from groundwatch_server.store.timeline import Period
from groundwatch_server.web import actions
from groundwatch_server.web.card import Card
from groundwatch_server.web.dependencies import CurrentRuntime
from groundwatch_server.web.pages.frame import render
from groundwatch_server.web.templating import trace_link

PAGE = 30
VARIANTS_OFFERED = 50

router = APIRouter()


class ListQuery(TraceFilter):
    cursor: Number | None = None
    period: Period | None = None
    lang: str | None = None


@router.get("/traces")
def trace_list(request: Request, runtime: CurrentRuntime, query: Annotated[ListQuery, Query()]) -> Response:
    if query.period and not query.since:
        query.since = datetime.fromtimestamp(query.period.since, UTC)
    wanted = actions.as_stored(runtime, query)
    with runtime.store.read() as db:
        # A pasted id opens its trace. Short ones, as in imported files, are likelier to be words.
        if query.q and len(query.q) >= 16 and (named := actions.trace_named(db, query.q.strip())):
            return RedirectResponse(trace_link(named.entry.id), 303)
        page = listing.find(db, wanted, PAGE, query.cursor)
        history = reviews.of_traces(db, [item.entry.seq for item in page.items])
        known = timeline.configs(db, query.service, query.environment)
    offered = list(known.values())[::-1][:VARIANTS_OFFERED]
    varying = {key for row in offered for key in changed_keys(offered[0].config, row.config)}
    return render(
        request,
        "traces.html",
        query,
        query=query,
        given=query.model_dump(mode="json", exclude_defaults=True, exclude={"cursor", "period", "lang"}),
        page=page,
        page_size=PAGE,
        history=history,
        variants={row.variant: {key: row.config[key] for key in row.config if key in varying} for row in offered},
    )


@router.get("/traces/{trace_id:path}")
def trace_card(request: Request, trace_id: str, runtime: CurrentRuntime, queue: Queue | None = None) -> Response:
    with runtime.store.read() as db:
        stored = actions.find_trace(db, trace_id)
        history = reviews.of_traces(db, [stored.entry.seq])[stored.entry.seq]
    final = Verdicts.final(history)
    return render(
        request,
        "trace.html",
        stored.entry,
        entry=stored.entry,
        trace=stored.trace,
        score=stored.score,
        view=stored.trace and Card(stored.trace, stored.score),
        history=history,
        final=final,
        person=final.by_claim(stored.score) if stored.score else {},
        queue=queue,
        reviewer=unquote(request.cookies.get("groundwatch_reviewer", "")),
        can_score=actions.can_score_now(stored),
        fix=stored.score and fix_for(stored.score),
    )


@router.post("/scores")
def score_trace(runtime: CurrentRuntime, trace_id: Annotated[str, Form(pattern=r"^[^\x00]+$")]) -> Response:
    return RedirectResponse(trace_link(actions.score_now(runtime, trace_id).entry.id), 303)
