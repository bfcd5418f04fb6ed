"""Finds a mediator's next text, by looking at a bounded number of values of each term.

A party's strain is `exp(k * (loss - room))`. The text with the least total strain is on the estimated
Pareto frontier, and favours whoever is nearest to refusing, whatever its seat. Strain is a product
over terms, so the best value of one term can be found while the others stay as they are.
"""

from collections.abc import Collection, Mapping, Sequence
from math import exp, sqrt
from operator import getitem, mul, truediv
from random import Random

from fipa_negotiation.preferences.mediation.estimate import Estimate, Points
from fipa_negotiation.preferences.mediation.scale import Scale

_SHARPNESS = 8.0
_HOPEFUL, _WARY = -2.0, 0.5  # Standard deviations that are added to each loss, at the start and at the deadline.
_ORDERED_CAUTION = 0.7
_OPTIONS = 12
_WANDER = 0.2  # The share of its range by which a text to learn from typically moves an ordered term.
_REACHES = 0.5, 0.15, 0.04, 0.008
_CLOSING, _CLOSING_STARTS = 0.85, 6
Table = list[tuple[float, ...]]
"""For each option of a term, the factor by which it strains each party."""


def probe(scales: Sequence[Scale], estimates: Sequence[Estimate], number: int, rng: Random) -> Points:
    """A text that is put to learn from: each choice in turn, and a value within the widest doubt about a favourite."""
    text = []
    for index, scale in enumerate(scales):
        if not scale.ordered:
            text.append(scale.points[number % len(scale.points)])
            continue
        low, high = max((estimate.tastes[index].between for estimate in estimates), key=lambda b: (b[1] - b[0], b))
        text.append(scale.allowed_near(rng.triangular(low, high)) if high > low else rng.choice(scale.points))
    return tuple(text)


def revisit(scales: Sequence[Scale], text: Points, put: Mapping[tuple[int, int], int], rng: Random) -> Points:
    """A text to learn from: each choice at the value that was put longest ago. `put` has the round of each."""
    return tuple(
        scale.allowed_near(point + rng.gauss(0, _WANDER * scale.span))
        if scale.ordered
        else min(_options(scale, index, point, (), rng), key=lambda one: (put.get((index, one), -1), rng.random()))
        for index, (scale, point) in enumerate(zip(scales, text, strict=True))
    )


def draft(
    scales: Sequence[Scale],
    estimates: Sequence[Estimate],
    start: Points,
    time: float,
    rng: Random,
    dead: Collection[Points],
) -> Points:
    """While there is time, what is unknown gets the benefit of the doubt. A `dead` text is the last resort."""
    caution = _HOPEFUL + (_WARY - _HOPEFUL) * time**6
    options = [_options(scale, index, start[index], estimates, rng) for index, scale in enumerate(scales)]
    # Much hope about an ordered term would only send the text to one end of it, where there is nothing to learn.
    cautions = [_ORDERED_CAUTION * max(caution, -_WARY) if scale.ordered else caution for scale in scales]
    tables = [_table(index, points, estimates, cautions[index]) for index, points in enumerate(options)]
    base = [exp(-_SHARPNESS * estimate.room.mean) for estimate in estimates]
    found = [_descend(tables, base, [0] * len(tables))]
    for _ in range(_CLOSING_STARTS if time > _CLOSING else 0):
        found.append(_descend(tables, base, [int(rng.random() * len(table)) for table in tables]))
    _, chosen = min(found, key=lambda one: one[0])
    if (text := tuple(map(getitem, options, chosen))) not in dead:
        return text
    beside = ([*chosen[:i], other, *chosen[i + 1 :]] for i, table in enumerate(tables) for other in range(len(table)))
    ranked = sorted(beside, key=lambda one: sum(_strains(tables, base, one)))
    return next((other for one in ranked if (other := tuple(map(getitem, options, one))) not in dead), text)


def _options(scale: Scale, index: int, here: int, estimates: Sequence[Estimate], rng: Random) -> list[int]:
    """`here` comes first, so that a term which makes no difference stays where it is."""
    others: Sequence[int] = scale.points
    if len(others) > _OPTIONS:
        wanted = [one for estimate in estimates if (one := estimate.tastes[index].favourite) is not None]
        if scale.ordered:
            reach = scale.span * (1 + rng.random()) / 2
            wanted += [here + side * max(reach * share, 1) for share in _REACHES for side in (-1, 1)]
        else:
            wanted += rng.sample(others, _OPTIONS)
        others = sorted(set(map(scale.allowed_near, wanted)))
    return list(dict.fromkeys([here, *others]))


def _table(index: int, points: Sequence[int], estimates: Sequence[Estimate], caution: float) -> Table:
    columns = []
    for estimate in estimates:
        column = []
        for weight, deviation, shape in map(estimate.tastes[index].__getitem__, points):
            loss = shape * (weight.mean + deviation.mean + caution * sqrt(weight.variance + deviation.variance))
            column.append(exp(_SHARPNESS * loss) if loss > 0 else 1.0)
        columns.append(column)
    return list(zip(*columns, strict=True))


def _strains(tables: Sequence[Table], base: list[float], chosen: Sequence[int]) -> list[float]:
    for factors in map(getitem, tables, chosen):
        base = list(map(mul, base, factors))
    return base


def _descend(tables: Sequence[Table], base: list[float], chosen: list[int]) -> tuple[float, list[int]]:
    """Change one term at a time, until no change lowers the total strain."""
    strains, settled, index = _strains(tables, base, chosen), 0, 0
    while settled < len(tables):
        table = tables[index]
        rest = list(map(truediv, strains, table[chosen[index]]))
        totals = [sum(map(mul, rest, factors)) for factors in table]
        settled += 1
        if (least := min(totals)) < totals[chosen[index]] * (1 - 1e-9):
            chosen[index], settled = totals.index(least), 1
            strains = list(map(mul, rest, table[chosen[index]]))
        index = (index + 1) % len(tables)
    return sum(strains), chosen
