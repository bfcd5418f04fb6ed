"""Draws an analysis."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fipa_negotiation.analysis.dominance import Floats
from fipa_negotiation.analysis.solutions import TITLES
from fipa_negotiation.display.canvas import BLUE, SLATE, Plot, mark_style, short, styled, tell_apart
from fipa_negotiation.display.cells import counted
from fipa_negotiation.lab.analyze import Analysis, Assessment

_SAMPLE = 5000  # How many outcomes are drawn, and the most points of a frontier that are.
_MOST_PANELLED = 5  # For more parties, the panels of all pairs would be too small to read.
_short = partial(short, limit=24)
_FAINT, _TINT = "#d5d9e0", "#e9f2fb"


def plot_analysis(analysis: Analysis, deal: Assessment | None = None) -> Figure:
    with styled():
        return _draw(analysis, deal)


def _draw(analysis: Analysis, deal: Assessment | None) -> Figure:
    count = len(analysis.parties)
    if count == 2:
        figure = Plot((8.8, 6.6), layout="constrained")
        _plane(figure.subplots(), analysis, deal, 0, 1, scale=1.0)
    elif count <= _MOST_PANELLED:
        figure = Plot((14, 6.8), layout="constrained")
        halves = figure.add_gridspec(1, 2, width_ratios=(6, 5), wspace=0.06)
        panels = halves[0].subgridspec(count - 1, count - 1)
        for across, up in combinations(range(count), 2):
            _plane(axes := figure.add_subplot(panels[up - 1, across]), analysis, deal, across, up, scale=1.9 / count)
            axes.label_outer()
        _profile(figure.add_subplot(halves[1]), analysis, deal)
    else:
        figure = Plot((min(5 + 0.9 * count, 30), 6), layout="constrained")
        _profile(figure.subplots(), analysis, deal)
    within = f", within {analysis.epsilon:g}" if analysis.epsilon else ""
    verdict = ", and no zone of agreement" if analysis.zone.empty else ""
    size = counted(len(analysis.frontier), "point")
    title = f"{analysis.name}: {size} on the Pareto frontier{within}{verdict}"
    figure.suptitle(title, fontsize=13, fontweight="bold")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside right center", labelspacing=1.5, handletextpad=1)
    return figure


def _plane(axes: Axes, analysis: Analysis, deal: Assessment | None, across: int, up: int, scale: float) -> None:
    """Two parties' utilities against each other."""

    def dots(points: Floats, colour: str, size: float, label: str) -> None:
        shown = points[:: len(points) // _SAMPLE + 1]
        size *= scale**0.5 * (1.5 if len(shown) < 60 else 1 if len(shown) < 600 else 0.7)
        axes.plot(shown[:, across], shown[:, up], "o", color=colour, ms=size, mew=0, label=label)

    first, second = analysis.parties[across], analysis.parties[up]
    x, y = analysis.reservations[first], analysis.reservations[second]
    axes.fill_between([x, 1.04], y, 1.04, color=_TINT, lw=0, label="Above the\nreservation values")
    axes.plot([x, x, 1.04], [1.04, y, y], color=BLUE, lw=0.7, ls=(0, (4, 3)))
    dots(analysis._whole.sample(_SAMPLE), _FAINT, 3, "Sample of outcomes")
    dots(analysis.frontier, SLATE, 4, "Pareto frontier")
    if not analysis.zone.empty:
        dots(analysis.zone.frontier, BLUE, 4.4, "Efficient in the\nzone of agreement")
    for utilities, style in _marks(analysis, deal, scale):
        axes.plot(utilities[across], utilities[up], ls="", **style)
    prefix = "Utility of " if scale == 1 else ""
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), xlabel=prefix + _short(first), ylabel=prefix + _short(second))
    axes.set_aspect("equal")
    if scale < 1:
        axes.set(xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))


def _profile(axes: Axes, analysis: Analysis, deal: Assessment | None) -> None:
    """A column for each party, and a line across them for each solution."""
    places, zone = np.arange(len(analysis.parties)), analysis.zone.frontier
    for points, width, colour, label in (
        (analysis.frontier, 0.1, _FAINT, "Range of the frontier"),
        (zone, 0.26, "#bfd8f2", "Efficient in the\nzone of agreement"),
    ):
        if len(points):
            axes.bar(places, np.ptp(points, axis=0), width, points.min(axis=0), color=colour, label=label)
    reservations = list(analysis.reservations.values())
    axes.hlines(reservations, places - 0.22, places + 0.22, color=BLUE, lw=1.2, ls="--", label="Reservation value")
    for utilities, style in _marks(analysis, deal, 0.8):
        axes.plot(places, utilities, lw=1.2, **style)
    tell_apart(axes.lines)
    crowded = len(places) * max(len(_short(name)) for name in analysis.parties) > 50
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if crowded else {}
    axes.set_xticks(places, map(_short, analysis.parties), **slant)
    axes.set(xlim=(-0.5, len(places) - 0.5), ylim=(-0.04, 1.04), ylabel="Utility")


def _marks(analysis: Analysis, deal: Assessment | None, scale: float) -> list[tuple[tuple[float, ...], dict[str, Any]]]:
    marks = [
        (solution.utilities, mark_style(criterion, scale) | {"label": TITLES[criterion]})
        for criterion, solution in analysis.solutions.items()
        if solution
    ]
    if deal:
        marks.append((deal.utilities, mark_style("deal", scale) | {"label": "This deal"}))
    return marks
