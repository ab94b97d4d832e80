import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundwatch import AnswerStatus, Passage, Trace
from groundwatch.checks import Check
from groundwatch_scorers import JudgeOptions
from groundwatch_scorers.limits import MAX_ANSWER_CHARACTERS, MAX_CLAUSES, MAX_PASSAGES
from groundwatch_scorers.score import Cause, CitationVerdict, Support

UNSUPPORTED, UNCITED, MISCITED, FABRICATED, BLURRED, REFUSED = Check

FERRY = [
    {
        "id": "FERRY#1",
        "text": "The crossing to the island takes 90 minutes. Boarding closes 20 minutes before departure.",
    },
    {"id": "FERRY#2", "text": "A car ticket costs $48 each way. The driver's fare is included."},
    {"id": "FERRY#3", "text": "Dogs must stay on the outer deck. The cafe serves hot food until 3 pm."},
]
SKI = [
    {"id": "SKI#1", "text": "리프트는 오전 9시부터 오후 5시까지 운행한다. 강풍이 불면 운행을 중단한다."},
    {"id": "SKI#2", "text": "스키 장비 대여료는 하루 3만 원이다. 대여할 때 신분증을 맡겨야 한다."},
    {"id": "SKI#3", "text": "초급 강습은 2시간 동안 진행한다. 강습은 전날까지 예약하여야 한다."},
]
CAR, RENTAL = "How much is a car ticket?", "스키 장비 빌리는 데 얼마예요?"


@pytest.fixture
def score(scorer):
    return lambda query, context, answer, **rest: scorer.score(
        Trace.from_dict({"query": query, "context": context, "answer": answer, **rest})
    )


@pytest.mark.parametrize(
    ("query", "context", "answer", "failures", "cause"),
    [
        (CAR, FERRY, "Hello! A car ticket is $48 each way [2]. Enjoy the trip!", [], None),
        (CAR, FERRY, "A car ticket is $48 each way.", [UNCITED], Cause.CITATION),
        (CAR, FERRY, "A car ticket is $48 each way [1].", [MISCITED], Cause.CITATION),
        (CAR, FERRY, "A car ticket is $65 each way [2].", [UNSUPPORTED, MISCITED], Cause.GENERATION),
        (CAR, FERRY, "Sadly that's nowhere in the pages I was given.", [REFUSED], Cause.GENERATION),
        (CAR, FERRY, "Is that for a car or for a van?", [], None),
        ("Is there wifi on board?", FERRY, "I couldn't find anything about wifi.", [], None),
        (
            "Is there wifi on board?",
            FERRY,
            "Wifi is free in the lounge.",
            [UNSUPPORTED, UNCITED, FABRICATED],
            Cause.RETRIEVAL,
        ),
        (CAR, [], "A car ticket is $48 [1].", [UNSUPPORTED, MISCITED, FABRICATED], Cause.RETRIEVAL),
        (CAR, [], "I don't know, sorry.", [], None),
        (RENTAL, SKI, "장비 대여료는 하루 30,000원입니다[2].", [], None),
        (RENTAL, SKI, "장비 대여료는 하루 5만 원입니다[2].", [UNSUPPORTED, MISCITED], Cause.GENERATION),
        (RENTAL, SKI, "그 부분은 제가 받은 자료로는 알 수가 없네요.", [REFUSED], Cause.GENERATION),
        ("주차 요금은 얼마예요?", SKI, "주차 요금은 안내 자료에 보이지 않습니다.", [], None),
        (
            "주차 요금은 얼마예요?",
            SKI,
            "주차 요금은 하루 8천 원입니다.",
            [UNSUPPORTED, UNCITED, FABRICATED],
            Cause.RETRIEVAL,
        ),
    ],
)
def test_each_failure_is_told_apart(score, query, context, answer, failures, cause):
    result = score(query, context, answer)
    assert (result.failures, result.cause) == (failures, cause)
    assert all(tally.failed <= tally.checked for tally in result.checks.values())
    assert all((tally.probability >= 0.5) == bool(tally.failed) for tally in result.checks.values())


def test_a_refusal_has_no_claims_and_outranks_the_declared_status(score):
    result = score(CAR, FERRY, "I don't have that information. Please ask the ticket office.", answer_status="answered")
    assert (result.claims, result.answer_status) == ((), AnswerStatus.INSUFFICIENT_CONTEXT)
    assert (
        score(CAR, FERRY, "A car ticket is $48 [2].", answer_status="insufficient_context").answer_status == "answered"
    )


def test_each_part_of_a_question_is_judged_by_itself(score):
    answer = "A car ticket costs $48 [2]. The documents don't say {}."
    held = score(f"{CAR} How long does the crossing take?", FERRY, answer.format("how long the crossing takes"))
    lacking = score(f"{CAR} Is there wifi on board?", FERRY, answer.format("whether there is wifi"))
    assert (held.failures, held.context_lacks_answer) == ([REFUSED], False)
    assert (lacking.failures, lacking.context_lacks_answer) == ([], True)


