"""An answer's Markdown, read as sentences that keep their offsets and their citation markers."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from groundwatch_scorers.answer.markers import SOURCE_LABEL, find_markers, split_references
from groundwatch_scorers.answer.references import References
from groundwatch_scorers.score import Span
from groundwatch_scorers.text import sentences

_BULLET = re.compile(r"[ >]*(?:(?:[-*+] |[•·▪◦‣○●■□▶※✅✔] ?|\(?\d{1,2}[.)] |[가나다라마바a-f][.)] )(?:\[[ x]\] )? *)?")
_HEADING = re.compile(r" *(?:#{1,6} +|(?=(?:\*\*[^*]{1,80}(?<![.!다요])\*\*:?|\[[^\]\d]{1,30}\]) *$))")
_TITLE = re.compile(r" *[■□▶◆◇] ?(?=[^\W\d][^\d.!?:\[(]*(?<![다요])$)")
_RULE = re.compile(r"[ |:*_=-]*")
_FENCE = re.compile(r" *(?:```|~~~)")
_DECORATION = re.compile(
    r"\*\*+|(?<!\w)__|__(?!\w)|`|(?<![\w*])\*(?=\w)|(?<=[\w.])\*(?![\w*])|</?(?:b|i|em|strong|sup|br) ?/?>"
)
_SOURCES = re.compile(
    rf"[^\w\[]{{0,8}}\[?(?:{SOURCE_LABEL}|참[고조](?=\W*(?:\[|$)))[*\] ]*(?::[* ]*|$|(?=\[))", re.IGNORECASE
)
_SOURCES_AFTER_TEXT = re.compile(rf"(?<=[.!?] )[*_]*{SOURCE_LABEL}[* ]*:[* ]*", re.IGNORECASE)
_DEFINITION = re.compile(r"[ *-]*(?:\[(\^?\w{1,20})\]:?|(\d{1,2})\.) +(\S.*)")
_EMPTIED = re.compile(
    rf" ?\((?:{SOURCE_LABEL} ?:|see)?[\0 ,;]*\0[\0 ,;]*\)|\0(?:[ ,;]{{1,2}}\0+)+|(?<! ) +\0+(?=[ .,;:!?]|$)", re.I
)
_CONTINUES = re.compile(r" ?(?:[a-z]|에|[은는을를의] )")
_CITATION_COLUMN = re.compile(SOURCE_LABEL, re.IGNORECASE)


class Form(Enum):
    PROSE = auto()
    ITEM = auto()
    ROW = auto()
    CODE = auto()
    HEADING = auto()


@dataclass(frozen=True)
class Mention:
    """A citation marker's place in its sentence."""

    at: int
    references: tuple[str, ...]


@dataclass(frozen=True)
class Sentence:
    text: str
    """Without markers and Markdown."""
    offsets: Sequence[int]
    """Where each character of `text` stands in the answer."""
    form: Form
    line: int
    mentions: tuple[Mention, ...] = ()

    def span(self, start: int, end: int) -> Span:
        """In the answer. A full stop is left out where a marker stands before it."""
        if end - start > 1 and self.text[end - 1] in ".!" and self.offsets[end - 1] > self.offsets[end - 2] + 1:
            end -= self.form is not Form.ROW
        return self.offsets[start], self.offsets[end - 1] + 1


@dataclass
class Layout:
    sentences: list[Sentence] = field(default_factory=list)
    source_list: list[str] = field(default_factory=list)
    """References that stand apart from any sentence."""
    definitions: dict[str, str] = field(default_factory=dict)
    """What the answer says that its footnotes and numbers stand for."""


def read_layout(answer: str, references: References) -> Layout:
    layout = Layout()
    lines = [(match.start(), match[0].rstrip()) for match in re.finditer(r"[^\r\n]*\S[^\r\n]*", answer)]
    header: list[str] = []
    in_sources = False
    numbered = iter(enumerate(lines))
    for n, (start, line) in numbered:
        following = lines[n + 1][1] if n + 1 < len(lines) else ""
        if _FENCE.match(line):
            layout.sentences.extend(_code(answer, numbered, n))
        elif _RULE.fullmatch(line):
            continue
        elif "|" in line and "|" in following and "-" in following and _RULE.fullmatch(following):
            header = [_DECORATION.sub("", cell).strip() for cell in line.strip().strip("|").split("|")]
        elif "|" in line and (header or line.lstrip().startswith("|")):
            layout.sentences.extend(_row(line, start, n, header, references))
        elif (label := _SOURCES.match(line)) and layout.sentences and not _is_sentence(line[label.end() :]):
            in_sources = True
            _list_sources(line[label.end() :].rstrip(")"), layout, references)
        elif _is_source(line, in_sources, layout, references):
            _list_sources(line, layout, references)
        else:
            header, in_sources = [], False
            if not following and (label := _SOURCES_AFTER_TEXT.search(line)):
                _list_sources(line[label.end() :], layout, references)
                line = line[: label.start()]
            _add_line(layout, line, start, n, following, references)
    return layout


def _is_sentence(text: str) -> bool:
    return bool(re.search(r"(?:니다|[어아해세에예]요)\W*$", text))


