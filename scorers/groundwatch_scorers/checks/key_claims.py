"""Which claims answer the question, and which are asides."""

import re

from groundwatch_scorers.answer.layout import Form
from groundwatch_scorers.checks.case import Case, mean
from groundwatch_scorers.checks.heads import Features, head
from groundwatch_scorers.checks.question import is_coordinated, is_open, subject_words

_ASIDE = re.compile(
    r"\W*(?:by the way|btw|fyi|for (?:reference|context|what it's worth|your information)|(?:as an? |on a )?(?:side"
    r"|related) note"
    r"|as an aside|incidentally|separately|unrelated|in case (?:it|you)|p\.?s\b|tip\b|good to know|also worth"
    r"|while you're"
    r"|참고로|참고:|덧붙|여담|그 ?밖에|별개로|한편|팁|추가로|아울러|그리고 참고)",
    re.IGNORECASE,
)
_LEANS_BACK = re.compile(
    r"(?:it|that|this|they|after that|however|but)\b|[이그] |이때|이는|다만|단,|하지만", re.IGNORECASE
)
_SHORT_ANSWER_CLAIMS = 3


def key_probabilities(case: Case, cited: list[bool]) -> list[float]:
    """Every answer with claims has at least one key claim. Without a question, all but the plain asides are key."""
    if len(case.claims) == 1:
        return [1.0]
    if not case.question:
        return [float(not _ASIDE.match(claim.text)) for claim in case.claims]
    # The reranker is asked only where its word could raise a failure, or costs little.
    short = len(cited) <= _SHORT_ANSWER_CLAIMS
    found = [
        head("key_claim").probability(
            key_features(case, n, rerank=any(cited) and not case.is_long and (short or not own))
        )
        for n, own in enumerate(cited)
    ]
    if found and max(found) < 0.5:
        found[found.index(max(found))] = 0.5
    return found


def key_features(case: Case, n: int, rerank: bool) -> Features:
    claim, first = case.claims[n], case.claims[0]
    search = case.search()
    own = subject_words(claim.statement)
    echoes = case.echoes(search.words, own)
    before = [word for earlier in case.claims[max(0, n - 3) : n] for word in subject_words(earlier.statement)]
    opening = next(clause for clause in case.claims[max(0, n - 4) : n + 1] if clause.sentence == claim.sentence)
    features: Features = {
        "first": float(claim.sentence == first.sentence),
        "aside": float(bool(_ASIDE.match(opening.text) or _ASIDE.match(claim.lead))),
        "leans_back": float(bool(_LEANS_BACK.match(opening.text))),
        "listed": float(claim.form is not Form.PROSE),
        "open_question": float(is_open(case.question)),
        "unanswered_parts": float(
            claim.sentence - first.sentence < max(len(case.parts), 1 + is_coordinated(case.question))
        ),
        "question_held": mean(echoes),
        "new_question_words": min(
            2, sum(max(0, a - b) for a, b in zip(echoes, case.echoes(search.words, before), strict=True))
        ),
        "own_words_asked": mean(case.echoes(own, search.words)),
    }
    if sources := case.verdicts[n].sources:
        features["source_gap"] = min(8, max(search.scores.values()) - max(search.scores[source] for source in sources))
    if rerank:
        features["score"] = score = max(case.search(part).score(claim.statement) for part in case.parts)
        features["score_gap"] = max(-3, min(8, search.score(first.statement) - score))
    return features
