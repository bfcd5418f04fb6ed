import pytest

from fipa_negotiation import Offer, Verdict
from fipa_negotiation.acl import content
from fipa_negotiation.commitment.evidence import Decision
from fipa_negotiation.protocols.vocabulary import Cancel
from fipa_negotiation.signing.jws import Jws, Typ, sign
from fipa_negotiation.wire import digest, dump
from tests.support.scenarios import at_the_vote, quick, ruling, scripted, using, voting


def signed_decision(n, commit, deals=()):
    transaction = n.content("buyer>seller prepare").transaction
    return sign(Typ.DECISION, dump(Decision(1, transaction, commit, deals, n.now)), n["buyer"].config.approver.key)


@pytest.mark.parametrize("side", ["buyer", "seller"])
def test_a_no_vote_rolls_everyone_back_and_bargaining_resumes(net, side):
    vetoing, willing = voting(False), voting()
    n = net(quick(*[using(vetoing), using(willing)][:: 1 if side == "buyer" else -1])).open()
    assert vetoing.calls == willing.calls == ["prepare", "abort", "prepare", "commit"]
    assert n["buyer"].balance() == n["seller"].balance() == (100, 0)
    prepares = [frame.envelope.content for frame in n.sent if n.label(frame) == "buyer>seller prepare"]
    assert prepares[0]["transaction"] != prepares[1]["transaction"]


def test_aborts_are_limited_and_a_no_vote_does_not_say_why(net):
    offers = scripted(*(Offer({"price": price}) for price in range(100, 109)))
    n = net(quick(offers, at_the_vote(Verdict("block", "a sanctioned country")))).open()
    assert n.transcript().count("seller>buyer vote-no") == 3
    assert (n["buyer"].outcome, n["seller"].outcome) == ("aborted", "aborted")
    assert n["buyer"].balance() == n["seller"].balance() == (0, 0)
    assert not any("sanction" in str(entry) or "compliance" in str(entry) for entry in n["buyer"].entries)


def test_a_counterparty_that_keeps_aborting_is_refused_for_a_while(net):
    n = net(quick(using(voting(*[False] * 30))))
    for _ in range(11):
        n.open()
    assert [code for code in n["seller"].codes("refused") if code != "stale"] == ["too-many-aborts"]
    assert n.advance(3600).open()["seller"].outcome == "committed"


@pytest.mark.parametrize("side", ["buyer", "seller"])
@pytest.mark.parametrize(
    ("keys", "code"),
    [
        (ruling(Verdict("hold")), "compliance-hold"),
        (ruling(lambda: 1 / 0), "compliance-hold"),
        (ruling("pass"), "compliance-hold"),
        ({"budget": {"amount": 99}}, "over-budget"),
    ],
)
def test_a_hold_or_a_short_budget_votes_no_and_goes_to_review(net, side, keys, code):
    n = net(quick(**{side: keys})).open()
    assert (n["buyer"].outcome, n["seller"].outcome, n[side].codes("review")) == ("deferred", "deferred", [code])
    assert n["buyer"].balance() == n["seller"].balance() == (0, 0)


def test_after_a_yes_vote_no_timeout_aborts(net):
    participant = voting()
    n = net(quick(seller=using(participant)))
    n.hold = lambda label: "decide" in label
    n.open().advance(600).command("seller", Cancel("cancelled")).advance(600)
    assert (n["seller"].outcome, n["seller"].codes("review")) == ("in-doubt", ["in-doubt"])
    assert (n["seller"].balance(), participant.calls) == ((0, 100), ["prepare"])
    assert any(n.label(frame) == "seller>buyer status" for frame in n.sent)
    assert (n.release()["seller"].outcome, n["seller"].balance()) == ("committed", (100, 0))
    assert participant.calls == ["prepare", "commit"]


def test_phase_two_holds_under_the_pinned_tokens_after_they_expire(net):
    n = net(quick())
    n.hold = lambda label: "decide" in label
    n.open()
    n.now += 100 * 86400
    assert n.release()["seller"].outcome == "committed"
    assert not n["buyer"].node.clerks