def _is_source(line: str, in_sources: bool, layout: Layout, references: References) -> bool:
    definition = _DEFINITION.fullmatch(line)
    if definition and definition[1] and layout.sentences:
        if in_sources or "]:" in line[:25]:
            return True
        return len(definition[3].split()) <= 6 and bool(references.by_name(definition[3]).passages)
    return in_sources and not _is_sentence(line) and (bool(_prefix(line).strip()) or line[-1] not in ".!?")


def _prefix(line: str) -> str:
    bullet = _BULLET.match(line)
    return bullet[0] if bullet else ""


def _list_sources(text: str, layout: Layout, references: References) -> None:
    if definition := _DEFINITION.fullmatch(text):
        label = definition[1] or definition[2]
        if not definition[3].startswith("[") or "](" in definition[3]:
            layout.definitions[label] = definition[3]
            layout.source_list.append(label)
            return
    marked = [reference for marker in find_markers(text, references) for reference in marker.references]
    layout.source_list.extend(marked or split_references(text[len(_prefix(text)) :], references))


def _code(answer: str, lines: Iterator[tuple[int, tuple[int, str]]], n: int) -> list[Sentence]:
    """Takes the block's lines from the iterator. A block is one claim, and brackets in it are never citations."""
    inside = []
    for _, (start, line) in lines:
        if _FENCE.match(line):
            break
        inside.append((start, start + len(line)))
    if not inside:
        return []
    return [Sentence(answer[inside[0][0] : inside[-1][1]], range(inside[0][0], inside[-1][1]), Form.CODE, n)]


def _plain(line: str, start: int, references: References) -> tuple[str, list[int], list[Mention]]:
    """The line without markers and decoration, each remaining character's offset, and where the markers stood."""
    markers = find_markers(line, references)
    characters = list(line)
    for marker in markers:
        for at in range(*marker.span):
            if not marker.words or not marker.words[0] <= at < marker.words[1]:
                characters[at] = "\0"
    masked = "".join(characters)
    for pattern in (_EMPTIED, _EMPTIED, _DECORATION):
        masked = pattern.sub(lambda match: "\0" * len(match[0]), masked)
    kept = [at for at, character in enumerate(masked) if character != "\0"]
    mentions = [
        # A marker that the sentence goes on from ("[2] says") belongs to the word after it, others to the one before.
        Mention(
            bisect_left(kept, marker.span[0])
            + (
                1 if marker.words or (_CONTINUES.match(line, marker.span[1]) and _opens(masked, marker.span[0])) else -1
            ),
            marker.references,
        )
        for marker in markers
        if marker.references
    ]
    return masked.replace("\0", ""), [start + at for at in kept], mentions


def _opens(masked: str, at: int) -> bool:
    return masked[max(0, at - 3) : at].rstrip(" \0").endswith((".", "!", "?"))


def _heading(line: str, following: str) -> re.Match[str] | None:
    """Besides Markdown's own, a few words behind a square, above a list of another kind."""
    if not following:
        return None
    opens_list = _prefix(following).strip() not in ("", _prefix(line).strip())
    return _HEADING.match(line) or (_TITLE.match(line) if opens_list and len(line) < 50 else None)


def _add_line(layout: Layout, line: str, start: int, n: int, following: str, references: References) -> None:
    heading = _heading(line, following)
    prefix = heading[0] if heading else _prefix(line)
    form = Form.HEADING if heading else Form.ITEM if prefix.strip(" >") else Form.PROSE
    text, offsets, mentions = _plain(line[len(prefix) :], start + len(prefix), references)
    spans = [span for span in sentences(text) if re.search(r"\w", text[span[0] : span[1]])]
    if not spans:
        cited = tuple(reference for mention in mentions for reference in mention.references)
        if layout.sentences and cited and (following or layout.sentences[-1].form is Form.CODE):
            last = layout.sentences[-1]
            layout.sentences[-1] = replace(last, mentions=(*last.mentions, Mention(len(last.text), cited)))
        else:
            layout.source_list.extend(cited)
        return
    starts = [span[0] for span in spans]
    owned: list[list[Mention]] = [[] for _ in spans]
    for mention in mentions:
        owner = max(0, bisect_right(starts, mention.at) - 1)
        owned[owner].append(Mention(mention.at - starts[owner], mention.references))
    for span, own in zip(spans, owned, strict=True):
        layout.sentences.append(Sentence(text[slice(*span)], offsets[slice(*span)], form, n, tuple(own)))


def _row(line: str, start: int, n: int, header: list[str], references: References) -> list[Sentence]:
    """A row is one claim, each cell named by its column."""
    text, offsets, mentions = _plain(line, start, references)
    cited = [reference for mention in mentions for reference in mention.references]
    cells = []
    for column, cell in enumerate(cell.strip() for cell in text.strip().removeprefix("|").split("|")):
        name = header[column] if column < len(header) else ""
        if _CITATION_COLUMN.fullmatch(name) and (cell.isdecimal() or references.by_name(cell).passages):
            cited.extend(split_references(cell, references))
        elif re.search(r"\w", cell):
            cells.append(f"{name}: {cell}" if name else cell)
    if not cells:
        return []
    spelled = ", ".join(cells)
    ends = [offsets[0]] * (len(spelled) - 1) + [start + len(line) - 1]
    return [Sentence(spelled, ends, Form.ROW, n, (Mention(0, tuple(cited)),) if cited else ())]
