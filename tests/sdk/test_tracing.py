import asyncio
import json
import random
import subprocess
import sys
import textwrap
from datetime import date
from types import SimpleNamespace

import numpy as np
import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage
from opentelemetry import trace as otel
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.sdk.trace.sampling import ALWAYS_OFF

import groundwatch
from groundwatch import Citation, Message, Passage, Trace, _delivery
from groundwatch_collector.answers import unwrap
from tests.support.endpoint import Endpoint
from tests.support.server import environment, free_port


@pytest.fixture
def collector():
    with Endpoint() as endpoint:
        groundwatch.init(service="hr-bot", config={"model": "m1", "top_k": 4}, endpoint=endpoint.url)
        yield endpoint


def spans(endpoint):
    requests = [ExportTraceServiceRequest.FromString(body) for _, _, body in endpoint.accepted]
    return [s for r in requests for rs in r.resource_spans for scope in rs.scope_spans for s in scope.spans]


def sent(endpoint):
    assert groundwatch.flush()
    return [json.loads(span.attributes[0].value.string_value) for span in spans(endpoint)]


def ask(question="q", passages=("p",), answer="a", **options):
    with groundwatch.trace(question, **options) as trace:
        trace.context(passages)
        trace.answer(answer)
    return trace


def run_chatbot(code, endpoint):
    script = "import groundwatch, os\ngroundwatch.init('bot')\n" + textwrap.dedent(code)
    return subprocess.run([sys.executable, "-c", script], env=environment(endpoint=endpoint), timeout=60, check=True)


def test_everything_recorded_reads_back_as_a_trace(collector):
    history = [HumanMessage("안녕"), AIMessage("안녕하세요"), {"role": "system", "content": "Be brief."}]
    with groundwatch.trace("연차는?", session_id=7, user_id="u", history=history, config={"top_k": 1}) as trace:
        trace.context(
            [{"id": "L#1", "text": "15일", "updated_at": date(2026, 3, 1), "supersedes": ["L-25"], "url": "u"}]
        )
        trace.context(["두 번째"])
        trace.answer(
            "15일입니다.", citations=[{"claim": "15일", "source_id": "L", "chunk_id": 1}, 2], status="answered"
        )

    assert [Trace.from_dict(data) for data in sent(collector)] == [
        Trace(
            query="연차는?",
            answer="15일입니다.",
            context=(
                Passage("L#1", "15일", updated_at="2026-03-01", supersedes=("L-25",), metadata={"url": "u"}),
                Passage("2", "두 번째"),
            ),
            citations=(Citation("15일", "L", "1"), Citation(source_id="2")),
            answer_status="answered",
            config={"model": "m1", "top_k": 1},
            session_id="7",
            user_id="u",
            history=(Message("user", "안녕"), Message("assistant", "안녕하세요"), Message("system", "Be brief.")),
        )
    ]
    assert spans(collector)[0].trace_id.hex() == trace.id


@pytest.mark.parametrize(
    ("given", "read"),
    [
        (Document("t", id="d", metadata={"version": 2}), Passage("d", "t", version="2")),
        (Document("t", id="random", metadata={"id": "HR#1"}), Passage("HR#1", "t")),
        ((Document("t", id="d"), 0.9), Passage("d", "t")),
        (SimpleNamespace(node=SimpleNamespace(node_id="n", metadata={}, get_content=lambda: "t")), Passage("n", "t")),
        (Passage("p", "t", label="3", authority_level=2), Passage("p", "t", label="3", authority_level=2)),
        ({"id": 0, "content": "t", "vector": np.zeros(384)}, Passage("0", "t")),
        (
            {"text": "t", "score": np.float32(0.5), "x": float("nan")},
            Passage("1", "t", metadata={"score": 0.5, "x": None}),
        ),
        ({"text": "t", "authority_level": "high"}, Passage("1", "t", metadata={"authority_level": "high"})),
    ],
)
def test_passages_are_taken_by_their_shape(collector, given, read):
    ask(passages=[given])
    assert Trace.from_dict(sent(collector)[0]).context == (read,)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ({"input": "연차는?"}, {"input": "연차는?", "context": [Document("t")], "answer": "15일"}),
        ({"query": "연차는?"}, {"query": "연차는?", "result": "15일"}),
        (
            [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "연차는?"}],
            SimpleNamespace(choices=[SimpleNamespace(message=SimpleNamespace(content="15일"))]),
        ),
        ({"messages": [HumanMessage("연차는?")]}, AIMessage([{"type": "text", "text": "15일"}])),
        ("연차는?".encode(), ["15", "일"]),
    ],
)
def test_a_librarys_input_and_result_give_their_text(collector, question, answer):
    ask(question, answer=answer)
    trace = unwrap(Trace.from_dict(sent(collector)[0]))
    assert (trace.query, trace.answer) == ("연차는?", "15일")