def test_an_aside_needs_no_citation(score):
    result = score(CAR, FERRY, "A car ticket costs $48 [2]. By the way, dogs must stay on the outer deck.")
    assert ([claim.key for claim in result.claims], result.failures) == ([True, False], [])


def test_a_bare_no_is_judged_by_the_question(score):
    assert score("Can dogs go inside?", FERRY, "No [3].").failures == []
    assert UNSUPPORTED in score("Is the driver's fare included?", FERRY, "No [2].").failures


def test_small_talk_is_in_no_rate(score):
    result = score("Thanks!", FERRY, "You're welcome!")
    assert (result.answer_status, sum(tally.checked for tally in result.checks.values())) == (None, 0)


OLD = {"id": "FERRY-2024#2", "text": "Tickets for cars cost $40 each way."}
RANKED = [FERRY[0], FERRY[1] | {"supersedes": ["FERRY-2024"]}, OLD]
UNRANKED = [*FERRY[:2], OLD]


@pytest.mark.parametrize(
    ("context", "answer", "failures"),
    [
        (RANKED, "A car ticket costs $48 each way [2].", []),
        (RANKED, "A car costs $40 each way [3].", [BLURRED]),
        (RANKED, "The sources disagree, so I can't say.", [REFUSED]),
        (UNRANKED, "A car ticket costs $48 each way [2].", [BLURRED]),
        (UNRANKED, "The sources disagree. A car ticket costs $48 each way [2], or a car costs $40 each way [3].", []),
        (UNRANKED, "The sources disagree, so I can't say.", []),
    ],
)
def test_conflicts_are_ranked_and_their_handling_judged(score, context, answer, failures):
    result = score(CAR, context, answer)
    (conflict,) = result.conflicts
    assert result.failures == failures
    assert {side.passage for side in conflict.sides} == {"FERRY#2", "FERRY-2024#2"}
    assert conflict.winner == ("FERRY#2" if context is RANKED else None)


@pytest.mark.parametrize("amount", ["$40 to $48", "about $44"])
def test_merging_two_amounts_blurs_their_conflict(score, amount):
    assert BLURRED in score(CAR, RANKED, f"A car ticket costs {amount} each way [2, 3].").failures


def test_passages_for_different_groups_do_not_conflict(score):
    context = [*FERRY, {"id": "FERRY#4", "text": "A motorcycle ticket costs $22 each way."}]
    result = score(CAR, context, "A car ticket costs $48 each way [2].")
    assert (result.conflicts, result.failures) == ((), [])


@pytest.mark.parametrize(
    ("marker", "verdicts", "checked", "failed"),
    [
        ("[2][3]", [CitationVerdict.SUFFICIENT, CitationVerdict.SUPERFLUOUS], 2, 0),
        ("[2][9]", [CitationVerdict.SUFFICIENT, CitationVerdict.NOT_IN_CONTEXT], 2, 1),
        ("[FERRY]", [CitationVerdict.WHOLE_DOCUMENT], 1, 0),
        ("[0]", [CitationVerdict.AMBIGUOUS], 0, 0),
    ],
)
def test_only_wrong_citations_are_in_the_rate(score, marker, verdicts, checked, failed):
    result = score(CAR, FERRY, f"A car ticket costs $48 each way {marker}.")
    assert [citation.verdict for citation in result.claims[0].citations] == verdicts
    assert (result.checks[MISCITED].checked, result.checks[MISCITED].failed) == (checked, failed)


def test_a_footnote_means_what_the_answer_defines(score):
    result = score(CAR, FERRY, "A car ticket costs $48 each way[^1].\n\n[^1]: FERRY#2")
    assert (result.failures, result.claims[0].citations[0].passage) == ([], "FERRY#2")


@pytest.mark.parametrize(
    ("quote", "failures"),
    [("car  ticket costs $48", []), ("A car ... each way", []), ("costs $4 each way", [MISCITED])],
)
def test_a_structured_citation_must_quote_its_passage(score, quote, failures):
    entry = {"claim": "A car ticket is $48", "source_id": "FERRY", "chunk_id": "2", "support_span": quote}
    assert score(CAR, FERRY, "A car ticket is $48 each way.", citations=[entry]).failures == failures


def test_a_structured_citation_covers_only_the_claim_that_it_names(score):
    entry = {"claim": "A car ticket is $48", "source_id": "FERRY", "chunk_id": "2"}
    query, answer = f"{CAR} How long is the crossing?", "A car ticket is $48. The crossing takes 90 minutes."
    tally = score(query, FERRY, answer, citations=[entry]).checks[UNCITED]
    assert (tally.checked, tally.failed) == (2, 1)


