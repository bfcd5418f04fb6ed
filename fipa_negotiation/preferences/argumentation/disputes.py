"""What has been said against a party's position on one term, and the values that would answer it.

A term only ever moves on: an ordered one in the direction that was first asked for, and a choice away
from the values that were objected to. So two objectors cannot make a party go back and forth.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import Value
from fipa_negotiation.preferences.argumentation.resolutions import Resolution


@dataclass(slots=True)
class Dispute:
    rule: Resolution
    refused: dict[Value, int] = field(default_factory=dict)
    """Every value that has been objected to, numbered in the order of the first objection to each."""
    asked: Value | None = None
    """What the latest objector proposed instead, if anything."""
    open: Value | None = None
    """The value last objected to, until the party makes its next offer."""

    def hear(self, refused: Value, asked: Value | None) -> None:
        self.refused.setdefault(refused, len(self.refused))
        self.open, self.asked = refused, asked

    def answers(self, last: Value, wanted: Value, allowed: Range, worth: Callable[[Value], float]) -> Iterator[Value]:
        """The values to try in place of the strategy's `wanted`, the most generous first. `last` was offered last."""
        allowed &= self.rule.within
        if self.rule.term.ordered:
            return self._along(last, wanted, allowed)
        return self._among(last, wanted, allowed, worth)

    def _along(self, last: Value, wanted: Value, allowed: Range) -> Iterator[Value]:
        term, sign = self.rule.term, 1 if self.rule.direction == "higher" else -1

        def generosity(value: Value) -> int:
            return sign * round(term.position(value))

        grid: Sequence[int] = term.indexes_in(allowed)[::sign]
        if allowed.values is not None:
            grid = sorted((round(term.position(value)) for value in term.values_in(allowed)), reverse=sign < 0)

        def up_to(most: int) -> int:
            if isinstance(grid, range) and grid:  # It may be too long to have a length.
                return max(min(most, sign * grid[-1]) - sign * grid[0], -1)
            return bisect_right(grid, most, key=lambda index: sign * index) - 1

        held = place = up_to(generosity(last))
        if self.open is not None and (self.asked is not None or generosity(last) <= generosity(self.open)):
            place = max(up_to(generosity(last) + self.rule.steps), held + bool(grid[held + 1 :]))
            if self.asked is not None:
                place = max(min(place, up_to(generosity(self.asked))), held)
        while place >= 0 and sign * grid[place] > generosity(wanted):
            yield term.value_at(grid[place])
            place = (held + place) // 2 if place > held else -1

    def _among(self, last: Value, wanted: Value, allowed: Range, worth: Callable[[Value], float]) -> Iterator[Value]:
        if wanted == self.asked:
            return
        givable, refused = self.rule.term.values_in(allowed), self.refused
        if self.open is not None and last in refused:
            fresh = [value for value in givable if value not in refused]
            if self.asked in fresh:
                yield self.asked
            elif wanted in refused and (self.asked is None or self.rule.within.values):
                yield from sorted(fresh, key=worth, reverse=True)
        going_back = last not in refused or refused.get(wanted, len(refused)) < refused[last]
        if going_back and last != wanted and last in givable:
            yield last
