"""Langfuse's observations."""

from typing import Any

from groundwatch import Message
from groundwatch_collector import _shapes
from groundwatch_collector._json import as_object, is_broken, parse
from groundwatch_collector.spans import Span
from groundwatch_collector.steps import CUT, Kind, Step

_KINDS = {
    "generation": Kind.CALL,
    "retriever": Kind.RETRIEVAL,
    "tool": Kind.TOOL,
    "chain": Kind.CHAIN,
    "agent": Kind.CHAIN,
    "span": Kind.CHAIN,
}


def read(span: Span) -> Step | None:
    attributes = span.attributes
    if (name := attributes.get("langfuse.observation.type")) is None:
        return None
    span.entry |= attributes.get("langfuse.internal.is_app_root") is True
    span.failed |= attributes.get("langfuse.observation.level") == "ERROR"
    step = Step(
        span,
        _KINDS.get(str(name), Kind.OTHER),
        input=_shapes.first(attributes, "langfuse.observation.input", "langfuse.trace.input"),
        output=_shapes.first(attributes, "langfuse.observation.output", "langfuse.trace.output"),
        session_id=attributes.get("langfuse.session.id"),
        user_id=attributes.get("langfuse.user.id"),
    )
    if step.kind is Kind.RETRIEVAL:
        step.documents = _shapes.documents(step.output)
    elif step.kind is Kind.CALL:
        _read_call(step, attributes)
    return step


def _read_call(step: Step, attributes: dict[str, Any]) -> None:
    if is_broken(step.input):
        step.prompt_whole = step.prompt_ends = False
    elif step.input:
        text = _shapes.text_of(parse(step.input))
        step.prompt = _messages(step.input) or [Message("user", text)] * bool(text)
        step.prompt_whole = not text.endswith(CUT)
    if is_broken(step.output):
        step.answer = CUT
    elif step.output is not None:
        step.answer, step.tool_arguments = _shapes.reply(step.output)
    usage = as_object(attributes.get("langfuse.observation.usage_details"))
    step.input_tokens = _shapes.first(usage, "input", "prompt_tokens", "input_tokens")
    step.output_tokens = _shapes.first(usage, "output", "completion_tokens", "output_tokens")
    # There is no finish reason, but an answer that used every token it was allowed was stopped.
    parameters = as_object(attributes.get("langfuse.observation.model.parameters"))
    allowed = _shapes.first(parameters, "max_completion_tokens", "max_tokens")
    if allowed is not None and allowed == step.output_tokens:
        step.finish_reason = "length"
    requested = str(attributes.get("langfuse.observation.metadata.ls_model_name", "")).strip('"')
    step.config = {
        "model": requested or attributes.get("langfuse.observation.model.name"),
        "prompt": attributes.get("langfuse.observation.prompt.name"),
        "prompt_version": attributes.get("langfuse.observation.prompt.version"),
    }


def _messages(sent: Any) -> list[Message]:
    """`@observe` records a function's arguments, and the messages are one of them."""
    call = as_object(sent)
    return _shapes.messages(sent) or _shapes.messages(call.get("kwargs")) or _shapes.messages(call.get("args"))
