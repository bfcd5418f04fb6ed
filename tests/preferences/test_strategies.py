import math
import pickle
from dataclasses import replace
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fipa_negotiation import Reason
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.spec import PreferencesSpec, build_preferences
from tests.support.scenarios import bargain

SMALL = build_ontology(
    {
        "name": "small",
        "terms": {
            "a": {"type": "integer", "min": 0, "max": 10},
            "b": {"type": "integer", "min": 0, "max": 10},
            "c": {"type": "choice", "values": ["x", "y", "z"]},
        },
    },
    Place(),
)


def prefer(terms, ontology=SMALL, **keys):
    return build_preferences(PreferencesSpec.parse({"terms": terms} | keys, Place()), ontology, Place())


def test_utility_is_a_weighted_sum_of_clipped_scores_and_a_context_reweighs_it():
    terms = {
        "a": {"weight": "60%", "best": 2, "worst": 6},
        "b": {"weight": "20%", "points": [[0, 0], [5, 1], [10, 0.5]]},
    }
    preferences = prefer(terms, contexts={"urgent": {"weights": {"b": "180%"}}})
    assert [preferences.utility({"a": a, "b": b}) for a, b in [(0, 5), (4, 10), (9, 0)]] == [1, 0.5, 0]
    assert preferences.in_context("urgent").utility({"a": 9, "b": 5}) == 0.75


def test_reasons_point_to_the_nearest_peak():
    preferences = prefer({"a": {"points": [[0, 0], [5, 1], [10, 0]]}, "c": {"scores": {"x": 1, "y": 0, "z": 1}}})
    assert preferences.objections({"a": 7, "b": 0, "c": "y"}) == (Reason("a", "lower"), Reason("c", "different"))
    assert preferences.objections({"a": 2, "b": 0, "c": "z"}) == (Reason("a", "higher"),)
    assert preferences.objections({"a": 5, "b": 0, "c": "x"}) == ()


def test_it_gives_way_on_what_matters_least_and_copies_what_it_ignores():
    space = Space(
        SMALL, prefer({"a": {"weight": 8, "best": 10, "worst": 0}, "b": {"weight": 2, "best": 10, "worst": 0}}), {}
    )
    assert dict(space.offer(0.8, near={"a": 0, "b": 0, "c": "z"})) == {"a": 10, "b": 0, "c": "z"}
    assert dict(space.offer(0.5, near={"a": 0, "b": 5, "c": "y"})) == {"a": 5, "b": 5, "c": "y"}


SCORE = st.integers(0, 10).map(lambda tenths: tenths / 10)
POINTS = st.dictionaries(st.integers(-2, 12), SCORE, min_size=2, max_size=5).map(lambda d: list(d.items()))
CURVE = st.fixed_dictionaries({"weight": st.integers(1, 9), "points": POINTS})
TERMS = st.fixed_dictionaries(
    {"a": CURVE, "b": CURVE, "c": st.fixed_dictionaries({"scores": st.fixed_dictionaries(dict.fromkeys("xyz", SCORE))})}
)
OUTCOMES = [dict(zip("abc", values, strict=True)) for values in product(range(11), range(11), "xyz")]


@given(TERMS, st.integers(0, 10), st.sets(st.integers(0, 10), min_size=1), st.none() | st.sampled_from(OUTCOMES), SCORE)
@settings(max_examples=300)
def test_an_offer_is_within_bounds_and_worth_its_target_whenever_any_is(terms, most, listed, near, target):
    preferences = prefer(terms)
    space = Space(SMALL, preferences, {"a": Range(max=most), "b": Range(values=tuple(listed))})
    utilities = [preferences.utility(o) for o in OUTCOMES if o["a"] <= most and o["b"] in listed]
    offer = space.offer(target, near)
    assert (space.worst, space.best) == pytest.approx((min(utilities), max(utilities)))
    assert offer["a"] <= most and offer["b"] in listed
    assert preferences.utility(offer) >= min(target, max(utilities)) - 1e-11


