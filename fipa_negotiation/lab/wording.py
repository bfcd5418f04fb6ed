"""The lab's figures as people read them, so that a terminal, a notebook and a report agree."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from fipa_negotiation.display.cells import Table, interval, number, share

Entry = Mapping[Any, Any]
MEANS_TITLES = ("Utility", "95% interval", "Agreed", "Deal value", "Rounds", "Pareto distance")


def ranking_table(ranking: Iterable[Entry], means: Mapping[str, str]) -> Table:
    """`means` has the title of each further column."""
    rows = [[entry["strategy"], number(entry["advantage"]), *ranking_cells(entry, means)] for entry in ranking]
    return Table(["Strategy", "Advantage", "95% interval", "Agreed", *means.values()], rows)


def ranking_cells(entry: Entry, means: Iterable[str]) -> list[str]:
    """Those after the advantage."""
    ends = interval([entry["ci95_low"], entry["ci95_high"]])
    return [ends, share(entry["agreement_rate"]), *(number(entry[name]) for name in means)]


def means_cells(entry: Entry) -> list[str]:
    """Of one row of a sweep's summary, under `MEANS_TITLES`."""
    return [
        number(entry["utility"]),
        interval([entry["utility_low"], entry["utility_high"]]),
        share(entry["agreement_rate"]),
        number(entry["value"], 2),
        number(entry["rounds"], 1),
        number(entry["pareto_distance"]),
    ]


def forfeits_table(forfeits: Sequence[Entry]) -> Table:
    rows = [[lost["strategy"], lost["cause"], f"{lost['count']:,}"] for lost in forfeits]
    return Table(["Forfeits by", "The first cause", "Count"], rows, 2)
