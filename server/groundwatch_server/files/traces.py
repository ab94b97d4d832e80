"""Rows as traces, under our field names or those of RAGAS and DeepEval."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from groundwatch import InvalidTrace, Trace
from groundwatch.shapes import passage
from groundwatch_collector.answers import unwrap
from groundwatch_server.files.ambiguity import ambiguity
from groundwatch_server.files.cells import is_missing, iso_time, plain_number, structure_in
from groundwatch_server.files.row import BadRow, Columns, Row, as_row, fold_name, loads
from groundwatch_server.files.rows import read_rows

_COLUMNS = Columns(
    "answer",
    {field.name: [field.name] for field in fields(Trace)}
    | {
        "query": ["query", "user_input", "question", "input"],
        "answer": ["answer", "response", "actual_output"],
        "context": ["retrieval_context", "retrieved_contexts", "context", "contexts"],
        "context_ids": ["retrieved_context_ids"],
    },
)
_LISTS = ("context", "context_ids", "citations", "history")
_SPELLED_BY_SPREADSHEETS: dict[str, Callable[[str], str | None]] = {
    "time": iso_time,
    **dict.fromkeys(("latency_ms", "input_tokens", "output_tokens"), plain_number),
}
# DeepEval joins passages with a bare bar; a Markdown table has spaces or dashes around its own.
_DEEPEVAL_SEPARATOR = re.compile(r"(?<=[^\s|:-])\|(?=[^\s|:-])")


@dataclass(frozen=True)
class TraceRow:
    place: str
    trace: Trace
    missing_context: str | None = None
    """When the trace has no context: the keys that the row has instead, and the fix."""


def read_traces(path: Path, encoding: str = "utf-8") -> Iterator[TraceRow | BadRow]:
    """One item for each row, in order. Raises `BadFile`."""
    for row in read_rows(path, _COLUMNS, encoding):
        if isinstance(row, BadRow):
            yield row
            continue
        try:
            yield _trace_row(row)
        except InvalidTrace as error:
            given_id = row.values.get(_COLUMNS.keys(row.values).get("id", "id"))
            yield BadRow(row.place, str(error), str(given_id) if isinstance(given_id, str | int) else None)


def as_trace(value: object, *, strict: bool = True) -> Trace:
    """From text, a `Trace`, or fields under any name that a file of traces may use. Raises `InvalidTrace`.

    Unless `strict`, a field's preferred name wins over another that holds a different value.
    """
    if isinstance(value, Trace):
        value = value.to_dict()
    try:
        data = {"answer": value} if isinstance(value, str) else loads(json.dumps(value, default=_plain))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidTrace(str(error)) from None
    row = as_row("", data)
    if isinstance(row, BadRow):
        raise InvalidTrace(f"it {row.problem}, or text" if not isinstance(data, dict) else row.problem)
    return _trace_row(row, strict).trace


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump()
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return dict(value) if isinstance(value, Mapping) else str(value)


def _trace_row(row: Row, strict: bool = True) -> TraceRow:
    """Raises `InvalidTrace`."""
    names = {fold_name(key) for key, value in row.values.items() if value is not None}
    from_deepeval = bool(names & {"actualoutput", "retrievalcontext"})
    # DeepEval's "context" is gold evidence, which the model never saw.
    values = {key: value for key, value in row.values.items() if not (from_deepeval and fold_name(key) == "context")}
    if strict and (problem := ambiguity(_COLUMNS, values)):
        raise InvalidTrace(problem)
    keys = _COLUMNS.keys(values)
    found = ", ".join(key[:40] for key in list(row.values)[:20]) or "none"
    if "answer" not in keys:
        if empty := [key for key in row.values if _COLUMNS.field(key) == "answer"]:
            raise InvalidTrace(f'"{empty[0]}" is empty')
        raise InvalidTrace(f'"answer" is missing; the keys are {found}')
    fix = 'put the passages under "context"'
    if from_deepeval:
        fix = 'put the passages under "retrieval_context" (in DeepEval, "context" is gold evidence)'
    data = {field: row.values[key] for field, key in keys.items()}
    for field in (*_LISTS, "config"):
        if isinstance(data.get(field), str):
            data[field] = _from_text(field, keys[field], data[field])
    if isinstance(data.get("time"), int | float):
        data["time"] = str(data["time"])
    if isinstance(data["answer"], dict) and "answer" in data["answer"]:
        data["answer"] = json.dumps(data["answer"])
    for field, read in _SPELLED_BY_SPREADSHEETS.items():
        if isinstance(data.get(field), str):
            data[field] = read(data[field])
    if flat := _flat_config(row):
        data["config"] = flat | data["config"] if isinstance(data.get("config"), dict) else flat
    if isinstance(data.get("context"), list):
        data["context"] = _passages(data["context"], data.get("context_ids"))
    trace = unwrap(Trace.from_dict(data))
    missing = f"no passages were found; the keys are {found}; {fix}" if trace.context is None else None
    return TraceRow(row.place, trace, missing)


def _from_text(field: str, key: str, text: str) -> Any:
    try:
        structure = structure_in(text.strip())
    except ValueError as error:
        raise InvalidTrace(f'"{key}" {error}') from None
    if structure is not None:
        return [structure] if field in _LISTS and isinstance(structure, dict) else structure
    if is_missing(text):
        return None
    if fold_name(key) == "retrievalcontext" and not re.search(r"^\||\|$", text, re.MULTILINE):
        return _DEEPEVAL_SEPARATOR.split(text)
    return [text] if field in _LISTS else text


def _flat_config(row: Row) -> dict[str, Any]:
    """Columns such as `config.top_k`, as `pandas.json_normalize` names them."""
    config = {}
    for key, value in row.values.items():
        if key.lower().startswith("config.") and value is not None:
            if row.in_cells:
                with suppress(ValueError):
                    value = number if str(number := loads(value)) == value else value
            config[key[len("config.") :]] = value
    return config


def _passages(passages: list[Any], ids: object) -> list[Any]:
    if ids:
        if not isinstance(ids, list) or len(ids) != len(passages):
            raise InvalidTrace(f'"retrieved_context_ids" should list one id for each of the {len(passages)} passages')
        return [
            {"id": id_, "text": text} if isinstance(text, str) else text
            for id_, text in zip(ids, passages, strict=True)
        ]
    # Libraries' documents get the ids and ranking fields that the SDK would give them.
    return [passage(item) if isinstance(item, Mapping) and _is_document(item) else item for item in passages]


def _is_document(item: Mapping[str, Any]) -> bool:
    return "text" not in item and all(isinstance(item.get(key) or {}, dict) for key in ("metadata", "meta"))
