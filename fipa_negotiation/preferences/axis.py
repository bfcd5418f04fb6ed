"""One term of the outcome space: the values that a party may offer, and what each adds to its utility.

Values are addressed by index. Between two neighbouring knots the gain is linear, so a search looks
at knots only, however many values the term has.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import pairwise

from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Range, Value
from fipa_negotiation.preferences.utility import Curve, Preferences

TOLERANCE = 4.999e-13  # A shortfall that vanishes when a utility is rounded to 12 places.
Step = tuple[float, int, float]


class Axis(ABC):
    def __init__(self, term: Term, knots: Sequence[int]) -> None:
        self.term = term
        self._climbed: tuple[int, list[Step]] = -1, []
        self.knots: dict[int, float] = {}
        self.knots = {index: self.gain(index) for index in knots}
        self.best, self.worst = max(self.knots.values()), min(self.knots.values())

    @abstractmethod
    def gain(self, index: int) -> float: ...

    @abstractmethod
    def value(self, index: int) -> Value: ...

    @abstractmethod
    def nearest(self, value: Value) -> int:
        """The index closest to any value of the term."""

    @abstractmethod
    def distance(self, a: int, b: int) -> float:
        """How far apart two values are, as a share of the term's whole range."""

    @abstractmethod
    def closest(self, anchor: int, gain: float) -> int:
        """The index closest to `anchor` that gains at least this much."""

    def home(self) -> int:
        """Where to concede toward before the other side has named a value."""
        if self.best == self.worst and self.term.default is not None:
            return self.nearest(self.term.default)
        return min(self.knots, key=self.knots.__getitem__)

    def climb(self, anchor: int) -> list[Step]:
        """The steps from `anchor` up to the best value, steepest first, as (slope, index, added gain)."""
        if self._climbed[0] == anchor:
            return self._climbed[1]
        steps = []
        distance, gain, slope = 0.0, self.gain(anchor), math.inf
        while gain < self.best - TOLERANCE:
            steepest, index = max(
                ((g - gain) / max(self.distance(anchor, i) - distance, 1e-12), i)
                for i, g in self.knots.items()
                if g > gain + TOLERANCE
            )
            slope = min(slope, steepest)
            steps.append((slope, index, self.knots[index] - gain))
            distance, gain = self.distance(anchor, index), self.knots[index]
        self._climbed = anchor, steps
        return steps


class _Span(Axis):
    """A run of consecutive values of an ordered term."""

    def __init__(self, term: Term, indexes: range, curve: Curve | None, weight: float) -> None:
        self._first, self._last, self._curve, self._weight = indexes[0], indexes[-1], curve, weight
        bends = [side(x) for x in (curve.positions if curve else ()) for side in (math.floor, math.ceil)]
        super().__init__(term, sorted({self._first, self._last, *(i for i in bends if i in indexes)}))
        ends = (sorted(pair, key=self.gain) for pair in pairwise(self.knots))
        self._slopes = [(low, high, self.gain(low), self.gain(high)) for low, high in ends]

    def gain(self, index: int) -> float:
        if index in self.knots:
            return self.knots[index]
        return self._weight * self._curve.at(index) if self._curve else 0.0

    def value(self, index: int) -> Value:
        return self.term.value_at(index)

    def nearest(self, value: Value) -> int:
        return min(max(round(self.term.position(value)), self._first), self._last)

    def distance(self, a: int, b: int) -> float:
        return abs(a - b) / max(self.term.size - 1, 1)

    def closest(self, anchor: int, gain: float) -> int:
        gain -= TOLERANCE
        if self.gain(anchor) >= gain:
            return anchor
        found = anchor
        for low, high, low_gain, high_gain in self._slopes:
            if low_gain < gain <= high_gain:
                width = abs(high - low)
                steps = min(math.ceil((gain - low_gain) / (high_gain - low_gain) * width), width)
                index = low + steps if high > low else low - steps
                if found == anchor or abs(index - anchor) < abs(found - anchor):
                    found = index
        return found


class _List(Axis):
    """Listed values: a choice, a boolean, or any term that a bound or the request pins."""

    def __init__(self, term: Term, values: list[Value], score: Callable[[Value], float] | None, weight: float) -> None:
        self._values = values
        self._gains = [weight * score(value) if score else 0.0 for value in values]
        self._positions = [term.position(value) for value in values] if term.ordered else None
        super().__init__(term, range(len(values)))

    def gain(self, index: int) -> float:
        return self._gains[index]

    def value(self, index: int) -> Value:
        return self._values[index]

    def nearest(self, value: Value) -> int:
        if positions := self._positions:
            position = self.term.position(value)
            return min(self.knots, key=lambda index: abs(positions[index] - position))
        return self._values.index(value) if value in self._values else min(self.knots, key=self.gain)

    def distance(self, a: int, b: int) -> float:
        if self._positions:
            return abs(self._positions[a] - self._positions[b]) / max(self.term.size - 1, 1)
        return float(a != b)

    def closest(self, anchor: int, gain: float) -> int:
        if self._gains[anchor] >= gain - TOLERANCE:
            return anchor
        enough = (index for index, own in self.knots.items() if own >= gain - TOLERANCE)
        return min(enough, key=lambda index: (self.distance(anchor, index), self.gain(index)), default=anchor)


def make_axis(term: Term, allowed: Range, preferences: Preferences) -> Axis | None:
    """`None` if no value is allowed."""
    score, weight = preferences.scores.get(term.name), preferences.weights.get(term.name, 0.0)
    if term.ordered and allowed.values is None:
        indexes = term.indexes_in(allowed)
        return _Span(term, indexes, score if isinstance(score, Curve) else None, weight) if indexes else None
    values = term.values_in(allowed)
    if term.type == "text" and term.default is not None and allowed.values is None:
        values = [term.default]
    return _List(term, values, score, weight) if values else None
