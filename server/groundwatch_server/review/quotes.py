"""Finding the passage that a score quotes. A score names it by id, and the chunks of one document may share that."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from groundwatch import Passage, Trace
from groundwatch_scorers.score import Conflict, Evidence
from groundwatch_server.documents import passages_by_id

_COMPARED_CHARACTERS = 200


def quotable(trace: Trace) -> list[Passage]:
    """The context in order, then the system and tool messages."""
    context = trace.context or ()
    retrieved = {passage.id for passage in context}
    return [*context, *(message for name, message in passages_by_id(trace).items() if name not in retrieved)]


def place_of(passages: Sequence[Passage], quote: Evidence, claim: str = "", besides: int | None = None) -> int | None:
    """Of several with the id, the one in which the span is whole words, and most like the claim."""
    start, end = quote.span

    def fit(place: int) -> tuple[bool, int, float]:
        text = passages[place].text
        cuts = sum(0 < at < len(text) and text[at - 1 : at + 1].isalnum() for at in quote.span)
        likeness = SequenceMatcher(None, text[start:end][:_COMPARED_CHARACTERS], claim[:_COMPARED_CHARACTERS], False)
        return end <= len(text) and place != besides, -cuts, likeness.ratio()

    named = [place for place, passage in enumerate(passages) if passage.id == quote.passage]
    return max(named, key=fit) if named[1:] else next(iter(named), None)


def sides_of(passages: Sequence[Passage], conflict: Conflict) -> list[tuple[int, Evidence, bool]]:
    """Each side's place and quote, and whether it is known to rank first."""
    first, second = conflict.sides
    place = place_of(passages, first)
    placed = [(place, first), (place_of(passages, second, besides=place), second)]
    winner = conflict.winner if first.passage != second.passage else None
    return [(at, side, side.passage == winner) for at, side in placed if at is not None]
