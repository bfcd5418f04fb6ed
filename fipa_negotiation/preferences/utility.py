"""Weighted additive utility, from 0 to 1."""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, Self, TypeVar

from fipa_negotiation.errors import InputError, suggest
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Direction, Reason, Terms, Value
from fipa_negotiation.preferences.memo import Memo

T = TypeVar("T")

_WHOLE = 1.5 * 2**52  # A float of this size has no fraction.


def rounded(utility: float) -> float:
    """To 12 places, so that an offer exactly at a threshold is never a float's width below it."""
    return (utility * 1e12 + _WHOLE - _WHOLE) / 1e12  # Several times as quick as round().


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
        total = 0.0
        for name, gains in self._gains:
            total += gains[terms[name]]
        return rounded(total) if total < 1.0 else 1.0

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
        found, reasons = [], self._reasons
        for name, value in offer.items():
            if (counter is None or counter[name] != value) and name in reasons and (reason := reasons[name][value]):
                found.append(reason)
        return tuple(found)

    def __getstate__(self) -> dict[str, Any]:
        """Its fields, without the tables that are worked out from them."""
        return {one.name: getattr(self, one.name) for one in fields(self)}

    @cached_property
    def _axes(self) -> dict[Any, Any]:
        """Where `make_axis` keeps what it has made of these preferences."""
        return {}

    @cached_property
    def _gains(self) -> list[tuple[str, Mapping[Value, float]]]:
        return [(name, _table(score, partial(_gain, score, self.weights[name]))) for name, score in self.scores.items()]

    @cached_property
    def _reasons(self) -> dict[str, Mapping[Value, Reason | None]]:
        scored = ((name, score) for name, score in self.scores.items() if self.weights[name])
        return {name: _table(score, partial(_reason, score, name)) for name, score in scored}


def _table(score: Curve | Scores, work_out: Callable[[Value], T]) -> Mapping[Value, T]:
    return {value: work_out(value) for value in score.table} if isinstance(score, Scores) else Memo(work_out)


def _gain(score: Curve | Scores, weight: float, value: Value) -> float:
    return weight * score(value)


def _reason(score: Curve | Scores, name: str, value: Value) -> Reason | None:
    return Reason(name, direction) if (direction := score.better(value)) else None
