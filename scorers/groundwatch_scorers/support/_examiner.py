"""Finds each claim's evidence, and has the models read it."""

import re
from dataclasses import dataclass, replace

import numpy as np

from groundwatch_scorers.models import Entailment, Models
from groundwatch_scorers.support._alignment import Alignment, Matcher
from groundwatch_scorers.support._context import Context
from groundwatch_scorers.support._gate import reads_closely, worth_skimming
from groundwatch_scorers.support._overlap import Overlap, Question
from groundwatch_scorers.support._statement import Statement

_WEAK_COVER, _GOOD_COVER = 0.45, 0.7
_RANKED_BLOCKS = 8
_CONVINCED = 0.8
_FURTHER_LOOKS = 2
_RIVAL = 0.75
_WIDE_SIZE = 1300
_MARK_SCALE = 4
"""Large enough for a short fitting run to take notice of the marks."""


@dataclass(frozen=True)
class Look:
    """The entailment model's view of one evidence window."""

    overlap: Overlap
    entailment: Entailment


@dataclass(frozen=True)
class Opinions:
    """What each judge of one claim says, where it was asked."""

    overlap: Overlap
    risk: float
    """The tagger's log-odds that the claim fails."""
    skim: float | None = None
    """The skimmer's."""
    looks: tuple[Look, ...] = ()

    @property
    def closest(self) -> Look:
        """The window that comes nearest to bearing the claim out; the tight one, if none comes near."""
        return max(self.looks, key=lambda look: max(look.entailment.entailment, 0.2))

    @property
    def evidence(self) -> Overlap:
        return self.closest.overlap if self.looks else self.overlap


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

    def opinions(self, overlap: Overlap, risk: float, thorough: bool) -> Opinions:
        if overlap.verbatim:
            return Opinions(overlap, risk)
        close, skim = reads_closely(overlap, thorough), None
        if worth_skimming(overlap, risk, close):
            words, marks, _ = marked_words(overlap)
            skim = self._models.skimmer.read(overlap.premise, words, marks)
        return Opinions(overlap, risk, skim, self._looks(overlap, thorough) if close else ())

    def _looks(self, overlap: Overlap, thorough: bool) -> tuple[Look, ...]:
        """The tight window; then, if time allows and until one convinces, whole passages.

        They are read one at a time, because a passage that disagrees doesn't undo another's support.
        """
        looks = [self._look(overlap)]
        for wider in self.wider(overlap)[:_FURTHER_LOOKS] if thorough else ():
            if looks[-1].entailment.entailment >= _CONVINCED:
                break
            looks.append(self._look(wider))
        return tuple(looks)

    def _look(self, overlap: Overlap) -> Look:
        return Look(overlap, self._models.entailment.read(overlap.premise, overlap.hypothesis))

    def wider(self, overlap: Overlap) -> list[Overlap]:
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
        return [replace(overlap, window=window) for window in windows if window and set(window) != set(overlap.window)]


def marked_words(overlap: Overlap) -> tuple[list[str], np.ndarray, np.ndarray]:
    """For the skimmer: the claim cut at its spaces, how each piece matches the context, and the words that it holds.

    A piece such as "145°F" holds several words, and is marked as the one that matches least.
    """
    statement = overlap.alignment.statement
    pieces = list(re.finditer(r"\S+", statement.text))
    starts = np.array([word.span[0] for word in statement.words])
    members = np.array([(piece.start() <= starts) & (starts < piece.end()) for piece in pieces])
    content, _, _, nearby, *_ = overlap.by_word.T
    least = np.argmax(members * (1 + content * (2 - nearby)), axis=1)
    matches = np.column_stack([overlap.by_word, overlap.new])[least] * members.any(axis=1, keepdims=True)
    marks = np.column_stack([matches, np.ones(len(pieces))]) * np.float32(_MARK_SCALE)
    return [piece[0] for piece in pieces], marks.astype(np.float32), members.astype(np.float32)
