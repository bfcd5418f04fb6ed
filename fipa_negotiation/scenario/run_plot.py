"""Draws a run: what its offers were worth, where they lie against the frontier, and each term's offers by round."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from fipa_negotiation.display.canvas import COLOURS, FAINT, SLATE, canvas, mark_style, short, tell_apart
from fipa_negotiation.display.cells import counted
from fipa_negotiation.views.models.auction import BidView
from fipa_negotiation.views.models.negotiation import FrontierView, NegotiationView
from fipa_negotiation.views.models.thread import TermView

Panel = Callable[[Axes], None]
_MOST_TERMS, _MOST_BIDS, _MOST_NAMED, _MOST_DOTTED = 9, 20, 12, 60


def plot_run(view: NegotiationView) -> Figure:
    moved = [term for term in view.terms if _values(term)]
    moved = [term for term in moved if len(_values(term)) > 1] or moved[:1]
    bundles = [bid for bid in view.auction.bids if bid.bundle and bid.price] if view.auction else []
    top: list[Panel] = [partial(_bundles, view, bundles)] if bundles else []
    if any(step.sender in step.utilities for step in view.steps if step.category == "offer"):
        top.append(partial(_concessions, view))
    if view.frontier:
        top.append(partial(_plane if len(view.frontier.parties) == 2 else _profile, view, view.frontier))
    terms: list[Panel] = [partial(_term, view, term) for term in moved[:_MOST_TERMS]]
    across = 2 if len(terms) == 4 else min(len(terms), 3) or 1
    heights = [4.0] * bool(top) + [2.3 if top else 3.0] * math.ceil(len(terms) / across) or [0.5]
    subtitle = f"{view.summary.status_label}, after {counted(view.summary.rounds, 'round')}"
    subtitle += f". Only {_MOST_TERMS} of the {len(moved)} terms that moved fit" * (len(moved) > _MOST_TERMS)
    subtitle += ". No offer was made" * (not top and not terms)
    width = 11 if len(top) > 1 or across > 1 else 8
    with canvas(width, sum(heights), short(view.summary.title, 60), subtitle) as figure:
        rows = [top] * bool(top) + [terms[first : first + across] for first in range(0, len(terms), across)]
        grid = figure.add_gridspec(len(heights), 6, height_ratios=heights)
        for row, panels in enumerate(rows):
            span = 6 // (len(top) if panels is top else across)
            for place, draw in enumerate(panels):
                draw(axes := figure.add_subplot(grid[row, place * span : (place + 1) * span]))
                tell_apart(line for line in axes.lines if line.get_linestyle() != "None")
        _legend(figure)
    return figure


def _values(term: TermView) -> set[float]:
    return {offer.number for offer in term.offers if offer.number is not None}


def _legend(figure: Figure) -> None:
    """By gid, since Matplotlib hides a label that starts with an underscore."""
    marks = {gid: one for axes in figure.axes for one in (*axes.lines, *axes.patches) if (gid := one.get_gid())}
    if order := sorted(marks, key=lambda gid: not gid.startswith("party:")):
        names = [short(gid.partition(":")[2], 22) for gid in order]
        figure.legend([marks[gid] for gid in order], names, loc="outside right center", labelspacing=1.1)


def _pen(view: NegotiationView, party: str | None) -> dict[str, Any]:
    place = next((place for place, one in enumerate(view.parties) if one.name == party), -1)
    return {"color": COLOURS[place % len(COLOURS)], "gid": f"party:{party}" if 0 <= place < _MOST_NAMED else None}


def _line(axes: Axes, view: NegotiationView, party: str, points: Sequence[tuple[float, float]], **style: Any) -> None:
    if points:
        dots: dict[str, Any] = {"marker": "o", "ms": 4.5 if len(points) <= _MOST_DOTTED else 0, "lw": 1.4}
        axes.plot(*zip(*points, strict=True), **(dots | _pen(view, party) | style))


def _mark_deal(axes: Axes, x: Any, y: Any, **style: Any) -> None:
    axes.plot(x, y, zorder=4, gid="mark:The deal", **(mark_style("deal", 0.8) | (style or {"ls": ""})))


def _by_round(axes: Axes, view: NegotiationView, title: str) -> None:
    axes.set(title=title, xlabel="Round", xlim=(0.5, max(view.summary.rounds, 1) + 0.5))
    axes.xaxis.set_major_locator(MaxNLocator(7, integer=True, min_n_ticks=1))
    axes.grid(axis="y")


def _concessions(view: NegotiationView, axes: Axes) -> None:
    for party in view.parties:
        own = [step for step in view.steps if step.sender == party.name and step.category in ("offer", "accept")]
        _line(axes, view, party.name, [(s.round, s.utilities[party.name]) for s in own if party.name in s.utilities])
        if party.reservation is not None:
            axes.axhline(party.reservation, color=_pen(view, party.name)["color"], lw=0.8, ls=(0, (4, 3)))
    axes.set_ylim(-0.04, 1.04)
    _by_round(axes, view, "Own utility of each offer (dashed: reservation)")


def _plane(view: NegotiationView, frontier: FrontierView, axes: Axes) -> None:
    (first, second), (x, y) = frontier.parties, frontier.reservations
    axes.fill_between([x, 1.04], y, 1.04, color="#e9f2fb", lw=0)
    points = np.array(sorted(frontier.points)).reshape(-1, 2)
    axes.plot(*points.T, "o", color=SLATE, ms=3 if len(points) > 30 else 5, mew=0, gid="mark:Pareto frontier")
    for party in view.parties:
        own = (step.utilities for step in view.steps if step.sender == party.name and step.category == "offer")
        path = [(worth[first], worth[second]) for worth in own if first in worth and second in worth]
        _line(axes, view, party.name, path, lw=0.8)
    for point in frontier.fair_points:
        axes.plot(*point.utilities, ls="", gid=f"mark:{point.label}", **mark_style(point.name, 0.6))
    for deal in view.deals:
        _mark_deal(axes, deal.utilities.get(first, math.nan), deal.utilities.get(second, math.nan))
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), title="Utilities (shaded: above both reservations)")
    axes.set(xlabel=short(first), ylabel=short(second))


def _profile(view: NegotiationView, frontier: FrontierView, axes: Axes) -> None:
    """A column for each party, and a line across them for each solution."""
    places, points = np.arange(len(frontier.parties)), np.array(frontier.points)
    if len(points):
        axes.bar(places, np.ptp(points, axis=0), 0.2, points.min(axis=0), color=FAINT, gid="mark:Frontier's range")
    axes.hlines(frontier.reservations, places - 0.22, places + 0.22, color=SLATE, lw=1, ls="--")
    for point in frontier.fair_points:
        axes.plot(places, point.utilities, lw=1, gid=f"mark:{point.label}", **mark_style(point.name, 0.5))
    for deal in view.deals:
        _mark_deal(axes, places, [deal.utilities.get(name, math.nan) for name in frontier.parties], ls="-", lw=1.4)
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len("".join(frontier.parties)) > 36 else {}
    axes.set_xticks(places, [short(name, 16) for name in frontier.parties], **slant)
    axes.set(xlim=(-0.5, len(places) - 0.5), ylim=(-0.04, 1.04), title="Utilities of the deal and the fair points")


def _term(view: NegotiationView, term: TermView, axes: Axes) -> None:
    for place, party in enumerate(view.parties):
        apart = 0.16 * ((place + 0.5) / len(view.parties) - 0.5) if term.choices else 0  # Or one line hides another.
        offers = (one for one in term.offers if one.party == party.name)
        own = [(one.round, one.number + apart) for one in offers if one.number is not None]
        _line(axes, view, party.name, own, drawstyle="steps-post" if term.choices else "default")
    for deal in view.deals:
        if (agreed := deal.terms.get(term.name)) and agreed.number is not None:
            _mark_deal(axes, deal.round, agreed.number)
    if term.choices:
        shown = [one for one in term.choices if len(term.choices) <= 6 or one.number in _values(term)]
        shown = shown[:: math.ceil(len(shown) / 8) or 1]
        axes.set_yticks([one.number or 0 for one in shown], [short(one.text, 16) for one in shown])
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=term.type in ("integer", "date"), min_n_ticks=1))
        axes.yaxis.set_major_formatter(_day if term.type == "date" else "{x:,.12g}")
    axes.margins(y=0.14)
    unit = term.currency or term.unit
    _by_round(axes, view, short(f"{term.label} ({unit})" if unit else term.label, 36))


def _day(days: float, _: object) -> str:
    return str(np.datetime64(round(days), "D"))


def _bundles(view: NegotiationView, bids: list[BidView], axes: Axes) -> None:
    shown = sorted(bids, key=lambda bid: bid.won is None)[:_MOST_BIDS]
    for row, bid in enumerate(shown):
        if bid.price:
            bar = axes.barh(row, bid.price.number, 0.6, **_pen(view, bid.party))
            axes.bar_label(bar, [bid.price.text + ", won" * bool(bid.won)], padding=4, size=8.5)
    axes.set_yticks(range(len(shown)), [short(", ".join(bid.items), 30) for bid in shown])
    axes.invert_yaxis()
    axes.margins(x=0.3)
    axes.set_title("Bids on bundles" + f" ({len(shown)} of {len(bids):,})" * (len(shown) < len(bids)))
