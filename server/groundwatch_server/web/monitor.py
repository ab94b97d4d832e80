"""Everything that the monitor role serves."""

from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from groundwatch_server.errors import Unavailable
from groundwatch_server.store.listing import UnknownCursor
from groundwatch_server.web import assets, metrics
from groundwatch_server.web.api import findings
from groundwatch_server.web.api import regressions as regressions_api
from groundwatch_server.web.api import traces as traces_api
from groundwatch_server.web.guard import Guard
from groundwatch_server.web.pages import docs, frame, gaps, overview, regressions, review, traces


def add_monitor(app: FastAPI) -> None:
    for api in (traces_api, findings, regressions_api, metrics, assets):
        app.include_router(api.router)
    for pages in (overview, regressions, traces, gaps, review, docs):
        app.include_router(pages.router, include_in_schema=False)
    app.add_exception_handler(HTTPException, frame.refused)
    app.add_exception_handler(RequestValidationError, frame.invalid)
    app.add_exception_handler(Unavailable, frame.unavailable)
    app.add_exception_handler(UnknownCursor, frame.bad_cursor)
    app.add_middleware(Guard, public_url=app.state.runtime.settings.base_url)
