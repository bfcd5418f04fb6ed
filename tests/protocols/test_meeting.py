"""Stacked offers and the mediated text among honest members."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest

from fipa_negotiation import Accept, Offer, Pass, Reason, Reject, Verdict, Withdraw
from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.documents.place import Place
from fipa_negotiation.lab.loop import play
from fipa_negotiation.ontology.mapping import load_mapping
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.protocols.vocabulary import Cancel
from fipa_negotiation.scenario.load import load_scenario
from tests.runtime.test_recovery import renewed
from tests.runtime.test_revocation import reload
from tests.support.scenarios import PRICE, WIDGETS, at_the_vote, meeting, ruling, scripted, texts, using, voting

PARTIES = ("ann", "bob", "cat")
BOTH = pytest.mark.parametrize("protocol", ["stacked-offers", "mediated"])


def offer(price, **terms):
    return Offer({"price": price} | terms)


def either(protocol, **keys):
    """A meeting in which 100 is put to all, by Ann or by the mediator."""
    return meeting(protocol, **({"mediator": texts(offer(100))} if protocol == "mediated" else {}) | keys)


def outcomes(n):
    return {n[name].outcome for name in PARTIES}


def record(n):
    """The public moves, each once: those of the guests, and the chair's as Bob got them."""
    moves = [
        label.split(">")[0] + " " + label.split()[1] for label in n.transcript() if ">ann" in label or ">bob" in label
    ]
    return [
        move
        for move in moves
        if move.split()[1] in ("propose", "counter", "accept", "reject", "pass", "defer", "resume", "reopen")
    ]


def test_the_chair_relays_each_move_and_all_commit_one_deal(net):
    n = net(meeting()).open()
    assert n.transcript("cat") == [
        *("ann>cat cfp", "cat>ann join", "ann>cat relay", "ann>cat propose", "ann>cat relay", "ann>cat turn"),
        *("cat>ann accept", "ann>cat prepare", "cat>ann vote-yes", "ann>cat decide-commit", "cat>ann ack"),
    ]
    first, *others = (n[name].results[-1].certificates for name in PARTIES)
    assert others == [first, first]
    votes = read_certificate(*first).check(n["cat"].config.trust)
    assert sorted(votes) == n["bob"].summary["deals"][0]["parties"] == [n[name].jid for name in PARTIES]
    assert [n[name].balance() for name in PARTIES] == [(100, 0)] * 3
    assert not any(seat.node.clerks for seat in n.advance(1).seats.values())


def test_a_counter_voids_every_acceptance_before_it(net):
    n = net(meeting(cat=scripted(offer(120)))).open()
    assert record(n) == ["ann propose", "bob accept", "cat counter", "ann accept", "bob accept"]
    assert (n["ann"].terms, n["cat"].results[-1].rounds) == ([{"price": 120, "days": 30}], 2)


def test_after_a_reject_the_next_party_proposes(net):
    n = net(meeting(bob=scripted(Reject(), Accept()))).open()
    assert record(n) == ["ann propose", "bob reject", "cat propose", "ann accept", "bob accept"]


def test_a_counter_that_could_not_be_answered_is_sent_as_a_reject_and_ends_the_meeting(net):
    n = net(meeting(ann=scripted(offer(90), offer(91)), bob=scripted(offer(120), offer(119)), deadline={"rounds": 2}))
    assert record(n.open()) == ["ann propose", "bob counter", "cat accept", "ann counter", "bob reject"]
    assert (outcomes(n), n["ann"].results[-1].reason) == ({"no-deal"}, "no agreement by round 2")


def test_a_strategy_sees_every_party_its_place_and_all_public_limits(net):
    seen = []

    class Watching:
        def decide(self, turn):
            seen.append(turn)
            return Accept()

    public = {"authority": {"price": {"max": 130, "public": True}, "days": "any"}}
    likes_dear = {"preferences": {"terms": {"price": {"best": 200, "worst": 0}}}, "strategy": {"use": Watching}}
    n = net(meeting(bob=public, cat=likes_dear)).open()
    (turn,) = seen
    assert list(turn.parties) == [n[name].jid for name in PARTIES]
    assert [(step.sender, step.act) for step in turn.history] == [(n["ann"].jid, "propose"), (n["bob"].jid, "accept")]
    assert (turn.space.offer(1)["price"], turn.voting, turn.last) == (130, False, False)


