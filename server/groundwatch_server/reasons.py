"""Why a trace could not be scored, in words."""

import logging
from typing import TYPE_CHECKING

from groundwatch import Trace
from groundwatch_collector.reasons import Reason
from groundwatch_scorers.score import Score

if TYPE_CHECKING:
    from groundwatch_scorers import Scorer

JUDGE_ERROR = "judge_error"
FIXES = {reason.value: reason.fix for reason in Reason}
COUNTED_FIXES = FIXES | {
    Reason.TOO_LARGE.value: "Past a size limit of the collector or of the judge. Each trace's page says which."
}
"""For counts by reason, which don't tell the collector's limits from the judge's."""

log = logging.getLogger(__name__)


def score_or_reason(scorer: "Scorer", trace: Trace, check_citations: bool) -> Score:
    """A fault in the judge is an outcome of this trace, and blocks no other."""
    try:
        return scorer.score(trace, check_citations=check_citations)
    except Exception as error:
        return judge_failed(scorer, trace, error)


def judge_failed(scorer: "Scorer", trace: Trace, error: Exception) -> Score:
    """Logs the error. Its message may quote the trace, so the score names only its type."""
    log.error("the judge failed on trace %r", trace.id, exc_info=error)
    detail = f"The judge failed with {type(error).__name__}; the log says where."
    return Score.unscorable(trace.id, JUDGE_ERROR, detail, scorer.version)


def fix_for(score: Score) -> str:
    """The setting to change, where the collector gave the reason. The judge uses some of its codes for other limits."""
    return "" if score.judge else FIXES.get(score.reason or "", "")


def explanation(score: Score) -> str:
    return f"{score.detail} {fix_for(score)}".strip()


def with_explained_reason(score: Score) -> Score:
    """For the API and `score`. Inside, `reason` stays a bare code, because it labels a metric."""
    return score.model_copy(update={"reason": f"{score.reason}: {explanation(score)}"}) if score.reason else score
