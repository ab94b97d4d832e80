"""Keyed pseudonyms in place of personal data and secrets."""

import hmac
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from typing import Any

import orjson

from groundwatch import Trace
from groundwatch_collector import _detectors
from groundwatch_collector._detectors import Found
from groundwatch_collector._json import nests_too_deep

# Consonants only: a pseudonym never reads as a number, a citation marker, markup or a word.
_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")
_PSEUDONYM_LETTERS = 12

_SHORTEST_BUILT_IN = 6
_SMALLEST_PERSONAL_NUMBER = 10**11
_SECRET_KEY = re.compile(rf"(?:{_detectors.SECRET_NAME}|authorization)$", re.IGNORECASE)

# Any number of backslashes, because JSON sits inside JSON.
_ESCAPE = re.compile(r"""\\++(?:u([0-9a-fA-F]{4})|([nrtbf"'/]))?""")
_AWKWARD_ESCAPE = re.compile(r"""\\(?![nrtbf"'/]|u[0-9a-fA-F]{4})""")
# A soft hyphen, zero-width characters, and the direction marks that come with a number copied from a contact.
_INVISIBLE = re.compile("[\u00ad\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f", '"': '"', "'": "'", "/": "/"}


class Redactor:
    """Equal values get equal pseudonyms, such as `PHONE_kqcvbnmtgdhs`, however they are written or escaped.

    `patterns` maps a name in letters, which starts the pseudonym, to a regular expression. Where the expression has
    a group named `value`, only that part is replaced.
    """

    def __init__(self, key: bytes, patterns: Mapping[str, str] | None = None) -> None:
        self._key = key
        self._patterns = [(name.upper(), re.compile(pattern)) for name, pattern in (patterns or {}).items()]

    def text(self, text: str) -> str:
        """Also gives the stored form of a user, session or trace id. JSON stays valid JSON."""
        if len(text) < _SHORTEST_BUILT_IN and not self._patterns:
            return text
        found = self._find_behind_escapes(text) if "\\" in text else self._find(text)
        if not found:
            return text
        pieces, done = [], 0
        for start, end, kind, value in sorted(found, key=lambda item: (item.start, -item.end)):
            if end > done:
                pieces += [text[done:start], self._pseudonym(kind, value)]
                done = end
        redacted = "".join(pieces) + text[done:]
        if _is_json(text) and not _is_json(redacted):  # A bare number became a word.
            return orjson.dumps(self.value(orjson.loads(text))).decode()
        return redacted

    def value(self, value: Any, name: str = "") -> Any:
        """Redacts a JSON value throughout, keys included. `name` is the key that it stands under."""
        if isinstance(value, str):
            redacted = self.text(value)
            return self._pseudonym("KEY", value) if value and redacted == value and is_secret_name(name) else redacted
        if isinstance(value, Mapping):
            return {self.text(str(key)): self.value(item, str(key)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.value(item, name) for item in value]
        if isinstance(value, int | float) and (self._patterns or abs(value) >= _SMALLEST_PERSONAL_NUMBER):
            digits = str(value).removesuffix(".0")
            return value if (redacted := self.text(digits)) == digits else redacted
        return value

    def trace(self, trace: Trace) -> Trace:
        data = trace.to_dict()
        for name, value in data.items():
            if name == "context":
                data[name] = [self._fields(passage) for passage in value]
            elif name in ("citations", "history"):
                data[name] = [self._fields(item) for item in value]
            elif name not in ("time", "answer_status", "latency_ms", "input_tokens", "output_tokens"):
                data[name] = self.value(value)
        return Trace.from_dict(data)

    def _fields(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {name: value if name == "authority_level" else self.value(value) for name, value in fields.items()}

    def _pseudonym(self, kind: str, value: str) -> str:
        digest = hmac.digest(self._key, f"{kind}:{value}".encode(errors="replace"), "sha256")
        return f"{kind}_{digest.hex()[:_PSEUDONYM_LETTERS].translate(_LETTERS)}"

    def _find(self, text: str) -> list[Found]:
        """An invisible character may lie inside a value, or be all that parts it from the next, so both are tried."""
        found = self._find_as_written(text)
        if text.isascii() or not _INVISIBLE.search(text):
            return found
        gaps = [match.start() - count for count, match in enumerate(_INVISIBLE.finditer(text))]
        return found + [
            Found(start + bisect_right(gaps, start), end + bisect_left(gaps, end), kind, value)
            for start, end, kind, value in self._find_as_written(_INVISIBLE.sub("", text))
        ]

    def _find_as_written(self, text: str) -> list[Found]:
        found = _detectors.find(text)
        for kind, pattern in self._patterns:
            group = pattern.groupindex.get("value", 0)
            found += [Found(*match.span(group), kind, match[group]) for match in pattern.finditer(text) if match[group]]
        return found

    def _find_behind_escapes(self, text: str) -> list[Found]:
        # Most texts hold nothing, and only a find needs the slow way back to its place in the escaped text.
        found = self._find(unescape(text))
        if not found:
            return found
        place = _places(text)
        return [Found(place(start), place(end), kind, value) for start, end, kind, value in found]


def is_secret_name(name: str) -> bool:
    return bool(name) and _SECRET_KEY.search(name[-40:]) is not None


def unescape(text: str) -> str:
    """Turns each match of `_ESCAPE` into one character, without a Python call for each where that is possible."""
    while "\\\\" in text:
        text = text.replace("\\\\", "\\")
    if _AWKWARD_ESCAPE.search(text):
        return _ESCAPE.sub(_character, text)
    for letter, character in _ESCAPED.items():
        text = text.replace("\\" + letter, character)
    return text.encode("raw_unicode_escape").decode("raw_unicode_escape") if "\\" in text else text


def _character(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else _ESCAPED.get(escape[2], "\\")


def _places(text: str) -> Callable[[int], int]:
    """Maps an offset in `unescape(text)` to the offset in `text`."""
    offsets, shifts = [], [0]
    for escape in _ESCAPE.finditer(text):
        offsets.append(escape.start() - shifts[-1])
        shifts.append(shifts[-1] + len(escape[0]) - 1)
    return lambda offset: offset + shifts[bisect_left(offsets, offset)]


def _is_json(text: str) -> bool:
    if not text.startswith(("{", "[")):
        return False
    try:
        return not nests_too_deep(orjson.loads(text))
    except orjson.JSONDecodeError:
        return False
