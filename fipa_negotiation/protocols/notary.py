"""The signature checks that a party needs on what is inside a move. A driver that signs nothing replaces it."""

from fipa_negotiation.acl.content import Decided, Propose, Voted
from fipa_negotiation.acl.message import Envelope
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.evidence import check_decision, check_vote
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.wire import load


class Notary:
    def __init__(self, own: Chain) -> None:
        self._own = {own.id: own}

    def add(self, own: Chain) -> None:
        self._own[own.id] = own

    def check_vote(self, move: Move, voted: Voted, deal: Deal, prepare: Move) -> None:
        vote, _ = check_vote(voted.vote, _token(move), deal, voted.transaction, _token(prepare).approver_key)
        if vote.yes != voted.yes or vote.chains != prepare.chains:
            raise CheckError("bad-vote", "the signed vote differs from its message, or from our message history")

    def check_abort(self, prepare: Move, transaction: str, decision: str) -> None:
        if check_decision(decision, _token(prepare).approver_key, transaction).commit:
            raise CheckError("bad-decision", "the signed decision is a commit, not an abort")

    def certify(self, deal: Deal, theirs: Move, their_vote: str, own_vote: str, decision: str) -> Certificate:
        """Assemble a certificate. `theirs` is the move that pinned the other party's token."""
        own, *later = self._own.values()
        if later:
            own = self._own[Jws.split(own_vote, Typ.VOTE).unverified()["token"]]
        chains = {own.agent: own, theirs.sender: _token(theirs)}
        return Certificate(deal, chains, {own.agent: own_vote, theirs.sender: their_vote}, decision)

    def check_commit(self, deal: Deal, prepare: Move, own_vote: str, decided: Decided) -> Certificate:
        if len(decided.votes) != 1:
            raise CheckError("bad-decision", "a commit must carry the coordinator's vote on this deal")
        certificate = self.certify(deal, prepare, decided.votes[0], own_vote, decided.decision)
        certificate.check()
        return certificate

    def open_reveal(
        self, jws: str, keys: dict[str, PublicKey], conversation: str, ontology: Ontology
    ) -> tuple[str, Propose]:
        """Verify another bidder's forwarded reveal against the key that the call fixed for it."""
        split = Jws.split(jws, Typ.MESSAGE)
        envelope = load(Envelope, split.unverified())
        if envelope.sender not in keys or (envelope.conversation, envelope.performative) != (conversation, "propose"):
            raise CheckError("bad-award", "the bid that sets the price is not a reveal in this auction")
        split.verify(keys[envelope.sender])
        return envelope.sender, load(Propose, envelope.content, ontology)


def _token(move: Move) -> Chain:
    if move.token is None:
        raise CheckError("unknown-token", f"the move by {move.sender} is not signed")
    return move.token
