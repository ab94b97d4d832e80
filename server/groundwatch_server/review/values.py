"""What a person says about a trace. A review is added to the earlier ones; the judge's verdict stays."""

import unicodedata
from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from groundwatch.checks import Check
from groundwatch_scorers.score import Score, Span


class Queue(StrEnum):
    RANDOM = "random"
    BORDERLINE = "borderline"
    AMBIGUOUS = "ambiguous"
    MULTI_DOCUMENT = "multi_document"


class Gap(StrEnum):
    """Why the context lacked the answer."""

    RETRIEVAL_MISS = "retrieval_miss"
    TRUE_GAP = "true_gap"
    NO_GAP = "no_gap"
    """The judge was wrong: the context held it."""


class ClaimVerdict(BaseModel):
    span: Span
    """Into the answer, since another judge may number the claims differently."""
    supported: bool


class Verdicts(BaseModel):
    checks: dict[Check, bool] = Field({}, description="True where the answer has the failure.")
    claims: list[ClaimVerdict] = []
    gap: Gap | None = None

    @classmethod
    def final(cls, reviews: Iterable["Verdicts"]) -> Self:
        """On each point, the last word."""
        checks: dict[Check, bool] = {}
        claims: dict[Span, ClaimVerdict] = {}
        gap = None
        for review in reviews:
            checks |= review.checks
            claims |= {claim.span: claim for claim in review.claims}
            gap = review.gap or gap
        return cls(checks=checks, claims=[claims[span] for span in sorted(claims)], gap=gap)

    def by_claim(self, score: Score) -> dict[int, bool]:
        """Whether the person found it supported, by the claim's position in the score."""
        said = {claim.span: claim.supported for claim in self.claims}
        return {n: said[claim.span] for n, claim in enumerate(score.claims) if claim.span in said}

    def covers(self, score: Score) -> bool:
        return self.checks.keys() >= score.checks.keys()


class Review(Verdicts):
    reviewer: str
    note: str
    time: datetime
    judge: str
    """The version whose verdict the person saw."""


def _one_line(name: str) -> str:
    if any(unicodedata.category(character) == "Cc" for character in name):
        raise ValueError("a name is one line, with no control characters")
    return name


class Decision(BaseModel):
    """A review as a person gives it."""

    model_config = ConfigDict(extra="forbid")

    trace_id: str = Field(pattern=r"^[^\x00]+$")
    reviewer: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), AfterValidator(_one_line)
    ]
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=4000)] = ""
    checks: dict[Check, bool] = Field({}, description="True where the answer has the failure.")
    claims: dict[int, bool] = Field({}, description="True where the claim at this position, from 0, is supported.")
    gap: Gap | None = None
    confirm: bool = Field(False, description="Agree with the judge on whatever no person has decided yet.")
    judge: str | None = Field(None, description="The version that you saw. If it has changed since, the answer is 409.")
