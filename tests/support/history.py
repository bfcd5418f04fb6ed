"""Real runs of one buyer against a series of sellers, some with a reviewer's rulings."""

from pathlib import Path
from random import Random

from tests.support.net import Net

SUPPLY = {
    "name": "supply",
    "terms": {
        "price": {"type": "money", "currency": "EUR", "min": 50, "max": 150, "step": "0.1"},
        "days": {"type": "integer", "min": 0, "max": 100},
        "grade": {"type": "choice", "values": ["a", "b", "c"]},
    },
}


def buyer(weights=(0.5, 0.3, 0.2), reservation=0.3, **keys):
    price, days, grade = weights
    terms = {
        "price": {"weight": price, "best": 50, "worst": 150},
        "days": {"weight": days, "best": 0, "worst": 100},
        "grade": {"weight": grade, "scores": {"a": 1, "b": 0.5, "c": 0}},
    }
    return {"name": "buyer", "strategy": "boulware", "preferences": {"reservation": reservation, "terms": terms}} | keys


def supply(buyer, seed=0, rounds=8):
    """Each seed gives a seller with other tastes and another pace."""
    rng = Random(seed)
    terms = {
        "price": {"weight": rng.random(), "best": 150, "worst": 50},
        "days": {"weight": rng.random(), "best": 100, "worst": 0},
        "grade": {"weight": rng.random(), "scores": {"a": 0, "b": 0.5, "c": 1}},
    }
    strategy = {"use": "linear", "params": {"beta": 0.3 + rng.random()}}
    seller = {"name": "seller", "strategy": strategy, "preferences": {"reservation": 0.3, "terms": terms}}
    return {
        "protocol": "alternating-offers",
        "ontology": SUPPLY,
        "deadline": {"rounds": rounds},
        "parties": [buyer, seller],
    }


def record(scenarios, folder, review=None):
    """`review` is given the terms of the buyer's first review item, and returns a verdict and any amended terms."""
    for index, scenario in enumerate(scenarios):
        net = Net(scenario, Path(folder, f"run-{index}")).open()
        if review and (items := net["buyer"].items()):
            verdict, amended = review(net.scenario.ontology.decode(items[0]["offers"][0]["terms"]))
            net["buyer"].rule(verdict, **amended)
        net.audit_and_close()
    return folder
