"""A bidder with a standing list of bundles. It bids for those that the call and its own bounds allow."""

from collections.abc import Sequence

from fipa_negotiation.bundles.market import Bid
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.preferences.bundles import Bundle
from fipa_negotiation.preferences.strategy import Bundles, Call, Withdraw


class BundleList:
    def __init__(self, bundles: Sequence[Bid]) -> None:
        self.bundles = bundles

    def bid(self, call: Call) -> Bundles | Withdraw:
        price, names = call.ontology.price, call.ontology.bundle
        if call.lot is None or price is None or names is None:
            return Withdraw(rationale="its bundles are for a combinatorial auction")
        items = call.bounds.get(names.name, Range()) & Range(members=frozenset(call.lot.items))
        prices = call.bounds.get(price.name, Range())
        bids = [bid for bid in self.bundles if bid.items in items and bid.price in prices]
        if fitting := [Bundle(bid.items, bid.price, group=bid.groups, id=bid.id) for bid in bids]:
            return Bundles(fitting, rationale=f"{len(fitting)} of its {len(self.bundles)} bundles")
        return Withdraw(rationale="none of its bundles is within the request and its bounds")
