"""Why a trace could not be scored, in words."""

import logging
from typing import TYPE_CHECKING

from groundwatch import Trace
from groundwatch_collector.reasons import Reason
from groundwatch_scorers.score import Score

if TYPE_CHECKING:
    from groundwatch_scorers import Scorer

FIXES = {reason.value: reason.fix for reason in Reason}

log = logging.getLogger(__name__)


def score_or_reason(scorer: "Scorer", trace: Trace, check_citations: bool) -> Score:
    """A fault in the judge is an outcome of this trace, and blocks no other."""
    try:
        return scorer.score(trace, check_citations=check_citations)
    except Exception as error:
        log.exception("the judge failed on trace %r", trace.id)
        detail = f"The judge failed with {type(error).__name__}; the log says where."
        return Score.unscorable(trace.id, "judge_error", detail, scorer.version)


def fix_for(score: Score) -> str:
    """The setting to change, where the collector gave the reason. The judge uses some of its codes for other limits."""
    return "" if score.judge else FIXES.get(score.reason or "", "")


def explanation(score: Score) -> str:
    return f"{score.detail} {fix_for(score)}".strip()


def with_explained_reason(score: Score) -> Score:
    """For the API and `score`. Inside, `reason` stays a bare code, because it labels a metric."""
    return score.model_copy(update={"reason": f"{score.reason}: {explanation(score)}"}) if score.reason else score
