"""A short list of values for each term, and searches over their combinations that never enumerate them.

Every combination lies in the space of the turn from which the menu was made.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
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
_Option = tuple[float, Value]
_FEWEST_STEPS, _MOST_STEPS = 8, 100
_LOSSES = itemgetter(0, 1)


class Menu:
    """An ordered term is cut into at most `steps` even steps, and keeps the bends of our own curve."""

    def __init__(self, turn: Turn, steps: int) -> None:
        self.space, self.names, self._preferences = turn.space, tuple(turn.ontology.terms), turn.preferences
        self.options: list[list[_Option]] = []
        """For each term, what each value adds to our utility, best first."""
        self._rungs: list[list[_Option]] = []
        best = turn.space.offer(turn.space.best)
        for name, term in turn.ontology.terms.items():
            column = [(self._gain(name, value), value) for value in _values(turn, term, best, steps)]
            self.options.append(sorted(column, key=itemgetter(0), reverse=True))
            self._rungs.append(
                sorted(_sloping(column, term) if term.ordered else column, key=itemgetter(0), reverse=True)
            )

    @classmethod
    def of(cls, turn: Turn, steps: int, earlier: Self | None) -> Self:
        """The earlier menu, unless a review or a renewed token has changed the space.

        The ordered terms share the `steps`, so that making a menu stays quick however many there are.
        """
        if earlier and earlier.space is turn.space:
            return earlier
        ordered = sum(term.ordered for term in turn.ontology.terms.values())
        return cls(turn, min(max(steps // max(ordered, 1), _FEWEST_STEPS), _MOST_STEPS))

    def terms(self, values: Values) -> Terms:
        return MappingProxyType(dict(zip(self.names, values, strict=True)))

    def descending(self) -> Iterator[tuple[float, Values]]:
        """Every combination once, with its utility, best first. An ordered term's flat stretch is one value."""
        options, first = self._rungs, 0
        cost, ranks = -sum(column[0][0] for column in options), (0,) * len(options)
        heap: list[tuple[float, tuple[int, ...], int]] = []
        while True:
            values = tuple([column[rank][1] for column, rank in zip(options, ranks, strict=True)])
            yield self._preferences.utility(self.terms(values)), values
            # Lowering no term before the one last lowered reaches each combination by one path only.
            for a in range(first, len(options)):
                if (rank := ranks[a]) + 1 < len(column := options[a]):
                    heapq.heappush(heap, (cost + column[rank][0] - column[rank + 1][0], ranks, a))
            if not heap:
                return
            cost, ranks, first = heapq.heappop(heap)
            ranks = (*ranks[:first], ranks[first] + 1, *ranks[first + 1 :])

    def frontier(
        self, theirs: Callable[[str, Value], float], floor: float, width: int, also: Sequence[Terms] = ()
    ) -> list[Values]:
        """About `width` combinations worth `floor` or more, which trade our utility best against the sum of `theirs`.

        Our best comes first. `also` are offers in the space, whose values join the menu's own.
        """
        room = sum(column[0][0] for column in self.options) - floor + 1e-9
        points: list[_Point] = [(0.0, 0.0, ())]
        for name, column in zip(self.names, self.options, strict=True):
            top, options = column[0][0], column + [(self._gain(name, terms[name]), terms[name]) for terms in also]
            choices = _undominated([(top - gain, -theirs(name, value), (value,)) for gain, value in options], 0.0)
            merged = [(a + x, b + y, v + w) for a, b, v in points for x, y, w in choices if a + x <= room]
            points = _undominated(merged, room / width if len(merged) > width else 0.0)
        return [values for _, _, values in points]

    def _gain(self, name: str, value: Value) -> float:
        score = self._preferences.scores.get(name)
        return self._preferences.weights[name] * score(value) if score else 0.0


def _sloping(column: list[_Option], term: Term) -> list[_Option]:
    """Without the values that gain the same as their neighbour toward the first, which is our best."""
    line = sorted(column, key=lambda option: term.position(option[1]))
    peak = line.index(column[0])
    sides = line[peak:], line[peak::-1]
    return [column[0], *(far for side in sides for near, far in pairwise(side) if far[0] != near[0])]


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
        listed = term.values_in(turn.bounds[term.name]) if term.name in turn.bounds else []
        wanted = listed or [term.value_at(index) for index in sorted(indexes)]
    return list(dict.fromkeys([best[term.name], *map(within, wanted)]))
