from dataclasses import dataclass

from groundwatch_scorers.score import Evidence, FailureKind, Span, Support


@dataclass(frozen=True)
class Claim:
    text: str
    """The statement alone, without citation markers or Markdown."""
    span: Span
    lead: str = ""
    """The heading or lead-in that it stands under."""


@dataclass(frozen=True)
class Verdict:
    support: Support
    probability: float
    """That the claim is supported."""
    evidence: tuple[Evidence, ...] = ()
    sources: tuple[int, ...] = ()
    """The position in the context of each piece of evidence's passage; ids can repeat."""
    reason: str = ""
    kind: FailureKind | None = None


@dataclass(frozen=True)
class AnswerSupport:
    verdicts: tuple[Verdict, ...]
    probability: float
    """That the answer has a claim that is not supported. At least a half exactly when a verdict says so."""
