"""The built-in strategies for calls for proposals."""

from collections.abc import Mapping
from decimal import Decimal

from fipa_negotiation.ontology.ontology import QUANTITY
from fipa_negotiation.ontology.values import Range, Terms, pinned, read_decimal
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.strategy import Bids, Call, Offer, Ranking, Withdraw


class Quote:
    """Answers with fixed terms. A quoted quantity is a capacity: it offers no more than was asked."""

    def __init__(self, terms: Mapping[str, object] | None = None) -> None:
        self.terms = terms

    def bid(self, call: Call) -> Offer | Withdraw:
        if self.terms is None:
            return Withdraw(rationale="it has no quote")
        terms = {**call.request, **call.ontology.parse(self.terms)}
        if call.ontology.divisible(call.request):
            terms[QUANTITY] = min(terms[QUANTITY], call.request[QUANTITY])
        changed = [name for name, value in call.request.items() if terms[name] != value]
        if changed and not (changed == [QUANTITY] and call.divisible):
            return Withdraw(rationale=f"its quote does not meet the request for {', '.join(changed)}")
        if any(name in call.bounds and terms[name] not in call.bounds[name] for name in call.request):
            return Withdraw(rationale="the request is outside its bounds")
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
        allowed = call.bounds.get(price.name, Range()) & Range(min=price.read(self.cost))
        if not price.has_value_in(allowed):
            return Withdraw(rationale="its cost is above every price that it may offer")
        fixed = call.ontology.with_defaults(call.request)
        if set(call.ontology.missing(fixed)) - {price.name}:
            return Withdraw(rationale="the call asks for more than a price")
        space = Space(call.ontology, call.preferences, pinned(fixed) | {price.name: allowed})
        if space.best < call.preferences.reservation:
            return Withdraw(rationale="no price meets its reservation value")
        terms = space.offer(call.preferences.reservation, near={**fixed, price.name: price.min})
        return Offer(terms, rationale="its cost")


class BestScore:
    """Ranks proposals by utility, then price, then the call's order. It drops those below the reservation value."""

    def award(self, bids: Bids) -> Ranking:
        preferences, price = bids.preferences, bids.ontology.price

        def score(terms: Terms) -> tuple[float, Decimal]:
            return preferences.utility(terms), -read_decimal(terms[price.name] if price else 0)

        worth = [bid for bid in bids.bids if preferences.utility(bid.terms) >= preferences.reservation]
        ranked = sorted(worth, key=lambda bid: score(bid.terms), reverse=True)
        return Ranking([bid.bidder for bid in ranked], threshold=preferences.reservation, rationale="best score first")
