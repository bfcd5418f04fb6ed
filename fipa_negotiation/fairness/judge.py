"""Where a deal stands among all the outcomes, seen with every party's preferences at once.

Utilities are undiscounted, and in the parties' order. This module loads NumPy, so agents import it only to judge.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from fipa_negotiation.analysis.dominance import TOLERANCE
from fipa_negotiation.analysis.frontier import Capacity, Frontier
from fipa_negotiation.analysis.solutions import CRITERIA, acceptable, solve
from fipa_negotiation.errors import InputError
from fipa_negotiation.fairness.outcome_space import OutcomeSpace
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Ranges
from fipa_negotiation.ontology.values import Terms, spell_terms
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.wire import Json


def capacity_for(parties: int) -> Capacity:
    """How much work a stranger may ask for."""
    return Capacity(200_000, 10_000_000) if parties <= 2 else Capacity(20_000, 500_000)


@contextmanager
def coarser_steps() -> Iterator[None]:
    """A referee never approximates, so a refusal has another fix than in `analyze`."""
    try:
        yield
    except InputError as error:
        raise InputError(error.code, error.cause, "Give long terms a coarser `step`, or a shorter range.") from None


@dataclass(frozen=True, slots=True)
class Solution:
    terms: Terms
    utilities: tuple[float, ...]

    def to_json(self) -> Json:
        return {"terms": spell_terms(self.terms), "utilities": list(self.utilities)}


class Standing:
    """What can be said of one outcome without a look at the others."""

    def __init__(self, parties: Sequence[Preferences]) -> None:
        self._parties, self._reservations = parties, [preferences.reservation for preferences in parties]

    def utilities(self, terms: Terms) -> tuple[float, ...]:
        return tuple(preferences.utility(terms) for preferences in self._parties)

    def rational(self, utilities: Sequence[float]) -> tuple[bool, ...]:
        """For each party, whether it gets its reservation value."""
        return tuple(own >= least - TOLERANCE for own, least in zip(utilities, self._reservations, strict=True))


class Judge(Standing):
    def __init__(self, space: OutcomeSpace, parties: Sequence[Preferences]) -> None:
        super().__init__(parties)
        self.space = space
        self.zone = acceptable(space.frontier, self._reservations)

    @classmethod
    def for_strangers(cls, ontology: Ontology, parties: Sequence[Preferences], ranges: Ranges) -> Self:
        """An exact judge that takes seconds at most, or else the error `frontier-too-large`."""
        with coarser_steps():
            return cls(OutcomeSpace(ontology, parties, ranges, 0.0, capacity_for(len(parties))), parties)

    @cached_property
    def tied(self) -> dict[str, Frontier]:
        """By criterion, the points that tie for its solution."""
        return {criterion: solve(self.zone, self._reservations, criterion) for criterion in CRITERIA}

    def solutions(self) -> dict[str, Solution | None]:
        return {criterion: self._first(points) for criterion, points in self.tied.items()}

    def frontier(self) -> list[Solution]:
        return [self._at(self.space.frontier, row) for row in range(len(self.space.frontier))]

    def dominating(self, utilities: Sequence[float], *, in_zone: bool = False) -> Solution | None:
        """Of the outcomes that are better for some party and worse for none, that with the highest sum."""
        points, floor = (self.zone, self._reservations) if in_zone else (self.space.frontier, [0.0] * len(utilities))
        return self._first(solve(points.only(points.beating(utilities)), floor, "utilitarian"))

    def _first(self, points: Frontier) -> Solution | None:
        return self._at(points, 0) if len(points) else None

    def _at(self, points: Frontier, row: int) -> Solution:
        return Solution(self.space.terms(points.choices[row].tolist()), tuple(points.points[row].tolist()))
