"""Lists and objects spelled out in one cell: as JSON, or as pandas writes Python lists and NumPy arrays."""

import ast
import re
import warnings
from typing import Any

from groundwatch_server.files.row import TOO_DEEP, checked, loads

_EXCEL_CELL_CHARACTERS = 32_767

# "[1] Leave is 15 days." is text, and "[1]" is a list.
_STRUCTURE = re.compile(r"""\{\s*(["']|\}$)|[\[(]\s*(["'‘“{]|\[["'\]]|[\w.]+\()|\[[\d\s,.]*\]$""")
_TOKEN = re.compile(r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+"|[^\s'"]+|\s+|.""", re.DOTALL)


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
