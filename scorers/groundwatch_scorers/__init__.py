"""A `Trace` in, a `Score` out. Importing this package is cheap: the models' libraries load with the first `Scorer`."""

from importlib import import_module
from typing import TYPE_CHECKING

from groundwatch_scorers.errors import ModelUnavailable
from groundwatch_scorers.options import DEFAULT_THRESHOLDS, JudgeOptions, LlmJudgeOptions
from groundwatch_scorers.score import Score, ScoredClaim

if TYPE_CHECKING:
    from groundwatch_scorers.answer import extract_claims
    from groundwatch_scorers.scorer import Scorer

__all__ = [
    "DEFAULT_THRESHOLDS",
    "JudgeOptions",
    "LlmJudgeOptions",
    "ModelUnavailable",
    "Score",
    "ScoredClaim",
    "Scorer",
    "extract_claims",
]

_DEFERRED = {"extract_claims": "answer", "Scorer": "scorer"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _DEFERRED:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_DEFERRED[name]}"), name)
