"""The built-in bargaining strategies. They differ only in how their threshold falls."""

from abc import ABC, abstractmethod

from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.preferences.strategy import Accept, Offer, Turn, Withdraw
from fipa_negotiation.preferences.utility import rounded

_TRIES = 2  # More find no more deals.
_MEMORY = 20  # For so many rounds, an offer that is made again is a repeat.
_SLACK = 0.02
_SEARCHES, _LATE = 100, 0.98


class _Conceding(ABC):
    def __init__(self) -> None:
        self._stale_until: dict[tuple[Value, ...], int] = {}
        """For the values of each offer that it has made, the last round in which that would be a repeat."""
        self._search_at = 0.0

    @abstractmethod
    def threshold(self, turn: Turn) -> float:
        """The least utility that it asks for at this turn."""

    def decide(self, turn: Turn) -> Offer | Accept | Withdraw:
        preferences, space = turn.preferences, turn.space
        reservation, asked = preferences.reservation, rounded(self.threshold(turn))
        threshold = asked if asked < space.best else space.best
        if turn.last or threshold < reservation:
            threshold = reservation
        if turn.acceptable and turn.offer and preferences.utility(turn.offer) >= threshold:
            return Accept(threshold=threshold, rationale="the offer meets the threshold")
        if space.empty or space.best < reservation:
            return Withdraw(threshold=threshold, rationale="no offer within its bounds beats walking away")
        near = turn.their_last_offer
        offer = Offer(terms := space.offer(threshold, near))  # With keywords, it would take three times as long.
        offer.threshold, offer.rationale = threshold, "the nearest offer that meets the threshold"
        if near and threshold < space.best - _SLACK and not turn.voting:
            values = tuple(terms.values())
            if self._stale_until.get(values, -1) >= turn.round and (mix := self._mix(turn, threshold, near, terms)):
                offer.terms, offer.rationale = mix, "another mix, since the nearest offer was turned down"
                values = tuple(mix.values())
            self._stale_until[values] = turn.round + _MEMORY
        return offer

    def _mix(self, turn: Turn, threshold: float, near: Terms, nearest: Terms) -> Terms | None:
        """A new offer that asks for no more than `nearest`: another mix, never a step back."""
        # In the middle of a long bargain the threshold hardly moves, so the searches are spread over the time.
        if turn.round >= _SEARCHES and turn.time < self._search_at:
            return None
        self._search_at = min(turn.time + 1 / _SEARCHES, _LATE)
        space, utility, history, rng = turn.space, turn.preferences.utility, turn.history, turn.rng
        for _ in range(_TRIES):
            # Another party's earlier offer is a better start than chance, but only chance brings in new values.
            step = history[int(rng.random() * len(history))]
            mix = space.offer(threshold, step.terms if step.terms and step.sender != turn.me else space.vary(near, rng))
            new = self._stale_until.get(tuple(mix.values()), -1) < turn.round
            if new and ((worth := utility(mix)) <= threshold + _SLACK or worth <= utility(nearest)):
                return mix
        return None


class TimeDependent(_Conceding):
    """Concedes the share `time ** (1 / beta)` of the way from its best offer to its worst acceptable one."""

    def __init__(self, beta: float) -> None:
        if isinstance(beta, bool) or not isinstance(beta, int | float) or not beta > 0:
            raise ValueError("beta must be a number above 0")
        super().__init__()
        self.beta = beta

    def threshold(self, turn: Turn) -> float:
        best, worst, reservation = turn.space.best, turn.space.worst, turn.preferences.reservation
        conceded: float = turn.time ** (1 / self.beta)
        return best - (best - (reservation if reservation > worst else worst)) * conceded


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
        super().__init__()
        self.patience = patience

    def threshold(self, turn: Turn) -> float:
        reservation = turn.preferences.reservation
        return reservation + (1 - reservation) * self.patience**turn.round
