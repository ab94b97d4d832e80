"""The passages as sentences, indexed for matching."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from groundwatch import Passage
from groundwatch_scorers.score import Span
from groundwatch_scorers.text import Normalised, Quantity, Word, is_korean, quantities, sentences, words

_TABLE_RULE = re.compile(r"[ \t]*\|?(?:[ \t]*:?-+:?[ \t]*\|)+[ \t:-]*")
_LINE = re.compile(r"[^\r\n]+")
# Scraped text often runs one sentence into the next.
_RUN_ON = re.compile(r"(?<=[a-z)]{2}[.!?])(?=[A-Z][a-z])|(?<=[a-z)]{3}[.!?]) +(?=\d{1,2} +[A-Z])")
_SENTENCE_CHARACTERS = 320
_BLOCK_CHARACTERS = 640


@dataclass(frozen=True, eq=False)
class Sentence:
    passage: int
    """Its position in the context."""
    span: Span
    """In the passage as given."""
    text: str
    """Normalised. A table row is spelled out with its column headers."""

    @cached_property
    def words(self) -> list[Word]:
        return words(self.text)

    @cached_property
    def stems(self) -> set[str]:
        return {word.stem for word in self.words if word.content}

    @cached_property
    def quantities(self) -> list[Quantity]:
        return quantities(self.text)

    def beside(self, quantity: Quantity) -> set[str]:
        """The stems that say what one of its quantities is of: the few just before it, and the one after."""
        start, end = quantity.span
        previous = max((other.span[1] for other in self.quantities if other.span[1] <= start), default=0)
        before = [word.stem for word in self.words if word.content and previous <= word.span[0] < start]
        after = [word.stem for word in self.words if word.content and word.span[0] > end]
        return {*before[-3:], *after[: not self.text.startswith(",", end)]}

    @cached_property
    def size(self) -> int:
        """About four to a model token, in either language."""
        return len(self.text) * (2 if is_korean(self.text) else 1)


def read_sentences(passages: Sequence[Passage]) -> list[Sentence]:
    found = []
    for position, passage in enumerate(passages):
        normalised = Normalised(passage.text)
        found += [Sentence(position, normalised.original(span), text) for span, text in _statements(normalised.text)]
    return [sentence for sentence in found if sentence.words]


def _statements(text: str) -> Iterator[tuple[Span, str]]:
    lines = list(_LINE.finditer(text))
    headers: list[str] = []
    for n, line in enumerate(lines):
        if "|" not in line[0]:
            headers = []
        if _TABLE_RULE.fullmatch(line[0]):
            continue
        if "|" in line[0] and n + 1 < len(lines) and _TABLE_RULE.fullmatch(lines[n + 1][0]):
            headers = _cells(line[0])
        elif headers and len(cells := _cells(line[0])) == len(headers):
            yield (
                line.span(),
                ", ".join(f"{h}: {c}" if h else c for h, c in zip(headers, cells, strict=True) if c) + ".",
            )
        else:
            for span in sentences(line[0]):
                for start, end in _pieces(line[0], span):
                    yield (line.start() + start, line.start() + end), " ".join(line[0][start:end].split())


def _cells(row: str) -> list[str]:
    return [cell.strip(" *")[:_SENTENCE_CHARACTERS] for cell in row.strip().strip("|").split("|")]


def _pieces(text: str, span: Span) -> Iterator[Span]:
    """Cuts what is too long to be one sentence, such as JSON, at a comma if it can."""
    cuts = [span[0], *(match.end() for match in _RUN_ON.finditer(text, *span)), span[1]]
    for start, end in pairwise(cuts):
        while end - start > _SENTENCE_CHARACTERS * 1.25:
            low, high = start + _SENTENCE_CHARACTERS // 2, start + _SENTENCE_CHARACTERS
            cut = (
                max(text.rfind(mark, low, high) for mark in (", ", "; ")) + 1 or text.rfind(" ", low, high) + 1 or high
            )
            yield start, cut
            start = cut
        yield start, end


class Context:
    """The sentences that a claim is judged against: all of a trace's, or those of the passages that it cites."""

    def __init__(self, members: Sequence[Sentence]) -> None:
        self.sentences = members
        self.forms: dict[str, str] = {}
        """One written form of each stem."""
        self.spellings: set[str] = set()
        self.phrases: set[tuple[str, ...]] = set()
        """Runs of two and three stems."""
        for sentence in members:
            run = [word.stem for word in sentence.words]
            self.phrases.update(pairwise(run), zip(run, run[1:], run[2:], strict=False))
            for word in sentence.words:
                self.forms.setdefault(word.stem, word.text.lower())
                self.spellings.add(word.text.lower())
        self.column = {stem: n for n, stem in enumerate(self.forms)}
        self.columns = np.array([self.column[word.stem] for sentence in members for word in sentence.words], np.intp)
        """The stem of every word, sentence after sentence."""
        self.starts = np.cumsum([0, *(len(sentence.words) for sentence in members)])[:-1]
        self.korean = np.array([is_korean(sentence.text) for sentence in members])

    @cached_property
    def blocks(self) -> np.ndarray:
        """Each sentence's block: a run of one passage that is short enough to read whole."""
        openings: list[bool] = []
        size, passage = 0, None
        for sentence in self.sentences:
            size += sentence.size
            if opens := sentence.passage != passage or size > _BLOCK_CHARACTERS:
                size, passage = sentence.size, sentence.passage
            openings.append(opens)
        return np.asarray(np.cumsum(openings) - 1)

    def block(self, number: int) -> list[int]:
        return list(range(*np.searchsorted(self.blocks, [number, number + 1])))

    def text(self, window: Sequence[int]) -> str:
        return " ".join(self.sentences[n].text for n in window)
