"""Spans as each instrumentation writes them, from one description of what a chatbot did."""

import base64
import json
import secrets
import time
from contextlib import contextmanager

from google.protobuf import json_format
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import SpanLimits, TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import NonRecordingSpan, SpanContext, StatusCode, TraceFlags, set_span_in_context

from groundwatch_collector.assembly import Assembler
from groundwatch_collector.collect import Collector
from groundwatch_collector.limits import Limits, Waits
from groundwatch_collector.redaction import Redactor

QUESTION = "How long can I borrow a book, and can I renew it?"
ANSWER = "You can borrow a book for three weeks [1]. You may renew it twice [2]."
DOCUMENTS = {
    "loans-1": "Books are lent for three weeks.",
    "loans-2": 'A loan can be renewed twice, unless the book is "on hold".\nRenew it at the desk or online.',
    "fines-1": "연체료는 하루에 100원이며, 최대 3,000원까지 부과됩니다.",
}
INSTRUCTIONS = "You answer for the library, which opens at nine. Cite the sources like [1]."
START_NANOSECONDS = int(time.time() - 3600) * 10**9
REDACTOR = Redactor(b"a key for tests")


def pick(*names):
    return {name: DOCUMENTS[name] for name in names}


def numbered(documents):
    return "\n\n".join(f"[{number}] {text}" for number, text in enumerate(documents.values(), 1))


def prompt(documents=DOCUMENTS, question=QUESTION, history=()):
    return [("system", f"{INSTRUCTIONS}\n\nSources:\n{numbered(documents)}"), *history, ("user", question)]


class Stack:
    """Records real SDK spans, so that the SDK's own limits apply. Each step takes ten milliseconds."""

    lists_text = lists_ids = True

    def __init__(self, resource=(), limits=None, trace_id=None, start=START_NANOSECONDS):
        self.exporter = InMemorySpanExporter()
        provider = TracerProvider(
            resource=Resource({"service.name": "library-bot", **dict(resource)}),
            span_limits=limits or SpanLimits(),
            shutdown_on_exit=False,
        )
        provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.tracer = provider.get_tracer("tests")
        self.now = start
        self.parents = []
        if trace_id:
            remote = SpanContext(int(trace_id, 16), secrets.randbits(63) + 1, True, TraceFlags(TraceFlags.SAMPLED))
            self.parents.append(NonRecordingSpan(remote))

    @contextmanager
    def span(self, attributes=(), failed=False):
        context = set_span_in_context(self.parents[-1]) if self.parents else None
        self.now += 10**7
        span = self.tracer.start_span("step", context, start_time=self.now)
        self.parents.append(span)
        yield span
        self.parents.pop()
        span.set_attributes({key: value for key, value in dict(attributes).items() if value is not None})
        if failed:
            span.set_status(StatusCode.ERROR)
        self.now += 10**7
        span.end(self.now)

    def chain(self, question=QUESTION, answer=ANSWER, failed=False):
        return self.span(self.chain_attributes(question, answer), failed)

    def searching(self, documents=DOCUMENTS, query=QUESTION):
        return self.span(self.search_attributes(query, documents))

    def search(self, documents=DOCUMENTS, query=QUESTION):
        with self.searching(documents, query):
            pass

    def call(self, messages=None, answer=ANSWER, arguments=None, finish="stop", failed=False, extra=()):
        attributes = self.call_attributes(prompt() if messages is None else messages, answer, arguments, finish)
        with self.span(attributes | dict(extra), failed):
            pass

    def ask(self, question=QUESTION, documents=DOCUMENTS, answer=ANSWER, history=(), **call):
        with self.chain(question, answer):
            self.search(documents, question)
            self.call(prompt(documents, question, history), answer, **call)
        return self

    @property
    def spans(self):
        return list(self.exporter.get_finished_spans())

    @property
    def trace_id(self):
        return f"{self.spans[0].context.trace_id:032x}"

    def request(self):
        return encode_spans(self.spans)


class OpenInference(Stack):
    def chain_attributes(self, question, answer):
        return {"input.value": question, "output.value": answer, "openinference.span.kind": "CHAIN"}

    def search_attributes(self, query, documents):
        attributes = {"input.value": query, "output.value": None if documents else '{"documents": []}'}
        for number, (name, text) in enumerate(documents.items()):
            attributes[f"retrieval.documents.{number}.document.id"] = name
            attributes[f"retrieval.documents.{number}.document.content"] = text
        return attributes | {"openinference.span.kind": "RETRIEVER"}

    def call_attributes(self, messages, answer, arguments, finish):
        attributes = {"openinference.span.kind": "LLM", "llm.model_name": "small-2026-05-01"}
        for number, (role, content) in enumerate(messages):
            attributes[f"llm.input_messages.{number}.message.role"] = role
            attributes[f"llm.input_messages.{number}.message.content"] = content
        return attributes | {
            "llm.output_messages.0.message.role": "assistant",
            "llm.output_messages.0.message.content": answer,
            "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": arguments
            and json.dumps(arguments),
            "llm.invocation_parameters": json.dumps({"model": "small"}),
            "llm.token_count.prompt": 100,
            "llm.token_count.completion": 20,
            "llm.finish_reason": finish,
        }


