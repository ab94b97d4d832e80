"""Answers as the test sees them: a few sums for each signal, which add and subtract."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

from groundwatch_server import rates

SIGNALS = rates.SIGNALS
HOUR = 3600.0
DAY = 24 * HOUR

# The last axis of an array of sums; the one before it is the signal.
ANSWERS, FLAGGED, PROBABILITY, SQUARES, CHECKED = range(5)
# The time of day as a point on the unit circle, in two columns each: of every answer, of the flagged, and its square.
CLOCK, FLAGGED_CLOCK, CLOCK_SQUARED = 5, 7, 9
SHAPE = (len(SIGNALS), 11)

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def _encode(sums: Floats) -> str:
    return base64.b64encode(sums.astype("<f8").tobytes()).decode()


def _decode(text: str) -> Floats:
    return np.frombuffer(base64.b64decode(text), "<f8").reshape(-1, *SHAPE).copy()


Sums = Annotated[Floats, PlainValidator(lambda text: _decode(text)[0]), PlainSerializer(_encode)]
StackedSums = Annotated[Floats, PlainValidator(_decode), PlainSerializer(_encode)]


def nothing() -> Floats:
    return np.zeros(SHAPE)


def answers_in(sums: Floats) -> int:
    return round(float(sums[:, ANSWERS].max()))


@dataclass(frozen=True)
class Observations:
    """Answers of one service and environment, scored by one judge. Arrays are answers by `SIGNALS`."""

    judge: str
    variants: Sequence[str]
    times: Sequence[float]
    """Each trace's own, in seconds since the epoch."""
    questions: Sequence[str]
    """A hash; empty where the question is unknown."""
    checked: Floats
    """NaN where the check was not applied."""
    failed: Floats
    probability: Floats

    def sums(self) -> Floats:
        """One array of sums for each answer."""
        applied = ~np.isnan(self.checked)
        # Squared, because where most answers are sound a mild doubt is nearly always a false one.
        probability = np.where(applied, self.probability, 0.0) ** 2
        flagged = applied & (self.failed > 0)
        clock = np.exp(np.asarray(self.times)[:, None] * (2j * np.pi / DAY))
        fields = (
            applied,
            flagged,
            probability,
            probability**2,
            np.where(applied, self.checked, 0.0),
            *(
                among * part
                for among, point in ((applied, clock), (flagged, clock), (applied, clock**2))
                for part in (point.real, point.imag)
            ),
        )
        return np.stack(fields, axis=-1)
