"""Means and their 95% intervals. Each value given must be one independent unit, such as a scenario's own mean.

NaN stands for a figure that is missing, and is left out.
"""

import math
from collections.abc import Iterable
from functools import cache
from statistics import NormalDist, fmean

from fipa_negotiation.capability.confidence import wilson

_UPPER = 0.975
_MOST_EXACT = 500  # From these degrees of freedom on, the expansion is right to 12 places.


def mean(values: Iterable[float]) -> float:
    return fmean(known) if (known := _known(values)) else math.nan


def mean_interval(units: Iterable[float]) -> tuple[float, float]:
    """Student's t. Fewer than two units give no interval."""
    if (count := len(known := _known(units))) < 2:
        return math.nan, math.nan
    middle = fmean(known)
    half = critical_t(count - 1) * math.dist(known, [middle] * count) / math.sqrt(count * (count - 1))
    return round(middle - half, 12), round(middle + half, 12)


def rate_interval(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's, which stays within 0 and 1 and keeps a width when every trial ends alike."""
    return wilson(successes, trials, _UPPER)


@cache
def critical_t(freedom: int) -> float:
    """SciPy's `stdtrit(freedom, 0.975)`, which is the only thing that a tournament would need SciPy for."""
    if freedom > _MOST_EXACT:  # The Cornish-Fisher expansion about the normal quantile.
        square = (z := NormalDist().inv_cdf(_UPPER)) ** 2
        terms = (
            1,
            (square + 1) / 4,
            (5 * square**2 + 16 * square + 3) / 96,
            (3 * square**3 + 19 * square**2 + 17 * square - 15) / 384,
            (79 * square**4 + 776 * square**3 + 1482 * square**2 - 1920 * square - 945) / 92160,
        )
        return z * sum(term / freedom**power for power, term in enumerate(terms))
    low, high = 0.0, math.pi / 2
    while low < (angle := (low + high) / 2) < high:
        low, high = (angle, high) if _share_within(angle, freedom) < 2 * _UPPER - 1 else (low, angle)
    return math.sqrt(freedom) * math.tan(angle)


def _share_within(angle: float, freedom: int) -> float:
    """The chance that |t| is below `sqrt(freedom) * tan(angle)`. For whole degrees of freedom it is a finite sum."""
    odd, cosine = freedom % 2, math.cos(angle)
    total, term = 0.0, cosine**odd
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if odd else math.sin(angle) * total


def _known(values: Iterable[float]) -> list[float]:
    return [float(value) for value in values if not math.isnan(value)]
