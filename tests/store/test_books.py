from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest

from fipa_negotiation.errors import CheckError
from fipa_negotiation.store.books import Account, Balance, Books, Hold

DAY = date(2030, 1, 15)
ACCOUNT = Account("budget", Decimal(100), date(2030, 1, 1), date(2030, 3, 31))


@pytest.fixture
def books(location, keep):
    return keep(Books(location))


def hold(transaction, amount=10, *, agent="a@x", sole=False):
    return Hold(transaction, agent, ["deal"], Decimal(amount), DAY, "00", sole)


def test_a_hold_is_spent_or_released_once(books):
    for transaction in "c/1", "c/1", "c/2", "c/3":
        books.hold(hold(transaction, "10.01"), [ACCOUNT])
    for _ in range(2):
        assert books.settle("c/1", "a@x", commit=True) and books.settle("c/2", "a@x", commit=False)
    books.settle("c/1", "a@x", commit=False)
    assert [books.state(f"c/{n}", "a@x") for n in range(1, 5)] == ["spent", "released", "held", None]
    assert books.open_holds() == [("c/3", "a@x", Decimal("10.01"))] and books.decider("c/3", "a@x") == "00"
    assert books.balance(ACCOUNT) == Balance(Decimal("10.01"), Decimal("10.01"), Decimal("79.98"))


def test_asking_again_must_be_for_the_same_deals_decider_and_accounts(books):
    books.hold(first := hold("c/1"), [ACCOUNT])
    for again, accounts in (
        (replace(first, deals=[]), [ACCOUNT]),
        (replace(first, decider="11"), [ACCOUNT]),
        (first, []),
    ):
        with pytest.raises(CheckError, match="transaction-used"):
            books.hold(again, accounts)
    books.hold(hold("c/2"), [])
    books.settle("c/3", "a@x", commit=False)
    assert books.holds_on(ACCOUNT) == [books.hold_of("c/1", "a@x")] == [first] and not books.hold_of("c/3", "a@x")


def test_only_an_overdraft_goes_beyond_the_budget_and_it_is_charged(books):
    with pytest.raises(CheckError, match="over-budget"):
        books.hold(hold("c/1", 101), [ACCOUNT])
    books.hold(hold("c/1", 101), [ACCOUNT], overdraw=True)
    books.hold(hold("c/2", 5), [])
    assert books.balance(ACCOUNT).left == -1 and len(books.open_holds()) == 2


def test_a_sole_hold_is_the_agent_s_only_one_in_its_conversation(books):
    for other in hold("a@x/cc/1"), hold("a@x/c/1", agent="b@x"), *[hold("a@x/c/1", sole=True)] * 2:
        books.hold(other, [])
    with pytest.raises(CheckError, match="token-used"):
        books.hold(hold("a@x/c/2", sole=True), [])
    books.settle("a@x/c/1", "a@x", commit=False)
    books.hold(hold("a@x/c/2", sole=True), [])
    books.settle("a@x/c/2", "a@x", commit=True)
    with pytest.raises(CheckError, match="token-used"):
        books.hold(hold("a@x/c/3", sole=True), [])


def test_settling_only_if_unheld_leaves_a_hold_alone_and_bars_a_later_one(books):
    books.hold(hold("c/1"), [ACCOUNT])
    assert [books.settle(t, "a@x", commit=False, only_if_unheld=True) for t in ("c/1", "c/2")] == [False, True]
    assert books.state("c/1", "a@x") == "held"
    with pytest.raises(CheckError, match="transaction-used"):
        books.hold(hold("c/2"), [ACCOUNT])


def test_the_first_decision_and_the_latest_revocation_list_stand(books):
    assert [books.decide_once("c/1", jws) for jws in ("commit", "abort")] == ["commit", "commit"]
    for number in 1, 3, 2:
        books.keep_revocations("acme", number, f"list {number}")
    assert books.revocations() == ["list 3"]


def test_processes_that_share_a_budget_never_overdraw_it(location, keep, race, request):
    if hasattr(location, "text"):  # Defaults under which a snapshot would be older than the lock.
        with request.getfixturevalue("postgres").connect() as connection:
            connection.execute("ALTER DATABASE store SET default_transaction_isolation = 'repeatable read'")
    code = """
books, account = Books(location), Account('budget', Decimal(100), date.min, date.max)
for i in range(30):
    try:
        books.hold(Hold(f'c/{i}', n, [], Decimal(3), date(2030, 1, 1 + int(n)), ''), [account])
        print('+', end='')
    except CheckError:
        pass
"""
    assert "".join(race(location, code)) == "+" * 33
    assert keep(Books(location)).balance(ACCOUNT) == Balance(0, 99, 1)
