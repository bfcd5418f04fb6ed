"""The offers that a party may make, searched term by term and never enumerated."""

from random import Random
from types import MappingProxyType

from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Range, Ranges, Terms
from fipa_negotiation.preferences.axis import TOLERANCE, make_axis
from fipa_negotiation.preferences.utility import Preferences

_ANY = Range()


class Space:
    """`best` and `worst` are the utilities that can be reached in it. `empty` means that it has no offer."""

    def __init__(self, ontology: Ontology, preferences: Preferences, ranges: Ranges) -> None:
        axes = [make_axis(term, ranges.get(name, _ANY), preferences) for name, term in ontology.terms.items()]
        self._axes = [axis for axis in axes if axis]
        self._ranges = ranges
        self.empty = len(self._axes) < len(axes)
        self.best = min(round(sum(axis.best for axis in self._axes), 12), 1.0)
        self.worst = min(round(sum(axis.worst for axis in self._axes), 12), 1.0)

    def __contains__(self, terms: Terms) -> bool:
        return all(terms[name] in allowed for name, allowed in self._ranges.items())

    def vary(self, terms: Terms, rng: Random) -> Terms:
        """The same terms with one or two changed at random, as another `near` for when offers stall."""
        free = [axis for axis in self._axes if len(axis.knots) > 1]
        changed = rng.sample(free, min(rng.randint(1, 2), len(free)))
        return {**terms, **{axis.term.name: axis.value(rng.choice(list(axis.knots))) for axis in changed}}

    def offer(self, utility: float, near: Terms | None = None) -> Terms:
        """An offer worth at least `utility`, or else the best there is, as close to `near` as is cheap.

        It starts from `near` and takes back first whatever gains the most for the smallest move. So
        the terms that matter least to us stay as the other side wants them.
        """
        if self.empty:
            raise ValueError("no offer lies within these bounds")
        axes = self._axes
        anchors, gains = [], []
        steps: list[tuple[float, int, int, int, float]] = []
        for a, axis in enumerate(axes):
            anchors.append(anchor := axis.nearest(near[axis.term.name]) if near else axis.home())
            gains.append(axis.gain(anchor))
            for slope, index, gain in axis.climb(anchor):
                steps.append((-slope, len(steps), a, index, gain))
        chosen, short, moved = anchors.copy(), utility - sum(gains), []
        for _, _, a, index, gain in sorted(steps):
            if short <= TOLERANCE:
                break
            chosen[a], short = index, short - gain
            moved.append(a)
        for a in reversed(moved) if short < 0 else ():
            # The last step overshoots. Hand the surplus back, cheapest term first.
            axis, before = axes[a], axes[a].gain(chosen[a])
            chosen[a] = axis.closest(anchors[a], before + short)
            short += before - axis.gain(chosen[a])
        return MappingProxyType({axis.term.name: axis.value(i) for axis, i in zip(axes, chosen, strict=True)})
