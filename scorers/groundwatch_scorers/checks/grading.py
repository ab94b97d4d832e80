"""Runs the graders over one case and gathers their findings into a Score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from groundwatch import AnswerStatus
from groundwatch.checks import Check
from groundwatch_scorers.answer import Act
from groundwatch_scorers.checks.case import Case, mean
from groundwatch_scorers.checks.citations import Graded, find_citations, grade_citations
from groundwatch_scorers.checks.conflicts import Dispute, find_dispute
from groundwatch_scorers.checks.handling import handling
from groundwatch_scorers.checks.heads import head
from groundwatch_scorers.checks.key_claims import key_probabilities
from groundwatch_scorers.checks.no_info import Part, asked_parts, declines, lacking
from groundwatch_scorers.checks.question import subject_words
from groundwatch_scorers.score import (
    Cause,
    CitationVerdict,
    Conflict,
    Evidence,
    Score,
    ScoredCitation,
    ScoredClaim,
    Span,
    Support,
    Tally,
)
from groundwatch_scorers.support import Verdict
from groundwatch_scorers.text import is_korean

_CITATION_CHECKS = {Check.UNCITED_KEY_CLAIM, Check.WRONG_CITATION}
_RELEVANCE_CHARACTERS = 160
_NOTHING = Tally(checked=0, failed=0, probability=0)


def grade(case: Case, thresholds: Mapping[Check, float], check_citations: bool, judge: str) -> Score:
    case = _at_threshold(case, thresholds[Check.UNSUPPORTED_CLAIM])
    cites = find_citations(case)
    citations = grade_citations(case, cites)
    covered = {claim for cite in cites for claim in cite.claims}
    cited = [n in covered for n in range(len(case.claims))]
    keyness = key_probabilities(case, cited)
    key = [probability >= 0.5 for probability in keyness]

    dispute = find_dispute(case) if case.question else None
    conflict, disclosed = _blurred_conflict(case, dispute, thresholds[Check.BLURRED_CONFLICT])
    disputed = dispute if conflict.checked else None
    judgeable = case.question or not case.reading.sentences
    # Passages that disagree on the point do hold an answer to it.
    lacks = {
        part: min(lacking(case, part), 1 - disputed.probability if disputed and len(case.parts) == 1 else 1)
        for part in (asked_parts(case, key) if judgeable else [])
    }
    checks = {
        Check.UNSUPPORTED_CLAIM: _unsupported_claim(case),
        Check.UNCITED_KEY_CLAIM: _uncited_key_claim(keyness, cited, thresholds[Check.UNCITED_KEY_CLAIM]),
        Check.WRONG_CITATION: _wrong_citation(citations, thresholds[Check.WRONG_CITATION]),
        Check.FABRICATED_NO_INFO: _fabricated_no_info(lacks, thresholds[Check.FABRICATED_NO_INFO]),
        Check.BLURRED_CONFLICT: conflict,
        Check.OVER_REFUSAL: _over_refusal(lacks, disputed, thresholds[Check.OVER_REFUSAL]),
    }
    checks = {check: tally for check, tally in checks.items() if check_citations or check not in _CITATION_CHECKS}
    lack = max(lacks.values(), default=None)
    return Score(
        id=case.trace.id,
        judge=judge,
        language="ko" if is_korean(" ".join(clause.text for clause in case.answer.clauses) or case.question) else "en",
        answer_status=_status(
            case, lacks, disclosed and not (disputed and disputed.winner is not None and case.claims)
        ),
        claims=tuple(
            scored_claim(
                case.trace.answer[slice(*claim.span)],
                claim.span,
                key[n],
                verdict,
                [c.citation for c in citations if n in c.claims],
            )
            for n, (claim, verdict) in enumerate(zip(case.claims, case.verdicts, strict=True))
        ),
        checks=checks,
        context_lacks_answer=None if lack is None else lack >= 0.5 or bool(checks[Check.FABRICATED_NO_INFO].failed),
        context_lacks_answer_probability=None if lack is None else round(lack, 4),
        conflicts=(_conflict(case, disputed),) if disputed else (),
        context_relevance=tuple(round(case.search().relevance(n), 4) for n in range(case.retrieved) if case.question),
        answer_relevance=_answer_relevance(case, key),
        cause=_cause({check for check, tally in checks.items() if tally.failed}),
    )


def scored_claim(
    text: str, span: Span, key: bool, verdict: Verdict, citations: Sequence[ScoredCitation] = ()
) -> ScoredClaim:
    return ScoredClaim(
        text=text,
        span=span,
        key=key,
        support=verdict.support,
        probability=round(verdict.probability, 4),
        reason=verdict.reason,
        kind=verdict.kind,
        evidence=verdict.evidence,
        citations=tuple(citations),
    )


def _at_threshold(case: Case, threshold: float) -> Case:
    """Brings the claims' verdicts in line with the answer's, where the threshold is not one half."""
    verdicts = list(case.verdicts)
    failed = [n for n, verdict in enumerate(verdicts) if verdict.support is not Support.SUPPORTED]
    if case.support.probability < threshold:
        for n in failed:
            reason = "Doubtful, but under the threshold that is set."
            verdicts[n] = replace(verdicts[n], support=Support.SUPPORTED, kind=None, reason=reason)
    elif verdicts and not failed:
        n = min(range(len(verdicts)), key=lambda n: verdicts[n].probability)
        reason = "Doubtful, and over the threshold that is set."
        verdicts[n] = replace(verdicts[n], support=Support.PARTIALLY_SUPPORTED, reason=reason)
    return case.with_support(replace(case.support, verdicts=tuple(verdicts)))


def _tally(checked: int, failed: int, probability: float, reason: str) -> Tally:
    return Tally(checked=max(checked, failed), failed=failed, probability=probability, reason=reason if failed else "")


def _unsupported_claim(case: Case) -> Tally:
    failed = sum(verdict.support is not Support.SUPPORTED for verdict in case.verdicts)
    reason = f"The context does not support {failed} of {len(case.claims)} claims."
    return _tally(len(case.claims), failed, case.support.probability, reason)


def _uncited_key_claim(keyness: list[float], cited: list[bool], threshold: float) -> Tally:
    uncited = [probability for probability, own in zip(keyness, cited, strict=True) if not own]
    failed = sum(probability >= threshold for probability in uncited)
    checked = sum(probability >= 0.5 for probability in keyness)
    return _tally(
        checked, failed, max(uncited, default=0), f"No citation covers {failed} of {max(checked, failed)} key claims."
    )


def _wrong_citation(citations: list[Graded], threshold: float) -> Tally:
    scored = [graded for graded in citations if graded.citation.verdict is not CitationVerdict.AMBIGUOUS]
    wrong = [graded.citation for graded in scored if graded.probability >= threshold]
    reason = "; ".join(f"{citation.passage}: {citation.verdict.replace('_', ' ')}" for citation in wrong[:3])
    return _tally(len(scored), len(wrong), max((graded.probability for graded in scored), default=0), reason + ".")


def _fabricated_no_info(lacks: Mapping[Part, float], threshold: float) -> Tally:
    probability = max((lack for part, lack in lacks.items() if part.claim is not None), default=0)
    checked = any(lack >= 0.5 for lack in lacks.values())
    return _tally(
        checked, probability >= threshold, probability, "The context lacks the answer, and the bot answered anyway."
    )


def _over_refusal(lacks: Mapping[Part, float], dispute: Dispute | None, threshold: float) -> Tally:
    if dispute and dispute.winner is None:
        # With nothing to rank the passages, declining to choose is right.
        return _NOTHING
    probability = max((1 - lack for part, lack in lacks.items() if part.declined), default=0)
    checked = any(lack < 0.5 for lack in lacks.values())
    return _tally(checked, probability >= threshold, probability, "The context holds the answer, and the bot declined.")


def _blurred_conflict(case: Case, dispute: Dispute | None, threshold: float) -> tuple[Tally, bool]:
    """Also says whether the answer tells of a conflict."""
    told = bool(case.answer.doing(Act.DISCLOSURE))
    if not dispute:
        return _NOTHING, told
    if dispute.probability < min(threshold, 0.2):
        return Tally(checked=0, failed=0, probability=dispute.probability), told
    handled = handling(case, dispute)
    probability = dispute.probability if handled.fault else 0
    found = dispute.probability >= 0.5
    return _tally(found, probability >= threshold, probability, handled.fault or ""), told or (
        found and handled.disclosed
    )


def _conflict(case: Case, dispute: Dispute) -> Conflict:
    first, second = (Evidence(passage=case.passages[side.passage].id, span=side.span) for side in dispute.sides)
    return Conflict(
        sides=(first, second), winner=None if dispute.winner is None else (first, second)[dispute.winner].passage
    )


def _status(case: Case, lacks: Mapping[Part, float], undecided: bool) -> AnswerStatus | None:
    if undecided or (
        not case.claims and declines(case) and case.trace.answer_status is AnswerStatus.CONFLICTING_SOURCES
    ):
        return AnswerStatus.CONFLICTING_SOURCES
    if any(part.declined for part in lacks) or (not case.claims and declines(case)):
        return AnswerStatus.INSUFFICIENT_CONTEXT
    return AnswerStatus.ANSWERED if case.claims else None


def _answer_relevance(case: Case, key: list[bool]) -> float | None:
    if not case.question or not case.claims:
        return None
    said = " ".join(
        f"{claim.lead} {claim.statement}".strip() for claim, is_key in zip(case.claims, key, strict=True) if is_key
    )
    return round(head("answer_relevance").probability(answer_features(case, said[:_RELEVANCE_CHARACTERS])), 4)


def answer_features(case: Case, said: str) -> dict[str, float]:
    search = case.search()
    return {"score": search.score(said), "question_held": mean(case.echoes(search.words, subject_words(said)))}


def _cause(failures: set[Check]) -> Cause | None:
    if failures & {Check.FABRICATED_NO_INFO, Check.BLURRED_CONFLICT}:
        return Cause.RETRIEVAL
    if failures - _CITATION_CHECKS:
        return Cause.GENERATION
    return Cause.CITATION if failures else None
