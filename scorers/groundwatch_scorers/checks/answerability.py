"""Does the context hold the answer to this question?"""

import re

from groundwatch_scorers.checks.case import Case, mean
from groundwatch_scorers.checks.heads import Features, entailment_features, head, reranker_features
from groundwatch_scorers.checks.question import asks_amount, subject_words
from groundwatch_scorers.checks.relevance import IRRELEVANT, Search
from groundwatch_scorers.text import is_korean, quantities

_READ_PASSAGES = 2
_READ_GAP = 3.0


def lacks_answer(case: Case, question: str) -> float:
    """The probability that the context lacks it, judged from the question alone."""
    if not case.reading.sentences:
        return 1.0
    return head("unanswerable").probability(question_features(case, question))


def lacks_claimed_answer(case: Case, question: str, claim: int) -> float:
    """The same with the bot's answer in hand: a wrong amount for a rule that is there is not a made-up answer."""
    if not case.reading.sentences:
        return 1.0
    return head("made_up").probability(claim_features(case, question, claim))


def question_features(case: Case, question: str) -> Features:
    search = case.search(question)
    passage, window = _best_window(case, search)
    premise = search.text(window)
    sentence, sentence_score = search.best_sentence(passage)
    scores = [search.scores[n] for n in search.ranking]
    across = is_korean(question) != is_korean(premise)
    anywhere, here = search.matches.max(axis=1), search.matches[:, window].max(axis=1)
    features: Features = {
        "score": scores[0],
        "score_lead": min(6, scores[0] - (scores[1] if len(scores) > 1 else IRRELEVANT)),
        "sentence_score": sentence_score,
        "across": float(across),
        "korean": float(is_korean(question)),
        **entailment_features(case.models, "question", premise, question),
        **reranker_features(case.models, "question", question, premise),
        "amount_missing": float(asks_amount(question) and not search.sentences[sentence].quantities),
    }
    prefix = "across_" if across else ""
    return features | {
        f"{prefix}held_anywhere": mean(anywhere.tolist(), 0.5),
        f"{prefix}held_here": mean(here.tolist(), 0.5),
        f"{prefix}held_in_sentence": float(search.overlap[sentence]),
        f"{prefix}words_missing": min(4, float((anywhere < 0.3).sum())),
    }


def claim_features(case: Case, question: str, claim: int) -> Features:
    search, statement = case.search(question), case.claims[claim].statement
    asked = question_features(case, question)
    premise = search.text(_best_window(case, search)[1])
    held = search.held(subject_words(statement)).max(axis=1)
    missing = missing_subjects(case, question, claim)
    vague = _without_amounts(statement)
    prefix = "across_" if asked["across"] else ""
    return asked | {
        **entailment_features(case.models, "claim", premise, vague),
        **reranker_features(case.models, "claim", vague, premise),
        "has_amounts": float(vague != statement),
        f"{prefix}claim_held": mean(held.tolist(), 0.5),
        f"{prefix}subject_missing": min(2, sum(missing)),
        f"{prefix}worst_subject_missing": max(missing, default=0),
    }


def missing_subjects(case: Case, question: str, claim: int) -> list[float]:
    """A word that the question and the claim share is their subject: how far the context lacks each, from 0 to 1."""
    search, own = case.search(question), subject_words(case.claims[claim].statement)
    held = search.held(own).max(axis=1, initial=0)
    return [echo * (1 - float(found)) for echo, found in zip(case.echoes(own, search.words), held, strict=True)]


def _best_window(case: Case, search: Search) -> tuple[int, list[int]]:
    """The reranker's favourite passage, or its close second where the entailment model prefers that."""
    close = [
        n for n in search.ranking[:_READ_PASSAGES] if search.scores[search.ranking[0]] - search.scores[n] < _READ_GAP
    ]

    def merit(passage: int) -> float:
        logits = case.models.entailment.read(search.text(search.close_reading(passage)), search.question).logits
        return search.scores[passage] - float(logits[1])

    passage = max(close, key=merit)
    return passage, search.close_reading(passage)


def _without_amounts(statement: str) -> str:
    """ "The fee is $39" becomes "The fee is a certain amount", which a passage with the right fee entails."""
    korean = is_korean(statement)
    for quantity in sorted(quantities(statement), key=lambda found: found.span, reverse=True):
        timed = quantity.dimension in ("time", "date", "clock")
        vague = (
            ("일정 기간" if timed else "일정 수준") if korean else ("a certain time" if timed else "a certain amount")
        )
        statement = statement[: quantity.span[0]] + vague + statement[quantity.span[1] :]
    return re.sub(r"(a certain \w+|일정 \w\w)\W{1,3}\1", r"\1", statement)
