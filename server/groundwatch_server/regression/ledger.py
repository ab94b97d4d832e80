"""A history of sums that stays small: recent answers in fine blocks, older ones in coarser."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from groundwatch_server.regression.sums import DAY, SHAPE, Floats, StackedSums

BLOCK = 25
_COMPACT_EVERY = 16


@dataclass
class Ledger:
    blocks: StackedSums = field(default_factory=lambda: np.zeros((0, *SHAPE)))
    starts: list[float] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    counted: int = 0
    """All that was ever appended; it sets the pace of blocks and of looks."""

    @property
    def answers(self) -> int:
        return sum(self.sizes)

    def total(self) -> Floats:
        return np.asarray(self.blocks.sum(axis=0))

    def between(self, start: float, end: float) -> Floats:
        """The blocks that began in this span."""
        return np.asarray(self.blocks[bisect_left(self.starts, start) : bisect_left(self.starts, end)].sum(axis=0))

    def cuts(self) -> tuple[Floats, Floats]:
        """The sums before and after each border between blocks; cut `i` lies before block `i + 1`."""
        running = self.blocks.cumsum(axis=0)
        return running[:-1], running[-1] - running[:-1]

    def append(self, answers: Floats, time: float) -> None:
        if self.counted % BLOCK == 0 or not self.sizes:
            if self.counted % (BLOCK * _COMPACT_EVERY) == 0:
                self.compact()
            self._open(len(self.sizes), max([time, *self.starts[-1:]]))
        self.blocks[-1] += answers.sum(axis=0)
        self.sizes[-1] += len(answers)
        self.counted += len(answers)

    def insert(self, answer: Floats, time: float) -> None:
        """Adds an answer from the past in its place."""
        index = bisect_right(self.starts, time) - 1
        if index < 0 and self.sizes and self.sizes[0] < BLOCK and self.counted < self.answers:
            index, self.starts[0] = 0, time
        elif index < 0:
            index = 0
            self._open(0, time)
        self.blocks[index] += answer
        self.sizes[index] += 1

    def split_off(self, index: int) -> Self:
        """Removes the blocks from `index` on, and returns them."""
        later = type(self)(self.blocks[index:].copy(), self.starts[index:], self.sizes[index:], self.counted)
        self.blocks, self.starts, self.sizes = self.blocks[:index], self.starts[:index], self.sizes[:index]
        return later

    def forget_before(self, time: float) -> None:
        index = max(bisect_right(self.starts, time) - 1, 0)
        self.blocks, self.starts, self.sizes = self.blocks[index:], self.starts[index:], self.sizes[index:]

    def compact(self, coarseness: float = 0.25) -> None:
        """Merges neighbours of the same day that hold at most `coarseness` times the answers after them."""
        if not self.sizes:
            return
        firsts, sizes, later = [len(self.sizes) - 1], [self.sizes[-1]], 0
        for index in reversed(range(len(self.sizes) - 1)):
            same_day = self.starts[index] // DAY == self.starts[index + 1] // DAY
            if same_day and sizes[-1] + self.sizes[index] <= coarseness * later:
                firsts[-1] = index
                sizes[-1] += self.sizes[index]
            else:
                later += sizes[-1]
                firsts.append(index)
                sizes.append(self.sizes[index])
        self.blocks = np.add.reduceat(self.blocks, firsts[::-1], axis=0)
        self.starts, self.sizes = [self.starts[index] for index in reversed(firsts)], sizes[::-1]

    def _open(self, index: int, time: float) -> None:
        self.blocks = np.concatenate([self.blocks[:index], np.zeros((1, *SHAPE)), self.blocks[index:]])
        self.starts.insert(index, time)
        self.sizes.insert(index, 0)
