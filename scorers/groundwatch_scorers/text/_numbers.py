"""Numbers in digits, English words, Sino-Korean and native Korean."""

import re
from collections.abc import Iterable


def _counted(names: str, start: int = 1, step: int = 1) -> dict[str, float]:
    return {name: start + step * n for n, spellings in enumerate(names.split()) for name in spellings.split("/")}


def either(names: Iterable[str]) -> str:
    """A pattern for any of these strings, the longest first."""
    return "(?:" + "|".join(map(re.escape, sorted(names, key=len, reverse=True))) + ")"


_ENGLISH = _counted(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen",
    start=0,
) | _counted("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_SINO = _counted("일 이 삼 사 오 육 칠 팔 구")
_NATIVE_ONES = _counted("한 두 세/석 네/넉 다섯 여섯 일곱 여덟 아홉")
_NATIVE_TENS = _counted("열 스물/스무 서른 마흔 쉰 예순 일흔 여든 아흔", 10, 10)
_SMALL = {"십": 10, "백": 100, "천": 1000, "hundred": 100, "dozen": 12}
_LARGE = {"만": 1e4, "억": 1e8, "조": 1e12, "thousand": 1e3, "k": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12}
_DIGITS = _ENGLISH | _SINO | _NATIVE_ONES | _NATIVE_TENS

_DECIMAL = r"(?:\d{1,3}(?:,\d{3}){1,5}(?!\d)|\d{1,18})(?:\.\d{1,9})?"
_MULTIPLE = r"(?:hundred|dozen|thousand|million|billion|trillion)\b"
_KOREAN_MULTIPLE = r"(?:[십백천]?[만억]|[십백천]|조(?= ?원| \d+[천억]))"

FIGURES = (
    rf"(?:(?:\d{{1,2}} )?\d/[2-48](?![\d/])"
    rf"|{_DECIMAL}{_KOREAN_MULTIPLE}(?: ?{_DECIMAL}{_KOREAN_MULTIPLE}){{0,5}}"
    rf"(?:{_DECIMAL}| \d{{1,4}}(?= ?원)| \d,\d{{3}})?"
    rf"|{_DECIMAL}(?: {_MULTIPLE}|k\b)?)"
)
ENGLISH = (
    rf"\b(?:{either(_ENGLISH)}\b|a(?= {_MULTIPLE}))"
    rf"(?:[ -](?:{_MULTIPLE}(?: and(?= {either(_ENGLISH)}\b))?|{either(_ENGLISH)}\b)){{0,8}}"
)
SINO_KOREAN = (
    r"(?<![가-힣\d])[일이삼사오육칠팔구십백천만](?:[일이삼사오육칠팔구십백천만억]|(?<=[만억]) (?=.?[십백천])){0,14}"
)
NATIVE_KOREAN = rf"(?<![가-힣])(?:{either(_NATIVE_TENS)} ?{either(_NATIVE_ONES)}?|{either(_NATIVE_ONES)})"

_PART = re.compile(rf"(\d)/(\d)|{_DECIMAL}|{either(_DIGITS | _SMALL | _LARGE)}")


def value_of(spelling: str) -> float:
    total = group = digits = 0.0
    for part in _PART.finditer(spelling.lower()):
        name = part[0]
        if name in _LARGE:
            total, group, digits = total + (group + digits or 1) * _LARGE[name], 0, 0
        elif name in _SMALL:
            group, digits = group + (digits or 1) * _SMALL[name], 0
        elif part[1]:
            digits += int(part[1]) / int(part[2])
        else:
            digits += _DIGITS[name] if name in _DIGITS else float(name.replace(",", ""))
    return round(total + group + digits, 9)
