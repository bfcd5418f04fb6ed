"""Sums up rows, in the same way for a tournament, a sweep and a misrepresentation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Any

from fipa_negotiation.display.dataset import Row
from fipa_negotiation.lab.intervals import mean, mean_interval, rate_interval


def grouped(rows: Iterable[Row], *columns: str) -> dict[Any, list[Row]]:
    """In the order of first appearance. With several columns, a key is a tuple."""
    groups, key = defaultdict(list), itemgetter(*columns)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def estimates(runs: Sequence[Row], measures: Iterable[str]) -> Row:
    """The rate of agreement and each measure's mean, with `_low` and `_high`. The runs must be independent."""
    agreed = sum(run["agreed"] for run in runs)
    found = {"agreement_rate": (agreed / len(runs), *rate_interval(agreed, len(runs)))}
    for name in measures:
        values = [float(run[name]) for run in runs if run[name] is not None]
        found[name] = mean(values), *mean_interval(values)
    return {
        name + end: round(figure, 12)
        for name, figures in found.items()
        for end, figure in zip(("", "_low", "_high"), figures, strict=True)
    }


def count_forfeits(forfeits: Iterable[tuple[str, str]]) -> list[Row]:
    """From pairs of strategy and cause: each `strategy`, in order of name, with a `count` and the first `cause`."""
    lost: dict[str, Row] = {}
    for strategy, cause in forfeits:
        lost.setdefault(strategy, {"strategy": strategy, "count": 0, "cause": cause})["count"] += 1
    return [lost[strategy] for strategy in sorted(lost)]
