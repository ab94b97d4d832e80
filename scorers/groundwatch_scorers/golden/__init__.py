"""What a reference answer adds to the production checks: retrieval metrics, facts and failure codes."""

from groundwatch_scorers.golden.grading import grade
from groundwatch_scorers.golden.question import Behaviour, FailureCode, GoldDocument, Question, Split
from groundwatch_scorers.golden.result import Fact, Failure, Grade, Metric

__all__ = [
    "Behaviour",
    "Fact",
    "Failure",
    "FailureCode",
    "GoldDocument",
    "Grade",
    "Metric",
    "Question",
    "Split",
    "grade",
]
