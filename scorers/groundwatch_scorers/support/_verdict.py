"""From the head's numbers to a verdict that a person can check."""

from dataclasses import replace

import numpy as np

from groundwatch_scorers.score import Evidence, FailureKind, Support
from groundwatch_scorers.support._examiner import Opinions
from groundwatch_scorers.support._overlap import HEDGED, Overlap
from groundwatch_scorers.support._values import Verdict

FAILURES = (Support.PARTIALLY_SUPPORTED, Support.UNSUPPORTED, Support.CONFLICTING)
"""In the order of the head's outputs."""
_SURE = 0.02
_RELATED_COVER = 0.25
_EVIDENCE_SENTENCES = 3
_NAMED_WORDS = 4

NO_CONTEXT = Verdict(
    Support.UNSUPPORTED, _SURE, reason="There is no passage to support it.", kind=FailureKind.OUTSIDE_KNOWLEDGE
)


def verdict_of(opinions: Opinions, outputs: np.ndarray, passage_ids: list[str]) -> Verdict:
    overlap, looks = opinions.evidence, opinions.looks
    probability = float(1 / (1 + np.exp(np.clip(outputs[0], -9, 9))))
    failures = (1 - probability) * np.exp(outputs[1:] - np.logaddexp.reduce(outputs[1:]))
    contradiction = max((look.entailment.contradiction for look in looks), default=0)
    if overlap.alignment.statement.denies:
        # A "no" holds when "yes" fails because the evidence speaks against it, not because it is silent.
        against = overlap.features["negation_flipped"] * overlap.features["held_by_best"] > 0.4
        denied = (1 - probability) if against else max(failures[-1], (1 - probability) * contradiction)
        probability, failures[-1] = float(denied), probability
    elif overlap.alignment.statement.short and all(look.entailment.entailment < 0.1 for look in looks):
        # A word or two is soon found somewhere in the context, which proves nothing against the model's word.
        probability = min(probability, max(1 - contradiction, _SURE))
    if overlap.verbatim:
        probability = max(probability, 1 - _SURE)
    support = Support.SUPPORTED if probability > 0.5 else FAILURES[int(np.argmax(failures))]
    if overlap.unknown_names:
        probability, support = min(probability, _SURE), Support.UNSUPPORTED
    verdict = Verdict(support, probability, reason=_reason(support, overlap), kind=_kind(support, overlap))
    related = support is not Support.UNSUPPORTED or overlap.features["cover"] >= _RELATED_COVER
    return with_evidence(verdict, overlap, passage_ids) if related else verdict


def with_evidence(verdict: Verdict, overlap: Overlap, passage_ids: list[str]) -> Verdict:
    shown = [overlap.alignment.context.sentences[n] for n in _needed(overlap)]
    evidence = tuple(
        Evidence(passage=passage_ids[sentence.passage], position=sentence.passage, span=sentence.span)
        for sentence in shown
    )
    return replace(verdict, evidence=evidence, sources=tuple(sentence.passage for sentence in shown))


def _needed(overlap: Overlap) -> list[int]:
    """The window's best sentence, and those that add to it."""
    cover, kept = overlap.alignment.cover, overlap.window[:1]
    for sentence in overlap.window[1:]:
        if len(kept) < _EVIDENCE_SENTENCES and cover([*kept, sentence]) > cover(kept) + 0.05:
            kept.append(sentence)
    return kept


def _reason(support: Support, overlap: Overlap) -> str:
    if support is Support.SUPPORTED:
        return "The evidence says so word for word." if overlap.verbatim else "The evidence bears it out."
    statement = overlap.alignment.statement
    if overlap.unknown_names:
        return f"The evidence doesn't have {overlap.unknown_names[0]}."
    if overlap.rebounded:
        mine, theirs = overlap.rebounded[0]
        return f"The evidence has {theirs.bound} {statement.text[slice(*mine.span)]}, not {mine.bound}."
    if overlap.changed and support is Support.CONFLICTING:
        mine, spelling = overlap.changed[0]
        return f"The evidence has {spelling}, not {statement.text[slice(*mine.span)]}."
    if support is Support.CONFLICTING:
        return "The evidence says otherwise."
    if overlap.unmatched:
        return f"The evidence doesn't have {statement.text[slice(*overlap.unmatched[0].span)]}."
    opening = "The evidence covers only part of it" if support is Support.PARTIALLY_SUPPORTED else "No passage says so"
    new = dict.fromkeys(word.text for word, is_new in zip(statement.words, overlap.new, strict=True) if is_new)
    if new and not overlap.crosses_languages:
        return f"{opening}; not in the context: {', '.join(list(new)[:_NAMED_WORDS])}."
    return f"{opening}."


def _kind(support: Support, overlap: Overlap) -> FailureKind | None:
    if support is Support.SUPPORTED:
        return None
    features = overlap.features
    reworded = features["cover"] > 0.5 and not (overlap.unmatched or overlap.rebounded or features["negation_flipped"])
    if (features["sweeping"] and features["cover"] > _RELATED_COVER) or (reworded and features["condition_dropped"]):
        return FailureKind.OVERGENERALISATION
    if support is Support.CONFLICTING:
        return FailureKind.IGNORED_CONFLICT
    if HEDGED.search(overlap.alignment.statement.text) or reworded:
        return FailureKind.SPECULATION
    return FailureKind.OUTSIDE_KNOWLEDGE
