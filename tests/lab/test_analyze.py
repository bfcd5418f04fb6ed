import math
from decimal import Decimal
from itertools import product
from random import Random

import numpy as np
import pytest

from fipa_negotiation.errors import InputError, NegotiationWarning
from fipa_negotiation.lab.analyze import analyze, analyze_scenario
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import load_scenario
from tests.support.enumeration import efficient, shortfall
from tests.support.scenarios import PARTS, PRICE, bargain, call

TERMS = {
    "price": {"type": "money", "currency": "EUR", "min": 10, "max": 20, "step": 0.5},
    "start": {"type": "date", "min": "2030-01-01", "max": "2030-01-06"},
    "grade": {"type": "choice", "values": ["a", "b", "c"]},
    "insured": {"type": "boolean", "default": True},
}


def random_party(name, chance):
    """Its curve bends between two steps, and beyond the term's range."""
    terms = {
        "price": {"points": [[x / 10, chance.randint(0, 4) / 4] for x in chance.sample(range(80, 220), 3)]},
        "start": dict(zip(("best", "worst"), (f"2030-01-0{d}" for d in chance.sample(range(1, 9), 2)), strict=True)),
        "grade": {"scores": {grade: chance.randint(0, 3) / 3 for grade in "abc"}},
        "insured": {"best": chance.random() < 0.5},
    }
    scored = {term: terms[term] | {"weight": chance.randint(1, 5)} for term in chance.sample(sorted(terms), 3)}
    party = {"name": name, "preferences": {"reservation": chance.choice([0, 0.3, 0.5]), "terms": scored}}
    bounds = {"price": {chance.choice(["min", "max"]): chance.randint(12, 18)}, "start": "any", "grade": ["c", "a"]}
    return party | ({"authority": bounds} if chance.random() < 0.5 else {})


def assert_same_points(found, vectors):
    expected = efficient(tuple(round(utility, 10) for utility in vector) for vector in vectors)
    np.testing.assert_allclose(found.ravel(), np.ravel(expected), atol=1e-9)


@pytest.mark.parametrize("count", [2, 3])
def test_scenarios_with_curves_and_authority_agree_with_trying_every_outcome(count):
    zones = set()
    for seed in range(20):
        chance = Random(seed)
        parties = [random_party(name, chance) for name in "xyz"[:count]]
        protocol = "alternating-offers" if count == 2 else "stacked-offers"
        scenario = load_scenario({"protocol": protocol, "ontology": {"name": "t", "terms": TERMS}, "parties": parties})
        views = [party.profile.preferences for party in scenario.parties.values()]
        limits = [party.limits() for party in scenario.parties.values()]
        grids = [term.values or map(term.value_at, range(term.size)) for term in scenario.ontology.terms.values()]
        outcomes = [dict(zip(TERMS, values, strict=True)) for values in product(*grids)]
        vectors = [tuple(view.utility(terms) for view in views) for terms in outcomes]
        zone = [
            (terms, vector)
            for terms, vector in zip(outcomes, vectors, strict=True)
            if all(u >= view.reservation for u, view in zip(vector, views, strict=True))
            and not any(limit.exceeded(terms, {}) for limit in limits)
        ]
        analysis = analyze_scenario(scenario)
        assert analysis.outcomes == len(outcomes)
        assert list(analysis.best.values()) == pytest.approx(np.max(vectors, axis=0))
        assert_same_points(analysis.frontier, vectors)
        assert_same_points(analysis.zone.frontier, [vector for _, vector in zone])
        for solution in analysis.solutions.values():
            assert (solution.terms, pytest.approx(solution.utilities)) in zone if zone else solution is None
        nearest = min(math.dist(vectors[seed], point) for point in analysis.frontier)
        assert analysis.pareto_distance(vectors[seed]) == pytest.approx(nearest, abs=1e-9)
        assert {*map(tuple, analysis._whole.sample(50).round(8))} <= {*map(tuple, np.round(vectors, 8))}
        zones.add(bool(zone))
    assert zones == {True, False}


def test_the_zone_of_one_price_is_the_range_that_both_accept():
    analysis = analyze(bargain(seller={"authority": {"price": {"min": 90}}}))
    assert analysis.zone.to_json()["terms"] == {
        "price": {"min": "90.00", "max": "130.00"},
        "days": {"min": 30, "max": 30},
    }
    assert (analysis.outcomes, len(analysis.frontier)) == (200 * 91, 101)
    assert analysis.solutions["nash"].terms == {"price": Decimal(100), "days": 30}
    assert analysis.solutions["kalai_smorodinsky"].utilities == (0.44, 0.56)


