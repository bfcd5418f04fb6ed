from contextlib import closing

import pytest

from fipa_negotiation import Ledger, Transaction
from tests.support.authority import deal


def transaction(*arguments, **keys):
    name, deals = deal(*arguments, **keys)
    return Transaction(name, "buyer@acme.example", deals)


@pytest.fixture
def ledger():
    with closing(Ledger("ledger.db", credit_limit="1000", stock=30)) as opened:
        yield opened


def test_a_prepared_deal_holds_credit_for_its_counterparty_until_it_aborts(ledger):
    first = transaction(60, 10)
    assert ledger.prepare(first) and ledger.prepare(first)
    assert not ledger.prepare(transaction(41, 10))
    assert ledger.prepare(transaction(41, 10, seller="other@parts.example"))
    ledger.abort(Transaction(first.id, first.party, ()))
    ledger.abort(first)
    assert ledger.prepare(transaction(100, 10)) and not ledger.prepare(transaction(1, 1))


def test_stock_runs_out(ledger):
    assert [ledger.prepare(transaction(1, quantity)) for quantity in (20, 11, 10, 1)] == [True, False, True, False]


def test_a_commit_is_booked_once_survives_a_restart_and_cannot_be_aborted(ledger):
    bought = transaction(5, 20)
    assert ledger.prepare(bought)
    for step in (ledger.commit, ledger.commit, ledger.abort):
        step(bought)
    with closing(Ledger("ledger.db", stock=30)) as again:
        assert [(b["terms"], b["value"]) for b in again.bookings()] == [({"price": "5.00", "quantity": 20}, "100.00")]
        assert [again.prepare(transaction(1, quantity)) for quantity in (11, 10)] == [False, True]


def test_an_abort_that_overtakes_its_prepare_leaves_a_tombstone(ledger):
    late = transaction(1, 30)
    ledger.abort(late)
    assert not ledger.prepare(late) and ledger.prepare(transaction(1, 30))


def test_stock_by_item_needs_the_term_that_names_the_item_and_has_none_of_an_unlisted_one():
    for keys in {"stock": {"5.00": 30}}, {"stock": 30, "item": "price"}:
        with pytest.raises(ValueError, match="`item` exactly when"):
            Ledger("ledger.db", **keys)
    with closing(Ledger("ledger.db", stock={"5.00": 30}, item="price")) as ledger:
        assert [ledger.prepare(transaction(*bought)) for bought in [(5, 30), (5, 1), (6, 1)]] == [True, False, False]
