"""Does the context hold the answer to this question?"""

import re
from collections.abc import Iterable

from groundwatch_scorers.checks.case import Case, mean
from groundwatch_scorers.checks.heads import Features, entailment_features, head, reranker_features
from groundwatch_scorers.checks.question import asks_amount, subject_words
from groundwatch_scorers.checks.relevance import IRRELEVANT
from groundwatch_scorers.text import is_korean, quantities, stems

_READ_PASSAGES = 3
_READ_GAP = 4.0
_CONVINCING = 0.1
_WRITTEN = 0.9


def lacks_answer(case: Case, question: str) -> float:
    """The probability that the context lacks it, judged from the question alone."""
    likely = likely_passages(case, question)
    return _least(head("unanswerable").probability(question_features(case, question, n)) for n in likely)


def lacks_claimed_answer(case: Case, question: str, claim: int) -> float:
    """The same with the bot's answer in hand: a wrong amount for a rule that is there is not a made-up answer."""
    likely = likely_passages(case, question, claim)
    return _least(head("made_up").probability(claim_features(case, question, n, claim)) for n in likely)


def likely_passages(case: Case, question: str, claim: int | None = None) -> list[int]:
    """The reranker's favourite and its near rivals, and the passage that comes closest to the claim."""
    search = case.search(question)
    best = search.ranking[: 1 if case.is_long else _READ_PASSAGES if claim is None else _READ_PASSAGES - 1]
    near = [n for n in best if search.scores[best[0]] - search.scores[n] < _READ_GAP]
    return list(dict.fromkeys([*near, *(case.verdicts[claim].sources[:1] if claim is not None else ())]))


def question_features(case: Case, question: str, passage: int) -> Features:
    search = case.search(question)
    window = search.close_reading(passage)
    premise = search.text(window)
    sentence, sentence_score = search.best_sentence(passage)
    rival = max((score for n, score in search.scores.items() if n != passage), default=IRRELEVANT)
    across = is_korean(question) != is_korean(premise)
    anywhere, here = search.matches.max(axis=1), search.matches[:, window].max(axis=1)
    prefix = "across_" if across else ""
    return {
        "score_lead": max(-6, min(6, search.scores[passage] - rival)),
        "sentence_score": sentence_score,
        "across": float(across),
        "korean": float(is_korean(question)),
        "amount_missing": float(asks_amount(question) and not search.sentences[sentence].quantities),
        f"{prefix}held_anywhere": mean(anywhere.tolist(), 0.5),
        f"{prefix}held_here": mean(here.tolist(), 0.5),
        f"{prefix}held_in_sentence": float(search.overlap[sentence]),
        f"{prefix}words_missing": min(4, float((anywhere < 0.3).sum())),
        **entailment_features(case.models, "question", premise, as_hypothesis(question)),
        **reranker_features(case.models, "question", question, premise),
    }


def as_hypothesis(question: str) -> str:
    """The wording under which the entailment model's adapter learnt this task."""
    return f"This answers: {question}"


def claim_features(case: Case, question: str, passage: int, claim: int) -> Features:
    search, statement = case.search(question), case.claims[claim].statement
    window = search.close_reading(passage)
    premise, vague = search.text(window), without_amounts(statement)
    held = search.held(subject_words(statement))[:, window].max(axis=1)
    missing = missing_subjects(case, question, claim)
    prefix = "across_" if is_korean(statement) != is_korean(premise) else ""
    return {
        "has_amounts": float(vague != statement),
        f"{prefix}subject_unwritten": float(unwritten_subject(case, question, claim)),
        f"{prefix}claim_held": mean(held.tolist(), 0.5),
        f"{prefix}subject_missing": min(2, sum(missing)),
        f"{prefix}worst_subject_missing": max(missing, default=0),
        **question_features(case, question, passage),
        **entailment_features(case.models, "claim", premise, vague),
        # A contradicted claim is about something that the context does cover.
        **entailment_features(case.models, "stated", premise, statement),
        **reranker_features(case.models, "claim", vague, premise),
    }


def missing_subjects(case: Case, question: str, claim: int) -> list[float]:
    """A word that the question and the claim share is their subject: how far the context lacks each, from 0 to 1."""
    search, own = case.search(question), subject_words(case.claims[claim].statement)
    held = search.held(own).max(axis=1, initial=0)
    return [echo * (1 - float(found)) for echo, found in zip(case.echoes(own, search.words), held, strict=True)]


def unwritten_subject(case: Case, question: str, claim: int) -> bool:
    """Whether the context never spells such a word, though it may have one like it: "Platinum" beside "Gold"."""
    search = case.search(question)
    said = stems(case.claims[claim].statement)
    return any(
        word.stem in said and held.max() < _WRITTEN for word, held in zip(search.words, search.matches, strict=True)
    )


def _least(probabilities: Iterable[float]) -> float:
    """The context lacks the answer only if every passage does. Reading stops at one that plainly has it."""
    least = 1.0
    for probability in probabilities:
        if (least := min(least, probability)) < _CONVINCING:
            break
    return least


def without_amounts(statement: str) -> str:
    """ "The fee is $39" becomes "The fee is a certain amount", which a passage with the right fee entails."""
    korean = is_korean(statement)
    for quantity in sorted(quantities(statement), key=lambda found: found.span, reverse=True):
        timed = quantity.dimension in ("time", "date", "clock")
        vague = (
            ("일정 기간" if timed else "일정 수준") if korean else ("a certain time" if timed else "a certain amount")
        )
        statement = statement[: quantity.span[0]] + vague + statement[quantity.span[1] :]
    return re.sub(r"(a certain \w+|일정 \w\w)\W{1,3}\1", r"\1", statement)
