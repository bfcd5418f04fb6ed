from fractions import Fraction
from random import Random

import pytest

from fipa_negotiation import InputError, advisor, analyze
from fipa_negotiation.analysis import plane
from fipa_negotiation.analysis.solutions import CRITERIA
from tests.support import grids

BUYER = {"budget": 120, "needed_by_days": 7, "cares_most_about": "price"}
SELLER = {"min_price": 80, "preferred_deadline_days": 30, "cares_most_about": "deadline"}


def cell(deal):
    return deal and (Fraction(str(deal["price"])), deal["deadline_days"])


def judged(price, days, buyer=None, seller=None, **more):
    sides = {"buyer": BUYER | (buyer or {}), "seller": SELLER | (seller or {})}
    return advisor.referee(**sides, proposed={"price": price, "deadline_days": days}, **more)


def test_answers_equal_brute_force():
    for rng in map(Random, range(250)):
        step, low, first = rng.choice((1, 1, Fraction(1, 100))), rng.randint(1, 50), rng.randint(1, 9)
        prices = [low + step * n for n in range(rng.choice((1, 2, 3, rng.randint(4, 30))))]
        days = list(range(first, first + rng.choice((1, 2, rng.randint(3, 14)))))
        cares, hard = (rng.choice(("price", other, "both")) for other in ("speed", "deadline")), rng.random() < 0.15
        ours, theirs = cares
        cells = grids.scored(prices, days, grids.WEIGHTS[ours], grids.WEIGHTS[theirs])
        cells = {at: u for at, u in cells.items() if not hard or at[1] == first}
        reservations = [rng.choice((0, 0, Fraction(rng.randint(0, 20), 20))) for _ in "bs"]
        proposed, criterion = rng.choice([*cells]), rng.choice([*CRITERIA])
        buyer = {"budget": float(prices[-1]), "needed_by_days": first, "cares_most_about": ours, "hard_deadline": hard}
        seller = {"min_price": low, "preferred_deadline_days": days[-1], "cares_most_about": theirs}
        more = {"buyer_reservation": float(reservations[0]), "seller_reservation": float(reservations[1])}
        answer = judged(
            float(proposed[0]), proposed[1], buyer, seller, criterion=criterion, include_frontier=True, **more
        )

        utilities, frontier = cells[proposed], grids.frontier(cells)
        assert (answer["buyer_utility"], answer["seller_utility"]) == tuple(map(float, utilities))
        assert answer["individually_rational_buyer"] == (utilities[0] >= reservations[0])
        assert answer["individually_rational_seller"] == (utilities[1] >= reservations[1])
        assert answer["pareto_efficient"] == (proposed in frontier)
        assert cell(answer["dominated_by"]) == grids.dominating(cells, utilities, reservations)
        assert {name: cell(one) for name, one in answer["solutions"].items()} == {
            name: grids.best(cells, reservations, name) for name in CRITERIA
        }
        assert answer["best_deal"] == answer["solutions"][criterion]
        assert ([*map(cell, answer["frontier"])], answer["frontier_complete"]) == (sorted(frontier), True)
        assert cell(advisor.deal(buyer=buyer, seller=seller)["deal"]) == grids.best(cells, (0, 0), "nash")


def test_the_search_is_exact_where_rounding_makes_many_cells_equal(monkeypatch):
    """With two places in place of six, a few hundred prices are as flat as millions are."""
    monkeypatch.setattr(plane, "ONE", 200)
    monkeypatch.setattr(plane, "_BATCH", 1)
    for rng in map(Random, range(40)):
        steps, weights = (rng.randint(100, 300), rng.randint(0, 3)), rng.choices([*grids.WEIGHTS.values()], k=2)
        steps = steps[:: rng.choice((1, -1))]
        grid, reservations = plane.Plane(steps, tuple(weights)), (rng.randint(0, 120), rng.randint(0, 120))
        every = (plane.Cell(first, second) for first in range(steps[0] + 1) for second in range(steps[1] + 1))
        cells = {at: grid.point(at).utilities for at in every}
        for name, found in grid.solutions(CRITERIA, reservations).items():
            assert (found and found.cell) == grids.best(cells, reservations, name)
        utilities = grid.point(rng.choice([*cells])).utilities
        better = grid.dominating(utilities, reservations)
        assert (better and better.cell) == grids.dominating(cells, utilities, reservations)


