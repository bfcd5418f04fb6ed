"""What a strategy is shown of a combinatorial auction, and what it may bid for."""

from collections.abc import Collection, Mapping
from dataclasses import KW_ONLY, dataclass
from decimal import Decimal

from fipa_negotiation.ontology.values import spell
from fipa_negotiation.wire import Json


@dataclass(frozen=True, slots=True)
class Lot:
    items: tuple[str, ...]
    payment: str
    """`pay-as-bid` or `vcg`."""
    reverse: bool
    """Whether the initiator buys."""
    item_prices: Mapping[str, Decimal]
    """Forward, an item's reserve. In reverse, its outside price."""

    def describe(self) -> Json:
        prices = {item: spell(price) for item, price in self.item_prices.items()}
        return {"items": list(self.items), "payment": self.payment, "reverse": self.reverse, "item_prices": prices}


def how_paid(*, vcg: bool, reverse: bool) -> str:
    """It completes `a winner ...`."""
    if not vcg:
        return "is paid what it bid" if reverse else "pays what it bid"
    return (
        "is paid what its items would have cost without it" if reverse else "pays what the others lose by its winning"
    )


@dataclass(frozen=True, slots=True)
class Bundle:
    """One price for all of these items, or none of them."""

    items: Collection[str]
    price: object
    _: KW_ONLY
    group: str | Collection[str] | None = None
    """Its XOR group, or several. Of the bundles in one group, at most one wins."""
    id: str | None = None
    """By default its place in the bid, counted from 1."""
