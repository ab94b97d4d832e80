"""What a route can ask for."""

from typing import Annotated

from fastapi import Depends, Request

from groundwatch_server.runtime import Runtime


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


CurrentRuntime = Annotated[Runtime, Depends(_runtime)]
