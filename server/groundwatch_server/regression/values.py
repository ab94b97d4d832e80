"""What the API, the pages, the metrics and the notifications say about regressions."""

import json
from collections.abc import Mapping
from datetime import datetime
from enum import StrEnum
from typing import Any

from pydantic import BaseModel, computed_field

from groundwatch_scorers.score import Cause
from groundwatch_server.rates import signal_label


class State(StrEnum):
    FIRING = "firing"
    RESOLVED = "resolved"


class Kind(StrEnum):
    VARIANT = "variant"
    """A new configuration is worse than those before it."""
    UNDECLARED = "undeclared"
    """The rate rose while the configuration stayed the same."""
    DECAY = "decay"
    """The last week is worse than a month ago, though no single step was."""


class Resolution(StrEnum):
    ROLLED_BACK = "rolled_back"
    RECOVERED = "recovered"
    ACCEPTED = "accepted"
    SUPERSEDED = "superseded"
    """A later, worse regression took its place."""


class Share(BaseModel, frozen=True):
    """The answers that the judge flagged among those that the test counted, with a 95% interval."""

    value: float
    low: float
    high: float
    failed: int
    answers: int

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.low:.1%} to {self.high:.1%}; {self.failed:,} of {self.answers:,} answers)"


class Regression(BaseModel, frozen=True):
    """One check that got worse. Checks that the same change made worse share an `incident`."""

    id: str
    incident: str
    leading: bool
    """The check that stands for its incident: exactly one has it."""
    service: str
    environment: str
    check: str
    """A check's name, or `context_lacks_answer`."""
    state: State
    kind: Kind
    variant: str
    variants: tuple[str, ...]
    """`variant`, and those around it that have the same fault."""
    reference_variant: str
    """The variant that `changed` starts from."""
    reference_variants: tuple[str, ...]
    """All that were pooled for `before`."""
    changed: dict[str, tuple[Any, Any]]
    """Config key to old and new value; null where the key was absent."""
    before: Share
    after: Share
    cause: Cause
    advice: str
    judge: str
    reference_since: datetime
    began_at: datetime
    """The variant's first answer, or the estimated start of an undeclared change."""
    fired_at: datetime
    answers_to_fire: int
    resolved_at: datetime | None = None
    resolution: Resolution | None = None
    examples: tuple[str, ...] = ()
    """Ids of failing traces."""

    @property
    def label(self) -> str:
        return signal_label(self.check)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def change(self) -> str:
        return describe_change(self.changed)


class Status(StrEnum):
    BASELINE = "baseline"
    """There is nothing earlier to compare it with, or an operator made it the reference."""
    TOO_LITTLE_DATA = "too_little_data"
    HEALTHY = "healthy"
    LONGER_ANSWERS = "longer_answers"
    """More answers fail only because they hold more claims."""
    SUSPECT = "suspect"
    """It looks worse, short of an alert, and is kept out of the reference."""
    REGRESSED = "regressed"


class Comparison(BaseModel, frozen=True):
    before: Share
    after: Share
    evidence: float
    """From 0 to 1, where 1 is enough for an alert."""


class Standing(BaseModel, frozen=True):
    """How a variant's latest stretch of traffic compares with its reference."""

    service: str
    environment: str
    variant: str
    status: Status
    live: bool
    accepted: bool
    pinned: bool
    first_seen: datetime
    last_seen: datetime
    answers: int
    reference_answers: int
    reference_variants: tuple[str, ...]
    checks: dict[str, Comparison]


def changed_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    return {key: (old.get(key), new.get(key)) for key in sorted({*old, *new}) if old.get(key) != new.get(key)}


def describe_change(changed: Mapping[str, tuple[Any, Any]]) -> str:
    """Such as "top_k: 4 → 1"."""
    steps = [f"{key}: {_shown(old)} → {_shown(new)}" for key, (old, new) in changed.items()]
    return ", ".join(steps) or "no declared change"


def _shown(value: object) -> str:
    return "unset" if value is None else json.dumps(value, ensure_ascii=False).strip('"')
