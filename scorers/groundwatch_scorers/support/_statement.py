"""A claim put so that it can be checked alone: with its question, its heading or the subject of its pronoun."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from groundwatch_scorers.support._values import Claim
from groundwatch_scorers.text import Quantity, Word, is_korean, normalise, quantities, stems, words

_YES_OR_NO = re.compile(
    r"(?:(?P<no>(?:no|nope|not quite)(?:,? (?:you|it|they|we) \w+(?:'t| not)?)?|아니[요오]|아뇨"
    r"|(?:아니[요오],? )?(?:아닙니다|안 ?됩니다|안 ?돼요|불가능?합니다))"
    r"|(?:yes|yep|correct)(?:,? (?:you|it|they|we) \w+)?"
    r"|네|예|(?:네,? )?(?:맞습니다|맞아요|가능합니다|가능해요|됩니다|돼요))\W*",
    re.IGNORECASE,
)
_VERBS = r"is|are|was|were|has|have|must|can|may|will|should|does|do"
_INVERTED = re.compile(rf"({_VERBS}|did|am) ((?:(?:the|my|our|an?) )?\S+) (.+)", re.IGNORECASE)
_SUBJECT = re.compile(rf"((?!(?:It|They|You|We|I|There|This|That|If|When)\b)(?:[\w'-]+ ){{1,5}}?)(?:{_VERBS})\b")
_TOPIC = re.compile(r"((?:\S+ ){0,2}?\S+[^하되있없에로서])[은는] ")
_PRONOUN = re.compile(r"(?:It|They) (?!is \w+ (?:to|that)\b|takes|depends)|(?:이것|그것|이건|그건)[은이]? ")
_FINITE_KOREAN = re.compile(r"(?<!입니)[다요]\W*$")
_BEFORE_A_VERB = re.compile(r"([A-Za-z]+)(?= [a-z]{2,}[^s\W]s \S)")
_QUESTION_CHARACTERS = 300


@dataclass(frozen=True, eq=False)
class Statement:
    text: str
    """The claim's own words, normalised."""
    hypothesis: str
    """What the entailment model is asked."""
    hints: frozenset[str]
    """Stems from around the claim, which help to find its evidence."""
    short: bool = False
    """It makes sense only with the question."""
    denies: bool = False
    """A bare "no": the hypothesis is what "yes" would mean."""

    @cached_property
    def words(self) -> list[Word]:
        return words(self.text)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return quantities(self.text)

    @cached_property
    def korean(self) -> bool:
        return is_korean(self.hypothesis)


def statements(claims: Sequence[Claim], query: str) -> list[Statement]:
    """`query` is normalised."""
    question = query.strip()[-_QUESTION_CHARACTERS:]
    asked = frozenset(stems(question))
    found: list[Statement] = []
    for claim in claims:
        text, lead = (" ".join(normalise(part).split()) for part in (claim.text, claim.lead))
        hints = asked | stems(lead)
        if question and (bare := _YES_OR_NO.fullmatch(text)):
            asserted = _asserted(question)
            found.append(Statement(asserted, asserted, hints, short=True, denies=bool(bare["no"])))
        elif question and len(claims) == 1 and _is_fragment(text) and not _names_its_subject(text, asked):
            found.append(Statement(text, f"{question} {text}", hints, short=True))
        elif found and (pronoun := _PRONOUN.match(text)):
            previous = found[-1].hypothesis
            subject = _SUBJECT.match(previous) or _TOPIC.match(previous)
            text = subject[0 if subject.re is _TOPIC else 1] + text[pronoun.end() :] if subject else text
            found.append(Statement(text, text, hints | stems(previous)))
        elif lead and len(lead) < 60 and _is_fragment(text):
            found.append(Statement(text, f"{lead}: {text}", hints))
        else:
            found.append(Statement(text, text, hints))
    return found


def _is_fragment(text: str) -> bool:
    if is_korean(text):
        return len(text.split()) <= (1 if _FINITE_KOREAN.search(text) else 3) and not _TOPIC.match(text)
    return len(text.split()) <= 4 and not re.search(rf"\b(?:{_VERBS})\b", text)


def _names_its_subject(text: str, asked: frozenset[str]) -> bool:
    """Whether a word of the question comes before a verb, as in "Delivery takes two days"."""
    return any(stems(subject) & asked for subject in _BEFORE_A_VERB.findall(text))


def _asserted(question: str) -> str:
    """A yes-or-no question as the statement that "yes" would make."""
    question = re.split(r"(?<=[.!]) ", question)[-1].rstrip("? ")
    if inverted := _INVERTED.fullmatch(question):
        verb, subject, rest = inverted.groups()
        return f"{subject} {rest}." if verb.lower() in ("do", "does", "did") else f"{subject} {verb.lower()} {rest}."
    for ending, plain in (
        ("되나요", "됩니다"),
        ("하나요", "합니다"),
        ("나요", "습니다"),
        ("한가요", "합니다"),
        ("인가요", "입니다"),
        ("니까", "니다"),
    ):
        if question.endswith(ending):
            return f"{question.removesuffix(ending)}{plain}."
    return f"{question}."
