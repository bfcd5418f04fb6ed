"""How well the opponent models guess, how `adaptive` fares against itself, and how long a turn takes.

The domains are generated from seeds that took no part in choosing any constant.
"""

import time
from itertools import product
from statistics import correlation, fmean
from typing import Any

from measuring import Figures, parser_for, report

from fipa_negotiation.lab.analyze import analyze_scenario
from fipa_negotiation.lab.loop import play
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.catalog import BARGAINERS
from fipa_negotiation.preferences.opponents import ConcessionModel, FrequencyModel
from fipa_negotiation.preferences.strategy import Turn
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import load_scenario
from fipa_negotiation.scenario.model import Scenario

FIRST_SEED, DOMAINS, QUICK_DOMAINS = 20_000, 60, 6
WATCHED, OFFERS = ("boulware", "micro", "adaptive"), 50
SELF_PLAY = ((2, 12), (2, 100), (2, 1000), (4, 12), (4, 100))


def domain(seed: int, rounds: int, *strategies: object) -> Scenario:
    data = generate_scenario(
        terms=3 + seed % 3,
        values=(3, 7),
        ordered=seed // 3 % 3,
        parties=len(strategies),
        opposition=0.5 + 0.1 * (seed % 5),
        reservation=(0, 0.6),
        seed=seed,
    )
    for party, strategy in zip(data["parties"], strategies, strict=True):
        party["strategy"] = strategy
    return load_scenario(data | {"deadline": {"rounds": rounds}})


def outcomes(scenario: Scenario) -> list[Terms]:
    terms = scenario.ontology.terms
    columns = [term.values or [*map(term.value_at, range(term.size))] for term in terms.values()]
    return [dict(zip(terms, values, strict=True)) for values in product(*columns)]


def accuracy(seeds: range, watched: str) -> dict[str, Any]:
    """Each model sees the first offers that `watched` makes to `micro`, and then judges every outcome."""
    found: dict[str, list[tuple[float, float]]] = {}
    for seed in seeds:
        scenario = domain(seed, 2 * OFFERS, watched, "micro")
        (name, theirs), (_, ours) = ((name, party.profile.preferences) for name, party in scenario.parties.items())
        said: list[Any] = [move.content for move in play(scenario, seed).moves if move.sender == name]
        offers = [content.terms for content in said if content.act in ("propose", "counter")][:OFFERS]
        truth = [*map(theirs.utility, every := outcomes(scenario))]
        for kind in (FrequencyModel, ConcessionModel):
            model = kind(scenario.ontology, ours)
            for terms in offers:
                model.observe(terms)
            guess = [*map(model.utility, every)]
            error = fmean(abs(a - b) for a, b in zip(guess, truth, strict=True))
            found.setdefault(kind.__name__, []).append((correlation(guess, truth), error))
    return {
        name: {"correlation": round(fmean(c for c, _ in rows), 3), "error": round(fmean(e for _, e in rows), 3)}
        for name, rows in found.items()
    }


def self_play(seeds: range, strategy: str, parties: int, rounds: int) -> dict[str, Any]:
    """Over the domains in which a deal is possible. The distance is over the deals."""
    possible, distances = 0, []
    for seed in seeds:
        scenario = domain(seed, rounds, *[strategy] * parties)
        if not (analysis := analyze_scenario(scenario)).zone.empty:
            possible += 1
            if (played := play(scenario, seed)).deals:
                distances.append(analysis.pareto_distance(list(played.utilities.values())))
    return {"possible": possible, "deals": len(distances), "pareto_distance": round(fmean(distances or [0]), 4)}


def turn_times(seeds: range, name: str) -> dict[str, float]:
    """Milliseconds of processor time in `decide`, over 100 rounds against `micro`."""
    times = []

    class Timed:
        def __init__(self) -> None:
            self._strategy = BARGAINERS[name]()

        def decide(self, turn: Turn) -> object:
            started = time.thread_time()
            choice = self._strategy.decide(turn)
            times.append(1000 * (time.thread_time() - started))
            return choice

    for seed in seeds:
        play(domain(seed, 100, {"use": Timed}, "micro"), seed)
    return {"mean_ms": round(fmean(times), 3), "p999_ms": round(sorted(times)[len(times) * 999 // 1000], 3)}


def show(figures: Figures) -> None:
    for section, rows in figures.items():
        print(section, *(f"  {name}: {row}" for name, row in rows.items()), sep="\n")


def main() -> None:
    options = parser_for(__doc__, quick=f"use {QUICK_DOMAINS} domains, not {DOMAINS}").parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + (QUICK_DOMAINS if options.quick else DOMAINS))
    figures = {
        "accuracy": {watched: accuracy(seeds, watched) for watched in WATCHED},
        "self_play": {
            f"{strategy}, {parties} parties, {rounds} rounds": self_play(seeds, strategy, parties, rounds)
            for (parties, rounds), strategy in product(SELF_PLAY, ("adaptive", "boulware"))
        },
        "turns": {name: turn_times(seeds, name) for name in ("adaptive", "tit-for-tat", "micro", "random")},
    }
    report(figures, options, show)


if __name__ == "__main__":
    main()
