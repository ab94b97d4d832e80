"""What the scorers say about one trace. Spans are character offsets into the text as given, end exclusive."""

from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict, computed_field

from groundwatch import AnswerStatus
from groundwatch.checks import Check

Span = tuple[int, int]


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Support(StrEnum):
    SUPPORTED = "supported"
    PARTIALLY_SUPPORTED = "partially_supported"
    UNSUPPORTED = "unsupported"
    CONFLICTING = "conflicting"


class FailureKind(StrEnum):
    SPECULATION = "speculation"
    OVERGENERALISATION = "overgeneralisation"
    OUTSIDE_KNOWLEDGE = "outside_knowledge"
    IGNORED_CONFLICT = "ignored_conflict"


class CitationVerdict(StrEnum):
    SUFFICIENT = "sufficient"
    SUPERFLUOUS = "superfluous"
    WHOLE_DOCUMENT = "whole_document"
    AMBIGUOUS = "ambiguous"
    INSUFFICIENT = "insufficient"
    NOT_IN_CONTEXT = "not_in_context"
    MISQUOTED = "misquoted"

    @property
    def wrong(self) -> bool:
        return self in (self.INSUFFICIENT, self.NOT_IN_CONTEXT, self.MISQUOTED)


class Cause(StrEnum):
    """The part of the chatbot that broke."""

    RETRIEVAL = "retrieval"
    GENERATION = "generation"
    CITATION = "citation"


class Evidence(_Value):
    passage: str
    position: int
    """Its index in `Trace.sources`, since the chunks of one document may share an id."""
    span: Span


class ScoredCitation(_Value):
    passage: str
    verdict: CitationVerdict


class ScoredClaim(_Value):
    text: str
    span: Span
    key: bool
    support: Support
    probability: float
    """That the claim is supported."""
    reason: str = ""
    kind: FailureKind | None = None
    evidence: tuple[Evidence, ...] = ()
    citations: tuple[ScoredCitation, ...] = ()


class Conflict(_Value):
    """Two passages that disagree on the point asked."""

    sides: tuple[Evidence, Evidence]
    winner: str | None = None
    """The passage that the metadata ranks first, if it ranks them."""

    def ranks_first(self, side: Evidence) -> bool:
        return side.passage == self.winner and self.sides[0].passage != self.sides[1].passage


class Tally(_Value):
    """One answer's part in a check's rate."""

    checked: int
    failed: int
    probability: float
    """That this answer has the failure at all."""
    reason: str = ""


class Score(_Value):
    id: str
    scored: bool = True
    reason: str | None = None
    """Why it could not be scored: a code from a small fixed set, fit for a metric label."""
    detail: str | None = None
    """The same for a person, with the fix."""
    judge: str | None = None
    language: str | None = None
    answer_status: AnswerStatus | None = None
    claims: tuple[ScoredClaim, ...] = ()
    checks: dict[Check, Tally] = {}
    """A check that was not applied is absent; one with nothing to check has `checked` 0."""
    context_lacks_answer: bool | None = None
    context_lacks_answer_probability: float | None = None
    unanswered: tuple[str, ...] = ()
    """The parts of the question that the context could not answer."""
    conflicts: tuple[Conflict, ...] = ()
    context_relevance: tuple[float, ...] = ()
    """For each passage, in order."""
    answer_relevance: float | None = None
    cause: Cause | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def failures(self) -> list[Check]:
        return [check for check in Check if check in self.checks and self.checks[check].failed]

    @classmethod
    def unscorable(cls, trace_id: str, reason: str, detail: str, judge: str | None = None) -> Self:
        return cls(id=trace_id, scored=False, reason=reason, detail=detail, judge=judge)
