"""What the items of a deal are worth to a bidder in a combinatorial auction, if its scenario tells the truth."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from fipa_negotiation.bundles.market import Market, listed
from fipa_negotiation.bundles.solution import UncoveredError
from fipa_negotiation.bundles.solver import solve
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.protocols.combinatorial.call import check_ontology
from fipa_negotiation.scenario.bundles import read_bids
from fipa_negotiation.scenario.model import Party, Scenario


def value_of_items(truth: Scenario, member: Party, deal: Deal) -> Decimal:
    """The best use that a buyer can make of them, or a seller's cheapest way to supply them."""
    items, sells = _items(deal), truth.parties[truth.initiator].spec.role != "seller"
    bids = read_bids(member.spec.bundles, member.spec.name, deal.ontology, member.place.at("bundles"))
    within = [(bid, tuple(item for item in bid.items if item in items)) for bid in bids]
    usable = tuple(replace(bid, items=part) for bid, part in within if part == bid.items or (part and sells))
    try:
        return solve(Market(items, usable, reverse=sells)).allocation.welfare.copy_abs()
    except UncoveredError:
        cause = f"a lie has it supply {listed(items)}, for which there is no true cost"
        raise member.place.at("bundles").error("missing-key", cause, "Add a bundle that covers them.") from None


def _items(deal: Deal) -> tuple[str, ...]:
    items: Any = deal.terms[check_ontology(deal.ontology)[1]]
    return tuple(items)
