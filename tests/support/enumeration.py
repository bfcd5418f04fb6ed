"""Frontiers and solutions by looking at every outcome, in exact arithmetic where the scores are fractions."""

import math

import numpy as np


def efficient(vectors):
    """The distinct vectors that no other beats, in rising order."""
    kept = []
    for vector in sorted(set(vectors), reverse=True):
        if not any(all(a >= b for a, b in zip(other, vector, strict=True)) for other in kept):
            kept.append(vector)
    return kept[::-1]


def solution(outcomes, reservations, criterion):
    """`outcomes` maps each vector to its earliest outcome."""
    gains = {v: [u - r for u, r in zip(v, reservations, strict=True)] for v in efficient(outcomes)}
    gains = {vector: own for vector, own in gains.items() if min(own) >= 0}
    ideal = [max(column) for column in zip(*gains.values(), strict=True)]
    score = {
        "nash": lambda own: (sum(map(bool, own)), math.prod(filter(None, own))),
        "kalai_smorodinsky": lambda own: min(g / top if top else 1 for g, top in zip(own, ideal, strict=True)),
        "egalitarian": min,
        "utilitarian": sum,
    }[criterion]
    return max(sorted(gains, key=outcomes.get), key=lambda v: (score(gains[v]), min(gains[v])), default=None)


def shortfall(exact, approximate):
    """The most that any party must give up, to get from an exact point to the best approximate one."""
    return max((point - approximate).max(axis=1).min() for point in np.asarray(exact))
