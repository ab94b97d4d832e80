import re

import pytest

from groundwatch.checks import Check
from groundwatch_collector.reasons import Reason
from groundwatch_scorers.score import Cause, CitationVerdict, FailureKind, Support
from groundwatch_server.reasons import COUNTED_FIXES, FIXES
from groundwatch_server.regression.values import Kind, Resolution, Status
from groundwatch_server.review.values import Gap, Queue
from groundwatch_server.web.templating import percent, templates
from groundwatch_server.web.wording import LABELS, korean, preferred_language, translate


def english():
    environment = templates("en")
    sources = [environment.loader.get_source(environment, name)[0] for name in environment.list_templates()]
    calls = [arguments for source in sources for _, _, arguments in environment.extract_translations(source)]
    in_templates = {arguments if isinstance(arguments, str) else arguments[0] for arguments in calls}
    labels = {label for kind in LABELS.values() for label in kind.values()}
    fixes = {*FIXES.values(), *COUNTED_FIXES.values()}
    return in_templates | labels | {check.advice for check in Check} | fixes


def test_every_phrase_has_its_korean():
    assert english() - korean().keys() == set()


def test_a_translation_keeps_the_placeholders():
    for phrase, translation in korean().items():
        assert set(re.findall(r"%\(\w+\)s|%%", phrase)) == set(re.findall(r"%\(\w+\)s|%%", translation)), phrase


@pytest.mark.parametrize(
    ("kind", "codes"),
    {
        "failure": Check,
        "reason": Reason,
        "cause": Cause,
        "citation": CitationVerdict,
        "kind": FailureKind,
        "support": Support,
        "regression": Kind,
        "resolution": Resolution,
        "standing": Status,
        "gap": Gap,
        "queue": Queue,
    }.items(),
)
def test_every_code_has_a_label(kind, codes):
    assert set(codes) <= LABELS[kind].keys()


@pytest.mark.parametrize(
    ("chosen", "header", "language"),
    [(None, "ko-KR,ko;q=0.9,en;q=0.8", "ko"), ("en", "ko-KR", "en"), ("xx", "fr, ko;q=0.5", "ko"), (None, "", "en")],
)
def test_the_choice_outranks_the_browser(chosen, header, language):
    assert preferred_language(chosen, header) == language


def test_the_judges_reasons_are_translated_around_what_they_quote():
    assert (
        translate("ko", "The context does not support 1 of 3 claims.")
        == "주장 3개 중 1개는 컨텍스트에 근거가 없습니다."
    )
    assert translate("ko", "The evidence doesn't have {1} claims.") == "근거에 없는 내용: {1} claims"
    assert translate("ko", "Something new.") == "Something new."


def test_a_tiny_share_is_not_shown_as_none_and_no_data_is_not_zero():
    assert [percent(share) for share in (0, 0.0001, 0.9999, 1, None)] == ["0.0%", "<0.1%", ">99.9%", "100.0%", "–"]
