"""Which part of the chatbot broke, from the signals that moved together."""

from collections.abc import Sequence

from groundwatch.checks import CONTEXT_LACKS_ANSWER, Check
from groundwatch_scorers.score import Cause
from groundwatch_server.regression.evidence import share, z_score
from groundwatch_server.regression.sums import CHECKED, SIGNALS, Floats

_CITATION_CHECKS = {Check.UNCITED_KEY_CLAIM, Check.WRONG_CITATION}


def diagnose(before: Floats, after: Floats, fired: Sequence[int]) -> Cause:
    """Looks upstream first: a context without the answer also brings unsupported claims and wrong citations."""
    rise, z = share(after) - share(before), z_score(before, after)
    largest = rise[list(fired)].max()
    moved = {name for at, name in enumerate(SIGNALS) if (at in fired or z[at] > 2.5) and rise[at] >= largest / 3}
    conflict = SIGNALS.index(Check.BLURRED_CONFLICT)
    more_conflicts = (share(after, CHECKED) - share(before, CHECKED))[conflict] >= rise[conflict] / 2
    if CONTEXT_LACKS_ANSWER in moved or (Check.BLURRED_CONFLICT in moved and more_conflicts):
        return Cause.RETRIEVAL
    return Cause.CITATION if moved and moved <= _CITATION_CHECKS else Cause.GENERATION


def advice(check: str, cause: Cause) -> str:
    """A symptom's own advice would mislead when the fault lies upstream of it."""
    if check == CONTEXT_LACKS_ANSWER or (cause is Cause.RETRIEVAL and check != Check.BLURRED_CONFLICT):
        return "check the retriever's settings and the index: more contexts lack the answer"
    if cause is Cause.GENERATION and check in _CITATION_CHECKS:
        return Check.UNSUPPORTED_CLAIM.advice
    return Check(check).advice
