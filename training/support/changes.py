"""Small edits that make a true statement false. Each returns None where the context doesn't back what it would edit."""

import random
import re

from groundwatch_scorers.text import quantities


def _both_ways(pairs: str) -> dict[str, str]:
    forward = dict(pair.split("/") for pair in pairs.split(", "))
    return forward | {other: one for one, other in forward.items()}


_KOREAN_NEGATIONS = _both_ways(
    "수 있다/수 없다, 수 있습니다/수 없습니다, 하지 않는다/한다, 하지 않습니다/합니다, "
    "되지 않는다/된다, 되지 않습니다/됩니다, 불가능합니다/가능합니다, 금지한다/허용한다, "
    "하여야 한다/하지 않아도 된다, 해야 합니다/하지 않아도 됩니다"
)
_BOUNDS = _both_ways("이상/초과, 이하/미만, at least/more than, up to/at least, under/over") | {
    "이내": "이후",
    "전까지": "후에",
    "within": "after",
}
_POLITE = {
    "한다": "합니다",
    "된다": "됩니다",
    "있다": "있습니다",
    "없다": "없습니다",
    "않는다": "않습니다",
    "이다": "입니다",
}


def renumbered(text: str, context: str) -> str | None:
    for match in re.finditer(r"(?<![\w.,/])\d{1,4}(?=%| [a-z]{3}|[가-힣])", text):
        other = str(int(match[0]) + random.Random(text).choice((2, 3, 5, 10, 15)))
        if text[match.start() : match.end() + 3] in context and other not in text:
            return text[: match.start()] + other + text[match.end() :]
    return None


def misplaced(text: str, context: str) -> str | None:
    """Takes the figure that the context gives for something else."""
    own = quantities(text)
    for mine in own:
        for other in quantities(context):
            if mine.unit and mine.unit == other.unit and not any(map(other.same_amount, own)):
                return text[: mine.span[0]] + context[slice(*other.span)] + text[mine.span[1] :]
    return None


def negated(text: str, context: str) -> str | None:
    for ending in sorted(_KOREAN_NEGATIONS, key=len, reverse=True):
        if text.endswith(f"{ending}.") and text in context:
            return f"{text[: -len(ending) - 1]}{_KOREAN_NEGATIONS[ending]}."
    for match in re.finditer(r"\w+ (?:is|are|was|were|should|will|must|can|may)( not)?(?= (\w+))", text):
        if f"{match[0]} {match[2]}" in context:
            head = text[: match.start(1)] if match[1] else text[: match.end()] + " not"
            return head + text[match.end() :]
    return None


def rebounded(text: str, context: str) -> str | None:
    for bound, other in _BOUNDS.items():
        if (match := re.search(rf"\b({bound}) \$?\d|\d\S* (?:원 )?({bound})", text)) and match[0] in context:
            start, end = match.span(match.lastindex or 0)
            return text[:start] + other + text[end:]
    return None


def retold(text: str) -> str:
    """The same meaning, no longer word for word."""
    for plain, polite in _POLITE.items():
        if text.endswith(f"{plain}."):
            return f"{text[: -len(plain) - 1]}{polite}."
    if text.endswith("다."):
        return f"참고로 {text}"
    return f"{random.Random(text).choice(('Note that', 'Also,', 'Currently,'))} {text[0].lower()}{text[1:]}"
