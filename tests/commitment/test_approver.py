import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fipa_negotiation import CheckError
from fipa_negotiation.authority.issue import delegate
from fipa_negotiation.authority.limits import Bound, Budget
from fipa_negotiation.authority.trust import Revocations, Trust, revoke
from fipa_negotiation.commitment.approver import Approver, accounts
from fipa_negotiation.commitment.evidence import Override
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.store.books import Books
from fipa_negotiation.wire import dump
from tests.support.authority import AGENT, APPROVER, CHILD, NOW, PRINCIPAL, child_grant, deal, mandate
from tests.support.scenarios import PARTS, PRICE


@pytest.fixture
def books(tmp_path):
    with closing(Books(tmp_path / "budget.db")) as opened:
        yield opened


@pytest.fixture
def approver(books):
    return Approver(APPROVER, books, Trust())


def spend(approver, own, price, now=NOW, commit=True):
    transaction, deals = deal(price, agent=own.chain.agent)
    approver.approve(own, transaction, deals, APPROVER.public, now)
    if commit is not None:
        approver.settle(own, transaction, approver.decide(transaction, commit, [deals[0].hash], now)[0])
    return transaction, deals


def balances(books, own, now=NOW):
    return [tuple(vars(books.balance(account)).values()) for account in accounts(own, now)]


def test_it_checks_sealed_bounds_scope_expiry_and_revocation_itself(books):
    own, trust = mandate(sealed={"price": Bound(max="100.00")}), Trust()
    approver = Approver(APPROVER, books, trust)
    spend(approver, own, 100)
    trust.add_revocations(Revocations.parse(revoke(own.chain, PRINCIPAL, None, NOW + 1)))
    for attempt, code in [
        (lambda: spend(approver, own, 101), "beyond-authority"),
        (lambda: spend(approver, mandate(terms=("price",)), 100), "beyond-authority"),
        (lambda: spend(approver, mandate(), 100, NOW + 1000), "token-expired"),
        (lambda: spend(approver, own, 100, NOW + 1), "token-revoked"),
        (lambda: spend(Approver(CHILD, books, trust), own, 100), "wrong-key"),
    ]:
        with pytest.raises(CheckError, match=code):
            attempt()


def test_a_delegate_draws_on_every_ancestors_budget_or_on_none(approver, books):
    parent = mandate(budget=100)
    child = delegate(parent, AGENT, child_grant(budget=Budget("b", Decimal("80.00"), "EUR")))
    spend(approver, parent, 50)
    spend(approver, child, 30)
    with pytest.raises(CheckError, match="over-budget"):
        spend(approver, child, 21)
    assert balances(books, child) == [(80, 0, 20), (30, 0, 50)]


def test_renewing_a_token_never_resets_spending_but_a_new_period_does(approver, books):
    spend(approver, mandate(budget=100, period="month"), 70)
    renewed = mandate(budget=100, period="month", expires=NOW + 10**8)
    assert balances(books, renewed) == balances(books, mandate(budget=100, period="year")) == [(70, 0, 30)]
    assert balances(books, renewed, NOW + 31 * 86400) == [(0, 0, 100)]


def test_it_signs_one_decision_for_each_transaction(approver):
    transaction, _ = deal(1)
    first = approver.decide(transaction, False, [], NOW)
    assert approver.decide(transaction, True, [], NOW + 1) == first == (first[0], False)


def test_only_the_coordinators_signed_abort_releases_and_every_step_is_idempotent(approver, books, tmp_path):
    own = mandate(budget=100)
    transaction, deals = spend(approver, own, 40, commit=None)
    approver.approve(own, transaction, deals, APPROVER.public, NOW)
    with closing(Books(tmp_path / "other.db")) as other, pytest.raises(CheckError, match="bad-signature"):
        approver.settle(own, transaction, Approver(CHILD, other, Trust()).decide(transaction, False, [], NOW)[0])
    assert balances(books, own) == [(0, 40, 60)]
    for _ in range(2):
        approver.settle(own, transaction, approver.decide(transaction, False, [], NOW)[0])
    with pytest.raises(CheckError, match="transaction-used"):
        approver.approve(own, transaction, deals, APPROVER.public, NOW)
    assert balances(books, own) == [(0, 0, 100)]


def test_it_approves_only_its_agents_own_deal_of_this_conversation_in_the_budgets_currency(approver, books):
    own, (transaction, deals) = mandate(budget=100), deal(1)
    dollars = build_ontology(PARTS | {"terms": PARTS["terms"] | {"price": PRICE | {"currency": "USD"}}}, Place())
    for attempt in (
        deal(1, agent="other@acme.example"),
        (transaction, deal(1)[1]),
        (transaction, [replace(deals[0], ontology=dollars)]),
    ):
        with pytest.raises(CheckError, match="beyond-authority"):
            approver.approve(own, *attempt, APPROVER.public, NOW)
    assert balances(books, own) == [(0, 0, 100)]


