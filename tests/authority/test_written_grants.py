"""`authority` and `budget` as a person writes them, and the limits that they come to."""

from decimal import Decimal

import pytest

from fipa_negotiation import InputError, NegotiationWarning
from fipa_negotiation.authority.jids import read_jid
from fipa_negotiation.authority.limits import Bound, Budget
from fipa_negotiation.authority.spec import GrantSpec, apply_spec
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.spec import build_ontology
from tests.authority.test_limits import EVERY_TYPE
from tests.support.authority import child_grant
from tests.support.scenarios import PRICE

DOLLARS = build_ontology({"name": "dollars", "terms": {"price": PRICE | {"currency": "USD"}}}, Place())
UNPRICED = build_ontology({"name": "dates", "terms": {"days": {"type": "integer", "min": 0, "max": 9}}}, Place())


def granted(written, *ontologies):
    return apply_spec(child_grant(), GrantSpec.parse(written, Place()), ontologies or [EVERY_TYPE], Place())


def test_bounds_are_sealed_unless_they_are_marked_public_and_any_bounds_nothing():
    authority = {"price": {"max": 90}, "days": {"min": 5, "public": True}, "colour": ["red"], "items": ["b", "a"]}
    grant = granted({"authority": authority | {"quantity": "any"}})
    assert grant.terms == ("price", "days", "colour", "items", "quantity")
    assert grant.public == {"days": Bound(min=5)}
    assert grant.sealed == {
        "price": Bound(max="90.00"),
        "colour": Bound(values=("red",)),
        "items": Bound(values=("a", "b")),
    }


def test_a_bare_amount_is_the_agents_own_budget_in_the_ontologys_currency():
    grant = granted({"budget": 500})
    assert (grant.terms, grant.budget) == (None, Budget("junior@acme.example", Decimal(500), "EUR"))


def test_a_budget_warns_if_the_value_may_have_left_the_quantity_out(recwarn):
    written = {"name": "flour", "terms": {"price": PRICE, "quantity": {"type": "integer", "min": 1, "max": 9}}}
    assumed, stated = (build_ontology(written | more, Place()) for more in ({}, {"value": "price"}))
    assert granted({"budget": 500}, stated).budget and not recwarn.list
    with pytest.warns(NegotiationWarning, match=r"value: price \* quantity"):
        granted({"budget": 500}, assumed)
    assert assumed.digest == stated.digest


@pytest.mark.parametrize(
    ("written", "ontologies", "field"),
    [
        ({"authority": None}, [], "authority"),
        ({"budget": None}, [], "budget"),
        ({"authority": {"price": 90}}, [], "authority.price"),
        ({"authority": {"price": {"max": None}}}, [], "authority.price.max"),
        ({"authority": {"price": {"min": 90, "max": 80}}}, [], "authority.price"),
        ({"authority": {"colour": {"max": "red"}}}, [], "authority.colour.max"),
        ({"authority": {"price": {"max": 90}}}, [EVERY_TYPE, DOLLARS], "authority.price"),
        ({"budget": -1}, [], "budget.amount"),
        ({"budget": {"amount": 5, "currency": "USD"}}, [], "budget.currency"),
        ({"budget": 5}, [EVERY_TYPE, DOLLARS], "budget.currency"),
        ({"budget": 5}, [UNPRICED], "budget"),
    ],
)
def test_a_limit_that_is_empty_or_could_not_be_enforced_is_refused_and_never_dropped(written, ontologies, field):
    with pytest.raises(InputError) as raised:
        granted(written, *ontologies)
    assert (raised.value.code, raised.value.field) == ("bad-value", field)


def test_a_jid_loses_its_resource_and_letter_case_and_needs_a_domain():
    assert read_jid(" Buyer@ACME.example/Laptop ", Place()) == "buyer@acme.example"
    with pytest.raises(InputError, match="is not a JID"):
        read_jid("buyer", Place())
