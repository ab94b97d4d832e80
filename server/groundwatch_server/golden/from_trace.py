"""A reviewed production trace as a golden row."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from groundwatch import AnswerStatus, Trace
from groundwatch.checks import Check
from groundwatch_scorers import extract_claims
from groundwatch_scorers.golden.question import Behaviour
from groundwatch_scorers.score import Score, Support


def golden_row(
    trace: Trace,
    score: Score,
    *,
    supported: Mapping[int, bool] | None = None,
    answerable: bool | None = None,
    approved_by: str | None = None,
    approved_on: date | None = None,
) -> dict[str, Any]:
    """Plain JSON values that a golden set's reader takes as they are.

    `supported` holds the reviewer's final verdict by claim index, and outranks the judge's. `answerable` is True for
    a retrieval miss and False for a true gap in the documents.
    """
    verdicts = {index: claim.support is Support.SUPPORTED for index, claim in enumerate(score.claims)} | dict(
        supported or {}
    )
    right = [claim for index, claim in enumerate(score.claims) if verdicts[index] and claim.key]
    wrong = [claim for index, claim in enumerate(score.claims) if not verdicts[index]]
    # Repeating the losing side of a conflict is supported, and still no reference answer.
    if Check.BLURRED_CONFLICT in score.failures:
        right = []
    # A claim that merely lacked its passage may be true, unless the documents are known to have no answer.
    forbidden = [claim for claim in wrong if claim.support is Support.CONFLICTING or answerable is False]

    behaviour = None
    if answerable is False:
        behaviour = Behaviour.ANSWER_IN_PART if right else Behaviour.DECLINE
    elif score.conflicts and not any(conflict.winner for conflict in score.conflicts):
        behaviour = Behaviour.DISCLOSE_CONFLICT
    elif answerable or right or Check.OVER_REFUSAL in score.failures:
        behaviour = Behaviour.ANSWER
    elif score.answer_status is AnswerStatus.INSUFFICIENT_CONTEXT and score.context_lacks_answer:
        behaviour = Behaviour.DECLINE

    # Without citation markers and Markdown, and with the subject that a clause shares.
    statements = {claim.span: claim.text for claim in extract_claims(trace.answer, trace.context or ())}
    sources = {evidence.passage for claim in right for evidence in claim.evidence}
    sources |= {conflict.winner for conflict in score.conflicts if conflict.winner}
    row = {
        "id": f"trace-{trace.id}" if trace.id else None,
        "question": trace.query,
        "type": "production",
        "expected_behaviour": behaviour and behaviour.value,
        "as_of": trace.time and trace.time.date().isoformat(),
        "gold_documents": [
            {"id": passage.id} | ({"version": passage.version} if passage.version else {})
            for position, passage in enumerate(trace.context or (), 1)
            # An id that is only a position names nothing in the next run.
            if passage.id in sources and passage.id != str(position)
        ],
        "required_facts": [[statements.get(claim.span, claim.text)] for claim in right],
        "forbidden_statements": [[statements.get(claim.span, claim.text)] for claim in forbidden],
        "approved_by": approved_by,
        "approved_on": approved_on and approved_on.isoformat(),
    }
    return {name: value for name, value in row.items() if value}
