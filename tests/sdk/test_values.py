import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch import InvalidTrace, Passage, Trace

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(list(Passage.__annotations__)), inner),
    max_leaves=6,
)


@given(st.dictionaries(st.sampled_from(list(Trace.__annotations__)), JSON, max_size=2))
def test_any_json_is_a_trace_that_reads_back_or_a_clear_error(data):
    try:
        trace = Trace.from_dict({"answer": "a"} | data)
    except InvalidTrace:
        return
    assert Trace.from_dict(json.loads(json.dumps(trace.to_dict()))) == trace


def test_no_context_is_not_an_empty_context():
    assert "context" not in Trace.from_dict({"answer": "a"}).to_dict()
    assert Trace.from_dict({"answer": "a", "context": []}).to_dict()["context"] == []


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"reply": "a"}, '"answer" is missing; the keys are reply'),
        ({"answer": ["a"]}, '"answer" should be text, not a list'),
        ({"answer": "a", "context": ["p", {"body": "p"}]}, 'passage 2 has no "text"; its keys are body'),
        ({"answer": "a", "time": "yesterday"}, "ISO 8601"),
        ({"answer": "a", "answer_status": "ok"}, "one of answered, insufficient_context, conflicting_sources"),
    ],
)
def test_the_error_names_the_field(data, message):
    with pytest.raises(InvalidTrace, match=message):
        Trace.from_dict(data)


def test_a_time_that_was_never_set_is_absent():
    assert Trace.from_dict({"answer": "a", "time": "0001-01-01T00:00:00+09:00"}).time is None
