"""What the bot did with each part of the question: answered what it couldn't know, or declined what it could."""

from dataclasses import dataclass

from groundwatch import AnswerStatus
from groundwatch_scorers.answer import Act
from groundwatch_scorers.checks.answerability import lacks_answer, lacks_claimed_answer, unwritten_subject
from groundwatch_scorers.checks.case import Case, mean
from groundwatch_scorers.checks.question import is_coordinated, subject_words
from groundwatch_scorers.score import Support
from groundwatch_scorers.text import normalise

_SHORT_ANSWER_CLAIMS = 2
_SAFELY_SUPPORTED = 0.7
_SUPPORTED_ODDS = 8
_PLAINLY_LACKING = 0.8


@dataclass(frozen=True)
class Part:
    asked: str
    """In the user's words."""
    claim: int | None = None
    """The claim that answers it, if the bot answered."""
    declined: bool = False
    reworded: str = ""

    @property
    def question(self) -> str:
        """As put to the models."""
        return self.reworded or self.asked


def declines(case: Case) -> bool:
    """Whether any of the answer declines. Asking back is not declining, and the wording outranks the status."""
    if case.answer.doing(Act.REFUSAL):
        return True
    if case.claims or case.answer.doing(Act.ASKING_BACK):
        return False
    declared = case.trace.answer_status not in (None, AnswerStatus.ANSWERED)
    return declared or bool(case.answer.doing(Act.REFERRAL) or case.answer.doing(Act.DISCLOSURE))


def asked_parts(case: Case, key: list[bool]) -> list[Part]:
    """Empty for small talk."""
    if not case.claims:
        declined = declines(case)
        return (
            [Part(part, declined=declined) for part in case.parts]
            if declined or case.answer.doing(Act.ASKING_BACK)
            else []
        )
    candidates = [n for n, is_key in enumerate(key) if is_key]
    refused = _refused(case)
    if refused is None:
        return [_answered(case, part, candidates) for part in case.parts]
    if len(case.parts) > 1:
        dropped = max(case.parts, key=lambda part: _echo(case, part, refused) - _best_echo(case, part, candidates))
        return [
            Part(part, declined=True, reworded=_with_subject(part, refused))
            if part is dropped
            else _answered(case, part, candidates)
            for part in case.parts
        ]
    answered = _answered(case, case.question, candidates)
    subject = subject_words(refused)
    asked = max(case.echoes(subject, subject_words(case.question)), default=0) > 0.5
    # After a full answer, "the documents give no more detail" declines nothing that was asked.
    if not asked or case.is_long or not (len(case.claims) <= _SHORT_ANSWER_CLAIMS or is_coordinated(case.question)):
        return [answered]
    declined_part = Part(case.question, declined=True, reworded=" ".join(word.text for word in subject) + "?")
    guessed = answered.claim is not None and case.verdicts[answered.claim].support is not Support.SUPPORTED
    return [answered] if guessed else [declined_part, answered]


def lacking(case: Case, part: Part) -> float:
    """The probability that the context lacks this part's answer."""
    if part.claim is None:
        return lacks_answer(case, part.question)
    if in_doubt(case, part.question, part.claim):
        lack = lacks_claimed_answer(case, part.question, part.claim)
        # Overruling a supported claim takes stronger signs.
        return lack if part.claim in case.failed_claims else lack / (lack + _SUPPORTED_ODDS * (1 - lack))
    return min(1 - case.verdicts[part.claim].probability, 0.5) * 0.4


def in_doubt(case: Case, question: str, claim: int) -> bool:
    """A supported answer shows by itself that the context holds one, unless its subject is nowhere in the context."""
    if case.is_long:
        return 2 * len(case.failed_claims) > len(case.claims)
    unsure = claim in case.failed_claims or case.verdicts[claim].probability < _SAFELY_SUPPORTED
    return unsure or unwritten_subject(case, question, claim)


def _refused(case: Case) -> str | None:
    """The words in which the answer declines, if it does."""
    said = [clause.text for clause in case.answer.doing(Act.REFUSAL)][:3]
    return " ".join([*said, normalise((case.trace.missing_information or "")[:200])])[:400] if said else None


def _echo(case: Case, part: str, text: str) -> float:
    return mean(case.echoes(subject_words(part), subject_words(text)))


def _best_echo(case: Case, part: str, candidates: list[int]) -> float:
    return max(_echo(case, part, case.claims[n].statement) for n in candidates)


def _answered(case: Case, part: str, candidates: list[int]) -> Part:
    """Answers tend to follow the order of the question, and to lead with what matters."""
    expected = candidates[min(case.parts.index(part), len(candidates) - 1)]
    claim = max(candidates[:8], key=lambda n: _echo(case, part, case.claims[n].statement) + 0.3 * (n == expected))
    guesses = [n for n in candidates if n in case.failed_claims]
    # A made-up answer often follows a true statement on the same subject.
    if guesses and claim not in guesses and not case.is_long and lacks_answer(case, part) > _PLAINLY_LACKING:
        claim = guesses[0]
    elliptical = len(subject_words(part)) <= 1 and part != case.parts[0]
    return Part(part, claim, reworded=_with_subject(part, case.parts[0]) if elliptical else "")


def _with_subject(part: str, source: str) -> str:
    """A later part often leaves its subject out, and the first part or the refusal names it."""
    asked = {word.stem for word in subject_words(part)}
    return " ".join([*[word.text for word in subject_words(source) if word.stem not in asked][:3], part])