def test_authority_that_does_not_overlap_empties_the_zone_but_not_the_frontier():
    analysis = analyze(bargain({"authority": {"price": {"max": 80}}}, {"authority": {"price": {"min": 90}}}))
    assert (analysis.zone.empty, analysis.zone.blocked, len(analysis.frontier)) == (True, ("price",), 101)
    assert set(analysis.solutions.values()) == {analysis.nash_distance([0.5, 0.5])} == {None}
    assert analysis.assess({"price": 85}).beyond_authority == ("buyer", "seller")


def test_a_request_fixes_its_terms():
    analysis = analyze(bargain(request={"price": 60}))
    assert (analysis.outcomes, analysis.frontier.tolist()) == (91, [[0.9, 0.1]])
    assert analysis.best == {"buyer": 0.9, "seller": 0.1}
    with pytest.warns(NegotiationWarning, match=r"the request fixes price at 60\.00"):
        assert analysis.assess({"price": 61}).utilities == (0.89, 0.11)


def test_utilities_are_in_each_party_s_context_and_undiscounted():
    terms = {"price": {"best": 50, "worst": 150}, "days": {"best": 0, "worst": 90}}
    buyer = {"preferences": {"terms": terms, "discount": 0.5, "contexts": {"urgent": {"weights": {"days": 3}}}}}
    assert analyze(bargain(buyer)).frontier[0].tolist() == [0.5, 1]
    assert analyze(bargain(buyer, context="urgent")).frontier[0].tolist() == [0.75, 1]


def test_the_reserve_of_a_call_to_one_seller_bounds_the_zone():
    buyer, seller = ({"preferences": party["preferences"]} for party in bargain()["parties"])
    analysis = analyze(call("contract-net", {"seller": seller | {"cost": 60}}, buyer | {"reserve": 80}))
    assert analysis.solutions["nash"].terms == {"price": Decimal(80), "quantity": 100}
    with pytest.raises(InputError, match=r"not-analyzable.*seller has no preferences"):
        analyze(call("contract-net", {"seller": {"cost": 60}}, buyer))


def test_the_nash_distance_is_to_the_nearest_of_tied_points():
    analysis = analyze(bargain(ontology=PARTS | {"terms": PARTS["terms"] | {"price": PRICE | {"step": 2, "max": 199}}}))
    assert analysis.solutions["nash"].terms["price"] == 99
    assert analysis.nash_distance([0.51, 0.49]) == analysis.nash_distance([0.49, 0.51]) == 0
    assert analysis.nash_distance([0.49 - 0.3, 0.51 + 0.4]) == pytest.approx(0.5)
    with pytest.raises(InputError, match="there are 2 parties"):
        analysis.pareto_distance([0.5])


def fine(step):
    return bargain(
        ontology={"name": "fine", "terms": {"price": {"type": "number", "min": 0, "max": 1e14, "step": step}}}
    )


def test_a_huge_grid_costs_only_the_values_in_dispute():
    analysis = analyze(fine("0.01"))
    assert (analysis.outcomes, len(analysis.frontier)) == (10**16 + 1, 10_001)
    assert 0 < shortfall(analysis.frontier, analyze(fine("0.01"), epsilon=0.01).frontier) <= 0.01


def test_a_term_with_too_many_disputed_values_is_refused_or_thinned():
    with pytest.raises(InputError, match=r"frontier-too-large.*values of price"):
        analyze(fine("0.000000001"))
    analysis = analyze(fine("0.000000001"), epsilon=0.001)
    nash = analysis.solutions["nash"]
    assert analysis.outcomes == 10**23 + 1
    assert nash.utilities == pytest.approx((0.5, 0.5), abs=0.001)
    assert analysis.assess(nash.terms).utilities == pytest.approx(nash.utilities, abs=1e-9)


def test_thinning_and_merging_together_stay_within_the_error():
    exact, near = analyze("procurement"), analyze("procurement", epsilon=0.005)
    assert len(near.frontier) < len(exact.frontier) / 5
    assert shortfall(exact.frontier, near.frontier) <= 0.005
    assert near.best == exact.best


def test_twenty_terms_reach_the_best_weighted_sum_in_every_direction():
    scenario = load_scenario(generate_scenario(terms=20, values=10, opposition=0.95, seed=3))
    views = [party.profile.preferences for party in scenario.parties.values()]
    tables = np.array(
        [
            [[view.weights[name] * view.scores[name](value) for view in views] for value in term.values]
            for name, term in scenario.ontology.terms.items()
        ]
    )
    analysis = analyze_scenario(scenario)
    assert analysis.outcomes == 10**20
    for share in np.linspace(0, 1, 101):
        weights = [share, 1 - share]
        assert (analysis.frontier @ weights).max() == pytest.approx((tables @ weights).max(axis=1).sum(), abs=1e-9)


@pytest.mark.parametrize("epsilon", [0, -0.1, 1, math.nan, "0.1"])
def test_an_error_that_is_no_utility_is_refused(epsilon):
    with pytest.raises(InputError, match="epsilon"):
        analyze(bargain(), epsilon=epsilon)
