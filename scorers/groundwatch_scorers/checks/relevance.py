"""How well each passage, and each of its sentences, meets a question."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from groundwatch_scorers.checks.heads import Features, head
from groundwatch_scorers.checks.question import subject_words
from groundwatch_scorers.models import Models
from groundwatch_scorers.support import Reading, Sentence
from groundwatch_scorers.text import Word

IRRELEVANT = -10.0
"""The reranker's score for a passage with no words."""

_GLANCE_SIZE = 190
_WHOLE_SIZE = 330
_CLOSE_SIZE = 640
_RANKED_SENTENCES = 5


class Search:
    """One question against one context. Model calls are made when first needed."""

    def __init__(self, question: str, reading: Reading, models: Models) -> None:
        self.question = question
        self.sentences: Sequence[Sentence] = reading.sentences
        self.members: dict[int, list[int]] = defaultdict(list)
        """The sentences of each passage."""
        for n, sentence in enumerate(self.sentences):
            self.members[sentence.passage].append(n)
        self._reading = reading
        self._reranker = models.reranker

    @cached_property
    def words(self) -> list[Word]:
        return subject_words(self.question)

    def held(self, words: Sequence[Word]) -> NDArray[np.float32]:
        """How far each sentence holds each word, from 0 to 1: word by sentence."""
        rows = np.array([self._reading.similarity(word) for word in words], np.float32)
        return np.clip((rows.reshape(len(words), len(self.sentences)) - 0.2) / 0.6, 0, 1)

    @cached_property
    def matches(self) -> NDArray[np.float32]:
        return self.held(self.words)

    @cached_property
    def overlap(self) -> NDArray[np.float32]:
        """The share of the question's words in each sentence, rare words counting for more."""
        rarity = 1 / np.sqrt(np.maximum((self.matches > 0.8).sum(axis=1), 1))
        return np.asarray(rarity @ self.matches / (rarity.sum() or 1))

    def score(self, text: str) -> float:
        return self._reranker.read(self.question, text).logit

    @cached_property
    def scores(self) -> dict[int, float]:
        """For each passage with any words. A long one is judged by the part that is most like the question."""
        return {passage: self.score(self._glance(passage)) for passage in self.members}

    @cached_property
    def ranking(self) -> list[int]:
        return sorted(self.scores, key=lambda passage: -self.scores[passage])

    def relevance(self, passage: int) -> float:
        return head("relevance").probability(self.relevance_features(passage)) if passage in self.members else 0

    def relevance_features(self, passage: int) -> Features:
        return {"score": self.scores[passage], "overlap": float(self.overlap[self.members[passage]].max())}

    def close_reading(self, passage: int) -> list[int]:
        """The passage's sentences, or as many around its best one as a model reads well."""
        return self._window(passage, _CLOSE_SIZE)

    def best_sentence(self, passage: int) -> tuple[int, float]:
        likely = sorted(self.members[passage], key=lambda n: -self.overlap[n])[:_RANKED_SENTENCES]
        return max(((n, self.score(self.sentences[n].text)) for n in likely), key=lambda scored: scored[1])

    def text(self, window: Sequence[int]) -> str:
        return " ".join(self.sentences[n].text for n in window)

    def _glance(self, passage: int) -> str:
        members = self.members[passage]
        short = sum(self.sentences[n].size for n in members) <= _WHOLE_SIZE
        return self.text(members) if short else self.text(self._window(passage, _GLANCE_SIZE))[:_GLANCE_SIZE]

    def _window(self, passage: int, size: int) -> list[int]:
        members = self.members[passage]
        best = max(members, key=lambda n: self.overlap[n])
        chosen = [best]
        size -= self.sentences[best].size
        for n in sorted(members, key=lambda n: 0.05 * min(abs(n - best), 4) - self.overlap[n])[:12]:
            if n != best and self.sentences[n].size <= size:
                chosen.append(n)
                size -= self.sentences[n].size
        return sorted(chosen)
