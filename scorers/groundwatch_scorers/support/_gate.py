"""Which claims the entailment model reads. It costs thirty times all the rest, so it goes where it can matter."""

from collections.abc import Sequence

import numpy as np

from groundwatch_scorers.support._overlap import Overlap
from groundwatch_scorers.support._statement import Statement

_SHORT_ANSWER_WORDS = 70
_LEAST_RISK = -1.8
_CLAIMS_PER_READ = 8


def is_thorough(statements: Sequence[Statement]) -> bool:
    """A short answer can afford every effort. So must a Korean one, which the tagger wasn't fitted on."""
    words = sum(len(statement.words) for statement in statements)
    return words <= _SHORT_ANSWER_WORDS or 2 * sum(statement.korean for statement in statements) > len(statements)


def to_read(overlaps: Sequence[Overlap], risks: np.ndarray, thorough: bool) -> list[bool]:
    """`risks` are the tagger's log-odds."""
    riskiest = set(np.argsort(-risks, kind="stable")[: 2 + len(overlaps) // _CLAIMS_PER_READ])
    return [
        not overlap.verbatim and (thorough or hides_from_words(overlap) or (n in riskiest and risks[n] > _LEAST_RISK))
        for n, overlap in enumerate(overlaps)
    ]


def hides_from_words(overlap: Overlap) -> bool:
    """Signs of an error that leaves nearly every word in place, or of a claim whose words can't be compared."""
    statement = overlap.alignment.statement
    return bool(
        statement.korean
        or statement.short
        or overlap.crosses_languages
        or overlap.changed
        or overlap.rebounded
        or overlap.features["copy_flipped"] > 0.4
    )
