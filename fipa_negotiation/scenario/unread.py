"""Finds the rules of a scenario that nobody reads. They are no mistake, since a sweep may vary the protocol."""

import warnings

from fipa_negotiation.errors import NegotiationWarning
from fipa_negotiation.protocols.catalog import BARGAINS, CONTRACT_NETS, SEVERAL_WINNERS
from fipa_negotiation.scenario.model import Scenario

_READ_UNDER = {
    "review_after_rounds": BARGAINS,
    "max_winners": SEVERAL_WINNERS,
    "allow_partial": CONTRACT_NETS,
    "disclosure": ("vickrey", "second-score", "combinatorial"),
}
_INITIATORS = ("max_winners", "allow_partial", "disclosure")


def warn_of_unread_rules(scenario: Scenario) -> None:
    top = scenario.data if isinstance(scenario.data, dict) else {}
    for key, protocols in _READ_UNDER.items():
        own = {name: party.place for name, party in scenario.parties.items() if getattr(party.spec, key) is not None}
        if scenario.protocol not in protocols:
            places = [*[scenario.place] * (top.get(key) is not None), *own.values()]
            cause, fix = f"it has no effect under {scenario.protocol}", f"It is for {', '.join(protocols)}."
        else:
            places = [place for name, place in own.items() if key in _INITIATORS and name != scenario.initiator]
            cause, fix = "it has no effect for a bidder", f"Move it to {scenario.initiator}, or to the top."
        for place in places:
            warnings.warn(str(place.at(key).error("no-effect", cause, fix)), NegotiationWarning, stacklevel=2)