class GenAI(Stack):
    lists_text = False

    def chain_attributes(self, question, answer):
        sent = [_parts("user", json.dumps({"question": question}))]
        return {"gen_ai.operation.name": "invoke_workflow", "gen_ai.input.messages": json.dumps(sent)}

    def search_attributes(self, query, documents):
        return {
            "gen_ai.operation.name": "retrieval",
            "gen_ai.retrieval.query.text": query,
            "gen_ai.retrieval.documents": json.dumps([{"id": name, "score": None} for name in documents]),
        }

    def call_attributes(self, messages, answer, arguments, finish):
        reply = _parts("assistant", answer) | {"finish_reason": finish}
        reply["parts"] += [{"type": "tool_call", "name": "search", "arguments": arguments}] * bool(arguments)
        return {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": "small",
            "gen_ai.response.model": "small-2026-05-01",
            "gen_ai.usage.input_tokens": 100,
            "gen_ai.usage.output_tokens": 20,
            "gen_ai.input.messages": json.dumps([_parts(*message) for message in messages]),
            "gen_ai.output.messages": json.dumps([reply]),
        }


class OpenLLMetry(GenAI):
    lists_text, lists_ids = True, False

    def chain_attributes(self, question, answer):
        return {
            "traceloop.span.kind": "workflow",
            "gen_ai.operation.name": "invoke_agent",
            "traceloop.entity.input": json.dumps({"inputs": {"question": question}, "kwargs": {"name": "Chain"}}),
            "traceloop.entity.output": json.dumps({"outputs": answer, "kwargs": {}}),
        }

    def search_attributes(self, query, documents):
        found = [{"page_content": text, "metadata": {}} for text in documents.values()]
        return {
            "traceloop.span.kind": "task",
            "gen_ai.operation.name": "vector_db_retrieve",
            "traceloop.entity.input": json.dumps({"query": query, "tags": []}),
            "traceloop.entity.output": json.dumps({"documents": found, "count": len(found)}),
        }

    def call_attributes(self, messages, answer, arguments, finish):
        system = [{"type": "text", "content": content} for role, content in messages if role == "system"]
        others = [message for message in messages if message[0] != "system"]
        return super().call_attributes(others, answer, arguments, finish) | {
            "traceloop.workflow.name": "Chain",
            "gen_ai.system_instructions": json.dumps(system),
        }


class OldOpenLLMetry(OpenLLMetry):
    def call_attributes(self, messages, answer, arguments, finish):
        attributes = {"llm.request.type": "chat", "gen_ai.request.model": "small"}
        for number, (role, content) in enumerate(messages):
            attributes |= {f"gen_ai.prompt.{number}.role": role, f"gen_ai.prompt.{number}.content": content}
        return attributes | {
            "gen_ai.completion.0.role": "assistant",
            "gen_ai.completion.0.content": answer,
            "gen_ai.completion.0.finish_reason": finish,
            "gen_ai.completion.0.tool_calls.0.arguments": arguments and json.dumps(arguments),
            "gen_ai.usage.prompt_tokens": 100,
            "gen_ai.usage.completion_tokens": 20,
        }


class Langfuse(Stack):
    def chain_attributes(self, question, answer):
        return _observation("chain", json.dumps({"args": [question], "kwargs": {}}), answer)

    def search_attributes(self, query, documents):
        return _observation(
            "retriever", query, json.dumps([{"id": n, "content": text} for n, text in documents.items()])
        )

    def call_attributes(self, messages, answer, arguments, finish):
        sent = [{"role": role, "content": content} for role, content in messages]
        reply = {"role": "assistant", "content": answer, "tool_calls": [{"args": arguments}] * bool(arguments)}
        return _observation("generation", json.dumps(sent), json.dumps(reply)) | {
            "langfuse.observation.metadata.ls_model_name": '"small"',
            "langfuse.observation.model.name": "small-2026-05-01",
            "langfuse.observation.model.parameters": json.dumps({"max_tokens": 20 if finish == "length" else 256}),
            "langfuse.observation.usage_details": json.dumps({"input": 100, "output": 20}),
        }


STACKS = [OpenInference, GenAI, OpenLLMetry, OldOpenLLMetry, Langfuse]


def _parts(role, content):
    part = (
        {"type": "tool_call_response", "response": content} if role == "tool" else {"type": "text", "content": content}
    )
    return {"role": role, "parts": [part] if content else []}


def _observation(kind, sent, received):
    return {
        "langfuse.observation.type": kind,
        "langfuse.observation.input": sent,
        "langfuse.observation.output": received,
    }


def as_json(request):
    """As OTLP has it, with ids in hex and enums as numbers."""
    data = json_format.MessageToDict(request, use_integers_for_enums=True)
    for span in data["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        for key in span.keys() & {"traceId", "spanId", "parentSpanId"}:
            span[key] = base64.b64decode(span[key]).hex().upper()
        span["startTimeUnixNano"] = int(span["startTimeUnixNano"])
        span["aFieldFromTheFuture"] = 1
    return json.dumps(data).encode()


def records(spans, limits=None):
    return Collector(REDACTOR, limits or Limits()).collect(encode_spans(spans)).records


def questions(stack, limits=None):
    """All that the spans come to, however long that takes."""
    assembler = Assembler(limits or Limits(), Waits())
    closed = [item for key, record in records(stack.spans, limits) for item in assembler.add(key, record, 0, 0)]
    return [question for item in [*closed, *assembler.advance(Waits.incomplete)] for question in item.questions]


def only_question(stack, limits=None):
    (question,) = questions(stack, limits)
    return question


def assert_read(question, documents=DOCUMENTS, query=QUESTION, answer=ANSWER):
    assert (question.reason, question.detail) == (None, None)
    assert (question.trace.query, question.trace.answer) == (query, answer)
    assert [passage.text for passage in question.trace.context] == list(documents.values())
