"""OpenInference, the convention of Arize Phoenix."""

import re
from typing import Any

from groundwatch import Message
from groundwatch_collector import _shapes
from groundwatch_collector._json import as_object
from groundwatch_collector.spans import Span
from groundwatch_collector.steps import CUT, HIDDEN, Kind, Step

_KINDS = {
    "LLM": Kind.CALL,
    "RETRIEVER": Kind.RETRIEVAL,
    "RERANKER": Kind.RETRIEVAL,
    "TOOL": Kind.TOOL,
    "CHAIN": Kind.CHAIN,
    "AGENT": Kind.CHAIN,
    "PROMPT": Kind.CHAIN,
}
_SNAPSHOT_DATE = re.compile(r"-\d{4}-\d\d-\d\d$")


def read(span: Span) -> Step | None:
    attributes = span.attributes
    if (name := attributes.get("openinference.span.kind")) is None:
        # The kind is set last, so it can be the first loss to the attribute limit.
        if not span.dropped or not any(key.startswith(("llm.input_", "retrieval.documents.")) for key in attributes):
            return None
        name = "LLM" if any(key.startswith("llm.input_") for key in attributes) else "RETRIEVER"
    kind = _KINDS.get(str(name).upper(), Kind.OTHER)
    step = Step(span, kind, attributes.get("input.value"), attributes.get("output.value"))
    step.hidden = HIDDEN in attributes.values()
    step.variables = as_object(attributes.get("llm.prompt_template.variables"))
    if kind is Kind.CALL:
        _read_call(step, attributes)
        if _only_bookkeeping(step):
            step.kind = Kind.OTHER
    elif kind is Kind.RETRIEVAL:
        _read_retrieval(step, attributes)
        step.reranks = name == "RERANKER"
    return step


def _read_retrieval(step: Step, attributes: dict[str, Any]) -> None:
    listed = _shapes.indexed(attributes, "retrieval.documents.") or _shapes.indexed(
        attributes, "reranker.output_documents."
    )
    step.documents = [
        _shapes.document({key.removeprefix("document."): value for key, value in fields.items()})
        for fields in listed.values()
    ] or _shapes.documents(step.output)
    step.config = {
        "top_k": as_object(step.input).get("top_k") if "reranker.top_k" not in attributes else None,
        "reranker": attributes.get("reranker.model_name"),
        "reranker_top_k": attributes.get("reranker.top_k"),
    }


def _read_call(step: Step, attributes: dict[str, Any]) -> None:
    sent = _shapes.indexed(attributes, "llm.input_messages.")
    received = next(iter(_shapes.indexed(attributes, "llm.output_messages.").values()), None)
    step.prompt = [
        Message(_shapes.role_of(fields.get("message.role"), "user" if index else "system"), _content(fields))
        for index, fields in sent.items()
    ]
    if received is not None:
        step.answer = _content(received)
        step.tool_arguments = [value for key, value in received.items() if key.endswith(".function.arguments")]
    elif not step.hidden:
        step.answer = _completion(attributes, step.output)
    if not sent:
        step.prompt = _plain_prompt(attributes, step.input)
    if step.span.dropped:
        step.prompt_whole = False
        step.prompt_ends = bool(received and "message.role" in received and sent and 0 not in sent)
    elif any(message.content.endswith(CUT) for message in step.prompt):
        step.prompt_whole = False
    step.finish_reason = attributes.get("llm.finish_reason")
    if step.finish_reason is None and isinstance(step.output, str) and "'finish_reason': 'length'" in step.output:
        step.finish_reason = "length"  # Haystack prints it inside the reply.
    step.input_tokens = attributes.get("llm.token_count.prompt")
    step.output_tokens = attributes.get("llm.token_count.completion")
    step.config = {"model": _model(step.span), "prompt_version": attributes.get("llm.prompt_template.version")}


def _only_bookkeeping(step: Step) -> bool:
    """LlamaIndex gives the kind LLM to methods that prepare a call or save its reply. They have only JSON arguments."""
    asked_nothing = not (step.prompt or step.variables or step.span.dropped or step.span.failed)
    if step.hidden:
        return step.config["model"] is None and step.output is None
    return asked_nothing and step.answer is None and step.input_tokens is None and bool(as_object(step.input))


def _content(fields: dict[str, Any]) -> str:
    if "message.content" in fields:
        return _shapes.text_of(fields["message.content"])
    parts = _shapes.indexed(fields, "message.contents.").values()
    return _shapes.text_of([part.get("message_content.text") for part in parts])


def _plain_prompt(attributes: dict[str, Any], sent: Any) -> list[Message]:
    prompts = attributes.get("llm.prompts") or attributes.get("llm.prompts.0.prompt.text")
    text = _shapes.text_of(prompts) or (sent if isinstance(sent, str) and not sent.startswith("{") else "")
    return _shapes.messages(sent) or [Message("user", text)] * bool(text)


def _completion(attributes: dict[str, Any], received: Any) -> str | None:
    choice = attributes.get("llm.choices.0.completion.text")
    return choice if isinstance(choice, str) else _shapes.answer_in(received)


def _model(span: Span) -> Any:
    """The name that was asked for. `llm.model_name` is the dated one from the response in most integrations."""
    attributes = span.attributes
    requested = _shapes.first(as_object(attributes.get("llm.invocation_parameters")), "model", "model_name")
    if requested := requested or as_object(attributes.get("metadata")).get("ls_model_name"):
        return requested
    name = attributes.get("llm.model_name")
    # A long chat that lost its parameters must not look like a change of model.
    return _SNAPSHOT_DATE.sub("", name) if span.dropped and isinstance(name, str) else name
