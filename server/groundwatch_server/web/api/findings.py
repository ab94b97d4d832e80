"""What many traces add up to: rates, a regression's diagnosis, gaps, conflicts and the judge's record."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python

from groundwatch_server.review import gaps
from groundwatch_server.review.diagnosis import Diagnosis, diagnose
from groundwatch_server.review.gaps import ConflictingPair, KnowledgeGap, Side
from groundwatch_server.review.report import JudgeReport
from groundwatch_server.store import timeline
from groundwatch_server.store.timeline import Period, Timeline
from groundwatch_server.web import actions, export
from groundwatch_server.web.dependencies import CurrentRuntime, refuse_unknown_parameters
from groundwatch_server.web.export import Format
from groundwatch_server.web.scope import AskedScope

router = APIRouter(prefix="/api", dependencies=[Depends(refuse_unknown_parameters)])

Item = TypeVar("Item")
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, description="The `next` of the page before.")]


class Ranking(BaseModel, Generic[Item]):
    items: list[Item]
    next: int | None = Field(description="The next page's `offset`; null at the end.")


class Service(BaseModel):
    service: str
    environment: str
    last_seen: datetime


@router.get("/services", tags=["rates"])
def list_services(runtime: CurrentRuntime) -> list[Service]:
    """The one with the latest trace comes first."""
    with runtime.store.read() as db:
        known = timeline.services(db)
    return [Service.model_validate({"service": s, "environment": e, "last_seen": at}) for (s, e), at in known.items()]


@router.get("/overview", tags=["rates"])
def read_overview(asked: AskedScope, runtime: CurrentRuntime) -> Timeline:
    """Rates as flagged by the judge, outcomes and config changes. Times are seconds since the epoch."""
    scope = asked.require(runtime, Period.DAY)
    with runtime.store.read() as db:
        return timeline.read(db, scope)


@router.get("/regressions/{regression_id}/diagnosis", tags=["regressions"])
def read_diagnosis(regression_id: str, runtime: CurrentRuntime) -> Diagnosis:
    """Retrieval against generation, latency and tokens, and the passages and documents most involved."""
    with runtime.store.read() as db:
        return diagnose(db, actions.find_regression(db, regression_id))


@router.get("/gaps", tags=["gaps"])
def list_gaps(
    asked: AskedScope, runtime: CurrentRuntime, limit: Limit = 50, offset: Offset = 0
) -> Ranking[KnowledgeGap]:
    """Questions that the context could not answer, grouped, the commonest first."""
    return _page(_gaps(asked, runtime), limit, offset)


@router.get("/gaps/export", tags=["gaps"], response_class=Response)
def export_gaps(asked: AskedScope, runtime: CurrentRuntime, format: Format = "jsonl") -> Response:
    """The same as a file."""
    columns = [field.name for field in fields(KnowledgeGap) if field.name != "keys"]
    return export.download("gaps", format, columns, [to_jsonable_python(_gaps(asked, runtime))])


@router.get("/conflicts", tags=["gaps"])
def list_conflicts(
    asked: AskedScope, runtime: CurrentRuntime, limit: Limit = 50, offset: Offset = 0
) -> Ranking[ConflictingPair]:
    """Pairs of documents that disagreed on a point asked, the commonest first."""
    return _page(_conflicts(asked, runtime), limit, offset)


@router.get("/conflicts/export", tags=["gaps"], response_class=Response)
def export_conflicts(asked: AskedScope, runtime: CurrentRuntime, format: Format = "jsonl") -> Response:
    """The same as a file."""
    pairs = _conflicts(asked, runtime)
    rows = to_jsonable_python(pairs)
    if format == "csv":
        for row, pair in zip(rows, pairs, strict=True):
            row |= {
                f"{name}_{n}": value for n, side in enumerate(pair.sides, 1) for name, value in asdict(side).items()
            }
    columns = ["question", "traces", "last_seen", "trace_id", *(f"{f.name}_{n}" for n in (1, 2) for f in fields(Side))]
    return export.download("conflicts", format, columns, [rows])


@router.get("/agreement", tags=["reviews"])
def read_agreement(
    asked: AskedScope, runtime: CurrentRuntime, judge: str | None = None, variant: str | None = None
) -> JudgeReport:
    """Precision, recall and kappa over all reviews, and the period's rates corrected by the random sample."""
    scope = asked.require(runtime, Period.MONTH)
    with runtime.store.read() as db:
        return actions.judge_record(db, scope, judge, variant)


def _gaps(asked: AskedScope, runtime: CurrentRuntime) -> list[KnowledgeGap]:
    scope = asked.require(runtime, Period.WEEK)
    with runtime.store.read() as db:
        return gaps.knowledge_gaps(db, scope)


def _conflicts(asked: AskedScope, runtime: CurrentRuntime) -> list[ConflictingPair]:
    scope = asked.require(runtime, Period.WEEK)
    with runtime.store.read() as db:
        return gaps.conflicting_pairs(db, scope)


def _page(ranked: Sequence[Any], limit: int, offset: int) -> Ranking[Any]:
    end = offset + limit
    return Ranking(items=list(ranked[offset:end]), next=end if end < len(ranked) else None)
