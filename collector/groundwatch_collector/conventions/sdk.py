"""Our own SDK, whose one span is a whole question."""

from dataclasses import replace
from typing import Any

from groundwatch import InvalidTrace, Trace
from groundwatch.wire import TRACE_ATTRIBUTE
from groundwatch_collector import answers
from groundwatch_collector._json import is_broken, parse
from groundwatch_collector.questions import Origin, Question, Source, common_fields
from groundwatch_collector.reasons import Reason, Unscorable
from groundwatch_collector.spans import Span

# What an unscorable trace keeps, so that `forget` finds it and it is counted under its variant.
_IDENTIFYING = ("query", "session_id", "user_id", "config")


def wrote(span: Span) -> bool:
    return TRACE_ATTRIBUTE in span.attributes


def read(trace_id: str, span: Span) -> Question:
    origin = Origin(Source.SDK, span.id, span.start / 1e9, span.end / 1e9)
    common = common_fields(trace_id, [span], origin)
    data: dict[str, Any] = {}
    try:
        data = _recorded(span)
        trace = _trace(data, common)
    except Unscorable as problem:
        return Question(_salvaged(data, common), origin, problem.reason, str(problem))
    if data.get("answer") is None:
        if span.failed:
            return Question(trace, origin, Reason.REQUEST_FAILED, "the chatbot raised an error before it answered")
        return Question(trace, origin, Reason.INCOMPLETE, "the request ended without a call of trace.answer()")
    if trace.context is None:
        detail = f"trace.context() was not called; the keys are {', '.join(list(data)[:20])}"
        return Question(trace, origin, Reason.CONTEXT_NOT_CAPTURED, detail)
    return Question(trace, origin)


def _recorded(span: Span) -> dict[str, Any]:
    if span.refused and not span.attributes[TRACE_ATTRIBUTE]:
        raise Unscorable(Reason.TOO_LARGE, span.refused)
    sent = span.attributes[TRACE_ATTRIBUTE]
    if isinstance(data := parse(sent), dict):
        return data
    if is_broken(sent):
        raise Unscorable(Reason.TRUNCATED, f"{TRACE_ATTRIBUTE} was cut short on its way")
    raise Unscorable(Reason.MALFORMED, f"{TRACE_ATTRIBUTE} should hold a JSON object")


def _trace(data: dict[str, Any], common: dict[str, Any]) -> Trace:
    try:
        trace = Trace.from_dict(data if data.get("answer") is not None else data | {"answer": ""})
    except InvalidTrace as error:
        unknown_key = 'has no "text"' in str(error)
        raise Unscorable(Reason.CONTEXT_NOT_CAPTURED if unknown_key else Reason.MALFORMED, str(error)) from None
    stated = {name: getattr(trace, name) for name in ("time", "latency_ms", "service", "environment") if data.get(name)}
    return answers.unwrap(replace(trace, **common | stated | {"config": common["config"] | dict(trace.config)}))


def _salvaged(data: dict[str, Any], common: dict[str, Any]) -> Trace:
    readable = {}
    for name in (*_IDENTIFYING, "answer"):
        try:
            _trace({name: data.get(name)}, common)
        except Unscorable:
            continue
        readable[name] = data.get(name)
    return _trace(readable, common)
