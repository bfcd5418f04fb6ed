"""Our terms and preferences as a NegMAS outcome space and utility function.

Every outcome is an offer within the given ranges, and has the utility that our preferences give that offer.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from negmas.outcomes import CategoricalIssue, make_issue, make_os
from negmas.preferences import LinearAdditiveUtilityFunction
from negmas.preferences.value_fun import TableFun

from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range, Ranges
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.preferences.utility import Curve, Preferences

Outcome = tuple[Any, ...]

# Most NegMAS negotiators list every outcome, and a price in cents would give them millions.
_FEWEST_LEVELS, _MOST_LEVELS, _ROOMY = 11, 201, 50_000


class _Capped(LinearAdditiveUtilityFunction):  # type: ignore[misc]
    """For imported weights that add up to more than 1."""

    def eval(self, offer: Outcome | None) -> float:
        return min(float(super().eval(offer)), 1.0)


class Outcomes:
    """An outcome is a tuple with one value for each term, in the ontology's order."""

    def __init__(self, ontology: Ontology, preferences: Preferences, ranges: Ranges | None = None) -> None:
        self._terms, self._preferences = list(ontology.terms.values()), preferences
        allowed = [_allowed(term, (ranges or {}).get(term.name, Range())) for term in self._terms]
        levels = _levels(allowed)
        self._values = [
            _thinned(term, some, preferences.scores.get(term.name), levels) if isinstance(some, range) else some
            for term, some in zip(self._terms, allowed, strict=True)
        ]
        self._theirs = [
            {value: _plain(term, value) for value in values}
            for term, values in zip(self._terms, self._values, strict=True)
        ]
        self._ours = [{plain: value for value, plain in table.items()} for table in self._theirs]
        self.count = math.prod(map(len, self._ours))

    def utility_function(self) -> Any:
        """A new one each time, since negotiators keep state in it. It knows no discount."""
        names = [term.name for term in self._terms]
        space = make_os([_issue(term, list(ours)) for term, ours in zip(self._terms, self._ours, strict=True)])
        tables = [
            {plain: self._score(name, value) for plain, value in ours.items()}
            for name, ours in zip(names, self._ours, strict=True)
        ]
        weights = [self._preferences.weights.get(name, 0.0) for name in names]
        best = sum(weight * max(table.values()) for weight, table in zip(weights, tables, strict=True))
        kind = _Capped if best > 1 + 1e-9 else LinearAdditiveUtilityFunction
        reservation = self._preferences.reservation
        return kind([TableFun(table) for table in tables], weights, outcome_space=space, reserved_value=reservation)

    def outcome(self, terms: Terms) -> Outcome:
        """The outcome that stands for any offer, even one with values that are not listed."""
        listed = zip(self._terms, self._values, self._theirs, strict=True)
        return tuple(
            theirs[value if (value := terms[term.name]) in theirs else self._stand_in(term, values, value)]
            for term, values, theirs in listed
        )

    def terms(self, outcome: Outcome) -> Terms:
        try:
            return {term.name: ours[plain] for term, ours, plain in zip(self._terms, self._ours, outcome, strict=True)}
        except (KeyError, TypeError, ValueError):
            raise InputError("bad-value", f"{outcome!r} is not in the negotiator's outcome space") from None

    def _score(self, name: str, value: Value) -> float:
        score = self._preferences.scores.get(name)
        return score(value) if score else 0.0

    def _stand_in(self, term: Term, values: list[Any], value: Value) -> Any:
        """The worse neighbour, so that an offer never looks better than it is."""
        if term.ordered:
            right = bisect_left(values, value)
            values = values[max(right - 1, 0) : right + 1]
        return min(values, key=lambda listed: self._score(term.name, listed))


def _allowed(term: Term, allowed: Range) -> range | list[Value]:
    """Indexes on the grid, or else values."""
    if term.ordered and allowed.values is None:
        return term.indexes_in(allowed)
    values: list[Any] = term.values_in(allowed)
    return sorted(values) if term.ordered else values


def _levels(allowed: Sequence[range | list[Value]]) -> int:
    """How many values of each ordered term there is room for."""

    def count(levels: int) -> int:
        return math.prod(min(_size(some), levels) if isinstance(some, range) else len(some) for some in allowed)

    return next((n for n in range(_MOST_LEVELS, _FEWEST_LEVELS, -1) if count(n) <= _ROOMY), _FEWEST_LEVELS)


def _size(indexes: range) -> int:
    return indexes.stop - indexes.start  # len() overflows on the finest grids.


def _thinned(term: Term, indexes: range, score: object, levels: int) -> list[Value]:
    """Evenly spaced values, with both ends and every bend of the curve. The best and the worst are among them."""
    kept = set(indexes[:levels])
    if _size(indexes) > levels:
        kept = {indexes.start + level * (_size(indexes) - 1) // (levels - 1) for level in range(levels)}
        bends = score.positions if isinstance(score, Curve) else ()
        kept |= {side(bend) for bend in bends for side in (math.floor, math.ceil) if side(bend) in indexes}
    return [term.value_at(index) for index in sorted(kept)]


def _issue(term: Term, values: list[Any]) -> Any:
    return make_issue(values, term.name) if term.ordered else CategoricalIssue(values, term.name)


def _plain(term: Term, value: Value) -> int | float:
    """Always a number: MiCRO draws from a set, and a set of strings has another order in each process."""
    if isinstance(value, str | tuple):
        return term.values.index(value) if term.values else 0
    if isinstance(value, date):
        return value.toordinal()
    return float(value) if isinstance(value, Decimal) else value
