"""A judge that never walks the most disputed term, such as a price in cents.

An outcome is a value of that term added to a point of the other terms' frontier, or else one such is as good for all.
Between two knots every utility is linear in that value. So for one point and one stretch, the values that give each
party some floor are a run, whose ends are found by division, and each criterion has one peak, found by bisection.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fipa_negotiation.analysis.dominance import Floats, Integers
from fipa_negotiation.analysis.frontier import Frontier, too_large
from fipa_negotiation.analysis.solutions import CRITERIA, solve
from fipa_negotiation.fairness.judge import Solution, Standing, capacity_for, coarser_steps
from fipa_negotiation.fairness.outcome_space import OutcomeSpace, score_knots
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range, Ranges, pinned
from fipa_negotiation.preferences.axis import Axis, make_axis
from fipa_negotiation.preferences.utility import Preferences

# A loss counts unless it is rounding. On a fine grid, one within the usual tolerance can buy another party a gain.
_ROUNDING = 2e-12
_FINEST = 10**11  # With more values, one step is lost in that rounding.

_Rises = Callable[[Floats, Floats], Floats]


class LongTermJudge(Standing):
    """Exact, and done in seconds at most. Else it raises `frontier-too-large`, as its methods may."""

    def __init__(self, ontology: Ontology, parties: Sequence[Preferences], ranges: Ranges) -> None:
        """`ranges` leave every term a value."""
        super().__init__(parties)
        self._capacity = capacity_for(len(parties))
        terms = [term for term in ontology.terms.values() if not term.free or term.name in ranges]
        axes = ([a for one in parties if (a := make_axis(t, ranges.get(t.name, Range()), one))] for t in terms)
        self._line = line = max(map(_Line, axes), key=lambda line: line.disputed)
        name = line.axis.term.name
        others = [replace(one, weights={**one.weights, name: 0.0}) for one in parties]
        with coarser_steps():
            if line.disputed > _FINEST:
                raise too_large(f"the parties disagree over more than the limit of {_FINEST:,} values of {name}")
            ranges = {**ranges, **pinned({name: line.axis.value(line.starts[0])})}
            self._rest = OutcomeSpace(ontology, others, ranges, 0.0, self._capacity)

    def dominating(self, utilities: Sequence[float]) -> Solution | None:
        """Of the outcomes that are better for some party and worse for none, that with the highest sum."""
        runs = self._runs(utilities)
        found = runs.at(runs.low, runs.high, *runs.peak(_sum_rises))
        return self._first(solve(found.only(found.beating(utilities)), [0.0] * len(utilities), "utilitarian"))

    def solutions(self) -> dict[str, Solution | None]:
        """Of outcomes that tie within the tolerance, it may name another than `Judge` does."""
        runs, floor = self._runs(self._reservations), np.array(self._reservations)
        if not len(runs.low):
            return dict.fromkeys(CRITERIA)
        ideal = runs.at(runs.low, runs.high).points.max(axis=0) - floor
        criteria: list[_Rises] = [
            _sum_rises,
            _product_rises,
            partial(_least_rises, np.ones_like(ideal)),
            partial(_least_rises, ideal),
        ]
        found = runs.at(runs.low, runs.high, *(steps for rises in criteria for steps in runs.peak(rises)))
        best = {criterion: self._first(solve(found, self._reservations, criterion)) for criterion in CRITERIA}
        # Where the worst-off party is indifferent, a peak is level, and not all of it is efficient.
        return {criterion: one and (self.dominating(one.utilities) or one) for criterion, one in best.items()}

    def _runs(self, least: Sequence[float]) -> "_Runs":
        line, points, floor = self._line, self._rest.frontier.points, np.array(least, float)
        parts, count = [], 0
        with coarser_steps():
            if len(points) * len(line.starts) > (limit := self._capacity.sums):
                raise too_large(f"judging takes more than the limit of {limit:,} sums")
            for stretch, (scores, slopes) in enumerate(zip(line.scores, line.slopes, strict=True)):
                short = floor - _ROUNDING - points - scores
                with np.errstate(over="ignore"):
                    even = short / np.where(slopes == 0, 1.0, slopes)
                low = np.ceil(even[:, slopes > 0].max(axis=1, initial=0.0))
                high = np.floor(even[:, slopes < 0].min(axis=1, initial=line.lengths[stretch]))
                rows = np.flatnonzero((low <= high) & (short[:, slopes == 0] <= 0).all(axis=1))
                if (count := count + len(rows)) > self._capacity.points:
                    raise too_large(f"judging takes more than the limit of {self._capacity.points:,} points")
                parts.append((rows, np.full(len(rows), stretch), low[rows], high[rows]))
        return _Runs(line, points, floor, *map(np.concatenate, zip(*parts, strict=True)))

    def _first(self, found: Frontier) -> Solution | None:
        if not len(found):
            return None
        (stretch, step, row), line = found.choices[0].tolist(), self._line
        value = line.axis.value(line.starts[int(stretch)] + int(step))
        terms = {**self._rest.terms(self._rest.frontier.choices[int(row)].tolist()), line.axis.term.name: value}
        return Solution(terms, self.utilities(terms))


class _Line:
    """One term as stretches. Each has its first index, its steps, and by party its first score and that of a step."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self.axis = axes[0]
        knots, scores = score_knots(axes)
        rises = np.diff(scores, axis=0, append=scores[-1:])
        contested = (rises.max(axis=1) > 0) & (rises.min(axis=1) < 0)
        lengths = np.array([end - start for start, end in zip(knots, [*knots[1:], knots[-1]], strict=True)], float)
        # Where nobody pulls against another, the knots are as good as anything between them.
        self.starts, self.scores, self.lengths = knots, scores, np.where(contested, lengths - 1, 0.0)
        self.slopes = rises / np.maximum(lengths, 1)[:, None]
        self.disputed = float(self.lengths.sum()) + len(knots)


