"""How far some settings are from explaining some clues, and the settings that come closest.

A clue's error is in utility: how much it is on the wrong side of its mark. Errors count by their size and not by its
square, so that a few odd rulings cannot carry a fit.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fipa_negotiation.analysis.dominance import Floats
from fipa_negotiation.lab.calibration.evidence import Clue, Moment

GROUPS = ("weights", "reservation", "pace")
RULING = 3.0  # A ruling counts this many times as much as all of a negotiation's moves together.
_OVERSHOOT = 0.1  # An offer must often be worth more than the threshold, since values come in steps.
_MARGIN = 0.01  # What a reviewer turns down must be worse by this much, or making all offers equal would explain it.
_SMOOTH = 0.002  # Errors below this count by their square, so that the search has a slope everywhere.
_PULL = 0.002  # Toward the present settings, which so stay where the clues say nothing.
_LEAST_WEIGHT = 0.005
_PACES = {"beta": (0.005, 50.0), "patience": (0.001, 0.9999)}


@dataclass(frozen=True)
class Settings:
    weights: Floats
    reservation: float
    param: str | None
    pace: float
    """The value of `param`, which is `beta` or `patience`."""


class Clues:
    """Those of some negotiations, as arrays. A negotiation's error is the weighted sum of its clues' errors."""

    def __init__(self, negotiations: Sequence[Sequence[Clue]]) -> None:
        clues = [clue for negotiation in negotiations for clue in negotiation]
        zeros = (0.0,) * len(clues[0].scores)
        moments = [clue.mark if isinstance(clue.mark, Moment) else Moment(0, 0, zeros, zeros) for clue in clues]
        self.count = len(negotiations)
        self._owner = np.repeat(range(self.count), [len(negotiation) for negotiation in negotiations])
        self._scores = np.array([clue.scores for clue in clues])
        self._rival = np.array([clue.mark if isinstance(clue.mark, tuple) else zeros for clue in clues])
        self._worst, self._best = np.array([m.worst for m in moments]), np.array([m.best for m in moments])
        self._time, self._round = np.array([m.time for m in moments]), np.array([m.round for m in moments])
        self._timed = np.array([isinstance(clue.mark, Moment) for clue in clues])
        self._walking = np.array([clue.mark is None for clue in clues])
        relation, ruled = np.array([clue.relation for clue in clues]), np.array([clue.ruled for clue in clues])
        moves = np.bincount(self._owner, ~ruled)[self._owner]
        weight = np.where(ruled, RULING, 1 / np.maximum(moves, 1))
        self._if_short = weight * (relation != "below")
        self._if_over = weight * np.select([relation == "below", relation == "meets"], [1, _OVERSHOOT])
        self._margin = _MARGIN * (ruled & (relation == "below"))
        offered = self._scores[relation == "meets"]
        self.spread: Floats = (offered if len(offered) else self._scores).std(axis=0) + 0.001

    def errors(self, settings: Settings, smooth: float = 0.0) -> Floats:
        """One for each negotiation."""
        gap = np.minimum(self._scores @ settings.weights, 1) - self._marks(settings) + self._margin
        size = np.hypot(gap, smooth) - smooth
        return np.bincount(self._owner, size * np.where(gap < 0, self._if_short, self._if_over), self.count).astype(
            float
        )

    def _marks(self, settings: Settings) -> Floats:
        weights, reservation = settings.weights, settings.reservation
        best = np.minimum(self._best @ weights, 1)
        if settings.param == "patience":
            asked = reservation + (1 - reservation) * settings.pace**self._round
        else:
            floor = np.maximum(self._worst @ weights, reservation)
            asked = best - (best - floor) * self._time ** (1 / settings.pace)
        threshold = np.maximum(np.minimum(asked, best), reservation)
        return np.where(
            self._timed, threshold, np.where(self._walking, reservation, np.minimum(self._rival @ weights, 1))
        )


def shrinkage(clues: Clues, settings: Settings, present: Settings) -> float:
    """Errors are divided by this. Weight on a term that never moves would shrink them all, and explain nothing."""
    return min(float(clues.spread @ settings.weights / (clues.spread @ np.maximum(present.weights, 1e-9))), 1.0)


def fit(clues: Clues, present: Settings, held: Collection[str] = ()) -> Settings:
    """The search is over the logarithms of the weights and the pace, and over the reservation value.

    Those of `GROUPS` that are `held` stay as they are.
    """
    from scipy.optimize import minimize  # Not at the top, so that the base install can import `calibrate`.

    total, count = present.weights.sum(), len(present.weights)
    paces = np.log(_PACES[present.param]) if present.param else np.zeros(2)
    logs = np.log(np.maximum(present.weights / total, _LEAST_WEIGHT))
    home = np.array([*logs, present.reservation, np.clip(np.log(max(present.pace, 1e-9)), *paces)])

    def settings_at(point: Floats) -> Settings:
        shares = np.exp(point[:count])
        found = Settings(total * shares / shares.sum(), float(point[-2]), present.param, float(np.exp(point[-1])))
        return replace(found, **{group: getattr(present, group) for group in held})

    def cost(point: Floats) -> float:
        settings = settings_at(point)
        error = clues.errors(settings, _SMOOTH).sum() / shrinkage(clues, settings, present)
        return float(error + _PULL * np.square(point - home).sum()) / _SMOOTH / clues.count

    middle = np.log(0.9 if present.param == "patience" else 1.0)
    starts = home, np.array([*np.full(count, -np.log(count)), 0.5, middle])
    bounds = [*[(np.log(_LEAST_WEIGHT) - 2, 2)] * count, (0, 1), paces]
    found = (minimize(cost, start, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}) for start in starts)
    return settings_at(min(found, key=lambda result: result.fun).x)
