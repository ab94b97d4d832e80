"""Traces, their reviews and their export."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from groundwatch_scorers.score import Score
from groundwatch_server.reasons import with_explained_reason
from groundwatch_server.review.values import Decision, Review
from groundwatch_server.store import listing, review_sample, reviews, traces
from groundwatch_server.store.filters import Number, TraceFilter
from groundwatch_server.store.tables import traces as trace_rows
from groundwatch_server.store.timeline import Period
from groundwatch_server.store.traces import StoredTrace
from groundwatch_server.web import actions, export
from groundwatch_server.web.dependencies import CurrentRuntime
from groundwatch_server.web.export import Format, TraceRecord
from groundwatch_server.web.scope import AskedScope

router = APIRouter(prefix="/api")


class TraceAndScore(BaseModel):
    trace: dict[str, Any] | None = Field(description="Null once its text has expired or been erased.")
    score: Score | None = Field(description="Null while it waits for a scorer, or if it was sampled out.")

    @classmethod
    def of(cls, stored: StoredTrace) -> "TraceAndScore":
        return cls(
            trace=stored.trace and stored.trace.to_dict(), score=stored.score and with_explained_reason(stored.score)
        )


class TracePage(BaseModel):
    items: list[TraceRecord]
    next: int | None = Field(description="The next page's `cursor`; null at the end. A search's page may be short.")


class PageQuery(TraceFilter):
    limit: int = Field(50, ge=1, le=500)
    cursor: Number | None = Field(None, description="The `next` of the page before.")


class ExportQuery(TraceFilter):
    format: Format = "jsonl"


@router.get("/traces", tags=["traces"])
def list_traces(runtime: CurrentRuntime, query: Annotated[PageQuery, Query()]) -> TracePage:
    """Stored traces, newest first, with their scores and reviews."""
    wanted = actions.as_stored(runtime, query)
    with runtime.store.read() as db:
        page = listing.find(db, wanted, query.limit, query.cursor)
        return TracePage(items=export.records(db, page.items), next=page.next)


@router.get("/traces/{trace_id:path}", tags=["traces"])
def read_trace(trace_id: str, runtime: CurrentRuntime) -> TraceAndScore:
    """404 until the trace is assembled."""
    with runtime.store.read() as db:
        return TraceAndScore.of(actions.find_trace(db, trace_id))


@router.post("/traces/{trace_id:path}/score", tags=["traces"])
def score_trace(trace_id: str, runtime: CurrentRuntime) -> TraceAndScore:
    """Scores a sampled-out trace now. It joins no rate. A trace that has a score is returned as it is."""
    return TraceAndScore.of(actions.score_now(runtime, trace_id))


@router.get("/export", tags=["traces"], response_class=Response)
def export_traces(runtime: CurrentRuntime, query: Annotated[ExportQuery, Query()]) -> Response:
    """Every trace that the filter finds, as a JSON Lines or CSV file."""
    return export.traces_file(runtime.store, actions.as_stored(runtime, query), query.format)


@router.post("/reviews", tags=["reviews"], status_code=201)
def add_review(decision: Decision, runtime: CurrentRuntime) -> Review:
    """Adds a person's verdicts. The judge's, and earlier reviews, stay."""
    return actions.review(runtime, decision)


@router.get("/reviews", tags=["reviews"])
def list_reviews(trace_id: str, runtime: CurrentRuntime) -> list[Review]:
    """One trace's reviews, oldest first. `/api/traces?reviewed=true` gives them all."""
    with runtime.store.read() as db:
        seq = actions.find_trace(db, trace_id).entry.seq
        return reviews.of_traces(db, [seq])[seq]


@router.get("/reviews/next", tags=["reviews"])
def next_in_random_sample(asked: AskedScope, runtime: CurrentRuntime) -> TraceRecord | None:
    """The trace whose turn it is in the random sample. It joins once every check has a person's verdict."""
    scope = asked.require(runtime, Period.MONTH)
    with runtime.store.read() as db:
        seqs = [seq for seq, _ in review_sample.upcoming(db, scope.service, scope.environment)]
        return next(iter(export.records(db, traces.load(db, trace_rows.c.seq.in_(seqs)))), None)


@router.get("/golden-row", tags=["reviews"], response_class=Response)
def download_golden_row(trace_id: str, runtime: CurrentRuntime) -> Response:
    """The trace as one line of a golden set for `groundwatch eval`, with people's verdicts over the judge's."""
    with runtime.store.read() as db:
        line = actions.golden_line(db, actions.find_trace(db, trace_id))
    return Response(line, 200, {"Content-Disposition": 'attachment; filename="golden.jsonl"'}, "application/jsonl")
