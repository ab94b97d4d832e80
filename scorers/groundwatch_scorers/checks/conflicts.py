"""Finds two passages that disagree on the point asked."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import combinations

from groundwatch_scorers.answer import Act, document_of
from groundwatch_scorers.checks.answerability import question_features
from groundwatch_scorers.checks.case import Case, mean
from groundwatch_scorers.checks.heads import Features, entailment_features, head, reranker_features
from groundwatch_scorers.checks.question import subject_words
from groundwatch_scorers.checks.ranking import rank
from groundwatch_scorers.support import Sentence
from groundwatch_scorers.text import Quantity, is_korean, negated, quantities

_LIKELY_PASSAGES = 3
_LIKELY_SENTENCES = 4
_READ_PAIRS = 2
_TELLING = ("same_edition", "replaced", "ranked", "amounts_differ", "amounts_agree", "claim_in_dispute")
_SOME_PROMISE = 0.04
_STRONG_PROMISE = 0.2


@dataclass(frozen=True)
class Dispute:
    sides: tuple[Sentence, Sentence]
    probability: float
    winner: int | None
    """0 or 1."""
    why: str = ""


@dataclass(frozen=True)
class Pair:
    """Two sentences, by their place in the context, and what can be said of them without the entailment model."""

    first: int
    second: int
    features: Features

    @cached_property
    def promise(self) -> float:
        return head("conflict_gate").probability(self.features)


def find_dispute(case: Case) -> Dispute | None:
    """The likeliest one, however unlikely."""
    read = [(head("conflict").probability(read_features(case, pair)), pair) for pair in worth_reading(case)]
    if not read:
        return None
    probability, pair = max(read, key=lambda scored: scored[0])
    sides = case.reading.sentences[pair.first], case.reading.sentences[pair.second]
    return Dispute(sides, probability, *(_ranked(case, *sides) or (None, "")))


def worth_reading(case: Case) -> list[Pair]:
    """A long answer draws on many passages that differ in detail, so there only strong signs are followed up."""
    pairs = sorted(candidates(case), key=lambda pair: -pair.promise)
    if case.is_long and not case.answer.doing(Act.DISCLOSURE):
        pairs = [pair for pair in pairs if pair.features["ranked"] or pair.features["claim_in_dispute"]][:1]
        return [pair for pair in pairs if pair.promise >= _STRONG_PROMISE]
    return [pair for pair in pairs[:_READ_PAIRS] if pair.promise >= _SOME_PROMISE]


def candidates(case: Case) -> Iterator[Pair]:
    """For each two of the passages that the question or the answer points to, their most alike sentences."""
    search = case.search()
    retrieved = [passage for passage in search.ranking if passage < case.retrieved]
    used = [source for verdict in case.verdicts[:2] for source in verdict.sources[:1] if source < case.retrieved]
    likely = sorted({*retrieved[:_LIKELY_PASSAGES], *used})
    if len(likely) < 2:
        return
    claimed = search.held([word for claim in case.claims[:2] for word in subject_words(claim.statement)])
    pointed = search.overlap + (0.5 * claimed.mean(axis=0) if len(claimed) else 0)
    if not case.is_long and _ranked(case, *(search.sentences[search.members[n][0]] for n in retrieved[:2])):
        # Two editions of one rule differ in several sentences, and the reranker knows best which was asked about.
        for passage in retrieved[:2]:
            pointed[search.best_sentence(passage)[0]] += 0.3
    shortlist = {n: sorted(search.members[n], key=lambda at: -pointed[at])[:_LIKELY_SENTENCES] for n in likely}
    held = {at: search.held(subject_words(search.sentences[at].text)) for ats in shortlist.values() for at in ats}

    def alike(a: int, b: int) -> float:
        return (mean(held[a][:, b].tolist()) + mean(held[b][:, a].tolist())) / 2

    asked = quantities(case.question)
    stated = [amount for claim in case.claims[:8] for amount in quantities(claim.statement) if not among(amount, asked)]

    def at_stake(a: int, b: int) -> float:
        """Whether the two give different amounts, and more so if the answer states one of them."""
        first, second = search.sentences[a], search.sentences[b]
        disputed = [*own_amounts(first, second), *own_amounts(second, first)]
        return 0.6 if any(among(amount, disputed) for amount in stated) else 0.2 * bool(disputed)

    for one, other in combinations(likely, 2):
        a, b = max(
            ((a, b) for a in shortlist[one] for b in shortlist[other]),
            key=lambda pair: alike(*pair) + pointed[pair[0]] + pointed[pair[1]] + at_stake(*pair),
        )
        yield Pair(
            a,
            b,
            _glance_features(case, a, b, used)
            | {"alike": alike(a, b), "claim_in_dispute": float(at_stake(a, b) > 0.5)},
        )


def own_amounts(sentence: Sentence, other: Sentence) -> list[Quantity]:
    """The sentence's amounts for which the other gives a different one of the same kind."""
    return [
        amount
        for amount in sentence.quantities
        if not among(amount, other.quantities)
        and any(amount.comparable(rival) and not among(rival, sentence.quantities) for rival in other.quantities)
    ]


