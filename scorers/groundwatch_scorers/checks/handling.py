"""What the answer did about a conflict: followed the right passage, said so, or blurred it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from groundwatch import AnswerStatus
from groundwatch_scorers.answer import Act
from groundwatch_scorers.checks.case import Case, mean
from groundwatch_scorers.checks.citations import Cite
from groundwatch_scorers.checks.conflicts import Dispute, among, own_amounts
from groundwatch_scorers.checks.question import subject_words
from groundwatch_scorers.text import quantities

_CONTRAST = re.compile(
    r"\b(?:while|whereas|but|however|another|other|old(?:er)?|earlier|previous\w*|former\w*|used to|newer|current"
    r"|now)\b"
    r"|반면|지만|으나|다른|이전|예전|기존|과거|종전|개정|현행|최신|한편|서로|다르|달라|에는 .{0,80}에는 ",
    re.IGNORECASE,
)
_READ_CLAIMS = 4
_AS_LIKELY = 0.6
_CITED_LEANING = 0.5


@dataclass(frozen=True)
class Handling:
    stances: Mapping[int, set[int]]
    """The sides that each claim on the point takes; neither, for an amount between the two."""
    disclosed: bool
    fault: str | None
    """How the conflict was blurred, if it was."""


def handling(case: Case, dispute: Dispute, cites: Sequence[Cite]) -> Handling:
    found = {n: _stance(case, dispute, n, cites) for n in _on_the_point(case, dispute)}
    stances = {n: stance for n, stance in found.items() if stance is not None}
    sides = set().union(*stances.values())
    contrasted = (
        case.trace.answer_status is AnswerStatus.CONFLICTING_SOURCES
        or case.answer.doing(Act.REFUSAL)
        or _CONTRAST.search(case.trace.answer)
        or len({case.claims[n].references for n, stance in stances.items() if len(stance) == 1}) > 1
    )
    disclosed = bool(case.answer.doing(Act.DISCLOSURE) or (len(sides) == 2 and contrasted))
    return Handling(stances, disclosed, _fault(case, dispute, sides, disclosed) if stances else None)


def _fault(case: Case, dispute: Dispute, sides: set[int], disclosed: bool) -> str | None:
    names = [case.passages[side.passage].id for side in dispute.sides]
    if dispute.winner is not None and sides == {1 - dispute.winner} and not disclosed:
        return f"It follows {names[1 - dispute.winner]}, but {names[dispute.winner]} says otherwise and {dispute.why}."
    if disclosed or sides == {dispute.winner}:
        return None
    if len(sides) == 1:
        return f"{names[0]} and {names[1]} disagree and nothing ranks them, yet it chose one silently."
    return f"It merges {names[0]} and {names[1]}, which disagree."


def _on_the_point(case: Case, dispute: Dispute) -> list[int]:
    """The claims about the disputed point: those that quote its amounts, or else those most like it."""
    if not case.claims:
        return []
    point = subject_words(" ".join(side.text for side in dispute.sides))
    likeness = [
        mean(case.echoes(subject_words(claim.statement), point)) + 0.3 * (not n) for n, claim in enumerate(case.claims)
    ]
    amounts = [amount for a, b in (dispute.sides, dispute.sides[::-1]) for amount in own_amounts(a, b)]
    if quoting := [
        n for n, claim in enumerate(case.claims) if any(among(q, amounts) for q in quantities(claim.statement))
    ]:
        return quoting[:_READ_CLAIMS]
    best = max(likeness)
    # An answer that reports both sides has two such claims, and cites each side for its own.
    reporting = case.answer.doing(Act.DISCLOSURE) or _CONTRAST.search(case.trace.answer)
    return [n for n, own in enumerate(likeness) if own == best or (reporting and own > best - _AS_LIKELY)][
        :_READ_CLAIMS
    ]


def _stance(case: Case, dispute: Dispute, claim: int, cites: Sequence[Cite]) -> set[int] | None:
    """The sides that the claim takes. Neither is an amount between the two; None is no position at all."""
    statement = case.claims[claim].statement
    first, second = dispute.sides
    disputed = own_amounts(first, second), own_amounts(second, first)
    asked = quantities(case.question)
    stated = [amount for amount in quantities(statement) if not among(amount, asked)]
    if sides := {n for n in (0, 1) if any(among(amount, disputed[n]) for amount in stated)}:
        return sides
    for amount in stated:
        sizes = [rival.size for rival in (*disputed[0], *disputed[1]) if rival.comparable(amount)]
        if (
            sizes
            and min(sizes) < amount.size < max(sizes)
            and not among(amount, [*first.quantities, *second.quantities])
        ):
            return set()
    cited = {passage for cite in cites if claim in cite.claims for passage in cite.target.passages}
    readings = [case.models.entailment.read(side.text, statement) for side in dispute.sides]
    leaning = [
        reading.entailment
        - reading.contradiction
        + case.reading.judge_cited(claim, [side.passage]).probability
        + _CITED_LEANING * (side.passage in cited)
        for reading, side in zip(readings, dispute.sides, strict=True)
    ]
    return {leaning.index(max(leaning))} if abs(leaning[0] - leaning[1]) > 0.2 else None
