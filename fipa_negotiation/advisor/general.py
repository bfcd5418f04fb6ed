"""The referee for any ontology and any number of parties.

A finding depends only on the request's JSON form, and not on the order of its keys, so that whoever holds a
certificate's inputs can recompute its claim.
"""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fipa_negotiation.advisor.general_terms import GeneralDeal, GeneralFinding, GeneralGain, GeneralRequest
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import pinned
from fipa_negotiation.ontology.spec import OntologySpec, build_ontology, load_ontology, read_terms
from fipa_negotiation.ontology.terms import Term
from fipa_negotiation.ontology.values import Terms, Value, spell_terms, word
from fipa_negotiation.preferences.spec import build_preferences
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.scenario.workspace import BUNDLED, bundled_names

if TYPE_CHECKING:
    from fipa_negotiation.fairness.judge import Judge, Solution, Standing
    from fipa_negotiation.fairness.long_term import LongTermJudge

MAX_TERMS, MAX_LISTED = 50, 10_000
CLAIMED = ("individually_rational", "pareto_efficient", "dominated_by", "utilities", "within_zone", "best_deal")


def judge_general(request: GeneralRequest, place: Place) -> GeneralFinding:
    request = _canonical(request, place)
    ontology, names = _ontology(request.ontology, place.at("ontology")), [party.name for party in request.parties]
    parties = [_preferences(request, index, ontology, place.at("parties", index)) for index in range(len(names))]
    fixed = read_terms(ontology, request.request, place.at("request"))
    terms = _proposed(request, ontology, fixed, place.at("proposed"))
    judge, frontier = _judge(ontology, parties, fixed, request.include_frontier, place)
    with place.at("ontology").blame():
        solved, better = judge.solutions(), judge.dominating(utilities := judge.utilities(terms))
    rational = dict(zip(names, judge.rational(utilities), strict=True))
    solutions: Any = {criterion: solution and _deal(solution, names) for criterion, solution in solved.items()}
    middle = {name: _middle(term) for name, term in ontology.terms.items() if not term.free}
    return {
        "individually_rational": rational,
        "pareto_efficient": better is None,
        "dominated_by": _deal(better, names) if better else None,
        "utilities": _by_name(utilities, names),
        "within_zone": all(rational.values()),
        "best_deal": solutions[request.criterion],
        "solutions": solutions,
        "integrative_gain": _gain(judge, {**middle, **fixed}, solved[request.criterion], solved["utilitarian"]),
        "frontier": [_deal(point, names) for point in frontier] if request.include_frontier else None,
        "verdict": _verdict(rational, efficient=better is None, has_zone=solved["nash"] is not None),
    }


def _judge(
    ontology: Ontology, parties: Sequence[Preferences], fixed: Terms, listed: bool, place: Place
) -> "tuple[Judge | LongTermJudge, list[Solution]]":
    """With the frontier, if it is to be `listed`. That has no say in which judge it is, since no certificate has it."""
    from fipa_negotiation.fairness.judge import Judge
    from fipa_negotiation.fairness.long_term import LongTermJudge

    try:
        judge = Judge.for_strangers(ontology, parties, pinned(fixed))
    except InputError as error:
        if listed:
            raise place.at("include_frontier").error(error.code, error.cause, "Leave this out.") from None
        with place.at("ontology").blame():
            return LongTermJudge(ontology, parties, pinned(fixed)), []
    if listed and (points := len(judge.space.frontier)) > MAX_LISTED:
        cause = f"the frontier has {points:,} points, and at most {MAX_LISTED:,} are listed"
        raise place.at("include_frontier").error("frontier-too-large", cause, "Leave this out.")
    return judge, judge.frontier() if listed else []


def _canonical(request: GeneralRequest, place: Place) -> GeneralRequest:
    """The order of terms breaks ties, and a certificate's signature does not cover the order of keys."""
    try:
        text = json.dumps(request.model_dump(mode="json", exclude_unset=True), sort_keys=True)
    except (ValueError, TypeError, RecursionError):
        raise place.error("bad-value", "a value in it cannot be written as JSON", "Use plain values.") from None
    return GeneralRequest.parse(json.loads(text), place)


def _ontology(given: str | OntologySpec, place: Place) -> Ontology:
    if isinstance(given, str):
        if given not in (names := bundled_names("ontologies")):
            raise place.error("unknown-ontology", f"{brief(given)} is no bundled ontology", suggest(given[:100], names))
        return load_ontology(BUNDLED / "ontologies" / f"{given}.yaml")
    if len(given.terms) > MAX_TERMS:
        raise place.at("terms").error("too-large", f"it has {len(given.terms)} terms", f"Use at most {MAX_TERMS}.")
    return build_ontology(given.model_dump(exclude_unset=True), place)


def _preferences(request: GeneralRequest, index: int, ontology: Ontology, place: Place) -> Preferences:
    party = request.parties[index]
    if any(other.name == party.name for other in request.parties[:index]):
        raise place.at("name").error("bad-value", "two parties have this name", "Give each its own.")
    preferences = build_preferences(party.preferences, ontology, place.at("preferences"))
    with place.at("context").blame():
        return preferences.in_context(party.context)


def _proposed(request: GeneralRequest, ontology: Ontology, fixed: Terms, place: Place) -> Terms:
    terms = ontology.with_defaults({**fixed, **read_terms(ontology, request.proposed, place)})
    for name in (name for name, value in fixed.items() if terms[name] != value):
        raise place.at(name).error("bad-value", f"the request fixes it at {word(fixed[name])}", "Leave it out.")
    for name in (name for name in ontology.missing(terms) if not ontology.terms[name].free):
        raise place.at(name).error("missing-key", "this is required", "Give each term that has no default.")
    return terms


def _by_name(utilities: Sequence[float], names: Sequence[str]) -> dict[str, float]:
    return {name: round(utility, 6) for name, utility in zip(names, utilities, strict=True)}


def _deal(solution: "Solution", names: Sequence[str]) -> GeneralDeal:
    return {"terms": spell_terms(solution.terms), "utilities": _by_name(solution.utilities, names)}


def _middle(term: Term) -> Value:
    if term.ordered:
        return term.value_at((term.size - 1) // 2)
    return term.values[0] if term.default is None else term.default


def _gain(
    judge: "Standing", baseline: Terms, best: "Solution | None", ceiling: "Solution | None"
) -> GeneralGain | None:
    if best is None or ceiling is None:
        return None
    base, joint = round(sum(judge.utilities(baseline)), 6), round(sum(best.utilities), 6)
    return {
        "baseline_terms": spell_terms(baseline),
        "baseline_joint_utility": base,
        "best_joint_utility": joint,
        "absolute_gain": round(joint - base, 6),
        "ratio": round((joint - base) / base, 6) if base else None,
        "utilitarian_ceiling": round(sum(ceiling.utilities), 6),
    }


def _verdict(rational: dict[str, bool], *, efficient: bool, has_zone: bool) -> str:
    short = ", ".join(name for name, met in rational.items() if not met)
    said = f"Not fair: {short} would rather walk away." if short else "Every party gets its reservation value."
    if not has_zone:
        said += " No outcome suits every party."
    if efficient:
        return f"{said} The deal is Pareto-efficient."
    return f"{said} The deal is not Pareto-efficient: `dominated_by` gives some party more, and none less."
