"""The offers worth making near the deadline, each with the chance that all other parties take it.

A party's last threshold is unknown. It is taken to lie somewhat below what its own offers are now
worth to it, and above what it has just turned down. What it has backed itself is nearly sure.
"""

import heapq
import math
from itertools import islice
from typing import NamedTuple

from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.preferences.menu import Menu, Values
from fipa_negotiation.preferences.opponents import ConcessionModel
from fipa_negotiation.preferences.strategies.course import Course, Stance
from fipa_negotiation.preferences.strategy import Turn

_USUAL = 0.75  # The middle of a party's last threshold, in its own utility.
_BELOW = 0.1  # The middle is at least this far below the party's present offers.
_SPREAD = 0.08  # The scale of the logistic curve around that middle.
_LIKELY, _SURE = 0.85, 0.98  # The most for a guess, and the chance for an offer that the party has backed.
_FIRM = 0.8  # How far a refusal still holds in the next round.
_YIELDS = 0.2  # The chance that a party which has never moved takes anything at the deadline.
_RETRY = 0.5  # The chance that a commit which has failed goes through the next time.
_SEALED = 0.9  # The chance that a sealed bound lies between a party's amounts of money and the one that we want.
_OBSERVED = 100  # Later offers change a model too little to pay for a new search.
_WIDTH, _EFFORT = 40, 320  # The most offers in a search, and the most offers times terms.
_RECALLED = 3  # How many of a party's best offers are kept in mind.


class Prospect(NamedTuple):
    utility: float
    chance: float
    last_chance: float
    """The chance in view of what the others have just turned down."""
    terms: Terms


class _Reading:
    """What we make of one other party."""

    def __init__(self, turn: Turn, stance: Stance) -> None:
        self.stance, self.model = stance, ConcessionModel(turn.ontology, turn.preferences)
        self.observed, self._names = 0, tuple(turn.ontology.terms)
        self._scored, self._at_stake = turn.preferences.scores, 1.0
        self._worth: dict[Values, float] = {}
        terms = enumerate(turn.ontology.terms.values())
        self._money = {term.name: at for at, term in terms if term.type == "money" and term.name in self._scored}
        self._reached = dict.fromkeys(self._money, 0.0)
        """For each amount of money, our score for the furthest that the party has come."""

    def catch_up(self) -> None:
        if self.observed == (count := min(len(self.stance.backed), _OBSERVED)):
            return
        for values in islice(self.stance.backed, self.observed, count):
            self.model.observe(dict(zip(self._names, values, strict=True)))
            for name, at in self._money.items():
                self._reached[name] = max(self._reached[name], self._scored[name](values[at]))
        self.observed, self._worth = count, {}
        # Terms that we do not score always go its way. Counting them would make every offer look generous.
        first = zip(self._names, next(iter(self.stance.backed)), strict=True)
        self._at_stake = 1 - min(sum(self.model.gain(*pair) for pair in first if pair[0] not in self._scored), 0.75)

    def worth(self, values: Values) -> float:
        if (worth := self._worth.get(values)) is None:
            worth = self._worth[values] = 1 - (1 - sum(map(self.model.gain, self._names, values))) / self._at_stake
        return worth

    def barred(self, name: str, value: Value) -> float:
        """The chance that the value is beyond the party's authority, where no other term can make up for it."""
        if (reached := self._reached.get(name, 1.0)) >= 1:
            return 0.0
        return _SEALED * (max(self._scored[name](value) - reached, 0.0) / (1 - reached)) ** 2

    def level(self) -> float:
        return min(map(self.worth, self.stance.latest), default=1.0)

    def chances(self, offers: list[Values]) -> list[tuple[float, float]]:
        stance = self.stance
        # An offer that is worse for us than its first is a step back, and no sign that it will take less.
        first = next(iter(stance.backed.values()), 0.0)
        conceded = [self.worth(values) - _BELOW for values in stance.latest if stance.backed[values] >= first]
        middle = min([_USUAL, *conceded])

        def share(values: Values) -> float:
            return 1 / (1 + math.exp((middle - self.worth(values)) / _SPREAD))

        spent = _FIRM * max(map(share, stance.refused), default=0.0)
        # The less a party has moved, the more it may be keeping for the deadline, whatever it has refused.
        yields = _YIELDS / max(len(stance.backed), 1) ** 2
        unspent = 1 - (1 - yields) * spent

        def judge(values: Values) -> tuple[float, float]:
            if values in stance.backed and (values in stance.latest or values not in stance.refused):
                return _SURE, _SURE
            whole = share(values)
            last = (yields + (1 - yields) * _LIKELY * max(whole - spent, whole / 20)) / unspent
            allowed = math.prod([1 - self.barred(name, values[at]) for name, at in self._money.items()])
            return allowed * _LIKELY * whole, allowed * last

        return list(map(judge, offers))


