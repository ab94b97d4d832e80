"""Styles, scripts and the chart library, from installed packages."""

import gzip
import hashlib
import re
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import distribution
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Response

from groundwatch_server.web.templating import STATIC

_CHARTS = "plotly.min.js"
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True)
class Asset:
    body: bytes
    media_type: str

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.body).hexdigest()[:10]

    @cached_property
    def compressed(self) -> bytes:
        return gzip.compress(self.body, compresslevel=4)


@cache
def _assets() -> dict[str, Asset]:
    charts = Path(str(distribution("plotly").locate_file(f"plotly/package_data/{_CHARTS}")))
    return {path.name: Asset(path.read_bytes(), _MEDIA_TYPES[path.suffix]) for path in [*STATIC.iterdir(), charts]}


def asset_link(name: str) -> str:
    """Changes with the file, so browsers may keep it for ever."""
    return f"/static/{name}?{_assets()[name].digest}"


@cache
def map_style_ids() -> list[str]:
    """The chart library injects a style sheet for maps, which our policy forbids, unless an element has its id."""
    return [found.decode() for found in re.findall(rb'getElementById\("([0-9a-f]{64})"\)', _assets()[_CHARTS].body)]


@router.get("/static/{name}")
def serve(name: str, accept_encoding: Annotated[str, Header()] = "") -> Response:
    if (asset := _assets().get(name)) is None:
        raise HTTPException(404)
    headers = {"Cache-Control": "max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" in accept_encoding:
        return Response(asset.compressed, 200, headers | {"Content-Encoding": "gzip"}, asset.media_type)
    return Response(asset.body, 200, headers, asset.media_type)
