"""Fits the heads behind key claims, relevance, answerability and conflicts.

    python -m training.fit_checks --data ../shared

They learn from traces composed from the model-written handbooks. Each figure printed is cross-validated by handbook.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from groundwatch_scorers import JudgeOptions, Scorer
from groundwatch_scorers.checks.answerability import claim_features, question_features
from groundwatch_scorers.checks.case import Case
from groundwatch_scorers.checks.conflicts import candidates, read_features
from groundwatch_scorers.checks.grading import answer_features
from groundwatch_scorers.checks.heads import WEIGHTS
from groundwatch_scorers.checks.key_claims import key_features
from groundwatch_scorers.checks.no_info import asked_parts
from training.cache import cached_models
from training.cases import Composed, compose
from training.logistic import Sample, Settings, cross_validate, fit

HEADS = {
    "relevance": Settings(),
    "answer_relevance": Settings(),
    "key_claim": Settings(),
    "unanswerable": Settings(),
    "made_up": Settings(),
    "conflict_gate": Settings(),
    "conflict": Settings(),
}


def samples(composed: Composed, case: Case) -> Iterator[tuple[str, Sample]]:
    for find in (_relevance, _key_claims, _answerability, _conflicts):
        for name, features, label in find(composed, case):
            yield name, Sample(features, label, composed.handbook, composed.kind)


def _relevance(composed: Composed, case: Case) -> Iterator[tuple[str, dict, bool]]:
    if composed.kind == "clean":
        for n, passage in enumerate(case.passages):
            yield "relevance", case.search().relevance_features(n), passage.id in composed.gold
    if composed.aside and len(case.claims) > 1:
        yield "answer_relevance", answer_features(case, case.claims[0].statement), True
        yield "answer_relevance", answer_features(case, case.claims[-1].statement), False


def _key_claims(composed: Composed, case: Case) -> Iterator[tuple[str, dict, bool]]:
    if composed.kind in ("aside", "part-uncited", "open-uncited"):
        for n, claim in enumerate(case.claims):
            yield "key_claim", key_features(case, n, rerank=True), not composed.aside or bool(claim.references)


def _answerability(composed: Composed, case: Case) -> Iterator[tuple[str, dict, bool]]:
    if composed.kind in ("refusal", "over-refusal", "unretrieved-refusal"):
        yield "unanswerable", question_features(case, case.question), composed.lacking
    elif composed.kind in ("part-refused", "part-over-refusal") and case.claims:
        for part in asked_parts(case, [True] * len(case.claims)):
            if part.declined:
                yield "unanswerable", question_features(case, part.question), composed.lacking
    elif composed.kind in ("clean", "wrong", "made-up", "unretrieved") and case.claims:
        yield "made_up", claim_features(case, case.question, 0), composed.lacking


def _conflicts(composed: Composed, case: Case) -> Iterator[tuple[str, dict, bool]]:
    if not composed.conflict and composed.kind not in ("clean", "wrong", "made-up", "open", "over-refusal"):
        return
    for place, pair in enumerate(sorted(candidates(case), key=lambda pair: -float(pair.features["alike"]))):
        ids = {case.passages[case.reading.sentences[n].passage].id for n in (pair.first, pair.second)}
        disagree = composed.conflict and ids == set(composed.gold)
        yield "conflict_gate", pair.features, disagree
        if disagree or (place == 0 and pair.features["alike"] > 0.2):
            yield "conflict", read_features(case, pair), disagree


def collect(scorer: Scorer) -> dict[str, list[Sample]]:
    found = defaultdict(list)
    for composed in compose():
        if composed.kind not in ("miscited", "part-made-up"):
            for name, sample in samples(composed, scorer.open_case(composed.trace)):
                found[name].append(sample)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    parser.parse_args()
    found = collect(Scorer(cached_models(), JudgeOptions()))
    arrays = {}
    for name, settings in HEADS.items():
        print(f"{name:<18}{cross_validate(found[name], settings)}")
        arrays |= {f"{name}/{feature}": terms for feature, terms in fit(found[name], settings).terms.items()}
    np.savez_compressed(WEIGHTS, **arrays)


if __name__ == "__main__":
    main()
