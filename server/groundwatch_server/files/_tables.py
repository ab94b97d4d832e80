"""CSV and xlsx. The header is found by the column names that we know, so titles and notes may stand above it."""

import csv
import zipfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time
from itertools import chain, islice, zip_longest
from typing import BinaryIO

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
    fold_name,
)

_HEADER_WITHIN_ROWS = 30
_SPREADSHEET_ERRORS = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!"}

_Cells = list[str]


class _NoHeader(BadFile):
    pass


def csv_rows(lines: Iterator[str], columns: Columns) -> Iterator[Row | BadRow]:
    csv.field_size_limit(MAX_ROW_CHARACTERS)
    top = list(islice(lines, _HEADER_WITHIN_ROWS))

    def fit(separator: str) -> tuple[bool, int, int]:
        rows = (row for row in _csv_cells(top, separator) if isinstance(row, list))
        return max((_header_fit(row, columns) for row in rows), default=(False, 0, 0))

    yield from _table_rows(_csv_cells(chain(top, lines), max(",;\t|", key=fit)), columns, "")


def _csv_cells(lines: Iterable[str], separator: str) -> Iterator[_Cells | str]:
    """A row's cells, or what is wrong with it."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        start = reader.line_num + 1
        try:
            yield [cell.strip() for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            lines_lost = f"line {start}" if reader.line_num == start else f"lines {start} to {reader.line_num}"
            yield TOO_LONG if "field limit" in str(error) else f"a quotation mark is unclosed or stray ({lines_lost})"


def xlsx_rows(stream: BinaryIO, columns: Columns) -> Iterator[Row | BadRow]:
    """Every visible sheet that has a header is read; the others are taken for notes."""
    import openpyxl  # A tenth of a second that other formats need not pay.

    try:
        if sum(part.file_size for part in zipfile.ZipFile(stream).infolist()) > MAX_DOCUMENT_MEGABYTES * 1_000_000:
            raise BadFile(f"over the limit of {MAX_DOCUMENT_MEGABYTES} MB once unzipped; save it as CSV")
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        without_header = []
        for sheet in sheets:
            # Some programs state a wrong size, which would cut rows off.
            sheet.reset_dimensions()
            cells = ([_cell_text(value) for value in row] for row in sheet.iter_rows(values_only=True))
            try:
                yield from _table_rows(cells, columns, f'sheet "{sheet.title}", ' if len(sheets) > 1 else "")
            except _NoHeader as error:
                without_header.append(error)
        if sheets and len(without_header) == len(sheets):
            raise without_header[0]
    except BadFile:
        raise
    except (zipfile.BadZipFile, KeyError, SyntaxError, ValueError):
        raise BadFile("not an xlsx workbook, or damaged, or protected by a password") from None


def _cell_text(value: object) -> str:
    """As CSV would hold it, so that both formats give the same result."""
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # Excel escapes the carriage return of a pasted Windows line end.
    return "" if value is None else str(value).replace("_x000D_", "").replace("\r\n", "\n").strip()


def _header_fit(cells: _Cells, columns: Columns) -> tuple[bool, int, int]:
    fields = {columns.field(cell) for cell in cells if len(cell) < 100} - {None}
    # The width only picks the row to quote when nothing fits.
    return columns.required in fields, len(fields), 0 if fields else sum(map(bool, cells))


def _table_rows(table: Iterator[_Cells | str], columns: Columns, sheet: str) -> Iterator[Row | BadRow]:
    top = [*islice(table, _HEADER_WITHIN_ROWS)]
    candidates = [row if isinstance(row, list) else [] for row in top]
    header = max(candidates, key=lambda cells: _header_fit(cells, columns), default=[])
    _check_header(header, columns)
    start = candidates.index(header) + 1
    for number, cells in enumerate(chain(top[start:], table), start + 1):
        place = f"{sheet}row {number}"
        if isinstance(cells, str):
            yield BadRow(place, cells)
        elif any(cells) and cells != header:
            yield _row(place, header, cells, columns)


def _check_header(header: _Cells, columns: Columns) -> None:
    if not _header_fit(header, columns)[0]:
        if any(map(SURROGATE.search, header)):
            raise BadFile(WRONG_ENCODING)
        wanted = " or ".join(f'"{name}"' for name in columns.names[columns.required])
        found = ", ".join(cell[:40] for cell in header[:20] if cell) or "nothing"
        raise _NoHeader(f"no column is named {wanted}; found {found}")
    names = [fold_name(name) for name in header if columns.field(name)]
    for name in header:
        if names.count(fold_name(name)) > 1:
            raise BadFile(f'two columns are named "{name}"')


def _row(place: str, header: _Cells, cells: _Cells, columns: Columns) -> Row | BadRow:
    if any(map(SURROGATE.search, cells)):
        return BadRow(place, WRONG_ENCODING)
    if any(cells[len(header) :]):
        return BadRow(
            place, f"{len(cells)} cells under {len(header)} columns; a cell that holds the separator needs quotes"
        )
    values = {SURROGATE.sub("\ufffd", name): cell or None for name, cell in zip_longest(header, cells) if name}
    for name, cell in values.items():
        if cell in _SPREADSHEET_ERRORS and columns.field(name):
            return BadRow(place, f'column "{name}" holds the spreadsheet error {cell}')
    return Row(place, values, in_cells=True)
