"""Means and rates with their 95% intervals, as the benchmarks print them."""

import statistics
from collections.abc import Sequence

from measuring import Figures

from fipa_negotiation.lab.intervals import mean_interval, rate_interval


def mean(values: Sequence[float]) -> Figures | None:
    return _estimate(statistics.fmean(values), mean_interval(values)) if len(values) > 1 else None


def rate(count: int, among: int) -> Figures | None:
    return _estimate(count / among, rate_interval(count, among)) if among else None


def spell(estimate: Figures | None) -> str:
    return "{:7.3f}  ({:.3f} to {:.3f})".format(estimate["mean"], *estimate["ci95"]) if estimate else "too few cases"


def _estimate(value: float, interval: Sequence[float]) -> Figures:
    return {"mean": round(value, 4), "ci95": [round(end, 4) for end in interval]}