def test_a_vote_that_never_comes_aborts_and_releases_both_holds(net):
    n = net(quick())
    n.hold = lambda label: "vote" in label
    n.open().advance(30).release()
    assert (n["buyer"].outcome, n["seller"].outcome) == ("aborted", "aborted")
    assert n["buyer"].balance() == n["seller"].balance() == (0, 0)


def test_an_abort_that_overtakes_the_voters_own_checks_releases_their_hold(net):
    n = net(quick())
    n.park = lambda name, question: (name, question) == ("seller", "CastVotes")
    n.open().command("buyer", Cancel("cancelled")).answer_parked()
    assert "seller>buyer vote-yes" not in n.transcript()
    assert (n["seller"].outcome, n["seller"].balance()) == ("aborted", (0, 0))


def test_a_withdraw_that_crosses_the_prepare_aborts(net):
    n = net(quick())
    n.hold = lambda label: "prepare" in label
    n.open().command("seller", Cancel("cancelled")).release()
    assert (n["buyer"].outcome, n["buyer"].balance()) == ("aborted", (0, 0))


def test_nothing_is_asked_or_told_before_it_is_journalled(net):
    n = net(quick()).open()
    steps = [e.data["to"] if e.kind == "answer" else e.kind for e in n["buyer"].entries if e.kind in ("answer", "sent")]
    assert steps == ["TakeTurn", "sent", "Draw", "sent", "CastVotes", "SignDecision", "sent", "Settle"]


def test_a_coordinator_with_no_record_signs_an_abort_before_it_answers(net):
    n = net(quick())
    n.hold = lambda label: "vote" in label
    n.open()
    n["buyer"].node.clerks.clear()
    n.advance(30)
    assert (n["seller"].outcome, n["seller"].balance()) == ("aborted", (0, 0))
    assert n["buyer"].books.decide_once(n.content("buyer>seller prepare").transaction, "a commit") != "a commit"


def test_a_prepare_for_other_terms_is_refused(net):
    n = net(quick())
    n.hold = lambda label: "prepare" in label
    n.open().deliver(n.resign(n.held[0], {"deal": "0" * 64}))
    n.hold = lambda label: True
    assert (n.run()["seller"].codes("refused"), n["seller"].balance()) == (["terms-changed"], (0, 0))


def test_a_yes_vote_without_the_approvers_signature_does_not_count(net):
    n = net(quick())
    n.hold = lambda label: "seller>buyer vote" in label
    n.open()
    seller, vote = n["seller"].config, Jws.split(n.held[0].envelope.content["vote"], Typ.VOTE).unverified()
    vote["approval"] = sign(Typ.APPROVAL, Jws.split(vote["approval"], Typ.APPROVAL).unverified(), seller.key)
    n.deliver(n.resign(n.held[0], {"vote": sign(Typ.VOTE, vote, seller.key)})).run()
    assert (n["buyer"].codes("refused"), n["buyer"].outcome) == (["bad-signature"], None)


def test_an_abort_that_the_approver_did_not_sign_releases_nothing(net):
    n = net(quick())
    n.hold = lambda label: "decide" in label
    n.open().deliver(n.resign(n.held[0], {"commit": False, "votes": []})).run()
    assert (n["seller"].codes("refused"), n["seller"].balance()) == (["bad-decision"], (0, 100))


def test_of_two_conflicting_decisions_the_commit_stands(net):
    n = net(quick())
    n.hold = lambda label: "decide" in label
    n.open()
    commit, n.hold = n.held[0], lambda label: True
    abort = n.resign(commit, {"commit": False, "votes": [], "decision": signed_decision(n, False)})
    assert n.deliver(abort).run()["seller"].balance() == (0, 0)
    n.deliver(n.resign(commit, seq=commit.envelope.seq + 1, prev=digest(abort.jws))).run()
    assert n["seller"].codes("misconduct") == ["conflicting-decisions"]
    assert (n["seller"].outcome, n["seller"].balance()) == ("committed", (100, 0))


