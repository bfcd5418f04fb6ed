"""What is believed about one party and one term: which value it likes best, and what any other costs it.

A value's loss is `shape * (weight + deviation)`. The shape follows from the objections alone: it is 0
at the favourite and, on an ordered term, grows with the distance from there. The weight, and a
deviation for each band, are learned.
"""

from dataclasses import dataclass

from fipa_negotiation.ontology.values import Direction
from fipa_negotiation.preferences.mediation.scale import Scale

# The prior's mean and spread of the weight, and the spread of a deviation, as shares of an average term's weight.
_ORDERED, _UNORDERED = (1.25, 0.6, 0.3), (0.6, 0.2, 0.6)
_NO_FAVOURITE, _INDIFFERENT = 0.4, 0.1
_OPENING = 0.05  # Up to this time, what a party lets pass is taken to be what it likes best.


@dataclass(slots=True)
class Belief:
    mean: float
    variance: float


Loss = tuple[Belief, Belief, float]
"""Weight, deviation and shape."""


class Taste(dict[int, Loss]):
    """The loss at each point, worked out when it is first asked for."""

    def __init__(self, scale: Scale, share: float) -> None:
        mean, spread, deviation = _ORDERED if scale.ordered else _UNORDERED
        self._scale, self._weight = scale, Belief(mean * share, (spread * share) ** 2)
        self._prior, self._deviations = (deviation * share) ** 2, dict[int, Belief]()
        self.favourite: float | None = None
        self.between = scale.first, scale.last
        """Where the favourite of an ordered term must lie."""
        self.objected: set[int] = set()
        self._passed: set[int] = set()
        self._care, self._opaque = 1.0, False

    def __missing__(self, point: int) -> Loss:
        if not self._scale.ordered:
            shape = float(point != self.favourite)
        elif (favourite := self.favourite) is None:
            shape = _NO_FAVOURITE
        else:
            shape = abs(point - favourite) / max(favourite - self._scale.first, self._scale.last - favourite)
        if (deviation := self._deviations.get(band := self._scale.band(point))) is None:
            deviation = self._deviations[band] = Belief(0.0, self._prior)
        loss = self[point] = self._weight, deviation, shape * self._care
        return loss

    def let_pass(self, point: int, time: float) -> None:
        if self._opaque and self.favourite is None:
            self._reshape(point, 1.0)
        if point in self._passed or self._opaque:
            return
        self._passed.add(point)
        opening = self.favourite is None and time <= _OPENING and point not in self.objected
        indifferent = len(self._passed) > 1 and not self.objected
        self._reshape(point if opening else self.favourite, _INDIFFERENT if indifferent else 1.0)

    def object_to(self, point: int, direction: Direction) -> None:
        self.objected.add(point)
        favourite, self._opaque = self.favourite, False
        if self._scale.ordered and direction != "different":
            low, high = self.between = self._narrowed(point, direction)
            if favourite is None or not low <= favourite <= high:
                # Most preferences are monotone, so an end stays the favourite until it is ruled out.
                favourite = high if high >= self._scale.last else low if low <= self._scale.first else (low + high) / 2
        elif favourite == point:
            favourite = None
        self._reshape(favourite, 1.0)

    def suspect(self) -> None:
        """After a rejection with no reasons, silence about a term no longer shows that the party is content."""
        if not self.objected and not self._opaque:
            self._opaque = True
            self._reshape(None, 1.0)

    def _narrowed(self, point: int, direction: Direction) -> tuple[int, int]:
        """An objection that contradicts earlier ones replaces them."""
        low, high = self.between
        if direction == "higher":
            return max(low, point + 1), high if point < high else max(self._scale.last, point + 1)
        return low if point > low else min(self._scale.first, point - 1), min(high, point - 1)

    def _reshape(self, favourite: float | None, care: float) -> None:
        if favourite != self.favourite or care != self._care:
            self.favourite, self._care = favourite, care
            self.clear()
