"""Turns whatever a chatbot holds into plain JSON values, by shape, so that its libraries are never imported."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from enum import Enum
from typing import Any

from groundwatch.wire import CITATION_KEYS, RANKING_KEYS

MAX_DEPTH = 6
MAX_METADATA_ITEMS = 64
"""A longer list in a passage's metadata is an embedding."""

_TEXT_KEYS = ("text", "page_content", "content")
_RANKING_KEYS = frozenset(RANKING_KEYS)
_READ_APART = frozenset((*_TEXT_KEYS, "metadata", "meta"))
_DOCUMENT_KEYS = _READ_APART | {"id", "type"}
_TEXT_FIELDS = (_RANKING_KEYS - {"authority_level"}) | {"id", "text", "label"}
_WRAPPING_KEYS = ("content", "output_text", "text", "response", "response_txt", "message", "result", "output")
_QUESTION_KEYS = ("question", "query", "input", "query_str", "messages")
_STRUCTURED_KEYS = ("answer_status", "insufficient_context", "missing_information", "suggested_next_step")
_ROLES = {"human": "user", "ai": "assistant"} | {role: role for role in ("user", "assistant", "system", "tool")}


def plain(value: Any, depth: int = 0) -> Any:
    if value is None or type(value) in (str, bool):
        return value
    if isinstance(value, Enum):
        return plain(value.value, depth)
    if isinstance(value, int):
        return value if abs(value) < 2**63 else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, date):
        return value.isoformat()
    if depth >= MAX_DEPTH:
        return None
    if isinstance(value, Mapping):
        return {str(key): plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((plain(item, depth + 1) for item in value), key=str)
    if hasattr(value, "tolist"):
        return plain(value.tolist(), depth + 1)
    # The default text holds an address, which would make each restart look like a change of config.
    text = str(value)
    return type(value).__name__ if " at 0x" in text else text


def several(values: Any) -> Iterable[Any]:
    """One string, dict or document where a list was meant is a list of one."""
    if values is None or type(values) is list:
        return values or ()
    lone = isinstance(values, str | Mapping) or hasattr(values, "model_dump") or not isinstance(values, Iterable)
    return (values,) if lone else values


def text_of(value: Any) -> str | None:
    """A string, or a model's message or response. None for an unknown shape: its `repr` must not be judged."""
    if isinstance(value, (str, int, float)):
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list | tuple):
        if value and _first(value[-1], "role", "content") is not None:  # A conversation, not the parts of a message.
            return text_of(value[-1])
        return "".join(text_of(part) or "" for part in value if isinstance(part, str) or _first(part, "text"))
    if choices := _first(value, "choices"):
        return text_of(choices[0])
    inner = _first(value, *_WRAPPING_KEYS)
    return None if inner is None or callable(inner) else text_of(inner)


def answer(value: Any) -> str | None:
    """A chain's result or a model's structured output goes as the JSON that the collector opens."""
    if isinstance(value, str) or (inner := _first(value, "answer")) is None:
        return text_of(value)
    if (text := text_of(inner)) is None:
        return None
    parts = {key: plain(_first(value, key)) for key in _STRUCTURED_KEYS}
    citations = [citation(item) for item in several(_first(value, "citations"))]
    return json.dumps(parts | {"answer": text, "citations": citations}, ensure_ascii=False)


def question(value: Any) -> str:
    return text_of(value if isinstance(value, str) else _first(value, *_QUESTION_KEYS) or value) or ""


def config(value: Any) -> dict[str, Any]:
    """From a mapping, a dataclass or any other object with attributes."""
    items = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
    return {str(key): plain(item, 1) for key, item in items.items()}


def passage(item: Any) -> Any:
    if isinstance(item, str):
        return item
    if type(item) is dict and item.keys() <= _TEXT_FIELDS and "text" in item and set(map(type, item.values())) == {str}:
        return item.copy()  # Already as we send it, which spares the request most of our cost.
    if isinstance(item, tuple) and len(item) == 2:  # LangChain's (document, score)
        item = item[0]
    item = getattr(item, "node", item)  # LlamaIndex's NodeWithScore
    text = _first(item, *_TEXT_KEYS)
    if text is None and hasattr(item, "get_content"):
        text = item.get_content()
    if not isinstance(text, str):
        # The collector answers with the keys that it found; an unknown shape's values are not ours to send.
        return dict.fromkeys(map(str, item if isinstance(item, Mapping) else getattr(item, "__dict__", ())))

    found = dict(_first(item, "metadata", "meta") or ())
    if isinstance(item, (dict, Mapping)):
        read_apart = _DOCUMENT_KEYS if "page_content" in item else _READ_APART
        found |= {key: value for key, value in item.items() if key not in read_apart}
    else:
        found |= {key: value for key in _RANKING_KEYS if (value := getattr(item, key, None)) not in (None, ())}
    # Vector stores give documents random ids, while answers cite the one in the metadata.
    if (id_ := found.pop("id", None)) is None and (id_ := _first(item, "id", "node_id")) is None:
        id_ = found.get("chunk_id")
    result: dict[str, Any] = {"id": None if id_ is None else str(id_), "text": text}
    if (label := _first(item, "label")) is not None:
        result["label"] = str(label)
    metadata = {}
    for key, value in found.items():
        if key in _RANKING_KEYS and _fits(key, value := plain(value)):
            result[key] = value
        elif isinstance(value, str) or not hasattr(value, "__len__") or _is_short(value):
            metadata[str(key)] = plain(value)
    if metadata:
        result["metadata"] = metadata
    return result


def citation(item: Any) -> dict[str, str]:
    if isinstance(item, str | int):
        return {"source_id": str(item)}
    given = {names[0]: _first(item, *names) for names in CITATION_KEYS}
    if _first(item, "source_id") is None and given["chunk_id"] is None:
        given["source_id"] = _first(item, "id", "node_id", *CITATION_KEYS[1])
    # A cited document goes by the id that it has as a passage.
    if _first(item, "metadata", "meta", "node") is not None:
        given["source_id"] = passage(item).get("id") or given["source_id"]
    return {key: str(value) for key, value in given.items() if value is not None}


def messages(history: Any) -> Iterator[dict[str, str]]:
    for item in several(history):
        if not isinstance(item, tuple | list):
            yield _message(_first(item, "role", "type"), item)
        elif len(item) == 2 and str(plain(item[0])) in _ROLES:
            yield _message(*item)
        else:  # A question and its answer, as Gradio and LangChain's older chains keep them.
            yield from map(_message, ("user", "assistant"), item)


def _message(role: Any, content: Any) -> dict[str, str]:
    role = str(plain(role) or "user")
    return {"role": _ROLES.get(role, role), "content": text_of(content) or ""}


def _fits(key: str, value: Any) -> bool:
    """A document's own `authority_level: "high"` stays metadata, and doesn't cost the trace."""
    if key == "authority_level":
        return type(value) in (int, float) or (isinstance(value, str) and value.isdecimal())
    return type(value) in (str, int, float) or (key == "supersedes" and isinstance(value, list))


def _is_short(value: Any) -> bool:
    return bool(getattr(value, "size", None) == 1 or len(value) <= MAX_METADATA_ITEMS)


def _first(item: Any, *names: str) -> Any:
    """The first of these keys or attributes that has a value."""
    by_key = type(item) is dict or isinstance(item, Mapping)
    for name in names:
        if (value := item.get(name) if by_key else getattr(item, name, None)) is not None:
            return value
    return None
