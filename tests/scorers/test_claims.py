import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundwatch import Passage
from groundwatch_scorers import extract_claims
from groundwatch_scorers.answer import References, read_answer


def written(answer):
    return [answer[slice(*claim.span)] for claim in extract_claims(answer)]


def statements(answer):
    return [claim.text for claim in extract_claims(answer)]


def test_a_greeting_a_fact_and_an_offer_are_one_claim():
    answer = "Hi there! The ferry leaves at 9:15. Let me know if you need anything else."
    assert written(answer) == ["The ferry leaves at 9:15."]


def test_korean_bullets_need_no_full_stop_and_a_decimal_point_ends_nothing():
    answer = "안내해 드릴게요.\n- 기본 금리는 연 3.5%\n• 우대 금리 최대 0.4%\n"
    answer += "1. 만기는 12개월입니다。중도 해지는 불가합니다。"
    assert written(answer) == [
        "기본 금리는 연 3.5%",
        "우대 금리 최대 0.4%",
        "만기는 12개월입니다。",
        "중도 해지는 불가합니다。",
    ]


def test_korean_clauses_are_finished_and_keep_their_topic():
    assert statements("정기권은 한 달에 5만 원이며, 모든 노선에서 쓸 수 있지만 환불은 되지 않습니다.") == [
        "정기권은 한 달에 5만 원입니다.",
        "정기권은 모든 노선에서 쓸 수 있습니다.",
        "환불은 되지 않습니다.",
    ]


def test_a_korean_contrast_is_two_claims_without_their_attributions():
    assert statements("기본 요금은 3천 원인데, 야간 요금은 4천 원입니다.") == [
        "기본 요금은 3천 원입니다.",
        "야간 요금은 4천 원입니다.",
    ]
    assert statements("운항 안내문은 첫 배가 7시에 뜬다고 적고 있습니다.") == ["첫 배가 7시에 뜬다"]


def test_words_behind_a_square_head_the_list_below_but_are_an_item_among_squares():
    (claim,) = extract_claims("■ 승선 준비물\n- 신분증을 지참해야 합니다")
    assert (claim.text, claim.lead) == ("신분증을 지참해야 합니다", "승선 준비물")
    assert statements("■ 신분증 지참 필수\n■ 반려견 동반 불가") == ["신분증 지참 필수", "반려견 동반 불가"]


@pytest.mark.parametrize(
    "sentence",
    [
        "현재 세 개 지점을 운영하고 있습니다.",
        "분실물 신고, 접수, 보관은 안내소가 맡습니다.",
        "If the seal is broken and the box is wet, the parcel is refused.",
        "The cover does not include tyres, glass and keys.",
    ],
)
def test_what_only_looks_like_two_clauses_stays_whole(sentence):
    assert statements(sentence) == [sentence]


def test_english_clauses_and_lists_are_split():
    assert statements("The pool is heated, but the sauna costs extra.") == [
        "The pool is heated",
        "the sauna costs extra.",
    ]
    assert statements("The fare includes a meal, a blanket, and lounge access.") == [
        "The fare includes a meal",
        "The fare includes a blanket",
        "The fare includes lounge access",
    ]


def test_a_table_row_is_a_claim_named_by_its_columns():
    answer = "| Room | Rate | Source |\n|---|--:|---|\n| Twin | **$90** | [1] |\n| Suite | $210 | 2 |"
    claims = read_answer(answer, References([])).claims
    assert [(claim.statement, claim.references) for claim in claims] == [
        ("Room: Twin, Rate: $90", ("1",)),
        ("Room: Suite, Rate: $210", ("2",)),
    ]


def test_a_code_block_is_one_claim_under_its_lead_in():
    answer = "Run this command [2]:\n```sh\nsync --peer hosts[1]\nsync --verify\n```"
    (claim,) = read_answer(answer, References([])).claims
    assert (claim.statement, claim.references) == ("sync --peer hosts[1]\nsync --verify", ("2",))


def test_headings_and_lead_ins_are_not_claims_but_go_with_them():
    claims = extract_claims("## Lockers\nLockers cost $2.\n\nThe banned items are:\n- glass bottles\n- fireworks")
    assert [(claim.text, claim.lead) for claim in claims] == [
        ("Lockers cost $2.", "Lockers"),
        ("glass bottles", "The banned items are"),
        ("fireworks", "The banned items are"),
    ]


def test_attribution_is_not_part_of_the_claim():
    assert statements("According to the provided documents, the toll is $4 [1].") == ["the toll is $4."]
    assert statements("안내문에는 통행료가 4천 원이라고 나와 있습니다[1].") == ["통행료가 4천 원이다"]


def test_a_bare_no_is_a_claim_only_when_nothing_else_says_it():
    assert statements("No.") == ["No."]
    assert statements("No. Vouchers expire after a year.") == ["Vouchers expire after a year."]


@pytest.mark.parametrize(
    ("answer", "claim"),
    [
        ("The documents don't mention it, but the toll is usually $4.", "the toll is usually $4."),
        ("The toll is $4, but I couldn't find anything about trailers.", "The toll is $4"),
        ("자료에는 나와 있지 않지만 통행료는 보통 4천 원입니다.", "통행료는 보통 4천 원입니다."),
    ],
)
def test_a_claim_beside_a_refusal_is_found(answer, claim):
    assert written(answer) == [claim]


def test_spans_count_characters_of_the_text_as_given():
    answer = unicodedata.normalize("NFD", "안녕하세요! 주차는 두 시간 무료입니다.")
    (claim,) = extract_claims(answer)
    assert claim.text == "주차는 두 시간 무료입니다."
    assert unicodedata.normalize("NFC", answer[slice(*claim.span)]) == claim.text


PIECES = st.sampled_from(
    [
        *"[]()|*`#^:,.\n- 1",
        "```",
        "**",
        "[1]",
        "Sources:",
        "|---|",
        "is",
        "the fee",
        "but",
        "요금은",
        "하며",
        "이고, ",
        "다. ",
        "\r\n",
    ]
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(PIECES | st.text(max_size=3), max_size=25).map("".join))
def test_any_text_gives_ordered_spans_inside_the_answer(answer):
    spans = [claim.span for claim in extract_claims(answer, [Passage("1", "text")])]
    assert all(0 <= start < end <= len(answer) for start, end in spans)
    assert spans == sorted(spans)
