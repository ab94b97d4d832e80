"""Claims in, verdicts out."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from groundwatch import Passage
from groundwatch_scorers.models import Models
from groundwatch_scorers.score import Support
from groundwatch_scorers.support._context import Context, Sentence, read_sentences
from groundwatch_scorers.support._examiner import Examiner
from groundwatch_scorers.support._gate import hides_from_words, is_thorough, reads_closely
from groundwatch_scorers.support._networks import Wording
from groundwatch_scorers.support._overlap import Overlap, Question
from groundwatch_scorers.support._statement import Statement, statements
from groundwatch_scorers.support._values import AnswerSupport, Claim, Verdict
from groundwatch_scorers.support._verdict import NO_CONTEXT, verdict_of, with_evidence
from groundwatch_scorers.support._weights import Weights
from groundwatch_scorers.text import Word

_AS_GOOD_COVER = 0.85


class SupportJudge:
    """Safe to share between threads; a `Reading` is not."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self._weights = Weights(models.entailment.builtin)

    def read(self, query: str, passages: Sequence[Passage]) -> "Reading":
        return Reading(self._models, self._weights, Question.of(query), passages)


class Reading:
    """One trace's question and context."""

    def __init__(self, models: Models, weights: Weights, question: Question, passages: Sequence[Passage]) -> None:
        self._models = models
        self._weights = weights
        self._question = question
        self._passages = passages
        self._ids = [passage.id for passage in passages]
        self._examiners: dict[frozenset[int], Examiner | None] = {}
        self._judged: list[tuple[Overlap, Verdict]] = []
        self._thorough = True

    @cached_property
    def sentences(self) -> list[Sentence]:
        return read_sentences(self._passages)

    def similarity(self, word: Word) -> np.ndarray:
        """How nearly each of `sentences` holds the word: 1 for the same stem, less for a word of like meaning."""
        examiner = self._examiner(range(len(self._passages)))
        return examiner.matcher.by_sentence(word.text.lower(), word.stem) if examiner else np.zeros(0)

    def judge(self, claims: Sequence[Claim]) -> AnswerSupport:
        """Takes all of an answer's claims, in order: each is judged in the light of the others."""
        answer = statements(claims, self._question.text)
        examiner = self._examiner(range(len(self._passages)))
        self._thorough = is_thorough(answer)
        self._judged = self._examine(examiner, answer) if examiner and answer else []
        verdicts = tuple(verdict for _, verdict in self._judged) or (NO_CONTEXT,) * len(claims)
        return AnswerSupport(verdicts, 1 - min((verdict.probability for verdict in verdicts), default=1))

    def judge_cited(self, claim_index: int, passage_indices: Collection[int]) -> Verdict:
        """Do these passages alone support that claim of the last `judge`?"""
        if not self._judged:
            return NO_CONTEXT
        found, verdict = self._judged[claim_index]
        if verdict.sources and set(verdict.sources) <= set(passage_indices):
            return verdict
        if (examiner := self._examiner(passage_indices)) is None:
            return NO_CONTEXT
        statement = found.alignment.statement
        if not self._thorough:
            if verdict.support is not Support.SUPPORTED:
                return replace(verdict, evidence=(), sources=())
            cited = examiner.overlap(statement, thorough=False)
            as_good = cited.features["cover"] >= _AS_GOOD_COVER * found.features["cover"]
            if (
                as_good
                and len(cited.unmatched) <= len(found.unmatched)
                and not (hides_from_words(cited) or reads_closely(cited, thorough=False))
            ):
                return with_evidence(verdict, cited, self._ids)
        return self._examine(examiner, [statement])[0][1]

    def _examiner(self, passage_indices: Collection[int]) -> Examiner | None:
        """None when those passages hold no words."""
        key = frozenset(passage_indices)
        if key not in self._examiners:
            members = [sentence for sentence in self.sentences if sentence.passage in key]
            self._examiners[key] = Examiner(Context(members), self._question, self._models) if members else None
        return self._examiners[key]

    def _examine(self, examiner: Examiner, answer: Sequence[Statement]) -> list[tuple[Overlap, Verdict]]:
        thorough = is_thorough(answer)
        overlaps = [examiner.overlap(statement, thorough) for statement in answer]
        risks = self._weights.risks(Wording.of(overlaps, self._models.embeddings))
        heard = [examiner.opinions(overlap, risk, thorough) for overlap, risk in zip(overlaps, risks, strict=True)]
        return [(own.evidence, verdict_of(own, self._weights.weigh(own, answer), self._ids)) for own in heard]
