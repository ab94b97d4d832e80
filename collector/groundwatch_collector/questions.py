"""A question read from spans, ready to be stored."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from enum import IntEnum
from typing import Any

from groundwatch import Trace
from groundwatch_collector._shapes import first
from groundwatch_collector.limits import Limits
from groundwatch_collector.reasons import Reason
from groundwatch_collector.spans import Span

_CONFIG = "groundwatch.config."


class Source(IntEnum):
    """Where two describe the same question, the higher wins. The numbers are stored."""

    LONE_CALL = 0
    """A model call in a trace of its own, which a second instrumentation often repeats."""
    FRAMEWORK = 1
    SDK = 2


@dataclass(frozen=True)
class Origin:
    source: Source
    span_id: str
    """The span that gave the answer. It tells apart the questions of one OpenTelemetry trace."""
    start: float
    """Seconds since the epoch, as is `end`."""
    end: float


@dataclass(frozen=True)
class Question:
    trace: Trace
    """If it is unscorable, whatever could be recovered."""
    origin: Origin
    reason: Reason | None = None
    detail: str | None = None


def is_read_from_resource(key: str) -> bool:
    return key.startswith((_CONFIG, "service.name", "service.version", "deployment.environment"))


def common_fields(trace_id: str, spans: list[Span], origin: Origin) -> dict[str, Any]:
    """The fields of a Trace that every convention has in the same place. Earlier spans have the last word."""
    resource = spans[0].resource
    config: dict[str, Any] = {}
    if release := resource.get("service.version") or spans[0].attributes.get("langfuse.release"):
        config["release"] = release
    for span in reversed(spans):
        if span.resource is not resource and span.resource != resource:
            config |= _announced(span.resource)
    config |= _announced(resource)
    for span in reversed(spans):
        config |= _announced(span.attributes)
    environment = first(resource, "deployment.environment.name", "deployment.environment")
    return {
        "id": trace_id,
        "service": str(resource.get("service.name") or Trace.service),
        "environment": str(environment or spans[0].attributes.get("langfuse.environment") or Trace.environment),
        "config": config,
        "time": datetime.fromtimestamp(origin.start, UTC) if origin.start else None,
        "latency_ms": min(round((origin.end - origin.start) * 1000, 2), 2**31 - 1) if origin.start else None,
    }


def _announced(attributes: dict[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(_CONFIG): value for key, value in attributes.items() if key.startswith(_CONFIG)}


def within(limits: Limits, question: Question) -> Question:
    """The question itself, or what is left of one that is too large."""
    trace = question.trace
    passages = trace.context or ()
    chars = len(trace.query) + len(trace.answer)
    chars += sum(len(passage.text) for passage in passages) + sum(len(message.content) for message in trace.history)
    if len(passages) > limits.max_passages:
        detail = f"it has {len(passages):,} passages, and the limit is {limits.max_passages:,}"
    elif chars > limits.max_text_chars:
        detail = f"it has {chars:,} characters of text, and the limit is {limits.max_text_chars:,}"
    else:
        return question
    emptied = replace(trace, query="", answer="", context=None, citations=(), history=())
    return Question(emptied, question.origin, Reason.TOO_LARGE, detail)
