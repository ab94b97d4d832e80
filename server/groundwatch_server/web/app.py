"""The HTTP application of any role: probes and access control. Roles add their routes."""

from collections.abc import Collection
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.responses import JSONResponse
from fastapi.telemetry import TelemetryConfig

from groundwatch_server.errors import Unavailable
from groundwatch_server.roles import Role
from groundwatch_server.runtime import Runtime
from groundwatch_server.web.access import AccessControl

NO_TELEMETRY: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}


def create_app(runtime: Runtime, roles: Collection[Role] = tuple(Role)) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(
        title="Groundwatch", version=version("groundwatch"), docs_url=None, redoc_url=None, telemetry=NO_TELEMETRY
    )
    app.state.runtime = runtime
    # The pages stay up through an outage of the bus, and the collector through one of the database.
    checks = {}
    if set(roles) != {Role.MONITOR}:
        checks["bus"] = runtime.bus.check
    if set(roles) != {Role.COLLECTOR}:
        checks["database"] = runtime.store.check
    app.add_middleware(AccessControl, settings=runtime.settings)

    @app.get("/healthz", tags=["probes"])
    async def alive() -> dict[str, str]:
        """A worker that dies takes the process with it, so an answer means that all of them run."""
        return {"status": "alive"}

    @app.get("/readyz", tags=["probes"])
    def ready() -> JSONResponse:
        waiting = dict(runtime.not_ready)
        for name, check in checks.items():
            try:
                check()
            except Unavailable:
                waiting[name] = "unavailable"  # no address: this path needs no token
        return JSONResponse({"status": "not ready", **waiting}, 503) if waiting else JSONResponse({"status": "ready"})

    return app