def test_a_commit_cannot_overrule_a_no_vote(net):
    n = net(quick(seller=using(voting(False))))
    n.hold = lambda label: "decide" in label
    n.open()
    prepare = n.content("buyer>seller prepare")
    forged = {"commit": True, "decision": signed_decision(n, True, (prepare.deal,))}
    n.hold = lambda label: True
    assert n.deliver(n.resign(n.held[0], forged)).run()["seller"].codes("refused") == ["illegal-move"]


def test_the_outcome_does_not_wait_for_ever_on_a_participant(net):
    n = net(quick())
    n.park = lambda name, question: (name, question) == ("buyer", "Settle")
    n.open().advance(30)
    assert (n["buyer"].outcome, n["buyer"].codes("review")) == ("committed", ["unconfirmed"])
    assert n["buyer"].node.clerks and not n.answer_parked()["buyer"].node.clerks


def test_an_abort_that_was_reported_for_a_slow_rollback_is_final(net):
    n = net(quick(seller=using(voting(False)) | {"reply_timeout": 300}))
    n.park = lambda name, question: (name, question) == ("buyer", "Settle")
    n.open().advance(30).answer_parked()
    assert ([result.outcome for result in n["buyer"].results], n["buyer"].balance()) == (["aborted"], (0, 0))


def test_a_hold_reaches_review_even_if_the_other_side_leaves_first(net):
    n = net(quick({"max_aborts": 1}, at_the_vote(Verdict("hold")))).open()
    assert (n["seller"].outcome, n["seller"].codes("review")) == ("aborted", ["compliance-hold"])
    assert [item["status"] for item in n["seller"].items(pending=None)] == ["lapsed"]
    assert not any("compliance" in str(entry.data) for entry in n["seller"].entries)


def test_an_abort_with_votes_is_refused_and_cannot_spoil_our_record(net):
    n = net(quick(using(voting(False))))
    n.hold = lambda label: "decide" in label
    n.open().hold = lambda label: True
    assert n.deliver(n.resign(n.held[0], {"votes": ["x"]})).run()["seller"].codes("refused") == ["bad-decision"]


def test_a_contrary_commit_after_the_conversation_has_closed_is_kept_as_proof(net):
    n = net(quick(using(voting(False)), max_aborts=1)).open().advance(1)
    abort, decision = n.last("buyer>seller decide-abort"), signed_decision(n, True)
    for _ in range(3):
        n.deliver(n.resign(abort, {"commit": True, "decision": decision}, seq=9)).run()
    assert n["seller"].codes("misconduct") == n["seller"].codes("review") == ["conflicting-decisions"]


def test_opening_conversations_first_buys_no_more_probes(net):
    n = net(quick(using(voting(*[False] * 12))))["seller"].restart(max_aborts_per_hour=3)
    n.park = lambda name, question: question == "Draw"
    for _ in range(4):
        n.open()
    n.answer_parked()
    assert n.transcript().count("seller>buyer vote-yes") == 4


def test_many_votes_that_cross_their_aborts_do_not_stall_each_other(net):
    n = net(quick({"budget": {"amount": 0}}, {"budget": {"amount": 10**6}}))
    n.park = lambda name, question: question == "Draw"
    for _ in range(80):
        n.open()
    assert [result.outcome for result in n.answer_parked()["buyer"].results] == ["deferred"] * 80
    assert "too-many-aborts" not in n.advance(601).open()["seller"].codes("refused")


def test_the_initiator_cannot_walk_away_from_its_own_prepare(net):
    n = net(quick())
    n.hold = lambda label: "seller>buyer" in label and "accept" not in label and "hello" not in label
    n.open().deliver(n.forge("buyer", "seller", content.Withdraw("cancelled"))).run()
    assert (n["seller"].outcome, n["seller"].balance()) == (None, (0, 100))
