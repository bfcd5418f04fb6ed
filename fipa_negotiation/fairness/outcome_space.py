"""An ontology's terms as tables of scores, and the way back from a row of each to the terms of a deal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fipa_negotiation.analysis.dominance import Floats
from fipa_negotiation.analysis.frontier import Capacity, Frontier, pareto_frontier, too_large
from fipa_negotiation.analysis.grid import tabulate
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range, Ranges
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.preferences.axis import Axis, make_axis
from fipa_negotiation.preferences.utility import Preferences

_LONG = 1000  # An ordered term with more values is thinned, where an error is allowed.


@dataclass(frozen=True, eq=False)
class _Table:
    axis: Axis
    indexes: Sequence[int]
    """Where on the axis each row lies."""
    scores: Floats

    def draw(self, count: int, chance: np.random.Generator) -> Floats:
        """The scores of values drawn from the whole axis. Between two rows they are linear."""
        places = np.array(self.indexes, float)
        drawn = np.floor(chance.uniform(places[0], places[-1] + 1, count))
        return np.column_stack([np.interp(drawn, places, column) for column in self.scores.T])


class OutcomeSpace:
    """The outcomes within some ranges. `blocked` names the terms that have no value there, and leave it empty.

    A `capacity` replaces the usual one, and its points then also bound the values of all terms together.
    """

    def __init__(
        self,
        ontology: Ontology,
        parties: Sequence[Preferences],
        ranges: Ranges,
        epsilon: float,
        capacity: Capacity | None = None,
    ) -> None:
        # A free term has no values to choose from, and nobody scores it.
        terms = [t for t in ontology.terms.values() if not t.free or t.name in ranges or t.default is not None]
        allowed = {term: ranges.get(term.name, Range()) for term in terms}
        axes = {term: [axis for one in parties if (axis := make_axis(term, allowed[term], one))] for term in terms}
        self.blocked = tuple(term.name for term in terms if not axes[term])
        self.size = math.prod(_count(term, allowed[term]) for term in terms)
        self._tables: dict[str, _Table] = {}
        if self.blocked:
            self.frontier = Frontier(np.empty((0, len(parties))), np.empty((0, 0), np.int32))
            return
        # Half of the allowed error goes to thinning the long terms, and the rest to the merges.
        long = [term for term in terms if term.ordered and _count(term, allowed[term]) > _LONG]
        error = epsilon / 2 / max(len(long), 1)
        for term in terms:
            self._tables[term.name] = _tabulate(axes[term], error if term in long else 0.0)
            if capacity and sum(len(table.indexes) for table in self._tables.values()) > capacity.points:
                raise too_large(f"the parties disagree over more than the limit of {capacity.points:,} values")
        tables = [table.scores for table in self._tables.values()]
        self.frontier = pareto_frontier(tables, epsilon - error * len(long), capacity)

    def best(self) -> list[float]:
        """Each party's highest utility. A peak lies at a knot, so thinning never loses it."""
        peaks = np.sum([table.scores.max(axis=0) for table in self._tables.values()], axis=0)
        return [min(round(peak, 12), 1.0) for peak in peaks.tolist()]

    def sample(self, count: int) -> Floats:
        """The distinct utility vectors of so many outcomes drawn at random, and the same ones each time."""
        chance = np.random.default_rng(0)
        sums = np.sum([table.draw(count, chance) for table in self._tables.values()], axis=0)
        return np.unique(np.minimum(sums.round(12), 1.0), axis=0)

    def terms(self, choice: Sequence[int]) -> Terms:
        tables = zip(self._tables.items(), choice, strict=True)
        return {name: table.axis.value(table.indexes[row]) for (name, table), row in tables}

    def spread(self, frontier: Frontier) -> dict[str, Range]:
        """What each term takes on some points: the lowest and highest value, or the list of an unordered one."""
        spread = {}
        for (name, table), column in zip(self._tables.items(), frontier.choices.T, strict=True):
            if len(rows := np.flatnonzero(np.bincount(column)).tolist()):
                values: list[Value] = [table.axis.value(table.indexes[row]) for row in rows]
                spread[name] = Range(min(values), max(values)) if table.axis.term.ordered else Range(values=(*values,))
        return spread


def _count(term: Term, allowed: Range) -> int:
    if allowed.values is not None:
        return len(term.values_in(allowed))
    if not term.ordered:
        return term.size or 1  # A free term stands at its default.
    indexes = term.indexes_in(allowed)
    return max(indexes.stop - indexes.start, 0)  # len() overflows on the longest grids.


def score_knots(axes: Sequence[Axis]) -> tuple[list[int], Floats]:
    """`axes` are one term as each party scores it. Gives where any of them bends, and each party's score there."""
    if all(axis.best == axis.worst for axis in axes):
        knots = [axes[0].home()]  # It makes no difference to anyone, so it stays at its default.
    else:
        knots = sorted({knot for axis in axes for knot in axis.knots})
    return knots, np.array([[axis.gain(knot) for axis in axes] for knot in knots])


def _tabulate(axes: Sequence[Axis], error: float) -> _Table:
    return _Table(axes[0], *tabulate(axes[0].term.name, *score_knots(axes), error))
