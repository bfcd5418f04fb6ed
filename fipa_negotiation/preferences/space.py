"""The offers that a party may make, searched term by term and never enumerated."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import getitem, itemgetter
from random import Random
from types import MappingProxyType

from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range, Ranges, within
from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.preferences.axis import TOLERANCE, Ascent, make_axis
from fipa_negotiation.preferences.utility import Preferences, rounded

_ANY = Range()
_SLOPE = itemgetter(0)
_KEPT = 128
_MARGIN = 1e-9  # Far above float noise, so that an offer that is kept is the one that a search would find.
_Near = tuple[Value | None, ...]


class Space:
    """`best` and `worst` are the utilities that can be reached in it. `empty` means that it has no offer."""

    def __init__(self, ontology: Ontology, preferences: Preferences, ranges: Ranges) -> None:
        axes = [make_axis(term, ranges.get(name, _ANY), preferences) for name, term in ontology.terms.items()]
        self._axes = [axis for axis in axes if axis]
        self.ranges = ranges
        self.empty = len(self._axes) < len(axes)
        self.best = min(rounded(sum(axis.best for axis in self._axes)), 1.0)
        self.worst = min(rounded(sum(axis.worst for axis in self._axes)), 1.0)
        names = list(ontology.terms)
        self._values_of = itemgetter(*names, names[0])  # With one name alone, it would give no tuple.
        self._nowhere: _Near = (None,) * len(names)
        self._ascents: list[Mapping[Value | None, Ascent]] = [axis.ascents for axis in self._axes]
        self._found: dict[_Near, tuple[float, float, Terms]] = {}
        """The last offer near each of some terms, with the least and the most utility that lead to it."""

    def __contains__(self, terms: Terms) -> bool:
        return within(terms, self.ranges)

    def vary(self, terms: Terms, rng: Random) -> Terms:
        """The same terms with one or two changed at random, as another `near` for when offers stall."""
        varied, free = terms.copy() if type(terms) is MappingProxyType else dict(terms), self._free
        for _ in range(1 + (rng.random() < 0.5) if free else 0):
            name, values = free[int(rng.random() * len(free))]
            varied[name] = values[int(rng.random() * len(values))]
        return varied

    def offer(self, utility: float, near: Terms | None = None) -> Terms:
        """An offer worth at least `utility`, or else the best there is, as close to `near` as is cheap.

        It starts from `near` and takes back first whatever gains the most for the smallest move. So
        the terms that matter least to us stay as the other side wants them.
        """
        values = self._values_of(near) if near else self._nowhere
        if (found := self._found.get(values)) and found[0] <= utility <= found[1]:
            return found[2]
        if self.empty:
            raise ValueError("no offer lies within these bounds")
        if len(self._found) >= _KEPT:
            self._found.clear()
        terms, slack = self._search(utility, values)
        self._found[values] = utility - slack + _MARGIN if slack > _MARGIN else utility, utility, terms
        return terms

    def _search(self, utility: float, near: _Near) -> tuple[Terms, float]:
        """The offer, and how much less could be asked without a change in it."""
        terms, steps, short = {}, [], utility
        for ascent in map(getitem, self._ascents, near):
            terms[ascent.name] = ascent.value
            steps += ascent.steps
            short -= ascent.gain
        steps.sort(key=_SLOPE)
        moved: dict[Ascent, float] = {}
        slack = 1.0
        for _, added, reached, ascent in steps:
            if short <= TOLERANCE:
                break
            slack, short = short, short - added
            moved.pop(ascent, None)
            moved[ascent] = reached
        if not short < 0:
            slack, short = min(slack, short), 0.0
        for ascent, reached in reversed(moved.items()):
            # The last step overshoots. Hand the surplus back, cheapest term first.
            terms[ascent.name], gain, room = ascent.least(reached + short - TOLERANCE)
            short += reached - gain
            if room < slack:
                slack = room
        return MappingProxyType(terms), slack

    @cached_property
    def _free(self) -> list[tuple[str, Sequence[Value]]]:
        return [(axis.term.name, [*map(axis.value, axis.knots)]) for axis in self._axes if len(axis.knots) > 1]
