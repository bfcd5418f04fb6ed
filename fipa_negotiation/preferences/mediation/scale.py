"""One term as a mediator sees it: the values that a text may take, each addressed by a whole number, its point."""

from bisect import bisect_left
from collections.abc import Sequence

from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Value

_BANDS = 8  # An ordered term is learned about in so many stretches, however many values it has.
_MOST = 2**50  # A finer grid is thinned, since a range may be too long to have a length.


class Scale:
    """A point is an index on the grid of an ordered term, or among the values of any other. Not for text."""

    def __init__(self, term: Term, allowed: Range) -> None:
        self.term, self.name, self.ordered = term, term.name, term.ordered
        self._points: dict[Value, int] = {value: index for index, value in enumerate(term.values)}
        self.points: Sequence[int]
        """Those that are allowed, in rising order."""
        if term.ordered and allowed.values is None:
            indexes = term.indexes_in(allowed)
            self.points = indexes[:: max(indexes.stop - indexes.start, 0) // _MOST + 1]
        else:
            self.points = sorted({self.point(value) for value in term.values_in(allowed)})
        self.first, self.last = (self.points[0], self.points[-1]) if self.points else (0, 0)
        self.span = max(self.last - self.first, 1)
        self.bands = min(self.span + 1, _BANDS) if term.ordered else len(term.values)

    def point(self, value: Value) -> int:
        if (known := self._points.get(value)) is None:
            known = self._points[value] = round(self.term.position(value))
        return known

    def value(self, point: int) -> Value:
        return self.term.value_at(point) if self.ordered else self.term.values[point]

    def band(self, point: int) -> int:
        if not self.ordered:
            return point
        return 0 if point < self.first else (min(point, self.last) - self.first) * self.bands // (self.span + 1)

    def allowed_near(self, point: float) -> int:
        return self.points[min(bisect_left(self.points, round(point)), len(self.points) - 1)]

    def home(self) -> int:
        """Where it stands before anybody has spoken."""
        if self.term.default is not None:
            return self.allowed_near(self.point(self.term.default))
        return self.points[len(self.points) // 2]
