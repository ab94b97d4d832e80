"""A labelled answer, and the folds that keep one stage of fitting from seeing what the next is fitted on."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from bench.judge_data import Row
from groundwatch import Passage
from groundwatch_scorers.score import Span, Support
from groundwatch_scorers.support import Claim

FOLDS = 5


@dataclass(frozen=True)
class Example:
    source: str
    group: str
    query: str
    passages: Sequence[Passage]
    claims: Sequence[Claim]
    labels: Sequence[Support]
    answer: str = ""
    wrong_spans: Sequence[Span] = ()
    """Of the answer, where people marked them."""
    meta: Row = field(default_factory=dict)

    @property
    def for_heads(self) -> bool:
        """The adapters never see these, so the heads learn how far to trust them on new text."""
        return self.source.startswith("handbook") or self.source == "expertqa" or calibrates(self.group)


def fold(group: str) -> int:
    return zlib.crc32(group.encode()) % FOLDS


def calibrates(group: str) -> bool:
    return fold(group) == 0


def single(source: str, group: str, query: str, passages: Sequence[Passage], text: str, label: Support) -> Example:
    return Example(source, group, query, passages, [Claim(text, (0, len(text)))], [label])


def numbered(texts: Sequence[str]) -> list[Passage]:
    return [Passage(str(n), text) for n, text in enumerate(texts, 1)]
