"""The rounds that `resolves` saves, and what it costs, on generated two-party domains.

Each domain is played with and without rules, by the same strategies, and changes are paired by domain.
The party with rules sits first in every other domain.
"""

from collections.abc import Sequence
from typing import Any

from estimates import mean, spell
from measuring import parser_for, report

from fipa_negotiation.lab.loop import Played, play
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import load_scenario

DOMAINS, QUICK_DOMAINS, ROUNDS = 200, 15, 40
STRATEGIES = ("boulware", "linear")
# How many of its five terms the party has rules for, and how many the other side has.
SETTINGS = {"one side, 2 terms": (2, 0), "both sides, 2 terms": (2, 2), "one side, all 5 terms": (5, 0)}


def rules(party: dict[str, Any], ontology: dict[str, Any], count: int) -> list[dict[str, str]]:
    """For the terms that matter least to it, with the default step and no limit."""
    terms = party["preferences"]["terms"]
    return [
        {"term": name, "direction": direction}
        for name in sorted(terms, key=lambda name: terms[name]["weight"])[:count]
        for direction in (("lower", "higher") if ontology["terms"][name]["type"] == "integer" else ("different",))
    ]


def play_domain(seed: int, strategy: str, counts: tuple[int, int]) -> Played:
    data = generate_scenario(terms=5, values=(5, 12), ordered=3, opposition=0.7, reservation=(0.2, 0.5), seed=seed)
    parties = [
        party | {"strategy": strategy, "resolves": rules(party, data["ontology"], count)}
        for party, count in zip(data["parties"], counts, strict=True)
    ]
    seated = parties[:: 1 if seed % 2 else -1]
    played = play(load_scenario(data | {"parties": seated, "deadline": {"rounds": ROUNDS}}), seed)
    if played.forfeits:
        raise SystemExit(f"Domain {seed}: {played.forfeits}")
    return played


def compare(plain: Sequence[Played], ruled: Sequence[Played]) -> dict[str, Any]:
    """A run with no deal counts with all its rounds, and at each party's reservation value."""
    pairs = list(zip(plain, ruled, strict=True))
    return {
        "deals": sum(bool(played.deals) for played in ruled),
        "rounds_saved": mean([before.rounds - after.rounds for before, after in pairs]),
        "own_utility_change": mean([b.utilities["party-1"] - a.utilities["party-1"] for a, b in pairs]),
        "other_utility_change": mean([b.utilities["party-2"] - a.utilities["party-2"] for a, b in pairs]),
    }


def measure(count: int) -> dict[str, Any]:
    seeds, figures = range(1, count + 1), {}
    for strategy in STRATEGIES:
        plain = [play_domain(seed, strategy, (0, 0)) for seed in seeds]
        figures[strategy] = {
            "deals": sum(bool(played.deals) for played in plain),
            "rounds": mean([played.rounds for played in plain]),
            "with_rules": {
                name: compare(plain, [play_domain(seed, strategy, counts) for seed in seeds])
                for name, counts in SETTINGS.items()
            },
        }
    return {"domains": count, "strategies": figures}


def show(figures: dict[str, Any]) -> None:
    for strategy, plain in figures["strategies"].items():
        deals = f"{plain['deals']} deals in {figures['domains']} domains"
        print(f"{strategy}, with no rules: {deals}, after {plain['rounds']['mean']:.1f} rounds")
        for name, changes in plain["with_rules"].items():
            print(f"  rules on {name}: {changes['deals']} deals")
            for key in ("rounds_saved", "own_utility_change", "other_utility_change"):
                print(f"    {key:22}{spell(changes[key])}")


def main() -> None:
    options = parser_for(__doc__, quick=f"only {QUICK_DOMAINS} domains").parse_args()
    figures = measure(QUICK_DOMAINS if options.quick else DOMAINS)
    report(figures, options, show)


if __name__ == "__main__":
    main()
