from types import SimpleNamespace

from groundwatch_server.reasons import score_or_reason, with_explained_reason
from groundwatch_server.store import traces
from tests.support.stored import a_trace, admit


def test_a_limit_of_the_collector_comes_with_the_setting_that_raises_it(store):
    admit(store, a_trace(), reason="too_large", detail="it has 2,000 passages")
    with store.read() as db:
        reason = with_explained_reason(traces.get(db, "t1").score).reason
    assert reason.startswith("too_large: it has 2,000 passages")
    assert "GROUNDWATCH_MAX_PASSAGES" in reason


def test_a_limit_of_the_judge_names_no_setting_of_the_collector(scorer):
    score = score_or_reason(scorer, a_trace(answer="Yes. " * 100_000), check_citations=True)
    assert with_explained_reason(score).reason == f"too_large: {score.detail}"


def test_a_fault_in_the_judge_is_a_reason_that_quotes_no_text():
    broken = SimpleNamespace(version="j1", score=lambda trace, check_citations: int(trace.answer))
    score = score_or_reason(broken, a_trace(), check_citations=True)
    assert (score.scored, score.reason, score.judge) == (False, "judge_error", "j1")
    assert "ValueError" in score.detail
    assert "Parental" not in score.detail
