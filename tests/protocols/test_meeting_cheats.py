"""What a chair or a guest who holds only its own key cannot do to a meeting."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from dataclasses import replace

import pytest

from fipa_negotiation import CheckError
from fipa_negotiation.acl.content import Accept, Counter, Defer, Prepare, Propose, Relay, Resume, YourTurn
from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.authority.issue import delegate, issue
from fipa_negotiation.authority.trust import Revocations, Trust, revoke
from fipa_negotiation.runtime.profiles import Instruction
from fipa_negotiation.signing.keys import PrivateKey
from tests.protocols.test_meeting import either, offer, outcomes
from tests.runtime.test_recovery import renewed
from tests.runtime.test_revocation import reload
from tests.support.scenarios import meeting, scripted, using, voting


def stopped_at(net, label, scenario=None):
    n = net(scenario or meeting())
    n.hold = lambda sent: sent == label or (bool(n.held) and sent.startswith(label.split()[0]))
    return n.open()


def floor(n, name):
    return n[name].node.clerks[n.conversation].conversation.party.floor


def refusals(n, name, frame):
    n.deliver(frame).run()
    return n[name].codes("refused")


def invented(n, name):
    """A token for a member's JID from a principal that the chair has made up."""
    grant = n.scenario.parties[name].grant(n[name].jid, n["ann"].config.key.public, int(n.now), int(n.now) + 999)
    return list(issue(name, PrivateKey.generate(), PrivateKey.generate().public, grant).chain.tokens)


def relay_of_bobs_move(net, scenario=None):
    """Cat has heard Ann's offer, and the relay of Bob's answer is held back."""
    n = net(scenario or meeting())
    n.hold = lambda label: label.startswith("ann>cat") and len(n.transcript("bob>ann")) > 1
    return n.open(), n.held[0]


def test_a_guest_does_not_join_members_that_its_own_roots_do_not_vouch_for(net):
    n = net(meeting())
    roots = [root for root in n["cat"].config.trust.roots.values() if root.principal != "bob"]
    n["cat"].restart(trust=Trust(roots))
    assert outcomes(n.open()) == {"no-deal"} and n.transcript("cat") == ["ann>cat cfp", "cat>ann refuse"]
    assert "no trust root is 'bob'" in n["cat"].results[-1].reason
    assert n["ann"].results[-1].reason == "cat@localhost refused to join: untrusted"


def test_the_chair_cannot_seat_a_puppet_under_a_members_name(net):
    n = stopped_at(net, "ann>cat cfp")
    written = n.held[0].envelope.content["meeting"]
    tokens = written["tokens"] | {n["bob"].jid: invented(n, "bob")}
    n.deliver(n.resign(n.held[0], {"meeting": written | {"tokens": tokens}})).run()
    assert (n["cat"].codes("exception"), n.transcript("cat>ann")) == (["untrusted"], ["cat>ann refuse"])


def test_a_party_that_requires_encryption_stays_out_if_its_moves_would_be_relayed_in_the_clear(net):
    n = net(meeting(ann={"encryption": "on"}, cat={"encryption": "required"})).open()
    assert (outcomes(n), n["cat"].codes("exception")) == ({"no-deal"}, ["encryption-required"])


@pytest.mark.parametrize(
    "parties", [["ann", "cat", "cat"], ["bob", "ann", "cat"], ["ann", "bob"], ["ann"], ["ann", "cat", "dan"]]
)
def test_an_unsound_invitation_is_refused(net, parties):
    n = stopped_at(net, "ann>cat cfp")
    written = n.held[0].envelope.content["meeting"] | {"parties": [f"{name}@localhost" for name in parties]}
    assert refusals(n, "cat", n.resign(n.held[0], {"meeting": written})) == [
        "bad-token" if "dan" in parties else "malformed"
    ]


def test_the_chair_cannot_forge_an_acceptance(net):
    n, relay = relay_of_bobs_move(net)
    forged = n["ann"].node.outbox.sign(n.last("bob>ann accept").envelope)
    assert refusals(n, "cat", n.resign(relay, {"move": forged.jws})) == ["bad-signature"]


def test_the_chair_cannot_swap_a_guests_token_for_its_own_making(net):
    n, relay = relay_of_bobs_move(net)
    assert refusals(n, "cat", n.resign(relay, {"tokens": invented(n, "bob")})) == ["untrusted"]


