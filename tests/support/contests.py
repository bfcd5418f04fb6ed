"""Small scenarios and strategy files for tournaments and sweeps."""

import time
from pathlib import Path

import yaml

from fipa_negotiation.lab.tournament import tournament
from fipa_negotiation.scenario.generate import generate_scenario

MINE = """
from fipa_negotiation import Accept, Offer

class Mine:
    def __init__(self, floor=0.6):
        self.floor = floor

    def decide(self, turn):
        if turn.acceptable and (turn.last or turn.preferences.utility(turn.offer) >= self.floor):
            return Accept()
        return Offer(turn.space.offer(turn.rng.uniform(self.floor, 1), turn.their_last_offer))
"""

# It plays as Mine does, but waits at its first turn for as long as the file `hold` is there and `free` is used up.
HELD = f"""{MINE}
import os, time

class Held(Mine):
    def __init__(self, folder):
        super().__init__()
        with open(f"{{folder}}/begun", "a") as file:
            print(os.getpid(), os.getppid(), file=file)
        while os.path.exists(f"{{folder}}/hold") and len(open(f"{{folder}}/begun").readlines()) > 4:
            time.sleep(0.02)
        time.sleep(0.04)
"""


def domain(seed=0, **keys):
    return generate_scenario(terms=3, values=4, seed=seed, **keys) | {"deadline": {"rounds": 8}}


def pie(reservations=(0.2, 0.4), discount=1, **keys):
    """Ten slices. `left` wants them all, and `right` wants `left` to have none."""
    parties = [
        {"name": name, "preferences": {"reservation": floor, "discount": discount, "terms": {"slices": wish}}}
        for name, floor, wish in zip(
            ("left", "right"), reservations, ({"best": 10, "worst": 0}, {"best": 0, "worst": 10}), strict=True
        )
    ]
    ontology = {"name": "pie", "version": 1, "terms": {"slices": {"type": "integer", "min": 0, "max": 10}}}
    scenario = {"name": "pie", "protocol": "alternating-offers", "ontology": ontology, "parties": parties}
    return scenario | {"deadline": {"rounds": 5}} | keys


def price_listed(price):
    """A call for proposals, answered from a file."""
    Path("prices.csv").write_text(f"item,price\nbolt,{price}\n")
    terms = {
        "item": {"type": "text"},
        "price": {"type": "money", "currency": "EUR", "min": 1, "max": 9, "step": "0.01"},
    }
    wish = {"terms": {"price": {"best": 1, "worst": 9}}}
    parties = [{"name": "shop", "role": "buyer", "preferences": wish}, {"name": "mill", "prices": "prices.csv"}]
    ontology = {"name": "bolts", "version": 1, "terms": terms}
    return {"protocol": "contract-net", "ontology": ontology, "request": {"item": "bolt"}, "parties": parties}


def saved(scenario, name="scenario.yaml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(yaml.safe_dump(scenario, sort_keys=False))
    return name


def contest(scenarios, strategies, **options):
    return tournament(scenarios, strategies, **{"workers": 1, "plots": False, "progress": False} | options)


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def begun():
    """The process, and its parent, of each negotiation that `Held` has begun."""
    lines = Path("begun").read_text().splitlines() if Path("begun").exists() else []
    return [tuple(map(int, line.split())) for line in lines]
