"""Fits the heads behind key claims, relevance, answerability and conflicts.

    python -m training.fit_checks --data ../shared

They learn from traces composed from the model-written handbooks, and a little from RAGTruth
and SQuAD 2.0. Each figure printed is cross-validated by handbook.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.judge_data import held_out, load
from groundwatch import Trace
from groundwatch_scorers import JudgeOptions, Scorer
from groundwatch_scorers.checks.answerability import claim_features, question_features
from groundwatch_scorers.checks.case import Case
from groundwatch_scorers.checks.conflicts import Pair, candidates, read_features, worth_reading
from groundwatch_scorers.checks.grading import answer_features
from groundwatch_scorers.checks.heads import WEIGHTS, heads
from groundwatch_scorers.checks.key_claims import key_features
from groundwatch_scorers.checks.no_info import asked_parts
from groundwatch_scorers.text import sentences
from training.cache import cached_models
from training.cases import Composed, compose
from training.logistic import Sample, Settings, cross_validate, fit

HEADS = {
    "relevance": Settings(),
    "answer_relevance": Settings(),
    "key_claim": Settings(),
    # A bot that declines, or that says what no passage does, more often than not had no answer to give.
    "unanswerable": Settings(state_scale=0.13, shift=0.5),
    "made_up": Settings(shift=0.5),
    "conflict_gate": Settings(),
    # The handbooks are far richer than live traffic in passages that only look like conflicts.
    "conflict": Settings(shift=0.9),
}
_RAGTRUTH_QUESTIONS = 250
_WEIGHTS = {"squad": 0.15, "web": 0.5}
Finder = Callable[[Composed, Case], Iterator[tuple[str, dict, bool]]]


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
    """Each question with the passage that answers it, or else with the one that comes nearest."""

    def passage(question: str) -> int:
        gold = [n for n, own in enumerate(case.passages) if own.id in composed.gold]
        return gold[0] if gold else case.search(question).ranking[0]

    if composed.kind in ("refusal", "over-refusal", "unretrieved-refusal", "squad"):
        yield "unanswerable", question_features(case, case.question, passage(case.question)), composed.lacking
    elif composed.kind in ("part-refused", "part-over-refusal") and case.claims:
        for part in asked_parts(case, [True] * len(case.claims)):
            if part.declined:
                yield "unanswerable", question_features(case, part.question, passage(part.question)), composed.lacking
    elif composed.kind in ("clean", "wrong", "made-up", "borrowed", "unretrieved") and case.claims:
        yield "made_up", claim_features(case, case.question, passage(case.question), 0), composed.lacking


def _disagree(composed: Composed, case: Case, pair: Pair) -> bool:
    ids = {case.passages[case.reading.sentences[n].passage].id for n in (pair.first, pair.second)}
    return composed.conflict and ids == set(composed.gold)


def _conflict_signs(composed: Composed, case: Case) -> Iterator[tuple[str, dict, bool]]:
    for pair in candidates(case):
        yield "conflict_gate", pair.features, _disagree(composed, case, pair)


def _conflicts(composed: Composed, case: Case) -> Iterator[tuple[str, dict, bool]]:
    for pair in worth_reading(case):
        yield "conflict", read_features(case, pair), _disagree(composed, case, pair)


def collect(cases: list[tuple[Composed, Case]], *finders: Finder) -> dict[str, list[Sample]]:
    found = defaultdict(list)
    for composed, case in cases:
        for find in finders:
            for name, features, label in find(composed, case):
                found[name].append(
                    Sample(features, label, composed.handbook, composed.kind, _WEIGHTS.get(composed.kind, 1))
                )
    return found


def store(found: dict[str, list[Sample]]) -> None:
    """Fits these heads, and leaves the others as they are."""
    arrays = {key: terms for key, terms in np.load(WEIGHTS).items() if key.partition("/")[0] not in found}
    for name, samples in found.items():
        print(f"{name:<18}{cross_validate(samples, HEADS[name])}", flush=True)
        arrays |= {f"{name}/{feature}": terms for feature, terms in fit(samples, HEADS[name]).terms.items()}
    np.savez_compressed(WEIGHTS, **arrays)
    heads.cache_clear()


def public(shared: Path) -> Iterator[Composed]:
    """Web passages and questions, which overlap far more than a handbook's. RAGTruth's are taken not to disagree."""
    questions = {row["group"]: row for row in load(shared, "ragtruth_qa") if not held_out(row["group"])}
    for row in list(questions.values())[:_RAGTRUTH_QUESTIONS]:
        answer = row["answer"][: max(end for _, end in sentences(row["answer"])[:2])]
        yield Composed(row["group"], "web", replace(Trace.from_dict(row), answer=answer), frozenset())
    for row in [row for row in load(shared, "squad2")[:1100] if not held_out(row["group"])][::2]:
        yield Composed(
            row["group"],
            "squad",
            replace(Trace.from_dict(row), answer="I don't know."),
            frozenset(),
            lacking=not row["labels"]["answerable"],
        )


def open_cases(shared: Path) -> list[tuple[Composed, Case]]:
    scorer = Scorer(cached_models(), JudgeOptions())
    used = [composed for composed in (*compose(), *public(shared)) if composed.kind not in ("miscited", "part-made-up")]
    return [(composed, scorer.open_case(composed.trace)) for composed in used]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared"))
    cases = open_cases(parser.parse_args().data)
    store(collect(cases, _relevance, _key_claims, _answerability, _conflict_signs))
    # The conflict head builds on the others, and meets only the pairs that the gate lets through.
    store(collect(cases, _conflicts))


if __name__ == "__main__":
    main()
