"""Traces with made-up claim verdicts, for tests of pages and reviews."""

from datetime import UTC, datetime, timedelta

from groundwatch import AnswerStatus, Passage
from groundwatch.checks import Check
from groundwatch_scorers.score import Evidence, Score, ScoredClaim, Support, Tally
from groundwatch_server.store import outcomes
from tests.support.stored import a_trace, admit

ANSWER = "Leave is 16 weeks. It is unpaid."
SPANS = [(0, 18), (19, 32)]


def judged(id, failing=(), probability=None, minutes_ago=1, score=None, **fields):
    """A trace and its score. `failing` holds the positions of its unsupported claims."""
    usual = {"answer": ANSWER, "context": (Passage("LEAVE#1", "Parental leave lasts 16 weeks.", version="2026"),)}
    trace = a_trace(id, time=datetime.now(UTC) - timedelta(minutes=minutes_ago), **usual | fields)
    claims = tuple(
        ScoredClaim(
            text=trace.answer[start:end],
            span=(start, end),
            key=True,
            support=Support.UNSUPPORTED if n in failing else Support.SUPPORTED,
            probability=0.1 if n in failing else 0.9,
            evidence=() if n in failing else (Evidence(passage=trace.context[0].id, position=0, span=(9, 29)),),
        )
        for n, (start, end) in enumerate(SPANS)
    )
    checks = {
        Check.UNSUPPORTED_CLAIM: Tally(
            checked=2, failed=len(failing), probability=probability or (0.9 if failing else 0.1)
        ),
        Check.OVER_REFUSAL: Tally(checked=1, failed=0, probability=0),
    }
    usual = {
        "judge": "j1",
        "language": "en",
        "answer_status": AnswerStatus.ANSWERED,
        "claims": claims,
        "checks": checks,
    }
    return trace, Score(id=id, **usual | (score or {}))


def store_all(store, *pairs, weight=1):
    entries = {entry.id: entry for entry in admit(store, *(trace for trace, _ in pairs))}
    with store.write() as db:
        return outcomes.settle(db, [outcomes.Judged(entries[t.id], t, score, weight) for t, score in pairs])
