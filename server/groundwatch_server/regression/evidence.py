"""The two-sample test. Every function takes sums before and after, and broadcasts over leading axes."""

import math

import numpy as np

from groundwatch.checks import Check
from groundwatch_server.regression.daily_cycle import explained_rise
from groundwatch_server.regression.sums import (
    ANSWERS,
    CHECKED,
    FLAGGED,
    PROBABILITY,
    SIGNALS,
    SQUARES,
    Floats,
    Mask,
)

FALSE_ALARM_RATE = 0.02
ALERT = math.log(len(SIGNALS) / FALSE_ALARM_RATE)
"""Ville's inequality bounds the chance of ever reaching this; the signals share the rate equally."""

MIN_BEFORE = 30
MIN_AFTER = 20
MIN_RISE = 1.15
"""Rates wander a little. A smaller rise is never worth a page, however certain."""

_ODDS_RATIOS = np.array([1.5, 2.2, 4.0, 12.0])
_PRIOR = np.array([0.3, 0.45, 0.2, 0.05])
_BEYOND_DAILY_SWING_Z = 2.6
_MIN_DISPERSION = 0.2
_GROWS_WITH_LENGTH = np.isin(SIGNALS, [Check.UNSUPPORTED_CLAIM, Check.UNCITED_KEY_CLAIM, Check.WRONG_CITATION])
_TINY = 1e-9


def share(sums: Floats, field: int = FLAGGED) -> Floats:
    return sums[..., field] / np.maximum(sums[..., ANSWERS], _TINY)


def z_score(before: Floats, after: Floats) -> Floats:
    """The usual two-proportion statistic of the flagged share: a cheap screen, never grounds for an alert."""
    n0, k0, n1, k1 = before[..., ANSWERS], before[..., FLAGGED], after[..., ANSWERS], after[..., FLAGGED]
    n, k = n0 + n1, k0 + k1
    return (k1 * n0 - k0 * n1) * np.sqrt(n / (n0 * n1 * k * (n - k) + _TINY))


def log_evidence(
    before: Floats, after: Floats, *, tolerance: Floats | float = 1.0, allow_for_length: bool = True
) -> Floats:
    """The log of the test martingale against "the odds of failure rose by `tolerance` at most".

    It is the mean of two: one on the judge's yes or no, one on its probabilities.
    """
    null = tolerance * (_odds_from_length(before, after) if allow_for_length else np.ones(len(SIGNALS)))
    flags = _log_bayes_factor(before, after, FLAGGED, np.ones(len(SIGNALS)), null)
    probabilities = _log_bayes_factor(before, after, PROBABILITY, _dispersion(before + after), null)
    return np.asarray(np.logaddexp(flags, probabilities) - math.log(2))


def matters(before: Floats, after: Floats) -> Mask:
    """Whether the rise is large enough, and more than the hours of the two samples could explain.

    This only ever holds an alert back, so the bound on false alarms stands.
    """
    n0, n1 = before[..., ANSWERS], after[..., ANSWERS]
    both = before + after
    swing = explained_rise(before, after) * (share(before) + share(after)) / 2
    spread = (n0 + n1) / np.maximum(n0 * n1, _TINY)

    def beyond_swing(field: int, dispersion: Floats | float) -> Mask:
        mean = share(both, field)
        error = np.sqrt(np.maximum(dispersion * mean * (1 - mean) * spread, 0))
        return share(after, field) - share(before, field) - swing > _BEYOND_DAILY_SWING_Z * error

    return (
        (n0 >= MIN_BEFORE)
        & (n1 >= MIN_AFTER)
        & (share(after) > MIN_RISE * share(before))
        & (z_score(before, after) > 2)
        & (beyond_swing(FLAGGED, 1.0) | beyond_swing(PROBABILITY, _dispersion(both)))
    )


def grounds(before: Floats, after: Floats, *, open_ended: bool = False) -> Floats:
    """The log evidence where the rise matters, and 0 elsewhere.

    A search with no end meets every wander and every peak hour sooner or later, so its null hypothesis allows for them.
    """
    tolerance = MIN_RISE * (1 + explained_rise(before, after)) if open_ended else 1.0
    return np.where(matters(before, after), log_evidence(before, after, tolerance=tolerance), 0.0)


def _log_bayes_factor(before: Floats, after: Floats, field: int, dispersion: Floats, null: Floats) -> Floats:
    """The unknown old rate is integrated out under Jeffreys' prior, by Laplace's method on the log odds."""
    n0, k0 = (before[..., ANSWERS] / dispersion + 1)[..., None], (before[..., field] / dispersion + 0.5)[..., None]
    n1, k1 = (after[..., ANSWERS] / dispersion)[..., None], (after[..., field] / dispersion)[..., None]
    # A probability moves less than the failures that it estimates, and by about the dispersion.
    ratio = null[..., None] * np.r_[1.0, _ODDS_RATIOS] ** dispersion[..., None]
    # At the likeliest old odds the expected failures of both samples equal those seen, which is a quadratic.
    k = k0 + k1
    a, b = ratio * (n0 + n1 - k), n0 - k + ratio * (n1 - k)
    old = 2 * k / (b + np.sqrt(b * b + 4 * a * k))
    new = old * ratio
    information = n0 * old / (1 + old) ** 2 + n1 * new / (1 + new) ** 2
    marginal = k0 * np.log(old) - n0 * np.log1p(old) + k1 * np.log(new) - n1 * np.log1p(new) - np.log(information) / 2
    return np.asarray(np.logaddexp.reduce(marginal[..., 1:] - marginal[..., :1] + np.log(_PRIOR), axis=-1))


def _dispersion(sums: Floats) -> Floats:
    """The variance of the probabilities over that of a yes or no with the same mean: the source of their power.

    One sure failure and one sure pass are added, so that a sample that happens to hold neither can't look precise.
    """
    n = sums[..., ANSWERS] + 2
    mean = (sums[..., PROBABILITY] + 1) / n
    variance = (sums[..., SQUARES] + 1) / n - mean**2
    return np.clip(variance / (mean * (1 - mean)), _MIN_DISPERSION, 1.0)


def _odds_from_length(before: Floats, after: Floats) -> Floats:
    """The rise in an answer's odds of failing that more claims alone would bring, at the old rate per claim."""
    growth = np.minimum(share(after, CHECKED) / np.maximum(share(before, CHECKED), _TINY), 10.0)
    growth = np.where(_GROWS_WITH_LENGTH & (growth > 1.1), growth, 1.0)
    passing = 1 - (before[..., FLAGGED] + 0.5) / (before[..., ANSWERS] + 1)
    return np.asarray(np.minimum((passing**-growth - 1) / (1 / passing - 1), 1e4))
