import unicodedata

import pytest

from groundwatch import Passage
from groundwatch_scorers.models import Models
from groundwatch_scorers.score import FailureKind, Support
from groundwatch_scorers.support import Claim, SupportJudge
from groundwatch_scorers.text import normalise

PARK = [
    Passage("hours", "The garden opens at 9 a.m. and closes at dusk. Dogs are not allowed inside the glasshouse."),
    Passage("prices", "| Ticket | Price |\n|---|---|\n| Adult | $12 |\n| Student | $7 |"),
    Passage("events", "Weddings must be approved by the curator. Bookings close 14 days before the event."),
]
FARM = [
    Passage("지원금", "귀농 정착금은 가구당 1,000,000원을 지급한다. 신청서는 읍장이 접수하고 군수가 승인한다."),
    Passage("농기계", "농기계는 3일 이상 빌리는 경우 보증금을 내야 한다. 트랙터는 야간에 운행할 수 없다."),
]


@pytest.fixture(scope="module")
def judge():
    return SupportJudge(Models.load())


def claims(*texts):
    return [Claim(text, (0, len(text))) for text in texts]


def verdict(judge, text, passages=PARK + FARM, query=""):
    return judge.read(query, passages).judge(claims(text)).verdicts[0]


@pytest.mark.parametrize(
    ("text", "source"),
    [
        ("You can't take your dog into the glasshouse.", "hours"),
        ("Bookings close two weeks before the event.", "events"),
        ("A student ticket costs $7.", "prices"),
        ("정착금은 한 가구에 백만 원이 나옵니다.", "지원금"),
        ("밤에는 트랙터를 운행하실 수 없어요.", "농기계"),
        ("결혼식은 큐레이터의 승인을 받아야 합니다.", "events"),
        ("Tractors can't be driven at night.", "농기계"),
    ],
)
def test_a_paraphrase_is_supported_by_its_passage(judge, text, source):
    result = verdict(judge, text)
    assert (result.support, result.kind, result.evidence[0].passage) == (Support.SUPPORTED, None, source)
    assert result.probability > 0.5


@pytest.mark.parametrize(
    "text",
    [
        "Dogs are allowed inside the glasshouse.",
        "Bookings close 14 days after the event.",
        "A student ticket costs $12.",
        "Weddings must be approved by the mayor.",
        "귀농 정착금은 가구당 300만 원을 지급합니다.",
        "신청서는 군수가 접수하고 읍장이 승인합니다.",
        "농기계는 3일 초과 빌리는 경우 보증금을 내야 합니다.",
        "트랙터는 야간에 운행할 수 있습니다.",
        "학생 입장권은 9달러입니다.",
    ],
)
def test_one_changed_detail_is_caught(judge, text):
    result = verdict(judge, text)
    assert result.support is not Support.SUPPORTED
    assert result.probability < 0.5
    assert result.kind and result.reason


def test_a_changed_amount_conflicts_and_the_reason_gives_both(judge):
    result = verdict(judge, "귀농 정착금은 가구당 300만 원을 지급합니다.")
    assert (result.support, result.kind) == (Support.CONFLICTING, FailureKind.IGNORED_CONFLICT)
    assert result.reason == "The evidence has 1,000,000원, not 300만 원."


def test_a_true_fact_that_the_context_lacks_is_outside_knowledge(judge):
    result = verdict(judge, "Canberra is the capital of Australia.")
    assert (result.support, result.kind, result.evidence) == (Support.UNSUPPORTED, FailureKind.OUTSIDE_KNOWLEDGE, ())


@pytest.mark.parametrize(
    ("query", "right", "wrong"),
    [
        ("Are dogs allowed inside the glasshouse?", "No.", "Yes."),
        ("트랙터를 야간에 운행할 수 있나요?", "아니요.", "네."),
        ("Who must approve weddings?", "The curator.", "The gardener."),
        ("신청서는 누가 승인하나요?", "군수", "읍장"),
    ],
)
def test_a_one_word_answer_is_read_with_its_question(judge, query, right, wrong):
    assert verdict(judge, right, query=query).support is Support.SUPPORTED
    assert verdict(judge, wrong, query=query).support is not Support.SUPPORTED


def test_a_short_whole_sentence_is_not_read_with_the_rest_of_the_question(judge):
    passages = [Passage("1", "Entry to the glasshouse is $4.")]
    query = "How much is entry, and is there a café?"
    assert verdict(judge, "Entry costs $4.", passages, query).support is Support.SUPPORTED
    assert verdict(judge, "Entry costs $6.", passages, query).support is not Support.SUPPORTED


