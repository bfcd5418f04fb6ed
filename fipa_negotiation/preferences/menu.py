"""A short list of values for each term, and searches over their combinations that never enumerate them.

Every combination lies in the space of the turn from which the menu was made.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from types import MappingProxyType
from typing import Self

from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.preferences.strategy import Turn
from fipa_negotiation.preferences.utility import Curve

Values = tuple[Value, ...]
"""An offer as its values, in the ontology's order of terms."""
_Point = tuple[float, float, Values]
_LOSSES = itemgetter(0, 1)


class Menu:
    """An ordered term is cut into at most `steps` even steps, and keeps the bends of our own curve."""

    def __init__(self, turn: Turn, steps: int) -> None:
        self.space, self.names = turn.space, tuple(turn.ontology.terms)
        best = turn.space.offer(turn.space.best)
        self.options: list[list[tuple[float, Value]]] = []
        """For each term, what each value adds to our utility, best first."""
        for name, term in turn.ontology.terms.items():
            score, weight = turn.preferences.scores.get(name), turn.preferences.weights.get(name, 0.0)
            gains = [(weight * score(value) if score else 0.0, value) for value in _values(turn, term, best, steps)]
            self.options.append(sorted(gains, key=lambda option: -option[0]))

    @classmethod
    def of(cls, turn: Turn, steps: int, earlier: Self | None) -> Self:
        """The earlier menu, unless a review or a renewed token has changed the space."""
        return earlier if earlier and earlier.space is turn.space else cls(turn, steps)

    def terms(self, values: Values) -> Terms:
        return MappingProxyType(dict(zip(self.names, values, strict=True)))

    def descending(self) -> Iterator[tuple[float, Values]]:
        """Every combination once, with its utility, best first."""
        options, first = self.options, 0
        cost, ranks = -sum(column[0][0] for column in options), (0,) * len(options)
        heap: list[tuple[float, tuple[int, ...], int]] = []
        while True:
            yield min(round(-cost, 12), 1.0), tuple(column[r][1] for column, r in zip(options, ranks, strict=True))
            # Lowering no term before the one last lowered reaches each combination by one path only.
            for a in range(first, len(options)):
                if (rank := ranks[a]) + 1 < len(column := options[a]):
                    heapq.heappush(heap, (cost + column[rank][0] - column[rank + 1][0], ranks, a))
            if not heap:
                return
            cost, ranks, first = heapq.heappop(heap)
            ranks = (*ranks[:first], ranks[first] + 1, *ranks[first + 1 :])

    def frontier(self, theirs: Callable[[str, Value], float], floor: float, width: int) -> list[Values]:
        """About `width` combinations worth `floor` or more, which trade our utility best against the sum of `theirs`.

        Our best comes first.
        """
        room = sum(column[0][0] for column in self.options) - floor + 1e-9
        points: list[_Point] = [(0.0, 0.0, ())]
        for name, column in zip(self.names, self.options, strict=True):
            top = column[0][0]
            choices = _undominated([(top - gain, -theirs(name, value), (value,)) for gain, value in column], 0.0)
            merged = [(a + x, b + y, v + w) for a, b, v in points for x, y, w in choices if a + x <= room]
            points = _undominated(merged, room / width if len(merged) > width else 0.0)
        return [values for _, _, values in points]


def _undominated(points: Sequence[_Point], gap: float) -> list[_Point]:
    """Of points that are two losses each, those that no other beats, with our own loss at least `gap` apart."""
    kept: list[_Point] = []
    least, due = math.inf, 0.0
    for point in sorted(points, key=_LOSSES):
        if point[1] < least:
            least = point[1]
            if point[0] >= due or len(kept) < 2:
                kept.append(point)
                due = point[0] + gap
            else:
                kept[-1] = point
    return kept


def _values(turn: Turn, term: Term, best: Terms, steps: int) -> list[Value]:
    def within(value: Value) -> Value:
        terms = {**best, term.name: value}
        return value if terms in turn.space else turn.space.offer(0.0, terms)[term.name]

    wanted: Sequence[Value] = term.values
    if term.ordered:
        low, high = (round(term.position(within(term.value_at(end)))) for end in (0, term.size - 1))
        count = max(min(steps, high - low), 1)
        indexes = {low + (high - low) * step // count for step in range(count + 1)}
        if isinstance(curve := turn.preferences.scores.get(term.name), Curve):
            indexes |= {round(bend) for bend in curve.positions if low < bend < high}
        wanted = [term.value_at(index) for index in sorted(indexes)]
    return list(dict.fromkeys([best[term.name], *map(within, wanted)]))
