"""Everything that the monitor role serves."""

from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException

from groundwatch_server.store import traces
from groundwatch_server.web import metrics, regressions_api
from groundwatch_server.web.dependencies import CurrentRuntime

router = APIRouter()


@router.get("/api/traces/{trace_id}")
def read_trace(trace_id: str, runtime: CurrentRuntime) -> dict[str, Any]:
    with runtime.store.read() as db:
        stored = traces.get(db, trace_id)
    if stored is None:
        raise HTTPException(404, "No trace has this id, or it has not been assembled yet.")
    return {"trace": stored.trace and stored.trace.to_dict(), "score": stored.score}


def add_monitor(app: FastAPI) -> None:
    app.include_router(router)
    app.include_router(metrics.router)
    app.include_router(regressions_api.router)
