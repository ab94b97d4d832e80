"""Traces received and stored for each CPU-second, beside Arize Phoenix on the same requests.

    python -m bench.ingest --data ../shared

Each trace is three OpenInference spans around a RAGTruth question, sent 50 to a request. The clock is the server's
CPU time from the first request until the last trace is in its SQLite database. Phoenix gets a virtual environment of
its own under .bench/ on first use. Then each way in takes fewer traces, in both languages and at both sizes.
"""

import argparse
import itertools
import os
import secrets
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import grpc
import httpx
import psutil
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from bench.judge_data import load
from bench.sizes import each_kind
from groundwatch_server.receiver.grpc import SERVICE
from tests.collector.stacks import as_json
from tests.support.server import Server, free_port
from tests.support.waiting import wait_until

WORK = Path(".bench")
PHOENIX = WORK / "phoenix"
MEDIA_TYPES = {"protobuf": "application/x-protobuf", "json": "application/json"}
TRACES_A_REQUEST = 50
WARM_UP_REQUESTS = 2
# Phoenix opens its gRPC port on every interface, whatever its host setting says.
START_PHOENIX = """
from phoenix.server import grpc_server, main
create = grpc_server.GrpcServer.__init__
grpc_server.GrpcServer.__init__ = lambda self, *args, **options: create(self, *args, **options | {"disabled": True})
main.main()
"""


Send = Callable[[bytes], object]


def trace_spans(row: dict, start: int) -> list[Span]:
    trace_id, root = secrets.token_bytes(16), secrets.token_bytes(8)
    passages = [passage["text"] for passage in row["context"]]
    sources = "\n\n".join(f"[{number}] {text}" for number, text in enumerate(passages, 1))
    search = {"openinference.span.kind": "RETRIEVER", "input.value": row["query"]}
    for number, text in enumerate(passages):
        search[f"retrieval.documents.{number}.document.id"] = f"{row['group']}#{number}"
        search[f"retrieval.documents.{number}.document.content"] = text
    call = {
        "openinference.span.kind": "LLM",
        "llm.model_name": "small",
        "llm.invocation_parameters": '{"model": "small", "temperature": 0.2}',
        "llm.input_messages.0.message.role": "system",
        "llm.input_messages.0.message.content": f"Answer from the sources, and cite them.\n\nSources:\n{sources}",
        "llm.input_messages.1.message.role": "user",
        "llm.input_messages.1.message.content": row["query"],
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": row["answer"],
        "llm.token_count.prompt": len(sources) // 4,
        "llm.token_count.completion": len(row["answer"]) // 4,
    }
    chain = {"openinference.span.kind": "CHAIN", "input.value": row["query"], "output.value": row["answer"]}
    return [
        Span(
            name=attributes["openinference.span.kind"],
            trace_id=trace_id,
            span_id=root if attributes is chain else secrets.token_bytes(8),
            parent_span_id=b"" if attributes is chain else root,
            start_time_unix_nano=start + begins * 10**6,
            end_time_unix_nano=start + ends * 10**6,
            attributes=[_attribute(*item) for item in attributes.items()],
        )
        for attributes, begins, ends in ((search, 1, 50), (call, 51, 900), (chain, 0, 901))
    ]


def _attribute(key: str, value: str | int) -> KeyValue:
    return KeyValue(
        key=key, value=AnyValue(int_value=value) if isinstance(value, int) else AnyValue(string_value=value)
    )


def requests(rows: list[dict], count: int) -> list[bytes]:
    # Neighbouring rows share their passages, which would flatter a cache.
    spread = (rows[number * 37 % len(rows)] for number in itertools.count())
    bodies = []
    for _ in range(count):
        request = ExportTraceServiceRequest()
        resource = request.resource_spans.add()
        resource.resource.attributes.append(_attribute("service.name", "bench"))
        scope = resource.scope_spans.add()
        for row in itertools.islice(spread, TRACES_A_REQUEST):
            scope.spans.extend(trace_spans(row, time.time_ns() - 10**9))
        bodies.append(request.SerializeToString())
    return bodies


@contextmanager
def over_http(url: str, media_type: str = "application/x-protobuf") -> Iterator[Send]:
    def send(body: bytes) -> None:
        while (response := client.post("/v1/traces", content=body)).status_code == 503:
            time.sleep(1)
        response.raise_for_status()

    with httpx.Client(base_url=url, headers={"content-type": media_type}, timeout=60, trust_env=False) as client:
        yield send


@contextmanager
def over_grpc(port: str) -> Iterator[Send]:
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        yield channel.unary_unary(f"/{SERVICE}/Export")


def measure(name: str, send: Send, pid: int, stored: Callable[[], int], bodies: list[bytes]) -> float:
    process, already = psutil.Process(pid), stored()

    def cpu_seconds() -> float:
        return sum(sum(member.cpu_times()[:2]) for member in (process, *process.children(recursive=True)))

    def deliver(some: list[bytes], total: int) -> None:
        for body in some:
            send(body)
        deadline = time.monotonic() + 600
        while stored() - already < total * TRACES_A_REQUEST:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{name} stored only {stored()} traces")
            time.sleep(0.2)

    deliver(bodies[:WARM_UP_REQUESTS], WARM_UP_REQUESTS)
    before = cpu_seconds()
    deliver(bodies[WARM_UP_REQUESTS:], len(bodies))
    seconds = cpu_seconds() - before
    traces = (len(bodies) - WARM_UP_REQUESTS) * TRACES_A_REQUEST
    return traces / seconds


