"""One judge version against the people who reviewed a service's traces."""

from collections import Counter
from dataclasses import dataclass

import sqlalchemy as sa
from pydantic import BaseModel

from groundwatch.checks import Check
from groundwatch_scorers.score import Span, Support
from groundwatch_server.rates import Counts, Rate
from groundwatch_server.review.statistics import Agreement, Estimate, Labelled, corrected
from groundwatch_server.review.values import Verdicts
from groundwatch_server.store import review_sample, timeline
from groundwatch_server.store.counts import BucketSize, read_counts
from groundwatch_server.store.reviews import verdicts
from groundwatch_server.store.tables import counts, scores
from groundwatch_server.store.timeline import Scope


@dataclass(frozen=True)
class CheckReport:
    agreement: Agreement
    """By answer, over every review. Most are not picked at random, so it describes those answers only."""
    flagged: Rate
    """The share of answers that the judge flagged, from the period's start to the last random review."""
    sample: int
    corrected: Estimate | None


@dataclass(frozen=True)
class JudgeReport:
    judge: str | None
    current_judge: str | None
    reviewed_by_judge: dict[str, int]
    """How many reviewed traces each version has scored."""
    sample_through: float | None
    checks: dict[Check, CheckReport]
    claims: Agreement


class _Flags(BaseModel):
    """The part of a stored Score that is compared. Parsing no more keeps thousands of reviews quick."""

    class Tally(BaseModel):
        failed: int

    class Claim(BaseModel):
        span: Span
        support: Support

    checks: dict[Check, Tally]
    claims: list[Claim]


def judge_report(db: sa.Connection, scope: Scope, judge: str | None = None, variant: str | None = None) -> JudgeReport:
    """Without `judge`: the current one, or if that has scored no reviewed trace, the one that has scored most."""
    reviewed = sa.select(verdicts.c.trace_seq, verdicts.c.time, verdicts.c.body).where(scope.of(verdicts))
    reviewed = reviewed.where(verdicts.c.variant == variant) if variant else reviewed
    theirs = scores.c.trace_seq.in_(reviewed.with_only_columns(verdicts.c.trace_seq))
    versions = Counter(db.scalars(sa.select(scores.c.judge).where(theirs)))
    current = timeline.current_judge(db, scope)
    judge = judge or (current if current in versions or not versions else versions.most_common(1)[0][0])

    sample, since = review_sample.read(db, scope.service, scope.environment), scope.period.since
    pairs: dict[Check, list[tuple[bool, bool]]] = {check: [] for check in Check}
    labelled: dict[Check, list[Labelled]] = {check: [] for check in Check}
    claim_pairs = []
    # Not a join, for which SQLite would read every score.
    its_score = sa.select(scores.c.body).where(scores.c.trace_seq == verdicts.c.trace_seq, scores.c.judge == judge)
    for seq, moment, said_json, score_json in db.execute(reviewed.add_columns(its_score.scalar_subquery())):
        if score_json is None:
            continue
        said, flags = Verdicts.model_validate_json(said_json), _Flags.model_validate_json(score_json)
        for check in said.checks.keys() & flags.checks.keys():
            pair = (flags.checks[check].failed > 0, said.checks[check])
            pairs[check].append(pair)
            if seq in sample.weights and moment >= since:
                labelled[check].append(Labelled(*pair, sample.weights[seq]))
        flagged = {claim.span: claim.support is not Support.SUPPORTED for claim in flags.claims}
        claim_pairs += [(flagged[claim.span], not claim.supported) for claim in said.claims if claim.span in flagged]

    population = [scope.of(counts), counts.c.judge == judge, counts.c.start >= since]
    population += [counts.c.start <= int(sample.through)] if sample.through else []
    population += [counts.c.variant == variant] if variant else []
    sums = read_counts(db, min(scope.period.resolution, BucketSize.HOUR), ["signal"], *population)
    checks = {}
    for check in Check:
        share = sums.get((check,), Counts()).answer_share
        own = labelled[check]
        checks[check] = CheckReport(Agreement.of(pairs[check]), share, len(own), corrected(share, own))
    return JudgeReport(judge, current, dict(versions), sample.through, checks, Agreement.of(claim_pairs))
