"""Bargaining solutions. Each is a point of the frontier that gives every party its reservation value.

A gain is a utility less the reservation value. A solution is never a lottery, so several points may tie for it.
"""

from collections.abc import Callable, Sequence

import numpy as np

from fipa_negotiation.analysis.dominance import TOLERANCE, Floats, Integers
from fipa_negotiation.analysis.frontier import Frontier


def _nash(gains: Floats) -> Floats:
    """The logarithm of the product. If every product is zero, as many parties as possible gain, and they count."""
    gaining = (gains > 0).sum(axis=1)
    logarithms = np.log(np.where(gains > 0, gains, 1.0)).sum(axis=1)
    return np.where(gaining == gaining.max(), logarithms, -np.inf)


def _kalai_smorodinsky(gains: Floats) -> Floats:
    """The smallest share that a party gets of the most it could gain. One that cannot gain has all of that."""
    ideal = gains.max(axis=0)
    shares: Floats = np.divide(gains, ideal, out=np.ones_like(gains), where=ideal > 0)
    return _egalitarian(shares)


def _egalitarian(gains: Floats) -> Floats:
    return np.asarray(gains.min(axis=1))


def _utilitarian(gains: Floats) -> Floats:
    return np.asarray(gains.sum(axis=1))


CRITERIA: dict[str, Callable[[Floats], Floats]] = {
    "nash": _nash,
    "kalai_smorodinsky": _kalai_smorodinsky,
    "egalitarian": _egalitarian,
    "utilitarian": _utilitarian,
}
TITLES = {criterion: criterion.replace("_", "-").title() for criterion in CRITERIA}


def acceptable(frontier: Frontier, reservations: Sequence[float]) -> Frontier:
    """The part of a frontier that leaves no party below its reservation value."""
    return frontier.only(np.flatnonzero((frontier.points >= np.array(reservations) - TOLERANCE).all(axis=1)))


def solve(frontier: Frontier, reservations: Sequence[float], criterion: str) -> Frontier:
    """The points that tie for a solution; none if no point suits everyone.

    The first is the one to name: it has the highest smallest gain, and then the earliest values, term by term.
    """
    zone = acceptable(frontier, reservations)
    if not len(zone):
        return zone
    gains = zone.points - np.array(reservations)
    gains[gains <= TOLERANCE] = 0.0
    tied = _highest(CRITERIA[criterion](gains))
    fairest = np.isin(tied, tied[_highest(_egalitarian(gains[tied]))])
    return zone.only(tied[np.lexsort([*zone.choices[tied].T[::-1], ~fairest])])


def _highest(scores: Floats) -> Integers:
    return np.flatnonzero(scores >= scores.max() - TOLERANCE)
