"""Assertions for pytest. A failure shows the claim and its evidence."""

import io
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

from rich.console import Console, RenderableType

from groundwatch import Trace
from groundwatch.checks import Check
from groundwatch_scorers.golden import Question
from groundwatch_scorers.score import Score
from groundwatch_server.files import as_trace
from groundwatch_server.golden.bots import python_bot
from groundwatch_server.golden.file import read_golden
from groundwatch_server.golden.run import Result, Verdict
from groundwatch_server.golden.runner import ask_all, grade_all
from groundwatch_server.golden.views import result_view
from groundwatch_server.scoring import default_scorer
from groundwatch_server.terminal import trace_view

__all__ = ["assert_grounded", "assert_passes", "golden_questions"]


def assert_grounded(trace: Trace | Mapping[str, Any], *, ignore: Collection[str] = ()) -> Score:
    """Passes when the trace can be scored and fails none of the six checks but those to `ignore`."""
    __tracebackhide__ = True
    ignored, checked = {Check(name) for name in ignore}, as_trace(trace)
    score = default_scorer().score(checked)
    if not score.scored or set(score.failures) - ignored:
        raise AssertionError(_as_text(trace_view(checked, score, checked.id or "The answer")))
    return score


def golden_questions(path: str | Path, encoding: str = "utf-8") -> list[Question]:
    """For `pytest.mark.parametrize`, with `ids=lambda question: question.id`."""
    return read_golden(Path(path), encoding)


def assert_passes(question: Question, bot: Callable[..., Any], *, repeats: int = 1) -> Result:
    """Asks every phrasing, as `groundwatch eval --bot` does."""
    __tracebackhide__ = True
    answers = ask_all([question], python_bot(bot, {}), repeats=repeats, concurrency=1)
    (result,) = grade_all([question], answers, default_scorer(), k=5)
    if result.verdict is not Verdict.PASS or result.judge_failed:
        raise AssertionError(_as_text(result_view(result)))
    return result


def _as_text(view: RenderableType) -> str:
    text = io.StringIO()
    Console(file=text, width=1000, color_system=None).print(view)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())
