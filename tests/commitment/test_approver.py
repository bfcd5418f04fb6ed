import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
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
from fipa_negotiation.store.books import Books
from tests.support.authority import AGENT, APPROVER, CHILD, NOW, PRINCIPAL, child_grant, deal, mandate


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
        approver.settle(own, transaction, approver.decide(transaction, commit, [deals[0].digest], now)[0])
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
