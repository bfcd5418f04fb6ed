"""`/v1/vickrey`: what to bid in a sealed second-price auction, by the rule that our own RFQ clears with."""

from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from fipa_negotiation.advisor.fields import Price, amount, cents, documented
from fipa_negotiation.documents.model import FileModel
from fipa_negotiation.protocols.second_price import clear

MAX_RIVALS = 1000
_US = "you"


class VickreyRequest(FileModel):
    direction: Literal["buy", "sell"]
    """What you bid to do. To buy, the highest bid wins; to sell, the lowest."""
    value: Price
    """What the thing is worth to you or, to sell, what it costs you."""
    reserve: Price | None = None
    rival_bids: Annotated[list[Price], Field(max_length=MAX_RIVALS)] | None = None


@documented
class VickreyAnswer(TypedDict):
    bid: float
    winner: Literal["you", "rival"] | None
    """Null without `rival_bids`, or if nobody wins. You win a tie."""
    rival: int | None
    """The winner's place in `rival_bids`, from 0."""
    payment: float | None
    surplus: float | None
    """What you gain. Null without `rival_bids`."""
    rationale: str
    verified: bool
    """Other bids on every side of the value, the reserve and the best rival were tried, and none gained more."""


class _Auction:
    """In cents, and as a purchase: to buy at a price is to sell at its negative."""

    def __init__(self, request: VickreyRequest) -> None:
        self.sign = -1 if request.direction == "buy" else 1
        self.cost = self.signed(request.value)
        self.reserve = None if request.reserve is None else self.signed(request.reserve)

    def signed(self, price: float) -> Decimal:
        return Decimal(self.sign * cents(price))

    def play(self, bid: Decimal, rivals: list[Decimal]) -> tuple[str | None, Decimal | None, Decimal]:
        bids = {_US: bid} | {str(place): theirs for place, theirs in enumerate(rivals)}
        result = clear([*bids], bids, self.reserve)
        won = result.winner == _US and result.price is not None
        return result.winner, result.price, (result.price or 0) - self.cost if won else Decimal()

    def around(self, *others: Decimal) -> set[Decimal]:
        marks = [self.cost, *others, *([] if self.reserve is None else [self.reserve])]
        return {mark + step for mark in marks for step in (-2, -1, 0, 1, 2)}

    def truth_is_best(self, best_rival: list[Decimal]) -> bool:
        """Only the best rival bears on what we gain."""
        truthful = self.play(self.cost, best_rival)[2]
        return all(self.play(bid, best_rival)[2] <= truthful for bid in self.around(*best_rival))


def advise_bid(request: VickreyRequest) -> VickreyAnswer:
    auction, known = _Auction(request), request.rival_bids is not None
    rivals = [*map(auction.signed, request.rival_bids or ())]
    winner, price, gain = auction.play(auction.cost, rivals) if known else (None, None, Decimal())
    fields = [sorted(rivals)[:1], *([theirs] for theirs in auction.around())]
    rationale = "Bid your true value: your bid decides whether you win, and never the price."
    if auction.reserve is not None and auction.cost > auction.reserve:
        rationale += " It misses the reserve, so you cannot win without a loss."
    elif known and winner is None:
        rationale += " With no rival and no reserve there is no second price, and so no award."
    return VickreyAnswer(
        bid=amount(cents(request.value)),
        winner=None if winner is None else "you" if winner == _US else "rival",
        rival=None if winner in (None, _US) else int(winner or 0),
        payment=None if price is None else amount(auction.sign * int(price)),
        surplus=amount(int(gain)) if known else None,
        rationale=rationale,
        verified=all(map(auction.truth_is_best, fields)),
    )
