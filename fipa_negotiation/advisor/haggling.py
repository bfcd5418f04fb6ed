"""`/negotiate` and `/counter`: each side lowers its aspiration by rounds, and offers what is nearest to the other's."""

from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, model_validator
from typing_extensions import TypedDict

from fipa_negotiation.advisor.fields import MILLION, Days, OpenModel, Price, Share, documented, exact, whole
from fipa_negotiation.advisor.grid import Grid
from fipa_negotiation.analysis.plane import Cell
from fipa_negotiation.documents.model import problem

MAX_ROUNDS = 1000
Role = Literal["buyer", "seller"]
_ROLES: tuple[Role, Role] = ("buyer", "seller")


def _rising(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] >= ends[1]:
        raise problem("bad-value", "the range does not rise", "Give the low end first, and then a higher one.")
    return ends


class Stance(OpenModel):
    w_price: Share
    w_deadline: Share
    """With `w_price`, it adds up to 1."""
    reservation: Share = 0.0
    patience: Share = 0.9
    """In round r, it asks for a utility of `reservation + (1 - reservation) * patience**r`."""

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if abs(exact(self.w_price) + exact(self.w_deadline) - 1) > Fraction(1, MILLION):
            cause = f"w_price and w_deadline add up to {self.w_price + self.w_deadline:.7g}"
            raise problem("bad-value", cause, "Make them add up to 1.", "w_deadline")
        return self

    @property
    def on_price(self) -> Fraction:
        return (exact(self.w_price) / (exact(self.w_price) + exact(self.w_deadline))).limit_denominator(10**12)

    def aspiration(self, number: int) -> int:
        return round(MILLION * round(self.reservation + (1 - self.reservation) * self.patience**number, 6))


class Ranges(OpenModel):
    price_range: Annotated[tuple[Price, Price], AfterValidator(_rising)]
    deadline_range: Annotated[tuple[Days, Days], AfterValidator(_rising)]


class NegotiateRequest(Ranges):
    buyer: Stance
    seller: Stance
    max_rounds: Annotated[int, *whole(1, MAX_ROUNDS)] = 12


class TheirOffer(OpenModel):
    price: Price
    deadline: Days


class CounterRequest(Ranges, Stance):
    role: Role
    round: Annotated[int, *whole(0, 10**6)]
    opponent_offer: TheirOffer


class Offer(TypedDict):
    price: float
    deadline: int


class Step(Offer):
    round: int
    by: Role


@documented
class NegotiateAnswer(TypedDict):
    agreement: Offer | None
    buyer_utility: float
    seller_utility: float
    pareto_optimal: bool
    """No offer in the trace beats the agreement. Another deal may."""
    rounds: int
    trace: list[Step]


class CounterAnswer(TypedDict):
    accept: bool
    counter_offer: Offer | None
    my_utility_of_opponent_offer: float
    aspiration: float


def negotiate(request: NegotiateRequest) -> NegotiateAnswer:
    stances = request.buyer, request.seller
    grid = Grid(request.price_range, request.deadline_range, (request.buyer.on_price, request.seller.on_price))
    plane, agreed = grid.plane, None
    offers = [plane.point(Cell(0, 0)), plane.point(plane.last)]
    while agreed is None and len(offers) < 2 * request.max_rounds + 2:
        number, side = divmod(len(offers), 2)
        if offers[-1].utilities[side] >= (level := stances[side].aspiration(number - 1)):
            agreed = offers[-1]
        else:
            offers.append(plane.point(_answer(grid, side, level, offers[-1].cell)))
    ours, theirs = utilities = agreed.utilities if agreed else (0, 0)
    beaten = any(o.utilities != utilities and o.utilities[0] >= ours and o.utilities[1] >= theirs for o in offers)
    return NegotiateAnswer(
        agreement=agreed and _offer(grid, agreed.cell),
        buyer_utility=ours / MILLION,
        seller_utility=theirs / MILLION,
        pareto_optimal=agreed is not None and not beaten,
        rounds=min(len(offers) // 2, request.max_rounds),
        trace=[Step(round=n // 2, by=_ROLES[n % 2], **_offer(grid, one.cell)) for n, one in enumerate(offers)],
    )


def counter(request: CounterRequest) -> CounterAnswer:
    side, theirs, level = _ROLES.index(request.role), request.opponent_offer, request.aspiration(request.round)
    grid = Grid(request.price_range, request.deadline_range, (request.on_price, request.on_price), [theirs.price])
    cell, utilities = grid.plane.point(grid.cell(theirs.price, theirs.deadline))
    # A score stops at 0, so it does not show how far beyond our own end of a range an offer is.
    beyond = any(at < 0 if side else at > last for at, last in zip(cell, grid.plane.last, strict=True))
    accept = utilities[side] >= level and not beyond
    return CounterAnswer(
        accept=accept,
        counter_offer=None if accept else _offer(grid, _answer(grid, side, level, cell)),
        my_utility_of_opponent_offer=utilities[side] / MILLION,
        aspiration=level / MILLION,
    )


def is_heavy(request: Ranges) -> bool:
    """A move costs about as much as 200 more days in its range do."""
    return (request.deadline_range[1] - request.deadline_range[0] + 200) * getattr(request, "max_rounds", 1) > 8000


def _answer(grid: Grid, side: int, level: int, to: Cell) -> Cell:
    nearest = grid.plane.nearest(side, level, to)
    assert nearest is not None, "its ideal point is worth 1"
    return nearest.cell


def _offer(grid: Grid, cell: Cell) -> Offer:
    return Offer(price=grid.price(cell), deadline=grid.days(cell))