def test_under_mediated_only_the_mediator_proposes_and_one_no_defeats_a_text(net):
    why = Reject(reasons=[Reason("price", "higher")])
    mediator = texts(offer(80), offer(90), offer(100))
    n = net(meeting("mediated", bob=scripted(why, offer(177), Accept()), mediator=mediator)).open()
    votes = ["mediator propose", "ann accept", "bob reject", "cat accept"]
    assert record(n) == [*votes, *votes, "mediator propose", "ann accept", "bob accept", "cat accept"]
    assert (n["bob"].terms, n["bob"].results[-1].rounds) == ([{"price": 100, "days": 30}], 3)
    assert not any("177.00" in str(frame.envelope.content) for frame in n.sent)
    last = mediator["strategy"]["use"].seen[-1]
    assert (last.last, last.history[2].reasons) == (True, (Reason("price", "higher"),))
    assert (n["mediator"].outcome, n["mediator"].results[-1].deals) == ("no-deal", ())
    assert not any("prepare" in label for label in n.transcript("mediator"))


def test_a_defeated_text_leaves_the_stacked_offer_and_its_backers_standing(net):
    ann, bob = scripted(offer(90), Reject(), Accept()), scripted(offer(120), Accept())
    n = net(meeting(ann=ann, bob=bob, mediator=texts(offer(105)))).open()
    assert record(n) == [
        *("ann propose", "bob counter", "cat accept"),
        *("mediator propose", "ann reject", "bob accept", "cat accept", "ann accept"),
    ]
    assert n["cat"].terms == [{"price": 120, "days": 30}]


def test_the_mediator_has_the_last_word_before_the_deadline(net):
    ann, bob = scripted(offer(90), offer(91), Accept()), scripted(offer(120), Reject(), Accept())
    n = net(meeting(ann=ann, bob=bob, mediator=texts(Pass(), offer(105)), deadline={"rounds": 2})).open()
    assert record(n)[3:7] == ["mediator pass", "ann counter", "bob reject", "mediator propose"]
    assert n["cat"].terms == [{"price": 105, "days": 30}]


def test_no_text_overrides_a_bound_whatever_the_strategy_says(net):
    bob = {"authority": {"price": {"max": 99}, "days": "any"}} | scripted(Accept())
    n = net(either("mediated", bob=bob)).open()
    assert (outcomes(n), n["bob"].codes("exception")) == ({"no-deal"}, ["strategy-failed"])


@pytest.mark.parametrize("choice", [Withdraw(), Accept(), offer(100, days=31)])
def test_a_mediator_that_gives_up_or_misbehaves_ends_the_meeting(net, choice):
    n = net(meeting("mediated", mediator=texts(choice), request={"days": 30})).open()
    assert (outcomes(n), record(n)) == ({"no-deal"}, [])
    assert n["mediator"].codes("exception") == ["strategy-failed"] * (choice != Withdraw())


@BOTH
@pytest.mark.parametrize("who", PARTIES)
def test_one_no_vote_aborts_on_all_sides_and_the_meeting_goes_on(net, protocol, who):
    system = voting(False)
    n = net(either(protocol, **{who: using(system)}, deadline={"rounds": 1})).open()
    assert (outcomes(n), system.calls) == ({"committed"}, ["prepare", "abort", "prepare", "commit"])
    assert record(n).count("ann reopen") == 1
    assert [n[name].balance() for name in PARTIES] == [(100, 0)] * 3


@BOTH
def test_a_party_that_always_votes_no_leaves_nobody_with_a_deal(net, protocol):
    n = net(either(protocol, cat=using(voting(*[False] * 9)))).open()
    assert (outcomes(n), [n[name].balance() for name in PARTIES]) == ({"aborted"}, [(0, 0)] * 3)


@BOTH
def test_a_guest_in_doubt_waits_for_the_decision_that_the_others_have(net, protocol):
    n = net(either(protocol))
    n.hold = lambda label: label == "ann>cat decide-commit"
    n.open().advance(200)
    assert ([n[name].outcome for name in PARTIES], n["cat"].balance()) == (["committed"] * 2 + ["in-doubt"], (0, 100))
    assert (outcomes(n.release()), n["cat"].balance()) == ({"committed"}, (100, 0))


