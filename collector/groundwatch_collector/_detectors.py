"""Where personal data and secrets are in a text.

A value is recognised by its own shape wherever possible, never by the words around it: one that was replaced in a
passage and left alone in the answer would make a true claim look unsupported. Each detector finds its rare trigger
with a cheap scan and runs its patterns only there, so time is linear in the text.
"""

import math
import re
import string
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Found(NamedTuple):
    start: int
    end: int
    kind: str
    value: str
    """The same for every way of writing it."""


def find(text: str) -> list[Found]:
    found: list[Found] = []
    if "@" in text or "＠" in text or "%40" in text:
        found += _emails(text)
    if _DIGIT_RUN.search(text):
        found += _numbers(text)
    shape = text.encode("ascii", "replace").translate(_TOKEN_SHAPE)
    if _LONG_TOKEN in shape:
        found += _keys(text, shape)
    return found


_DOMAIN = re.compile(r"(?:[@＠]|%40)((?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}|[가-힣]{1,63}\.(?:kr|com|한국))")
# Matched against the reversed text. Korean words attach without a space, so Hangul counts only when nothing else does.
_MAILBOX_BACKWARDS = re.compile(r"[A-Za-z0-9._%+'À-ɏ-]{0,63}[A-Za-z0-9À-ɏ]|\w{1,64}")


def _emails(text: str) -> Iterator[Found]:
    for domain in _DOMAIN.finditer(text):
        at = domain.start()
        if mailbox := _MAILBOX_BACKWARDS.match(text[max(at - 64, 0) : at][::-1]):
            start = at - mailbox.end()
            yield Found(start, domain.end(), "EMAIL", f"{text[start:at]}@{domain[1]}".lower())


_DASHES, _SPACES = "‐‑‒–—−－", "\u00a0\u202f\u3000"
_DIGIT_RUN = re.compile(rf"[0-9０-９](?:[ ()./／{_SPACES}{_DASHES}-]{{0,3}}[0-9０-９]){{8,}}+")
_PLAIN = str.maketrans(
    "０１２３４５６７８９＋／" + _DASHES + _SPACES, "0123456789+/" + "-" * len(_DASHES) + " " * len(_SPACES)
)
_MARGIN = 8

# Not the middle of a longer number or of a UUID.
_BEFORE = r"(?<![0-9])(?<![0-9]-)"
_AFTER = r"(?![0-9]|-[0-9a-f]{4})"
_GAP = r"(?: ?[./-] ?| )?"


