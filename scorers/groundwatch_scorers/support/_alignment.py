"""How a statement's words and quantities line up with the context, and the evidence windows that follow from it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from groundwatch_scorers.models import Embeddings
from groundwatch_scorers.support._context import Context
from groundwatch_scorers.support._statement import Statement

_WINDOW_SENTENCES = 3
_WINDOW_SIZE = 520
_LEAST_GAIN = 0.1
_HINT_WEIGHT = 0.25


class Matcher:
    def __init__(self, context: Context, embeddings: Embeddings) -> None:
        self.context = context
        self._embeddings = embeddings
        self._vectors = embeddings.of(list(context.forms.values()))
        self._korean_pairs: dict[str, list[int]] = {}
        for stem, column in context.column.items():
            for pair in _syllable_pairs(stem):
                self._korean_pairs.setdefault(pair, []).append(column)
        self._rows: dict[str, np.ndarray] = {}

    def by_sentence(self, form: str, stem: str) -> np.ndarray:
        """How nearly each sentence holds this word: 1 for the same stem, less for a word of like meaning."""
        if form not in self._rows:
            if stem[0].isdigit():
                similarity = np.zeros(len(self._vectors), np.float32)
            else:
                similarity = np.minimum(self._vectors @ self._embeddings.of([form])[0], 0.9)
            # Korean joins nouns freely, so 연차 is found in 연차휴가.
            for pair in _syllable_pairs(stem):
                columns = self._korean_pairs.get(pair, [])
                similarity[columns] = np.maximum(similarity[columns], 0.75)
            if stem in self.context.column:
                similarity[self.context.column[stem]] = 1
            self._rows[form] = np.maximum.reduceat(similarity[self.context.columns], self.context.starts)
        return self._rows[form]


class Alignment:
    def __init__(self, statement: Statement, matcher: Matcher) -> None:
        self.statement = statement
        self.context = context = matcher.context
        rows = [matcher.by_sentence(word.text.lower(), word.stem) for word in statement.words]
        self.similarity = np.array(rows, np.float32).reshape(len(rows), len(context.sentences))
        """Word by sentence."""
        self.counted = np.zeros(len(rows), bool)
        """The words that spell a quantity, which match by amount."""
        for quantity in statement.quantities:
            start, end = quantity.span
            inside = np.array([start <= word.span[0] < end for word in statement.words], bool)
            self.counted |= inside
            self.similarity[inside] = [
                max((1 if quantity.same_amount(q) else 0.4 * quantity.comparable(q) for q in s.quantities), default=0)
                for s in context.sentences
            ]
        self.content = np.array([word.content for word in statement.words], bool) | self.counted

        held = _credit(self.similarity[self.content])
        self._held = held * _shares(held)[:, None]
        self._subject = _credit(self.similarity[self.content & ~self.counted])
        own = {word.stem for word in statement.words}
        hints = sorted(stem for stem in statement.hints - own if stem in context.column)
        self._hinted = np.zeros(len(context.sentences))
        if hints:
            held = _credit(np.array([matcher.by_sentence(context.forms[stem], stem) for stem in hints]))
            self._hinted = _shares(held) @ held * (1 if statement.short else _HINT_WEIGHT * min(1, len(hints) / 3))

    @cached_property
    def block_scores(self) -> np.ndarray:
        starts = np.flatnonzero(np.diff(self.context.blocks, prepend=-1))
        held = np.maximum.reduceat(self._held, starts, axis=1).sum(axis=0)
        return np.asarray(held + np.maximum.reduceat(self._hinted, starts))

    def window(self, favoured_block: int | None = None) -> list[int]:
        """The few sentences that between them hold most of the statement, the best first."""
        context = self.context
        prior = self._hinted + 0.3 * self.block_scores[context.blocks] + 0.45 * (context.blocks == favoured_block)
        chosen = [int(np.argmax(self._held.sum(axis=0) + prior))]
        while len(chosen) < _WINDOW_SENTENCES:
            covered = self._held[:, chosen].max(axis=1, keepdims=True)
            gains = np.maximum(self._held - covered, 0).sum(axis=0)
            gains += 0.04 * (context.blocks == context.blocks[chosen[0]]) * (gains > 0.03)
            best = int(np.argmax(gains))
            if gains[best] < _LEAST_GAIN or sum(context.sentences[n].size for n in (*chosen, best)) > _WINDOW_SIZE:
                break
            chosen.append(best)
        return chosen

    @cached_property
    def on_subject(self) -> np.ndarray:
        """For each sentence, how well it fits the claim's words and the question's, numbers aside."""
        return np.asarray(_shares(self._subject) @ self._subject + 2 * self._hinted)

    def cover(self, window: Sequence[int]) -> float:
        """The share of the statement that these sentences hold, rare words counting for more."""
        return float(self._held[:, window].max(axis=1).sum())


def _credit(similarity: np.ndarray) -> np.ndarray:
    return np.asarray(np.clip((similarity - 0.25) / 0.6, 0, 1))


def _shares(held: np.ndarray) -> np.ndarray:
    """Each row's weight: the fewer sentences hold a word, the better it points to one."""
    rarity = 1 / np.sqrt(np.maximum((held > 0.8).sum(axis=1), 1))
    return np.asarray(rarity / (rarity.sum() or 1))


def _syllable_pairs(stem: str) -> list[str]:
    return [stem[n : n + 2] for n in range(len(stem) - 1)] if "가" <= stem[0] <= "힣" else []
