"""Finds amounts, dates and times of day, with the words that bound them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from groundwatch_scorers.text._numbers import ENGLISH, FIGURES, NATIVE_KOREAN, SINO_KOREAN, either, value_of
from groundwatch_scorers.text._quantity import CLOCK, DATE, HALF_DAY_CLOCK, Bound, Quantity

_SPELLINGS = {
    "second": "초|second|sec",
    "minute": "분|minute|min",
    "hour": "시간|영업시간|근무시간|hour|business hour|working hour|hr|h",
    "day": "일|day|calendar day|paid day|박|night",
    "business day": "영업일|근무일|business day|working day|workday",
    "week": "주|주일|week",
    "month": "개월|달|month",
    "year": "년|해|개년|year|yr",
    "KRW": "원|won|krw|₩",
    "USD": "달러|불|dollar|usd|$|us$",
    "EUR": "유로|euro|eur|€",
    "GBP": "gbp|£",
    "JPY": "엔|yen|jpy|¥",
    "percent": "%|퍼센트|프로|percent|per cent",
    "mg": "mg|밀리그램|milligram",
    "g": "g|그램|gram",
    "kg": "kg|킬로그램|kilogram|kilo",
    "tonne": "톤|tonne|ton",
    "ounce": "oz|온스|ounce",
    "pound": "lb|파운드|pound",
    "mm": "mm|밀리미터|millimeter|millimetre",
    "cm": "cm|센티미터|센티|centimeter|centimetre",
    "m": "m|미터|meter|metre",
    "km": "km|킬로미터|kilometer|kilometre",
    "inch": "인치|inch|inches",
    "foot": "피트|ft|foot|feet",
    "mile": "마일|mile",
    "ml": "ml|밀리리터|milliliter|millilitre",
    "litre": "l|리터|liter|litre",
    "celsius": "°c|도|degrees celsius|degrees c",
    "fahrenheit": "°f|degrees fahrenheit|degrees f",
    "KB": "kb|kilobyte",
    "MB": "mb|메가바이트|메가|megabyte",
    "GB": "gb|기가바이트|기가|gigabyte",
    "TB": "tb|테라바이트|terabyte",
    "": "회|번|차례|명|개|건|장|권|대|곳|자|세|살|배|가지|매|잔|병|점|포인트|학점|분기|time",
}
_UNITS = {spelling: unit for unit, spellings in _SPELLINGS.items() for spelling in spellings.split("|")}
_IDIOMS = {
    **{name: (days, "day") for days, name in enumerate(("하루", "이틀", "사흘", "나흘", "닷새", "엿새"), 1)},
    **{"열흘": (10, "day"), "보름": (15, "day"), "일주일": (1, "week"), "반년": (6, "month"), "절반": (50, "percent")},
    **{"fortnight": (2, "week"), "half an hour": (30, "minute"), "half a year": (6, "month"), "twice": (2, "")},
    **{"a full hour": (1, "hour"), "a full day": (1, "day"), "a full year": (1, "year"), "a decade": (10, "year")},
}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_UNIT = rf"(?P<unit>{either(_UNITS)})(?:(?<=[a-z])s?(?![a-z])|(?<![a-z]))(?!(?<=초)과|(?<=도)[시서로착입])"
_CURRENCY = r"(?P<unit>(?:us)?\$|[₩€£¥]|\b(?:krw|usd|eur|gbp|jpy))"
_MONTH = (
    r"(?P<month>(?-i:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?))(?![a-z])"
)
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?!\d)"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_HALF = r"(?P<half>오전|오후|아침|저녁|밤|새벽|낮)"
_MERIDIEM = r"(?P<meridiem>[ap])(?:\.m\.|m\b)"


def _compiled(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]


_DATES = _compiled(
    rf"(?<!\d){_YEAR}[-./] ?(?P<month>[01]?\d)[-./] ?{_DAY}",
    rf"(?<![\d/])(?P<month>[01]?\d)/{_DAY}/{_YEAR}",
    rf"(?<!\d)(?:{_YEAR}년 ?)?(?P<month>[01]?\d)월(?: ?{_DAY}일)?",
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?",
    rf"\b{_MONTH}(?:\.? {_DAY})?(?:,? {_YEAR})?(?<!May)",
    rf"(?<![\d,.]){_YEAR}년",
)
_CLOCKS = _compiled(
    rf"(?:{_HALF} ?)?(?<![\d:])(?P<hour>[0-2]?\d):(?P<minute>[0-5]\d)(?![\d:])(?: ?{_MERIDIEM})?",
    rf"(?<![\d.])(?P<hour>[01]?\d) ?{_MERIDIEM}",
    rf"(?:{_HALF} ?)?(?P<hour>(?<!\d)[0-2]?\d|{NATIVE_KOREAN} )시(?!간)"
    r"(?: ?(?P<minute>[0-5]?\d분|반(?![품납환드영])))?",
    r"(?P<named>\bnoon\b|\bmidnight\b|(?<![가-힣])(?:정오|자정))",
)
_AMOUNTS = _compiled(
    rf"{_CURRENCY} ?(?P<number>{FIGURES})",
    # A Korean unit set apart by a space is more often the next word: "3 일반".
    rf"(?<![\da-z])(?P<number>{FIGURES})"
    rf"(?:(?:[ -](?![가-힣])|(?<=[십백천만억]) | (?=원|달러|영업일|영업시간|개월|시간))?{_UNIT})?",
    rf"(?P<number>{ENGLISH})(?:[ -]{_UNIT})?",
    rf"(?P<number>{NATIVE_KOREAN})(?: |(?=번|달|시간|차례|명))"
    rf"(?=번|달|시간|차례|명|개|주|해|살|배|가지|장|곳|잔){_UNIT}(?!째)",
    rf"(?P<number>{SINO_KOREAN}) ?(?=원|달러|일|년|개월|주|분|퍼센트|명|포인트){_UNIT}",
    r"(?<![가-힣a-z])(?P<idiom>" + either(_IDIOMS) + r"|once(?= (?:a|per|every|each)\b|[.,]|$))",
    r"(?:(?<=within )|(?<=than )|(?<=up to )|(?<=least )|(?<=after )|(?<=for ))"
    r"an? (?P<unit>hour|day|week|month|year)\b",
)
_MAY_HOLD_ONE = re.compile(
    rf"\d|[가-힣]|{ENGLISH}|{_MONTH}|once|twice|half|full|decade|noon|night|an? (?:hour|day|week|month|year)",
    re.IGNORECASE,
)
# One syllable and a unit is usually an ordinary word: 사원, 구분, 만일.
_SURELY_SINO = re.compile(r"(?=.*[십백천만억])\S{2,}.*\D|[천만백] ?원|. ?개월|[일삼오십] ?년|[삼칠십] ?일")
_RANGE = re.compile(r" ?(?:~|-|to|and|or|에서) ?")

_BOUND_AFTER = {
    Bound.AT_LEAST: r" ?이상| or (?:more|longer|older|above|over|higher)| and (?:up|over|above|older)|\+",
    Bound.AT_MOST: r" ?(?:이하|이내|내[에로 ]|안[에으]|한도|까지)"
    r"|[을를이가]? (?:넘지|넘을 수 없|초과하지|초과할 수 없|한도)| or (?:less|fewer|under|below|younger)",
    Bound.MORE_THAN: r"[을를이가]? ?(?:초과|넘)",
    Bound.LESS_THAN: r" ?미만|[이가] 안 [되된]",
    Bound.BEFORE: r" ?(?:이전|전)(?![가-힣])| ?(?:이전|전)[에까부]|'? (?:before|prior|in advance|ahead|earlier)",
    Bound.AFTER: r" ?(?:이후|후|뒤)(?![가-힣])| ?(?:이후|후|뒤)[에부]|[이가] 지[나난]| (?:after|later)",
    Bound.ABOUT: r" ?(?:정도|가량|쯤|내외|안팎)",
}
_BOUND_BEFORE = {
    Bound.AT_LEAST: r"at least|no (?:less|fewer) than|minimum(?: of)?|최소|최소한|적어도|>=|≥",
    Bound.AT_MOST: r"at most|up to|within|no (?:more|longer) than|not exceed|maximum(?: of)?|capped at|최대|최장|<=|≤",
    Bound.MORE_THAN: r"(?:more|longer|greater|older|higher) than|over|above|exceed(?:s|ing)?|>",
    Bound.LESS_THAN: r"(?:less|fewer|shorter|younger|lower) than|under|below|<",
    Bound.BEFORE: r"before|prior to",
    Bound.AFTER: r"after",
    Bound.ABOUT: r"about|around|approximately|roughly|nearly|약|대략",
}
_FOLLOWING = re.compile("|".join(f"(?P<{bound.name}>{words})" for bound, words in _BOUND_AFTER.items()), re.IGNORECASE)
_PRECEDING = re.compile(
    r"(?<!\w)(?:" + "|".join(f"(?P<{bound.name}>{words})" for bound, words in _BOUND_BEFORE.items()) + ") ?$",
    re.IGNORECASE,
)


def quantities(text: str) -> list[Quantity]:
    """In order. Give it normalised text."""
    if not _MAY_HOLD_ONE.search(text):
        return []
    taken = bytearray(len(text))
    found = []
    for quantity in _candidates(text):
        start, end = quantity.span
        if not any(taken[start:end]):
            taken[start:end] = b"\1" * (end - start)
            found.append(replace(quantity, bound=_bound(text, start, end)))
    found.sort(key=lambda quantity: quantity.span)
    for n, (low, high) in enumerate(pairwise(found)):
        if not low.unit and high.unit not in (DATE, CLOCK) and _RANGE.fullmatch(text, low.span[1], high.span[0]):
            found[n] = replace(low, unit=high.unit)
    return found


def _candidates(text: str) -> Iterator[Quantity]:
    """The most specific readings come first."""
    for patterns, read in ((_DATES, _date), (_CLOCKS, _clock), (_AMOUNTS, _amount)):
        for pattern in patterns:
            yield from filter(None, map(read, pattern.finditer(text)))


def _date(match: re.Match[str]) -> Quantity | None:
    parts = match.groupdict()
    name = parts.get("month") or "0"
    month = int(name) if name.isdigit() else _MONTHS.index(name[:3].lower()) + 1
    day = int(parts.get("day") or 0)
    value = int(parts["year"] or 0) * 10_000 + month * 100 + day
    return Quantity(match.span(), value, DATE) if month <= 12 and day <= 31 else None


def _clock(match: re.Match[str]) -> Quantity:
    parts = match.groupdict()
    if named := parts.get("named"):
        return Quantity(match.span(), 720 * (named.lower() in ("noon", "정오")), CLOCK)
    hour = value_of(parts["hour"])
    minute = 30 if parts.get("minute") == "반" else value_of(parts.get("minute") or "0")
    if half := (parts.get("meridiem") or parts.get("half") or "").lower():
        hour = hour % 12 + 12 * (half in ("p", "오후", "저녁", "밤", "낮"))
    certain = half or hour > 12 or parts["hour"].startswith("0")
    return Quantity(match.span(), hour % 24 * 60 + minute, CLOCK if certain else HALF_DAY_CLOCK)


def _amount(match: re.Match[str]) -> Quantity | None:
    parts = match.groupdict()
    if idiom := parts.get("idiom"):
        return Quantity(match.span(), *_IDIOMS.get(idiom.lower(), (1, "")))
    number = parts.get("number") or "1"
    if (
        number[0] in "일이삼사오육칠팔구십백천만"
        and not number.startswith("일곱")
        and not _SURELY_SINO.fullmatch(match[0])
    ):
        return None
    if number.lower() == "one" and not parts["unit"]:
        return None
    return Quantity(match.span(), value_of(number), _UNITS.get((parts["unit"] or "").lower(), ""))


def _bound(text: str, start: int, end: int) -> Bound | None:
    match = _PRECEDING.search(text, max(0, start - 20), start) or _FOLLOWING.match(text, end)
    return Bound[match.lastgroup] if match and match.lastgroup else None
