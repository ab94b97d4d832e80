import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch import Citation, Message, Passage, Trace
from groundwatch_collector.redaction import Redactor
from tests.collector.stacks import REDACTOR, STACKS, OpenInference, only_question, records

PSEUDONYM = "[A-Z]+_[bcdfghjkmnpqrstv]{12}"
SPELLINGS = {
    "a mobile": ["010-2345-6789", "01023456789", "010 2345 6789", "+82 10-2345-6789", "+82-010.2345.6789"],
    "a mobile in wide digits": ["011-234-5678", "０１１－２３４－５６７８", "011–234–5678", "+82 11 234 5678"],
    "a mobile with slashes": ["010-3456-7890", "010/3456/7890", "010 / 3456-7890", "+82 10/3456/7890"],
    "a mobile with invisible characters": [
        "010-4567-8901",
        "010\u200b-4567\u200b-8901",
        "0\u200d10\u20604567\ufeff89\u00ad01",
        "+82\u202c 10-4567-8901",
    ],
    "a German phone": ["+49 30 1234567", "+49 30/1234567"],
    "an American phone with slashes": ["212-555-0147", "212/555-0147", "212/555/0147", "+1 212/555/0147"],
    "a Seoul phone": ["02-345-6789", "(02) 345-6789", "02)345-6789", "+82 2 345 6789"],
    "an American phone": ["(415) 555-0132", "415-555-0132", "415.555.0132", "+1 415 555 0132", "1-415-555-0132"],
    "a British phone": ["+44 20 7946 0958", "+442079460958"],
    "a French phone": ["+33 1 23 45 67 89"],
    "an email": ["min.ji+hr@example.co.kr", "Min.Ji+HR@Example.co.kr", "min\u200b.ji+hr@exam\u200bple.co.kr"],
    "a registration number": ["900101-1234567", "9001011234567", "900101 - 1234567"],
    "a card": ["4111 1111 1111 1111", "4111-1111-1111-1111", "4111111111111111", "4111\u200b111111111111"],
    "an Amex card": ["3782 822463 10005", "378282246310005"],
    "an OpenAI key": ["sk-proj-" + "a1B2" * 8],
    "an AWS key": ["AKIA" + "A1B2" * 4],
    "a GitHub token": ["ghp_" + "a1B2" * 9],
    "a JWT": ["eyJ" + "hbGciOiJ9" + ".eyJzdWIiOiIxIn0.c2lnbmF0dXJl"],
}
PERSONAL = [value for values in SPELLINGS.values() for value in values]
UNTOUCHED = [
    "1,000,000원, 100만 원, KRW 1,000,000, $1,299.99 and 3.5%",
    "1234567890원, 2001011000000원, $4111111111111111 and +1234567890.50",
    "2026-03-01, 2026.03.01, 20260301, 01-02-2027, 2026-03-01 09:00:00 and 2026-03-01T09:00:00.123456789Z",
    "2026-01-01 - 2026-12-31, 09:00-18:00, 1500-2000 and 2023 2024 2025 2026",
    "2026/03/01 09:00, 01/02/2027 1430, 256/512/1024 GB, 300/500/1000, $299/499/1299 and 24/7/365",
    "a family \U0001f468\u200d\U0001f469\u200d\U0001f467 of 3\u200b000",
    "200 300 1000 and 10 000 000 000",
    "score 0.4111111111111111 at 1790000000123",
    "7e377f23-0212-3456-7890-9cbfe484be96 and 9cbfea01023456789f",
    "version 10.20.300.4000, ISBN 978-89-1234-567-8, order 1234-5678-9012-3456",
    "a risk-assessment-and-mitigation-plan, the token count and @mentions",
]


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_of_a_value_gets_one_pseudonym(name):
    (redacted,) = {REDACTOR.text(f"연락처는{value}입니다. Or {value}.") for value in SPELLINGS[name]}
    assert re.fullmatch(rf"연락처는({PSEUDONYM})입니다\. Or \1\.", redacted)


def test_other_values_and_other_keys_give_other_pseudonyms():
    assert REDACTOR.text("010-2345-6789") != REDACTOR.text("010-2345-6780")
    assert REDACTOR.text("010-2345-6789") != Redactor(b"another key").text("010-2345-6789")


@pytest.mark.parametrize("text", UNTOUCHED)
def test_amounts_dates_and_ids_are_untouched(text):
    assert REDACTOR.text(text) == text


@pytest.mark.parametrize("text", ["phone{}", "{},100", "{} 원무과", "tel:{}", "({})", "전화{}로"])
@pytest.mark.parametrize("phone", ["01023456789", "010-2345-6789"])
def test_what_touches_a_phone_number_does_not_hide_it(text, phone):
    assert REDACTOR.text(text.format(phone)) == text.format(REDACTOR.text(phone))


