"""Which of two disagreeing passages should be believed, by their metadata."""

import re
from collections.abc import Callable
from datetime import date
from typing import Any

from groundwatch import Passage
from groundwatch_scorers.answer import document_of

_NOT_IN_FORCE = re.compile(
    r"draft|retired|archived|deprecated|superseded|obsolete|expired|withdrawn|revoked|proposed|pending|inactive"
    r"|초안|폐기|폐지|만료|검토|보관",
    re.IGNORECASE,
)


def rank(first: Passage, second: Passage, today: date) -> tuple[int, str] | None:
    """0 if the first wins and 1 if the second does, with the reason. None where nothing ranks them."""
    criteria: list[tuple[str, Callable[[Passage, Passage], Any]]] = [
        ("is in force", lambda passage, _: _in_force(passage, today)),
        ("supersedes it", _supersedes),
        ("has the higher authority", lambda passage, _: passage.authority_level),
        ("is newer", lambda passage, _: _numbers(passage.updated_at)),
        ("has the higher version", lambda passage, _: _numbers(passage.version)),
    ]
    for reason, merit in criteria:
        a, b = merit(first, second), merit(second, first)
        if a is not None and b is not None and a != b:
            return int(b > a), reason
    return None


def _in_force(passage: Passage, today: date) -> bool:
    starts = _numbers(passage.effective_from)
    return not _NOT_IN_FORCE.search(passage.status or "") and (starts or ())[:3] <= (today.year, today.month, today.day)


def _supersedes(passage: Passage, other: Passage) -> bool:
    return not {other.id, document_of(other)}.isdisjoint(passage.supersedes)


def _numbers(text: str | None) -> tuple[int, ...] | None:
    """Orders dates and versions alike: 2026-03-01, 2026.3.1, v2.10. Trailing zeros mean nothing."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text or "")
    numbers = [int(number) for number in re.findall(r"\d{1,18}", text[:64])]
    while len(numbers) > 1 and not numbers[-1]:
        numbers.pop()
    return tuple(numbers) or None