class Prospects:
    def __init__(self, turn: Turn, course: Course) -> None:
        self._course = course
        self._readings = [_Reading(turn, stance) for stance in course.others(turn)]
        self._searched: tuple[Menu, int] | None = None
        self._frontier: dict[Values, tuple[float, Terms]] = {}
        self._blocked: set[Values] = set()

    def shortfall(self, values: Values) -> float:
        """How far an offer is below the present offers of the party that likes it least, in that party's utility."""
        for reading in self._readings:
            reading.catch_up()
        return max(reading.level() - reading.worth(values) for reading in self._readings)

    def weigh(self, turn: Turn, menu: Menu) -> list[Prospect]:
        """Never empty. Each is in the space, and as good as walking away."""
        for reading in self._readings:
            reading.catch_up()
        if self._searched != (key := (menu, sum(reading.observed for reading in self._readings))):
            self._searched, self._frontier = key, self._search(turn, menu)
        if turn.offer and not turn.acceptable and turn.offer in turn.space:  # So a compliance rule of ours blocks it.
            self._blocked.add(tuple(turn.offer[name] for name in menu.names))
        offers = self._frontier | self._recall(turn, menu)
        judged = zip(*(reading.chances([*offers]) for reading in self._readings), strict=True)
        prospects = []
        for (values, (utility, terms)), chances in zip(offers.items(), judged, strict=True):
            chance = last_chance = 0.0 if values in self._blocked else _RETRY ** self._course.failed[values]
            for own, own_last in chances:
                chance, last_chance = chance * own, last_chance * own_last
            prospects.append(Prospect(utility, chance, last_chance, terms))
        return prospects

    def _search(self, turn: Turn, menu: Menu) -> dict[Values, tuple[float, Terms]]:
        readings, reservation = self._readings, turn.preferences.reservation
        weights, width = [1.0] * len(readings), max(min(_WIDTH, _EFFORT // len(menu.names)), 8)

        def theirs(name: str, value: Value) -> float:
            pairs = zip(weights, readings, strict=True)
            return sum([w * (each.model.gain(name, value) - each.barred(name, value) / 2) for w, each in pairs])

        firsts = [values for reading in readings for values in islice(reading.stance.backed, 1)]
        favourites = [turn.space.offer(0.0, menu.terms(values)) for values in firsts]
        found = menu.frontier(theirs, reservation, width, favourites)
        # A sum can leave one party far behind, so search again with more weight on those who fare worst.
        for _ in range(2 if len(readings) > 1 else 0):
            fairest = max(found, key=lambda values: min(reading.worth(values) for reading in readings))
            weights = [w * math.exp(-3 * each.worth(fairest)) for w, each in zip(weights, readings, strict=True)]
            found += menu.frontier(theirs, reservation, width // 2, favourites)
        found.append(tuple(turn.space.offer(reservation).values()))  # Should rounding put all the rest below it.
        offers = {values: (turn.preferences.utility(terms := menu.terms(values)), terms) for values in found}
        return {values: offer for values, offer in offers.items() if offer[0] >= reservation}

    def _recall(self, turn: Turn, menu: Menu) -> dict[Values, tuple[float, Terms]]:
        """The best that others have backed, and their latest, brought within our space."""
        offers = {}
        for stance in (reading.stance for reading in self._readings):
            for values in (*heapq.nlargest(_RECALLED, stance.backed, key=stance.backed.__getitem__), *stance.latest):
                terms = turn.space.offer(turn.preferences.reservation, menu.terms(values))
                offers[tuple(terms.values())] = turn.preferences.utility(terms), terms
        return offers