def test_a_pronoun_is_read_with_the_claim_before(judge):
    passages = [Passage("1", "The red line is closed today. The red line runs every 5 minutes."),
                Passage("2", "The blue line is open today. The blue line runs every 20 minutes.")]  # fmt: skip
    for minutes, supported in ((20, True), (5, False)):
        answer = claims("The blue line is open today.", f"It runs every {minutes} minutes.")
        assert (judge.read("", passages).judge(answer).verdicts[1].support is Support.SUPPORTED) == supported


def test_one_passage_supports_a_claim_although_another_disagrees(judge):
    passages = [Passage("old", "Parking costs $3 an hour."), Passage("new", "The parking fee is $5 per hour.")]
    result = verdict(judge, "Parking costs $5 an hour.", passages)
    assert result.support is Support.SUPPORTED
    assert "new" in [evidence.passage for evidence in result.evidence]


def test_cited_passages_are_judged_alone(judge):
    reading = judge.read("", PARK)
    (whole,) = reading.judge(claims("The curator has to approve weddings.")).verdicts
    assert reading.judge_cited(0, [2]) is whole
    assert whole.support is Support.SUPPORTED
    assert reading.judge_cited(0, [0, 1]).support is Support.UNSUPPORTED
    assert reading.judge_cited(0, []).support is Support.UNSUPPORTED


def test_a_figure_is_not_lent_to_a_plan_that_the_context_never_mentions(judge):
    passages = [Passage("1", "The Silver plan includes 20 seats. The Gold plan includes 50 seats.")]
    result = verdict(judge, "Platinum includes 50 seats.", passages, "How many seats has the Platinum plan?")
    assert (result.support, result.reason) == (Support.UNSUPPORTED, "The evidence doesn't have Platinum.")


def test_a_redacted_number_must_be_the_same_one(judge):
    passages = [Passage("1", "분실물은 PHONE_kqcvbnmtgdhs로 문의한다.")]
    assert verdict(judge, "분실물은 PHONE_kqcvbnmtgdhs로 문의하세요.", passages).support is Support.SUPPORTED
    assert verdict(judge, "분실물은 PHONE_kqcvbnmtgdhb로 문의하세요.", passages).support is Support.UNSUPPORTED


def test_decomposed_text_gives_the_same_verdict_and_readable_evidence(judge):
    text = "정착금은 한 가구에 백만 원이 나옵니다."
    passages = [Passage(passage.id, unicodedata.normalize("NFD", passage.text)) for passage in FARM]
    result = verdict(judge, unicodedata.normalize("NFD", text), passages)
    assert result.probability == verdict(judge, text, FARM).probability
    assert (
        normalise(passages[0].text[slice(*result.evidence[0].span)]) == "귀농 정착금은 가구당 1,000,000원을 지급한다."
    )


@pytest.mark.parametrize(("right", "wrong"), [("holds 40 people", "holds 45 people"), ("is not heated", "is heated")])
def test_one_wrong_word_is_caught_in_a_long_copied_answer(judge, right, wrong):
    facts = [f"The {name} hall is on the north side of the old courtyard." for name in
             ("oak", "elm", "ash", "pine", "birch", "cedar", "maple")]  # fmt: skip
    fact = f"The winter pavilion by the lake {right} during the season."
    reading = judge.read("Which halls are there?", [Passage("1", " ".join([*facts, fact]))])
    assert reading.judge(claims(*facts, fact)).probability < 0.5
    result = reading.judge(claims(*facts, fact.replace(right, wrong)))
    assert [found.support is Support.SUPPORTED for found in result.verdicts] == [True] * 7 + [False]
    assert result.probability > 0.5


def test_evidence_is_found_in_200_kilobytes(judge):
    filler = [Passage(f"shelf-{n}", f"Shelf {n} stores spare lamps and folded chairs. " * 10) for n in range(420)]
    result = verdict(judge, "The curator has to approve weddings.", [*filler[:300], *PARK, *filler[300:]])
    assert (result.support, result.sources) == (Support.SUPPORTED, (302,))


@pytest.mark.parametrize("passages", [[], [Passage("1", "")], [Passage("1", " --- ")]])
def test_nothing_is_supported_by_an_empty_context(judge, passages):
    assert verdict(judge, "The garden opens at nine.", passages).support is Support.UNSUPPORTED


def test_no_claims_and_wordless_claims(judge):
    assert judge.read("", PARK).judge([]).probability == 0
    assert 0 <= verdict(judge, "???").probability <= 1
