"""What the SDK adds to a request with five passages, beside a bare OpenTelemetry span."""

import gc
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

import groundwatch
from tests.support.server import Server

REQUESTS = 400
ROUNDS = 15
SENTENCES = {
    "English": "Employees may carry up to five days of unused annual leave into the next year. ",
    "Korean": "사용하지 않은 연차는 최대 5일까지 다음 해로 이월할 수 있다. ",
}


def microseconds(request: Callable[[], None], flush: Callable[[], object]) -> tuple[float, float]:
    """CPU time for each request: in the request's thread, and in the whole process up to delivery."""
    gc.collect()
    thread, process = time.thread_time(), time.process_time()
    for _ in range(REQUESTS):
        request()
    in_request = time.thread_time() - thread
    if not flush():
        raise RuntimeError("the server did not take every span")
    return in_request / REQUESTS * 1e6, (time.process_time() - process) / REQUESTS * 1e6


def compare(url: str, sentence: str, passage_count: int) -> str:
    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(f"{url}/v1/traces")))
    tracer = provider.get_tracer("bare")
    groundwatch.init("bench", {"model": "m1", "top_k": passage_count}, endpoint=url)
    passages = [{"id": f"LEAVE#{n}", "text": sentence * 6, "updated_at": "2026-03-01"} for n in range(passage_count)]

    def bare() -> None:
        with tracer.start_as_current_span("request"):
            pass

    def ours() -> None:
        with groundwatch.trace(sentence) as trace:
            trace.context(passages)
            trace.answer(sentence * 2, citations=[{"source_id": "LEAVE#1"}], status="answered")

    rounds = [
        (*microseconds(bare, provider.force_flush), *microseconds(ours, groundwatch.flush)) for _ in range(ROUNDS)
    ]
    bare_request, bare_all, our_request, our_all = map(statistics.median, zip(*rounds, strict=True))
    provider.shutdown()
    return (
        f"in the request {our_request:.0f} µs against {bare_request:.0f} ({our_request / bare_request:.1f}x);"
        f" with delivery {our_all:.0f} µs against {bare_all:.0f} ({our_all / bare_all:.1f}x)"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), sample_rate=0) as server:
        for language, sentence in SENTENCES.items():
            for passage_count in (5, 50):
                print(f"{language}, {passage_count} passages: {compare(server.url, sentence, passage_count)}")


if __name__ == "__main__":
    main()
