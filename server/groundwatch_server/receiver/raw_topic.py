"""OTLP that an OpenTelemetry Collector wrote to Kafka itself."""

from dataclasses import replace
from functools import partial

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from groundwatch_collector import otlp
from groundwatch_server.bus import Record, Topic, next_offsets
from groundwatch_server.receiver.receiver import Receiver
from groundwatch_server.runtime import Runtime
from groundwatch_server.workers.loop import Reader, patiently, reading

BATCH_RECORDS = 100


def read_raw_topic(receiver: Receiver, runtime: Runtime) -> None:
    # These spans are safe where they are, so none is redacted with a key that may prove wrong.
    patiently(receiver.check_key, runtime.stop)
    with reading(runtime.bus, Topic.RAW_SPANS, runtime.stop) as reader:
        for records in reader.batches(BATCH_RECORDS):
            requests = []
            for record in records:
                try:
                    requests.append((record, _parse(record.value, receiver.limits.max_body_bytes)))
                except otlp.BadRequest as error:
                    _set_aside(reader, receiver, record, error)
            _forward(reader, receiver, requests)
            reader.commit(next_offsets(records))


def _parse(value: bytes, max_bytes: int) -> ExportTraceServiceRequest:
    if len(value) > max_bytes:
        raise otlp.over_limit(max_bytes)
    return otlp.parse_json(value) if value.startswith(b"{") else otlp.parse_protobuf(value)


def _forward(reader: Reader, receiver: Receiver, requests: list[tuple[Record, ExportTraceServiceRequest]]) -> None:
    """All in one wait for the broker, unless one of them is refused."""
    merged = ExportTraceServiceRequest(
        resource_spans=[item for _, request in requests for item in request.resource_spans]
    )
    try:
        reader.patiently(partial(receiver.receive, merged))
    except otlp.BadRequest as error:
        if len(requests) == 1:
            _set_aside(reader, receiver, requests[0][0], error)
        else:
            for request in requests:
                _forward(reader, receiver, [request])


def _set_aside(reader: Reader, receiver: Receiver, record: Record, error: otlp.BadRequest) -> None:
    """Dead letters outlive the raw topic, so they get none of its unredacted bytes: the offset leads to them."""
    receiver.note_refusal(error)
    reader.set_aside(replace(record, key="", value=b"", headers={}), str(error))
