"""Puts traces and made-up scores in a store, for tests that aren't about the judge."""

import time

from groundwatch import Passage, Trace
from groundwatch.checks import Check
from groundwatch_scorers.score import Score, Tally
from groundwatch_server.store import intake, outcomes


def a_trace(id="t1", **fields):
    usual = {
        "query": "How long is parental leave?",
        "answer": "Parental leave is 16 weeks [1].",
        "context": (Passage("LEAVE#1", "Parental leave lasts 16 weeks."),),
        "service": "hr-bot",
    }
    return Trace(id=id, **usual | fields)


def a_score(id="t1", failed=0, checked=2, judge="j1", **fields):
    tally = Tally(checked=checked, failed=failed, probability=0.9 if failed else 0.1)
    return Score(id=id, judge=judge, **{"checks": {Check.UNSUPPORTED_CLAIM: tally}} | fields)


def admit(store, *traces, received_at=None, **fields):
    with store.write() as db:
        return intake.admit(
            db, [intake.Arrival(t, received_at=received_at or time.time(), **fields) for t in traces], max_variants=20
        )


def store_scored(store, trace, score, weight=1, **fields):
    (entry,) = admit(store, trace, **fields)
    with store.write() as db:
        return outcomes.settle(db, [outcomes.Judged(entry, trace, score, weight)])[0]
