"""The six checks and the three outcomes, named once for scorers, dashboards and pages."""

from enum import StrEnum


class Check(StrEnum):
    UNSUPPORTED_CLAIM = "unsupported_claim"
    UNCITED_KEY_CLAIM = "uncited_key_claim"
    WRONG_CITATION = "wrong_citation"
    FABRICATED_NO_INFO = "fabricated_no_info"
    BLURRED_CONFLICT = "blurred_conflict"
    OVER_REFUSAL = "over_refusal"

    @property
    def label(self) -> str:
        return _WORDING[self][0]

    @property
    def out_of(self) -> str:
        """What the check's rate is a share of."""
        return _WORDING[self][1]

    @property
    def advice(self) -> str:
        """What the chatbot's owner should try first."""
        return _WORDING[self][2]


_WORDING = {
    Check.UNSUPPORTED_CLAIM: ("Unsupported claims", "claims", "tighten the grounding instructions"),
    Check.UNCITED_KEY_CLAIM: ("Uncited key claims", "key claims", "fix the output schema"),
    Check.WRONG_CITATION: ("Wrong citations", "citations", "fix chunk ids and numbering"),
    Check.FABRICATED_NO_INFO: ("Made-up answers", "traces whose context lacks the answer", "fix the fallback policy"),
    Check.BLURRED_CONFLICT: (
        "Blurred conflicts",
        "traces whose passages disagree",
        "add version metadata, retire old documents",
    ),
    Check.OVER_REFUSAL: ("Needless refusals", "traces whose context holds the answer", "loosen the refusal policy"),
}

CONTEXT_LACKS_ANSWER = "context_lacks_answer"
"""Counted beside the checks: a retrieval regression often moves only this share."""


class Outcome(StrEnum):
    """What became of a trace. Each trace gets exactly one."""

    SCORED = "scored"
    SAMPLED_OUT = "sampled_out"
    UNSCORABLE = "unscorable"
