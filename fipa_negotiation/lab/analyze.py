"""What a scenario allows, seen with every party's preferences at once.

The frontier depends on the preferences and the request alone. The zone of agreement, and the solutions that lie in
it, also respect each party's reservation value and authority. Utilities are undiscounted, in the parties' order.
"""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from fipa_negotiation.analysis.dominance import Floats
from fipa_negotiation.analysis.frontier import Frontier
from fipa_negotiation.analysis.solutions import CRITERIA
from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.display.notebook import Part, Shown
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.errors import InputError, NegotiationWarning, brief
from fipa_negotiation.fairness.judge import Judge, Solution
from fipa_negotiation.fairness.outcome_space import OutcomeSpace
from fipa_negotiation.ontology.ranges import Range, Ranges, intersect, pinned
from fipa_negotiation.ontology.values import Terms, spell, spell_terms, word
from fipa_negotiation.protocols.catalog import BARGAINS
from fipa_negotiation.scenario.load import build_scenario
from fipa_negotiation.scenario.model import Scenario
from fipa_negotiation.scenario.provision import saved_scenario
from fipa_negotiation.scenario.sources import ScenarioSource, read_scenario
from fipa_negotiation.wire import Json, parse_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False)
class Zone:
    """The outcomes that are within every party's authority and worth its reservation value."""

    frontier: Floats
    """The utility vectors that nothing else in the zone beats."""
    terms: Ranges
    """What each term takes on that frontier."""
    blocked: tuple[str, ...]
    """The terms of which no value is within every party's authority."""

    @property
    def empty(self) -> bool:
        return not len(self.frontier)

    def to_json(self) -> Json:
        terms = {
            name: {"values": [*map(spell, taken.values)]}
            if taken.values
            else {"min": spell(taken.min), "max": spell(taken.max)}
            for name, taken in self.terms.items()
        }
        return {"empty": self.empty, "blocked": list(self.blocked), "terms": terms, "frontier": self.frontier.tolist()}


@dataclass(frozen=True, slots=True)
class Assessment:
    """Where one deal stands."""

    terms: Terms
    utilities: tuple[float, ...]
    below_reservation: tuple[str, ...]
    """The parties that would rather walk away."""
    beyond_authority: tuple[str, ...]
    """The parties whose agents may not agree to it."""
    distances: Mapping[str, float | None]
    """From `pareto`, the frontier, and from each solution."""
    dominated_by: Solution | None
    """Of the outcomes in the zone that are better for some party and worse for none, that with the highest sum."""

    def to_json(self) -> Json:
        return {
            "terms": spell_terms(self.terms),
            "utilities": list(self.utilities),
            "below_reservation": list(self.below_reservation),
            "beyond_authority": list(self.beyond_authority),
            "distances": dict(self.distances),
            "dominated_by": self.dominated_by and self.dominated_by.to_json(),
        }


class Analysis(Shown):
    """`frontier` has a row for each point and a column for each party. `outcomes` is a count."""

    def __init__(self, scenario: Scenario, epsilon: float | None) -> None:
        self.name, self.parties, self.epsilon = scenario.name, tuple(scenario.parties), epsilon
        self._ontology, self._request = ontology, request = scenario.ontology, scenario.request
        self._preferences = [p.profile.preferences.in_context(p.profile.context) for p in scenario.parties.values()]
        self._authority = {name: _authority(scenario, name) for name in self.parties}
        self._reservations = [preferences.reservation for preferences in self._preferences]
        whole = self._whole = self._allowed = OutcomeSpace(ontology, self._preferences, pinned(request), epsilon or 0.0)
        if any(self._authority.values()):
            ranges = intersect(pinned(request), *self._authority.values())
            self._allowed = OutcomeSpace(ontology, self._preferences, ranges, epsilon or 0.0)
        self._judge = Judge(self._allowed, self._preferences)
        self._zone, self._tied = self._judge.zone, self._judge.tied
        self.outcomes, self.frontier = whole.size, whole.frontier.points
        self.reservations = dict(zip(self.parties, self._reservations, strict=True))
        self.best = dict(zip(self.parties, whole.best(), strict=True))
        self.solutions = self._judge.solutions()

    @cached_property
    def zone(self) -> Zone:
        return Zone(self._zone.points, self._allowed.spread(self._zone), self._allowed.blocked)

    def _best_for(self, party: str, at_least: Mapping[str, float]) -> Terms | None:
        """A party's best outcome within every authority, of those that give each named party so much."""
        points = self._allowed.frontier
        for name, least in at_least.items():
            points = points.only(np.flatnonzero(points.points[:, self.parties.index(name)] >= least))
        return self._best_of(points, party)

    def _best_in_zone(self, party: str) -> Terms | None:
        return self._best_of(self._zone, party)

    def pareto_distance(self, utilities: Sequence[float]) -> float:
        """The Euclidean distance to the nearest point of the frontier."""
        return self._whole.frontier.distance(self._checked(utilities))

    def nash_distance(self, utilities: Sequence[float]) -> float | None:
        """The distance to the nearest of the points that tie for the Nash solution; `None` if the zone is empty."""
        return self._distance("nash", self._checked(utilities))

    def assess(self, deal: Mapping[str, object]) -> Assessment:
        """A term that is left out stands as requested, or else at its default."""
        terms = self._complete(deal)
        utilities = self._judge.utilities(terms)
        short = (name for name, met in zip(self.parties, self._judge.rational(utilities), strict=True) if not met)
        beyond = (
            name
            for name, ranges in self._authority.items()
            if any(terms[term] not in allowed for term, allowed in ranges.items() if term in terms)
        )
        distances = {"pareto": self.pareto_distance(utilities)} | {c: self._distance(c, utilities) for c in CRITERIA}
        better = self._judge.dominating(utilities, in_zone=True)
        return Assessment(terms, utilities, tuple(short), tuple(beyond), distances, better)

    def plot(self, file: str | Path | None = None, deal: Mapping[str, object] | None = None) -> "Figure":
        """A figure, with a deal's place in it. With `file`, it is also written to a new .png, .svg or .pdf file."""
        from fipa_negotiation.display.canvas import kept  # Matplotlib is slow to load.
        from fipa_negotiation.lab.frontier_plot import plot_analysis

        return kept(plot_analysis(self, None if deal is None else self.assess(deal)), file)

    def _parts(self) -> Iterator[Part]:
        from fipa_negotiation.lab.analysis_display import show_analysis

        return show_analysis(self)

    def __repr__(self) -> str:
        return f"<Analysis of {self.name}: {self.outcomes:,} outcomes, {len(self.frontier):,} on the frontier>"

    def to_json(self) -> Json:
        return {
            "parties": list(self.parties),
            "outcomes": self.outcomes,
            "epsilon": self.epsilon,
            "reservations": self._reservations,
            "best": list(self.best.values()),
            "solutions": {name: solution and solution.to_json() for name, solution in self.solutions.items()},
            "zone": self.zone.to_json(),
            "frontier": self.frontier.tolist(),
        }

    def _best_of(self, points: Frontier, party: str) -> Terms | None:
        if not len(points):
            return None
        return self._allowed.terms(points.choices[points.points[:, self.parties.index(party)].argmax()].tolist())

    def _distance(self, criterion: str, utilities: Sequence[float]) -> float | None:
        return self._tied[criterion].distance(utilities) if len(self._zone) else None

    def _checked(self, utilities: Sequence[float]) -> Sequence[float]:
        if len(utilities) != len(self.parties):
            cause = f"there are {len(self.parties)} parties, and {len(utilities)} utilities were given"
            raise InputError("bad-value", cause, f"Give one each for {', '.join(self.parties)}, in that order.")
        return utilities

    def _complete(self, deal: Mapping[str, object]) -> Terms:
        terms = self._ontology.with_defaults({**self._request, **self._ontology.parse(deal)})
        for name, value in self._request.items():
            if terms[name] != value:
                text = f"the request fixes {name} at {word(value)}, so this deal is not among the analyzed outcomes."
                warnings.warn(text, NegotiationWarning, stacklevel=3)
        if missing := [name for name in self._ontology.missing(terms) if not self._ontology.terms[name].free]:
            fix = "Give each term that is not requested and has no default."
            raise InputError("missing-key", f"the deal lacks {', '.join(missing)}", fix)
        return terms


