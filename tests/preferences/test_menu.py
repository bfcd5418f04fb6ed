from decimal import Decimal
from itertools import islice, product
from random import Random

import pytest

from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.preferences.menu import Menu
from tests.support.turns import first_turn

TERMS = {
    "a": {"type": "integer", "min": 0, "max": 9},
    "b": {"type": "integer", "min": 0, "max": 1000},
    "c": {"type": "choice", "values": ["x", "y", "z"]},
}
WISHES = {
    "a": {"weight": 3, "points": [[0, 0], [4, 1], [9, 0.3]]},
    "b": {"weight": 2, "best": 0, "worst": 1000},
    "c": {"scores": {"x": 1, "y": 0.4, "z": 0}},
}
TURN = first_turn(
    TERMS, WISHES, bounds={"a": Range(min=2), "b": Range(values=(1, 2, 700)), "c": Range(values=("y", "z"))}
)
ALLOWED = list(product(range(2, 10), (1, 2, 700), "yz"))


def utility(values):
    return TURN.preferences.utility(dict(zip("abc", values, strict=True)))


def test_it_lists_every_offer_within_the_bounds_once_and_best_first():
    listed = list(Menu(TURN, 20).descending())
    assert sorted(values for _, values in listed) == ALLOWED
    assert [worth for worth, _ in listed] == sorted(map(utility, ALLOWED), reverse=True)


def test_a_long_term_is_cut_into_steps_and_keeps_its_peak():
    menu = Menu(first_turn(TERMS, {"b": {"points": [[0, 0], [333, 1], [1000, 0]]}}, bounds={"b": Range(max=800)}), 4)
    assert sorted(value for _, value in menu.options[1]) == [0, 200, 333, 400, 600, 800]


def test_a_flat_stretch_is_offered_once_at_its_near_end():
    menu = Menu(first_turn({"b": TERMS["b"]}, {"b": {"best": 600, "worst": 300}}), 10)
    assert [values for _, values in menu.descending()] == [(600,), (500,), (400,), (300,)]


def test_the_best_of_ten_to_the_hundred_and_twenty_outcomes_come_at_once():
    terms = {f"t{i}": {"type": "money", "currency": "EUR", "min": 0, "max": 10**4} for i in range(20)}
    wishes = {name: {"weight": i + 1, "best": 10**4, "worst": 0} for i, name in enumerate(terms)}
    first, second = islice(Menu(first_turn(terms, wishes), 100).descending(), 2)
    assert (first[0], second[1]) == (1, (Decimal(9900), *first[1][1:]))


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_frontier_is_the_pareto_frontier_above_the_floor(seed):
    rng, menu = Random(seed), Menu(TURN, 20)
    gains = {(name, v): rng.random() for name, column in zip("abc", menu.options, strict=True) for _, v in column}
    points = {v: (utility(v), sum(gains[pair] for pair in zip("abc", v, strict=True))) for v in ALLOWED}
    best = [v for v, (a, b) in points.items() if a >= 0.4 and not any(x >= a and y > b for x, y in points.values())]
    assert menu.frontier(lambda name, value: gains[name, value], 0.4, 100) == sorted(best, key=utility, reverse=True)
