"""Plays every seating of some strategies on some scenarios, and ranks the strategies.

A negotiation's seed comes from what it is, never from its place in the schedule. So neither the number of workers
nor the other entrants bear on its result.
"""

import itertools
import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from fipa_negotiation.acl.parts import MAX_ROUNDS
from fipa_negotiation.display.dataset import Dataset, Row
from fipa_negotiation.errors import InputError, NegotiationWarning
from fipa_negotiation.extras import has_extra
from fipa_negotiation.lab import campaign
from fipa_negotiation.lab.entrants import Entrant, Ground, Strategies, check_seats, read_entrants, read_grounds
from fipa_negotiation.lab.match import Match, Programme, Record
from fipa_negotiation.lab.ranking import pair, rank, unit_of
from fipa_negotiation.lab.results import TournamentSettings, keep_results
from fipa_negotiation.lab.scoring import KINDS, Yardstick
from fipa_negotiation.lab.summaries import grouped
from fipa_negotiation.lab.tables import write_plot
from fipa_negotiation.scenario.sources import ScenarioSource


@dataclass(frozen=True)
class Standings:
    ranking: Dataset
    pairs: Dataset
    unit: str
    """What the intervals are over."""
    ground: str
    """The scenario's name, or how many there are."""
    tally: campaign.Tally

    @property
    def caption(self) -> str:
        return f"{self.tally.negotiations:,} negotiations on {self.ground}. Intervals are over {self.unit}s"

    def to_json(self) -> dict[str, Any]:
        entries = self.ranking.records()
        for entry in entries:
            for name, low, high in ("ci95", "ci95_low", "ci95_high"), ("lead_ci95", "lead_low", "lead_high"):
                ends = [entry.pop(low), entry.pop(high)]
                entry[name] = None if None in ends else ends
        return {"ranking": entries, "intervals_over": self.unit, **self.tally.to_json()}


def check_settings(
    rounds: int | None, repeats: int, seed: int, self_play: bool, timeout: float | None
) -> TournamentSettings:
    return TournamentSettings(
        repeats=campaign.check_whole(repeats, "repeats", 1, campaign.MAX_NEGOTIATIONS),
        seed=campaign.check_whole(seed, "seed", 1 - 2**53, 2**53 - 1),
        rounds=None if rounds is None else campaign.check_whole(rounds, "rounds", 1, MAX_ROUNDS),
        self_play=bool(self_play),
        timeout=timeout,
    )


def play_tournament(
    scenarios: ScenarioSource | Iterable[ScenarioSource],
    strategies: Strategies,
    profiles: Sequence[str] | None,
    settings: TournamentSettings,
    venue: campaign.Venue,
    *,
    plots: bool,
) -> tuple[Standings, Dataset]:
    """The standings, and a row for each negotiation and seat."""
    entrants, grounds = read_entrants(strategies), read_grounds(scenarios, settings.rounds, profiles)
    _check_field(grounds, len(entrants), settings.repeats, settings.self_play)
    for ground in grounds:
        check_seats(entrants, ground.scenario)
    matches, plugins = list(_schedule(grounds, entrants, settings)), [entrant.plugin for entrant in entrants]
    programme = Programme(dict(enumerate(ground.scenario for ground in grounds)), plugins, timeout=settings.timeout)
    unit = unit_of(len(grounds), settings.repeats)
    where = f"{len(grounds):,} scenarios" if len(grounds) > 1 else grounds[0].scenario.name
    with venue.logbook() as log:
        records, tally = campaign.gather(programme, matches, venue, log)
        rows = list(_rows(programme, matches, records, settings.repeats))
        if unit == "repeat":
            _warn_of_sameness(rows)
        ranking = rank(rows, unit)
        pairs = pair(rows, [entry["strategy"] for entry in ranking], unit)
        standings, negotiations = Standings(Dataset(ranking), Dataset(pairs), unit, where, tally), Dataset(rows, KINDS)
        if venue.out:
            _save(standings, negotiations, settings, venue.out, plots)
    return standings, negotiations


def _warn_of_sameness(rows: Sequence[Row]) -> None:
    seatings = grouped(rows, "strategy", "opponent", "seat").values()
    if all(len({row["utility"] for row in repeats}) == 1 for repeats in seatings):
        text = "every repeat gave the same result, so the intervals mean nothing. For a spread, add scenarios."
        warnings.warn(text, NegotiationWarning, stacklevel=4)


def _save(standings: Standings, negotiations: Dataset, settings: TournamentSettings, folder: Path, plots: bool) -> None:
    pictures = folder / "ranking.png", folder / "pairs.png"
    for picture in pictures:
        picture.unlink(missing_ok=True)
    tables = {"ranking": standings.ranking, "pairs": standings.pairs, "negotiations": negotiations}
    keep_results(folder, settings, tables)
    if plots and has_extra("lab"):
        from fipa_negotiation.lab.tournament_plot import plot_pairs, plot_ranking

        write_plot(pictures[0], plot_ranking(ranking := standings.ranking.frame(), standings.caption))
        write_plot(pictures[1], plot_pairs(standings.pairs.frame(), list(ranking["strategy"])))


def _check_field(grounds: Sequence[Ground], entrants: int, repeats: int, self_play: bool) -> None:
    total = 0
    for ground in grounds:
        seats = len(ground.scenario.parties)
        if entrants < seats and not self_play:
            cause = f"{ground.scenario.name} has {seats} seats, and without self-play each needs another strategy"
            raise InputError("bad-value", cause, "Add strategies, or allow self-play.", field="strategies")
        total += entrants**seats if self_play else math.perm(entrants, seats)
    campaign.check_size(total * repeats, "Use fewer strategies, scenarios or repeats, or vary one seat with a sweep.")


def _schedule(grounds: Sequence[Ground], entrants: Sequence[Entrant], settings: TournamentSettings) -> Iterator[Match]:
    field, conditions, self_play = range(len(entrants)), campaign.conditions(settings.timeout), settings.self_play
    for index, ground in enumerate(grounds):
        count = len(ground.scenario.parties)
        for seats in itertools.product(field, repeat=count) if self_play else itertools.permutations(field, count):
            names, code = [entrants[seat].lot for seat in seats], [entrants[seat].code for seat in seats]
            for repeat in range(settings.repeats):
                # Code is no part of the seed, so that two versions of a strategy meet the same luck.
                drawn = sha256(ascii((settings.seed, ground.content, names, repeat)).encode()).hexdigest()
                key = sha256(ascii((drawn, conditions, ground.code, code)).encode()).hexdigest()
                yield Match(key[:32], index, seats, int(drawn[:12], 16))


def _rows(programme: Programme, matches: Sequence[Match], records: Sequence[Record], repeats: int) -> Iterator[Row]:
    played = enumerate(zip(matches, records, strict=True))
    for index, group in itertools.groupby(played, lambda item: item[1][0].scenario):
        scenario = programme.scenarios[index]
        yardstick = Yardstick(scenario)
        for number, (match, record) in group:
            names = [programme.strategies[seat].name for seat in match.seats]
            for seat, scores in enumerate(yardstick.rows(record)):
                yield {
                    "negotiation": number,
                    "scenario": scenario.name,
                    "repeat": number % repeats,
                    "seed": match.seed,
                    "seat": seat,
                    "strategy": names[seat],
                    "opponent": ", ".join(names[:seat] + names[seat + 1 :]),
                    **scores,
                }
