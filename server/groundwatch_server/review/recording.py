"""Turning a person's decision into a stored review."""

from datetime import UTC, datetime

import sqlalchemy as sa

from groundwatch.checks import Check
from groundwatch_scorers.score import Score, Support
from groundwatch_server.review.values import ClaimVerdict, Decision, Review, Verdicts
from groundwatch_server.store import erasure, marks, review_sample, reviews
from groundwatch_server.store.sql import lock
from groundwatch_server.store.traces import Entry


class InvalidDecision(ValueError):
    pass


def record(db: sa.Connection, entry: Entry, score: Score, decision: Decision) -> Review:
    """Also keeps the trace from expiring, and moves the queues on. Raises `InvalidDecision`."""
    lock(db, f"reviews:{entry.service}/{entry.environment}")
    erasure.keep(db, entry.seq)
    earlier = Verdicts.final(reviews.of_traces(db, [entry.seq])[entry.seq])
    said = interpret(decision, score, earlier)
    review = Review(
        **dict(said), reviewer=decision.reviewer, note=decision.note, time=datetime.now(UTC), judge=score.judge or ""
    )
    final = Verdicts.final([earlier, said])
    reviews.append(db, entry, review, final, finished=final.covers(score))
    if final.covers(score):
        marks.clear_doubts(db, entry.seq)
        review_sample.advance(db, entry.service, entry.environment)
    return review


def interpret(decision: Decision, score: Score, earlier: Verdicts) -> Verdicts:
    """Spells out what follows from the decision, so that the verdicts on an answer and on its claims always agree."""
    _check(decision, score)
    judged = {n: claim.support is Support.SUPPORTED for n, claim in enumerate(score.claims)}
    decided = earlier.by_claim(score)
    checks, claims = dict(decision.checks), dict(decision.claims)
    unsupported = Check.UNSUPPORTED_CLAIM

    if checks.get(unsupported) is False:
        claims |= {n: True for n, supported in (judged | decided).items() if not supported}
    if decision.confirm:
        cleared = (earlier.checks | checks).get(unsupported) is False
        claims = {n: cleared or supported for n, supported in judged.items() if n not in decided} | claims
    if False in claims.values():
        checks[unsupported] = True
    elif claims and not all((judged | decided).values()) and all((judged | decided | claims).values()):
        checks.setdefault(unsupported, False)
    if decision.confirm:
        checks = {
            check: tally.failed > 0 for check, tally in score.checks.items() if check not in earlier.checks
        } | checks
    verdicts = [ClaimVerdict(span=score.claims[n].span, supported=claims[n]) for n in sorted(claims)]
    return Verdicts(checks=checks, claims=verdicts, gap=decision.gap)


def _check(decision: Decision, score: Score) -> None:
    if not (decision.checks or decision.claims or decision.gap or decision.confirm or decision.note):
        raise InvalidDecision("The review says nothing. Give a verdict or a note.")
    if unknown := decision.claims.keys() - range(len(score.claims)):
        raise InvalidDecision(f"There is no claim {min(unknown)}: the answer has {len(score.claims)}, counted from 0.")
    if unapplied := decision.checks.keys() - score.checks.keys():
        raise InvalidDecision(f"The judge did not apply {min(unapplied)} to this trace.")
    if decision.checks.get(Check.UNSUPPORTED_CLAIM) is False and False in decision.claims.values():
        raise InvalidDecision("The review calls a claim unsupported, and also says that the answer has no such claim.")
