"""The built-in strategies for calls for proposals.

In an English auction a bidder's own price is its limit, up to which it always bids the least that is allowed.
"""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal

from fipa_negotiation.ontology.ontology import QUANTITY
from fipa_negotiation.ontology.ranges import Range, pinned
from fipa_negotiation.ontology.values import Terms, Value, read_decimal
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.strategy import Bids, Call, Offer, Ranking, Withdraw


class Quote:
    """Answers with fixed terms. A quoted quantity is a capacity: it offers no more than was asked."""

    def __init__(self, terms: Mapping[str, object] | None = None) -> None:
        self.terms = terms

    def bid(self, call: Call) -> Offer | Withdraw:
        if self.terms is None:
            return Withdraw(rationale="it has no quote")
        call = with_fixed_defaults(call) if call.outcry else call
        terms = {**call.request, **call.ontology.parse(self.terms)}
        if call.ontology.divisible(call.request):
            terms[QUANTITY] = min(terms[QUANTITY], call.request[QUANTITY])
        changed = [name for name, value in call.request.items() if terms[name] != value]
        if changed and not (changed == [QUANTITY] and call.divisible):
            return Withdraw(rationale=f"its quote does not meet the request for {', '.join(changed)}")
        if any(name in call.bounds and terms[name] not in call.bounds[name] for name in call.request):
            return Withdraw(rationale="the request is outside its bounds")
        if call.outcry and (price := call.ontology.price) and price.name in terms:
            return _least_bid(call, terms[price.name])
        whole = call.ontology.with_defaults(terms)
        if not call.ontology.missing(whole) and call.preferences.utility(whole) < call.preferences.reservation:
            return Withdraw(rationale="its quote is below its reservation value")
        return Offer(terms, rationale="its standing quote")


class Cost:
    """Bids its cost, or the lowest price above it that its authority and reservation value allow.

    In a Vickrey RFQ no bid does better."""

    def __init__(self, cost: object) -> None:
        self.cost = cost

    def bid(self, call: Call) -> Offer | Withdraw:
        if (price := call.ontology.price) is None or call.space.empty:
            return Withdraw(rationale="the request is outside its bounds")
        cost = price.read(self.cost)
        if call.outcry:
            return Withdraw(rationale="it has no valuation") if call.outcry.rising else _least_bid(call, cost)
        return _nearest(call, price.min, Range(min=cost), "its cost")


class Valuation:
    """Buys in an English auction, at no more than its valuation."""

    def __init__(self, valuation: Value) -> None:
        self.valuation = valuation

    def bid(self, call: Call) -> Offer | Withdraw:
        if call.outcry and call.outcry.rising:
            return _least_bid(call, self.valuation)
        return Withdraw(rationale="a valuation is for buying in an English auction")


def score(bids: Bids, terms: Terms) -> tuple[float, Decimal]:
    price = bids.ontology.price
    return bids.preferences.utility(terms), -read_decimal(terms[price.name] if price else 0)


class BestScore:
    """Ranks proposals by utility, then price, then the call's order. It drops those below the reservation value."""

    def award(self, bids: Bids) -> Ranking:
        preferences = bids.preferences
        worth = [bid for bid in bids.bids if preferences.utility(bid.terms) >= preferences.reservation]
        ranked = sorted(worth, key=lambda bid: score(bids, bid.terms), reverse=True)
        return Ranking([bid.bidder for bid in ranked], threshold=preferences.reservation, rationale="best score first")


def with_fixed_defaults(call: Call) -> Call:
    """Where only the price is open, a term left at its default is as good as requested."""
    if call.protocol != "vickrey" and not call.outcry:
        return call
    terms, price = call.ontology.with_defaults(call.request), call.ontology.price
    return replace(call, request={name: value for name, value in terms.items() if not price or name != price.name})


def _least_bid(call: Call, limit: Value) -> Offer | Withdraw:
    assert call.outcry is not None
    least = call.outcry.next_price
    if call.space.empty:
        return Withdraw(rationale="the request is outside its bounds")
    wanted = Range(least, limit) if call.outcry.rising else Range(limit, least)
    return _nearest(call, least, wanted, "the smallest step that takes the lead")


def _nearest(call: Call, aim: Value, wanted: Range, rationale: str) -> Offer | Withdraw:
    """The request, at the wanted price nearest to `aim` that its authority and reservation value allow."""
    price, fixed = call.ontology.price, call.ontology.with_defaults(call.request)
    assert price is not None
    if not price.has_value_in(allowed := call.bounds.get(price.name, Range()) & wanted):
        return Withdraw(rationale="no price within its limit is left that it may offer")
    if set(call.ontology.missing(fixed)) - {price.name}:
        return Withdraw(rationale="the call asks for more than a price")
    space = Space(call.ontology, call.preferences, pinned(fixed) | {price.name: allowed})
    if space.best < call.preferences.reservation:
        return Withdraw(rationale="no price meets its reservation value")
    return Offer(space.offer(call.preferences.reservation, near={**fixed, price.name: aim}), rationale=rationale)
