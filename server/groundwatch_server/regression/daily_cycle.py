"""Rates change with the hour, as who asks what does. Samples from different hours may differ for that alone."""

import numpy as np
from numpy.typing import NDArray

from groundwatch_server.regression.sums import ANSWERS, CLOCK, CLOCK_SQUARED, FLAGGED, FLAGGED_CLOCK, Floats

DAILY_SWING = 0.2
"""How far above and below its mean a rate is expected to go in a day, until the reference shows otherwise."""
_MARGIN_SDS = 1.5
_MISFIT = 0.025
"""No real cycle is quite a sine."""


def explained_rise(before: Floats, after: Floats) -> Floats:
    """The most, as a share of the rate, that the hours of the two samples could explain.

    A sine is fitted to the reference by Bayesian least squares. Samples from the same hours get no allowance, and
    nor, nearly, does a service whose reference spans days without a cycle.
    """
    answers, flagged = np.maximum(before[..., ANSWERS], 1), before[..., FLAGGED]
    rate = (flagged + 0.5) / (answers + 1)
    hour = _point(before, CLOCK) / answers
    apart = _point(after, CLOCK) / np.maximum(after[..., ANSWERS], 1) - hour
    # The 2 x 2 precision of the sine's coefficients acts on a point z as `even * z + skew * conj(z)`.
    weight = answers * rate / (1 - rate) / 2
    even = 2 / DAILY_SWING**2 + weight * (1 - np.abs(hour) ** 2)
    skew = weight * (_point(before, CLOCK_SQUARED) / answers - hour**2)
    solved = (even * apart - skew * apart.conj()).conj() / (even**2 - np.abs(skew) ** 2)
    expected = (solved * (_point(before, FLAGGED_CLOCK) - flagged * hour)).real / (1 - rate)
    variance = (solved * apart).real + (_MISFIT * np.abs(apart)) ** 2
    return np.asarray(np.maximum(expected + _MARGIN_SDS * np.sqrt(np.abs(variance)), 0))


def _point(sums: Floats, column: int) -> NDArray[np.complex128]:
    return np.asarray(sums[..., column] + 1j * sums[..., column + 1])
