"""What a user can change about the judge."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Literal

from groundwatch.checks import Check

DEFAULT_THRESHOLDS: Mapping[Check, float] = MappingProxyType(dict.fromkeys(Check, 0.5))
"""An answer fails a check when its `Tally.probability` reaches the check's threshold."""


@dataclass(frozen=True)
class LlmJudgeOptions:
    """A second opinion on claim support, from an OpenAI-compatible endpoint. The trace's text is sent there."""

    url: str
    """The base URL, to which `/chat/completions` is added."""
    model: str
    api_key: str | None = field(default=None, repr=False)
    claims: Literal["borderline", "all"] = "borderline"
    tokens_per_hour: int = 200_000
    """For each process."""
    timeout_seconds: float = 30
    attempts: int = 3


@dataclass(frozen=True)
class JudgeOptions:
    models_dir: Path | None = None
    entailment_model: str | None = None
    """A Hub id or a folder, in place of the default model."""
    threads: int = 1
    thresholds: Mapping[Check, float] = field(default_factory=dict)
    """Overrides of `DEFAULT_THRESHOLDS`."""
    llm: LlmJudgeOptions | None = None

    def __post_init__(self) -> None:
        for check, threshold in self.thresholds.items():
            if not 0 < threshold <= 1:
                raise ValueError(
                    f"the threshold of {check} is {threshold}; it is a probability, so use a value above 0 and up to 1"
                )
