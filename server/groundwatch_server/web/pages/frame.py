"""What every page shares: its language, its header, and how it fails."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from groundwatch_server.regression.values import State
from groundwatch_server.runtime import Runtime
from groundwatch_server.store import timeline
from groundwatch_server.store.regressions import list_regressions
from groundwatch_server.web.assets import asset_link
from groundwatch_server.web.templating import templates
from groundwatch_server.web.wording import LANGUAGES, preferred_language

COOKIE_SECONDS = 400 * 86400


def render(request: Request, template: str, about: Any = None, **values: Any) -> Response:
    """`about` is whatever has the `service` and `environment` that the header's links should keep to."""
    runtime: Runtime = request.app.state.runtime
    with runtime.store.read() as db:
        services = sorted(timeline.services(db))
        firing = [regression for regression in list_regressions(db, state=State.FIRING) if regression.leading]
    place = {name: getattr(about, name, None) for name in ("service", "environment")}
    return _html(request, template, 200, {"services": services, "firing": firing, "place": place} | values)


def set_cookie(response: Response, name: str, value: str) -> None:
    response.set_cookie(f"groundwatch_{name}", value, COOKIE_SECONDS, httponly=True, samesite="lax")


async def refused(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    if not _wants_page(request):
        return await http_exception_handler(request, error)
    return _error_page(request, error.status_code, [(None, error.detail)])


async def unavailable(request: Request, outage: Exception) -> Response:
    return await refused(request, HTTPException(503, str(outage), {"Retry-After": "1"}))


async def bad_cursor(request: Request, error: Exception) -> Response:
    return await refused(request, HTTPException(422, str(error)))


async def invalid(request: Request, error: Exception) -> Response:
    """Names each field and what it should hold, without repeating what was sent."""
    assert isinstance(error, RequestValidationError)
    problems = [
        {"loc": item["loc"], "msg": item["msg"].removeprefix("Value error, "), "type": item["type"]}
        for item in error.errors()[:20]
    ]
    if not _wants_page(request):
        return JSONResponse({"detail": problems}, 422)
    return _error_page(request, 422, [(next(iter(item["loc"][1:]), None), item["msg"]) for item in problems])


def _wants_page(request: Request) -> bool:
    return not request.url.path.startswith(("/api/", "/v1/", "/metrics"))


def _error_page(request: Request, status: int, problems: list[tuple[Any, Any]]) -> Response:
    values = {"services": [], "firing": [], "place": {}, "status": status, "problems": problems}
    return _html(request, "error.html", status, values)


def _html(request: Request, template: str, status: int, values: Mapping[str, Any]) -> Response:
    chosen = request.query_params.get("lang")
    remembered = request.cookies.get("groundwatch_language")
    language = preferred_language(chosen or remembered, request.headers.get("accept-language", ""))

    def here(**changes: Any) -> str:
        """This page's query with some keys changed, or left out for None."""
        kept = [(name, value) for name, value in request.query_params.multi_items() if name not in {"lang", *changes}]
        return "?" + urlencode([(name, value) for name, value in [*kept, *changes.items()] if value not in (None, "")])

    shared = {
        "asset": asset_link,
        "here": here,
        "languages": LANGUAGES,
        "theme": request.cookies.get("groundwatch_theme", ""),
    }
    response = HTMLResponse(templates(language).get_template(template).render(shared | dict(values)), status)
    if chosen in LANGUAGES:
        set_cookie(response, "language", language)
    return response