def test_structured_output_keeps_its_citations_and_status(collector):
    cited = [SimpleNamespace(doc_id="L", quote="15일")]
    ask(answer=SimpleNamespace(answer="15일", citations=cited, insufficient_context=False))
    trace = unwrap(Trace.from_dict(sent(collector)[0]))
    assert (trace.citations, trace.answer_status) == ((Citation(source_id="L", support_span="15일"),), "answered")


def test_an_answer_that_is_no_text_is_not_judged_by_its_repr(collector, caplog):
    stream = (part for part in "ab")
    ask(answer=stream)
    assert "answer" not in sent(collector)[0]
    assert "no text in the generator" in caplog.text
    assert list(stream) == ["a", "b"]


def test_token_counts_are_kept_and_an_odd_one_costs_only_itself(collector):
    with groundwatch.trace("q") as trace:
        trace.answer("a", input_tokens=np.int64(120), output_tokens="unknown")
    read = Trace.from_dict(sent(collector)[0])
    assert (read.answer, read.input_tokens, read.output_tokens) == ("a", 120, None)


def test_a_cited_document_has_the_id_of_its_passage(collector):
    document = Document("t", id="random", metadata={"id": "HR#1"})
    with groundwatch.trace("q") as trace:
        trace.answer("a", citations=[document])
    assert sent(collector)[0]["citations"] == [{"source_id": "HR#1"}]


def test_history_may_be_pairs_and_config_an_object(collector):
    ask(history=[("system", "s"), ["q1", "a1"], ("q2", "a2", "sources")], config=SimpleNamespace(top_k=1))
    (data,) = sent(collector)
    assert [message["role"] for message in data["history"]] == ["system", "user", "assistant", "user", "assistant"]
    assert [message["content"] for message in data["history"]] == ["s", "q1", "a1", "q2", "a2"]
    assert data["config"] == {"model": "m1", "top_k": 1}


def test_a_passage_of_unknown_shape_is_sent_as_its_keys_alone(collector):
    ask(passages=[{"body": "private"}])
    assert sent(collector)[0]["context"] == [{"body": None}]


def test_an_empty_context_is_not_a_missing_one(collector):
    def breaks_halfway():
        yield "first"
        raise OSError

    for passages in ([], None, breaks_halfway()):
        ask(passages=passages)
    assert [data.get("context") for data in sent(collector)] == [[], None, None]


def test_a_hundred_passages_survive_the_applications_limits(monkeypatch):
    monkeypatch.setenv("OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT", "10")
    monkeypatch.setenv("OTEL_ATTRIBUTE_COUNT_LIMIT", "0")
    monkeypatch.setenv("OTEL_TRACES_SAMPLER", "always_off")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-api-key=theirs")
    passages = [{"id": f"p{n}", "text": "x" * 500, "version": "1"} for n in range(100)]
    with Endpoint() as endpoint:
        groundwatch.init("bot", endpoint=f"{endpoint.url}/", token="ours")
        ask(passages=passages)
        assert sent(endpoint)[0]["context"] == passages
    path, headers, _ = endpoint.accepted[0]
    assert (path, headers["Authorization"], headers["x-api-key"]) == ("/v1/traces", "Bearer ours", None)


def test_the_applications_tracing_is_untouched_but_shares_its_trace_id(collector):
    exported = InMemorySpanExporter()
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exported))
    tracer = provider.get_tracer("app")
    with tracer.start_as_current_span("request") as request, groundwatch.trace("secret") as trace:
        assert otel.get_current_span() is request
        tracer.start_span("child").end()
        trace.answer("secret")

    child, root = exported.get_finished_spans()
    assert child.parent.span_id == root.context.span_id
    assert "secret" not in child.to_json() + root.to_json()
    assert trace.id == f"{root.context.trace_id:032x}"


