"""How `adaptive` ranks in a round robin with Python ports of ANAC agents and NegMAS's own negotiators.

Every pair meets in both seats on the public Genius and GeniusWeb domains, with no self-play. Discounts are
removed, since the ports are told of none. Which domains are played depends on their size alone.
"""

import argparse
import json
import math
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fipa_negotiation.errors import InputError, NegotiationError
from fipa_negotiation.lab import loop
from fipa_negotiation.lab.intervals import mean_interval
from fipa_negotiation.lab.tournament import tournament
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import load_scenario
from fipa_negotiation.scenario.sources import find_scenarios, read_scenario

PORTS = ("CUHKAgent", "Atlas3", "AgentK", "NiceTitForTat", "LuckyAgent2022", "HardHeaded")
FIELD = tuple(f"negmas:{name}" for name in (*PORTS, "Boulware", "Conceder", "MiCRO"))
REPEATS = {100: 2, 1000: 1}
TARGET = 0.03
# AgentK and NiceTitForTat go through the outcomes at every turn, so a game costs outcomes times rounds.
MOST_WORK = 2_500_000
MOST_OUTCOMES = 1_000_000  # The bridge refuses more.
PATIENT = {"plugin_timeout": 3600}  # No port forfeits for being slow.
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

Domain = dict[str, Any]


def public_domains(data: Path) -> list[tuple[Domain, int]]:
    """Each without its discounts, and with its number of outcomes."""
    domains = []
    for folder in data / "genius", data / "geniusweb":
        if not folder.is_dir():
            raise InputError("no-file", f"there is no folder {folder}", "Give --data, or use --quick.")
        for source in find_scenarios(folder):
            domain: Any = read_scenario(source)[0]
            for party in domain["parties"]:
                party["preferences"].pop("discount", None)
            terms = load_scenario(domain).ontology.terms.values()
            domains.append((domain, math.prod(term.size for term in terms)))
    return domains


def generated_domains() -> list[tuple[Domain, int]]:
    made = (generate_scenario(terms=3, values=4, opposition=0.6 + 0.1 * seed, seed=seed) for seed in range(3))
    return [(domain, 4**3) for domain in made]


def play(domains: Sequence[Domain], strategies: Sequence[str], out: Path, **settings: Any) -> pd.DataFrame:
    patient = [domain | PATIENT for domain in domains]
    return tournament(patient, strategies, self_play=False, out=out, plots=False, **settings).negotiations


def read_field(stored: Path, domains: Sequence[Domain], rounds: int, repeats: int) -> pd.DataFrame:
    """The games among the opponents, from an earlier run. One on each domain is played again, and must end alike."""
    if not (file := stored / "negotiations.parquet").is_file():
        raise InputError("no-file", f"there is no file {file}", "Let the run with --field-only finish.")
    rows, kept = pd.read_parquet(file), []
    rows = rows[rows["strategy"].isin(FIELD) & rows["opponent"].isin(FIELD)]
    games = math.perm(len(FIELD), 2) * repeats
    for index, domain in enumerate(domains):
        kept.append(own := rows[rows["scenario"] == domain["name"]])
        start = 2 * (index * 13 % games)  # A stride that reaches every opponent.
        if len(own) != 2 * games or not ends_alike(own.iloc[start : start + 2], domain, rounds):
            cause = f"the games on {domain['name']} in {stored} are not those that would be played now"
            raise InputError("stale", cause, "Leave out --field.")
    return pd.DataFrame(pd.concat(kept))


def ends_alike(game: pd.DataFrame, domain: Domain, rounds: int) -> bool:
    parties = [party | {"strategy": name} for party, name in zip(domain["parties"], game["strategy"], strict=True)]
    scenario = load_scenario(domain | PATIENT | {"parties": parties, "deadline": {"rounds": rounds}})
    played = loop.play(scenario, int(game["seed"].iloc[0]))
    if played.forfeits:
        return list(played.forfeits) == list(game["party"][game["forfeit"].notna()])
    return (played.rounds, played.utilities) == (game["rounds"].iloc[0], game.set_index("party")["utility"].to_dict())


def margin(rows: pd.DataFrame, strategy: str) -> dict[str, Any] | None:
    """Over the best other strategy. Each domain gives one difference of means, and the interval is Student's t."""
    means = rows.pivot_table("advantage", "scenario", "strategy")
    if strategy not in means or means.shape[1] < 2:
        return None
    rival = means.drop(columns=strategy).mean().idxmax()
    differences = (means[strategy] - means[rival]).dropna()
    low, high = mean_interval(differences)
    return {
        "over": rival,
        "margin": round(differences.mean(), 4),
        "ci95": None if math.isnan(low) else [round(low, 4), round(high, 4)],
        "domains": len(differences),
        "domains_ahead": int((differences > 0).sum()),
        "reached": bool(differences.mean() >= TARGET and low > 0),
    }


