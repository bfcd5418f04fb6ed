"""What a scope and bounds allow, and how a reviewer's approval widens them."""

from dataclasses import replace
from decimal import Decimal

import pytest

from fipa_negotiation import CheckError
from fipa_negotiation.authority.issue import delegate
from fipa_negotiation.authority.limits import Bound
from fipa_negotiation.authority.token import Charge, Mandate
from fipa_negotiation.authority.widen import widen
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.spec import build_ontology
from tests.support.authority import AGENT, NOW, PRINCIPAL, child_grant, mandate
from tests.support.scenarios import PARTS

MORE_TERMS = {
    "days": {"type": "integer", "min": 0, "max": 90, "default": 30},
    "colour": {"type": "choice", "values": ["red", "green", "blue"], "default": "red"},
    "items": {"type": "set"},
}
EVERY_TYPE = build_ontology(PARTS | {"terms": PARTS["terms"] | MORE_TERMS}, Place())
CONVERSATION = f"buyer@acme.example/{'0' * 32}"


def allows(own, request=None, **terms):
    return not own.limits(EVERY_TYPE).exceeded(EVERY_TYPE.parse(terms), EVERY_TYPE.parse(request or {}))


def approved(base, key=PRINCIPAL, overdraft=None, conversation=CONVERSATION, now=NOW, **terms):
    return widen(base, key, conversation, EVERY_TYPE, [EVERY_TYPE.parse(terms)], overdraft, now)


@pytest.mark.parametrize(
    ("name", "requested", "within", "beyond"),
    [("quantity", 10, 9, 11), ("items", ["a", "b"], ["b"], ["b", "c"]), ("days", 10, 10, 9), ("days", 10, 30, 11)],
)
def test_a_term_out_of_scope_may_stand_at_its_default_as_requested_or_as_a_share_of_that(
    name, requested, within, beyond
):
    own = mandate(terms=("price",))
    assert [allows(own, {name: requested}, **{name: value}) for value in (within, beyond)] == [True, False]


def test_a_term_with_no_default_that_is_neither_in_scope_nor_requested_is_stranded():
    limits = mandate(terms=("price", "items")).limits(EVERY_TYPE)
    assert (limits.stranded({}), limits.stranded({"quantity": 1})) == (["quantity"], [])


@pytest.mark.parametrize("bounds", [{"colour": Bound(max="red")}, {"days": Bound(min="soon")}])
def test_a_bound_that_does_not_fit_its_term_fails_and_is_not_ignored(bounds):
    with pytest.raises(CheckError, match="bad-token"):
        mandate(public=bounds).chain.public_limits(EVERY_TYPE)


@pytest.mark.parametrize(
    ("parent", "narrower", "wider"),
    [
        (Bound(values=("red", "green")), Bound(values=("red",)), Bound(values=("red", "blue"))),
        (Bound(max="2031-01-31"), Bound(max="2031-01-30"), Bound(max="2031-02-01")),
        (Bound(max="2031-01-31"), Bound(), Bound(max=5)),
        (Bound(min=5), Bound(values=(5, 6)), Bound(values=("five",))),
    ],
)
def test_a_delegated_bound_narrows_or_is_refused_also_where_it_cannot_be_compared(parent, narrower, wider):
    above = mandate(public={"term": parent})
    assert delegate(above, AGENT, child_grant(public={"term": narrower})).chain.links[1].bounds == {"term": narrower}
    with pytest.raises(CheckError, match="widened-token"):
        delegate(above, AGENT, child_grant(public={"term": wider}))


@pytest.mark.parametrize(
    ("name", "reviewed", "other"), [("days", 10, 9), ("colour", "green", "blue"), ("items", ["a"], ["a", "b"])]
)
def test_an_approval_brings_a_term_into_scope_for_the_reviewed_value_and_no_further(name, reviewed, other):
    approval = approved(mandate(terms=("price",)), **{name: reviewed})
    assert [allows(approval, **{name: value}) for value in (reviewed, other)] == [True, False]
    assert not allows(approval, quantity=5) and approval.chain.links[0].bounds == {}


def test_an_approval_moves_a_bound_to_the_reviewed_value_and_leaves_it_as_public_as_it_was():
    base = mandate(sealed={"price": Bound(max="100.00")}, public={"days": Bound(min=20)})
    approval = approved(base, price=110, days=15, quantity=7)
    assert approval.bounds == [{"days": Bound(min=15)}, {"price": Bound(max="110.00")}]
    assert approval.chain.links[0].terms is None


def test_a_second_approval_still_spends_from_the_agents_budget_and_falls_with_its_token():
    base = delegate(mandate(budget=100), AGENT, child_grant())
    second = approved(approved(base, overdraft=Decimal("150.00")), days=1)
    assert (second.budgets, second.chain.links[0].widens) == (base.budgets, base.chain.ids)
    assert [second.may_overdraw(Decimal(amount)) for amount in (150, 151)] == [True, False]
    assert Mandate.read(second.describe()).charge == second.charge


def test_only_the_principal_approves_and_only_under_a_token_that_covers_the_conversation():
    for base, keys, code in [
        (mandate(), {"key": AGENT}, "wrong-key"),
        (mandate(), {"now": NOW + 1000}, "token-expired"),
        (approved(mandate()), {"conversation": f"{CONVERSATION[:-1]}1"}, "beyond-authority"),
        (delegate(mandate(), AGENT, replace(child_grant(), ontologies=())), {}, "beyond-authority"),
    ]:
        with pytest.raises(CheckError, match=code):
            approved(base, **keys)


def test_an_approval_has_no_delegates_and_no_delegate_can_grant_itself_an_overdraft():
    for parent, grant in [
        (approved(mandate()), child_grant()),
        (mandate(budget=1), child_grant(charge=Charge({}, Decimal("999.00")))),
    ]:
        with pytest.raises(CheckError, match="widened-token"):
            delegate(parent, AGENT, grant)
