"""Weighted additive utility, from 0 to 1."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from fipa_negotiation.errors import InputError, suggest
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Direction, Reason, Terms, Value


@dataclass(frozen=True)
class Curve:
    """Scores along an ordered term: linear between points, and flat beyond the ends."""

    term: Term
    positions: tuple[float, ...]
    scores: tuple[float, ...]

    def __call__(self, value: Value) -> float:
        return self.at(self.term.position(value))

    def better(self, value: Value) -> Direction | None:
        """Which way the nearest peak lies."""
        here = self.term.position(value)
        peaks = self._peaks
        nearest = min(peaks, key=lambda peak: abs(peak - here)) if peaks[0] < here < peaks[-1] else peaks[0]
        if self.at(here) >= self._top:
            return None
        return "lower" if nearest < here else "higher"

    @cached_property
    def _peaks(self) -> list[float]:
        inside = [min(max(position, 0), self.term.size - 1) for position in self.positions]
        top = max(map(self.at, inside))
        return [position for position in inside if self.at(position) == top]

    @cached_property
    def _top(self) -> float:
        return self.at(self._peaks[0])

    def at(self, position: float) -> float:
        xs, ys = self.positions, self.scores
        right = bisect_right(xs, position)
        if right == 0 or right == len(xs):
            return ys[-1 if right else 0]
        left = right - 1
        return ys[left] + (ys[right] - ys[left]) * (position - xs[left]) / (xs[right] - xs[left])


@dataclass(frozen=True, slots=True)
class Scores:
    """A score for each value of a choice or a boolean."""

    table: Mapping[Value, float]

    def __call__(self, value: Value) -> float:
        return self.table[value]

    def better(self, value: Value) -> Direction | None:
        return "different" if self.table[value] < max(self.table.values()) else None


@dataclass(frozen=True)
class Preferences:
    """One party's own view of offers. A term that it does not score makes no difference to it."""

    scores: Mapping[str, Curve | Scores] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)
    """They add up to 1, unless they were imported as they stand. A utility is then capped at 1."""
    reservation: float = 0.0
    """The utility of walking away."""
    contexts: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    discount: float = 1.0
    """The share of any utility, that of walking away too, which is left at the deadline."""

    def utility(self, terms: Terms) -> float:
        # Rounded, so that an offer exactly at a threshold is never a float's width below it.
        total = 0.0
        for name, score in self.scores.items():
            total += self.weights[name] * score(terms[name])
        return min(round(total, 12), 1.0)

    def discounted(self, utility: float, time: float) -> float:
        return utility if self.discount == 1 else round(utility * float(self.discount**time), 12)

    def in_context(self, context: str | None) -> Self:
        if context is None:
            return self
        if context not in self.contexts:
            raise InputError("unknown-context", f"no context is called {context!r}", suggest(context, self.contexts))
        return replace(self, weights=self.contexts[context])

    def objections(self, offer: Terms, counter: Terms | None = None) -> tuple[Reason, ...]:
        """Why an offer falls short. Bounds play no part, and the order says nothing about weights."""
        reasons = []
        for name, value in offer.items():
            score = self.scores.get(name)
            disputed = counter is None or counter[name] != value
            if score and self.weights[name] and disputed and (direction := score.better(value)):
                reasons.append(Reason(name, direction))
        return tuple(reasons)
