"""A golden set's file, as domain experts keep it."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from groundwatch_scorers.golden.question import Behaviour, FailureCode, Question, Split
from groundwatch_server.errors import UserError
from groundwatch_server.files import BadFile, BadRow, Columns, Row, read_rows
from groundwatch_server.files.ambiguity import ambiguity
from groundwatch_server.files.cells import iso_time, structure_in
from groundwatch_server.files.row import fold_name
from groundwatch_server.terminal import escaped

MAX_QUESTIONS = 50_000

_Choice = TypeVar("_Choice", bound=StrEnum)
_COLUMNS = Columns(
    "question",
    {name: [name] for name in Question.model_fields}
    | {
        "question": ["question", "query", "user_input", "input"],
        "rephrasings": ["rephrasings", "paraphrases"],
        "expected_behaviour": ["expected_behaviour", "expected_behavior"],
        "as_of": ["as_of", "as_of_date"],
        "gold_documents": ["gold_documents", "reference_context_ids"],
        "reference": ["reference", "ground_truth", "expected_output"],
        "approved_on": ["approved_on", "approved_at"],
        "holdout": ["holdout"],
    },
)
_YES = {"true", "yes", "y", "1", "o", "예", "네"}
_NO = {"false", "no", "n", "0", "x", "아니오", "아니요"}
_BULLET = re.compile(r"^([-*•]|\d{1,2}[.)])\s+")


class BadGoldenSet(UserError):
    """The message has a line for each malformed row, with its place and column."""


def read_golden(path: Path, encoding: str = "utf-8") -> list[Question]:
    """The whole set or nothing: raises `BadGoldenSet`."""
    questions: list[Question] = []
    places: dict[str, str] = {}
    problems: list[str] = []
    misspelt: dict[str, str | None] = {}
    try:
        for row in read_rows(path, _COLUMNS, encoding):
            if len(questions) + len(problems) >= MAX_QUESTIONS:
                raise BadFile(f"more than the limit of {MAX_QUESTIONS:,} questions")
            if isinstance(row, BadRow):
                problems.append(str(row))
                continue
            for key in row.values.keys() - misspelt.keys():
                misspelt[key] = meant = _meant(key, row)
                if meant:
                    problems.append(f'{row.place}, column "{key}": unknown; did you mean "{meant}"?')
            if question := _question(row, problems):
                if question.id in places:
                    problems.append(f'{row.place}, column "id": "{question.id}" repeats {places[question.id]}')
                places[question.id] = row.place
                questions.append(question)
    except BadFile as error:
        problems.append(str(error))
    if problems or not questions:
        raise BadGoldenSet("\n".join(escaped(f"{path}: {problem}") for problem in problems or ["holds no questions"]))
    return questions


def _meant(key: str, row: Row) -> str | None:
    """Columns for notes are welcome, but a misspelt one would silently switch its metrics off."""
    if _COLUMNS.field(key):
        return None
    names = {fold_name(name): name for name in Question.model_fields if name not in _COLUMNS.keys(row.values)}
    close = difflib.get_close_matches(fold_name(key[:100]), names, n=1, cutoff=0.85)
    return names[close[0]] if close else None


def _question(row: Row, problems: list[str]) -> Question | None:
    if ambiguous := ambiguity(_COLUMNS, row.values):
        problems.append(f"{row.place}: {ambiguous}")
        return None
    keys, fields, before = _COLUMNS.keys(row.values), {}, len(problems)

    def report(field: str, problem: str) -> None:
        problems.append(f'{row.place}, column "{keys.get(field, field)}": {problem}')

    for field, key in keys.items():
        value = row.values[key]
        if isinstance(value, str) and not (value := value.strip()):
            continue
        try:
            fields[field] = _READERS.get(field, _text)(value)
        except ValueError as error:
            report(field, str(error))
    if reference := fields.pop("reference", None):
        fields.setdefault("required_facts", reference)
    if fields.pop("holdout", False):
        fields["split"] = Split.HOLDOUT
    if "question" not in fields and len(problems) == before:
        report(
            "question", f"is empty or missing; the row has {', '.join(list(keys.values())[:20]) or 'no known column'}"
        )
    expected, answerable = fields.get("expected_behaviour"), fields.get("answerable")
    if expected is Behaviour.ANSWER and answerable is False:
        report("expected_behaviour", "is answer, but the question is marked as not answerable")
    if len(problems) > before:
        return None
    try:
        return Question(**fields)
    except ValidationError as error:
        for problem in error.errors():
            report(str(problem["loc"][0]), problem["msg"].lower())
        return None


def _text(value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("should be text")
    # As macOS and web pages leave text. It would reach the chatbot, and change the protocol.
    return unicodedata.normalize("NFC", str(value)).replace("\xa0", " ").strip()


def _items(value: object, separators: str) -> list[Any]:
    """A list, or text with an item on each line or between separators."""
    if isinstance(value, str):
        structure = structure_in(value)
        if structure is None:
            parts = (_BULLET.sub("", part.strip()) for part in re.split(f"[\n{separators}]", value))
            return [part for part in parts if part]
        value = structure
    return [item for item in (value if isinstance(value, list) else [value]) if item not in (None, "")]


def _documents(value: object) -> list[dict[str, str | None]]:
    documents = []
    for item in _items(value, ";,|"):
        if isinstance(item, dict):
            if item.get("id") is None:
                raise ValueError('a document needs an "id", and may have a "version"')
            id_, version = _text(item["id"]), None if item.get("version") is None else _text(item["version"])
        else:
            id_, version = _text(item).rsplit("@", 1) if "@" in _text(item) else (_text(item), None)
        documents.append({"id": id_.strip(), "version": version and version.strip()})
    return documents


def _statements(value: object) -> list[list[str]]:
    return [_wordings(item) for item in _items(value, ";")]


def _reference(value: object) -> list[list[str]]:
    """A reference answer stands in for the required facts, with one for each sentence."""
    if isinstance(value, str):
        value = [[sentence] for sentence in re.split(r"(?<=[.!?。])\s+(?=[^a-z])", value)]
    return _statements(value)


def _wordings(item: object) -> list[str]:
    if isinstance(item, dict):
        if not item or item.keys() - {"fact", "text", "wordings"}:
            raise ValueError('should be text, a list of wordings, or "text" with "wordings"; quote text with a colon')
        named = [item[key] for key in ("fact", "text") if key in item]
        item = [*named, *_items(item.get("wordings"), "|")]
    return [_text(wording) for wording in item] if isinstance(item, list) else _text(item).split("|")


def _flag(value: object) -> bool:
    word = fold_name(str(value))
    if word not in _YES | _NO:
        raise ValueError(f'"{str(value)[:40]}" should be yes or no')
    return word in _YES


def _day(value: object) -> date:
    text = _text(value)
    try:
        return datetime.fromisoformat(iso_time(text)).date()
    except ValueError:
        raise ValueError(f'"{text[:40]}" should be a date with the year first, such as 2027-01-31') from None


def _choice(value: object, choices: Iterable[_Choice]) -> _Choice:
    word = fold_name(_text(value).lower().replace(" a ", " ").replace("behavior", "behaviour"))
    for choice in choices:
        if fold_name(choice) == word:
            return choice
    raise ValueError(f'"{_text(value)[:40]}" should be one of {", ".join(choices)}')


def _codes(value: object) -> list[FailureCode]:
    items = _items(value, ";,|")
    if [fold_name(str(item)) for item in items] == ["any"]:
        return list(FailureCode)
    return [_choice(item, FailureCode) for item in items]


_READERS: dict[str, Callable[[object], object]] = {
    "rephrasings": lambda value: [_text(item) for item in _items(value, ";|")],
    "answerable": _flag,
    "expected_behaviour": lambda value: _choice(value, Behaviour),
    "as_of": _day,
    "gold_documents": _documents,
    "required_facts": _statements,
    "reference": _reference,
    "forbidden_statements": _statements,
    "outdated_statements": _statements,
    "allowed_citations": _documents,
    "critical_failures": _codes,
    "approved_on": _day,
    "split": lambda value: _choice(value, Split),
    "holdout": _flag,
}
