"""The efficient deals that both sides may make, seen from ours. All of it rests on our estimate of theirs."""

from typing import cast

from fipa_negotiation.advisor.planner.answer import Guidance, Position, Reservation, Zopa
from fipa_negotiation.advisor.planner.problem import Problem
from fipa_negotiation.analysis.dominance import TOLERANCE
from fipa_negotiation.lab.analyze import Analysis
from fipa_negotiation.ontology.ranges import within
from fipa_negotiation.ontology.values import Terms


class Outlook:
    def __init__(self, problem: Problem) -> None:
        scenario = problem.scenario("even")
        with problem.place.at("ontology").blame():
            self._analysis = Analysis(scenario, problem.epsilon)
        self._problem = problem
        self._us, self._counterpart = problem.names

    def kindest(self, threshold: float) -> Terms | None:
        """The counterpart's best deal among those within both authorities that give us at least so much."""
        return self._analysis._best_for(self._counterpart, {self._us: threshold})

    def in_zone(self, terms: Terms) -> bool:
        """Whether the counterpart could take an offer of ours."""
        theirs, ranges = self._problem.counterpart.preferences, self._problem.their_ranges
        return within(terms, ranges) and theirs.utility(terms) >= theirs.reservation - TOLERANCE

    def guidance(self) -> Guidance:
        problem, nash = self._problem, self._analysis.solutions["nash"]
        binds = problem.batna is not None and problem.reservation > problem.model.us.preferences.reservation + TOLERANCE
        reservation: Reservation = {
            "utility": problem.reservation,
            "set_by": "batna" if binds else "preferences",
            "limit": self._position(self.kindest(problem.reservation)),
        }
        return {
            "zopa": self._zopa(),
            "batna": problem.batna,
            "reservation": reservation,
            "target": self._position(nash.terms if nash else None),
            "aspiration": self._position(self._analysis._best_in_zone(self._us)),
            "source": "structured",
            "inferred": False,
        }

    def _zopa(self) -> Zopa:
        analysis = self._analysis
        zone, ours = analysis.zone.to_json(), analysis.zone.frontier[:, analysis.parties.index(self._us)].tolist()
        del zone["frontier"]
        return cast(Zopa, zone | {"low": min(ours, default=None), "high": max(ours, default=None)})

    def _position(self, terms: Terms | None) -> Position | None:
        return None if terms is None else self._problem.position(terms)