def analyze(source: ScenarioSource, *, profiles: Sequence[str] | None = None, epsilon: float | None = None) -> Analysis:
    """The frontier, the zone of agreement and the bargaining solutions of a scenario, a run or an imported folder.

    `profiles` chooses the parties of an imported folder. With `epsilon`, the frontier may fall short of the exact one
    by that much utility for each party.
    """
    if run := _as_run(source):
        if profiles is not None:
            raise InputError("bad-value", "a run has its parties already", "Name no profiles.", file=str(run.path))
        return analyze_scenario(saved_scenario(run), epsilon=epsilon)
    return analyze_scenario(build_scenario(*read_scenario(source, profiles)), epsilon=epsilon)


def analyze_scenario(scenario: Scenario, *, epsilon: float | None = None) -> Analysis:
    """Raises `InputError` with the code `not-analyzable` or `frontier-too-large` where it has no answer."""
    if epsilon is not None and not (isinstance(epsilon, int | float) and 0 < epsilon < 1):
        fix = "Give a utility above 0 and below 1, such as 0.01, or leave it out for the exact frontier."
        raise InputError("bad-value", f"{brief(epsilon)} is no error to allow", fix, field="epsilon")
    if scenario.protocol not in BARGAINS and len(scenario.parties) > 2:
        cause = f"the bidders in {scenario.protocol} compete, so there is no one deal among all parties to analyze"
        fix = "Keep the buyer and one seller, and give both `preferences`."
        raise scenario.place.at("protocol").error("not-analyzable", cause, fix)
    for name, party in scenario.parties.items():
        if not party.profile.preferences.scores:
            cause = f"{name} has no preferences, so a deal has no utility for it"
            raise party.place.error("not-analyzable", cause, "Add `preferences`.")
    return Analysis(scenario, epsilon)


def committed_terms(source: ScenarioSource) -> Mapping[str, object]:
    """The terms of a run's deal. There are none if it made no deal, or if the source is no run."""
    if (run := _as_run(source)) is None or not run.result_file.exists():
        return {}
    with Place(run.result_file).blame():
        match parse_json(read_text(run.result_file)):
            case {"deals": []}:
                return {}
            case {"deals": [{"terms": dict(terms)}]}:
                return terms
        raise InputError("bad-value", "this is not the result of a run with one deal", "Restore the file.")


def _as_run(source: ScenarioSource) -> RunDir | None:
    run = RunDir(Path(source)) if isinstance(source, str | Path) else None
    return run if run and os.path.isfile(run.manifest_file) else None


def _authority(scenario: Scenario, name: str) -> Ranges:
    """What a party's agent may agree to. The reserve of a call is one more bound on the price."""
    initiator, price = name == scenario.initiator, scenario.ontology.price
    ranges = scenario.parties[name].limits().ranges(scenario.request if initiator else {})
    if initiator and price and scenario.reserve is not None:
        sells = scenario.parties[name].spec.role == "seller"
        ranges = intersect(ranges, {price.name: Range(min=scenario.reserve) if sells else Range(max=scenario.reserve)})
    return {term: allowed for term, allowed in ranges.items() if allowed != Range()}