def _number(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?=[0-9+(]){_BEFORE}(?:{pattern}){_AFTER}")


def _korean_phone(digits: str) -> str:
    return "82" + re.sub("^(?:0082|82)?0?", "", digits)


def _american_phone(digits: str) -> str:
    return "1" + digits[-10:]


def _american_phone_with_slashes(digits: str) -> str | None:
    """Sizes and prices in a row, such as 256/512/1024, share a factor."""
    parts = map(int, (digits[-10:-7], digits[-7:-4], digits[-4:]))
    return _american_phone(digits) if math.gcd(*parts) < 10 else None


def _card(digits: str) -> str | None:
    luhn = sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return digits if luhn % 10 == 0 else None


_NUMBERS: tuple[tuple[str, re.Pattern[str], Callable[[str], str | None]], ...] = (
    # No checksum test: numbers issued since October 2020 have none.
    ("RRN", _number(r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])(?: ?- ?| )?[1-8]\d{6}"), str),
    ("CARD", _number(r"(?:[3-69]\d|2[2-7])\d\d(?:([ .-])(?:\d{4}\1\d{4}\1\d{3,4}|\d{6}\1\d{4,5})|\d{9,15})"), _card),
    ("CARD", _number(r"[3-69]\d{3}([ -])\d{4}\1\d{4}\1\d{4}\1\d{3}"), _card),
    # Korean domestic cards start with 9, and not all of them pass the Luhn test.
    ("CARD", _number(r"9\d{3}([ -])\d{4}\1\d{4}\1\d{4}"), str),
    (
        "PHONE",
        _number(
            rf"(?:(?:\(\+82\)|\+82|0082){_GAP}(?:\(0\) ?|\(?0?)|82[ -]0?|82(?=10)|\((?=\d{{2,4}}\))0|0)"
            rf"(?:1[016789]|2|[3-6][1-5]|50\d?|[678]0)\)?{_GAP}\d{{3,4}}{_GAP}\d{{4}}"
        ),
        _korean_phone,
    ),
    (
        "PHONE",
        # Ten bare digits are as likely an amount, and so are round numbers in a row.
        _number(
            rf"\+1{_GAP}\(?\d{{3}}\)?{_GAP}\d{{3}}{_GAP}\d{{4}}|(?:1[ .-])?"
            r"(?:\([2-9]\d\d\)[ -]?\d{3}[ .-]?|[2-9]\d\d[.-]\d{3}[.-]|(?!\d\d0 \d\d0)[2-9]\d\d \d{3}[ -])\d{4}"
        ),
        _american_phone,
    ),
    ("PHONE", _number(r"(?:1[ /-])?[2-9]\d\d ?/ ?\d{3} ?[/-] ?\d{4}"), _american_phone_with_slashes),
    ("PHONE", _number(r"\+[2-9](?:[ ()/-]{0,2}\d){8,10}\d{0,4}"), str),
    ("PHONE", _number(r"0[1-9]\d{0,2}[ -]\d{3,4}[ -]\d{4}|0[1-9]\d{3} \d{3} ?\d{3}"), str),
)
_DECIMAL_OR_HASH_BEFORE = re.compile(r"(?:[0-9]\.|(?<![g-z])[0-9a-f]{5}[a-f])\Z")
_DECIMAL_OR_HASH_AFTER = re.compile(r"\.[0-9]|[a-f][0-9a-f]{5}")
_DAY_OR_MONTH_BEFORE = re.compile(r"(?<![0-9])[0-9]{1,2}/\Z")
_CURRENCY_BEFORE = re.compile(r"(?:[$₩€£¥]|KRW|USD) ?\Z")
_CURRENCY_AFTER = re.compile(r" ?(?:원(?![하래본장격무])|달러|KRW|USD|won\b(?!')|dollars\b)")


def _numbers(text: str) -> Iterator[Found]:
    for run in _DIGIT_RUN.finditer(text):
        offset = max(run.start() - _MARGIN, 0)
        window = text[offset : run.end() + _MARGIN]
        if not window.isascii():
            window = window.translate(_PLAIN)
        for kind, pattern, normalise in _NUMBERS:
            for match in pattern.finditer(window):
                start, end = match.span()
                value = normalise(re.sub(r"\D", "", match[0]))
                if value and not _is_other_number(window[max(start - _MARGIN, 0) : start], match[0], window, end):
                    yield Found(offset + start, offset + end, kind, value)


def _is_other_number(before: str, written: str, text: str, end: int) -> bool:
    """Bare digits may be an amount, a decimal or part of a hash; those with slashes, amounts or the end of a date."""
    if "/" in written:
        if _DAY_OR_MONTH_BEFORE.search(before):
            return True
    elif not written.lstrip("+").isdigit():
        return False
    elif _DECIMAL_OR_HASH_BEFORE.search(before) or _DECIMAL_OR_HASH_AFTER.match(text, end):
        return True
    return not written.startswith("0") and bool(_CURRENCY_BEFORE.search(before) or _CURRENCY_AFTER.match(text, end))


_TOKEN_CHARACTERS = (string.ascii_letters + string.digits + "_-+/=.~").encode()
_TOKEN_SHAPE = bytes(ord("a") if byte in _TOKEN_CHARACTERS else ord(" ") for byte in range(256))
_LONG_TOKEN = b"a" * 16
_KNOWN_KEY = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,}|sk-[a-z]{20,}|[sr]k_(?:live|test)_\w{10,}|(?:AKIA|ASIA)[0-9A-Z]{16}"
    r"|AIza[\w-]{30,}|(?:gh[pousr]|github_pat|hf|gsk|npm|lsv2|pcsk|whsec|up)_(?=\w{0,60}[0-9A-Z])\w{26,}"
    r"|(?:xox[abeprs]|glpat|xai|pplx|nvapi|tvly)-[\w-]{16,}|eyJ[\w-]{8,2000}+\.[\w-]{8,}+\.[\w-]*"
    r")",
    re.ASCII,
)
SECRET_NAME = (
    r"(?:api[ _-]?(?:key|키)|(?:secret|access|private|subscription)[ _-]?key|secret|token|password|bearer"
    r"|authorization\W{1,4}basic)"
)
_NAMED_KEY = re.compile(
    rf"(?i:{SECRET_NAME})(?: is|는|은)?[\"' :=]{{1,5}}"
    r"(?=[A-Za-z_+/-]{0,60}[0-9])([A-Za-z0-9_+/-]{16,}+(?:\.[\w+/-]+)*+=*)",
    re.ASCII,
)
_NAME_MARGIN = 32
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[A-Za-z0-9+/=\s]*+(?:-----END [A-Z ]{0,31}-----)?")


def _keys(text: str, shape: bytes) -> Iterator[Found]:
    end = 0
    while (start := shape.find(_LONG_TOKEN, end)) >= 0:
        end = shape.find(b" ", start)
        if end < 0:
            end = len(shape)
        for match in _KNOWN_KEY.finditer(text, start, end):
            yield Found(*match.span(), "KEY", match[0])
        if _DIGIT.search(text, start, end):
            for match in _NAMED_KEY.finditer(text, max(start - _NAME_MARGIN, 0), end):
                yield Found(*match.span(1), "KEY", match[1])
    if "PRIVATE KEY-----" in text:
        for match in _PRIVATE_KEY.finditer(text):
            yield Found(*match.span(), "KEY", "".join(match[0].split()))


_DIGIT = re.compile("[0-9]")
