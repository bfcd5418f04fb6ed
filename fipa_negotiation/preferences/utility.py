"""Weighted additive utility, from 0 to 1."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from fipa_negotiation.errors import InputError, suggest
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Reason, Terms, Value


@dataclass(frozen=True, slots=True)
class Curve:
    """Scores along an ordered term: linear between points, and flat beyond the ends."""

    term: Term
    positions: tuple[float, ...]
    scores: tuple[float, ...]

    def __call__(self, value: Value) -> float:
        return self.at(self.term.position(value))

    def at(self, position: float) -> float:
        right = bisect_right(self.positions, position)
        if right in (0, len(self.positions)):
            return self.scores[-1 if right else 0]
        (x0, x1), (y0, y1) = self.positions[right - 1 : right + 1], self.scores[right - 1 : right + 1]
        return y0 + (y1 - y0) * (position - x0) / (x1 - x0)


@dataclass(frozen=True, slots=True)
class Scores:
    """A score for each value of a choice or a boolean."""

    table: Mapping[Value, float]

    def __call__(self, value: Value) -> float:
        return self.table[value]


@dataclass(frozen=True)
class Preferences:
    """One party's own view of offers. A term that it does not score makes no difference to it."""

    scores: Mapping[str, Curve | Scores] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)
    """They add up to 1."""
    reservation: float = 0.0
    """The utility of walking away."""
    contexts: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def utility(self, terms: Terms) -> float:
        # Rounded, so that an offer exactly at a threshold is never a float's width below it.
        return round(sum((self.weights[name] * score(terms[name]) for name, score in self.scores.items()), 0.0), 12)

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
            if score and self.weights[name] and disputed and (direction := _better(score, value)):
                reasons.append(Reason(name, direction))
        return tuple(reasons)


def _better(score: Curve | Scores, value: Value) -> Literal["lower", "higher", "different"] | None:
    if isinstance(score, Scores):
        return "different" if score(value) < max(score.table.values()) else None
    here = score.term.position(value)
    inside = (min(max(position, 0), score.term.size - 1) for position in score.positions)
    peak = max(inside, key=lambda position: (score.at(position), -abs(position - here)))
    if score.at(peak) <= score.at(here):
        return None
    return "lower" if peak < here else "higher"
