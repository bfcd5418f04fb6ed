"""Two strategies that learn nothing, to measure others against."""

from fipa_negotiation.preferences.menu import Menu
from fipa_negotiation.preferences.strategies.planner import Plan, Planner
from fipa_negotiation.preferences.strategy import Turn

_STEPS, _DRAWS = 300, 20


class Hardliner(Planner):
    """Offers and accepts only its best, even in the last turn."""

    settles = False

    def plan(self, turn: Turn) -> Plan:
        best = turn.space.best
        return Plan(best, turn.space.offer(best, turn.their_last_offer), "its best offer")


class RandomOffers(Planner):
    """Draws an offer that is as good as walking away, and accepts one that is as good as the draw."""

    def __init__(self) -> None:
        self._menu: Menu | None = None

    def plan(self, turn: Turn) -> Plan:
        menu = self._menu = Menu.of(turn, _STEPS, self._menu)
        reservation = turn.preferences.reservation
        for _ in range(_DRAWS):
            drawn = [turn.rng.choice(column) for column in menu.options]
            if sum(gain for gain, _ in drawn) >= reservation:
                break
        # Where few offers are good enough, the last draw is raised until it is.
        terms = turn.space.offer(reservation, menu.terms(tuple(value for _, value in drawn)))
        return Plan(turn.preferences.utility(terms), terms, "a random offer")
