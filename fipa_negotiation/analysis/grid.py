"""The table of a term whose scores are linear between knots, without the values that cannot matter.

Where no two parties pull in opposite ways, an end of the stretch is as good for all as anything inside it.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fipa_negotiation.analysis.dominance import Floats
from fipa_negotiation.analysis.frontier import Capacity, too_large


def tabulate(name: str, knots: Sequence[int], scores: Floats, error: float = 0.0) -> tuple[list[int], Floats]:
    """Indexes on the term's grid, and a row for each. `scores` has a row for each knot, and the knots rise.

    For each value that is left out, one that is kept falls short by at most `error` for every party.
    """
    rises = np.diff(scores, axis=0)
    disputed = ((rises.max(axis=1) > 0) & (rises.min(axis=1) < 0)).tolist()
    steepest = np.abs(rises).max(axis=1).tolist()
    strides = [
        # A value left out is at most half a stride from one that is kept.
        max(int(min(2 * error / rise, 1) * (end - start)), 1) if contested else end - start
        for (start, end), contested, rise in zip(pairwise(knots), disputed, steepest, strict=True)
    ]
    counts = [-((start - end) // stride) for (start, end), stride in zip(pairwise(knots), strides, strict=True)]
    if (total := sum(counts) + 1) == len(knots):
        return list(knots), scores
    if total > (limit := Capacity.of(scores.shape[1]).points):
        raise too_large(f"the parties disagree over {total:,} values of {name}, and the limit is {limit:,}")
    indexes: list[int] = []
    rows = []
    for stretch, (start, end) in enumerate(pairwise(knots)):
        indexes += range(start, end, strides[stretch])
        shares = np.arange(counts[stretch]) * (strides[stretch] / (end - start))
        rows.append(scores[stretch] + shares[:, None] * rises[stretch])
    return [*indexes, knots[-1]], np.concatenate([*rows, scores[-1:]])
