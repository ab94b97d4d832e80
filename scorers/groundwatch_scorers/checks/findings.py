"""Runs the graders over one case, in the order in which they build on each other."""

from collections.abc import Mapping
from dataclasses import dataclass

from groundwatch.checks import Check
from groundwatch_scorers.checks import revision
from groundwatch_scorers.checks.case import Case
from groundwatch_scorers.checks.citations import Cite, find_citations
from groundwatch_scorers.checks.conflicts import Dispute, find_dispute
from groundwatch_scorers.checks.handling import Handling, handling
from groundwatch_scorers.checks.key_claims import key_probabilities
from groundwatch_scorers.checks.no_info import Part, asked_parts, lacking

_WORTH_HANDLING = 0.2


@dataclass(frozen=True)
class Findings:
    case: Case
    """With its verdicts revised."""
    cites: list[Cite]
    cited: list[bool]
    keyness: list[float]
    """For each claim, the probability that it is a key claim."""
    dispute: Dispute | None
    """The likeliest conflict, however unlikely."""
    handled: Handling | None
    lacks: dict[Part, float]
    """For each part asked, the probability that the context lacks its answer."""

    @property
    def conflict(self) -> Dispute | None:
        return self.dispute if self.dispute and self.dispute.probability >= 0.5 else None


def examine(case: Case, thresholds: Mapping[Check, float]) -> Findings:
    cites = find_citations(case)
    case = revision.by_citations(case, cites)
    covered = {claim for cite in cites for claim in cite.claims}
    cited = [n in covered for n in range(len(case.claims))]
    keyness = key_probabilities(case, cited)

    dispute = find_dispute(case) if case.question else None
    likely = dispute.probability if dispute else 0
    handled = (
        handling(case, dispute, cites)
        if dispute and likely >= min(_WORTH_HANDLING, thresholds[Check.BLURRED_CONFLICT])
        else None
    )
    if dispute and handled and likely >= 0.5:
        case = revision.by_conflict(case, dispute, handled)

    judgeable = case.question or not case.reading.sentences
    parts = asked_parts(case, [probability >= 0.5 for probability in keyness]) if judgeable else []
    # Passages that disagree on the point do hold an answer to it.
    lacks = {part: 1 - likely if likely > 0.5 and len(case.parts) == 1 else lacking(case, part) for part in parts}
    limit = thresholds[Check.FABRICATED_NO_INFO]
    made_up = {part.claim: lack for part, lack in lacks.items() if part.claim is not None and lack >= limit}
    return Findings(revision.by_absence(case, made_up), cites, cited, keyness, dispute, handled, lacks)
