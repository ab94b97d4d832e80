import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundwatch_scorers.text import Normalised, is_korean, negated, normalise, quantities, sentences, stems, words


def split(text):
    return [text[start:end] for start, end in sentences(text)]


def test_sentences_end_at_lines_and_stops_but_not_inside_numbers():
    text = "- 금리는 3.5% 적용\n- 수수료 없음。2026. 3. 1. 시행합니다. Dr. Kim agreed."
    assert split(text) == ["- 금리는 3.5% 적용", "- 수수료 없음。", "2026. 3. 1. 시행합니다.", "Dr. Kim agreed."]


def test_a_list_number_stays_with_its_item():
    assert split("1. Open the app.\n2. Sign in.") == ["1. Open the app.", "2. Sign in."]


def test_spans_of_decomposed_text_point_into_it():
    decomposed = unicodedata.normalize("NFD", "연차는\u200b 15일입니다")
    text = Normalised(decomposed)
    assert text.text == "연차는 15일입니다"
    start, end = text.original((4, 7))
    assert normalise(decomposed[start:end]) == "15일"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("신청합니다", "신청은"),
        ("휴가를", "휴가"),
        ("승인하여야", "승인이"),
        ("직원들에게는", "직원"),
        ("approved", "Approves"),
    ],
)
def test_inflections_share_a_stem(one, other):
    assert stems(one) == stems(other) != set()


def test_language_and_negation():
    assert is_korean("gift receipt나 주문 번호가 필요합니다")
    assert not is_korean("Your division head (본부장) has to approve it")
    assert negated("사용할 수 없습니다")
    assert negated("It isn't covered")
    assert not negated("Apply no later than Friday")


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text() | st.text("0123456789,./:~ 만억천원일월시반한두May$%\n\u1100\u1161İſ"))
def test_any_text_gives_spans_inside_it(given_text):
    text = Normalised(given_text)
    spans = sentences(text.text) + [found.span for found in (*words(text.text), *quantities(text.text))]
    for start, end in map(text.original, spans):
        assert 0 <= start < end <= len(given_text)
