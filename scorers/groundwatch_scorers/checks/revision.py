"""Second looks at claim verdicts, with what the other graders have found."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from groundwatch_scorers.checks.case import Case
from groundwatch_scorers.checks.citations import Cite
from groundwatch_scorers.checks.conflicts import Dispute, among
from groundwatch_scorers.checks.handling import Handling
from groundwatch_scorers.score import Evidence, FailureKind, Support
from groundwatch_scorers.support import Sentence, Verdict
from groundwatch_scorers.text import quantities


def by_citations(case: Case, cites: Sequence[Cite]) -> Case:
    """A citation can point to evidence that the judge's own search missed."""
    revised = {}
    for n in case.failed_claims:
        if cited := sorted({passage for cite in cites if n in cite.claims for passage in cite.target.passages}):
            verdict = case.reading.judge_cited(n, cited)
            if verdict.support is Support.SUPPORTED:
                revised[n] = verdict
    return case.revised(revised)


def by_conflict(case: Case, dispute: Dispute, handled: Handling) -> Case:
    """Repeating either side accurately is supported, however the other side reads. An amount between them is not."""
    revised = {}
    for n, stance in handled.stances.items():
        sides = [dispute.sides[side] for side in sorted(stance)] or list(dispute.sides)
        sources = tuple(side.passage for side in sides)
        evidence = _evidence(case, sides)
        if not stance:
            reason = "Two passages give different amounts, and this is neither."
            probability = min(case.verdicts[n].probability, 1 - dispute.probability, 0.49)
            revised[n] = Verdict(
                Support.CONFLICTING, probability, evidence, sources, reason, FailureKind.IGNORED_CONFLICT
            )
        elif n in case.failed_claims:
            alone = case.reading.judge_cited(n, sources)
            if alone.support is Support.SUPPORTED:
                revised[n] = alone
            elif handled.disclosed or _quotes_amounts(case, n, sources):
                reason = "It repeats one of the passages that disagree."
                revised[n] = Verdict(Support.SUPPORTED, dispute.probability, evidence, sources, reason)
    return case.revised(revised)


def by_absence(case: Case, made_up: Mapping[int, float]) -> Case:
    """An answer that the context lacks is not supported, however near its words come to a passage's."""
    reason = "The context has the like of this, but not for what was asked."
    return case.revised(
        {
            n: replace(
                case.verdicts[n],
                support=Support.UNSUPPORTED,
                probability=min(1 - probability, 0.49),
                reason=reason,
                kind=FailureKind.OVERGENERALISATION,
            )
            for n, probability in made_up.items()
            if n not in case.failed_claims
        }
    )


def at_threshold(case: Case, threshold: float) -> Case:
    """Brings the claims' verdicts in line with the answer's, where the threshold is not one half."""
    verdicts = case.verdicts
    if case.support.probability < threshold:
        reason = "Doubtful, but under the threshold that is set."
        revised = {
            n: replace(verdicts[n], support=Support.SUPPORTED, kind=None, reason=reason) for n in case.failed_claims
        }
    elif verdicts and not case.failed_claims:
        n = min(range(len(verdicts)), key=lambda n: verdicts[n].probability)
        reason = "Doubtful, and over the threshold that is set."
        revised = {n: replace(verdicts[n], support=Support.PARTIALLY_SUPPORTED, reason=reason)}
    else:
        revised = {}
    return case.revised(revised, case.support.probability)


def _quotes_amounts(case: Case, claim: int, sources: Sequence[int]) -> bool:
    """Whether the claim has amounts, and each is in those passages or in the question."""
    known = [
        amount for sentence in case.reading.sentences if sentence.passage in sources for amount in sentence.quantities
    ]
    stated = quantities(case.claims[claim].statement)
    return bool(stated) and all(among(amount, [*known, *quantities(case.question)]) for amount in stated)


def _evidence(case: Case, sentences: Sequence[Sentence]) -> tuple[Evidence, ...]:
    return tuple(
        Evidence(passage=case.passages[sentence.passage].id, position=sentence.passage, span=sentence.span)
        for sentence in sentences
    )