@given(TERMS, st.sets(st.integers(0, 10), min_size=1), st.none() | st.sampled_from(OUTCOMES), st.booleans())
@settings(max_examples=60)
def test_what_a_space_was_asked_before_makes_no_difference(terms, listed, near, all_listed):
    ranges = {"b": Range(values=tuple(listed))} | ({"a": Range(values=(0, 3, 4, 9))} if all_listed else {})
    used = Space(SMALL, prefer(terms), ranges)
    preferences = prefer(terms)
    for target in (*(n / 50 for n in range(55, -2, -1)), 0.7, 0.7, math.inf):
        assert used.offer(target, near) == Space(SMALL, preferences, ranges).offer(target, near)


def test_preferences_that_have_been_used_can_be_pickled_and_changed():
    preferences, offer = prefer({"a": {"best": 10, "worst": 0}, "b": {"best": 0, "worst": 10}}), {"a": 8, "b": 8}
    assert preferences.utility(Space(SMALL, preferences, {}).offer(0.5)) == preferences.utility(offer) == 0.5
    assert pickle.loads(pickle.dumps(preferences)).utility(offer) == 0.5
    changed = replace(preferences, weights={"a": 1.0, "b": 0.0})
    assert changed.utility(offer) == 0.8 and Space(SMALL, changed, {}).offer(0.8)["a"] == 8


def test_reasons_come_in_the_order_of_the_offer_and_not_of_the_preferences():
    preferences = prefer({"b": {"weight": 9, "best": 10, "worst": 0}, "a": {"weight": 1, "best": 10, "worst": 0}})
    assert [reason.term for reason in preferences.objections({"a": 0, "b": 0, "c": "x"})] == ["a", "b"]


def test_a_strategy_tries_another_mix_rather_than_repeat_itself(net):
    def party(best, worst, scores):
        return {
            "strategy": {"use": "patience", "params": {"patience": 0}},
            "preferences": {
                "reservation": 0.5,
                "terms": {"a": {"best": best, "worst": worst}, "c": {"scores": dict(zip("xyz", scores, strict=True))}},
            },
        }

    # Each keeps asking for its own favourite, but `z` is good enough for both.
    n = net(
        bargain(
            party(0, 10, [1, 0, 0.7]), party(10, 0, [0, 1, 0.7]), ontology=SMALL.describe(), deadline={"rounds": 30}
        )
    ).open()
    assert n["buyer"].outcome == "committed" and n["buyer"].results[0].rounds < 30


def test_a_space_of_ten_to_the_five_hundred_outcomes_is_no_obstacle():
    terms = {f"t{i}": {"type": "money", "currency": "EUR", "min": 0, "max": 10**8} for i in range(50)}
    ontology = build_ontology({"name": "huge", "terms": terms}, Place())
    preferences = prefer({name: {"weight": i + 1, "best": 10**8, "worst": 0} for i, name in enumerate(terms)}, ontology)
    assert preferences.utility(Space(ontology, preferences, {}).offer(0.6)) == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("linear", [1, 0.8, 0.6, 0.4, 0.2]),
        ("boulware", [1 - 0.8 * (r / 4) ** 5 for r in range(5)]),
        ("conceder", [1 - 0.8 * (r / 4) ** 0.5 for r in range(5)]),
        ({"use": "patience", "params": {"patience": 0.5}}, [0.2 + 0.8 * 0.5**r for r in range(5)]),
    ],
)
def test_thresholds_follow_their_formulas_and_go_to_the_partys_own_journal(net, strategy, expected):
    n = net(bargain({"strategy": strategy}, {"authority": {"price": {"min": 199}}}, deadline={"rounds": 5})).open()
    assert [entry.private["threshold"] for entry in n["buyer"].entries if entry.kind == "answer"] == pytest.approx(
        expected
    )
