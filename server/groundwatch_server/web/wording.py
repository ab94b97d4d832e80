"""The interface's two languages. Templates hold the English; `korean.yaml` maps it to Korean."""

import re
from functools import cache
from pathlib import Path

import yaml

from groundwatch.checks import CONTEXT_LACKS_ANSWER
from groundwatch_server.rates import SIGNALS, signal_label, signal_unit

LANGUAGES = {"en": "English", "ko": "한국어"}

LABELS: dict[str, dict[str, str]] = {
    "signal": {signal: signal_label(signal) for signal in SIGNALS},
    "out_of": {signal: signal_unit(signal) for signal in SIGNALS},
    "failure": {
        "unsupported_claim": "Unsupported claim",
        "uncited_key_claim": "Uncited key claim",
        "wrong_citation": "Wrong citation",
        "fabricated_no_info": "Made-up answer",
        "blurred_conflict": "Blurred conflict",
        "over_refusal": "Needless refusal",
        CONTEXT_LACKS_ANSWER: "Context lacks the answer",
    },
    "support": {
        "supported": "Supported",
        "partially_supported": "Partly supported",
        "unsupported": "Unsupported",
        "conflicting": "Contradicted",
    },
    "citation": {
        "sufficient": "supports it",
        "superfluous": "not needed",
        "whole_document": "whole document",
        "ambiguous": "ambiguous, not scored",
        "insufficient": "does not support it",
        "not_in_context": "not in the context",
        "misquoted": "misquoted",
    },
    "kind": {
        "speculation": "speculation",
        "overgeneralisation": "overgeneralisation",
        "outside_knowledge": "outside knowledge",
        "ignored_conflict": "ignored conflict",
    },
    "answer_status": {
        "answered": "Answered",
        "insufficient_context": "Declined",
        "conflicting_sources": "Reported a conflict",
    },
    "outcome": {"scored": "Scored", "sampled_out": "Sampled out", "unscorable": "Unscorable", "waiting": "Waiting"},
    "reason": {
        "content_not_captured": "Content not captured",
        "content_hidden": "Content hidden",
        "context_not_captured": "Context not captured",
        "truncated": "Spans truncated",
        "answer_cut_off": "Answer cut off",
        "request_failed": "Request failed",
        "incomplete": "Incomplete",
        "too_large": "Too large",
        "malformed": "Malformed",
        "empty_answer": "Empty answer",
        "judge_error": "Judge error",
        "judge_budget_spent": "Judge's budget spent",
        "erased": "Erased",
    },
    "language": {"en": "English", "ko": "Korean"},
    "cause": {"retrieval": "Retrieval", "generation": "Generation", "citation": "Citation formatting"},
    "state": {"firing": "Firing", "resolved": "Resolved"},
    "regression": {
        "variant": "A new configuration is worse than those before it.",
        "undeclared": "The rate rose while the configuration stayed the same.",
        "decay": "The last week is worse than a month ago, though no single step was.",
    },
    "resolution": {
        "rolled_back": "Rolled back",
        "recovered": "Recovered",
        "accepted": "Accepted",
        "superseded": "Superseded",
    },
    "standing": {
        "baseline": "Baseline",
        "too_little_data": "Too little data",
        "healthy": "Healthy",
        "longer_answers": "Longer answers",
        "suspect": "Suspect",
        "regressed": "Regressed",
    },
    "queue": {
        "random": "Random sample",
        "borderline": "Borderline",
        "ambiguous": "Ambiguous",
        "multi_document": "Several documents",
    },
    "gap": {"retrieval_miss": "Retrieval miss", "true_gap": "True gap", "no_gap": "The context held it"},
    "period": {"1h": "1 hour", "24h": "24 hours", "7d": "7 days", "30d": "30 days", "90d": "90 days"},
    "measure": {
        "context_relevance": "Best passage's relevance",
        "context_holds_answer": "Context holds the answer",
        "passages": "Passages in the context",
        "groundedness": "Claims supported",
        "grounded_when_answerable": "Claims supported, where the context holds the answer",
        "answer_relevance": "Answer relevance",
        "latency_ms": "Median latency",
        "slow_latency_ms": "95th percentile latency",
        "input_tokens": "Median input tokens",
        "output_tokens": "Median output tokens",
    },
}
"""The English for each code, by the kind of thing that it names."""


@cache
def korean() -> dict[str, str]:
    return dict(yaml.safe_load(Path(__file__).with_name("korean.yaml").read_bytes()))


@cache
def _korean_forms() -> list[tuple[re.Pattern[str], str]]:
    forms = [(phrase, translation) for phrase, translation in korean().items() if "{0}" in phrase]
    return [(re.compile("(.{1,150}?)".join(map(re.escape, re.split(r"{\d}", phrase)))), to) for phrase, to in forms]


def translate(language: str, english: str) -> str:
    """Text that has no translation, such as an error's detail, stays in English."""
    if language != "ko":
        return english
    if english in korean():
        return korean()[english]
    for form, translation in _korean_forms():
        if match := form.fullmatch(english):
            return translation.format(*(korean().get(part, part) if " " in part else part for part in match.groups()))
    return english


def preferred_language(chosen: str | None, accept_language: str) -> str:
    """The person's choice, else the first of the browser's languages that we have."""
    wanted = [chosen, *(part.strip()[:2].lower() for part in accept_language.split(","))]
    return next((language for language in wanted if language and language in LANGUAGES), "en")
