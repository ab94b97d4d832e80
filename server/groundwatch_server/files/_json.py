"""JSON Lines, read a line at a time, and JSON documents."""

import json
import re
from collections.abc import Iterator
from itertools import chain

from groundwatch_server.files.row import (
    MAX_DOCUMENT_MEGABYTES,
    MAX_ROW_CHARACTERS,
    SURROGATE,
    TOO_LONG,
    WRONG_ENCODING,
    BadFile,
    BadRow,
    Columns,
    Row,
    as_row,
    loads,
)

_DOCUMENT_START = re.compile(r"\s*(\{\s*$|\[\s*(\{|\]?\s*$))")


def rows(lines: Iterator[str], suffix: str, columns: Columns) -> Iterator[Row | BadRow]:
    """The first two lines that hold anything say whether the file is one document, whatever its extension says."""
    top = _through_next_text(lines)
    first = top[-1].strip()
    is_document = bool(_DOCUMENT_START.match(first))
    # A pipe of JSON Lines must not wait for its second line.
    if is_document or suffix == ".json":
        top += (following := _through_next_text(lines))
        second = "".join(following).strip()
        if not second:
            is_document = first.startswith(("{", "["))
        elif top[-2].endswith("\n") and second[0] + second[-1] == "{}" and not first.endswith(("[", ",")):
            is_document = False  # JSON Lines, and the first of them may be bad.
    return _document_rows(chain(top, lines), columns) if is_document else _line_rows(chain(top, lines))


def _through_next_text(lines: Iterator[str]) -> list[str]:
    taken = []
    for line in lines:
        taken.append(line)
        if line.strip():
            break
    return taken


def _line_rows(lines: Iterator[str]) -> Iterator[Row | BadRow]:
    for number, line in enumerate(lines, 1):
        place = f"line {number}"
        if len(line) > MAX_ROW_CHARACTERS:
            yield BadRow(place, TOO_LONG)
            while line and not line.endswith("\n"):
                line = next(lines, "")
        elif SURROGATE.search(line):
            yield BadRow(place, WRONG_ENCODING)
        elif line.strip():
            try:
                yield as_row(place, loads(line.rstrip()))
            except json.JSONDecodeError as error:
                yield BadRow(place, _not_json(error))
            except ValueError as error:
                yield BadRow(place, str(error))


def _document_rows(lines: Iterator[str], columns: Columns) -> Iterator[Row | BadRow]:
    try:
        document = loads(whole_text(lines, MAX_DOCUMENT_MEGABYTES))
    except json.JSONDecodeError as error:
        raise BadFile(f"line {error.lineno}: {_not_json(error)}") from None
    except ValueError as error:
        raise BadFile(str(error)) from None
    if isinstance(document, dict):
        lists = [value for value in document.values() if isinstance(value, list)]
        wraps_rows = len(lists) == 1 and columns.required not in columns.keys(document)
        document = lists[0] if wraps_rows else [document]
    for number, item in enumerate(document, 1):
        yield as_row(f"item {number}", item)


def whole_text(lines: Iterator[str], max_megabytes: int) -> str:
    parts, size = [], 0
    for line in lines:
        if SURROGATE.search(line):
            raise BadFile(WRONG_ENCODING)
        size += len(line)
        if size > max_megabytes * 1_000_000:
            raise BadFile(f"over this format's limit of {max_megabytes} MB; JSON Lines and CSV have no such limit")
        parts.append(line)
    return "".join(parts)


def _not_json(error: json.JSONDecodeError) -> str:
    return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
