"""YAML, with every value kept as typed: version 3.10 is not 3.1, and the answer `no` is not false."""

from collections.abc import Iterator
from typing import Any

import yaml

from groundwatch_server.files._json import whole_text
from groundwatch_server.files.row import (
    MAX_DEPTH,
    MAX_ROW_CHARACTERS,
    TOO_DEEP,
    TOO_LONG,
    BadFile,
    BadRow,
    Columns,
    Row,
    as_row,
)

MAX_YAML_MEGABYTES = 5


def rows(lines: Iterator[str], columns: Columns) -> Iterator[Row | BadRow]:
    try:
        documents = list(yaml.compose_all(whole_text(lines, MAX_YAML_MEGABYTES), yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise BadFile(f"{line}not valid YAML ({error.problem})") from None
    except yaml.YAMLError as error:
        raise BadFile(f"not valid YAML ({str(error).splitlines()[0]})") from None
    except RecursionError:
        raise BadFile(TOO_DEEP) from None
    expansion = _Expansion()
    for document in documents:
        for node in _items(document, columns):
            place = f"line {node.start_mark.line + 1}"
            try:
                if (value := expansion.value(node)) is not None:
                    yield as_row(place, value)
            except BadFile:
                raise
            except ValueError as error:
                yield BadRow(place, str(error))


def _items(document: yaml.Node, columns: Columns) -> list[yaml.Node]:
    """A list of rows, such a list under one heading, or a single row."""
    if isinstance(document, yaml.MappingNode):
        lists = [value for _, value in document.value if isinstance(value, yaml.SequenceNode)]
        if len(lists) == 1 and all(columns.field(str(key.value)) != columns.required for key, _ in document.value):
            document = lists[0]
    return document.value if isinstance(document, yaml.SequenceNode) else [document]


class _Expansion:
    """Follows aliases within a budget, since a few lines of them can stand for gigabytes."""

    def __init__(self) -> None:
        self._characters_left = MAX_ROW_CHARACTERS

    def value(self, node: yaml.Node, depth: int = 0) -> Any:
        self._characters_left -= 4 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
        if self._characters_left < 0:
            raise BadFile(f"with its aliases written out, the file is {TOO_LONG}")
        if depth > MAX_DEPTH:
            raise ValueError(TOO_DEEP)
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, depth + 1) for item in node.value]
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key, value = str(self.value(key_node, depth + 1)), self.value(value_node, depth + 1)
            if key == "<<":
                for defaults in value if isinstance(value, list) else [value]:
                    merged = dict(defaults or {}) | merged
            elif key in own:
                raise ValueError(f'"{key}" is given again on line {key_node.start_mark.line + 1}; is a "- " missing?')
            else:
                own[key] = value
        return merged | own
