"""A trace's card: the answer marked claim by claim, beside the passages with their evidence."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

from markupsafe import Markup

from groundwatch import Passage, Trace
from groundwatch_scorers.score import Score, Span
from groundwatch_server.web.templating import STATIC, templates

CONFLICT = -1
"""Stands in a piece's marks for a side of a conflict."""


@dataclass(frozen=True)
class Piece:
    text: str
    marks: tuple[int, ...]
    """The claims that it is part of, or is evidence for."""
    ends: tuple[int, ...]
    """Those of them that end with it."""


@dataclass(frozen=True)
class ShownPassage:
    passage: Passage
    position: int | None
    """From 1. None for a system or tool message."""
    pieces: list[Piece]
    relevance: float | None
    in_conflict: bool
    wins: bool


class Card:
    def __init__(self, trace: Trace, score: Score | None) -> None:
        self.trace = trace
        self.score = score
        self.claims = score.claims if score else ()
        self.answer = pieces(trace.answer, [(claim.span, n) for n, claim in enumerate(self.claims)])
        passages = trace.sources
        quoted: dict[int, list[tuple[Span, int]]] = defaultdict(list)
        for n, claim in enumerate(self.claims):
            for quote in claim.evidence:
                quoted[quote.position].append((quote.span, n))
        wins = {}
        for conflict in score.conflicts if score else ():
            for side in conflict.sides:
                quoted[side.position].append((side.span, CONFLICT))
                wins[side.position] = conflict.ranks_first(side)
        relevance = dict(enumerate(score.context_relevance if score else ()))
        retrieved = len(trace.context or ())
        self.passages = [
            ShownPassage(
                passage,
                position=place + 1 if place < retrieved else None,
                pieces=pieces(passage.text, quoted[place]),
                relevance=relevance.get(place),
                in_conflict=place in wins,
                wins=wins.get(place, False),
            )
            for place, passage in enumerate(passages)
            if place < retrieved or place in quoted
        ]


def pieces(text: str, marked: Iterable[tuple[Span, int]]) -> list[Piece]:
    """Cuts the text wherever a span begins or ends. Spans may overlap."""
    starts, ends = defaultdict(list), defaultdict(list)
    for (start, end), mark in marked:
        if start < (end := min(end, len(text))):
            starts[start].append(mark)
            ends[end].append(mark)
    found, open_marks = [], []
    for start, end in pairwise(sorted({0, len(text), *starts, *ends})):
        open_marks += starts[start]
        found.append(Piece(text[start:end], tuple(sorted(set(open_marks))), tuple(ends[end])))
        for mark in ends[end]:
            open_marks.remove(mark)
    return found


def render_card(trace: Trace, score: Score | None, language: str = "en") -> Markup:
    """HTML with no ids and no links, so that any number can stand in one file, given `card_style` and `card_script`."""
    return Markup(templates(language).get_template("card.html").module.card(Card(trace, score)))  # type: ignore[attr-defined]


def card_style() -> Markup:
    """Colours for light and dark, type, tables and the card itself."""
    return Markup("".join((STATIC / name).read_text(encoding="utf-8") for name in ("base.css", "card.css")))


def card_script() -> Markup:
    return Markup((STATIC / "card.js").read_text(encoding="utf-8"))
