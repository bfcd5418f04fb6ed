"""A voter whose decision does not come, comes twice, or comes after its principal has settled its side."""

from dataclasses import replace

import pytest

from fipa_negotiation import CheckError
from fipa_negotiation.acl.content import Decided, Status
from fipa_negotiation.protocols.vocabulary import Cancel, Overridden, Resume
from fipa_negotiation.wire import digest, dump
from tests.protocols.test_commit import signed_decision
from tests.support.scenarios import quick, using, voting


def undecided(n):
    """The buyer decides, and the seller hears nothing of it."""
    n.park = lambda *asked: asked == ("buyer", "CastVotes")
    n.open().hold = lambda label: label.startswith("buyer>")
    return n.answer_parked()


def with_an_approver_apart(n):
    return n["seller"].restart(approver=replace(n["seller"].config.approver, apart=True))


def contrary(n, decided):
    """The buyer's next move, with an abort of what this one commits."""
    abort = {"commit": False, "votes": [], "decision": signed_decision(n, False)}
    return n.resign(decided, abort, seq=decided.envelope.seq + 1, prev=digest(decided.jws))


@pytest.mark.parametrize(("verdict", "buyer_agrees"), [("approve", False), ("reject", True)])
def test_where_an_override_and_the_decision_differ_the_commit_stands_and_a_person_is_told(net, verdict, buyer_agrees):
    n = undecided(net(quick(using(voting(buyer_agrees)), max_aborts=1))).advance(60)
    n["seller"].rule(verdict)
    assert n["seller"].balance() == (100 * (verdict == "approve"), 0)
    seller = n.release()["seller"]
    assert (seller.outcome, seller.balance(), seller.terms) == ("committed", (100, 0), [{"price": 100, "days": 30}])
    assert [item["code"] for item in seller.items()] == ["wrong-override"]


def test_a_voter_that_overrode_stops_asking_in_the_end(net):
    n = undecided(net(quick(seller={"max_wait": 100}))).advance(60)
    n["seller"].rule("reject")
    assert n.advance(99)["seller"].node.clerks and not n.advance(1 + 300)["seller"].node.clerks
    assert (n["seller"].outcome, n["seller"].balance()) == ("aborted", (0, 0))


@pytest.mark.parametrize("name", ["buyer", "seller"])
def test_nobody_overrides_or_resumes_a_transaction_that_is_not_in_doubt_yet(net, name):
    n = undecided(net(quick()))
    for event in Overridden(n.content("buyer>seller prepare").transaction, False, ""), Resume({}):
        with pytest.raises(CheckError, match="not-waiting"):
            n.command(name, event)
    assert n.release()["seller"].outcome == "committed"


def test_after_a_no_vote_a_silent_coordinator_is_not_waited_for(net):
    n = undecided(net(quick(seller=using(voting(False)))))
    n.hold = lambda label: True
    assert n.advance(30).content("seller>buyer withdraw").reason == "timeout"
    assert (n["seller"].outcome, n["seller"].balance(), n["seller"].items()) == ("aborted", (0, 0), [])


def left_with_a_hold(net):
    """The seller left while its approver signed, and that will not take its word that no yes went out."""
    n = with_an_approver_apart(net(quick()))
    n.park = lambda *asked: asked == ("seller", "CastVotes")
    n.open().hold = lambda label: label.startswith("buyer>")
    n.command("seller", Cancel("cancelled")).answer_parked()
    assert n["seller"].balance() == (0, 100)
    return n


def test_a_voter_that_left_without_a_yes_asks_for_the_abort_that_frees_its_hold(net):
    n = left_with_a_hold(net).release()
    assert (n["seller"].outcome, n["seller"].balance(), n["seller"].items()) == ("aborted", (0, 0), [])


def test_a_principal_can_free_such_a_hold_but_not_commit_a_deal_that_got_no_yes(net):
    seller = left_with_a_hold(net).advance(60)["seller"]
    assert (seller.rule("approve")["error"]["code"], seller.balance()) == ("not-agreed", (0, 100))
    seller.rule("reject")
    assert (seller.outcome, seller.balance()) == ("aborted", (0, 0))


def test_a_coordinator_cannot_commit_a_voter_that_left_without_a_yes(net):
    n = left_with_a_hold(net)
    prepare, said = n.last("buyer>seller prepare"), n.content("buyer>seller prepare")
    commit = dump(Decided(said.transaction, True, signed_decision(n, True, (said.deal,))))
    envelope = replace(prepare.envelope, content=commit, seq=prepare.envelope.seq + 1, prev=digest(prepare.jws))
    n.deliver(n["buyer"].node.outbox.sign(envelope)).run()
    assert (n["seller"].codes("refused"), n["seller"].balance()) == (["bad-decision"], (0, 100))


def test_an_abort_after_a_commit_is_kept_as_proof_and_undoes_nothing(net):
    n = undecided(net(quick(seller=using(participant := voting()))))
    commit, n.hold = n.last("buyer>seller decide-commit"), lambda label: True
    n.deliver(commit).run().deliver(contrary(n, commit)).run()
    n.deliver(n.forge("buyer", "seller", Status(commit.envelope.content["transaction"], signed_decision(n, False))))
    assert (n.run()["seller"].codes("misconduct"), n["seller"].codes("refused")) == (
        ["conflicting-decisions"],
        ["stale"],
    )
    assert (n["seller"].outcome, n["seller"].balance()) == ("committed", (100, 0))
    assert participant.calls == ["prepare", "commit"]


def test_a_commit_that_comes_while_its_abort_is_applied_is_applied_after_that(net):
    n = undecided(net(quick(seller=using(participant := voting()))))
    commit, n.hold, n.park = n.last("buyer>seller decide-commit"), lambda label: True, lambda *asked: True
    abort = n.resign(commit, {"commit": False, "votes": [], "decision": signed_decision(n, False)})
    n.deliver(abort).deliver(n.resign(commit, seq=commit.envelope.seq + 1, prev=digest(abort.jws))).run()
    assert (n.answer_parked()["seller"].outcome, n["seller"].balance()) == ("committed", (100, 0))
    assert participant.calls == ["prepare", "abort", "commit"]
