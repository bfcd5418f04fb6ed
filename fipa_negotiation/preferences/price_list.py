"""A seller that bids from a price list. It never offers an item, or a quantity, that no row covers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from fipa_negotiation.ontology.ontology import QUANTITY, Ontology
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.preferences.bidding import Quote, with_fixed_defaults
from fipa_negotiation.preferences.quality.bidding import best_bid
from fipa_negotiation.preferences.strategy import Call, Offer, Withdraw


@dataclass(frozen=True, slots=True)
class Row:
    """One quantity break of one item."""

    terms: Terms
    min_quantity: Decimal | int = 0
    capacity: Decimal | int | None = None


@dataclass(frozen=True, slots=True)
class Prices:
    keys: tuple[str, ...]
    """The text terms that every row names, and so every request must."""
    rows: Mapping[tuple[Value | None, ...], Sequence[Row]]
    """By the values of `keys`, in the file's order."""

    def matching(self, request: Terms) -> list[Row]:
        rows = self.rows.get(tuple(request.get(name) for name in self.keys), ())
        return [row for row in rows if all(request.get(name, value) == value for name, value in row.terms.items())]


class PriceList:
    def __init__(self, prices: Callable[[Ontology], Prices]) -> None:
        self._prices = prices

    def bid(self, call: Call) -> Offer | Withdraw:
        call = with_fixed_defaults(call)
        if not (rows := self._prices(call.ontology).matching(call.request)):
            return Withdraw(rationale="its price list has no row for this request")
        return best_bid(call, [(row.terms, row) for row in rows], _bid) if call.scoring else _bid(rows, call)


def _bid(rows: Sequence[Row], call: Call) -> Offer | Withdraw:
    asked = call.ontology.with_defaults(call.request).get(QUANTITY)
    if not isinstance(asked, int | Decimal):
        return _quote(rows[0], {}, call)
    offers = [(quantity, row) for row in rows if (quantity := _most(row, asked, call)) is not None]
    if not offers:
        small = all(asked < row.min_quantity for row in rows)
        return Withdraw(rationale=f"the quantity is {'under its lowest break' if small else 'over its capacity'}")
    quantity, row = max(offers, key=lambda offer: (offer[0], offer[1].min_quantity))
    return _quote(row, {QUANTITY: quantity}, call)


def _most(row: Row, asked: Decimal | int, call: Call) -> Any:
    """The most that this row can offer, or `None`."""
    if row.capacity is None or asked <= row.capacity:
        return asked if asked >= row.min_quantity else None
    term = call.ontology.terms[QUANTITY]
    shares = term.indexes_in(Range(row.min_quantity, row.capacity))
    return (term.value_at(shares[-1]) or None) if shares and call.divisible else None


def _quote(row: Row, quantity: Terms, call: Call) -> Offer | Withdraw:
    terms = {**row.terms, **quantity}
    whole = call.ontology.with_defaults({**call.request, **terms})
    if missing := call.ontology.missing(whole):
        return Withdraw(rationale=f"neither the request nor its price list gives {', '.join(missing)}")
    held = call.request if call.outcry else whole  # In an English auction, the listed price is only a limit.
    if beyond := [name for name, allowed in call.bounds.items() if name in held and held[name] not in allowed]:
        return Withdraw(rationale=f"the {', '.join(beyond)} would be outside its bounds")
    choice = Quote(terms).bid(call)
    return replace(choice, rationale="its price list") if isinstance(choice, Offer) else choice
