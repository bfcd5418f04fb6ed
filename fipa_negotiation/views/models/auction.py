"""The bids and awards of any protocol that opens with a call."""

from typing import Literal

from fipa_negotiation.views.models.base import Amount, Moment, Plain, TermValues, View

PriceRule = Literal["own-bid", "second-bid", "second-score", "reserve", "vcg"]


class BidderView(View):
    """One who was, or was to be, called."""

    party: Plain
    """Its name."""
    called: Moment | None
    """Null if no call to it is known."""
    sealed: Moment | None
    """When its sealed bid came in, still closed."""
    out: Moment | None
    """When it declined, left or was turned down."""
    why_out: Plain | None
    """The same in plain words."""


class BidView(Moment):
    """One bid, or one bundle of a bid. Its moment is when this view learnt what it says."""

    party: Plain | None
    """Null in an auction whose bidders stay unknown to each other."""
    price: Amount | None
    """The value of the price term."""
    terms: TermValues
    """As far as they are known."""
    score: Amount | None
    """Under `second-score`, the published value of its quality less its price."""
    utility: float | None
    """What it is worth to the initiator, where that side is known and has preferences."""
    bundle: Plain | None
    """Under `combinatorial`, the bidder's id for it."""
    items: list[Plain]
    """Those of the bundle."""
    groups: list[Plain]
    """Of one bidder's bundles in a group, at most one wins."""
    won: Moment | None
    """When it was awarded, unless that award has fallen through."""


class AwardView(Moment):
    """What one winner was awarded. It binds nobody until it is among the deals."""

    party: Plain
    """The winner."""
    terms: TermValues
    """As far as they are known."""
    payment: Amount | None
    """The value of the price term, which may differ from what it bid."""
    value: Amount | None
    """What the whole award is worth."""
    price_rule: PriceRule
    """Where the payment comes from."""
    price_setter: Plain | None
    """The runner-up whose bid sets it."""
    void: Moment | None
    """When it fell through."""


class AuctionView(View):
    """A call for bids, and what came of it."""

    direction: Literal["buying", "selling"]
    """What the initiator does."""
    rule: Plain
    """How the winner and the payment are found, in plain words."""
    called: Moment | None
    """The first call."""
    closes: Plain | None
    """In UTC, when the latest call closes."""
    reserve: Amount | None
    """The worst price that the initiator takes, where it is public or that side is known."""
    reserve_score: Amount | None
    """Under `second-score`, the lowest score that can win."""
    min_step: Plain | None
    """Under `english`, an amount or a percentage."""
    items: dict[Plain, Amount | None]
    """Under `combinatorial`, each item with its reserve or its outside price."""
    bidders: list[BidderView]
    """As far as they are known."""
    bids: list[BidView]
    """In the order of the steps."""
    awards: list[AwardView]
    """In the order of the steps."""
    unawarded: list[Plain] | None
    """The items that no winner gets, once the initiator's side is known to have made its award."""
    optimal: bool | None
    """Whether the combination of winners was proved the best."""