def test_the_chair_cannot_pass_off_an_earlier_move_as_the_answer(net):
    n, relay = relay_of_bobs_move(net)
    assert refusals(n, "cat", n.resign(relay, {"move": n.last("bob>ann join").jws})) == ["illegal-move"]


def test_a_chair_that_shows_two_guests_different_offers_is_found_out_at_the_next_move(net):
    n = stopped_at(net, "ann>cat propose", meeting(bob=scripted(offer(120))))
    proposal, relay, *_ = n.held
    other = n.resign(proposal, {"terms": {"price": "50.00", "days": 30}})
    n.deliver(other).run()
    prev = n["cat"].node.clerks[n.conversation].conversation.channels[n["ann"].jid].received[-1]
    assert refusals(n, "cat", n.resign(relay, prev=prev)) == ["other-record"]


@pytest.mark.parametrize("cheat", ["turn", "prepare", "counter", "own-relay"])
def test_the_chair_cannot_skip_a_party(net, cheat):
    n = stopped_at(net, "ann>bob turn")
    record = floor(n, "cat")
    content = {
        "turn": YourTurn(),
        "prepare": Prepare(f"{n.conversation}/{'0' * 16}", "0" * 64, "0" * 32),
        "counter": Counter(record.offer.terms, n.now + 60, follows=record.head),
        "own-relay": Relay(n["ann"].jid, n.last("ann>cat propose").jws),
    }[cheat]
    assert refusals(n, "cat", n.forge("ann", "cat", content)) == [
        "not-invited" if cheat == "own-relay" else "illegal-move"
    ]


def test_a_guest_cannot_speak_out_of_turn(net):
    n = stopped_at(net, "ann>bob turn")
    record = floor(n, "cat")
    early = Accept(record.offer.id, record.offer.terms, follows=record.head)
    assert refusals(n, "ann", n.forge("cat", "ann", early)) == ["illegal-move"]


def test_under_mediated_a_party_cannot_propose(net):
    n = stopped_at(net, "bob>ann accept", either("mediated"))
    record = floor(n, "ann")
    own = Propose(record.offer.terms, n.now + 60, follows=record.head)
    frame = n.resign(n.held[0], performative="propose")
    envelope = n["bob"].node.clerks[n.conversation].conversation.envelope(n["ann"].jid, own, n.now)
    assert refusals(n, "ann", n["bob"].node.outbox.sign(replace(frame.envelope, content=envelope.content))) == [
        "illegal-move"
    ]


def test_an_acceptance_of_other_terms_is_refused_and_never_relayed(net):
    n = stopped_at(net, "bob>ann accept")
    changed = n.resign(n.held[0], {"terms": {"price": "101.00", "days": 30}})
    assert refusals(n, "ann", changed) == ["terms-changed"]
    assert n.transcript("ann>cat")[-1] == "ann>cat propose"


@pytest.mark.parametrize(("cheat", "code"), [("dropped", "bad-decision"), ("own", "bad-signature")])
def test_a_commit_counts_only_with_the_true_vote_of_every_party(net, cheat, code):
    n = stopped_at(net, "ann>cat decide-commit")
    votes = [n.held[0].envelope.content["votes"][0]] * (1 if cheat == "dropped" else 2)
    assert refusals(n, "cat", n.resign(n.held[0], {"votes": votes})) == [code]
    assert (n["cat"].outcome, n["cat"].balance()) == (None, (0, 100))


def test_a_guest_votes_no_if_a_cosigner_is_announced_under_a_revoked_token(net):
    n = stopped_at(net, "ann>cat prepare")
    stolen = renewed(n["bob"], key=PrivateKey.generate()).chain
    n["cat"].config.trust.add_revocations(Revocations.parse(revoke(stolen, n["bob"].principal_key, None, n.now)))
    n.hold = lambda label: True
    n.deliver(n.resign(n.held[0], {"tokens": {n["bob"].jid: list(stolen.tokens)}})).run()
    assert (n.transcript("cat>ann")[-1], n["cat"].balance()) == ("cat>ann vote-no", (0, 0))


def test_a_cosigner_cannot_be_announced_under_another_principal(net):
    n = stopped_at(net, "ann>cat prepare")
    assert refusals(n, "cat", n.resign(n.held[0], {"tokens": {n["bob"].jid: invented(n, "bob")}})) == ["untrusted"]


