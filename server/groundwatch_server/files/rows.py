"""One reader of rows for every format."""

import io
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TextIO

from groundwatch_server.files import _json, _tables, _yaml
from groundwatch_server.files.row import MAX_ROW_CHARACTERS, WRONG_ENCODING, BadFile, BadRow, Columns, Row

_FORMATS = "JSON Lines, a JSON array, CSV, xlsx or YAML"


def read_rows(path: Path, columns: Columns, encoding: str = "utf-8") -> Iterator[Row | BadRow]:
    """Rows in the file's order, without the blank ones. The path `-` is standard input.

    A row that can't be read is yielded as a `BadRow`, and the rest follow. Raises `BadFile`.
    """
    try:
        with ExitStack() as stack:
            stream = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
            suffix = path.suffix.lower()
            if suffix in (".xlsx", ".xlsm"):
                yield from _tables.xlsx_rows(stream, columns)
            elif suffix in (".xls", ".ods", ".numbers", ".parquet", ".gz", ".zip"):
                raise BadFile(f"{suffix} files are not read; save it as {_FORMATS}")
            else:
                yield from _text_rows(_lines(_decoded(stream, encoding)), suffix, columns)
    except OSError as error:
        raise BadFile(error.strerror or str(error)) from None
    except UnicodeError:
        raise BadFile(WRONG_ENCODING) from None


def _decoded(stream: BinaryIO, encoding: str) -> TextIO:
    try:
        # Escaping bad bytes lets one damaged row be reported while the others are read.
        return io.TextIOWrapper(stream, encoding, errors="surrogateescape")
    except LookupError:
        raise BadFile(f'--encoding "{encoding}" is unknown; try utf-8, cp949 or utf-16') from None


def _lines(text: TextIO) -> Iterator[str]:
    """A line over the limit comes in pieces, each but the last without a line end."""
    while line := text.readline(MAX_ROW_CHARACTERS + 1):
        yield line.removeprefix("\ufeff")


def _text_rows(lines: Iterator[str], suffix: str, columns: Columns) -> Iterator[Row | BadRow]:
    blank = 0
    for first in lines:
        if first.strip():
            break
        blank += 1
    else:
        return
    if "\0" in first[:4]:
        raise BadFile(WRONG_ENCODING)
    lines = chain("\n" * blank, [first], lines)
    if suffix in (".yaml", ".yml"):
        yield from _yaml.rows(lines, columns)
    elif suffix in (".csv", ".tsv") or not (
        suffix in (".json", ".jsonl", ".ndjson") or first.lstrip().startswith(("{", "["))
    ):
        yield from _tables.csv_rows(lines, columns)
    else:
        yield from _json.rows(lines, suffix, columns)
