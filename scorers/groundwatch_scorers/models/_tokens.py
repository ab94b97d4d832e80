"""Text as a model's token ids."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

Floats = NDArray[np.float32]

MAX_TOKENS = 512


@dataclass(frozen=True)
class Pair:
    ids: list[int]
    segments: list[int]
    marks: Floats | None = None
    """What is known of each token beforehand, for a model whose adapter takes that."""

    @property
    def start(self) -> int:
        """Of the second text. Not every tokenizer marks segments, but each ends both texts with the same separator."""
        return self.ids.index(self.ids[-1]) + 1


class Tokens:
    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(path).compile()

    def of(self, text: str) -> list[int]:
        encoding = self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        )
        return encoding.ids

    def pair(self, first: str, second: str, max_tokens: int = MAX_TOKENS) -> Pair:
        truncation = Truncation(min(max_tokens, MAX_TOKENS))
        encoding = self._tokenizer.encode(
            (first, second), encode_special_tokens=True, padding=None, truncation=truncation
        )
        return Pair(encoding.ids, encoding.type_ids)

    def marked_pair(self, first: str, words: Sequence[str], marks: Floats) -> Pair:
        """The second text comes as what lies between its spaces, with a row of marks for each."""
        pair = self.pair(first, " ".join(words))
        rows = np.repeat(marks, [len(self.of(word)) for word in words], axis=0)[: len(pair.ids) - pair.start - 1]
        return replace(pair, marks=np.pad(rows, ((pair.start, len(pair.ids) - pair.start - len(rows)), (0, 0))))
