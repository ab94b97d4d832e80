"""What a route can ask for."""

from typing import Annotated

from fastapi import Depends, Request
from fastapi.dependencies.utils import get_flat_params
from fastapi.exceptions import RequestValidationError

from groundwatch_server.runtime import Runtime


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


CurrentRuntime = Annotated[Runtime, Depends(_runtime)]


async def refuse_unknown_parameters(request: Request) -> None:
    """A misspelt `service` would otherwise give the figures of another."""
    known = {parameter.alias for parameter in get_flat_params(request.scope["route"].dependant)}
    if unknown := [name for name in request.query_params if name not in known]:
        problem = {"msg": "Extra inputs are not permitted", "type": "extra_forbidden"}
        raise RequestValidationError([problem | {"loc": ("query", name)} for name in unknown])