def test_a_request_that_the_application_did_not_sample_is_still_sent(collector):
    with TracerProvider(sampler=ALWAYS_OFF).get_tracer("app").start_as_current_span("request"):
        ask()
    assert len(sent(collector)) == 1


def test_seeding_random_does_not_repeat_ids(collector):
    random.seed(0)
    first = ask().id
    random.seed(0)
    assert ask().id != first


def test_interleaved_async_streams_keep_their_own_text(collector):
    async def stream(n):
        async with groundwatch.trace(f"q{n}") as trace:
            trace.context([f"p{n}"])
            for part in ("a", str(n)):
                await asyncio.sleep(0)
                yield part
            trace.answer(f"a{n}")

    async def read(n):
        return [part async for part in stream(n)]

    async def main():
        await asyncio.gather(*map(read, range(5)))

    asyncio.run(main())
    got = sorted((data["query"], *data["context"], data["answer"]) for data in sent(collector))
    assert got == [(f"q{n}", f"p{n}", f"a{n}") for n in range(5)]


def test_an_abandoned_stream_has_no_answer_and_only_a_failure_is_an_error(collector):
    def stream():
        with groundwatch.trace("left") as trace:
            yield "a"
            trace.answer("ab")

    left = stream()
    next(left)
    left.close()
    with pytest.raises(KeyError), groundwatch.trace("failed"):
        raise KeyError("the chatbot's own")

    assert ["answer" in data for data in sent(collector)] == [False, False]
    assert [(span.status.code, span.status.message) for span in spans(collector)] == [(0, ""), (2, "KeyError")]


def test_nothing_raises_into_the_chatbot(collector):
    class Hostile:
        def __getattr__(self, name):
            raise RuntimeError

    loop = {}
    loop["self"] = loop
    ask(Hostile(), [Hostile()], Hostile(), config=3)
    with groundwatch.trace("half an emoji \ud83d", config=loop) as trace:
        trace.context(5)
        trace.answer("a", status="fine")
    assert [(data["query"], data["answer_status"]) for data in sent(collector)] == [("half an emoji ?", None)]

    groundwatch.init("bot", endpoint="ftp://nowhere")
    ask()
    assert not groundwatch.flush()


def test_traces_wait_in_memory_until_the_collector_is_back():
    port = free_port()
    groundwatch.init("bot", endpoint=f"127.0.0.1:{port}")
    ids = [ask().id for _ in range(3000)]
    assert not groundwatch.flush(timeout_seconds=0.1)
    with Endpoint(port, statuses=[503, 429]) as endpoint:
        assert groundwatch.flush(timeout_seconds=60)
    assert [span.trace_id.hex() for span in spans(endpoint)] == ids


def test_flush_is_false_after_a_refusal_or_a_full_queue(collector, monkeypatch, caplog):
    collector.statuses.append(401)
    ask()
    assert not groundwatch.flush()
    assert "GROUNDWATCH_SEND_TOKEN" in caplog.text

    monkeypatch.setattr(_delivery, "MAX_QUEUED_CHARS", 2000)
    ask(answer="x" * 3000)
    ask(answer="fits")
    assert not groundwatch.flush()
    assert [data["answer"] for data in sent(collector)] == ["fits"]


def test_a_forked_worker_sends_its_own_traces_and_exit_flushes(collector):
    code = """
        def ask(text):
            with groundwatch.trace("q") as trace:
                trace.answer(text)
        ask("parent")
        if child := os.fork():
            os.waitpid(child, 0)
        else:
            ask("child")
    """
    run_chatbot(code, collector.url)
    assert sorted(data["answer"] for data in sent(collector)) == ["child", "parent"]


def test_the_sdk_loads_nothing_of_the_server_and_exits_while_the_collector_is_down():
    code = """
        import sys
        groundwatch.trace("q").end()
        heavy = {"fastapi", "sqlalchemy", "kafka", "numpy", "pydantic", "onnxruntime", "groundwatch_server"}
        assert not heavy & set(sys.modules), heavy & set(sys.modules)
    """
    run_chatbot(code, f"http://127.0.0.1:{free_port()}")
