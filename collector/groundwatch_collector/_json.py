"""JSON as it turns up inside attributes: often absent, sometimes cut off, now and then not quite standard."""

import json
from typing import Any

import orjson

from groundwatch_collector.limits import MAX_JSON_DEPTH
from groundwatch_collector.reasons import Reason, Unscorable


def loads(text: str | bytes) -> Any:
    """Raises `ValueError` or `RecursionError`."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        # Encoders write NaN and the half emoji that a length limit leaves, and models put raw line breaks in strings.
        lenient = json.loads(text, strict=False, parse_constant=lambda _: None)
        return orjson.loads(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))


def parse(value: Any) -> Any:
    """The object or list that a text holds. Anything else comes back as it was given."""
    if not isinstance(value, str) or not value.startswith(("{", "[")):
        return value
    try:
        parsed = loads(value)
    except ValueError:
        return value
    except RecursionError:
        raise _too_deep() from None
    if value.count("{") + value.count("[") > MAX_JSON_DEPTH and nests_too_deep(parsed):
        raise _too_deep()
    return parsed


def dump(value: Any) -> str:
    return "" if value is None else json.dumps(value, ensure_ascii=False)


def as_object(value: Any) -> dict[str, Any]:
    parsed = parse(value)
    return parsed if isinstance(parsed, dict) else {}


def is_broken(value: Any) -> bool:
    """Whether a text sets out as JSON and doesn't get to the end."""
    return isinstance(value, str) and value.startswith(('{"', "[{", '["', "[[")) and parse(value) is value


def nests_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, dict | list)
        ]
        if not level:
            return False
    return True


def _too_deep() -> Unscorable:
    return Unscorable(Reason.MALFORMED, f"an attribute holds JSON nested more than {MAX_JSON_DEPTH} levels deep")