def test_it_agrees_with_analyze():
    terms = {"price": {"type": "integer", "min": 80, "max": 120}, "days": {"type": "integer", "min": 7, "max": 30}}

    def party(name, weight, ends, reservation):
        wishes = {
            "price": {"weight": weight, "best": (80, 120)[ends], "worst": (120, 80)[ends]},
            "days": {"weight": 1 - weight, "best": (7, 30)[ends], "worst": (30, 7)[ends]},
        }
        return {"name": name, "role": name, "preferences": {"terms": wishes, "reservation": reservation}}

    parties = [party("buyer", 0.85, 0, 0.1), party("seller", 0.5, 1, 0.6)]
    analysis = analyze(
        {"protocol": "alternating-offers", "ontology": {"name": "plain", "terms": terms}, "parties": parties}
    )
    answer = judged(100, 20, seller={"cares_most_about": "both"}, buyer_reservation=0.1, seller_reservation=0.6)
    assert {name: cell(one) for name, one in answer["solutions"].items()} == {
        name: (one.terms["price"], one.terms["days"]) for name, one in analysis.solutions.items()
    }


def test_the_largest_grid_is_solved_and_its_frontier_is_sampled():
    buyer, seller = {"budget": 10**12, "needed_by_days": 1}, {"min_price": 0.01, "preferred_deadline_days": 9}
    answer = judged(5, 5, buyer, seller)
    assert (answer["best_deal"]["deadline_days"], answer["best_deal"]["buyer_utility"]) == (9, 0.85)
    sampled = judged(5, 5, buyer | {"budget": 5_000_000}, seller | {"min_price": 1}, include_frontier=True)
    assert not sampled["frontier_complete"] and len(sampled["frontier"]) > 50
    for point in sampled["frontier"][::20]:
        again = judged(point["price"], point["deadline_days"], buyer | {"budget": 5_000_000}, seller | {"min_price": 1})
        assert again["pareto_efficient"]


def test_a_late_deal_says_so_and_a_hard_deadline_forbids_it():
    assert "23 days later than the buyer needs" in advisor.deal(buyer=BUYER, seller=SELLER)["summary"]
    assert advisor.deal(buyer=BUYER | {"hard_deadline": True}, seller=SELLER)["deal"]["deadline_days"] == 7
    late = judged(80, 30, {"hard_deadline": True})
    assert not (late["individually_rational_buyer"] or late["within_zone"] or late["pareto_efficient"])


def test_a_quick_seller_delivers_on_its_own_day():
    quick = {"preferred_deadline_days": 3}
    assert advisor.deal(buyer=BUYER, seller=SELLER | quick)["deal"]["deadline_days"] == 3
    assert [judged(90, days, seller=quick)["within_zone"] for days in (2, 3, 7, 8)] == [False, True, True, False]


def test_a_price_beyond_a_sides_limit_is_not_rational_for_it():
    over, under = judged(121, 7), judged(79, 30)
    assert (over["individually_rational_buyer"], over["individually_rational_seller"]) == (False, True)
    assert (under["individually_rational_buyer"], under["individually_rational_seller"]) == (True, False)
    assert not (over["pareto_efficient"] or under["pareto_efficient"])


def test_with_no_overlap_nothing_is_fair():
    answer = judged(60, 10, {"budget": 50})
    assert (answer["best_deal"], answer["pareto_efficient"], answer["within_zone"]) == (None, False, False)
    assert "30 short" in answer["verdict"]


@pytest.mark.parametrize(
    ("buyer", "key", "hint"),
    [
        ({"budget": "120"}, "budget", "number"),
        ({"budget": True}, "budget", "number"),
        ({"budget": float("nan")}, "budget", "finite"),
        ({"budget": 0}, "budget", "greater than 0"),
        ({"budget": 120.005}, "budget", "two decimals"),
        ({"needed_by_days": 1.5}, "needed_by_days", "whole number"),
        ({"cares_most_about": "deadline"}, "cares_most_about", "'speed'"),
        ({"hard_dedline": True}, "hard_dedline", "hard_deadline"),
    ],
)
def test_bad_input_names_its_field(buyer, key, hint):
    with pytest.raises(InputError, match=hint) as raised:
        advisor.deal(buyer=BUYER | buyer, seller=SELLER)
    assert raised.value.field == f"buyer.{key}"


def test_a_key_of_another_service_is_ignored():
    assert advisor.deal(buyer=BUYER | {"name": "Acme"}, seller=SELLER, session="1")["fair"]