class _Runs:
    """For each point and stretch that has any, the steps from `low` to `high` that give every party its floor."""

    def __init__(
        self, line: _Line, points: Floats, floor: Floats, rows: Integers, stretches: Integers, low: Floats, high: Floats
    ) -> None:
        self._floor, self._rows, self._stretches, self.low, self.high = floor, rows, stretches, low, high
        self._bases, self._slopes = points[rows] + line.scores[stretches], line.slopes[stretches]

    def at(self, *steps: Floats) -> Frontier:
        """The outcomes at these steps, efficient or not. A choice is a stretch, a step and a row of the frontier."""
        points = [np.minimum(self._bases + step[:, None] * self._slopes, 1.0).round(12) for step in steps]
        choices = [np.column_stack([self._stretches, step.astype(np.int64), self._rows]) for step in steps]
        return Frontier(np.concatenate(points), np.concatenate(choices))

    def peak(self, rises: _Rises) -> tuple[Floats, Floats]:
        """The steps either side of the peak of a concave criterion. `rises` has the sign of its slope."""

        def rising(runs: Integers, steps: Floats) -> NDArray[np.bool_]:
            # A party's numbers lie together in memory, which makes sums across parties several times as quick.
            bases, slopes = (np.asfortranarray(table.take(runs, axis=0)) for table in (self._bases, self._slopes))
            sums = bases + steps[:, None] * slopes
            return rises(np.minimum(sums, 1.0) - self._floor, slopes * (sums < 1)) > 0

        every = np.arange(len(self.low))
        high = np.where(rising(every, self.low), self.high, self.low)
        low = np.where(rising(every, high), high, self.low)
        while len(wide := np.flatnonzero(high - low > 1)):
            up = rising(wide, middle := np.floor((low[wide] + high[wide]) / 2))
            low[wide[up]], high[wide[~up]] = middle[up], middle[~up]
        return low, high


def _sum_rises(gains: Floats, slopes: Floats) -> Floats:
    return np.asarray(slopes.sum(axis=1))


def _product_rises(gains: Floats, slopes: Floats) -> Floats:
    return np.asarray((slopes / np.maximum(gains, _ROUNDING)).sum(axis=1))


def _least_rises(ideal: Floats, gains: Floats, slopes: Floats) -> Floats:
    shares = np.divide(gains, ideal, out=np.ones_like(gains), where=ideal > _ROUNDING)
    return np.take_along_axis(slopes, shares.argmin(axis=1)[:, None], axis=1)[:, 0]