def test_a_commit_under_way_does_not_need_the_mediator(net):
    n = net(either("mediated"))
    n.hold = lambda label: "vote" in label
    n.open().command("mediator", Cancel("stopping"))
    assert outcomes(n.release()) == {"committed"}


@pytest.mark.parametrize("lost", ["bob>ann join", "bob>ann accept"])
def test_a_silent_guest_is_named_and_ends_the_meeting_for_all(net, lost):
    n = net(meeting())
    n.hold = lambda label: label == lost
    n.open().advance(29)
    assert outcomes(n) == {None}
    assert outcomes(n.advance(2)) == {"no-deal"} and n["ann"].results[-1].reason.startswith("bob@localhost ")


def test_nobody_is_invited_unless_all_answer_the_hello(net):
    n = net(meeting())
    n.hold = lambda label: label == "ann>cat hello"
    n.open().advance(11)
    assert (n["ann"].outcome, n.transcript()) == ("no-deal", [])
    assert "needs cat@localhost" in n["ann"].results[-1].reason


def test_a_term_out_of_scope_defers_everyone_and_the_approval_reaches_the_other_guests(net):
    ann = scripted(offer(100, days=60), Accept())
    bob = {"authority": {"price": "any"}} | scripted(offer(100, days=60))
    n = net(meeting(ann=ann, bob=bob, deadline={"rounds": 1, "seconds": 20})).open().advance(3600)
    assert outcomes(n) == {"deferred"}
    n["bob"].rule("approve")
    assert record(n) == ["ann propose", "bob defer", "bob resume", "bob propose", "cat accept", "ann accept"]
    assert (outcomes(n), n["cat"].terms) == ({"committed"}, [{"price": 100, "days": 60}])


@BOTH
@pytest.mark.parametrize(("who", "rule"), [("ann", ruling), *product(["bob", "cat"], [ruling, at_the_vote])])
def test_a_compliance_hold_waits_for_a_reviewer(net, protocol, who, rule):
    # Under stacked offers the chair wrote the offer, so its rule is first asked at the vote.
    n = net(either(protocol, **{who: rule(Verdict("hold", "large"))})).open()
    assert outcomes(n) == {"deferred"}
    assert {n[name].jid for name in PARTIES if name != who} <= set(n[who].items()[0]["counterparties"])
    n[who].rule("approve")
    assert (outcomes(n), len(n[who].items(pending=None))) == ({"committed"}, 1)


def test_a_text_cannot_be_amended_and_a_rejected_review_ends_the_meeting(net):
    n = net(either("mediated", cat=ruling(Verdict("hold", "large")))).open()
    assert n["cat"].rule("amend", price="99")["error"]["code"] == "fixed-term"
    n["cat"].rule("reject")
    assert outcomes(n) == {"no-deal"}


def test_a_blocked_text_is_rejected(net):
    mediator = texts(offer(150), offer(100))

    class NotDear:
        def check(self, deal, party):
            return Verdict("block" if deal.value > 100 else "pass")

    n = net(meeting("mediated", mediator=mediator, bob={"compliance": [{"use": NotDear}]} | scripted(*[Accept()] * 3)))
    assert record(n.open())[:4] == ["mediator propose", "ann accept", "bob reject", "cat accept"]
    assert n["bob"].terms == [{"price": 100, "days": 30}]


def test_an_offer_that_has_expired_on_its_way_round_is_offered_back(net):
    n = net(meeting(offer_ttl=10))
    n.park = lambda *asked: asked == ("cat", "TakeTurn")
    n.open().advance(11).answer_parked()
    assert record(n) == ["ann propose", "bob accept", "cat counter", "ann accept", "bob accept"]


def test_the_authors_clock_decides_on_a_last_acceptance_that_is_late(net):
    n = net(meeting(offer_ttl=10))
    n.hold = lambda label: label == "cat>ann accept"
    assert outcomes(n.open().advance(11).release()) == {"no-deal"}


def test_a_guests_own_earlier_deadline_binds(net):
    n = net(meeting(ann=scripted(offer(90), offer(91)), bob=scripted(offer(120), Accept())))
    profile = n["bob"].config.profiles[0]
    reload(n["bob"], profiles=[replace(profile, rules=replace(profile.rules, rounds=1))])
    assert (outcomes(n.open()), n["bob"].results[-1].reason) == ({"no-deal"}, "no agreement by round 1")


