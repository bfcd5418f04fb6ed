"""Agreement rate, Pareto distance and rounds, with and without the mediator, on generated four-party domains.

Every domain is played once under each arrangement, by the same strategies. No domain is left out, and
the mediator's constants were chosen on other seeds, from 100,001 up.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from estimates import mean, rate, spell
from measuring import parser_for, report

from fipa_negotiation.lab.analyze import analyze_scenario
from fipa_negotiation.lab.loop import play
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import load_scenario

DOMAINS, QUICK_DOMAINS, ROUNDS = 200, 20, 30
STRATEGIES = ("boulware", "linear", "conceder", "patience")
BASELINE = "stacked-offers"
ARRANGEMENTS: dict[str, dict[str, Any]] = {
    BASELINE: {"protocol": "stacked-offers"},
    "stacked-offers with mediator": {"protocol": "stacked-offers", "mediator": True},
    "mediated": {"protocol": "mediated"},
}


@dataclass(frozen=True)
class Run:
    zone: bool
    rounds: int
    distance: float | None
    """From the Pareto frontier; `None` with no deal."""


def domain(seed: int, strategy: str | None) -> dict[str, Any]:
    chance = Random(seed)
    opposition = round(0.4 + 0.4 * chance.random(), 2)
    data = generate_scenario(
        terms=5, values=(3, 8), ordered=2, parties=4, opposition=opposition, reservation=(0.4, 0.7), seed=seed
    )
    for party in data["parties"]:
        party["strategy"] = strategy or STRATEGIES[int(chance.random() * len(STRATEGIES))]
    return data | {"deadline": {"rounds": ROUNDS}}


def play_domain(seed: int, strategy: str | None) -> dict[str, Run]:
    data, runs = domain(seed, strategy), {}
    analysis = analyze_scenario(load_scenario(data))
    for name, keys in ARRANGEMENTS.items():
        played = play(load_scenario(data | keys), seed)
        if played.forfeits:
            raise SystemExit(f"Domain {seed}, {name}: {played.forfeits}")
        distance = analysis.pareto_distance(list(played.utilities.values())) if played.deals else None
        runs[name] = Run(not analysis.zone.empty, played.rounds, distance)
    return runs


def agreement(runs: Sequence[Run]) -> dict[str, Any] | None:
    return rate(sum(run.distance is not None for run in runs), len(runs))


def summarise(name: str, domains: Sequence[dict[str, Run]], common: Sequence[dict[str, Run]]) -> dict[str, Any]:
    """Distances and rounds are over `common`, where every arrangement made a deal. Changes are paired by domain."""
    runs = [one[name] for one in domains]
    figures = {
        "agreement_rate": agreement(runs),
        "agreement_rate_in_zone": agreement([run for run in runs if run.zone]),
        "pareto_distance": mean([one[name].distance or 0 for one in common]),
        "rounds": mean([one[name].rounds for one in common]),
    }
    if name != BASELINE:
        agreed = [(one[name].distance is not None) - (one[BASELINE].distance is not None) for one in domains]
        figures["agreement_rate_change"] = mean(agreed)
        figures["pareto_distance_change"] = mean(
            [(o[name].distance or 0) - (o[BASELINE].distance or 0) for o in common]
        )
        figures["rounds_change"] = mean([one[name].rounds - one[BASELINE].rounds for one in common])
    return figures


def measure(count: int, strategy: str | None) -> dict[str, Any]:
    began = time.process_time()
    domains = [play_domain(seed, strategy) for seed in range(1, count + 1)]
    common = [one for one in domains if all(run.distance is not None for run in one.values())]
    return {
        "domains": count,
        "with_zone": sum(one[BASELINE].zone for one in domains),
        "agreed_under_all": len(common),
        "arrangements": {name: summarise(name, domains, common) for name in ARRANGEMENTS},
        "cpu_seconds": round(time.process_time() - began, 1),
    }


def show(figures: dict[str, Any]) -> None:
    print(f"{figures['domains']} domains, of which {figures['with_zone']} have a zone of agreement.")
    print(f"Distances and rounds are over the {figures['agreed_under_all']} on which every arrangement made a deal.")
    for name, measures in figures["arrangements"].items():
        print(name)
        for measured, value in measures.items():
            print(f"  {measured:24}{spell(value)}")


def main() -> None:
    parser = parser_for(__doc__, quick=f"only {QUICK_DOMAINS} domains")
    parser.add_argument("--strategy", help=f"for every party, in place of one drawn from {', '.join(STRATEGIES)}")
    options = parser.parse_args()
    figures = measure(QUICK_DOMAINS if options.quick else DOMAINS, options.strategy)
    report(figures, options, show)


if __name__ == "__main__":
    main()
