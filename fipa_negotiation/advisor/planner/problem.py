"""A request, formulated as a scenario. The analysis, the simulations and the written file all start from that one."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fipa_negotiation.advisor.planner import reading, sizes
from fipa_negotiation.advisor.planner.answer import Batna, Position, Temper
from fipa_negotiation.advisor.planner.reading import Past, Stake
from fipa_negotiation.advisor.planner.request import PlanModel, PlanParty, SessionRequest
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.written import Written, map_text
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Ranges, intersect, pinned, within
from fipa_negotiation.ontology.spec import read_terms
from fipa_negotiation.ontology.values import Terms, spell_terms
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.scenario.load import build_scenario
from fipa_negotiation.scenario.model import Scenario

TEMPERS: dict[Temper, str] = {"tough": "boulware", "even": "linear", "soft": "conceder"}


@dataclass(frozen=True)
class Problem:
    model: PlanModel
    ontology: Ontology
    ontology_data: Any
    request: Terms
    us: Stake
    """With the reservation value that the BATNA gives."""
    counterpart: Stake
    """As corrected by its own offers, like its entry in `model`."""
    we_open: bool
    history: list[Past]
    batna: Batna | None
    epsilon: float | None
    warnings: list[str]
    place: Place

    @property
    def names(self) -> tuple[str, str]:
        return self.model.us.name or "us", self.model.counterpart.name or "counterpart"

    @property
    def rounds(self) -> int:
        return self.model.deadline.rounds

    @property
    def reservation(self) -> float:
        return self.us.preferences.reservation

    @property
    def our_turn(self) -> bool:
        return len(self.history) % 2 != self.we_open

    @property
    def next_round(self) -> int:
        """That of our next turn, counted from 1."""
        return (len(self.history) + self.we_open) // 2 + 1

    @cached_property
    def our_ranges(self) -> Ranges:
        return intersect(self.us.limits.ranges(self.request if self.we_open else {}), pinned(self.request))

    @cached_property
    def their_ranges(self) -> Ranges:
        return self.counterpart.limits.ranges({} if self.we_open else self.request)

    @cached_property
    def space(self) -> Space:
        """The offers that our strategy is shown: within the counterpart's public limits, if that leaves a deal."""
        visible = self.counterpart.public.ranges({} if self.we_open else self.request)
        space = Space(self.ontology, self.us.preferences, intersect(self.our_ranges, visible))
        if space.empty or space.best < self.reservation:
            return Space(self.ontology, self.us.preferences, self.our_ranges)
        return space

    @property
    def hopeless(self) -> bool:
        """Nothing that we may offer is as good as walking away."""
        return self.space.empty or self.space.best < self.reservation

    def may_agree(self, terms: Terms) -> bool:
        return within(terms, self.our_ranges)

    def position(self, terms: Terms) -> Position:
        ours, theirs = self.us.preferences.utility(terms), self.counterpart.preferences.utility(terms)
        return {"terms": spell_terms(terms), "utility": ours, "counterpart_utility": theirs}

    def scenario_data(self, temper: Temper) -> dict[str, Any]:
        """Plain JSON. Our side follows the schedule, since that is the curve of `boulware`."""
        strategy = {"use": "boulware", "params": {"beta": self.model.beta}}
        us = _party(self.names[0], self.model.us, self.us, strategy)
        counterpart = _party(self.names[1], self.model.counterpart, self.counterpart, TEMPERS[temper])
        data = {
            "protocol": "alternating-offers",
            "ontology": self.ontology_data,
            "deadline": {"rounds": self.rounds},
            **({"request": spell_terms(self.request)} if self.request else {}),
            "parties": [us, counterpart] if self.we_open else [counterpart, us],
        }
        return dict(json.loads(json.dumps(data, default=str)))

    def scenario(self, temper: Temper) -> Scenario:
        """Its values have been read once, and may be spelt as in a file."""
        return build_scenario(map_text(self.scenario_data(temper), Written), self.place)


def _party(name: str, party: PlanParty, stake: Stake, strategy: object) -> dict[str, Any]:
    data: dict[str, Any] = {"name": name, "strategy": strategy}
    data |= party.model_dump(exclude_unset=True, exclude_none=True)
    data["preferences"]["reservation"] = stake.preferences.reservation
    return data


def formulate(request: SessionRequest, place: Place) -> Problem:
    model, here = request.model, place.at("model")
    assert model is not None
    _check_sides(model, here.at("counterpart"))
    reading.check_offers(request, place)
    ontology, ontology_data = reading.read_ontology(model.ontology, here.at("ontology"))
    fixed = read_terms(ontology, model.request or {}, here.at("request"))
    we_open = reading.read_opener(request, place) == "us"
    us = reading.read_stake(model.us, ontology, fixed if we_open else {}, here.at("us"))
    theirs = {} if we_open else fixed
    counterpart = reading.read_stake(model.counterpart, ontology, theirs, here.at("counterpart"))
    history = reading.read_history(request, ontology, fixed, place.at("offer_history"))
    batna = reading.find_batna(request.alternatives, ontology, us.preferences, fixed, place.at("alternatives"))
    if batna and batna["expected_utility"] > us.preferences.reservation:
        us = replace(us, preferences=replace(us.preferences, reservation=batna["expected_utility"]))
    warnings = [f"`{key}` was not read, since there is a `model`." for key in request.prose]
    offers = [past.terms for past in history if past.by == "counterpart"]
    estimate = _corrected(model.counterpart, counterpart, offers, theirs, warnings)
    counterpart = reading.read_stake(estimate, ontology, theirs, here.at("counterpart"))
    model = model.model_copy(update={"counterpart": estimate})
    epsilon = sizes.choose_epsilon(ontology, fixed, [us.preferences, counterpart.preferences], here.at("ontology"))
    return Problem(
        model, ontology, ontology_data, fixed, us, counterpart, we_open, history, batna, epsilon, warnings, here
    )


def _check_sides(model: PlanModel, place: Place) -> None:
    if (name := model.us.name or "us") == (model.counterpart.name or "counterpart"):
        raise place.at("name").error("bad-value", f"both sides are called {name!r}", "Rename one.")
    if model.us.role and model.us.role == model.counterpart.role:
        raise place.at("role").error("bad-value", f"we are a {model.us.role} too", "Put the two on opposite sides.")


def _corrected(party: PlanParty, stake: Stake, offers: list[Terms], request: Terms, warnings: list[str]) -> PlanParty:
    """An offer that the counterpart has made is one that it can live with, whatever we estimated."""
    lowest = min(map(stake.preferences.utility, offers), default=1.0)
    if lowest < stake.preferences.reservation:
        preferences = party.preferences.model_copy(update={"reservation": lowest})
        party = party.model_copy(update={"preferences": preferences})
        warnings.append(f"The counterpart's own offers lower our estimate of its reservation value to {lowest:.3f}.")
    for name, allowed in stake.limits.ranges(request).items():
        if any(terms[name] not in allowed for terms in offers):
            party = party.model_copy(update={"authority": {**(party.authority or {}), name: "any"}})
            warnings.append(f"The counterpart has gone beyond the limit that we estimated on {name}, so it is dropped.")
    return party
