"""Examples with their evidence found, as the judge would find it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from groundwatch_scorers.models import Models
from groundwatch_scorers.support._context import Context, read_sentences
from groundwatch_scorers.support._examiner import Examiner
from groundwatch_scorers.support._gate import is_thorough
from groundwatch_scorers.support._overlap import Overlap, Question
from groundwatch_scorers.support._statement import Statement, statements
from training.support.example import Example


@dataclass(frozen=True)
class Case:
    example: Example
    examiner: Examiner
    answer: list[Statement]
    overlaps: list[Overlap]
    wrong_words: list[np.ndarray]
    """For each claim, which of its words lie in a span that people marked."""


def examine(examples: Iterable[Example], models: Models) -> list[Case]:
    cases = []
    for example in examples:
        question, sentences = Question.of(example.query), read_sentences(example.passages)
        if sentences and example.claims:
            examiner = Examiner(Context(sentences), question, models)
            answer = statements(example.claims, question.text)
            overlaps = [examiner.overlap(statement, is_thorough(answer)) for statement in answer]
            cases.append(Case(example, examiner, answer, overlaps, list(_marked(example, answer))))
    return cases


def _marked(example: Example, answer: Sequence[Statement]) -> Iterator[np.ndarray]:
    """A claim's text is tidied, so each word is looked for in the answer."""
    for claim, statement in zip(example.claims, answer, strict=True):
        position, marked = claim.span[0], []
        for word in statement.words:
            position = max(position, example.answer.find(word.text, position, min(position + 60, claim.span[1])))
            marked.append(any(start <= position < end for start, end in example.wrong_spans))
        yield np.array(marked, np.float32)