def test_a_commit_for_an_agent_that_is_not_trusted_is_charged_before_the_agent_has_the_decision(approver, books):
    own = mandate(budget=100)
    transaction, deals = spend(approver, own, 40, commit=None)
    assert approver.decide_for(own, transaction, True, [deals[0].hash], NOW)[1]
    assert balances(books, own) == [(40, 0, 60)]


def test_a_commit_that_no_hold_backs_becomes_an_abort(approver, books):
    own, (unheld, deals) = mandate(budget=100), deal(40)
    other_deals, _ = spend(approver, own, 40, commit=None)
    released, held = spend(approver, own, 40, commit=None)
    approver.settle(own, released, None)
    for transaction, (named,) in (unheld, deals), (other_deals, deals), (released, held):
        assert not approver.decide_for(own, transaction, True, [named.hash], NOW)[1]
    assert balances(books, own)[0][0] == 0


def test_a_token_with_no_budget_needs_no_hold_to_commit(approver):
    transaction, deals = deal(40)
    assert approver.decide_for(mandate(), transaction, True, [deals[0].hash], NOW)[1]


def test_nobody_has_another_agents_transaction_decided_even_by_delegating_to_its_jid(approver, books):
    own, sibling = mandate(budget=100), mandate(agent="sibling@acme.example")
    posing = delegate(sibling, AGENT, replace(child_grant(), agent=own.chain.agent))
    transaction, _ = spend(approver, own, 40, commit=None)
    for other in sibling, posing:
        with pytest.raises(CheckError, match="not-initiator"):
            approver.decide_for(other, transaction, False, [], NOW)
    assert balances(books, own) == [(0, 40, 60)]


def test_an_approver_apart_does_not_take_the_agents_word_that_an_approval_was_never_sent(books):
    own, apart = mandate(budget=100), Approver(APPROVER, books, Trust(), apart=True)
    transaction, _ = spend(apart, own, 40, commit=None)
    assert (apart.settle(own, transaction, None), balances(books, own)) == (False, [(0, 40, 60)])


@pytest.mark.parametrize(("commit", "balance"), [(True, (40, 0, 60)), (False, (0, 0, 100))])
def test_only_the_principals_override_of_this_transaction_and_agent_settles_a_hold(approver, books, commit, balance):
    own = mandate(budget=100)
    transaction, _ = spend(approver, own, 40, commit=None)

    def settle(key=PRINCIPAL, **changes):
        override = replace(Override(1, transaction, own.chain.agent, commit, NOW), **changes)
        approver.settle(own, transaction, sign(Typ.OVERRIDE, dump(override), key))

    for wrong, code in [
        ({"key": AGENT}, "bad-signature"),
        ({"agent": "other@acme.example"}, "bad-decision"),
        ({"transaction": deal(1)[0]}, "bad-decision"),
    ]:
        with pytest.raises(CheckError, match=code):
            settle(**wrong)
    assert balances(books, own) == [(0, 40, 60)]
    settle()
    assert balances(books, own) == [balance]


def test_the_abort_of_another_transaction_releases_nothing(approver, books):
    own = mandate(budget=100)
    transaction, _ = spend(approver, own, 40, commit=None)
    with pytest.raises(CheckError, match="bad-decision"):
        approver.settle(own, transaction, approver.decide(deal(1)[0], False, [], NOW)[0])
    assert balances(books, own) == [(0, 40, 60)]


@given(
    limit=st.integers(0, 400),
    attempts=st.lists(st.tuples(st.integers(1, 200), st.sampled_from([True, False, None])), min_size=4, max_size=16),
)
@settings(max_examples=30)
def test_concurrent_approvers_on_one_store_never_exceed_a_budget(limit, attempts):
    own = mandate(budget=limit)
    with tempfile.TemporaryDirectory() as folder, closing(Books(path := Path(folder) / "budget.db")) as books:

        def attempt(plan):
            with closing(Books(path)) as connection:
                try:
                    spend(Approver(APPROVER, connection, Trust()), own, plan[0], commit=plan[1])
                except CheckError:
                    return 0, None
                return plan

        with ThreadPoolExecutor(8) as pool:
            approved = list(pool.map(attempt, attempts))
        spent, held = (sum(price for price, end in approved if end is wanted) for wanted in (True, None))
        assert balances(books, own) == [(spent, held, limit - spent - held)]
        assert spent + held <= limit
        assert any(price for price, _ in approved) or min(price for price, _ in attempts) > limit
