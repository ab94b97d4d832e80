"""The template environment of each language. It needs no request, so reports use it too."""

import json
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup

from groundwatch_server.web.wording import LABELS, translate

STATIC = Path(__file__).with_name("static")
NO_DATA = "–"


@cache
def templates(language: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    translated = partial(translate, language)
    environment.install_gettext_callables(translated, None, newstyle=True)  # type: ignore[attr-defined]
    environment.globals |= {"language": language, "link": link, "trace_link": trace_link, "codes": LABELS}
    environment.filters |= {
        "label": lambda code, kind: translated(LABELS[kind].get(code) or code),
        "translated": translated,
        "percent": percent,
        "number": number,
        "moment": moment,
        "setting": setting,
    }
    return environment


def link(path: str, **query: Any) -> str:
    given = {name: value for name, value in query.items() if value not in (None, "", [], ())}
    return f"{path}?{urlencode(given, doseq=True)}" if given else path


def trace_link(trace_id: str, **query: Any) -> str:
    return link(f"/traces/{quote(trace_id, safe='')}", **query)


def percent(share: float | None, digits: int = 1) -> str:
    """Never rounds to none or to all."""
    if share is None:
        return NO_DATA
    step = 10 ** -(digits + 2)
    if 0 < share < step / 2:
        return f"<{step:.{digits}%}"
    return f">{1 - step:.{digits}%}" if 1 - step / 2 <= share < 1 else f"{share:.{digits}%}"


def number(value: float | None, digits: int = 0) -> str:
    return NO_DATA if value is None else f"{value:,.{digits}f}"


def moment(time: datetime | float) -> Markup:
    """In UTC. The page's script rewrites it in the reader's own zone."""
    utc = time.astimezone(UTC) if isinstance(time, datetime) else datetime.fromtimestamp(time, UTC)
    return Markup('<time datetime="{}">{:%Y-%m-%d %H:%M} UTC</time>').format(utc.isoformat(timespec="seconds"), utc)


def setting(value: object) -> str:
    """A config value."""
    if value is None:
        return NO_DATA
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