def report(name: str, per_second: float, pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    peak_megabytes = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    print(f"{name:12} {per_second:5.0f} traces a core-second, peak memory {peak_megabytes:.0f} MB", flush=True)
    return per_second


def kilobytes(bodies: list[bytes]) -> str:
    return f"{sum(map(len, bodies)) / len(bodies) / TRACES_A_REQUEST / 1000:.1f} kB a trace"


def count(database: Path, query: str) -> int:
    with closing(sqlite3.connect(f"file:{database}?mode=ro", uri=True, timeout=30)) as db:
        return db.execute(query).fetchone()[0]


def over(protocol: str, server: Server, bodies: list[bytes]) -> float:
    settled = "SELECT coalesce(sum(traces), 0) FROM outcome_counts WHERE resolution = 0 AND outcome = 'sampled_out'"
    if protocol == "json":
        bodies = [as_json(ExportTraceServiceRequest.FromString(body)) for body in bodies]
    database, grpc_port = server.data_dir / "groundwatch.db", server.env.get("GROUNDWATCH_GRPC_PORT")
    with over_grpc(grpc_port) if protocol == "grpc" else over_http(server.url, MEDIA_TYPES[protocol]) as send:
        return measure("Groundwatch", send, server.process.pid, lambda: count(database, settled), bodies)


def groundwatch(scratch: Path, bodies: list[bytes]) -> float:
    with Server(scratch, sample_rate=0) as server:
        return report("Groundwatch", over("protobuf", server, bodies), server.process.pid)


def each_way_in(scratch: Path, data: Path, traces: int) -> None:
    protocols = [*MEDIA_TYPES, "grpc"]
    print(f"Traces a core-second over {', '.join(protocols)}")
    # A shorter wait for stray spans changes no CPU time, and there are 24 such waits.
    settings = {"data_dir": scratch / "each", "sample_rate": 0, "grpc_port": free_port(), "assembly_quiet_seconds": 0.3}
    with Server(scratch, **settings) as server:
        for name, times, rows in each_kind(data):
            batches = max(traces // times // TRACES_A_REQUEST, 1) + WARM_UP_REQUESTS
            bodies = {protocol: requests(rows, batches) for protocol in protocols}
            rates = ", ".join(f"{over(protocol, server, own):,.0f}" for protocol, own in bodies.items())
            print(f"  {name}, {kilobytes(bodies['grpc'])}: {rates}", flush=True)


def phoenix(scratch: Path, bodies: list[bytes]) -> float:
    with _phoenix_server(scratch) as (url, pid), over_http(url) as send:
        database = scratch / "phoenix.db"
        rate = measure("Phoenix", send, pid, lambda: count(database, "SELECT count(*) / 3 FROM spans"), bodies)
        return report("Phoenix", rate, pid)


@contextmanager
def _phoenix_server(scratch: Path) -> Iterator[tuple[str, int]]:
    if not (PHOENIX / "bin/phoenix").exists():
        subprocess.run([sys.executable, "-m", "venv", PHOENIX], check=True)
        packages = ["arize-phoenix==20.26.*", "opentelemetry-sdk<1.45"]
        subprocess.run([PHOENIX / "bin/pip", "install", "--quiet", *packages], check=True)
    port = free_port()
    settings = {
        "HOST": "127.0.0.1",
        "PORT": str(port),
        "WORKING_DIR": str(scratch),
        "TELEMETRY_ENABLED": "false",
        "ALLOW_EXTERNAL_RESOURCES": "false",
        "DISABLE_AGENT_ASSISTANT": "true",
    }
    environment = os.environ | {f"PHOENIX_{name}": value for name, value in settings.items()}
    log_file, url = scratch / "phoenix.log", f"http://127.0.0.1:{port}"

    def ready() -> bool:
        if process.poll() is not None:
            raise RuntimeError(log_file.read_text())
        try:
            return httpx.get(f"{url}/healthz", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with log_file.open("wb") as log:
        command = [PHOENIX / "bin/python", "-c", START_PHOENIX, "serve"]
        process = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        wait_until(ready, timeout_seconds=400, explain=log_file.read_text)
        yield url, process.pid
    finally:
        process.kill()
        process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds data/")
    parser.add_argument("--traces", type=int, default=20_000, help="sent to Groundwatch")
    parser.add_argument("--phoenix-traces", type=int, default=3_000, help="the first of those, for Phoenix; 0 skips it")
    parser.add_argument("--each", type=int, default=3_000, help="of the usual size, for each way in and language")
    options = parser.parse_args()
    bodies = requests(load(options.data, "ragtruth_qa"), options.traces // TRACES_A_REQUEST + WARM_UP_REQUESTS)
    print(kilobytes(bodies))
    WORK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        scratch = Path(folder).resolve()
        ours = groundwatch(scratch, bodies)
        if options.phoenix_traces:
            theirs = phoenix(scratch, bodies[: options.phoenix_traces // TRACES_A_REQUEST + WARM_UP_REQUESTS])
            print(f"{ours / theirs:.1f} times Phoenix")
        each_way_in(scratch, options.data, options.each)


if __name__ == "__main__":
    main()
