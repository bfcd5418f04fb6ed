"""Each step of a certificate's verification, against parties who hold their own keys and sign what they like."""

from dataclasses import replace

import pytest

from fipa_negotiation import CheckError
from fipa_negotiation.authority.limits import Bound
from fipa_negotiation.authority.trust import Revocations, Root, Trust, revoke
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.commitment.evidence import Approval, Decision, Head, Vote
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.wire import dump
from tests.support.authority import AGENT, APPROVER, CHILD, NOW, PRINCIPAL, deal, mandate

BUYER, SELLER = "buyer@acme.example", "seller@acme.example"
TRANSACTION, (DEAL,) = deal(50, seller=SELLER)
ELSEWHERE, (FOREIGN,) = deal(50, agent=SELLER, seller=BUYER)
HEADS = {BUYER: Head(2, "1" * 64), SELLER: Head(1, "2" * 64)}


def vote_of(chain, vote=None, approval=None):
    approved = Approval(1, TRANSACTION, DEAL.hash, chain.id, APPROVER.public.fingerprint, NOW)
    signed = sign(Typ.APPROVAL, dump(replace(approved, **approval or {})), APPROVER)
    cast = Vote(1, TRANSACTION, DEAL.hash, chain.agent, chain.id, True, HEADS, signed)
    return sign(Typ.VOTE, dump(replace(cast, **vote or {})), AGENT)


def certificate(token=None, vote=None, approval=None, decision=None, of=DEAL):
    """The first three change what the seller has signed."""
    buyer, seller = mandate().chain, mandate(agent=SELLER, **token or {}).chain
    decided = replace(Decision(1, TRANSACTION, True, (of.hash,), NOW), **decision or {})
    votes = {BUYER: vote_of(buyer), SELLER: vote_of(seller, vote, approval)}
    return Certificate(of, {BUYER: buyer, SELLER: seller}, votes, sign(Typ.DECISION, dump(decided), APPROVER))


@pytest.mark.parametrize(
    ("changes", "says"),
    [
        ({"decision": {"commit": False}}, "bad-certificate.*does not commit"),
        ({"decision": {"deals": (FOREIGN.hash,)}}, "bad-certificate.*does not commit"),
        ({"decision": {"transaction": ELSEWHERE}}, "bad-certificate.*not by the initiator"),
        (
            {"of": replace(DEAL, conversation=FOREIGN.conversation), "decision": {"transaction": ELSEWHERE}},
            "bad-certificate.*not by the initiator",
        ),
        ({"vote": {"deal": FOREIGN.hash}}, "bad-vote.*the vote of seller"),
        ({"vote": {"voter": BUYER}}, "bad-vote.*the vote of seller"),
        ({"vote": {"yes": False}}, "bad-certificate.*voted no"),
        ({"vote": {"approval": None}}, "bad-vote.*no approval"),
        ({"approval": {"transaction": ELSEWHERE}}, "bad-vote.*the approval for seller"),
        ({"approval": {"decider": CHILD.public.fingerprint}}, "bad-vote.*another coordinator"),
        ({"approval": {"time": NOW + 1000}}, "token-expired"),
        ({"token": {"conversation": FOREIGN.conversation}}, "beyond-authority.*another conversation"),
        ({"token": {"public": {"price": Bound(min="51.00")}}}, "beyond-authority.*price"),
        ({"vote": {"chains": HEADS | {SELLER: Head(1, "3" * 64)}}}, "bad-certificate.*different message histories"),
    ],
)
def test_a_well_signed_certificate_fails_if_its_parts_do_not_fit(changes, says):
    with pytest.raises(CheckError, match=says):
        certificate(**changes).check()


def test_trust_is_judged_as_of_the_approval():
    made = certificate()

    def revoked_at(time):
        trust = Trust([Root("Acme", PRINCIPAL.public, ("acme.example",))])
        trust.add_revocations(Revocations.parse(revoke(made.chains[SELLER], PRINCIPAL, None, time)))
        return trust

    assert made.check(revoked_at(NOW + 1)).keys() == {BUYER, SELLER}
    for trust, code in (revoked_at(NOW), "token-revoked"), (Trust(), "untrusted"):
        with pytest.raises(CheckError, match=code):
            made.check(trust)
