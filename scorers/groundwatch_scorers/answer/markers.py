"""Citation markers as models write them, told apart from `array[0]` and `[sic]`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from groundwatch_scorers.answer.references import ID_SHAPE, References, is_number
from groundwatch_scorers.score import Span

SOURCE_LABEL = (
    r"(?:sources?|references?|refs?|citations?|cite|출처|근거(?: ?(?:문서|자료|규정))?|참[고조] ?(?:문서|자료|문헌))"
)
_NOUN = (
    r"(?:passages?|sources?|doc(?:ument)?s?|context|chunks?|excerpts?|ref(?:erence)?s?|문서|자료|출처|근거|문단|지문)"
)
_NUMBERS = rf"\d{{1,3}}(?:(?: ?[,&~-] ?|,? (?:and|및) )(?:{_NOUN} )?\d{{1,3}}){{0,20}}"

_BRACKETED = re.compile(
    r"(?P<code>`[^`\n]{1,300}`)"
    r"|\[\[?(?P<text>[^\[\]\n]{1,200})\]?\]\((?P<url>[^()\s]{1,500}(?:\([^()\s]{0,80}\))?)(?: \"[^\"\n]{0,200}\")?\)"
    r"|\[\[(?P<double>[^\[\]\n]{1,200})\]\]|\[(?P<square>[^\[\]\n]{1,200})\]|[【〔](?P<wide>[^【】〔〕\n]{1,200})[】〕]"
    r"|\((?P<round>[^()\[\]\n]{1,200})\)"
)
_IN_PROSE = re.compile(
    rf"\b(?:passages?|documents?|sources?|excerpts?) #?(?P<en>{_NUMBERS})\b(?![.,]\d| (?:days|weeks|months|hours))"
    rf"|(?:문서|자료|지문|문단) ?(?P<ko>{_NUMBERS})번?(?=에|[을를은는] )",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    rf"(?:see |cf\. )?(?P<noun>{_NOUN}[ :_#-]{{0,2}})?[\^#]?(?P<numbers>{_NUMBERS})\^?번?(?: ?참[고조])?", re.I
)
_LABELLED = re.compile(rf"{SOURCE_LABEL} ?: ?(.+)", re.IGNORECASE)
_IDENTIFIER = re.compile(r"[A-Za-z_][\w.]*$", re.ASCII)
_VARIABLE = re.compile(r"[a-z]|arr|array|arg[sv]|nums|lst|vec|buf|.*_.*|[a-z]+[A-Z]\w*|[a-z]{2,}\.[a-z]{2,}")
_COLLECTION = re.compile(r"list|items|data|rows?|values|results?|matrix|parts|choices|grid|table|cells")
_WORD_AFTER_INDEXES = re.compile(r"(?:\[\d+\]){0,3} \w")
_MAX_RANGE = 30


@dataclass(frozen=True)
class Marker:
    span: Span
    references: tuple[str, ...]
    """Each a number, a footnote such as `^2`, or a name: an id, a title or a URL."""
    words: Span | None = None
    """The part that also reads as words of the sentence: a link's text, or "passage 2" in running prose."""


def find_markers(line: str, references: References) -> list[Marker]:
    """In order. A link that cites nothing is a marker with no references, so that its URL is left out of claims."""
    markers: list[Marker] = []
    for match in _BRACKETED.finditer(line):
        if match["url"]:
            markers.append(_link(match, references))
        elif not match["code"] and (found := _references(match, references)):
            follows_marker = markers and markers[-1].span[1] == match.start()
            if follows_marker or not _is_subscript(match):
                markers.append(Marker(match.span(), found))
    rest = _BRACKETED.sub(lambda match: " " * len(match[0]), line)
    for match in _IN_PROSE.finditer(rest):
        markers.append(Marker(match.span(), tuple(_numbers(match["en"] or match["ko"])), match.span()))
    return sorted(markers, key=lambda marker: marker.span)


def split_references(text: str, references: References) -> tuple[str, ...]:
    """The references in a list that is known to hold nothing else, such as what follows "Source:"."""
    text = text.strip(" .")
    if numbered := _NUMBERED.fullmatch(text):
        return tuple(_numbers(numbered["numbers"]))
    pieces = [piece.strip() for piece in re.split(r"[,;]| and | 및 ", text) if piece.strip()]
    named = [piece for piece in pieces if _names_a_passage(piece, references)]
    if len(named) < 2:
        return (text,) if text else ()
    return tuple(named)


