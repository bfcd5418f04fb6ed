"""A tournament's report. It has no script, and its figures are those of the folder's tables."""

import math
from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from fipa_negotiation.display.cells import MISSING, Table, counted, interval, number, share
from fipa_negotiation.display.markup import Content, Html, el
from fipa_negotiation.lab.ranking import UNITS, unit_of
from fipa_negotiation.lab.results import TournamentSettings, read_settings
from fipa_negotiation.lab.wording import ranking_cells
from fipa_negotiation.web.report.page import Page
from fipa_negotiation.web.report.parts import breakable, card, facts, header, table, tiles
from fipa_negotiation.web.report.results import failures, read_concealed, sameness, time_limit

_MEANS = {"utility": "Utility", "welfare": "Welfare", "pareto_distance": "Pareto", "nash_distance": "Nash"}
_RANKED = ["strategy", "advantage", "ci95_low", "ci95_high", "agreement_rate", "forfeits", *_MEANS]
_PLAYED = ["negotiation", "scenario", "strategy", "outcome", "reason", "rounds", "advantage", "forfeit"]
_MOST_ACROSS, _SHADES = 24, 5
_ADVANTAGE = (
    "Advantage is what a strategy won, as a share of the most that it could: 0 is no better than walking away, and 1 "
    "is its best deal."
)
_MEANINGS = (
    "Utility is what the outcome was worth to the strategy's own side, and welfare is the sum over both sides. Pareto "
    "is how far it lay from the best possible deals, and Nash how far from the fair one, so for those less is better."
)


def tournament_page(folder: Path) -> Page:
    settings = read_settings(folder, TournamentSettings)
    ranking = read_concealed(folder, "ranking", [*_RANKED, "lead", "lead_low", "lead_high"])
    pairs = read_concealed(folder, "pairs", ["strategy", "opponent", "advantage", "agreement_rate"])
    rows = read_concealed(folder, "negotiations", _PLAYED)
    played, order, scenarios = rows.drop_duplicates("negotiation"), list(ranking["strategy"]), rows["scenario"].unique()
    ground = counted(len(scenarios), "scenario") if len(scenarios) > 1 else scenarios[0]
    title = f"{counted(len(order), 'strategy', 'strategies')} on {ground}"
    totals = {
        "Negotiations": f"{len(played):,}",
        "Ended in a deal": share((played["outcome"] == "committed").mean()),
        "Mean rounds": number(played["rounds"].astype(float).mean(), 1),
        "Forfeits": f"{rows['forfeit'].count():,}",
    }
    body = [
        header("Tournament", title, _verdict(ranking)),
        tiles(totals),
        _ranking(ranking, unit_of(len(scenarios), settings.repeats)),
        _pairs(pairs, order) if len(order) > 1 else None,
        _scenarios(rows, order),
        failures(rows, "negotiation"),
        _method(settings),
    ]
    return Page(f"Tournament: {title}", body)


def _verdict(ranking: pd.DataFrame) -> str:
    first, *others = ranking.to_dict("records")
    if not others:
        return f"{first['strategy']} played only against itself."
    if not first["lead"]:
        return f"{first['strategy']} and {others[0]['strategy']} tie for first place."
    lead = f"{first['strategy']} ranks first, {number(first['lead'])} ahead of {others[0]['strategy']}"
    if math.isnan(first["lead_low"]):
        return f"{lead}. To know whether that is chance, add scenarios or repeats."
    ends = interval([first["lead_low"], first["lead_high"]])
    doubt = " That lead may be chance." if first["lead_low"] <= 0 else ""
    return f"{lead} (paired 95% interval: {ends}).{doubt}"


def _ranking(ranking: pd.DataFrame, unit: str) -> Html:
    ends = ranking[["advantage", "ci95_low", "ci95_high"]]
    span = min(ends.min().min(), 0.0), max(ends.max().max(), 0.01)
    rows: list[list[Content]] = [
        [
            _entrant(place, entry),
            [el("strong", number(entry["advantage"])), _bar(entry, *span)],
            *ranking_cells(entry, _MEANS),
        ]
        for place, entry in enumerate(ranking.to_dict("records"), 1)
    ]
    content = Table(["Strategy", "Advantage", "95% interval", "Agreed", *_MEANS.values()], rows, 2)
    legend = f"The upright line is 0. {UNITS[unit]}"
    legend += sameness(ranking["ci95_low"], ranking["ci95_high"]) if unit == "repeat" else ""
    notes = (el("p", note, class_="muted small") for note in (legend, _MEANINGS))
    return card("Ranking", table(content, "Ranking", "ranking"), notes, about=_ADVANTAGE)


