"""Finds each claim's evidence and, where asked, has the entailment model read it."""

from dataclasses import dataclass, replace

import numpy as np

from groundwatch_scorers.models import Entailment, Models
from groundwatch_scorers.support._alignment import Alignment, Matcher
from groundwatch_scorers.support._context import Context
from groundwatch_scorers.support._overlap import Overlap, Question
from groundwatch_scorers.support._statement import Statement

_WEAK_COVER, _GOOD_COVER = 0.45, 0.7
_RANKED_BLOCKS = 8
_CONVINCED = 0.8
_FURTHER_LOOKS = 2
_RIVAL = 0.75
_WIDE_SIZE = 1300


@dataclass(frozen=True)
class Look:
    """The entailment model's view of one evidence window."""

    overlap: Overlap
    entailment: Entailment


class Examiner:
    def __init__(self, context: Context, question: Question, models: Models) -> None:
        self._context = context
        self._question = question
        self._models = models
        self.matcher = Matcher(context, models.embeddings)

    def overlap(self, statement: Statement, thorough: bool) -> Overlap:
        alignment = Alignment(statement, self.matcher)
        overlap = Overlap(alignment, alignment.window(), self._question)
        # Words are a poor guide across languages, or to a free paraphrase.
        cover, foreign = alignment.cover(overlap.window), (self._context.korean != statement.korean).any()
        lost = overlap.crosses_languages or cover < (_GOOD_COVER if foreign else _WEAK_COVER * thorough)
        if not lost or len(alignment.block_scores) == 1:
            return overlap
        blocks = np.argsort(-alignment.block_scores, kind="stable")[:_RANKED_BLOCKS]
        texts = [self._context.text(self._context.block(block)) for block in blocks]
        best = np.argmax([self._models.reranker.read(statement.hypothesis, text).logit for text in texts])
        return replace(overlap, window=alignment.window(favoured_block=blocks[best]))

    def looks(self, overlap: Overlap, thorough: bool) -> list[Look]:
        """The tight window; then, if time allows and until one convinces, whole passages.

        They are read one at a time, because a passage that disagrees doesn't undo another's support.
        """
        looks = [self._look(overlap)]
        for window in self._wider(overlap)[:_FURTHER_LOOKS] if thorough else ():
            if looks[-1].entailment.entailment >= _CONVINCED:
                break
            looks.append(self._look(replace(overlap, window=window)))
        return looks

    def _look(self, overlap: Overlap) -> Look:
        return Look(overlap, self._models.entailment.read(overlap.premise, overlap.hypothesis))

    def _wider(self, overlap: Overlap) -> list[list[int]]:
        context, alignment = self._context, overlap.alignment
        scores = alignment.block_scores
        rivals = [block for block in np.argsort(-scores, kind="stable")[:2] if scores[block] >= _RIVAL * scores.max()]
        by_passage: dict[int, list[int]] = {}
        for block in dict.fromkeys([*context.blocks[overlap.window], *rivals]):
            members = context.block(block)
            window = by_passage.setdefault(context.sentences[members[0]].passage, [])
            if sum(context.sentences[n].size for n in window + members) <= _WIDE_SIZE:
                window += members
        windows = [sorted(window, key=lambda n: -alignment.cover([n])) for window in by_passage.values()]
        return [window for window in windows if window and set(window) != set(overlap.window)]
