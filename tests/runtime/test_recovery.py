"""Restarts, told as stories. The simulator tries every crash point; these say what should come of the notable ones."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from fipa_negotiation import InputError
from fipa_negotiation.authority.issue import issue
from fipa_negotiation.protocols.vocabulary import WorkReport
from fipa_negotiation.runtime import shelf
from fipa_negotiation.runtime.cards import Kind
from fipa_negotiation.runtime.profiles import Instruction
from fipa_negotiation.signing.keys import PrivateKey
from tests.support.scenarios import bargain, call, quick, rfq, using, voting


def renewed(seat, key=None, approver=None, **changes):
    party, now = seat.net.scenario.parties[seat.jid.partition("@")[0]], int(seat.net.now)
    grant = party.grant(seat.jid, (key or seat.config.key).public, now, now + 200 * 86400)
    approver_key = (approver or seat.config.approver.key).public
    return issue(party.spec.name, seat.principal_key, approver_key, replace(grant, **changes))


@pytest.mark.parametrize(
    ("side", "question"),
    [
        *(("buyer", question) for question in ("TakeTurn", "Draw", "CastVotes", "SignDecision", "Settle")),
        *(("seller", question) for question in ("TakeTurn", "CastVotes", "Settle")),
    ],
)
def test_a_question_with_no_answer_is_asked_again(net, side, question):
    n = net(bargain({"budget": 1000}, {"budget": 1000}))
    n.park = lambda *asked: asked == (side, question)
    n.open().park = lambda *asked: False
    n[side].restart()
    assert (n["buyer"].outcome, n["seller"].outcome) == ("committed", "committed")
    assert n["buyer"].balance() == n["seller"].balance() == (110, 0)


@pytest.mark.parametrize("side", ["buyer", "seller"])
@pytest.mark.parametrize("lost", ["hello", "propose", "counter", "accept", "prepare", "vote", "decide", "ack"])
def test_a_restart_has_both_sides_resend_what_was_lost(net, side, lost):
    n = net(bargain())
    n.hold = lambda label: lost in label
    n.open().hold = lambda label: False
    n[side].restart().advance(1 if lost == "hello" else 2 if (side, lost) == ("seller", "propose") else 0)
    assert (n["buyer"].outcome, n["seller"].outcome) == ("committed", "committed")
    assert not n.advance(1)["buyer"].node.clerks and not n["seller"].node.clerks


def test_a_voter_in_doubt_is_still_in_doubt_after_a_restart(net):
    n = net(quick(seller=using(participant := voting())))
    n.hold = lambda label: "decide" in label
    n.open().advance(100)["seller"].restart().advance(10_000)
    assert (n["seller"].balance(), participant.calls, len(n["seller"].items())) == ((0, 100), ["prepare"], 1)
    assert (n.release()["seller"].outcome, n["seller"].items()) == ("committed", [])


def test_a_sealed_bid_is_revealed_after_a_restart(net):
    n = net(rfq(120, a=80, b=95))
    n.hold = lambda label: "list" in label
    assert n.open()["a"].restart()["buyer"].restart().release()["a"].terms[0]["price"] == 95


def test_an_idempotency_key_outlives_a_restart(net):
    n, instruction = net(bargain()), Instruction(counterparties="seller@localhost", reference="PO-1")
    first = n["buyer"].node.open(instruction, "key", n.now)
    n.run()["buyer"].restart()
    assert (n["buyer"].node.open(instruction, "key", n.now), len(n.run()["buyer"].results)) == (first, 1)
    assert (
        n["buyer"].node.open(replace(instruction, counterparties=["Seller@localhost"], request={}), "key", n.now)
        == first
    )
    assert (
        replace(instruction, request={"days": 30}).digest() == replace(instruction, request={"days": "30.0"}).digest()
    )
    with pytest.raises(InputError, match="key-reused"):
        n["buyer"].node.open(replace(instruction, reference="PO-2"), "key", n.now)


def test_a_renewed_token_carries_an_open_conversation_past_the_old_ones_expiry(net):
    n = net(
        bargain(
            {"authority": {"price": "any"}},
            {"authority": {"price": "any", "days": [15]}},
            defer_for="99d",
            max_wait="99d",
        )
    )
    n.open()
    for seat in n.seats.values():
        seat.config = replace(seat.config, mandate=renewed(seat))
        seat.node.reconfigure(seat.config, n.now)
    n.run().advance(95 * 86400)["buyer"].rule("approve")
    assert n["seller"].outcome == "committed"


@pytest.mark.parametrize("side", ["buyer", "seller"])
@pytest.mark.parametrize("question", ["TakeTurn", "CastVotes", "Settle"])
def test_an_agent_may_come_back_with_a_new_key(net, side, question):
    n = net(bargain({"budget": 1000}, {"budget": 1000}))
    n.park = lambda *asked: asked == (side, question)
    n.open().park = lambda *asked: False
    n.now += 1
    n[side].restart(key=(key := PrivateKey.generate()), mandate=renewed(n[side], key)).advance(5)
    assert n["buyer"].balance() == n["seller"].balance() == (n["buyer"].terms[0]["price"], 0)
    assert not n["buyer"].node.clerks and not n["seller"].node.clerks


def test_the_approver_cannot_be_changed_under_a_commit(net):
    n = net(quick())
    n.park = lambda *asked: asked == ("buyer", "SignDecision")
    buyer = n.open()["buyer"]
    original, n.park = buyer.config.mandate, lambda *asked: False
    with pytest.raises(InputError, match="a commit is under way"):
        buyer.restart(mandate=renewed(buyer, approver=PrivateKey.generate()))
    assert buyer.restart(mandate=original)["seller"].outcome == "committed"


@pytest.mark.parametrize(("lost", "outcome"), [("decide", "committed"), ("counter", "no-deal")])
def test_with_its_profile_gone_an_agent_settles_but_does_not_bargain(net, lost, outcome):
    n, other = net(bargain()), net(rfq(a=1))["a"].config.profiles
    n.hold = lambda label: lost in label
    assert n.open()["seller"].restart(profiles=other).release()["seller"].outcome == outcome


def test_a_conversation_that_cannot_be_rebuilt_goes_to_review_once_and_stops_nothing_else(net):
    n = net(quick())
    n.hold = lambda label: "decide" in label
    n.open().honest.discard("seller")
    with closing(sqlite3.connect(n.run_dir.store)) as database, database:
        where = """line LIKE '%"to":"TakeTurn"%' AND journal = 2"""
        database.execute(f"UPDATE entries SET private = '{{}}' WHERE {where}")
    n["seller"].restart()["seller"].restart()
    (item,) = n["seller"].items()
    assert (item["code"], item["transaction"]) == ("in-doubt", n.content("buyer>seller prepare").transaction)
    assert (n["seller"].summary["status"], n["seller"].balance()) == ("in-doubt", (0, 100))
    assert n.release().open()["seller"].outcome == "committed"


def test_deals_that_only_await_their_work_leave_memory_and_come_back_for_the_report(net, monkeypatch):
    monkeypatch.setattr(shelf, "IN_MEMORY", 2)
    n = net(call("contract-net", {"a": {"cost": 80}}))
    n["a"].restart(max_open_per_peer=1)
    names = [n.open().advance(1).run().conversation for _ in range(6)]
    assert [result.outcome for result in n["buyer"].results] == ["committed"] * 6
    n["buyer"].restart()["a"].restart().advance(5)
    assert list(n["buyer"].node.clerks) == list(n["a"].node.clerks) == names[-2:]
    for n.conversation in names:
        assert n.command("a", WorkReport(True, "shipped")).advance(1)["buyer"].summary["work"]["a@localhost"]
    for seat in n.seats.values():
        assert seat.journal.open_conversations() == seat.journal.cards(Kind.WORK) == list(seat.node.clerks) == []
