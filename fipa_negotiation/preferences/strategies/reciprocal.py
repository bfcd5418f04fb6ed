"""Two strategies that concede only in return. Among several parties, they answer the one that has conceded least."""

from collections.abc import Iterator

from fipa_negotiation.preferences.menu import Menu, Values
from fipa_negotiation.preferences.strategies.course import Course, Stance
from fipa_negotiation.preferences.strategies.planner import Plan, Planner
from fipa_negotiation.preferences.strategy import Turn

_STEPS = 300


class TitForTat(Planner):
    """Gives up as much of its own utility as the other side's offers have gained in it, and `goodwill` on top."""

    def __init__(self, goodwill: float = 0.05) -> None:
        if isinstance(goodwill, bool) or not isinstance(goodwill, int | float) or not 0 <= goodwill <= 1:
            raise ValueError("goodwill must be a number from 0 to 1")
        self.goodwill, self._course = goodwill, Course()

    def plan(self, turn: Turn) -> Plan:
        self._course.follow(turn)
        conceded = min(map(_conceded, self._course.others(turn)))
        if turn.voting and (mediator := self._course.mediator(turn)):
            conceded = max(conceded, _conceded(mediator))
        asked = turn.space.best - conceded - (self.goodwill if turn.round else 0)
        threshold = max(round(asked, 12), turn.preferences.reservation)
        return Plan(threshold, turn.space.offer(threshold, turn.their_last_offer), "it concedes as much as they have")


def _conceded(stance: Stance) -> float:
    return stance.best - next(iter(stance.backed.values()), 0.0)


class Micro(Planner):
    """MiCRO: goes down its offers from the best, by one for each different offer of the other side."""

    settles = False

    def __init__(self) -> None:
        self._course = Course()
        self._menu: Menu | None = None
        self._rest: Iterator[tuple[float, Values]] = iter(())
        self._ranked: list[tuple[float, Values]] = []

    def plan(self, turn: Turn) -> Plan:
        if (menu := Menu.of(turn, _STEPS, self._menu)) is not self._menu:
            self._menu, self._rest = menu, menu.descending()
            self._ranked = [next(self._rest)]
        course, ranked = self._course, self._ranked
        course.follow(turn)
        earned = min(len(stance.backed) for stance in course.others(turn))
        mine = course.stances[turn.me].backed
        if not turn.voting:
            earned = min(earned, len(mine))
        elif mediator := course.mediator(turn):
            earned = max(earned, len(mediator.backed) - 1)
        while len(ranked) <= earned and (entry := next(self._rest, None)) and entry[0] >= turn.preferences.reservation:
            ranked.append(entry)
        threshold, values = ranked[min(earned, len(ranked) - 1)]
        if values not in mine:
            return Plan(threshold, menu.terms(values), "its next best offer, in return for a new one")
        return Plan(threshold, menu.terms(turn.rng.choice(ranked)[1]), "an earlier offer, until they make a new one")
