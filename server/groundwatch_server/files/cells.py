"""What a cell spells: lists as JSON or as pandas writes them, and dates and numbers as spreadsheets do."""

import ast
import re
import unicodedata
import warnings
from datetime import UTC, datetime
from typing import Any

from groundwatch_server.files.row import TOO_DEEP, checked, loads

_EXCEL_CELL_CHARACTERS = 32_767

# "[1] Leave is 15 days." is text, and "[1]" is a list.
_STRUCTURE = re.compile(r"""\{\s*(["']|\}$)|[\[(]\s*(["'‘“{]|\[["'\]]|(?a:[\w.]+)\((?!\d+\)))|\[[\d\s,.]*\]$""")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[-./년] ?(\d{1,2}) ?[-./월] ?(\d{1,2})[.일]?(?: +(\d{1,2})(:[\d:.]+))?")
# Seconds, or the milliseconds that pandas writes into JSON.
_UNIX_TIME = re.compile(r"(1\d{9})(?:\.(\d+)|(\d{3})(?:\.0)?)?")
_TOKEN = re.compile(r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|[^\s'"]+|\s+|.""", re.DOTALL)


def iso_time(cell: str) -> str:
    """`2027. 1. 2.`, `2027/1/2 9:00` and Unix time in ISO 8601. Day or month first is ambiguous, and left alone."""
    if unix := _UNIX_TIME.fullmatch(cell):
        return datetime.fromtimestamp(float(f"{unix[1]}.{unix[2] or unix[3] or 0}"), UTC).isoformat()
    if not (match := _YEAR_FIRST.fullmatch(cell)):
        return cell
    year, month, day, hour, rest = match.groups()
    return f"{year}-{month:0>2}-{day:0>2}" + (f"T{hour:0>2}{rest}" if hour else "")


def is_missing(cell: str) -> bool:
    """As pandas, databases and people spell it."""
    return cell.strip().lower() in ("", "-", "nan", "na", "n/a", "none", "null")


def plain_number(cell: str) -> str | None:
    """Without separators that can mean only one thing, as in `12,5` and `1,234.5`. None for a missing value."""
    cell = "".join(unicodedata.normalize("NFKC", cell).split())
    if is_missing(cell):
        return None
    if re.fullmatch(r"[\d.]+,(\d{1,2}|\d{4,})", cell):
        return cell.replace(".", "").replace(",", ".")
    return cell.replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+", cell) else cell


def structure_in(cell: str) -> Any:
    """The list or object that the cell spells, or None for plain text. Nothing in it is run. Raises `ValueError`."""
    if not _STRUCTURE.match(cell):
        return None
    try:
        return checked(loads(cell))
    except ValueError as error:
        if str(error) == TOO_DEEP:
            raise
    try:
        with warnings.catch_warnings(action="ignore"):
            return checked(_value(ast.parse(_with_commas(cell), mode="eval").body))
    except (SyntaxError, RecursionError, MemoryError):
        if len(cell) == _EXCEL_CELL_CHARACTERS:
            raise ValueError("was cut off at Excel's limit of 32,767 characters a cell; export JSON Lines") from None
        if cell.startswith("("):
            return None
        raise ValueError("starts as a list or object but is cut off, or its quotes don't match") from None


def _with_commas(source: str) -> str:
    """NumPy parts items with spaces alone, where Python would silently join neighbouring strings into one."""
    tokens = _TOKEN.findall(source)
    for index in range(1, len(tokens) - 1):
        if tokens[index].isspace() and tokens[index - 1][-1] not in ",:[({" and tokens[index + 1][0] not in ",:])}":
            tokens[index] = ", "
    return "".join(tokens)


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=value) if value is Ellipsis:
            raise ValueError('was shortened with "..." when it was written; export JSON Lines')
        case ast.Constant(value=None | str() | int() | float() as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Name(id="nan"):
            return None
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_value(key)): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(func=ast.Attribute(attr="date" | "datetime"), args=[year, month, day, *_]):
            return "-".join(str(_value(part)).zfill(2) for part in (year, month, day))
        case ast.Call(args=[wrapped]):  # array([...], dtype=object), np.str_('...'), Timestamp('...')
            return _value(wrapped)
        case ast.Call(func=ast.Name(), args=[], keywords=fields):  # Document(page_content='...')
            return {str(field.arg): _value(field.value) for field in fields}
    raise SyntaxError
