"""The Pareto frontier of additive utilities, merged term by term.

A table holds what one term adds: a row for each value and a column for each party. If some values of the first terms
are beaten by others, they stay beaten whatever follows, so only the frontier so far is carried to the next term.

A merge that compares by cells of width w keeps, for each point that it drops, one that falls short by less than w for
every party. Adding the same later values to both keeps that gap, and the cap cannot widen it. So the error at the end
is below the sum of the widths, which is at most `epsilon`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fipa_negotiation.analysis.dominance import TOLERANCE, Floats, Integers, cells, ranks, undominated
from fipa_negotiation.errors import InputError

_NOISE = 1e-12  # The width of a cell in an exact merge.
_BATCH = 1 << 18  # How many sums are in memory at once.
_FEW = 2000  # A merge of so few sums is exact in any case, which saves the allowed error for those that need it.


@dataclass(frozen=True, slots=True)
class Capacity:
    points: int
    """The most that a frontier may have, at any step."""
    sums: int
    """The most that one merge may try: the points so far times the next term's values."""

    @classmethod
    def of(cls, parties: int) -> "Capacity":
        return cls(200_000, 50_000_000) if parties <= 2 else cls(50_000, 5_000_000)


@dataclass(frozen=True, eq=False)
class Frontier:
    points: Floats
    """Distinct utility vectors, one a row, from the first party's worst to its best."""
    choices: Integers
    """For each point, a row number in each table. Of outcomes that share a point, it is the earliest."""

    def __len__(self) -> int:
        return len(self.points)

    def only(self, rows: Integers) -> "Frontier":
        return Frontier(self.points[rows], self.choices[rows])

    def distance(self, utilities: Sequence[float]) -> float:
        """The Euclidean distance to the nearest point."""
        gaps = self._columns - np.array(utilities, float)[:, None]
        distance = float(np.einsum("ij,ij->j", gaps, gaps).min()) ** 0.5
        return distance if distance > TOLERANCE else 0.0

    def beating(self, utilities: Sequence[float]) -> Integers:
        """The rows that are better for some party and worse for none."""
        gains = self.points - np.array(utilities, float)
        return np.flatnonzero((gains >= -TOLERANCE).all(axis=1) & (gains > TOLERANCE).any(axis=1))

    @cached_property
    def _columns(self) -> Floats:
        return np.ascontiguousarray(self.points.T)


def too_large(cause: str) -> InputError:
    fix = "Approximate it with --epsilon, such as 0.01 or a larger one, or give long terms a coarser `step`."
    return InputError("frontier-too-large", cause, fix)


def pareto_frontier(tables: Sequence[Floats], epsilon: float = 0.0) -> Frontier:
    """Each table needs a row. A utility is a sum of one row from each, capped at 1."""
    parties = tables[0].shape[1]
    capacity, points, steps = Capacity.of(parties), np.zeros((1, parties)), []
    for done, table in enumerate(tables):
        values = _merge(np.zeros((1, parties)), table, _NOISE, Capacity(len(table), len(table)))[1]
        width = epsilon / (len(tables) - done) if len(points) * len(values) > _FEW else 0.0
        epsilon -= width
        points, sums = _merge(points, table[values], max(width, _NOISE), capacity)
        steps.append((sums // len(values), values[sums % len(values)]))
    points = np.minimum(points.round(12), 1.0)
    rows = undominated(ranks(points), len(points))
    rows = rows[np.lexsort(points[rows].T[::-1])]
    return Frontier(points[rows], _trace(steps, rows))


def _merge(points: Floats, table: Floats, width: float, capacity: Capacity) -> tuple[Floats, Integers]:
    """The sums that stay, and their numbers. Sum i * len(table) + j is that of point i and value j."""
    if len(points) * len(table) > capacity.sums:
        cause = f"the frontier needs {len(points):,} points combined with {len(table):,} values of one term"
        raise too_large(f"{cause}, and the limit is {capacity.sums:,} sums")
    kept, numbers = points[:0], np.empty(0, np.int64)
    batch = max(_BATCH // len(table), 1)
    for start in range(0, len(points), batch):
        sums = (points[start : start + batch, None] + table).reshape(-1, table.shape[1])
        kept = np.concatenate([kept, sums])
        numbers = np.concatenate([numbers, start * len(table) + np.arange(len(sums))])
        rows = undominated(cells(kept, width), capacity.points)
        if len(rows) > capacity.points:
            raise too_large(f"the frontier grows past the limit of {capacity.points:,} points")
        kept, numbers = kept[rows], numbers[rows]
    return kept, numbers


def _trace(steps: Sequence[tuple[Integers, Integers]], rows: Integers) -> Integers:
    """Follows points back through the merges, to the value that each took in each."""
    choices = np.empty((len(rows), len(steps)), np.int64)
    for term, (parents, values) in reversed(list(enumerate(steps))):
        choices[:, term], rows = values[rows], parents[rows]
    return choices
