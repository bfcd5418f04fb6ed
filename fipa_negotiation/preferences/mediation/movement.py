"""Tells whether parties that bargain by themselves are getting anywhere.

Only a new low in the gap between their positions is movement. Offers that are shuffled, or that go
round in a circle, come back to a gap that has been seen before.
"""

from collections.abc import Sequence

from fipa_negotiation.preferences.mediation.estimate import Points
from fipa_negotiation.preferences.mediation.scale import Scale

_NOTICEABLE = 0.01


class Movement:
    def __init__(self, scales: Sequence[Scale], parties: Sequence[str]) -> None:
        self._scales, self._parties = scales, parties
        self._positions: dict[str, Points] = {}
        self._narrowest = float("inf")
        self.round = 0
        """The latest that ended in movement."""

    def note(self, party: str, position: Points | None, round_: int) -> None:
        """A party's position is the last offer that it made or accepted."""
        if position is not None:
            self._positions[party] = position
        complete = party == self._parties[-1] and len(self._positions) == len(self._parties)
        if complete and (gap := self._gap()) <= self._narrowest - _NOTICEABLE:
            self._narrowest, self.round = gap, round_

    def _gap(self) -> float:
        """From 0, where all stand for one offer, to 1, where they are as far apart as can be on every term."""
        total = 0.0
        for scale, points in zip(self._scales, zip(*self._positions.values(), strict=True), strict=True):
            if scale.ordered:
                total += (max(points) - min(points)) / scale.span
            else:
                total += (len(set(points)) - 1) / (min(len(points), len(scale.points)) - 1)
        return total / max(len(self._scales), 1)
