"""Which claims the entailment model reads. It costs thirty times all the rest, so it goes where it can matter."""

from collections.abc import Sequence

import numpy as np

from groundwatch_scorers.support._overlap import Overlap
from groundwatch_scorers.support._statement import Statement

_SHORT_ANSWER_WORDS = 40
_TERSE_ANSWER_WORDS, _TERSE_CLAIM_WORDS = 75, 12
_DOUBTFUL_RISKS = (-1.3, 1.2)
_CLAIMS_PER_READ = 12


def is_thorough(statements: Sequence[Statement]) -> bool:
    """A short or terse answer can afford every effort. So must a Korean one, which the tagger wasn't fitted on."""
    count, words = len(statements), sum(len(statement.words) for statement in statements)
    terse = words <= min(_TERSE_ANSWER_WORDS, _TERSE_CLAIM_WORDS * count)
    korean = 2 * sum(statement.korean for statement in statements) > count
    return count == 1 or words <= _SHORT_ANSWER_WORDS or terse or korean


def reads_closely(overlap: Overlap, thorough: bool) -> bool:
    """False for an English claim in a long answer, where one doubt among many claims must weigh less."""
    return thorough or overlap.alignment.statement.korean or overlap.crosses_languages


def to_read(overlaps: Sequence[Overlap], risks: np.ndarray, thorough: bool) -> list[bool]:
    """`risks` are the tagger's log-odds."""
    low, high = _DOUBTFUL_RISKS
    riskiest = np.argsort(-risks, kind="stable")[: 2 + len(overlaps) // _CLAIMS_PER_READ]
    doubtful = {n for n in riskiest if low < risks[n] < high}
    return [
        not overlap.verbatim and (reads_closely(overlap, thorough) or n in doubtful or hides_from_words(overlap))
        for n, overlap in enumerate(overlaps)
    ]


def hides_from_words(overlap: Overlap) -> bool:
    """Signs of an error that leaves nearly every word in place."""
    features = overlap.features
    return bool(
        overlap.alignment.statement.short
        or overlap.rebounded
        or (overlap.changed and features["cover"] > 0.4)
        or (overlap.misplaced > 0.2 and features["cover"] > 0.8)
        or features["copy_flipped"] > 0.4
    )
