"""Reading Korean and English text without a model: sentences, word stems and quantities."""

from groundwatch_scorers.text._normalise import Normalised, normalise
from groundwatch_scorers.text._quantities import quantities
from groundwatch_scorers.text._quantity import Bound, Quantity
from groundwatch_scorers.text._sentences import sentences
from groundwatch_scorers.text._words import Word, is_korean, negated, stems, words

__all__ = [
    "Bound",
    "Normalised",
    "Quantity",
    "Word",
    "is_korean",
    "negated",
    "normalise",
    "quantities",
    "sentences",
    "stems",
    "words",
]