def _entrant(place: int, entry: Mapping[Hashable, Any]) -> Content:
    lost = el("span", counted(entry["forfeits"], "forfeit"), class_="badge bad") if entry["forfeits"] else None
    return el(
        "span",
        el("span", str(place), class_="place"),
        el("span", breakable(entry["strategy"]), " ", lost),
        class_="entrant",
    )


def _bar(entry: Mapping[Hashable, Any], least: float, most: float) -> Html:
    def at(value: float) -> str:
        return f"{4 + 92 * (value - least) / (most - least):.2f}%"

    marks = [el("line", x1=at(0), x2=at(0), y1=0, y2="100%", class_="zero")]
    if not math.isnan(entry["ci95_low"]):
        marks.append(
            el("line", x1=at(entry["ci95_low"]), x2=at(entry["ci95_high"]), y1="50%", y2="50%", class_="reach")
        )
    return el("svg", marks, el("circle", cx=at(entry["advantage"]), cy="50%", r=5), aria_hidden="true", height=24)


def _heat(value: float, reach: float, *more: Content) -> Content:
    if math.isnan(value):
        return MISSING
    shade = f"{'up' if value >= 0 else 'down'} shade-{round(_SHADES * abs(value) / (reach or 1))}"
    return el("span", el("span", number(value, 2), class_="mean"), more, class_=f"heat {shade}")


def _across(order: list[str]) -> str:
    return f" Only the best {_MOST_ACROSS} of {len(order):,} strategies fit." * (len(order) > _MOST_ACROSS)


def _pairs(pairs: pd.DataFrame, order: list[str]) -> Html:
    met = {(one["strategy"], one["opponent"]): one for one in pairs.to_dict("records")}
    reach, shown = pairs["advantage"].abs().max(), order[:_MOST_ACROSS]

    def beats(one: str, other: str) -> bool:
        return (one, other) in met and met[one, other]["advantage"] > met[other, one]["advantage"]

    def cell(one: str, other: str) -> Content:
        if (entry := met.get((one, other))) is None:
            return ""
        won = el("span", "▲", class_="won", role="img", aria_label="beats it") if beats(one, other) else None
        return _heat(entry["advantage"], reach, won, el("small", f"{share(entry['agreement_rate'])} agreed"))

    rows = [
        [
            one,
            *(cell(one, other) for other in shown),
            f"{sum(beats(one, other) for other in order)} of {len(order) - 1}",
        ]
        for one in shown
    ]
    about = "The row's mean advantage against the column. ▲ marks the one that did better when the two met."
    content = table(Table(["Strategy", *shown, "Beats"], rows), "Who beats whom", "grid")
    return card("Who beats whom", content, about=about + _across(order))


def _scenarios(rows: pd.DataFrame, order: list[str]) -> Html:
    means = rows.groupby(["scenario", "strategy"], sort=False)["advantage"].mean()
    played = rows.drop_duplicates("negotiation")
    agreed = (played["outcome"] == "committed").groupby(played["scenario"], sort=False).mean()
    reach, shown, lines = means.abs().max(), order[:_MOST_ACROSS], []
    for scenario, rate in agreed.items():
        own: Any = means[str(scenario)]
        best = el("span", "▲", class_="won", role="img", aria_label="the best here")
        cells = (_heat(own[name], reach, best if own[name] == own.max() > own.min() else None) for name in shown)
        lines.append([str(scenario), *cells, share(rate)])
    about = "Each strategy's mean advantage in each scenario. ▲ marks the best."
    content = table(Table(["Scenario", *shown, "Agreed"], lines), "By scenario", "grid")
    return card("By scenario", content, about=about + _across(order))


def _method(settings: TournamentSettings) -> Html:
    itself = "A strategy also meets itself" if settings.self_play else "No strategy meets itself"
    pairs = [
        ("Seats", f"Every seating of the strategies is played in every scenario. {itself}"),
        ("Repeats", f"{settings.repeats:,}"),
        ("Deadline", "Each scenario's own" if settings.rounds is None else counted(settings.rounds, "round")),
        ("Seed", str(settings.seed)),
        time_limit(settings.timeout),
        ("Intervals", "95%, by Student's t"),
    ]
    return card("How it was run", facts(pairs))
