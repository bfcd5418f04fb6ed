"""What an ending is worth to a party by the scenario that is true, whichever scenario was played."""

import math
from decimal import Decimal
from itertools import repeat
from typing import Literal

from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.lab.bundle_values import value_of_items
from fipa_negotiation.lab.match import Record
from fipa_negotiation.ontology.values import Value, read_decimal, word
from fipa_negotiation.preferences.quality.scoring import Scoring, ScoringSpec, build_scoring
from fipa_negotiation.runtime.result import utility_of
from fipa_negotiation.scenario.costs import read_costs
from fipa_negotiation.scenario.model import Party, Scenario

Measure = Literal["profit", "utility", "saving"]


def measure_of(truth: Scenario, party: str) -> Measure | None:
    """None for a party of which the scenario says only how it acts, and not what it wants."""
    member = truth.parties[party]
    if member.spec.cost is not None:
        return "profit"
    if member.spec.valuation is not None:
        return "saving"
    if member.spec.bundles is not None:
        return "saving" if truth.parties[truth.initiator].spec.role == "seller" else "profit"
    if member.profile.preferences.scores:
        return "utility"
    stated = truth.reserve is not None or truth.protocol == "second-score"
    if party != truth.initiator or not stated:
        return None
    return "profit" if member.spec.role == "seller" else "saving"


def payoff(truth: Scenario, party: str, record: Record) -> float:
    member, ontology, measure = truth.parties[party], truth.ontology, measure_of(truth, party)
    deals = tuple(
        Deal("", truth.protocol, ontology, dict.fromkeys(parties), ontology.decode(terms), truth.request, "")
        for parties, terms in record["deals"]
        if party in parties
    )
    if measure == "utility":
        preferences = member.profile.preferences.in_context(member.profile.context)
        if party in record["forfeits"]:
            return 0.0
        if record["forfeits"] and not record["deals"]:
            return preferences.reservation
        return utility_of(deals, preferences, member.profile.rules, record["rounds"] or 0) or 0.0
    if measure is None or ontology.price is None:
        return math.nan
    limits = [_worth(truth, deal) if party == truth.initiator else _limit(truth, member, deal) for deal in deals]
    above = sum(map(_value_above, deals, repeat(ontology.price.name), limits), Decimal(0))
    return float(above if measure == "profit" else 0 - above)


def _limit(truth: Scenario, member: Party, deal: Deal) -> Value:
    """To a bidder: its valuation, or its cost."""
    if member.spec.bundles is not None:
        return value_of_items(truth, member, deal)
    if member.spec.valuation is not None and deal.ontology.price:
        return deal.ontology.price.read(member.spec.valuation)
    costs = read_costs(member.spec, deal.ontology, member.place)
    for name in costs.uncosted(deal.terms):
        cause = f"a lie has it deliver {name} {word(deal.terms[name])}, for which there is no true cost"
        raise member.place.at("surcharges", name).error("missing-key", cause, "Add a surcharge that covers it.")
    return costs.of(deal.terms)


def _worth(truth: Scenario, deal: Deal) -> Value:
    """To the initiator of a call: its reserve, or the value that it gives to the deal's quality."""
    if truth.reserve is not None:
        return truth.reserve
    scoring = scoring_of(truth)
    return Decimal(0) if scoring.unvalued(deal.terms) else scoring.value(deal.terms)


def scoring_of(scenario: Scenario) -> Scoring:
    spec = ScoringSpec.parse(dict(scenario.settings or {}), scenario.place)
    return build_scoring(spec, scenario.ontology, scenario.request, scenario.place)


def _value_above(deal: Deal, price: str, limit: Value) -> Decimal:
    """How much more the deal is worth than it would be at that price."""
    return read_decimal(deal.value) - read_decimal(deal.ontology.value({**deal.terms, price: limit}))
