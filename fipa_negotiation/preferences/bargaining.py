"""The built-in bargaining strategies. They differ only in how their threshold falls."""

from abc import ABC, abstractmethod

from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.strategy import Accept, Offer, Turn, Withdraw

_TRIES, _MEMORY, _SLACK = 6, 40, 0.02


class _Conceding(ABC):
    @abstractmethod
    def threshold(self, turn: Turn) -> float:
        """The least utility that it asks for at this turn."""

    def decide(self, turn: Turn) -> Offer | Accept | Withdraw:
        reservation = turn.preferences.reservation
        asked = min(self.threshold(turn), turn.space.best)
        threshold = reservation if turn.last else max(round(asked, 12), reservation)
        if turn.offer and turn.acceptable and turn.preferences.utility(turn.offer) >= threshold:
            return Accept(threshold=threshold, rationale="the offer meets the threshold")
        if turn.space.empty or turn.space.best < reservation:
            return Withdraw(threshold=threshold, rationale="no offer within its bounds beats walking away")
        near = turn.their_last_offer
        terms = turn.space.offer(threshold, near)
        if near and threshold < turn.space.best - _SLACK and (mix := _another_mix(turn, threshold, near, terms)):
            return Offer(mix, threshold=threshold, rationale="another mix, since the nearest offer was turned down")
        return Offer(terms, threshold=threshold, rationale="the nearest offer that meets the threshold")


def _another_mix(turn: Turn, threshold: float, near: Terms, nearest: Terms) -> Terms | None:
    """If `nearest` was offered before, a new offer that asks for no more: another mix, never a step back."""
    offered = [step.terms for step in turn.history[-_MEMORY:] if step.sender == turn.me]
    if nearest not in offered:
        return None
    most = max(turn.preferences.utility(nearest), threshold + _SLACK)
    mixes = (turn.space.offer(threshold, turn.space.vary(near, turn.rng)) for _ in range(_TRIES))
    return next((mix for mix in mixes if turn.preferences.utility(mix) <= most and mix not in offered), None)


class TimeDependent(_Conceding):
    """Concedes the share `time ** (1 / beta)` of the way from its best offer to its worst acceptable one."""

    def __init__(self, beta: float) -> None:
        if isinstance(beta, bool) or not isinstance(beta, int | float) or not beta > 0:
            raise ValueError("beta must be a number above 0")
        self.beta = beta

    def threshold(self, turn: Turn) -> float:
        floor = max(turn.preferences.reservation, turn.space.worst)
        return float(turn.space.best - (turn.space.best - floor) * turn.time ** (1 / self.beta))


class Boulware(TimeDependent):
    def __init__(self, beta: float = 0.2) -> None:
        super().__init__(beta)


class Linear(TimeDependent):
    def __init__(self, beta: float = 1.0) -> None:
        super().__init__(beta)


class Conceder(TimeDependent):
    def __init__(self, beta: float = 2.0) -> None:
        super().__init__(beta)


class Patience(_Conceding):
    """Asks for `reservation + (1 - reservation) * patience ** round`, whatever the deadline."""

    def __init__(self, patience: float = 0.9) -> None:
        if isinstance(patience, bool) or not isinstance(patience, int | float) or not 0 <= patience <= 1:
            raise ValueError("patience must be a number from 0 to 1")
        self.patience = patience

    def threshold(self, turn: Turn) -> float:
        reservation = turn.preferences.reservation
        return reservation + (1 - reservation) * self.patience**turn.round
