"""What one answer to a golden question comes to."""

from enum import StrEnum
from typing import Literal

from groundwatch_scorers.golden.question import FailureCode, Value
from groundwatch_scorers.score import Score


class Metric(StrEnum):
    """Each runs from 0 to 1."""

    RECALL = "recall_at_k"
    PRECISION = "precision_at_k"
    HIT = "hit_at_k"
    CONTEXT_PRECISION = "context_precision"
    CONTEXT_RECALL = "context_recall"
    CONTEXT_UTILISATION = "context_utilisation"
    CONTEXT_RELEVANCE = "context_relevance"

    CORRECTNESS = "correctness"
    FAITHFULNESS = "faithfulness"
    COMPLETENESS = "completeness"
    ANSWER_RELEVANCE = "answer_relevance"
    CORRECT_ABSTENTION = "correct_abstention"
    OVER_REFUSAL = "over_refusal_rate"

    PASS_RATE = "pass_rate"
    REPEAT_PASS_RATE = "repeat_pass_rate"
    REPHRASING_PASS_RATE = "rephrasing_pass_rate"


class Fact(Value):
    text: str
    kind: Literal["required", "forbidden", "outdated"]
    stated: bool
    contradicted: bool = False
    in_context: bool | None = None
    """For a required fact, when the context was captured."""


class Failure(Value):
    code: FailureCode
    detail: str


class Grade(Value):
    score: Score
    metrics: dict[Metric, float]
    """A metric that lacks its input is absent, never zero."""
    facts: tuple[Fact, ...] = ()
    failures: tuple[Failure, ...] = ()
    passed: bool | None = None
    """None when nothing could be checked."""