@pytest.mark.parametrize("separator", [" ", ", ", "/", "\n", " - ", "\u200b"])
def test_numbers_in_a_row_are_each_replaced(separator):
    values = ["010-2345-6789", "900101-1234567", "4111 1111 1111 1111", "02-345-6789"]
    assert REDACTOR.text(separator.join(values)) == separator.join(map(REDACTOR.text, values))


@pytest.mark.parametrize("text", ["api_key={}", '{{"apiKey": "{}"}}', "Authorization: Bearer {}", "API 키는 {}"])
def test_a_key_of_unknown_make_is_known_by_its_name(text):
    assert re.fullmatch(re.escape(text.format("@")).replace("@", PSEUDONYM), REDACTOR.text(text.format("f3a9" * 8)))


def test_a_private_key_goes_whole():
    body = "\n".join(["QUJD" * 16] * 3)
    key = "-----{0} PRIVATE KEY-----"
    assert re.fullmatch(f"Use {PSEUDONYM}", REDACTOR.text(f"Use {key.format('BEGIN')}\n{body}\n{key.format('END')}"))


@given(
    before=st.text('가각n"\\\n\t 😀', max_size=5),
    value=st.sampled_from(PERSONAL),
    after=st.text('가각"\n 😀', max_size=5),
    depth=st.integers(1, 3),
    ascii_only=st.booleans(),
)
def test_json_escapes_hide_nothing_and_stay_valid(before, value, after, depth, ascii_only):
    text = f"{before}\n{value}{after}"
    escaped = text
    for _ in range(depth):
        escaped = json.dumps({"text": escaped}, ensure_ascii=ascii_only)
    redacted = REDACTOR.text(escaped)
    for _ in range(depth):
        redacted = json.loads(redacted)["text"]
    assert redacted.removeprefix(before.rstrip("\\")).lstrip("\\") == f"\n{REDACTOR.text(value)}{after}"


@given(st.text("01-+ @.a\\u가()"))
def test_any_text_is_redacted_once_and_for_all(text):
    assert REDACTOR.text(REDACTOR.text(text)) == REDACTOR.text(text)


def test_escaped_digits_and_cut_json_hide_nothing():
    assert REDACTOR.text('{"a": "kim\\u0040example.com, \\uc800010-2345-6789 \\ud') == (
        f'{{"a": "{REDACTOR.text("kim@example.com")}, \\uc800{REDACTOR.text("010-2345-6789")} \\ud'
    )


def test_a_card_as_a_json_number_leaves_valid_json():
    card = REDACTOR.text("4111111111111111")
    assert json.loads(REDACTOR.text('{"card": 4111111111111111, "n": 3}')) == {"card": card, "n": 3}


def test_users_add_patterns():
    redactor = Redactor(b"key", {"staff": r"사번 (?P<value>\d{4})", "ticket": r"T\d\d"})
    assert re.fullmatch(r"사번 STAFF_\w{12}, TICKET_\w{12}", json.loads(redactor.text(json.dumps("사번 1234, T42"))))


def test_a_whole_trace_is_redacted():
    text = "Call 010-2345-6789."
    passage = Passage(text, text, metadata={text: [text], "password": "letmein"})
    fields = dict.fromkeys(["id", "query", "answer", "session_id", "user_id", "suggested_next_step"], text)
    trace = Trace(context=(passage,), citations=(Citation(text),), history=(Message("user", text),), **fields)
    redacted = REDACTOR.trace(trace)
    assert not re.search("2345|letmein", json.dumps(redacted.to_dict()))
    assert redacted.answer == redacted.context[0].text == REDACTOR.text(text)


@pytest.mark.parametrize("kind", STACKS)
def test_a_passage_and_an_answer_still_match_after_redaction(kind):
    stack = kind().ask(documents={"desk": "안내 전화:\n02-345-6789"}, answer="Call (02) 345-6789, not 02-345-6780 [1].")
    trace = only_question(stack).trace
    right, wrong = re.findall(PSEUDONYM, trace.answer)
    assert trace.context[0].text == f"안내 전화:\n{right}"
    assert wrong != right


def test_nothing_personal_reaches_the_bus_from_any_part_of_a_span():
    phone = "010-2345-6789"
    stack = OpenInference({"service.version": phone, "host.name": phone})
    attributes = {"crm.phone": phone, f"llm.{phone}": [phone], "llm.card": 4111111111111111, "llm.api_key": "2345"}
    with stack.span(attributes) as span:
        span.update_name(phone)
        span.add_event(phone, {"exception.message": phone})
    ((_, record),) = records(stack.spans)
    (span,) = json.loads(record)
    assert not re.search("2345|4111", json.dumps([span["attributes"], span["resource"]]))
    assert phone.encode() not in record


def test_an_email_is_found_in_a_url_in_full_width_and_at_a_korean_domain():
    pseudonym = REDACTOR.text("kim@corp.kr")
    assert REDACTOR.text("/people?mail=kim%40corp.kr&page=2") == f"/people?mail={pseudonym}&page=2"
    assert REDACTOR.text("kim＠corp.kr") == pseudonym
    assert REDACTOR.text("kim@회사.한국").startswith("EMAIL_")