def among(amount: Quantity, others: Sequence[Quantity]) -> bool:
    return any(amount.same_amount(other) for other in others)


def _logit(probability: float) -> float:
    return math.log(max(probability, 1e-9) / max(1 - probability, 1e-9))


def _differ(case: Case, a: int, b: int) -> bool:
    return bool(own_amounts(case.reading.sentences[a], case.reading.sentences[b]))


def _ranked(case: Case, a: Sentence, b: Sentence) -> tuple[int, str] | None:
    return rank(case.passages[a.passage], case.passages[b.passage], (case.trace.time or datetime.now(UTC)).date())


def _glance_features(case: Case, a: int, b: int, used: list[int]) -> Features:
    search = case.search()
    first, second = search.sentences[a], search.sentences[b]
    one, other = case.passages[first.passage], case.passages[second.passage]
    scores = sorted(search.scores[sentence.passage] for sentence in (first, second))
    asked = [search.matches[:, search.members[sentence.passage]].max(axis=1) for sentence in (first, second)]
    ranked = _ranked(case, first, second)
    agree = any(among(amount, second.quantities) for amount in first.quantities)
    return {
        "lower_score": scores[0],
        "lower_score_gap": min(8, max(search.scores.values()) - scores[0]),
        "higher_score_gap": min(8, max(search.scores.values()) - scores[1]),
        "lower_overlap": float(min(search.overlap[a], search.overlap[b])),
        # Where the question names one group, only that group's passage has the word.
        "asked_of_one": min(3, float(abs(asked[0] - asked[1]).sum())),
        "amounts_differ": float(_differ(case, a, b)),
        "amounts_agree": float(agree and not _differ(case, a, b)),
        "one_has_amounts": float(bool(first.quantities) != bool(second.quantities)),
        "negation_differs": float(negated(first.text) != negated(second.text)),
        "same_words": float(first.stems <= second.stems or second.stems <= first.stems),
        "same_edition": float(document_of(one) == document_of(other) and not ranked),
        "replaced": float(ranked is not None and ranked[1] in ("is in force", "supersedes it")),
        "ranked": float(ranked is not None),
        "used": float(first.passage in used or second.passage in used or not used),
        "longer_passage": math.log(max(len(one.text), len(other.text))),
        "disclosed": float(bool(case.claims and case.answer.doing(Act.DISCLOSURE))),
        "across": float(is_korean(case.question) != is_korean(first.text)),
    }


def read_features(case: Case, pair: Pair) -> Features:
    """The same whichever passage comes first."""
    search = case.search()
    first, second = (search.sentences[n].text for n in (pair.first, pair.second))
    forth, back = (
        entailment_features(case.models, "pair", *texts) | reranker_features(case.models, "pair", *texts)
        for texts in ((first, second), (second, first))
    )
    scores = sorted(search.score(text) for text in (first, second))
    weaker = min((search.sentences[n].passage for n in (pair.first, pair.second)), key=search.scores.__getitem__)
    # A passage for another group differs just as much, but doesn't answer this question.
    on_point = 1 - head("unanswerable").probability(question_features(case, case.question, weaker))
    contradicts = 1 / (1 + math.exp(-float(forth["pair_contradicted"] + back["pair_contradicted"]) / 2))
    return {
        "promise": _logit(pair.promise),
        **{name: pair.features[name] for name in _TELLING},
        "beside_the_point": -_logit(on_point),
        "on_point": on_point,
        "contradicts_on_point": on_point * contradicts,
        "differs_on_point": on_point * max(contradicts, float(pair.features["amounts_differ"])),
        **{
            f"{name}_on_point": on_point * pair.features[name]
            for name in ("amounts_differ", "claim_in_dispute", "replaced")
        },
        **{name: (forth[name] + back[name]) / 2 for name in forth},
        "less_contradicted": min(float(forth["pair_contradicted"]), float(back["pair_contradicted"])),
        "lower_sentence_score": scores[0],
        "sentence_score_gap": min(8, scores[1] - scores[0]),
        "higher_sentence_gap": max(-3, min(8, max(search.scores.values()) - scores[1])),
    }
