"""OpenLLMetry, by Traceloop: its own keys for chains, and GenAI's, old or new, for model calls."""

from typing import Any

from groundwatch import Message
from groundwatch_collector import _shapes
from groundwatch_collector._json import as_object, parse
from groundwatch_collector.conventions import genai
from groundwatch_collector.spans import Span
from groundwatch_collector.steps import CUT, Kind, Step


def read(span: Span) -> Step | None:
    attributes = span.attributes
    if "traceloop.span.kind" in attributes and "gen_ai.request.model" not in attributes:
        step = _read_entity(span)
    elif attributes.get("llm.request.type") in ("chat", "completion") or _has_numbered_messages(span):
        step = _read_numbered_call(span)
    elif "traceloop.workflow.name" in attributes:
        step = genai.read(span) or Step(span, Kind.OTHER)
    else:
        return None
    step.session_id = attributes.get("traceloop.association.properties.session_id")
    step.user_id = attributes.get("traceloop.association.properties.user_id")
    return step


def _has_numbered_messages(span: Span) -> bool:
    return "gen_ai.prompt.0.content" in span.attributes or "gen_ai.completion.0.content" in span.attributes


def _read_entity(span: Span) -> Step:
    attributes = span.attributes
    sent, received = attributes.get("traceloop.entity.input"), attributes.get("traceloop.entity.output")
    name = str(attributes.get("traceloop.entity.name"))
    if attributes.get("gen_ai.operation.name") == "vector_db_retrieve" or name.endswith("Retriever"):
        return Step(span, Kind.RETRIEVAL, _inside(sent, "inputs"), received, documents=_shapes.documents(received))
    kind = Kind.TOOL if attributes["traceloop.span.kind"] == "tool" else Kind.CHAIN
    return Step(span, kind, _inside(sent, "inputs"), _inside(received, "outputs"))


def _inside(value: Any, key: str) -> Any:
    return as_object(value).get(key, value)


def _read_numbered_call(span: Span) -> Step:
    step = genai.read_call(span)
    sent = _shapes.indexed(span.attributes, "gen_ai.prompt.")
    received = _shapes.indexed(span.attributes, "gen_ai.completion.").get(0)
    step.prompt += [Message(_shapes.role_of(fields.get("role")), _content(fields)) for fields in sent.values()]
    if received is not None:
        step.answer = _content(received)
        step.tool_arguments = [value for key, value in received.items() if key.endswith(".arguments")]
        step.finish_reason = received.get("finish_reason")
    if span.dropped:
        step.prompt_ends = received is not None and 0 not in sent
    if span.dropped or any(message.content.endswith(CUT) for message in step.prompt):
        step.prompt_whole = False
    return step


def _content(fields: dict[str, Any]) -> str:
    """Content in several parts is written as JSON."""
    content = fields.get("content")
    is_parts = isinstance(content, str) and content.startswith('[{"type"')
    return _shapes.text_of(parse(content) if is_parts else content)