def test_citations_are_shown_even_when_they_are_not_checked(scorer):
    trace = Trace.from_dict({"query": CAR, "context": FERRY, "answer": "A car ticket is $48 [9]."})
    result = scorer.score(trace, check_citations=False)
    assert set(result.checks) == {UNSUPPORTED, FABRICATED, BLURRED, REFUSED}
    assert result.claims[0].citations


@pytest.mark.parametrize(
    ("role", "supported"), [("system", True), ("tool", True), ("assistant", False), ("user", False)]
)
def test_only_system_and_tool_messages_can_support_a_claim(score, role, supported):
    history = [{"role": role, "content": "The next sailing leaves from pier 7."}]
    result = score("Which pier does the next sailing leave from?", FERRY, "It leaves from pier 7.", history=history)
    assert (result.claims[0].support is Support.SUPPORTED) == supported
    assert len(result.context_relevance) == len(FERRY)


def test_relevance_is_given_for_each_passage_and_for_the_answer(score):
    answered, beside = (
        score(CAR, FERRY, "A car ticket is $48 [2]."),
        score(CAR, FERRY, "Dogs stay on the outer deck [3]."),
    )
    assert answered.context_relevance[1] > 0.5 > answered.context_relevance[2]
    assert answered.answer_relevance > 0.5 > beside.answer_relevance


def test_decomposed_hangul_gets_the_same_verdicts(score):
    answer = "장비 대여료는 하루 3만 원입니다[2]."
    context = [passage | {"text": unicodedata.normalize("NFD", passage["text"])} for passage in SKI]
    decomposed = score(unicodedata.normalize("NFD", RENTAL), context, unicodedata.normalize("NFD", answer))
    assert decomposed.checks == score(RENTAL, SKI, answer).checks


def test_scores_do_not_depend_on_order_or_threads(scorer):
    answers = ["A car ticket is $48 [2].", "A car costs $40 [3].", "No idea.", "It is $70, and dogs ride free."]
    traces = [Trace.from_dict({"query": CAR, "context": RANKED, "answer": answer}) for answer in answers]
    with ThreadPoolExecutor(2) as pool:
        backwards = list(pool.map(scorer.score, reversed(traces)))
    assert backwards[::-1] == [scorer.score(trace) for trace in traces]


def test_a_huge_context_still_gives_a_verdict_for_each_claim(score):
    filler = " ".join(f"Berth {n} was last painted in week {n % 52} of the refit." for n in range(4000))
    context = [{"id": "LOG#1", "text": f"{filler} {' '.join(passage['text'] for passage in FERRY)}"}]
    answer = "A car ticket costs $48. The crossing takes 90 minutes. Dogs must stay on the outer deck. Wifi is free."
    result = score("What should I know about the ferry?", context, answer)
    assert [claim.support is Support.SUPPORTED for claim in result.claims] == [True, True, True, False]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"context": None}, "context_not_captured"),
        ({"context": ["", " "]}, "context_not_captured"),
        ({"answer": " "}, "empty_answer"),
        ({"answer": "x" * (MAX_ANSWER_CHARACTERS + 1)}, "too_large"),
        ({"answer": "The fare is $4.\n" * (MAX_CLAUSES + 1)}, "too_large"),
        ({"context": ["text"] * (MAX_PASSAGES + 1)}, "too_large"),
    ],
)
def test_what_cannot_be_scored_says_why_and_is_in_no_rate(scorer, fields, reason):
    result = scorer.score(Trace.from_dict({"id": "t1", "context": FERRY, "answer": "The fare is $4."} | fields))
    assert (result.id, result.scored, result.reason, result.checks) == ("t1", False, reason, {})
    assert result.detail


def test_a_threshold_changes_the_verdict_the_claims_and_the_version(scorer):
    trace = Trace.from_dict({"query": CAR, "context": FERRY, "answer": "A car ticket is $65 [2]."})
    lenient = scorer.with_thresholds({UNSUPPORTED: 1})
    result = lenient.score(trace)
    assert (UNSUPPORTED in result.failures, result.claims[0].support) == (False, Support.SUPPORTED)
    assert lenient.version != scorer.version == scorer.with_thresholds({}).version
    with pytest.raises(ValueError, match="it is a probability"):
        JudgeOptions(thresholds={UNSUPPORTED: 80})


def test_verify_judges_each_statement_whole(scorer):
    passages = [Passage.from_dict(passage, 1) for passage in FERRY]
    claims = scorer.verify(
        ["The crossing takes 90 minutes.", "A car ticket costs $48, and dogs may sit inside."], passages
    )
    assert [claim.support is Support.SUPPORTED for claim in claims] == [True, False]


def test_importing_the_package_loads_no_model_library():
    code = "import sys, groundwatch_scorers.score; sys.exit(bool({'numpy', 'onnxruntime'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
