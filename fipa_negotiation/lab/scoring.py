"""Turns a record into figures. docs/lab.md states each convention."""

import math
import warnings
from collections.abc import Mapping
from typing import Any

from fipa_negotiation.errors import InputError, NegotiationWarning
from fipa_negotiation.lab.analyze import Analysis, analyze_scenario
from fipa_negotiation.lab.match import Record
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.protocols.catalog import BARGAINS
from fipa_negotiation.scenario.model import Scenario

KINDS = {"rounds": "Int64", "forfeit": "string"}
"""The pandas types of the figures that may be `None`."""
_NO_ROOM = 1e-9
_UNKNOWN = math.nan, math.nan


def is_bargain(scenario: Scenario) -> bool:
    return scenario.protocol in BARGAINS


class Yardstick:
    """For one set of terms, preferences and limits, whichever strategies play."""

    def __init__(self, scenario: Scenario) -> None:
        self._ontology, self._analysis = scenario.ontology, _analysis(scenario)
        profiles = {name: party.profile for name, party in scenario.parties.items()}
        self._parties = list(profiles)
        self.preferences = {
            name: profile.preferences.in_context(profile.context)
            for name, profile in profiles.items()
            if profile.preferences.scores
        }
        self._room: dict[str, float] = {}
        for name, preferences in self.preferences.items():
            space = Space(self._ontology, preferences, scenario.ranges(name))
            room = space.best - preferences.reservation
            self._room[name] = room if room > _NO_ROOM and not space.empty else 1.0
        self._distances: dict[tuple[object, ...], tuple[float, float]] = {}

    def rows(self, record: Record) -> list[dict[str, Any]]:
        """One for each party, in the scenario's order."""
        utilities = {name: self._utility(name, record) for name in self.preferences}
        pareto, nash = self._measure(record["deals"][0][1] if record["deals"] else {})
        welfare = round(sum(utilities.values()), 12) if utilities else math.nan
        return [
            {
                "party": name,
                "outcome": record["outcome"],
                "reason": record["reason"],
                "agreed": any(name in parties for parties, _ in record["deals"]),
                "rounds": record["rounds"],
                "utility": utilities.get(name, math.nan),
                "advantage": self._advantage(name, utilities[name]) if name in utilities else math.nan,
                "welfare": welfare,
                "pareto_distance": pareto,
                "nash_distance": nash,
                "forfeit": record["forfeits"].get(name),
            }
            for name in self._parties
        ]

    def _utility(self, name: str, record: Record) -> float:
        if name in record["forfeits"]:
            return 0.0
        if record["forfeits"] and not record["deals"]:
            return self.preferences[name].reservation
        return record["utilities"][name]

    def _advantage(self, name: str, utility: float) -> float:
        return round((utility - self.preferences[name].reservation) / self._room[name], 12)

    def _measure(self, spelt: Mapping[str, object]) -> tuple[float, float]:
        if self._analysis is None:
            return _UNKNOWN
        if (key := tuple(map(str, spelt.values()))) not in self._distances:
            terms = self._ontology.decode(spelt) if spelt else None
            sides = [self.preferences[name] for name in self._analysis.parties]
            point = [side.utility(terms) if terms else side.reservation for side in sides]
            nash = self._analysis.nash_distance(point)
            self._distances[key] = self._analysis.pareto_distance(point), math.nan if nash is None else nash
        return self._distances[key]


def _analysis(scenario: Scenario) -> Analysis | None:
    if not is_bargain(scenario):
        return None
    try:
        return analyze_scenario(scenario)
    except InputError as error:
        text = f"{scenario.name} gets no Pareto or Nash distance, because {error.cause}."
        warnings.warn(text, NegotiationWarning, stacklevel=2)
        return None
