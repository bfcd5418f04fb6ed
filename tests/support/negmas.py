"""Scenarios for NegMAS negotiators, and the same ones played in NegMAS alone."""

from negmas.sao import SAOMechanism

from fipa_negotiation.lab.loop import play
from fipa_negotiation.preferences.negmas.outcomes import Outcomes
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import load_scenario


def duel(first, second, rounds=30, **domain):
    data = generate_scenario(**{"terms": 3, "values": 4, "opposition": 0.8, "reservation": 0.2, "seed": 1} | domain)
    parties = [party | {"strategy": {"use": use}} for party, use in zip(data["parties"], (first, second), strict=True)]
    return load_scenario(data | {"parties": parties, "deadline": {"rounds": rounds}})


def offers_in(played):
    return [dict(move.content.terms) for move in played.moves if move.content.act in ("propose", "counter")]


def bridged(scenario, seed=0):
    """Its offers, and its deal or None."""
    played = play(scenario, seed)
    assert not played.forfeits
    return offers_in(played), dict(played.deals[0].terms) if played.deals else None


def native(scenario, *kinds):
    profiles = [party.profile for party in scenario.parties.values()]
    sides = [Outcomes(scenario.ontology, profile.preferences) for profile in profiles]
    functions, rounds = [side.utility_function() for side in sides], profiles[0].rules.rounds
    mechanism = SAOMechanism(outcome_space=functions[0].outcome_space, n_steps=rounds)
    for kind, function in zip(kinds, functions, strict=True):
        mechanism.add(kind(), ufun=function)
    mechanism.run()
    # NegMAS lets the very last turn make an offer that nobody can answer.
    offers = [sides[0].terms(offer) for offer in mechanism.offers[: 2 * rounds - 1]]
    return offers, mechanism.agreement and sides[0].terms(mechanism.agreement)
