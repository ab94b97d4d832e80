import pytest

from groundwatch_scorers.text import Bound, quantities


def only(text):
    (quantity,) = quantities(text)
    return quantity


@pytest.mark.parametrize(
    "spellings",
    [
        ["100만 원", "백만 원", "1,000,000원", "KRW 1,000,000", "₩1000000", "one million won", "1백만원"],
        ["1만 1천 원", "11,000원", "만천 원", "1만1000원", "1만 1,000원"],
        ["1억 2천만 원", "120,000,000원", "1.2억 원", "일억 이천만 원"],
        ["2주", "14일", "two weeks", "14 days", "a 14-day", "a fortnight", "두 주", "십사일"],
        ["1년", "12개월", "one year", "365 days", "열두 달", "within a year"],
        ["48 hours", "이틀", "2일", "48시간"],
        ["$2,500", "2500달러", "USD 2,500", "$2.5k", "two thousand five hundred dollars"],
        ["3.5%", "3.5퍼센트", "3.5 percent"],
        ["다섯 번", "5회", "five times"],
        ["1.5kg", "1,500 g", "1 1/2 kilograms"],
        ["2026-03-01", "2026년 3월 1일", "March 1, 2026", "1st of March 2026", "2026. 3. 1.", "3월 1일"],
        ["오후 6시 30분", "18:30", "6:30 p.m.", "저녁 여섯 시 반"],
        ["noon", "12 pm", "정오"],
        ["25°C", "25도", "25 degrees Celsius"],
        ["4 business hours", "4영업시간", "네 시간"],
    ],
)
def test_every_spelling_is_the_same_amount(spellings):
    for spelling in spellings:
        assert only(spelling).same_amount(only(spellings[0])), spelling


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("100만 원", "300만 원"),
        ("100만 원", "$1,000,000"),
        ("18 months", "18주"),
        ("4영업시간", "4영업일"),
        ("40°C", "40°F"),
        ("3월 1일", "March 2"),
        ("2025년 3월", "March 2026"),
        ("오전 9시", "9 pm"),
        ("1,000원", "1,001원"),
    ],
)
def test_different_amounts_differ(one, other):
    assert not only(one).same_amount(only(other))


@pytest.mark.parametrize(
    ("text", "bound"),
    [
        ("5일 이상", Bound.AT_LEAST),
        ("5일을 초과하면", Bound.MORE_THAN),
        ("5초과", Bound.MORE_THAN),
        ("5일을 넘지 않게", Bound.AT_MOST),
        ("10만 원 미만", Bound.LESS_THAN),
        ("7일 전까지", Bound.BEFORE),
        ("7일 후에", Bound.AFTER),
        ("no more than 5 days", Bound.AT_MOST),
        ("more than 5 days", Bound.MORE_THAN),
        ("5 days or more", Bound.AT_LEAST),
        ("5일 전화", None),
    ],
)
def test_bounds(text, bound):
    assert only(text).bound is bound


@pytest.mark.parametrize(
    "text",
    [
        "사원은 구분 없이 만일의 사고에 대비한다",
        "해야 한 일이 있다",
        "One of them may march",
        "May I ask?",
        "이번 이 주제는",
    ],
)
def test_ordinary_words_are_not_numbers(text):
    assert quantities(text) == []


def test_both_ends_of_a_range_take_its_unit():
    assert [(found.value, found.unit) for found in quantities("3~5영업일")] == [
        (3, "business day"),
        (5, "business day"),
    ]
