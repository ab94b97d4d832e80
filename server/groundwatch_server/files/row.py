"""What every file format is read into, and the limits that they share."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

MAX_ROW_CHARACTERS = 10_000_000
MAX_DEPTH = 32
MAX_DOCUMENT_MEGABYTES = 200
"""For formats that can't be read a row at a time: a JSON array, and a workbook once unzipped."""

TOO_LONG = f"longer than the limit of {MAX_ROW_CHARACTERS:,} characters"
TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
WRONG_ENCODING = (
    "the text is in another encoding; name it, as in --encoding cp949 (Korean Windows) or --encoding utf-16"
)

SURROGATE = re.compile("[\ud800-\udfff]")
"""In text just read, a byte that the encoding has no character for."""


class BadFile(ValueError):
    """Nothing more can be read. The message names the cause."""


@dataclass(frozen=True)
class Row:
    place: str
    """Where a person finds it: "line 3", "row 3" or "item 3"."""
    values: Mapping[str, Any]
    in_cells: bool = False
    """From a table: every value is text, so a list is still spelled out in its cell."""


@dataclass(frozen=True)
class BadRow:
    place: str
    problem: str
    id: str | None = None

    def __str__(self) -> str:
        return f"{self.place}: {self.problem}"


@lru_cache(maxsize=1024)
def fold_name(name: str) -> str:
    """`Gold Documents`, `gold_documents` and `goldDocuments` are one name."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


class Columns:
    """The fields of one kind of row and the names that they go by."""

    def __init__(self, required: str, names: Mapping[str, Iterable[str]]) -> None:
        """`names` gives each field's names, the preferred one first."""
        self.required = required
        self.names = {field: tuple(spellings) for field, spellings in names.items()}
        self._known = {
            fold_name(name): (rank, field)
            for field, spellings in self.names.items()
            for rank, name in enumerate(spellings)
        }

    def field(self, key: str) -> str | None:
        known = self._known.get(fold_name(key))
        return known[1] if known else None

    def keys(self, values: Mapping[str, Any]) -> dict[str, str]:
        """For each field that has a value, the key that holds it."""
        return {field: keys[0] for field, keys in self.filled(values).items()}

    def filled(self, values: Mapping[str, Any]) -> dict[str, list[str]]:
        """Each field's keys that have a value, the preferred first and blank text last."""
        ranked = sorted(
            (_is_blank(value), *known, key)
            for key, value in values.items()
            if value is not None and (known := self._known.get(fold_name(key)))
        )
        filled: dict[str, list[str]] = {}
        for _, _, field, key in ranked:
            filled.setdefault(field, []).append(key)
        return filled


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()


def loads(text: str) -> Any:
    """Python writes a missing number as NaN, which reads as null. Raises `ValueError`."""
    try:
        return json.loads(text, parse_constant=lambda _: None, strict=False)
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def checked(value: Any, depth: int = 0) -> Any:
    """Within the depth limit, and fit to be stored as JSON. Raises `ValueError`."""
    if depth > MAX_DEPTH:
        raise ValueError(TOO_DEEP)
    if isinstance(value, str):
        # Half of an emoji, as a cut-off answer leaves. One character for one keeps the offsets.
        return SURROGATE.sub("\ufffd", value)
    if isinstance(value, int) and abs(value) >= 2**63:
        return str(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, dict):
        return {checked(str(key)): checked(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [checked(item, depth + 1) for item in value]
    return value


def as_row(place: str, value: object) -> Row | BadRow:
    if not isinstance(value, dict):
        return BadRow(place, "should be an object with named fields")
    try:
        return Row(place, checked(value))
    except ValueError as error:
        return BadRow(place, str(error))
