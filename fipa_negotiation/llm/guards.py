"""What a party lets its model do in one move. Nothing here but `REFUSAL` and the names of terms reaches a prompt."""

import math
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from fipa_negotiation.llm.seat import SeatSpec
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.strategy import Accept, Call, Choice, Offer, Turn
from fipa_negotiation.preferences.utility import Curve, rounded

# One sentence for every guard, so that a refusal says neither which limit was met nor how near it was.
REFUSAL = "your principal does not allow this move now. Choose one that serves your side better"

_NUMBER_WORDS = re.compile(
    r"\b(two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|dozen|hundred|thousand|[mb]illion"
    r"|(twen|thir|for|four|fif|six|seven|eigh|nine)t(een|y))s?\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Guards:
    situation: Turn | Call
    floor: float
    """The least utility that may be offered or accepted now. It is never below the reservation value."""
    may_withdraw: bool

    @classmethod
    def of(cls, situation: Turn | Call, spec: SeatSpec) -> Self:
        space, reservation, curve = situation.space, situation.preferences.reservation, spec.curve
        if isinstance(situation, Turn):
            time, last = situation.time, situation.last
        else:
            time, last = situation.round.number / situation.round.of if situation.round else 1.0, False
        share = curve.opening + (1 - curve.opening) * time ** (1 / curve.beta)
        floor = rounded(space.best - (space.best - max(reservation, space.worst)) * share)
        return cls(situation, reservation if last else max(floor, reservation), spec.may_withdraw)

    @property
    def has_room(self) -> bool:
        space = self.situation.space
        return not space.empty and space.best >= self.situation.preferences.reservation

    @cached_property
    def open_terms(self) -> list[Term]:
        """Those that the model chooses. Any other has one possible value, or none that could be listed."""
        ranges, terms = self.situation.space.ranges, self.situation.ontology.terms.values()
        return [term for term in terms if not term.free and _count(term, ranges.get(term.name, Range())) > 1]

    def whole(self, chosen: Terms) -> Terms:
        near = self.situation.their_last_offer if isinstance(self.situation, Turn) else None
        return {**self.situation.space.offer(self.floor, near), **chosen}

    def may_offer(self, terms: Terms) -> bool:
        return terms in self.situation.space and self.situation.preferences.utility(terms) >= self.floor

    @property
    def may_accept(self) -> bool:
        turn = self.situation
        if not isinstance(turn, Turn) or turn.offer is None:
            return False
        return turn.acceptable and turn.preferences.utility(turn.offer) >= self.floor

    def allow(self, choice: Choice) -> bool:
        if isinstance(choice, Accept):
            return self.may_accept
        if isinstance(self.situation, Turn) and self.situation.last and self.may_accept and not self.may_withdraw:
            return False  # To turn down the last offer is to withdraw.
        return not isinstance(choice, Offer) or self.may_offer(self.situation.ontology.parse(choice.terms))

    def is_gift(self, chosen: Terms) -> bool:
        """Whether a value is beyond its `worst`, where utility no longer falls, and nothing has called for it."""
        situation, space = self.situation, self.situation.space
        if isinstance(situation, Turn):
            asked = situation.their_last_offer
        else:
            asked = situation.feedback.target if situation.feedback else None
        needed = space.offer(space.best), asked or {}
        for name, value in chosen.items():
            score = situation.preferences.scores.get(name)
            if isinstance(score, Curve) and situation.preferences.weights[name] and score.better(value):
                reach = [*score.positions, *(score.term.position(terms[name]) for terms in needed if name in terms)]
                if not math.floor(min(reach)) <= score.term.position(value) <= math.ceil(max(reach)):
                    return True
        return False


def has_figure(remark: str, ontology: Ontology) -> bool:
    """Any figure counts. To drop only those that are limits would let the other side test its guesses."""
    names = [str(name) for term in ontology.terms.values() for name in (term.name, *term.values)]
    for name in sorted(names, key=len, reverse=True):
        if any(character.isalpha() for character in name):
            remark = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", " ", remark)
    return any(character.isnumeric() for character in remark) or bool(_NUMBER_WORDS.search(remark))


def _count(term: Term, allowed: Range) -> int:
    if term.ordered and allowed.values is None:
        indexes = term.indexes_in(allowed)
        return indexes.stop - indexes.start
    return len(term.values_in(allowed))