def test_with_seconds_alone_turns_are_paced_until_time_runs_out(net, monkeypatch):
    def stubborn(price):
        return scripted(*[offer(price)] * 200)

    scenario = meeting(ann=stubborn(90), bob=stubborn(120), deadline={"seconds": 3})
    unsigned = play(load_scenario(scenario), 0)
    assert unsigned.outcome == "no-deal" and 99 <= unsigned.rounds <= 101
    monkeypatch.setattr("fipa_negotiation.protocols.deadline._PACED_ROUNDS", 10)
    n = net(scenario).open().advance(4)
    assert outcomes(n) == {"no-deal"} and 9 <= n["ann"].results[-1].rounds <= 11


def test_too_many_rounds_go_to_review(net):
    ann, bob = scripted(offer(90), offer(91), Accept()), scripted(offer(120), offer(95)) | {"review_after_rounds": 1}
    n = net(meeting(ann=ann, bob=bob, deadline={"rounds": 9})).open()
    assert (outcomes(n), n["bob"].codes("review")) == ({"deferred"}, ["no-progress"])


@BOTH
def test_a_guest_may_renew_its_token_in_the_meeting(net, protocol):
    n = net(either(protocol))
    n.hold = lambda label: label == "ann>bob turn"
    reload(n.open()["bob"], mandate=(mandate := renewed(n["bob"])))
    assert outcomes(n.release().advance(5)) == {"committed"}
    assert n["cat"].results[-1].certificates[0]["tokens"][n["bob"].jid] == list(mandate.chain.tokens)


@BOTH
@pytest.mark.parametrize("who", ["ann", "cat"])
@pytest.mark.parametrize("lost", ["join", "relay", "turn", "accept", "prepare", "vote", "decide"])
def test_a_restart_at_any_step_still_ends_in_one_deal(net, protocol, who, lost):
    n = net(either(protocol))
    n.hold = lambda label: lost in label
    n.open().hold = lambda label: False
    n[who].restart().advance(5)
    assert (outcomes(n), [n[name].balance() for name in PARTIES]) == ({"committed"}, [(100, 0)] * 3)


def test_a_mediator_that_knows_the_ontology_only_by_a_mapping_mediates_in_the_agreed_one(net):
    n = net(meeting("mediated", request={"days": 30}))
    own = build_ontology({"name": "eigen", "terms": {"preis": PRICE, "tage": WIDGETS["terms"]["days"]}}, Place())
    pairs = [{"own": "preis", "agreed": "price"}, {"own": "tage", "agreed": "days"}]
    Path("m.json").write_text(
        json.dumps({"name": "m", "version": 1, "own": "eigen", "agreed": "widgets", "terms": pairs})
    )
    mapping = load_mapping(Path("m.json"), lambda name, place: own if name == "eigen" else n.scenario.ontology)
    n["mediator"].restart(profiles=[replace(n["mediator"].config.profiles[0], ontology=own, mapping=mapping)])
    assert outcomes(n.open()) == {"committed"}


def test_a_chair_whose_rules_blocked_the_deal_at_the_vote_does_not_offer_it_again(net):
    n = net(meeting(ann=ruling(Verdict("block")))).open()
    assert (outcomes(n), record(n)[-1]) == ({"aborted"}, "ann reopen")
    assert n["ann"].results[-1].reason.endswith("its compliance rules block the offer that it would make")


def test_the_chair_ends_the_meeting_after_as_many_aborts_as_it_allows(net):
    n = net(meeting(ann={"max_aborts": 1}, cat=using(voting(False)))).open()
    assert (outcomes(n), n.content("ann>bob withdraw").reason) == ({"aborted"}, "too-many-aborts")


def test_a_guest_finishes_its_rollback_before_it_follows_a_chair_that_has_left(net):
    n = net(meeting(cat=using(voting(False))))
    n.park = lambda *asked: asked == ("bob", "Settle")
    n.open().command("ann", Cancel("cancelled"))
    assert (n["bob"].outcome, n["bob"].balance()) == (None, (0, 100))
    assert (outcomes(n.answer_parked()), n["bob"].balance()) == ({"aborted"}, (0, 0))
