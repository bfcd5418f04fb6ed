"""The `adaptive` strategy: hold while waiting is free, then close in a few falling offers.

It looks at what the others do, and never at who they are. The constants were tuned on generated domains.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

from fipa_negotiation.preferences.menu import Menu, Values
from fipa_negotiation.preferences.strategies.course import Course
from fipa_negotiation.preferences.strategies.planner import Plan, Planner
from fipa_negotiation.preferences.strategies.prospects import Prospect, Prospects
from fipa_negotiation.preferences.strategy import Turn

_CLOSING, _CLOSING_SHARE = 4.0, 0.004  # The close takes this many offers for each other party, and this share of all.
_CONTENT = 0.02  # By the deadline, an offer this near its best is not worth waiting over.
_LEAD = 2  # How many more different offers it makes than the others have.
_DEPTH = 0.9  # How far a gesture may go toward the best that they have offered.
_SAFE = 0.2  # How far a gesture stays below their own offers, in their utility.
_TRIES = 8  # How many new offers it weighs as a gesture in one turn.
_REGRET = 0.5  # It counts no deal as this much advantage below walking away, so it seldom gambles a sure one.
_VOTING = 4  # The exponent of time in its threshold for a mediator's text.
_HASTE = 1.5  # With a discount, it has made its whole concession at the time `discount ** _HASTE`.
_WAIT = 0.4  # It takes less than it offers, by what this share of the deadline would cost.
_UNKNOWN = 1000  # The rounds that it assumes before time has begun to pass.
_STEPS = 60


class Adaptive(Planner):
    def __init__(self) -> None:
        self._course = Course()
        self._prospects: Prospects | None = None
        self._menu: Menu | None = None
        self._rest: Iterator[tuple[float, Values]] = iter(())
        self._next: tuple[float, Values] | None = None

    def plan(self, turn: Turn) -> Plan:
        self._course.follow(turn)
        if turn.voting:
            return _vote(turn)
        menu, prospects = self._prepare(turn)
        rounds = _rounds(turn)
        # Only the party that speaks first in a round gets an answer to an offer in the last one.
        left = rounds - 1 - turn.round - (turn.parties[0] != turn.me)
        if left <= 0:
            return _finish(prospects.weigh(turn, menu), self._otherwise(turn, menu), answered=left == 0)
        share = (left - 0.5) / (_CLOSING * (len(turn.parties) - 1) + _CLOSING_SHARE * rounds)
        if (discount := turn.preferences.discount) < 1:
            share = min(share, max(1 - turn.time / max(discount**_HASTE, 1e-12), 0))
        if share >= 1:
            return self._hold(turn, menu, prospects, rounds)
        return _close(turn, prospects.weigh(turn, menu), self._otherwise(turn, menu), share)

    def _prepare(self, turn: Turn) -> tuple[Menu, Prospects]:
        if (menu := Menu.of(turn, _STEPS, self._menu)) is not self._menu:
            self._menu, self._rest = menu, menu.descending()
            self._next = next(self._rest)
        self._prospects = self._prospects or Prospects(turn, self._course)
        return menu, self._prospects

    def _hold(self, turn: Turn, menu: Menu, prospects: Prospects, rounds: int) -> Plan:
        """Ask for the best, but match each new offer of theirs, so that a party who reciprocates keeps moving."""
        best, others = turn.space.best, self._course.others(turn)
        floor = max(turn.preferences.reservation, turn.space.worst)
        threshold = best - _CONTENT * turn.time * (best - floor)
        mine = self._course.stances[turn.me].backed
        if turn.round and len(mine) < min(len(stance.backed) for stance in others) + _LEAD:
            offered = min(max(floor, min(stance.best for stance in others)), best)
            least = best - (best - offered) * min(_DEPTH, rounds / 100) * turn.time**0.3
            tries = 0
            while self._next and self._next[0] >= least and tries < _TRIES:
                values, self._next = self._next[1], next(self._rest, None)
                if values not in mine:
                    tries += 1
                    if prospects.shortfall(values) > _SAFE:
                        return Plan(threshold, menu.terms(values), "a new offer, to keep the other side moving")
        return Plan(threshold, turn.space.offer(best, turn.their_last_offer), "its best offer, while there is time")

    def _otherwise(self, turn: Turn, menu: Menu) -> float:
        """What it makes of the failure of its last offer: no deal, unless another party then has the last word."""
        reservation = turn.preferences.reservation
        no_deal = reservation - _REGRET * (turn.space.best - reservation)
        if turn.parties[0] == turn.me or len(turn.parties) > 2:
            return no_deal
        theirs = self._course.stances[turn.parties[0]]
        good = [v for v in theirs.latest if theirs.backed[v] >= reservation and menu.terms(v) in turn.space]
        standing = no_deal + sum(theirs.backed[values] - no_deal for values in good) / max(len(theirs.latest), 1)
        # A party that has conceded with every offer is expected to go on so until its last.
        worths = [theirs.backed[values] for values in theirs.latest]
        if (pace := min((later - earlier for earlier, later in pairwise(worths)), default=0.0)) <= 0:
            return standing
        final = min(worths[-1] + pace * (_rounds(turn) - 1 - turn.round), turn.space.best)
        return max(standing, final) if final >= reservation else standing


def _close(turn: Turn, prospects: list[Prospect], otherwise: float, share: float) -> Plan:
    """`share` is how much of the way is left from its best offer to the one on which it expects to end."""
    aim = max(prospects, key=lambda p: (p.utility - otherwise) * p.chance).utility
    target = aim + (max(p.utility for p in prospects) - aim) * share
    chosen = max((p for p in prospects if p.utility >= target - 1e-9), key=lambda p: (p.chance, p.utility))
    patience = turn.preferences.discount ** min(1 - turn.time, _WAIT)
    return Plan(chosen.utility * patience, chosen.terms, "the likeliest offer that meets a falling target")


def _finish(prospects: list[Prospect], otherwise: float, *, answered: bool) -> Plan:
    """It accepts whatever is as good as it can expect from a last offer of its own."""
    chosen = max(prospects, key=lambda p: (p.utility - otherwise) * p.last_chance)
    expected = min(otherwise + (chosen.utility - otherwise) * chosen.last_chance, chosen.utility)
    return Plan(expected if answered else 0.0, chosen.terms, "the last offer with the best expected utility")


def _vote(turn: Turn) -> Plan:
    """A vote cannot steer, and a text may not come back, so the threshold falls steadily."""
    best, floor = turn.space.best, max(turn.preferences.reservation, turn.space.worst)
    threshold = best - (best - floor) * turn.time ** (_VOTING * turn.preferences.discount)
    return Plan(threshold, turn.space.offer(threshold, turn.offer), "the text is below the threshold")


def _rounds(turn: Turn) -> int:
    """How many rounds there are in all. Under a deadline in seconds, that goes by the pace so far."""
    if turn.rounds or turn.time >= 1:
        return turn.rounds or turn.round + 1
    return math.floor(turn.round / turn.time + 1e-6) + 1 if turn.round and turn.time else turn.round + _UNKNOWN
