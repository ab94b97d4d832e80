"""JSON Lines, read a line at a time, and JSON documents."""

import json
import re
from collections.abc import Iterator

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


def opens_document(first_line: str) -> bool:
    """Whether the file is one array or one indented object, whatever its extension says."""
    return bool(_DOCUMENT_START.match(first_line))


def line_rows(lines: Iterator[str]) -> Iterator[Row | BadRow]:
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


def document_rows(lines: Iterator[str], columns: Columns) -> Iterator[Row | BadRow]:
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
