"""One term of the outcome space: the values that a party may offer, and what each adds to its utility.

Values are addressed by index. Between two neighbouring knots the gain is linear, so a search looks
at knots only, however many values the term has.
"""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import pairwise

from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Value
from fipa_negotiation.preferences.memo import Memo
from fipa_negotiation.preferences.utility import Curve, Preferences

TOLERANCE = 4.999e-13  # A shortfall that vanishes when a utility is rounded to 12 places.
_KEPT = 256


class Ascent(ABC):
    """The way up one axis from an anchor, which is the value that the other side would like."""

    __slots__ = ("gain", "name", "steps", "value")

    def __init__(self, axis: "Axis", anchor: int) -> None:
        self.name, self.value, self.gain = axis.term.name, axis.value(anchor), axis.gain(anchor)
        self.steps = [(-slope, added, axis.knots[index], self) for slope, index, added in axis.climb(anchor)]
        """Steepest first, as (minus the slope, added gain, gain reached, this ascent)."""

    @abstractmethod
    def least(self, gain: float) -> tuple[Value, float, float]:
        """The value closest to the anchor that gains this much, its gain, and how much less would give the same."""


class Axis(ABC):
    def __init__(self, term: Term, knots: Sequence[int]) -> None:
        self.term = term
        self.knots: dict[int, float] = {}
        self.knots = {index: self.gain(index) for index in knots}
        self.best, self.worst = max(self.knots.values()), min(self.knots.values())
        self.ascents: Memo[Value | None, Ascent] = Memo(self._ascent_from, _KEPT)
        """From each value of the term, or from `home` for `None`."""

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
    def ascent(self, anchor: int) -> Ascent: ...

    def home(self) -> int:
        """Where to concede toward before the other side has named a value."""
        if self.best == self.worst and self.term.default is not None:
            return self.nearest(self.term.default)
        return min(self.knots, key=self.knots.__getitem__)

    def climb(self, anchor: int) -> list[tuple[float, int, float]]:
        """The steps from `anchor` up to the best value, steepest first, as (slope, index, added gain)."""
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
        return steps

    def _ascent_from(self, value: Value | None) -> Ascent:
        return self.ascent(self.home() if value is None else self.nearest(value))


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

    def ascent(self, anchor: int) -> Ascent:
        return _Ramp(self, anchor)

    def closest(self, anchor: int, gain: float) -> int:
        """The index closest to `anchor` that gains this much, which is more than the anchor does."""
        found = anchor
        for low, high, low_gain, high_gain in self._slopes:
            if low_gain < gain <= high_gain:
                width = abs(high - low)
                steps = min(math.ceil((gain - low_gain) / (high_gain - low_gain) * width), width)
                index = low + steps if high > low else low - steps
                if found == anchor or abs(index - anchor) < abs(found - anchor):
                    found = index
        return found


class _Ramp(Ascent):
    __slots__ = ("_anchor", "_axis")

    def __init__(self, axis: _Span, anchor: int) -> None:
        super().__init__(axis, anchor)
        self._axis, self._anchor = axis, anchor

    def least(self, gain: float) -> tuple[Value, float, float]:
        if self.gain >= gain:
            return self.value, self.gain, math.inf
        index = self._axis.closest(self._anchor, gain)
        return self._axis.term.value_at(index), self._axis.gain(index), 0.0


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

    def ascent(self, anchor: int) -> Ascent:
        return _Ladder(self, anchor)


class _Ladder(Ascent):
    """Its rungs are the values that gain more than every closer one."""

    __slots__ = ("_gains", "_values")

    def __init__(self, axis: _List, anchor: int) -> None:
        super().__init__(axis, anchor)
        self._values, self._gains = [self.value], [self.gain]
        for index, gain in sorted(axis.knots.items(), key=lambda knot: (axis.distance(anchor, knot[0]), knot[1])):
            if gain > self._gains[-1]:
                self._values.append(axis.value(index))
                self._gains.append(gain)

    def least(self, gain: float) -> tuple[Value, float, float]:
        gains = self._gains
        rung = bisect_left(gains, gain, 0, len(gains) - 1)
        return self._values[rung], gains[rung], gain - gains[rung - 1] if rung else math.inf


def make_axis(term: Term, allowed: Range, preferences: Preferences) -> Axis | None:
    """`None` if no value is allowed. An axis holds nothing of any conversation, so all of them share it."""
    kept, key = preferences._axes, (term, allowed)
    if (axis := kept.get(key)) is None:
        if len(kept) >= _KEPT + len(preferences.scores):
            kept.clear()
        axis = kept[key] = _new_axis(term, allowed, preferences)
    return axis


def _new_axis(term: Term, allowed: Range, preferences: Preferences) -> Axis | None:
    score, weight = preferences.scores.get(term.name), preferences.weights.get(term.name, 0.0)
    if term.ordered and allowed.values is None:
        indexes = term.indexes_in(allowed)
        return _Span(term, indexes, score if isinstance(score, Curve) else None, weight) if indexes else None
    values = term.values_in(allowed)
    return _List(term, values, score, weight) if values else None
