"""Draws a sweep's summary. The path with the most values runs across, and the other settings each get a row."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from fipa_negotiation.display.canvas import COLOURS, INK, canvas, short, tell_apart
from fipa_negotiation.display.cells import counted

_PANELS = {
    "utility": "Utility",
    "agreement_rate": "Agreement",
    "rounds": "Rounds",
    "pareto_distance": "Pareto distance",
    "value": "Value of the deals",
}
_MOST_PANELS, _MOST_ROWS, _MOST_TICKS = 4, 12, 12


def plot_sweep(name: str, paths: list[str], summary: pd.DataFrame) -> Figure:
    varied = sorted((path for path in paths if summary[path].nunique() > 1), key=lambda path: -summary[path].nunique())
    across, others = varied[0] if varied else None, varied[1:]
    groups: list[Any] = list(summary.groupby(others, sort=False)) if others else [((), summary)]
    shown = [measure for measure in _PANELS if summary[measure].notna().any()]
    panels = [measure for measure in shown if measure != "rounds" or summary["rounds"].max() > 1][:_MOST_PANELS]
    subtitle = f"Means over {counted(summary['runs'].iloc[0], 'seed')}, with 95% intervals"
    if len(groups) > _MOST_ROWS:
        groups, subtitle = groups[:_MOST_ROWS], f"{subtitle}. Only the first {_MOST_ROWS} of {len(groups)} rows fit"
    colours = {party: COLOURS[index % len(COLOURS)] for index, party in enumerate(summary["party"].unique())}
    with canvas(3.1 * len(panels) + 1.4, 2.7 * len(groups) + 0.6, short(name, 60), subtitle) as figure:
        grid = figure.subplots(len(groups), len(panels), sharex=True, sharey="col", squeeze=False)
        for row, (setting, group) in zip(grid, groups, strict=True):
            for axes, measure in zip(row, panels, strict=True):
                _panel(axes, group, across, measure, colours)
            heading = [f"{short(path, 26)} = {short(value, 26)}" for path, value in zip(others, setting, strict=True)]
            row[0].set_ylabel("\n".join(heading), weight="bold", size=9)
        for axes, measure in zip(grid[0], panels, strict=True):
            axes.set_title(_PANELS[measure])
        figure.supxlabel(short(across or "", 90), size=10)
        lines = {line.get_label(): line for axes in grid.flat for line in axes.lines if line.get_gid()}
        if lines:
            figure.legend(
                list(lines.values()), [short(line.get_gid(), 18) for line in lines.values()], loc="outside right center"
            )
    return figure


def _panel(axes: Axes, group: pd.DataFrame, across: str | None, measure: str, colours: dict[str, str]) -> None:
    values = list(group[across].unique()) if across else [""]
    numeric = across is not None and group[across].dtype.kind in "if"
    values = sorted(values) if numeric else values
    places = _lay_out(axes, values, numeric)
    known = group[group[measure].notna()]
    alike = (
        measure != "utility"
        and (known.groupby(across)[measure].nunique().max() if across else known[measure].nunique()) == 1
    )
    parties = list(known["party"].unique())[: 1 if alike else None]
    for index, party in enumerate(parties):
        own = known[known["party"] == party]
        own = own.set_index(across).reindex(values) if across else own
        mean, low, high = (own[measure + end].to_numpy() for end in ("", "_low", "_high"))
        colour, x = INK if alike else colours[party], places
        low = low if measure == "value" else np.maximum(low, 0)  # A t interval knows of no such bound.
        if numeric:
            axes.fill_between(x, low, high, color=colour, alpha=0.16, linewidth=0)
        else:
            x = places + 0.5 * ((index + 0.5) / len(parties) - 0.5)
            axes.vlines(x, low, high, color=colour, alpha=0.35, linewidth=4)
        style, gid = "o-" if numeric else "o", None if alike else party
        axes.plot(x, mean, style, color=colour, markersize=6, markeredgecolor="white", label=f"party {party}", gid=gid)
    tell_apart(axes.lines)
    axes.grid(axis="y")
    if measure == "agreement_rate":
        axes.set_ylim(-0.04, 1.04)
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def _lay_out(axes: Axes, values: list[Any], numeric: bool) -> Any:
    """Where each value stands on the horizontal axis."""
    names = [short(value, 22) for value in values]
    if not numeric:
        slant: Any = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"} if len("".join(names)) > 26 else {}
        axes.set_xticks(range(len(values)), names, **slant)
        axes.set_xlim(-0.5, len(values) - 0.5)
        return np.arange(len(values))
    places = np.array(values, dtype=float)
    logarithmic = places[0] > 0 and len(places) > 2 and _evenness(np.log(places)) > 1.5 * _evenness(places)
    if logarithmic:
        axes.set_xscale("log")
        axes.minorticks_off()
    if len(values) <= _MOST_TICKS and (logarithmic or _evenness(places) > 0.1):
        axes.set_xticks(places, names)
    elif logarithmic:
        axes.xaxis.set_major_formatter("{x:g}")
    return places


def _evenness(places: Any) -> float:
    """The smallest gap, as a share of the whole span."""
    return float(np.diff(places).min() / np.ptp(places)) if len(places) > 1 else 1.0
