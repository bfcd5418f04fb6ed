"""Checks a plan as its reader gets it: terms are decoded from the JSON, and scored again."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from fipa_negotiation.advisor.planner.answer import Component, Guidance, OfferPlan, Position, Verification
from fipa_negotiation.advisor.planner.problem import Problem
from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.ranges import within
from fipa_negotiation.ontology.values import Terms

_SLACK = 2e-9  # The analysis compares at 1e-9.

_CHECKS = {
    "batna": "Its expected utility follows from its terms and probability, and the reservation value is no lower.",
    "utilities": "All terms are complete values of the ontology, and scoring them again gives both utilities.",
    "zone": "Target and aspiration are within both authorities, and worth both reservation values.",
    "order": "The reservation value, the target and the aspiration rise in that order, within the zone's ends.",
    "walk-away": "Our best offer within our authority is worth less than walking away, or there is none.",
    "schedule-monotone": "No threshold is above the one before, or below the reservation value.",
    "schedule-accelerates": "No concession is smaller than the one before.",
    "offers-authority": "Each offer is within our authority and the request.",
    "offers-threshold": "Each offer is worth the threshold of its round.",
    "offers-monotone": "No offer asks for more than the one before.",
    "branches-schedule": "In no simulation did we offer or accept less than the threshold of the round.",
    "branches-deals": "Each simulated deal is within both authorities, and worth both reservation values.",
}

_Findings = Iterator[tuple[str, Iterable[bool]]]


def verify(problem: Problem, guidance: Guidance, plan: OfferPlan) -> Verification:
    components: list[Component] = []
    for part in (_of_guidance(problem, guidance, plan), _of_schedule(problem, plan), _of_branches(problem, plan)):
        for name, findings in part:
            try:
                results = list(findings)
            except (InputError, KeyError):  # Terms that cannot be read.
                results = [False]
            if results:
                components.append({"name": name, "verified": all(results), "basis": "solver", "check": _CHECKS[name]})
    return tally(components)


def tally(components: list[Component]) -> Verification:
    passed = [one["name"] for one in components if one["verified"]]
    return {
        "artifact_verified": 0 < len(passed) == len(components),
        "verified_component_count": len(passed),
        "component_count": len(components),
        "verified_components": passed,
        "components": components,
    }


def _of_guidance(problem: Problem, guidance: Guidance, plan: OfferPlan) -> _Findings:
    target, aspiration, zopa, reservation = (
        guidance["target"],
        guidance["aspiration"],
        guidance["zopa"],
        guidance["reservation"],
    )
    assert zopa is not None and reservation is not None
    positions: list[Position | None] = [target, aspiration, reservation["limit"], *plan["sequenced_offers"]]
    for branch in plan["scenario_branches"]:
        positions += [branch["deal"], *branch["offers"]]
    yield "batna", _of_batna(problem, guidance, reservation["utility"])
    yield "utilities", (_scored(problem, one) for one in positions if one)
    yield "zone", (_agreeable(problem, one) for one in (target, aspiration) if one)
    if target and aspiration:
        rising = reservation["utility"], zopa["low"], target["utility"], aspiration["utility"], zopa["high"]
        yield "order", (a is not None and b is not None and a <= b + _SLACK for a, b in pairwise(rising))
    if problem.hopeless:
        space = problem.space
        yield "walk-away", [space.empty or problem.us.preferences.utility(space.offer(1.0)) < reservation["utility"]]


def _of_batna(problem: Problem, guidance: Guidance, reservation: float) -> Iterator[bool]:
    if batna := guidance["batna"]:
        terms, chance = batna["terms"], batna["probability"]
        utility = batna["utility"] if terms is None else problem.us.preferences.utility(problem.ontology.decode(terms))
        expected = chance * utility + (1 - chance) * problem.model.us.preferences.reservation
        yield abs(expected - batna["expected_utility"]) <= _SLACK and reservation >= expected - _SLACK


def _of_schedule(problem: Problem, plan: OfferPlan) -> _Findings:
    offers, asked = plan["sequenced_offers"], _thresholds(plan)
    falls = [a - b for a, b in pairwise(asked.values())]
    yield "schedule-monotone", (a >= b - _SLACK for a, b in pairwise([*asked.values(), problem.reservation]))
    yield "schedule-accelerates", (a <= b + _SLACK for a, b in pairwise(falls))
    yield "offers-authority", (within(_terms(problem, offer), problem.our_ranges) for offer in offers)
    yield "offers-threshold", (offer["utility"] >= asked[offer["round"]] - _SLACK for offer in offers)
    yield "offers-monotone", (a["utility"] >= b["utility"] - _SLACK for a, b in pairwise(offers))


def _of_branches(problem: Problem, plan: OfferPlan) -> _Findings:
    asked, branches = _thresholds(plan), plan["scenario_branches"]
    ours = [(step["round"], step["utility"]) for one in branches for step in one["offers"] if step["by"] == "us"]
    for branch in (one for one in branches if one["deal"] and one["offers"][-1]["by"] == "counterpart"):
        ours.append((branch["offers"][-1]["round"] + problem.we_open, branch["utility"]))
    yield "branches-schedule", (utility >= asked[round_] - _SLACK for round_, utility in ours if round_ in asked)
    yield "branches-deals", (_agreeable(problem, one["deal"]) for one in branches if one["deal"])


def _thresholds(plan: OfferPlan) -> dict[int, float]:
    return {step["round"]: step["threshold"] for step in plan["concession_schedule"]}


def _terms(problem: Problem, position: Position) -> Terms:
    return problem.ontology.decode(position["terms"])


def _scored(problem: Problem, position: Position) -> bool:
    terms = _terms(problem, position)
    utilities = problem.us.preferences.utility(terms), problem.counterpart.preferences.utility(terms)
    return not problem.ontology.missing(terms) and utilities == (position["utility"], position["counterpart_utility"])


def _agreeable(problem: Problem, position: Position) -> bool:
    terms = _terms(problem, position)
    sides = (problem.us.preferences, problem.our_ranges), (problem.counterpart.preferences, problem.their_ranges)
    return all(own.utility(terms) >= own.reservation - _SLACK and within(terms, ranges) for own, ranges in sides)
