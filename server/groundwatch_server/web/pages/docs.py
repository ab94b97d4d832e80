"""The OpenAPI document as a page."""

import json
from typing import Any

from fastapi import APIRouter, Request, Response

from groundwatch_server.web.pages.frame import render

router = APIRouter()


@router.get("/docs")
def api_reference(request: Request) -> Response:
    return render(request, "docs.html", api=request.app.openapi(), type_of=type_of)


def type_of(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if "anyOf" in schema:
        return " | ".join(map(type_of, schema["anyOf"]))
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return " | ".join(map(json.dumps, values))
    if "prefixItems" in schema:
        return f"[{', '.join(map(type_of, schema['prefixItems']))}]"
    if "items" in schema:
        return f"{type_of(schema['items'])}[]"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"{{name: {type_of(values)}}}"
    return str(schema.get("format") or schema.get("type", "any"))
