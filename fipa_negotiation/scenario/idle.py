"""Finds the bidders of a scenario who have nothing to bid with. That is no mistake in itself, but often a slip."""

import warnings

from fipa_negotiation.errors import NegotiationWarning
from fipa_negotiation.preferences.bidding import Quote
from fipa_negotiation.protocols.catalog import METHODS
from fipa_negotiation.scenario.model import Scenario


def warn_of_idle_bidders(scenario: Scenario) -> None:
    bidders = [party for name, party in scenario.parties.items() if name != scenario.initiator]
    for party in bidders if METHODS[scenario.protocol][1] == "bid" else ():
        if party.profile.strategies["bid"].make is Quote:  # The default, which has no terms.
            cause = f"{party.spec.name} has nothing to bid with, and will refuse the call"
            keys = "`valuation`" if party.spec.role == "buyer" else "`quote`, `cost`, `prices`"
            fix = f"Give it {keys} or a strategy that bids. Preferences alone bid nothing."
            warnings.warn(str(party.place.error("no-bid", cause, fix)), NegotiationWarning, stacklevel=2)
