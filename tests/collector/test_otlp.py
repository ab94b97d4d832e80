import gzip
import zlib
from contextlib import suppress

import pytest
from google.protobuf.wrappers_pb2 import BytesValue
from hypothesis import given
from hypothesis import strategies as st

from groundwatch_collector import otlp, spans
from groundwatch_collector.collect import Collector
from groundwatch_collector.limits import Limits
from tests.collector.stacks import REDACTOR, OpenInference, as_json, records

REQUEST = OpenInference().ask().request()


def test_json_reads_the_same_as_protobuf():
    assert otlp.parse_json(as_json(REQUEST)) == otlp.parse_protobuf(REQUEST.SerializeToString()) == REQUEST


def test_half_an_emoji_from_a_javascript_exporter_does_not_cost_the_batch():
    body = rb'{"resourceSpans": [{"scopeSpans": [{"spans": [{"name": "cut \ud83d"}, {"name": "whole"}]}]}]}'
    assert [span.name for span in otlp.parse_json(body).resource_spans[0].scope_spans[0].spans] == ["cut ?", "whole"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b'{"resourceSpans": [', "not JSON"),
        (b'["private"]', "resourceSpans"),
        (b'{"resourceSpans": [{"scopeSpans": [{"spans": [{"traceId": "private"}]}]}]}', "hex"),
        (b'{"resourceSpans": [{"scopeSpans": [{"spans": [{"endTimeUnixNano": "private"}]}]}]}', "resourceSpans"),
        (b'{"a":' * 70 + b"1" + b"}" * 70, "64 levels"),
        pytest.param(b"[" * 5000, "64 levels", id="unclosed"),
        (b'{"private": "\xbf\xac"}', "UTF-8"),
    ],
)
def test_bad_json_names_its_fault_without_quoting_the_body(body, named):
    with pytest.raises(otlp.BadRequest, match=named) as refusal:
        otlp.parse_json(body)
    assert "private" not in str(refusal.value)


@pytest.mark.parametrize(("encoding", "compress"), [("GZIP", gzip.compress), ("deflate", zlib.compress)])
def test_the_size_limit_holds_after_decompression(encoding, compress):
    assert otlp.decompress(compress(b"a" * 600) + compress(b"a" * 400), encoding, 1000) == b"a" * 1000
    with pytest.raises(otlp.BodyTooLarge, match="1,000 bytes"):
        otlp.decompress(compress(b"a" * 600) + compress(b"a" * 401), encoding, 1000)
    with pytest.raises(otlp.BadRequest, match="cut off"):
        otlp.decompress(compress(b"a" * 600)[:-3], encoding, 1000)


def nested(content, *tags):
    """The content inside protobuf fields with these tags, outermost first."""
    for tag in reversed(tags):
        content = bytes([tag]) + BytesValue(value=content).SerializeToString()[1:]
    return content


@pytest.mark.parametrize(
    ("parse", "body"),
    [
        (otlp.parse_protobuf, lambda: nested(b"\x12\0" * 500_000, 0x0A, 0x12)),
        (otlp.parse_protobuf, lambda: b"\x0a\0" * 500_000),
        (otlp.parse_protobuf, lambda: nested(b"\x4a\0" * 2_000_001, 0x0A, 0x12, 0x12)),
        (otlp.parse_protobuf, lambda: nested(b"\x0a\0" * 4_000_001, 0x0A, 0x12, 0x12, 0x4A, 0x12, 0x2A)),
        (otlp.parse_json, lambda: b'{"resourceSpans": [{"scopeSpans": [{"spans": [%b{}]}]}]}' % (b"{}," * 100_000)),
        (otlp.parse_json, lambda: b"[" + b"0," * 4_000_001),
    ],
    ids=["spans", "resources", "attributes", "list items", "JSON spans", "JSON values"],
)
def test_a_small_body_of_countless_tiny_parts_is_refused(parse, body):
    with pytest.raises(otlp.BodyTooLarge, match="100,000 spans or 4,000,000 keys and values"):
        parse(body())


def test_a_large_batch_is_taken_unless_it_is_cut_off():
    body = REQUEST.SerializeToString() * 3000
    assert len(otlp.parse_protobuf(body).resource_spans) == 3000 * len(REQUEST.resource_spans)
    with pytest.raises(otlp.BadRequest, match="not an OTLP"):
        otlp.parse_protobuf(body[:-20])


def test_spans_with_bad_ids_are_a_partial_success():
    request = OpenInference().ask().request()
    request.resource_spans[0].scope_spans[0].spans[0].trace_id = bytes(16)
    collected = Collector(REDACTOR, Limits()).collect(request)
    partial = collected.response(Limits()).partial_success
    assert (partial.rejected_spans, len(spans.decode(collected.records[0][1]))) == (1, 2)
    assert "16 bytes" in partial.error_message


def batch_with_the_largest_resource(span_count):
    stack = OpenInference({"groundwatch.config.prompt": 'Answer "briefly".\n' * 450})
    with stack.span():
        pass
    request = stack.request()
    sent = request.resource_spans[0].scope_spans[0].spans
    for number in range(1, span_count):
        sent.add(trace_id=number.to_bytes(16), span_id=number.to_bytes(8))
    return request


def test_a_collectors_usual_batch_passes_whatever_its_resource_and_the_limit_on_bodies():
    """It sends once it holds 8,192 spans, so a batch may be longer by one of an SDK's."""
    collected = Collector(REDACTOR, Limits(max_body_bytes=2**20)).collect(batch_with_the_largest_resource(8192 + 512))
    assert (len(collected.records), collected.rejected) == (8192 + 512, {})
    assert len(spans.decode(collected.records[-1][1])[0].resource["groundwatch.config.prompt"]) == 8100


def test_a_small_request_whose_resource_would_multiply_is_refused():
    request = batch_with_the_largest_resource(20_000)
    assert request.ByteSize() < 2**20
    with pytest.raises(otlp.BodyTooLarge, match="resource's attributes"):
        Collector(REDACTOR, Limits()).collect(request)


def test_only_what_is_read_of_a_resource_goes_with_its_spans():
    stack = OpenInference({"groundwatch.config.index": "v2", "metadata": "{}", "llm.notes": "Long. " * 1000}).ask()
    ((_, record),) = records(stack.spans)
    assert spans.decode(record)[0].resource == {"service.name": "library-bot", "groundwatch.config.index": "v2"}


def test_a_large_trace_is_divided_into_records_that_kafka_takes():
    stack = OpenInference().ask(documents={"manual": "A long manual. " * 40_000})
    sent = records(stack.spans)
    assert max(len(record) for _, record in sent) < 1_000_000 < sum(len(record) for _, record in sent)
    assert {key for key, _ in sent} == {stack.trace_id}


@pytest.mark.parametrize(
    ("parse", "body"),
    [(otlp.parse_protobuf, REQUEST.SerializeToString()), (otlp.parse_json, as_json(REQUEST))],
    ids=["protobuf", "json"],
)
@given(place=st.floats(0, 1), damage=st.binary(max_size=3))
def test_a_damaged_body_is_refused_or_collected(parse, body, place, damage):
    at = int(place * len(body))
    with suppress(otlp.BadRequest):
        collected = Collector(REDACTOR, Limits()).collect(parse(body[:at] + damage + body[at + len(damage) :]))
        assert all(spans.decode(record) for _, record in collected.records)