def test_a_yes_under_a_token_that_the_others_were_not_shown_is_tried_again(net):
    n = stopped_at(net, "ann>bob prepare")
    reload(n["bob"], mandate=(mandate := renewed(n["bob"])))
    assert (outcomes(n.release().advance(5)), n.transcript("ann>cat").count("ann>cat prepare")) == ({"committed"}, 2)
    assert n["cat"].results[-1].certificates[0]["tokens"][n["bob"].jid] == list(mandate.chain.tokens)


def test_a_vote_too_long_to_pass_on_aborts_before_anyone_is_committed(net):
    n = stopped_at(net, "bob>ann vote-yes")
    header, payload, _ = n.held[0].envelope.content["vote"].split(".")
    padded = f"{header}.{b64(urlsafe_b64decode(payload + '==') + b' ' * 98_000)}"
    vote = f"{padded}.{b64(n['bob'].config.key.sign(padded.encode()))}"
    n.deliver(n.resign(n.held[0], {"vote": vote})).run()
    assert (n.transcript("ann>cat")[-1], n["ann"].codes("exception")[0]) == ("ann>cat decide-abort", "too-large")
    assert [n[name].balance() for name in ("ann", "cat")] == [(0, 0)] * 2


def test_a_token_too_long_to_pass_on_ends_the_meeting_with_its_cause(net):
    n = net(meeting())
    reload(n["bob"], mandate=renewed(n["bob"], ontologies=("widgets", *(f"{i:0500}" for i in range(100)))))
    assert (n.open()["ann"].outcome, n.transcript()) == ("no-deal", [])
    assert "the token of bob@localhost is too long" in n["ann"].results[-1].reason


def test_the_chair_cannot_delegate_to_the_jid_of_a_member_that_a_guest_knows(net):
    n = net(meeting())
    n["cat"].node.open(Instruction(counterparties=[n["bob"].jid]), None, n.now)
    n.run().hold = lambda label: label == "ann>cat cfp"
    grant = n.scenario.parties["ann"].grant(n["bob"].jid, PrivateKey.generate().public, int(n.now), int(n.now) + 999)
    puppet = delegate(n["ann"].config.mandate, n["ann"].config.key, grant).chain
    written = n.open().held[0].envelope.content["meeting"]
    tokens = written["tokens"] | {n["bob"].jid: list(puppet.tokens)}
    n.deliver(n.resign(n.held[0], {"meeting": written | {"tokens": tokens}})).run()
    assert n.transcript("cat>ann") == ["cat>ann refuse"]


def test_the_chair_cannot_void_an_agreement_without_an_abort(net):
    n = stopped_at(net, "ann>cat prepare")
    frame = n.held[0].envelope
    reopen = replace(frame, performative="inform", content={"step": "reopen", "follows": floor(n, "cat").head})
    assert refusals(n, "cat", n["ann"].node.outbox.sign(reopen)) == ["illegal-move"]


def test_a_party_cannot_hold_a_meeting_open_by_deferring_again_and_again(net):
    n = stopped_at(net, "ann>bob turn")
    record = floor(n, "ann")
    for _ in range(6):
        for move in Defer(n.now + 9, follows=record.head), Resume(record.head):
            record.check(n["bob"].jid, move)
            record.apply(n["bob"].jid, move, record.head)
    with pytest.raises(CheckError, match=r"Send one of: propose\."):
        record.check(n["bob"].jid, Defer(n.now + 9, follows=record.head))


def test_a_guest_that_votes_no_does_not_shut_the_chair_out_of_other_business(net):
    n = net(meeting(bob=using(voting(*[False] * 9))))
    n["cat"].restart(max_aborts_per_hour=3)
    assert outcomes(n.open()) == {"aborted"}
    n["ann"].node.open(Instruction(counterparties=[n["cat"].jid]), None, n.now)
    assert n.run()["cat"].outcome == "committed"


def b64(data):
    return urlsafe_b64encode(data).decode().rstrip("=")


def test_a_certificate_without_one_party_does_not_verify(net):
    n = net(meeting()).open()
    (whole,) = n["ann"].results[-1].certificates
    without = {key: {jid: kept for jid, kept in whole[key].items() if "bob" not in jid} for key in ("tokens", "votes")}
    deal = whole["deal"] | {"parties": [party for party in whole["deal"]["parties"] if "bob" not in party["jid"]]}
    for cut in whole | without, whole | without | {"deal": deal}:
        with pytest.raises(CheckError, match="bad-certificate"):
            read_certificate(cut).check()
