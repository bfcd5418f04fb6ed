"""A tournament's means. Negotiations on one scenario are alike, so an interval never counts them as independent."""

import math
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from fipa_negotiation.display.dataset import Row
from fipa_negotiation.lab.intervals import mean, mean_interval
from fipa_negotiation.lab.summaries import grouped

_MEANS = {
    "agreed": "agreement_rate",
    "utility": "utility",
    "welfare": "welfare",
    "pareto_distance": "pareto_distance",
    "nash_distance": "nash_distance",
}
UNITS = {
    "scenario": "Intervals are over scenarios.",
    "repeat": "Intervals are over repeats, so they speak of this scenario alone.",
    "negotiation": "Intervals are over single negotiations, so they are rough. Add scenarios or --repeats.",
}


def unit_of(scenarios: int, repeats: int) -> str:
    """The column whose values are the independent units: the coarsest that has more than one."""
    return "scenario" if scenarios > 1 else "repeat" if repeats > 1 else "negotiation"


def rank(rows: Sequence[Row], unit: str) -> list[Row]:
    entries, advantages = [], {}
    for strategy, own in grouped(rows, "strategy").items():
        figures, advantages[strategy] = _summarise(own, unit)
        entries.append({"strategy": strategy, **figures})
    entries.sort(key=lambda entry: (-entry["advantage"], entry["strategy"]))
    for entry, behind in zip_longest(entries, entries[1:]):
        gaps = []
        if behind and unit != "negotiation":
            theirs = advantages[behind["strategy"]]
            gaps = [ours - theirs[key] for key, ours in advantages[entry["strategy"]].items()]
        entry["lead"] = round(entry["advantage"] - behind["advantage"], 12) if behind else math.nan
        entry["lead_low"], entry["lead_high"] = mean_interval(gaps)
    return entries


def pair(rows: Sequence[Row], order: Sequence[str], unit: str) -> list[Row]:
    """Each strategy's means over the negotiations in which another seat was the opponent's."""
    met: dict[tuple[str, str], list[Row]] = {(strategy, opponent): [] for strategy in order for opponent in order}
    for seats in grouped(rows, "negotiation").values():
        for row in seats:
            for opponent in {other["strategy"] for other in seats if other is not row}:
                met[row["strategy"], opponent].append(row)
    return [
        {"strategy": strategy, "opponent": opponent, **_summarise(own, unit)[0]}
        for (strategy, opponent), own in met.items()
        if own
    ]


def _summarise(rows: Sequence[Row], unit: str) -> tuple[Row, dict[Any, float]]:
    """The figures, and the advantage in each unit.

    Every unit weighs the same, so a scenario with more parties, and so more seatings, does not count for more.
    """
    units = grouped(rows, unit, "seat") if unit == "negotiation" else grouped(rows, unit)  # Self-play fills two seats.

    def by_unit(column: str) -> dict[Any, float]:
        return {key: mean(row[column] for row in own) for key, own in units.items()}

    advantages = by_unit("advantage")
    low, high = mean_interval(advantages.values())
    figures = {
        "advantage": round(mean(advantages.values()), 12),
        "ci95_low": low,
        "ci95_high": high,
        **{name: round(mean(by_unit(column).values()), 12) for column, name in _MEANS.items()},
        "negotiations": len({row["negotiation"] for row in rows}),
        "forfeits": sum(row["forfeit"] is not None for row in rows),
    }
    return figures, advantages