def _references(match: re.Match[str], references: References) -> tuple[str, ...]:
    inside = (match["double"] or match["square"] or match["wide"] or match["round"]).strip()
    inside = re.sub(r"(?::\d+)?†.*", "", inside)
    if labelled := _LABELLED.fullmatch(inside):
        return split_references(labelled[1], references)
    if not is_number(inside) and not inside.startswith("^") and references.has_id(inside):
        return () if match["round"] and not re.search(r"[^\W\d]", inside) else (inside,)
    if numbered := _NUMBERED.fullmatch(inside):
        if match["round"] and not numbered["noun"]:
            return ()
        return tuple(("^" if inside.startswith("^") else "") + number for number in _numbers(numbered["numbers"]))
    if match["round"]:
        cites = re.search(r"[^\s#]{2,}#\w", inside) or (
            re.search(r"[A-Z]{2}|\d", inside) and _is_named(inside, references)
        )
        return split_references(inside, references) if cites else ()
    if inside.startswith("^") or references.has_id(inside):
        return (inside,)
    if _names_a_passage(inside, references) or ID_SHAPE.match(inside):
        return split_references(inside, references)
    return ()


def _is_named(text: str, references: References) -> bool:
    return not is_number(text) and bool(references.by_name(text).passages)


def _names_a_passage(text: str, references: References) -> bool:
    return bool(ID_SHAPE.fullmatch(text)) or _is_named(text, references)


def _numbers(text: str) -> Iterator[str]:
    for first, last in re.findall(r"(\d+)(?: ?[~-] ?(\d+))?", text):
        if last and 0 < int(last) - int(first) <= _MAX_RANGE:
            yield from map(str, range(int(first), int(last) + 1))
        else:
            yield from (str(int(number)) for number in (first, last) if number)


def _is_subscript(match: re.Match[str]) -> bool:
    """`days[1]` is a citation and `argv[1]` is code: only the name and what follows tell them apart."""
    before, after = (
        match.string[max(0, match.start() - 40) : match.start()],
        match.string[match.end() : match.end() + 3],
    )
    inside = match["square"] or ""
    if re.fullmatch(r"0, ?\d+", inside) and re.search(r"\b(?:range|interval|in|between|of) $", before):
        return True
    if not inside.isdecimal():
        return False
    if re.search(r"\w\[\d+\]$", before, re.ASCII):
        return True
    name = _IDENTIFIER.search(before)
    if not name or name[0].endswith("."):
        return False
    ends_clause = not _WORD_AFTER_INDEXES.match(match.string, match.end())
    return bool(
        inside == "0"
        or _VARIABLE.fullmatch(name[0])
        or re.match(r" ?=|\.[a-z]|\(", after)
        or (_COLLECTION.fullmatch(name[0]) and not ends_clause)
    )


def _link(match: re.Match[str], references: References) -> Marker:
    text, url = match["text"].strip(), match["url"]
    before = match.string[max(0, match.start() - 12) : match.start()].rstrip()
    after = match.string[match.end() : match.end() + 2]
    numbered = _NUMBERED.fullmatch(text)
    apart = bool(
        numbered
        or re.fullmatch(SOURCE_LABEL, text, re.IGNORECASE)
        or (re.search(rf"(?:[(.!?]|{SOURCE_LABEL} ?:)$", before, re.IGNORECASE) and not re.match(r" ?\w", after))
        or (before.endswith(("다", "요")) and not re.match(r" ?\w", after))
        or ID_SHAPE.fullmatch(text)
    )
    targets = [(name, references.by_name(name)) for name in (url, text) if not is_number(name)]
    named = [name for name, target in sorted(targets, key=lambda item: item[1].whole_document) if target.passages]
    if "#" in url and not targets[0][1].passages and references.by_name(url.partition("#")[0]).passages:
        named = [url]
    if named:
        found: tuple[str, ...] = (named[0],)
    elif numbered:
        found = tuple(_numbers(numbered["numbers"]))
    else:
        found = (url,) if apart else ()
    return Marker(match.span(), found, None if apart else match.span("text"))
