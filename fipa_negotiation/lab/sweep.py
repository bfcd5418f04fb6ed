"""Plays every variant of one scenario with the same seeds. A run with seed N ends as `run --seed N` would."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from fipa_negotiation.display.dataset import Dataset
from fipa_negotiation.errors import InputError, NegotiationWarning, brief, suggest
from fipa_negotiation.extras import has_extra, require_extra
from fipa_negotiation.lab import campaign
from fipa_negotiation.lab.fingerprint import code_in, content_of, fingerprint
from fipa_negotiation.lab.match import Match, Programme
from fipa_negotiation.lab.notation import label
from fipa_negotiation.lab.results import SweepSettings, keep_results
from fipa_negotiation.lab.runs import Run, Tabulator
from fipa_negotiation.lab.tables import write_plot
from fipa_negotiation.lab.variants import Settings, Variant, make_variants
from fipa_negotiation.scenario.model import Scenario
from fipa_negotiation.scenario.sources import ScenarioSource, read_scenario

if TYPE_CHECKING:
    import pandas as pd

Table = Literal["runs", "summary", "offers"]
PLOT = "sweep.png"


@dataclass(frozen=True)
class Swept:
    paths: list[str]
    tables: dict[str, Dataset]
    tally: campaign.Tally

    def to_json(self) -> dict[str, Any]:
        return {"summary": self.tables["summary"].records(), **self.tally.to_json()}


def sweep(
    scenario: ScenarioSource,
    settings: Settings | None = None,
    *,
    seeds: int = 20,
    first_seed: int = 0,
    table: Table = "runs",
    profiles: Sequence[str] | None = None,
    timeout: float | None = None,
    out: str | Path | None = None,
    plots: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> "pd.DataFrame":
    """Play a scenario with every combination of `settings`, like {"parties.cost.strategy.params.beta": [0.1, 1]}.

    The result has one row for each run and party, unless `table` asks for the "summary" or the "offers".
    With `out`, the results are kept there, and a later call resumes from them. docs/lab.md describes the rest.
    """
    require_extra("lab", "a sweep in Python, which returns a data frame,")
    from fipa_negotiation.lab.sweep_display import SweepTable

    if table not in get_args(Table):
        raise InputError("bad-value", f"there is no table {brief(table)}", suggest(str(table), get_args(Table)))
    venue = campaign.Venue("sweep", None if out is None else Path(out), workers, scheduler, progress)
    variants = make_variants(*read_scenario(scenario, profiles), {} if settings is None else settings)
    chosen = choose_seeds(seeds, first_seed)
    swept = play_variants(variants, chosen, venue, offers=table == "offers", timeout=timeout, plots=plots)
    summary = swept.tables["summary"].frame()
    return SweepTable.of(swept.tables[table].frame(), variants[0].scenario.name, swept.paths, summary)


def choose_seeds(count: int, first: int) -> range:
    count = campaign.check_whole(count, "seeds", 1, campaign.MAX_NEGOTIATIONS)
    first = campaign.check_whole(first, "first_seed", 0, 2**53 - count)
    return range(first, first + count)


def play_variants(
    variants: Sequence[Variant],
    seeds: range,
    venue: campaign.Venue,
    *,
    offers: bool,
    timeout: float | None,
    plots: bool,
) -> Swept:
    campaign.check_size(len(variants) * len(seeds), "Use fewer values or seeds.")
    programme, matches = schedule([(variant.scenario, seeds) for variant in variants], offers, timeout)
    with venue.logbook() as log:
        records, tally = campaign.gather(programme, matches, venue, log)
        runs = [Run(number, match.scenario, match.seed, records[number]) for number, match in enumerate(matches)]
        _warn_of_sameness(variants, runs, len(seeds))
        tabulator, name = Tabulator(variants, runs), variants[0].scenario.name
        tables = {"runs": (rows := tabulator.runs()), "summary": tabulator.summary(rows)}
        tables |= {"offers": tabulator.offers()} if offers else {}
        if venue.out:
            (venue.out / PLOT).unlink(missing_ok=True)
            settings = SweepSettings(
                scenario=name, paths=tuple(tabulator.paths), seeds=len(seeds), first_seed=seeds[0], timeout=timeout
            )
            keep_results(venue.out, settings, {"offers": None, **tables})
        if venue.out and plots and has_extra("lab"):
            from fipa_negotiation.lab.sweep_plot import plot_sweep

            write_plot(venue.out / PLOT, plot_sweep(name, tabulator.paths, tables["summary"].frame()))
    return Swept(tabulator.paths, tables, tally)


def schedule(
    seeded: Sequence[tuple[Scenario, Sequence[int]]], offers: bool, timeout: float | None
) -> tuple[Programme, list[Match]]:
    """A match for each scenario and each of its seeds, in that order."""
    conditions, matches = campaign.conditions(timeout), []
    for index, (scenario, seeds) in enumerate(seeded):
        what = fingerprint(conditions, offers, content_of(scenario), code_in(scenario))
        matches += [Match(sha256(f"{what} {seed}".encode()).hexdigest()[:32], index, (), seed) for seed in seeds]
    return Programme(dict(enumerate(scenario for scenario, _ in seeded)), (), offers, timeout), matches


def _warn_of_sameness(variants: Sequence[Variant], runs: Sequence[Run], seeds: int) -> None:
    endings: list[set[str]] = [set() for _ in variants]
    for run in runs:
        record = run.record
        endings[run.variant].add(repr((record["outcome"], record["rounds"], [tuple(deal) for deal in record["deals"]])))
    same = [variant for variant, distinct in zip(variants, endings, strict=True) if len(distinct) == 1]
    if seeds < 2 or not same:
        return
    where = ""
    if len(same) < len(variants):
        first = ", ".join(f"{path}={label(value)}" for path, value in same[0].values.items())
        where = f" in {len(same)} of {len(variants)} settings, such as {first}"
    text = (
        f"every seed gave the same result{where}. Chance had no effect there, so {seeds:,} seeds say no more than "
        "one does, and the intervals mean nothing. For a spread, sweep the preferences too."
    )
    warnings.warn(text, NegotiationWarning, stacklevel=4)
