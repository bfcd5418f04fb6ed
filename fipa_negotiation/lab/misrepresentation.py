"""Measures what a lie gains. The liar plays by keys that are false, and everyone is scored by those that are true.

Each lie is played with the same seeds as the truth, so a gain is a mean of differences within seeds.
"""

import itertools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fipa_negotiation.display.dataset import Dataset, Row, filled
from fipa_negotiation.errors import NegotiationWarning
from fipa_negotiation.lab import campaign
from fipa_negotiation.lab.match import Record
from fipa_negotiation.lab.payoffs import measure_of, payoff
from fipa_negotiation.lab.runs import as_cells
from fipa_negotiation.lab.summaries import estimates, grouped
from fipa_negotiation.lab.sweep import schedule
from fipa_negotiation.lab.tables import write_tables
from fipa_negotiation.lab.trials import TRUTH, Trial
from fipa_negotiation.lab.variants import Variant


@dataclass(frozen=True)
class Measured:
    liar: str
    paths: list[str]
    gains: Dataset
    tally: campaign.Tally

    def to_json(self) -> dict[str, Any]:
        return {"liar": self.liar, "gains": self.gains.records(), **self.tally.to_json()}


def play_trials(
    settings: Sequence[Variant], trials: Sequence[Trial], liar: str, venue: campaign.Venue, timeout: float | None
) -> Measured:
    seeded = [(scenario, trial.seeds) for trial in trials for scenario in trial.played.values()]
    programme, matches = schedule(seeded, False, timeout)
    paths = list(settings[0].values)
    with venue.logbook() as log:
        records, tally = campaign.gather(programme, matches, venue, log)
        payoffs = list(_payoff_rows(settings, trials, iter(records)))
        groups = grouped(payoffs, "setting", "lie", "party")
        _warn_of_sameness(groups)
        gains = Dataset([_gain_row(group, paths) for group in groups.values()])
        if venue.out:
            for row in payoffs:
                del row["setting"]
            write_tables(venue.out, {"gains": gains, "payoffs": Dataset(payoffs)})
    return Measured(liar, paths, gains, tally)


def _payoff_rows(settings: Sequence[Variant], trials: Sequence[Trial], records: Iterator[Record]) -> Iterator[Row]:
    """One for each negotiation and party."""
    fixed = {path: as_cells([setting.values[path] for setting in settings]) for path in settings[0].values}
    drawn = {path: as_cells([trial.drawn[path] for trial in trials]) for path in trials[0].drawn}
    for index, trial in enumerate(trials):
        head = {path: cells[trial.setting] for path, cells in fixed.items()}
        head |= {path: cells[index] for path, cells in drawn.items()} | {"setting": trial.setting}
        truth, truthful = trial.played[TRUTH], dict[tuple[int, str], float]()
        for lie, seed in itertools.product(trial.played, trial.seeds):
            record = next(records)
            for party in truth.parties:
                worth = payoff(truth, party, record)
                yield head | {
                    "lie": lie,
                    "seed": seed,
                    "party": party,
                    "measure": measure_of(truth, party),
                    "agreed": any(party in parties for parties, _ in record["deals"]),
                    "payoff": worth,
                    "gain": round(worth - truthful.setdefault((seed, party), worth), 12),
                }


def _gain_row(runs: Sequence[Row], paths: list[str]) -> Row:
    """For one setting, lie and party."""
    head = {name: runs[0][name] for name in (*paths, "lie", "party", "measure")}
    return head | {"runs": len(runs)} | estimates(runs, ("payoff", "gain"))


def _warn_of_sameness(groups: Mapping[tuple[int, str, str], Sequence[Row]]) -> None:
    settings = {setting for setting, _, _ in groups}
    varied = {key[0] for key, runs in groups.items() if len({filled(run["payoff"]) for run in runs}) > 1}
    if any(len(runs) > 1 for runs in groups.values()) and (same := len(settings - varied)):
        where = f" in {same} of {len(settings)} settings" if varied else ""
        fix = "For a spread, draw what the liar cannot know of the others, with --draw."
        text = f"every seed gave the same payoffs{where}, so the intervals there mean nothing. {fix}"
        warnings.warn(text, NegotiationWarning, stacklevel=3)
