"""Who may send traces and who may read them."""

import base64
import hmac
import ipaddress
from collections.abc import Collection
from contextlib import suppress

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from groundwatch_server.errors import UserError
from groundwatch_server.roles import Role
from groundwatch_server.settings import Settings

PROBES = ("/healthz", "/readyz")
OTLP_PREFIXES = ("/v1/", "/api/public/otel/")


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def require_tokens(settings: Settings, roles: Collection[Role]) -> None:
    if settings.send_token and settings.send_token == settings.read_token:
        raise UserError("GROUNDWATCH_SEND_TOKEN and GROUNDWATCH_READ_TOKEN must differ, or every chatbot could read.")
    needed = {
        Role.COLLECTOR: ("GROUNDWATCH_SEND_TOKEN", settings.send_token),
        Role.MONITOR: ("GROUNDWATCH_READ_TOKEN", settings.read_token),
    }
    missing = [name for role, (name, token) in needed.items() if role in roles and not token]
    if missing and not is_loopback(settings.host):
        raise UserError(
            f"listening on {settings.host} would let anyone on the network in. Set {' and '.join(missing)}"
            " (`openssl rand -hex 32` makes a good token), or listen on 127.0.0.1."
        )


def authorised(authorization: str | None, token: SecretStr | None) -> bool:
    """Takes the token as a bearer, or as the password of Basic, which is what browsers and Langfuse send."""
    if not token:
        return True
    scheme, _, credentials = (authorization or "").partition(" ")
    given = credentials.strip().encode(errors="replace")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            given = base64.b64decode(given).partition(b":")[2]
    return hmac.compare_digest(given, token.get_secret_value().encode())


class AccessControl:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._check_host = is_loopback(settings.host)
        self._names = {_host_name(name) for name in (*settings.allowed_hosts, settings.base_url.split("/")[2])}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope["path"], Headers(scope=scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        # A web page can point its own name at 127.0.0.1 and then read whatever is served there.
        name = _host_name(headers.get("host", ""))
        if self._check_host and not is_loopback(name) and name not in self._names:
            return PlainTextResponse("Unknown Host header. Add the name to GROUNDWATCH_ALLOWED_HOSTS.", 400)
        sending = path.startswith(OTLP_PREFIXES)
        token = self._settings.send_token if sending else self._settings.read_token
        if path in PROBES or authorised(headers.get("authorization"), token):
            return None
        return PlainTextResponse(
            f"This needs the {'send' if sending else 'read'} token, as a bearer token or as the password.",
            401,
            {"WWW-Authenticate": 'Basic realm="Groundwatch", charset="UTF-8"'},
        )


def _host_name(host: str) -> str:
    name, _, port = host.rpartition(":")
    return (name if port.isdigit() else host).strip("[]").lower()
