"""What anyone can check of an award without a solver, from those bids that it knows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import ROUND_CEILING, Decimal

from fipa_negotiation.acl.combinatorial import Allotment
from fipa_negotiation.acl.parts import Award
from fipa_negotiation.bundles.market import Allocation, Bid, Market, total
from fipa_negotiation.bundles.solution import Solution
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.values import EXACT, Terms
from fipa_negotiation.protocols.combinatorial.call import BundleCall, mark

NO_GAP = "0.000000"


def spell_gap(solution: Solution) -> str | None:
    """Rounded up, so that only a proved optimum has none."""
    welfare = solution.allocation.welfare
    if solution.optimal or not welfare:
        return NO_GAP if solution.optimal else None
    gap = EXACT.divide(EXACT.subtract(solution.bound, welfare), welfare.copy_abs())
    return f"{gap.quantize(Decimal(NO_GAP), ROUND_CEILING, EXACT):f}"


def read_allotment(rfq: BundleCall, award: Award) -> Allotment:
    allotment = award.allotment
    if allotment is None or len(set(allotment.marks)) < len(allotment.marks):
        raise CheckError("bad-award", "it has no allotment, or marks a bundle twice")
    if allotment.optimal != (allotment.gap == NO_GAP):
        raise CheckError("bad-award", "its gap belies what it says of being optimal")
    if rfq.vcg and not allotment.optimal:
        raise CheckError("bad-award", "VCG payments need a proved optimum")
    return allotment


def marked(market: Market, salts: Mapping[str, str], allotment: Allotment) -> list[Bid]:
    marks = set(allotment.marks)
    return [bid for bid in market.bids if mark(bid, salts[bid.bidder]) in marks]


def check_allocation(market: Market, salts: Mapping[str, str], allotment: Allotment) -> Allocation:
    """For a market of all the revealed bids."""
    if len(winners := marked(market, salts, allotment)) < len(allotment.marks):
        raise CheckError("bad-award", "it marks a bundle that nobody revealed")
    if flaw := market.flaw(winners):
        raise CheckError("bad-award", flaw)
    return market.allocate(winners)


def check_share(market: Market, won: Sequence[Bid]) -> None:
    """For one bidder's winning bundles, whoever has the other items."""
    items = tuple({item: None for bid in won for item in bid.items})
    prices = {item: price for item, price in market.item_prices.items() if item in items}
    if flaw := replace(market, items=items, bids=tuple(won), item_prices=prices).flaw(won):
        raise CheckError("bad-award", flaw)


def payment_range(rfq: BundleCall, won: Sequence[Bid]) -> tuple[Decimal, Decimal]:
    """The least and the most that a winner of these bundles pays, or is paid, whatever the others have bid."""
    bid = total(one.price for one in won)
    if not rfq.vcg:
        return bid, bid
    listed = rfq.empty.priced(items_of(won))
    return (bid, listed) if rfq.empty.reverse else (listed, bid)


def check_payment(rfq: BundleCall, won: Sequence[Bid], price: Terms | None) -> Terms | None:
    """The terms of the deal of one who wins these bundles, and is told of this price."""
    if not won and price is None:
        return None
    least, most = payment_range(rfq, won)
    paid = price.get(rfq.term) if price else None
    if not won or not isinstance(paid, Decimal) or not least <= paid <= most:
        raise CheckError("bad-award", "a payment does not follow from the bundles that it marks")
    return rfq.terms_for(items_of(won), paid)


def items_of(bids: Sequence[Bid]) -> set[str]:
    return {item for bid in bids for item in bid.items}


def by_bidder(bids: Sequence[Bid]) -> dict[str, list[Bid]]:
    shares: dict[str, list[Bid]] = {}
    for bid in bids:
        shares.setdefault(bid.bidder, []).append(bid)
    return shares
