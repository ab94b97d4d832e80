"""Which traces somebody wants. Pages, the API, exports and `rescore` all take the same filter."""

import math
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from groundwatch import AnswerStatus
from groundwatch.checks import Outcome
from groundwatch_server.review.values import Queue
from groundwatch_server.store.search import Query
from groundwatch_server.store.traces import SIGNAL_BITS

ALL_TIME = (-math.inf, math.inf)


def _known_check(name: str) -> str:
    if name not in (*SIGNAL_BITS, "any"):
        raise ValueError(f"it should be one of {', '.join(SIGNAL_BITS)} or any")
    return name


def _searchable(text: str) -> str:
    if not Query(text).keys:
        raise ValueError("a search needs a letter or a digit")
    return text


def _not_a_bare_date(given: Any) -> Any:
    """20270102 would be read as seconds, and so as a day in 1970."""
    if isinstance(given, str) and given.isdigit() and given != "0" and len(given) not in (10, 13):
        raise ValueError("write a date as 2027-01-02, or the time since the epoch in 10 or 13 digits")
    return given


Moment = Annotated[
    datetime,
    BeforeValidator(_not_a_bare_date),
    AfterValidator(lambda moment: moment if moment.tzinfo else moment.replace(tzinfo=UTC)),
]
Number = Annotated[int, Field(ge=0, lt=2**62)]


class TraceFilter(BaseModel):
    """All that is given must hold."""

    model_config = ConfigDict(extra="forbid")

    service: str | None = None
    environment: str | None = None
    variant: list[str] = Field([], max_length=200, description="Any of these.")
    check: Annotated[str, AfterValidator(_known_check)] | None = Field(
        None, description="A check that failed, `context_lacks_answer`, or `any` for any failed check."
    )
    status: AnswerStatus | None = Field(None, description="As the judge read the answer.")
    outcome: Outcome | Literal["waiting"] | None = None
    reason: str | None = Field(None, description="Why it is unscorable.")
    language: Literal["en", "ko"] | None = None
    since: Moment | None = Field(None, description="ISO 8601, UTC unless it says otherwise, or time since the epoch.")
    until: Moment | None = Field(None, description="Exclusive.")
    q: Annotated[str, Field(max_length=200), AfterValidator(_searchable)] | None = Field(
        None, description="Words and quoted phrases, all in the question, the answer or a passage's id."
    )
    session_id: str | None = None
    user_id: str | None = None
    reviewed: bool | None = None
    queue: Queue | None = Field(None, description="Waiting in this review queue; for `random`, reviewed in it.")
    gap: list[Number] = Field([], max_length=200, description="The `keys` of a knowledge gap.")
    conflict: Number | None = Field(None, description="The `key` of a pair of conflicting documents.")

    @model_validator(mode="before")
    @classmethod
    def _blank_means_any(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Forms and dashboards send every field, filled or not."""
        lists = {name: [item for item in value if item != ""] for name, value in given.items() if type(value) is list}
        return {name: value for name, value in (given | lists).items() if value != [] and str(value).strip()}

    @model_validator(mode="after")
    def _in_order(self) -> "TraceFilter":
        if self.since and self.until and self.since >= self.until:
            raise ValueError("since should be earlier than until")
        return self

    @property
    def span(self) -> tuple[float, float]:
        """The first and the last time that it takes."""
        first = self.since.timestamp() if self.since else ALL_TIME[0]
        return first, math.nextafter(self.until.timestamp(), -math.inf) if self.until else ALL_TIME[1]
