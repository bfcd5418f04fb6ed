"""What these strategies share: whatever one plans, it keeps to its reservation value and its authority."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.strategy import Accept, Offer, Turn, Withdraw


class Plan(NamedTuple):
    threshold: float
    """The least that it accepts."""
    terms: Terms
    """What it offers otherwise: from the space, and worth the reservation value or more."""
    rationale: str


class Planner(ABC):
    settles = True
    """Whether it takes anything as good as walking away, once no counter would be answered."""

    @abstractmethod
    def plan(self, turn: Turn) -> Plan:
        """It is asked only if the space has an offer as good as walking away."""

    def decide(self, turn: Turn) -> Offer | Accept | Withdraw:
        reservation = turn.preferences.reservation
        worth = turn.preferences.utility(turn.offer) if turn.offer and turn.acceptable else -1.0
        hopeless = turn.space.empty or turn.space.best < reservation
        if worth >= reservation and (hopeless or (turn.last and self.settles)):
            return Accept(threshold=reservation, rationale="the offer beats walking away, and nothing better can come")
        if hopeless:
            return Withdraw(threshold=reservation, rationale="no offer within its bounds beats walking away")
        threshold, terms, rationale = self.plan(turn)
        if worth >= (threshold := max(round(threshold, 12), reservation)):
            return Accept(threshold=threshold, rationale="the offer meets the threshold")
        return Offer(terms, threshold=threshold, rationale=rationale)
