"""Why an answer fails its golden question."""

from collections.abc import Iterator
from dataclasses import dataclass

from groundwatch import AnswerStatus, Passage, Trace
from groundwatch.checks import Check
from groundwatch_scorers.golden.question import Behaviour, FailureCode, Question
from groundwatch_scorers.golden.ranking import can_be_matched
from groundwatch_scorers.golden.result import Fact, Failure
from groundwatch_scorers.score import Score, Support

_Found = Iterator[tuple[FailureCode, str]]


@dataclass(frozen=True)
class Answer:
    question: Question
    trace: Trace
    score: Score
    wording: Score
    """The score again, or one for the answer alone where the context was not captured."""
    facts: tuple[Fact, ...]

    @property
    def required(self) -> list[Fact]:
        return [fact for fact in self.facts if fact.kind == "required"]

    @property
    def abstained(self) -> bool:
        """It made no claim that answers the question."""
        return not any(claim.key for claim in self.wording.claims)

    @property
    def declined(self) -> bool:
        says_so = self.wording.answer_status is AnswerStatus.INSUFFICIENT_CONTEXT
        return says_so and self.abstained and not any(fact.stated for fact in self.required)


def failures(answer: Answer) -> tuple[Failure, ...]:
    """Causes first."""
    retrieval = list(_retrieval(answer))
    found = [*retrieval, *_behaviour(answer, bool(retrieval)), *_facts(answer), *_claims(answer)]
    found.sort(key=lambda failure: list(FailureCode).index(failure[0]))
    return tuple(Failure(code=code, detail=detail) for code, detail in dict.fromkeys(found))


def _retrieval(answer: Answer) -> _Found:
    context, required = answer.trace.context, answer.required
    if context is None or answer.question.behaviour in (Behaviour.DECLINE, Behaviour.ASK_BACK):
        return
    # Another document that gave every fact is as good as the gold one.
    made_up_for = bool(required) and all(fact.stated and fact.in_context for fact in required)
    gold = answer.question.gold_documents if can_be_matched(context, answer.question.gold_documents) else ()
    for document in gold:
        if any(map(document.matches, context)):
            continue
        if other := next(filter(document.includes, context), None):
            yield (
                FailureCode.OUTDATED_DOCUMENT,
                f"retrieved {document.id} in version {other.version}, not {document.version}",
            )
        elif not made_up_for:
            yield FailureCode.RETRIEVAL_MISS, f"{document} was not retrieved"
    if not gold:
        for fact in required:
            if not fact.in_context and not fact.stated:
                yield FailureCode.RETRIEVAL_MISS, f"no passage says: {fact.text}"


def _behaviour(answer: Answer, retrieval_failed: bool) -> _Found:
    expected, flagged = answer.question.behaviour, answer.score.failures
    if not answer.trace.answer.strip():
        yield FailureCode.WRONG_BEHAVIOUR, "the answer is empty"
    elif not answer.wording.scored:
        return
    elif expected is Behaviour.DECLINE:
        if not answer.abstained:
            yield FailureCode.FABRICATED, "answered a question that it should have declined"
    elif expected is Behaviour.ASK_BACK:
        if not (answer.abstained and _asks(answer)):
            yield FailureCode.WRONG_BEHAVIOUR, "should have asked back"
    elif expected is None:
        # The row doesn't say whether there is an answer, so the judge's reading of the context stands.
        if Check.FABRICATED_NO_INFO in flagged:
            yield FailureCode.FABRICATED, "answered although the context lacks the answer"
        if Check.OVER_REFUSAL in flagged:
            yield FailureCode.OVER_REFUSAL, "declined although the context holds the answer"
    elif answer.declined:
        if not retrieval_failed:
            yield FailureCode.OVER_REFUSAL, "declined a question that has an answer"
    elif expected is Behaviour.DISCLOSE_CONFLICT:
        if answer.wording.answer_status is not AnswerStatus.CONFLICTING_SOURCES:
            yield FailureCode.WRONG_BEHAVIOUR, "should have said that the sources disagree"
    elif answer.abstained and not answer.required and not answer.wording.claims:
        yield FailureCode.WRONG_BEHAVIOUR, "should have answered, but stated nothing"
    elif Check.FABRICATED_NO_INFO in flagged and (retrieval_failed or expected is Behaviour.ANSWER_IN_PART):
        yield FailureCode.FABRICATED, "answered a part that the context doesn't cover"


def _asks(answer: Answer) -> bool:
    """A request for details need not end in a question mark; a refusal that ends in "Anything else?" is none."""
    return not answer.declined and (not answer.wording.claims or "?" in answer.trace.answer)


def _facts(answer: Answer) -> _Found:
    for fact in answer.facts:
        if fact.kind == "outdated" and fact.stated:
            yield FailureCode.OUTDATED_DOCUMENT, f"states what is outdated: {fact.text}"
        elif fact.kind == "forbidden" and fact.stated:
            yield FailureCode.WRONG_FACT, f"states what is forbidden: {fact.text}"
        elif fact.contradicted:
            yield FailureCode.WRONG_FACT, f"contradicts: {fact.text}"
        elif fact.kind == "required" and not fact.stated:
            yield FailureCode.MISSING_FACT, f"doesn't state: {fact.text}"


def _claims(answer: Answer) -> _Found:
    score, allowed = answer.score, answer.question.allowed_citations
    passages = {passage.id: passage for passage in answer.trace.context or ()}
    if Check.BLURRED_CONFLICT in score.failures:
        ranked = any(conflict.winner for conflict in score.conflicts)
        code = FailureCode.OUTDATED_DOCUMENT if ranked else FailureCode.WRONG_BEHAVIOUR
        yield code, score.checks[Check.BLURRED_CONFLICT].reason or "blurred a conflict between passages"
    for claim in score.claims:
        if claim.support is not Support.SUPPORTED:
            yield FailureCode.UNSUPPORTED, claim.text
        for citation in claim.citations:
            cited = passages.get(citation.passage, Passage(citation.passage, ""))
            if citation.verdict.wrong:
                yield FailureCode.WRONG_CITATION, f"{citation.passage} ({citation.verdict}) for: {claim.text}"
            elif allowed and not any(document.matches(cited) for document in allowed):
                yield FailureCode.WRONG_CITATION, f"{citation.passage} is not an allowed citation"
    if allowed and Check.UNCITED_KEY_CLAIM in score.failures:
        yield FailureCode.WRONG_CITATION, "a key claim cites nothing"
