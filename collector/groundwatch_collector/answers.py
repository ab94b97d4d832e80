"""Answers that the model wrote as JSON."""

import re
from dataclasses import replace
from typing import Any

from groundwatch import AnswerStatus, Citation, Trace
from groundwatch.wire import CITATION_KEYS
from groundwatch_collector._json import as_object, dump
from groundwatch_collector._shapes import first

_FENCE = re.compile(r"\A```(?:json)?\s*|```\Z", re.IGNORECASE)


def structured(answer: Any) -> dict[str, Any]:
    """The JSON object that an answer consists of, fenced or bare; empty if it is prose."""
    return as_object(_FENCE.sub("", answer.strip()) if isinstance(answer, str) else answer)


def unwrap(trace: Trace) -> Trace:
    """Opens an answer like `{"answer": ..., "citations": [...], "answer_status": ...}`; others pass unchanged."""
    data = structured(trace.answer)
    if "answer" not in data:
        return trace
    cited = data.get("citations")
    return replace(
        trace,
        answer=_text(data["answer"]) or "",
        citations=trace.citations or tuple(map(_citation, filter(_text, cited) if isinstance(cited, list) else ())),
        answer_status=trace.answer_status or _status(data),
        missing_information=trace.missing_information or _text(data.get("missing_information")),
        suggested_next_step=trace.suggested_next_step or _text(data.get("suggested_next_step")),
    )


def _status(data: dict[str, Any]) -> AnswerStatus | None:
    """A status that we don't know is left for the judge to infer."""
    declared = str(data.get("answer_status")).strip().lower()
    if declared in tuple(AnswerStatus):
        return AnswerStatus(declared)
    if isinstance(insufficient := data.get("insufficient_context"), bool):
        return AnswerStatus.INSUFFICIENT_CONTEXT if insufficient else AnswerStatus.ANSWERED
    return None


def _citation(data: Any) -> Citation:
    if not isinstance(data, dict):
        return Citation(source_id=_text(data))
    return Citation(*(_text(first(data, *keys)) for keys in CITATION_KEYS))


def _text(value: Any) -> str | None:
    if isinstance(value, list):
        return "\n".join(filter(None, map(_text, value))) or None
    return value if value is None or isinstance(value, str) else dump(value)
