"""Which rows of a table no other row beats.

Rows are compared as integer keys, so that "at least as good" is exact and transitive. Of equal rows the first stays.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

TOLERANCE = 1e-9  # Utilities closer than this are equal.
_BLOCK = 512  # How many rows are held against the others at once, one bit for each.
_SLICE = 8192  # How many of the others, so that their bits stay in the processor's cache.


def ranks(points: Floats) -> Integers:
    """Keys that order each column as it is, and are equal only for values within the tolerance."""
    keys = np.empty(points.shape, np.int64)
    for party, column in enumerate(points.T):
        order = np.argsort(column)
        rising = column[order]
        apart = np.diff(rising, prepend=-np.inf) > TOLERANCE
        # A long run of close values is cut up, or else its two ends would count as equal.
        piece = (rising - np.maximum.accumulate(np.where(apart, rising, -np.inf))) // TOLERANCE
        keys[order, party] = np.cumsum(apart | (np.diff(piece, prepend=0) > 0))
    return keys


def cells(points: Floats, width: float) -> Integers:
    """Keys such that a row which is at least as good by them falls short by less than `width`."""
    # The offset keeps round numbers, and the float noise around them, away from the edge of a cell.
    return np.floor(points / width + 0.382).astype(np.int64)


def undominated(keys: Integers, limit: int) -> Integers:
    """The numbers of the rows that stay, in rising order. It may stop as soon as it has more than `limit`."""
    return np.sort(_sweep(keys) if keys.shape[1] == 2 else _sieve(keys, limit))


def _sweep(keys: Integers) -> Integers:
    """Going down the first column, a row stays if it sets a record in the second."""
    order = np.argsort(-keys[:, 0], kind="stable")
    second = keys[order, 1]
    records: Integers = order[np.append(True, second[1:] > np.maximum.accumulate(second)[:-1])]
    first = keys[records, 0]
    return records.compress(np.append(first[:-1] != first[1:], True))  # Of records level in the first, the last.


def _sieve(keys: Integers, limit: int) -> Integers:
    """Going down by sum, a row can be beaten only by an earlier one. So each block's survivors are final."""
    rest = np.argsort(-keys.sum(axis=1), kind="stable")
    found, count = [], 0
    while len(rest) and count <= limit:
        rows, rest = rest[:_BLOCK], rest[_BLOCK:]
        block = _Block(keys[rows])
        found.append(rows[~(block.at_least(keys[rows]) & block.earlier()).any(axis=1)])
        count += len(found[-1])
        slices = (rest[start : start + _SLICE] for start in range(0, len(rest), _SLICE))
        rest = np.concatenate([rest[:0], *(part[~block.at_least(keys[part]).any(axis=1)] for part in slices)])
    return np.concatenate(found)


class _Block:
    """A few rows, indexed so that one machine word compares 64 of them with another row."""

    def __init__(self, keys: Integers) -> None:
        rows = np.arange(len(keys))
        self._own = np.zeros((len(keys), -(-len(keys) // 64)), np.uint64)
        self._own[rows, rows // 64] = np.uint64(1) << (rows % 64).astype(np.uint64)
        orders = np.argsort(-keys.T, axis=1)
        self._columns = [(-keys[order, party], self._prefixes(order)) for party, order in enumerate(orders)]

    def at_least(self, keys: Integers) -> NDArray[np.uint64]:
        """For each row of `keys`, the set of our rows that are at least as good in every column."""
        sets = np.full((len(keys), self._own.shape[1]), ~np.uint64(0))
        for party, (negated, prefixes) in enumerate(self._columns):
            sets &= prefixes.take(np.searchsorted(negated, -keys[:, party], side="right"), axis=0)
        return sets

    def earlier(self) -> NDArray[np.uint64]:
        """For each of our rows, the set of those before it."""
        return self._prefixes(np.arange(len(self._own)))[:-1]

    def _prefixes(self, order: Integers) -> NDArray[np.uint64]:
        sets = np.zeros((len(order) + 1, self._own.shape[1]), np.uint64)
        np.bitwise_or.accumulate(self._own[order], axis=0, out=sets[1:])
        return sets
