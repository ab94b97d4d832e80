"""Turns the graders' findings into a Score."""

from collections.abc import Mapping, Sequence

from groundwatch import AnswerStatus
from groundwatch.checks import Check
from groundwatch_scorers.answer import Act
from groundwatch_scorers.checks.case import Case, mean
from groundwatch_scorers.checks.citations import Graded, grade_citations
from groundwatch_scorers.checks.conflicts import Dispute
from groundwatch_scorers.checks.findings import Findings
from groundwatch_scorers.checks.heads import Features, head
from groundwatch_scorers.checks.no_info import Part, declines
from groundwatch_scorers.checks.question import subject_words
from groundwatch_scorers.checks.revision import at_threshold
from groundwatch_scorers.score import (
    Cause,
    CitationVerdict,
    Conflict,
    Evidence,
    Score,
    ScoredCitation,
    ScoredClaim,
    Span,
    Tally,
)
from groundwatch_scorers.support import Verdict
from groundwatch_scorers.text import is_korean

_CITATION_CHECKS = {Check.UNCITED_KEY_CLAIM, Check.WRONG_CITATION}
_RELEVANCE_CHARACTERS = 120
_PLAIN_CONFLICT = 0.9
_NOTHING = Tally(checked=0, failed=0, probability=0)


def grade(findings: Findings, thresholds: Mapping[Check, float], check_citations: bool, judge: str) -> Score:
    case = at_threshold(findings.case, thresholds[Check.UNSUPPORTED_CLAIM])
    keyness, cited, lacks, disputed = findings.keyness, findings.cited, findings.lacks, findings.conflict
    citations = grade_citations(case, findings.cites)
    key = [probability >= 0.5 for probability in keyness]
    checks = {
        Check.UNSUPPORTED_CLAIM: _unsupported_claim(case),
        Check.UNCITED_KEY_CLAIM: _uncited_key_claim(keyness, cited, thresholds[Check.UNCITED_KEY_CLAIM]),
        Check.WRONG_CITATION: _wrong_citation(citations, thresholds[Check.WRONG_CITATION]),
        Check.FABRICATED_NO_INFO: _fabricated_no_info(lacks, thresholds[Check.FABRICATED_NO_INFO]),
        Check.BLURRED_CONFLICT: _blurred_conflict(findings, thresholds[Check.BLURRED_CONFLICT]),
        Check.OVER_REFUSAL: _over_refusal(findings, thresholds[Check.OVER_REFUSAL]),
    }
    checks = {check: tally for check, tally in checks.items() if check_citations or check not in _CITATION_CHECKS}
    lack = max(lacks.values(), default=None)
    return Score(
        id=case.trace.id,
        judge=judge,
        language="ko" if is_korean(" ".join(clause.text for clause in case.answer.clauses) or case.question) else "en",
        answer_status=_status(findings),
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
        unanswered=tuple(dict.fromkeys(part.asked for part, own in lacks.items() if own >= 0.5)),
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


def _tally(checked: int, failed: int, probability: float, reason: str) -> Tally:
    return Tally(checked=max(checked, failed), failed=failed, probability=probability, reason=reason if failed else "")


def _unsupported_claim(case: Case) -> Tally:
    failed = len(case.failed_claims)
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


def _over_refusal(findings: Findings, threshold: float) -> Tally:
    lacks, conflict = findings.lacks, findings.conflict
    told = findings.handled and findings.handled.disclosed
    if conflict and conflict.winner is None and (told or conflict.probability > _PLAIN_CONFLICT):
        # With nothing to rank the passages, declining to choose is right.
        return _NOTHING
    probability = max((1 - lack for part, lack in lacks.items() if part.declined), default=0)
    checked = any(lack < 0.5 for lack in lacks.values())
    return _tally(checked, probability >= threshold, probability, "The context holds the answer, and the bot declined.")


def _blurred_conflict(findings: Findings, threshold: float) -> Tally:
    fault = findings.handled.fault if findings.handled else None
    probability = findings.dispute.probability if findings.dispute and fault else 0
    return _tally(findings.conflict is not None, probability >= threshold, probability, fault or "")


def _conflict(case: Case, dispute: Dispute) -> Conflict:
    first, second = (
        Evidence(passage=case.passages[side.passage].id, position=side.passage, span=side.span)
        for side in dispute.sides
    )
    return Conflict(
        sides=(first, second), winner=None if dispute.winner is None else (first, second)[dispute.winner].passage
    )


def _status(findings: Findings) -> AnswerStatus | None:
    """What the wording shows. None for small talk, and for asking back."""
    case, conflict = findings.case, findings.conflict
    declined = not case.claims and declines(case)
    told = case.answer.doing(Act.DISCLOSURE) or (conflict and findings.handled and findings.handled.disclosed)
    settled = conflict and conflict.winner is not None and case.claims
    if (told and not settled) or (declined and case.trace.answer_status is AnswerStatus.CONFLICTING_SOURCES):
        return AnswerStatus.CONFLICTING_SOURCES
    if declined or any(part.declined for part in findings.lacks):
        return AnswerStatus.INSUFFICIENT_CONTEXT
    return AnswerStatus.ANSWERED if case.claims else None


def _answer_relevance(case: Case, key: list[bool]) -> float | None:
    if not case.question or not case.claims:
        return None
    said = " ".join(
        f"{claim.lead} {claim.statement}".strip() for claim, is_key in zip(case.claims, key, strict=True) if is_key
    )
    return round(head("answer_relevance").probability(answer_features(case, said[:_RELEVANCE_CHARACTERS])), 4)


def answer_features(case: Case, said: str) -> Features:
    search = case.search()
    return {"score": search.score(said), "question_held": mean(case.echoes(search.words, subject_words(said)))}


def _cause(failures: set[Check]) -> Cause | None:
    if failures & {Check.FABRICATED_NO_INFO, Check.BLURRED_CONFLICT}:
        return Cause.RETRIEVAL
    if failures - _CITATION_CHECKS:
        return Cause.GENERATION
    return Cause.CITATION if failures else None
