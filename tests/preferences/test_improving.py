from decimal import Decimal
from random import Random

import pytest

from fipa_negotiation import Reason, Withdraw
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.preferences.history import Feedback, Round
from fipa_negotiation.preferences.improving import ImprovingQuote
from fipa_negotiation.preferences.spec import PreferencesSpec, build_preferences
from tests.support.calls import PROCUREMENT, call_for

REQUEST, QUOTE = {"item": "PUMP", "quantity": 10}, {"price": 100, "delivery_window": 40}
CHEAPER, SOONER = Reason("price", "lower"), Reason("delivery_window", "lower")
FLOOR = {"bounds": {"price": Range(min=Decimal(70))}}


def preferring(reservation=0, **terms):
    spec = PreferencesSpec.parse({"reservation": reservation, "terms": terms}, Place())
    return {"preferences": build_preferences(spec, PROCUREMENT, Place())}


def course(keys, reasons=(CHEAPER,), rounds=3, request=REQUEST, **told):
    """What it proposes after its quote, in each later round."""
    terms = PROCUREMENT.with_defaults(PROCUREMENT.parse(REQUEST | QUOTE))
    for number in range(2, rounds + 1):
        call = call_for(request, round=Round(number, rounds), feedback=Feedback(terms, reasons, **told), **keys)
        if isinstance(choice := ImprovingQuote(QUOTE).bid(call), Withdraw):
            return
        yield (terms := PROCUREMENT.parse(choice.terms))


def moves(*given, **named):
    return [(terms["price"], terms["delivery_window"]) for terms in course(*given, **named)]


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, [100, 100]),
        ({"bounds": {"price": Range(max=Decimal(200))}}, [100, 100]),
        (FLOOR, [90, 80]),
        (preferring(price={"best": 100, "worst": 40}), [80, 60]),
        (preferring(0.5, price={"best": 100, "worst": 40}), [90, 80]),
        (preferring(price={"best": 100, "worst": 40}) | FLOOR, [90, 80]),
        (preferring(price={"best": 200, "worst": 150}), [100, 100]),
    ],
)
def test_it_concedes_toward_the_nearest_limit_that_the_seller_has_stated(keys, expected):
    assert [price for price, _ in moves(keys)] == expected


def test_it_moves_only_what_the_buyer_asks_for():
    keys = FLOOR | preferring(delivery_window={"best": 40, "worst": 10})
    assert moves(keys, (SOONER, Reason("payment_schedule", "different"))) == [(100, 30), (100, 20)]
    assert moves(keys, (SOONER, CHEAPER)) == [(90, 30), (80, 20)]
    assert moves(keys, ()) == moves(keys, (Reason("item", "lower"), Reason("quantity", "higher"))) == [(100, 40)] * 2


@pytest.mark.parametrize(("target", "first"), [(72, 72), (70, 70), (69, 90), (99, 90), (120, 90)])
def test_it_meets_a_target_that_it_can_afford(target, first):
    assert moves(FLOOR, target=PROCUREMENT.parse({"price": target}))[0] == (first, 40)


def test_no_target_moves_a_seller_that_has_stated_no_limit():
    target = PROCUREMENT.parse({"price": 1, "payment_schedule": "net-60"})
    assert [(terms["price"], terms["payment_schedule"]) for terms in course({}, target=target)] == [(100, "net-30")] * 2


def test_the_leader_holds_until_the_last_round():
    assert moves(FLOOR, rank=1) == [(100, 40), (85, 40)]


@pytest.mark.parametrize(("days", "expected"), [(20, [(100, 20)] * 2), (9, [])])
def test_it_meets_a_revised_request_that_is_within_its_limits(days, expected):
    assert (
        moves({"bounds": {"delivery_window": Range(min=10)}}, request=REQUEST | {"delivery_window": days}) == expected
    )


def test_whatever_it_is_told_it_keeps_its_bounds_and_its_reservation_value():
    rng, conceded = Random(0), 0
    for _ in range(150):
        price = {"weight": rng.randint(1, 9), "best": rng.randint(95, 130), "worst": rng.randint(30, 90)}
        days = {"weight": rng.randint(1, 9), "points": [[5, rng.random()], [20, 0], [40, 1]]}
        keys = preferring(rng.random() * 0.6, price=price, delivery_window=days)
        keys["bounds"] = {"price": Range(min=(floor := Decimal(rng.randint(20, 100))))}
        target = PROCUREMENT.parse({"price": rng.randint(1, 120), "delivery_window": rng.randint(1, 60)})
        for terms in course(keys, (CHEAPER, SOONER), rng.randint(2, 5), target=target):
            assert floor <= terms["price"] <= 100
            assert keys["preferences"].utility(terms) >= keys["preferences"].reservation
            conceded += terms["price"] < 100
    assert conceded > 200