def summarise(rows: pd.DataFrame, strategy: str) -> dict[str, Any]:
    means = rows.groupby(["strategy", "scenario"])[["advantage", "agreed"]].mean().groupby("strategy").mean()
    ranked = means.sort_values("advantage", ascending=False).round(4).rename(columns={"agreed": "agreement_rate"})
    lost = rows[rows["forfeit"].notna()]
    forfeits = lost.groupby(["strategy", "scenario"])["forfeit"].agg(games="count", cause="first")
    return {
        "domains": sorted(set(rows["scenario"])),
        "negotiations": len(rows) // 2,
        "ranking": ranked.reset_index().to_dict("records"),
        "margin": margin(rows, strategy),
        "forfeits": forfeits.reset_index().to_dict("records"),
        "margin_without_forfeits": margin(rows[~rows["seed"].isin(lost["seed"])], strategy),
    }


def measure(options: argparse.Namespace, folder: Path) -> Iterable[dict[str, Any]]:
    sized = generated_domains() if options.quick else public_domains(options.data)
    for rounds, repeats in ({20: 1} if options.quick else REPEATS).items():
        most = MOST_OUTCOMES if options.all else MOST_WORK // rounds
        domains = [domain for domain, outcomes in sized if outcomes <= most]
        out, settings = folder / f"rounds-{rounds}", {"rounds": rounds, "repeats": repeats, "workers": options.workers}
        if options.field:
            field = read_field(options.field / out.name, domains, rounds, repeats)
            duels = [
                play(domains, [options.strategy, other], out / other.replace(":", "-"), **settings) for other in FIELD
            ]
            rows = pd.concat([field, *duels], ignore_index=True)
        else:
            rows = play(domains, FIELD if options.field_only else (*FIELD, options.strategy), out, **settings)
        left_out = {domain["name"]: outcomes for domain, outcomes in sized if outcomes > most}
        yield {"rounds": rounds, "repeats": repeats, "left_out": left_out} | summarise(rows, options.strategy)


def show(table: dict[str, Any], strategy: str) -> None:
    print(f"\n{table['rounds']} rounds: {len(table['domains'])} domains, {table['negotiations']:,} negotiations")
    if table["left_out"]:
        print("Left out for their size:", ", ".join(f"{name} ({n:,})" for name, n in table["left_out"].items()))
    print(f"  {'strategy':<38}advantage  agreement")
    for entry in table["ranking"]:
        name = entry["strategy"] + " (Python port)" * (entry["strategy"].removeprefix("negmas:") in PORTS)
        print(f"  {name:<38}{entry['advantage']:9.3f}{entry['agreement_rate']:11.1%}")
    for lost in table["forfeits"]:
        print(f"{lost['strategy']} forfeits {lost['games']} on {lost['scenario']}: it {lost['cause']}")
    if not table["forfeits"]:
        print("No game was forfeited.")
    shown = {
        "Margin": table["margin"],
        "Without forfeited games": table["forfeits"] and table["margin_without_forfeits"],
    }
    for title, lead in shown.items():
        if lead:
            interval = "{:+.3f} to {:+.3f}".format(*lead["ci95"]) if lead["ci95"] else "none"
            ahead, verdict = f"{lead['domains_ahead']} of {lead['domains']}", "met" if lead["reached"] else "missed"
            print(f"{title}: {strategy} {lead['margin']:+.3f} over {lead['over']}, paired 95% interval {interval}.")
            print(f"It is ahead on {ahead} domains. The target, {TARGET} with an interval above zero, is {verdict}.")


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--quick", action="store_true", help="three small generated domains at 20 rounds, as a trial")
    parser.add_argument("--all", action="store_true", help="every domain that the bridge takes, which needs hours")
    parser.add_argument("--strategy", default="adaptive", help="the strategy to rank")
    parser.add_argument("--data", type=Path, default=DATA, metavar="DIR", help="holds genius/ and geniusweb/")
    parser.add_argument("--out", type=Path, metavar="DIR", help="keep the games here, and resume from them")
    parser.add_argument("--workers", type=int, help="by default, one for each core")
    parts = parser.add_mutually_exclusive_group()
    parts.add_argument("--field-only", action="store_true", help="play only the games among the opponents")
    parts.add_argument("--field", type=Path, metavar="DIR", help="take those from the --out of a finished run")
    options = parser.parse_args()
    if options.strategy in FIELD:
        parser.error(f"{options.strategy} is in the field already")
    if options.field and options.out and options.field.resolve() == options.out.resolve():
        parser.error("--out would overwrite the tables in --field")
    return options


def main() -> None:
    options = read_options()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            tables = list(measure(options, options.out or Path(scratch)))
        except NegotiationError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(error.exit_code)
    source = "generated" if options.quick else "public"
    if options.json:
        print(
            json.dumps(
                {"strategy": options.strategy, "source": source, "discounted": False, "tables": tables}, indent=2
            )
        )
        return
    print(f"Round robin on {source} domains, undiscounted. The ANAC agents are Python ports, not the originals.")
    for table in tables:
        show(table, options.strategy)


if __name__ == "__main__":
    main()
