"""Which model reads which claim. They cost far more than all the rest, so they go where they can matter."""

from collections.abc import Sequence

from groundwatch_scorers.support._overlap import Overlap
from groundwatch_scorers.support._statement import Statement

_SHORT_ANSWER_WORDS = 40
_TERSE_ANSWER_WORDS, _TERSE_CLAIM_WORDS = 75, 12
_DOUBTFUL_RISKS = (-2.0, 2.0)


def is_thorough(statements: Sequence[Statement]) -> bool:
    """A short or terse answer can afford every effort. So must a Korean one, which the tagger wasn't fitted on."""
    count, words = len(statements), sum(len(statement.words) for statement in statements)
    terse = words <= min(_TERSE_ANSWER_WORDS, _TERSE_CLAIM_WORDS * count)
    korean = 2 * sum(statement.korean for statement in statements) > count
    return count == 1 or words <= _SHORT_ANSWER_WORDS or terse or korean


def reads_closely(overlap: Overlap, thorough: bool) -> bool:
    """False for an English claim in a long answer, where one doubt among many claims must weigh less."""
    return thorough or not in_english(overlap) or overlap.alignment.statement.short


def in_english(overlap: Overlap) -> bool:
    """Both the claim and its evidence, as the tagger and the skimmer need."""
    return not (overlap.alignment.statement.korean or overlap.crosses_languages)


def worth_skimming(overlap: Overlap, risk: float, close: bool) -> bool:
    """`risk` is the tagger's log-odds."""
    statement, (low, high) = overlap.alignment.statement, _DOUBTFUL_RISKS
    readable = in_english(overlap) and bool(statement.words) and not statement.short
    return readable and (close or low < risk < high or hides_from_words(overlap))


def hides_from_words(overlap: Overlap) -> bool:
    """Signs of an error that leaves nearly every word in place."""
    features = overlap.features
    return bool(
        overlap.rebounded
        or (overlap.changed and features["cover"] > 0.4)
        or (overlap.misplaced > 0.2 and features["cover"] > 0.8)
        or features["copy_flipped"] > 0.4
    )
