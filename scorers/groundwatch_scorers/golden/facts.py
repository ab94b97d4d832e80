"""Whether a text states a reference fact: in one of its wordings, or in other words that the judge accepts."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from groundwatch import Passage, Trace
from groundwatch_scorers.golden.question import Question, Wordings
from groundwatch_scorers.golden.result import Fact
from groundwatch_scorers.score import ScoredClaim, Support
from groundwatch_scorers.text import normalise

if TYPE_CHECKING:
    from groundwatch_scorers import Scorer

# The judge gives a claim the benefit of the doubt, as most claims are true. A fact gets none.
_SURE = 0.75
_GIVEN_AWAY = 0.5
_DECORATION = re.compile(r"\[\^?\d+\]|[*`]")
_DENIED_BEFORE = re.compile(r"(\b(no|not|never|no longer|instead of|rather than)|n't)\s*$")
_DENIED_AFTER = re.compile(r"\s*[이가은는]?\s*(아니|아닙|아닌|아닐|아님|않)")


def check_facts(question: Question, trace: Trace, scorer: "Scorer") -> tuple[Fact, ...]:
    asked = trace.query or question.question
    facts = []
    for wordings in question.required_facts:
        in_answer = _in_answer(wordings, asked, trace.answer, scorer)
        in_context = None if trace.context is None else _support(wordings, trace.context, scorer) is Support.SUPPORTED
        facts.append(
            Fact(
                text=wordings[0],
                kind="required",
                stated=in_answer is Support.SUPPORTED,
                contradicted=in_answer is Support.CONFLICTING,
                in_context=in_context,
            )
        )
    for kind, statements in (("forbidden", question.forbidden_statements), ("outdated", question.outdated_statements)):
        for wordings in statements:
            stated = _in_answer(wordings, asked, trace.answer, scorer) is Support.SUPPORTED
            facts.append(Fact(text=wordings[0], kind=kind, stated=stated))
    return tuple(facts)


def _in_answer(wordings: Wordings, asked: str, answer: str, scorer: "Scorer") -> Support:
    """A short answer, such as "Your team lead.", states a whole fact only together with its question."""
    alone = _support(wordings, [Passage("answer", answer)], scorer)
    if alone is not Support.UNSUPPORTED or not answer.strip():
        return alone
    together = scorer.verify(wordings, [Passage("answer", f"{asked} {answer}")])
    if not any(map(_is_sure, together)):
        return alone
    # The judge takes "Can interns work remotely?" for a statement, whatever the answer to it.
    given_away = any(item.probability >= _GIVEN_AWAY for item in scorer.verify(wordings, [Passage("question", asked)]))
    return alone if given_away else Support.SUPPORTED


def _is_sure(verdict: ScoredClaim) -> bool:
    return verdict.support is Support.SUPPORTED and verdict.probability >= _SURE


def _support(wordings: Wordings, passages: Sequence[Passage], scorer: "Scorer") -> Support:
    passages = [passage for passage in passages if passage.text.strip()]
    if not passages:
        return Support.UNSUPPORTED
    denials = [denied for wording in wordings for passage in passages for denied in mentions(wording, passage.text)]
    if denials:
        return Support.CONFLICTING if all(denials) else Support.SUPPORTED
    verdicts = scorer.verify(wordings, passages)
    if any(map(_is_sure, verdicts)):
        return Support.SUPPORTED
    contradicted = any(verdict.support is Support.CONFLICTING for verdict in verdicts)
    return Support.CONFLICTING if contradicted else Support.UNSUPPORTED


def mentions(wording: str, text: str) -> list[bool]:
    """For each place where the wording stands in the text, whatever the case and spacing: is it denied there?"""
    wording, text = (_DECORATION.sub("", normalise(item)).casefold() for item in (wording, text))
    characters = "".join(wording.split()).rstrip(".")
    if not characters:
        return []
    pattern = r"\s*".join(map(re.escape, characters))
    # "5 days" is not in "15 days" or "2.5 days", "$60" is not in "$60,000", and "paid" is not in "unpaid".
    if characters[0].isdigit():
        pattern = r"(?<!\d)(?<!\d[.,])" + pattern
    elif characters[0].isascii() and characters[0].isalpha():
        pattern = r"(?<![a-z])" + pattern
    if characters[-1].isdigit():
        pattern += r"(?![.,]?\d|[십백천만억])"
    elif characters[-1].isascii() and characters[-1].isalpha():
        pattern += r"s?(?![a-z])"
    return [
        bool(_DENIED_BEFORE.search(text[max(0, match.start() - 20) : match.start()]))
        or bool(_DENIED_AFTER.match(text, match.end()))
        for match in re.finditer(pattern, text)
    ]
