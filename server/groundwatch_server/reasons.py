"""Why a trace could not be scored, in words."""

from groundwatch_collector.reasons import Reason
from groundwatch_scorers.score import Score

FIXES = {reason.value: reason.fix for reason in Reason}


def explanation(score: Score) -> str:
    """What was seen, and the setting to change."""
    return f"{score.detail} {FIXES.get(score.reason or '', '')}".strip()


def with_explained_reason(score: Score) -> Score:
    """For the API. Inside, `reason` stays a bare code, because it labels a metric."""
    return score.model_copy(update={"reason": f"{score.reason}: {explanation(score)}"}) if score.reason else score
