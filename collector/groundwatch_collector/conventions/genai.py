"""OpenTelemetry's GenAI conventions."""

from groundwatch import Message
from groundwatch_collector import _shapes
from groundwatch_collector._json import as_object, is_broken, parse
from groundwatch_collector.spans import Span
from groundwatch_collector.steps import CUT, HIDDEN, Kind, Step

_KINDS = {
    "chat": Kind.CALL,
    "text_completion": Kind.CALL,
    "generate_content": Kind.CALL,
    "retrieval": Kind.RETRIEVAL,
    "execute_tool": Kind.TOOL,
    "invoke_agent": Kind.CHAIN,
    "invoke_workflow": Kind.CHAIN,
}
_VARIABLE = "gen_ai.prompt.variable."


def read(span: Span) -> Step | None:
    attributes = span.attributes
    operation = attributes.get("gen_ai.operation.name")
    kind = Kind.CALL if operation is None and "gen_ai.input.messages" in attributes else _KINDS.get(str(operation))
    if kind is None:
        return None
    if kind is Kind.CALL:
        return read_call(span)
    if kind is not Kind.RETRIEVAL:
        return Step(span, kind, attributes.get("gen_ai.input.messages"), attributes.get("gen_ai.output.messages"))
    found = attributes.get("gen_ai.retrieval.documents")
    return Step(
        span,
        kind,
        input=attributes.get("gen_ai.retrieval.query.text"),
        output=found,
        documents=_shapes.documents(found),
        config={
            "top_k": _shapes.first(attributes, "gen_ai.retrieval.top_k", "gen_ai.request.top_k"),
            "data_source": attributes.get("gen_ai.data_source.id"),
        },
    )


def read_call(span: Span) -> Step:
    attributes = span.attributes
    system, sent = attributes.get("gen_ai.system_instructions"), attributes.get("gen_ai.input.messages")
    received = attributes.get("gen_ai.output.messages")
    step = Step(
        span,
        Kind.CALL,
        prompt=_shapes.messages(sent),
        prompt_ends=not is_broken(sent),
        variables={
            key.removeprefix(_VARIABLE): value for key, value in attributes.items() if key.startswith(_VARIABLE)
        },
        input_tokens=_shapes.first(attributes, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
        output_tokens=_shapes.first(attributes, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        config={
            "model": _shapes.first(attributes, "gen_ai.request.model", "gen_ai.response.model"),
            "prompt": attributes.get("gen_ai.prompt.name"),
            "prompt_version": attributes.get("gen_ai.prompt.version"),
        },
    )
    step.prompt_whole = step.prompt_ends and not is_broken(system)
    if not is_broken(system) and (instructions := _shapes.text_of(parse(system))):
        step.prompt.insert(0, Message("system", instructions))
    if is_broken(received):
        step.answer = CUT
    elif isinstance(choices := parse(received), list) and choices:
        choice = {"role": "assistant"} | as_object(choices[0])
        step.answer, step.tool_arguments = _shapes.reply(choice)
        step.finish_reason = choice.get("finish_reason")
    if isinstance(reasons := attributes.get("gen_ai.response.finish_reasons"), list) and reasons:
        step.finish_reason = reasons[0]
    # OpenInference masks these attributes too when it writes them.
    step.hidden = HIDDEN in (system, sent, received, step.answer, *(item.content for item in step.prompt))
    return step
