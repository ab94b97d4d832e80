"""What protects a person's browser, and the monitor from other sites that the browser has open."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from groundwatch_server.web.access import OTLP_PREFIXES

MAX_BODY_BYTES = 256 * 1024

# The hash is of the empty string: the chart library adds an empty <style>, and fills it through the CSS object model.
POLICY = (
    "default-src 'none'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none';"
    " frame-ancestors 'none'; style-src 'self' 'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, public_url: str) -> None:
        self._app = app
        self._limited = RequestBodyLimitMiddleware(app, max_body_size=MAX_BODY_BYTES)
        self._public_host = public_url.split("/")[2]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith(OTLP_PREFIXES):
            await self._app(scope, receive, send)
            return

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(scope) or self._limited)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        if "\0" in scope["path"] or b"%00" in scope["query_string"]:
            return JSONResponse({"detail": "The address holds a NUL character."}, 400)
        if scope["method"] not in ("GET", "HEAD") and self._from_another_site(Headers(scope=scope)):
            return JSONResponse({"detail": "Refused: this request came from another site's page."}, 403)
        return None

    def _from_another_site(self, headers: Headers) -> bool:
        """A browser sends one of these two headers with every write, and a page can forge neither."""
        if site := headers.get("sec-fetch-site"):
            return site not in ("same-origin", "none")
        origin = headers.get("origin")
        return origin is not None and origin.partition("://")[2] not in (headers.get("host"), self._public_host)
