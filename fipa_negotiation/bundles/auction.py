"""Solves an auction whose bids are all in hand, with no agents."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from fipa_negotiation.bundles.market import ZERO, Market
from fipa_negotiation.bundles.reading.bids_csv import read_csv
from fipa_negotiation.bundles.reading.cats import is_cats, read_cats
from fipa_negotiation.bundles.reading.entries import checked, from_mappings, read_items
from fipa_negotiation.bundles.reading.prices import read_price
from fipa_negotiation.bundles.solver import solve
from fipa_negotiation.display.cells import Table, counted
from fipa_negotiation.display.markup import el
from fipa_negotiation.display.notebook import Part, Shown, heading
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.sheet import read_sheet_text
from fipa_negotiation.errors import InputError, brief, suggest

Source = str | os.PathLike[str] | Iterable[Mapping[str, Any]]
Price = Decimal | float | str
ItemPrices = Price | Mapping[str, Price] | None
_RULES = ("pay-as-bid", "vcg")


@dataclass(frozen=True, kw_only=True)
class WinningBid:
    id: str
    bidder: str
    items: tuple[str, ...]
    price: Decimal


@dataclass(frozen=True, kw_only=True)
class AuctionResult(Shown):
    """docs/auction-solve.md describes the fields."""

    welfare: Decimal
    winners: tuple[WinningBid, ...]
    optimal: bool
    bound: Decimal
    gap: float | None
    left: tuple[str, ...]
    outside_cost: Decimal
    payment: str
    payments: Mapping[str, Decimal] | None
    total_payments: Decimal | None

    @property
    def winning_bids(self) -> tuple[str, ...]:
        return tuple(bid.id for bid in self.winners)

    def _parts(self) -> Iterator[Part]:
        proof = "This is optimal." if self.optimal else f"This is not proved optimal: the bound is {self.bound:f}."
        yield heading(counted(len(self.winners), "winning bid"), f", with a welfare of {self.welfare:f}. {proof}")
        if self.winners:
            rows = [[bid.id, bid.bidder, ", ".join(bid.items), f"{bid.price:f}"] for bid in self.winners]
            yield Table(["Bid", "Bidder", "Items", "Price"], rows, 3)
        if self.payments:
            paid = [[bidder, f"{amount:f}"] for bidder, amount in self.payments.items()]
            yield Table(["Bidder", f"Payment ({self.payment})"], paid)
        if self.left:
            yield el("p", f"Items that no winner gets: {', '.join(self.left)}.")


def solve_auction(
    bids: Source,
    *,
    reverse: bool = False,
    items: Sequence[str] | None = None,
    reserve: ItemPrices = None,
    outside: ItemPrices = None,
    payment: Literal["pay-as-bid", "vcg"] = "pay-as-bid",
    time_limit: float | None = None,
) -> AuctionResult:
    """Find the winners of a combinatorial auction, and their payments by the rule that `payment` names.

    `bids` is a CATS or CSV file, or mappings with `items`, `price` and optionally `id`, `bidder` and `group`.
    `reserve`, or in reverse `outside`, is one price for every item, or a price by item. Check the result's `optimal`.
    """
    if (reserve if reverse else outside) is not None:
        cause = "a reverse auction has no reserves" if reverse else "only a reverse auction has outside prices"
        fix = "Give outside prices instead." if reverse else "Make it a reverse auction, or give reserves instead."
        raise InputError("bad-value", cause, fix, field="reserve" if reverse else "outside")
    if payment not in _RULES:
        cause = f"{brief(payment)} is not a payment rule"
        raise InputError("bad-value", cause, suggest(str(payment), _RULES), field="payment")
    market = read_market(bids, items)
    with Place().at("outside" if reverse else "reserve").blame():
        market = Market(market.items, market.bids, reverse, _by_item(outside if reverse else reserve, market.items))
    solution = solve(market, vcg=payment == "vcg", time_limit=time_limit)
    allocation = solution.allocation
    return AuctionResult(
        welfare=allocation.welfare,
        winners=tuple(
            WinningBid(id=bid.id, bidder=bid.bidder, items=bid.items, price=bid.price) for bid in allocation.winners
        ),
        optimal=solution.optimal,
        bound=solution.bound,
        gap=solution.gap,
        left=allocation.left,
        outside_cost=market.priced(allocation.left) if reverse else ZERO,
        payment=payment,
        payments=solution.payments,
        total_payments=solution.total_payments,
    )


def read_market(source: Source, items: Sequence[str] | None = None) -> Market:
    with Place().at("items").blame():
        items = None if items is None else read_items(items)
    if not isinstance(source, str | os.PathLike):
        return Market(*checked(from_mappings(source), items))
    if not (text := read_sheet_text(path := Path(source))).strip():
        raise Place(path, {(): 1}).error("empty", "the file is empty", "See docs/auction-solve.md.")
    if is_cats(text):
        goods, entries = read_cats(text, path)
        return Market(*checked(entries, goods if items is None else items))
    items, entries = read_csv(text, path, items)
    return Market(*checked(entries, items))


def _by_item(prices: ItemPrices, items: tuple[str, ...]) -> dict[str, Decimal]:
    if not isinstance(prices, Mapping):
        return {} if prices is None else dict.fromkeys(items, read_price(prices))
    return {str(item): read_price(price) for item, price in prices.items()}
