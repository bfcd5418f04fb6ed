"""What `/deal` and `/referee` take and give: a price and a deadline, in plain terms."""

from typing import Literal

from typing_extensions import TypedDict

from fipa_negotiation.advisor.certificates import Certificate
from fipa_negotiation.advisor.fields import Days, Flag, OpenModel, PositiveDays, PositivePrice, Price, Share, documented

Criterion = Literal["nash", "kalai_smorodinsky", "egalitarian", "utilitarian"]


class Buyer(OpenModel):
    budget: PositivePrice
    needed_by_days: PositiveDays
    """A wish, unless `hard_deadline` is set: a deal may deliver later, for a lower price."""
    cares_most_about: Literal["price", "speed", "both"] = "both"
    hard_deadline: Flag = False


class Seller(OpenModel):
    min_price: PositivePrice
    preferred_deadline_days: PositiveDays
    cares_most_about: Literal["price", "deadline", "both"] = "both"


class Proposal(OpenModel):
    price: Price
    deadline_days: Days


class DealRequest(OpenModel):
    buyer: Buyer
    seller: Seller


class RefereeRequest(DealRequest):
    proposed: Proposal
    buyer_reservation: Share = 0.0
    """The utility below which the buyer would rather walk away."""
    seller_reservation: Share = 0.0
    criterion: Criterion = "nash"
    """Which solution is the `best_deal`."""
    include_frontier: Flag = False


class PriceAndDays(TypedDict):
    price: float
    deadline_days: int


class ScoredDeal(PriceAndDays):
    buyer_utility: float
    seller_utility: float


@documented
class DealAnswer(TypedDict):
    deal: PriceAndDays | None
    """The Nash solution."""
    summary: str
    fair: bool
    """No deal is better for one side and worse for neither."""
    buyer_satisfaction: float
    seller_satisfaction: float


@documented
class IntegrativeGain(TypedDict):
    """What the best deal adds to splitting both ranges down the middle."""

    baseline_price: float
    baseline_deadline_days: int
    baseline_joint_utility: float
    best_joint_utility: float
    absolute_gain: float
    ratio: float
    utilitarian_ceiling: float


@documented
class Claim(TypedDict):
    individually_rational_buyer: bool
    """It is worth the buyer's reservation value, and keeps its budget and any hard deadline."""
    individually_rational_seller: bool
    pareto_efficient: bool
    dominated_by: PriceAndDays | None
    """Of the deals that are better for one side and worse for neither, that with the highest joint utility."""
    buyer_utility: float
    seller_utility: float
    within_zone: bool
    """Its price and its deadline are both within their ranges."""
    best_deal: ScoredDeal | None


@documented
class Finding(Claim):
    solutions: dict[Criterion, ScoredDeal | None]
    integrative_gain: IntegrativeGain | None
    frontier: list[ScoredDeal] | None
    frontier_complete: bool | None
    """False if `frontier` is only a sample."""
    verdict: str


class RefereeAnswer(Finding):
    certificate: Certificate
