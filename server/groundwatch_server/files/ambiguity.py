"""Rows that give one field under two of its names."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from groundwatch_server.files.cells import is_missing, structure_in
from groundwatch_server.files.row import Columns, fold_name

# Beside a better name, these hold something else: the whole prompt, gold evidence, the chunks of the gold documents.
_OUTRANKED = {fold_name(name) for name in ("input", "context", "reference_context_ids")}


def ambiguity(columns: Columns, values: Mapping[str, Any]) -> str | None:
    """What is wrong, if two names of one field hold different values of one kind, so that either could be meant.

    A raw reply or a status code beside the answer's text is no rival to it.
    """
    for field, (first, *others) in columns.filled(values).items():
        for other in others:
            if fold_name(other) in _OUTRANKED:
                continue
            preferred, rival = _meaning(values[first]), _meaning(values[other])
            if rival and type(rival) is type(preferred) and rival != preferred:
                return f'"{first}" and "{other}" differ, and either could be the {field}; remove or rename one'
    return None


def _meaning(value: object) -> object:
    """The same whether or not it is spelled out in a cell, and whatever its spacing."""
    if not isinstance(value, str):
        return value
    with suppress(ValueError):
        if (structure := structure_in(value.strip())) is not None:
            return structure
    return "" if is_missing(value) else " ".join(value.split())
