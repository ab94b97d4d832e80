"""The way in, through a real server."""

import gzip
import zlib

import grpc
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.trace.export import SpanExportResult

from groundwatch_server.receiver.grpc import SERVICE
from tests.collector.stacks import ANSWER, QUESTION, GenAI, Langfuse, OpenInference, Stack, as_json
from tests.support.server import Server, free_port
from tests.support.waiting import wait_until

TOKEN = {"authorization": "Bearer for-sending"}
PROTOBUF = {"content-type": "application/x-protobuf"}
MAX_BYTES = 2_000_000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    settings = {"send_token": "for-sending", "max_body_bytes": MAX_BYTES, "redact_patterns": '{"card": "LIB[0-9]{5}"}'}
    with Server(
        tmp_path_factory.mktemp("receiver"),
        sample_rate=0,
        assembly_quiet_seconds=0.1,
        grpc_port=free_port(),
        **settings,
    ) as server:
        yield server


def post(server, body, path="/v1/traces", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return server.http.post(path, content=body, headers=TOKEN | PROTOBUF | named)


def assert_stored(server, stack):
    trace = server.trace(stack.trace_id, scored=False)["trace"]
    assert (trace["query"], trace["answer"], len(trace["context"])) == (QUESTION, ANSWER, 3)


@pytest.mark.parametrize(
    ("path", "encoding", "compress"),
    [
        ("/v1/traces", "identity", bytes),
        ("/v1/traces", "deflate", zlib.compress),
        ("/api/public/otel/v1/traces", "gzip", gzip.compress),
    ],
)
def test_protobuf_over_http(server, path, encoding, compress):
    stack = Langfuse().ask()
    response = post(server, compress(stack.request().SerializeToString()), path, content_encoding=encoding)
    assert (response.status_code, response.headers["content-type"]) == (200, "application/x-protobuf")
    assert not ExportTraceServiceResponse.FromString(response.content).HasField("partial_success")
    assert_stored(server, stack)


def test_json_is_answered_in_json(server):
    stack = GenAI().ask()
    assert post(server, as_json(stack.request()), content_type="application/json; charset=utf-8").json() == {}
    assert_stored(server, stack)
    refusal = post(server, b"{", content_type="application/json")
    assert (refusal.status_code, refusal.json()["code"]) == (400, 3)


def test_an_empty_request_succeeds(server):
    assert post(server, b"").status_code == 200


@pytest.mark.parametrize(
    ("body", "headers", "status", "named"),
    [
        (b"not protobuf", {}, 400, "protobuf"),
        (b"not gzip", {"content_encoding": "gzip"}, 400, "gzip"),
        (b"", {"content_encoding": "br"}, 415, "Content-Encoding"),
        (b"", {"content_type": "text/plain"}, 415, "Content-Type"),
        (bytes(MAX_BYTES + 1), {}, 413, "GROUNDWATCH_MAX_BODY_BYTES"),
        ([bytes(MAX_BYTES), b"more"], {}, 413, "GROUNDWATCH_MAX_BODY_BYTES"),
        (gzip.compress(bytes(MAX_BYTES + 1)), {"content_encoding": "gzip"}, 413, "decompressed"),
    ],
    ids=["body", "gzip", "encoding", "type", "size", "chunked size", "inflated size"],
)
def test_a_refusal_names_its_cause(server, body, headers, status, named):
    response = post(server, body, **headers)
    assert response.status_code == status
    assert named in Status.FromString(response.content).message
    wait_until(lambda: server.metric("groundwatch_pipeline_events_total", event="refused_requests"))


def test_grpc_from_the_stock_exporter(server):
    stack = OpenInference().ask()
    address = f"127.0.0.1:{server.env['GROUNDWATCH_GRPC_PORT']}"
    exporter = OTLPSpanExporter(address, insecure=True, headers=TOKEN, compression=grpc.Compression.Gzip)
    assert exporter.export(stack.spans) is SpanExportResult.SUCCESS
    exporter.shutdown()
    assert_stored(server, stack)


@pytest.mark.parametrize(
    ("body", "metadata", "code"),
    [
        (b"", {}, grpc.StatusCode.UNAUTHENTICATED),
        (b"not protobuf", TOKEN, grpc.StatusCode.INVALID_ARGUMENT),
        (bytes(MAX_BYTES + 1), TOKEN, grpc.StatusCode.RESOURCE_EXHAUSTED),
    ],
    ids=["token", "body", "size"],
)
def test_grpc_refusals(server, body, metadata, code):
    address = f"127.0.0.1:{server.env['GROUNDWATCH_GRPC_PORT']}"
    with (
        grpc.insecure_channel(address, compression=grpc.Compression.Gzip) as channel,
        pytest.raises(grpc.RpcError) as refusal,
    ):
        channel.unary_unary(f"/{SERVICE}/Export")(body, metadata=tuple(metadata.items()), timeout=30)
    assert refusal.value.code() is code


def test_personal_data_is_absent_from_the_bus_the_store_and_the_log(server):
    personal = ["900101-1234567", "010-2345-6789", "LIB00042"]
    text = "제 번호는\n" + "이고,\n".join(personal)
    stored, waiting = GenAI().ask(question=text, extra={"crm.note": text}), GenAI()
    with waiting.span():
        waiting.search(query=text)
    for stack in (stored, waiting):
        post(server, stack.request().SerializeToString()).raise_for_status()
    assert server.trace(stored.trace_id, scored=False)["trace"]["query"].startswith("제 번호는\nRRN_")
    written = b"".join(path.read_bytes() for path in (*server.data_dir.iterdir(), server.log_file) if path.is_file())
    assert waiting.trace_id.encode() in written
    assert [value for value in personal if value.encode() in written] == []


def test_a_full_bus_asks_for_another_try(tmp_path):
    with Server(tmp_path, sample_rate=0, bus_max_megabytes=1) as server:
        unanswered = OpenInference()
        with unanswered.span():
            unanswered.search({"manual": "A long manual. " * 100_000})
        assert post(server, unanswered.request().SerializeToString()).status_code == 200
        response = post(server, OpenInference().ask().request().SerializeToString())
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")


def test_a_half_assembled_trace_survives_a_kill_and_nothing_counts_twice(tmp_path):
    half, whole, probe = OpenInference().ask(), OpenInference().ask(), Stack()
    with probe.span():
        pass
    search = half.request()
    del search.resource_spans[0].scope_spans[0].spans[1:]
    rest = half.request()
    del rest.resource_spans[0].scope_spans[0].spans[0]
    with Server(tmp_path, sample_rate=0, assembly_quiet_seconds=0.1) as server:
        for request in (search, probe.request(), whole.request()):
            post(server, request.SerializeToString()).raise_for_status()
        assert_stored(server, whole)
        server.kill()
        server.start()
        post(server, rest.SerializeToString()).raise_for_status()
        assert server.trace(half.trace_id, scored=False)["trace"]["context"][0]["id"] == "loans-1"
        wait_until(lambda: not server.metric("groundwatch_bus_lag_records"))
        assert server.metric("groundwatch_traces_total") == 2
        assert server.metric("groundwatch_pipeline_events_total", event="not_questions") == 1
