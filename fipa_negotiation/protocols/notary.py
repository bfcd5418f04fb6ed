"""The signature checks that a party needs on what is inside a move. A driver that signs nothing replaces it."""

from collections.abc import Iterable, Mapping, Sequence

from fipa_negotiation.acl.content import Cfp, Content, Decided, Propose, Voted
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Envelope
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.evidence import check_decision, check_vote
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.wire import canonical_digest, dump, load

Cast = tuple[Chain | None, str]  # A vote, after the chain that it was signed under.


def check_same_agent(jid: str, chain: Chain | None, roster: Mapping[str, Chain]) -> None:
    """Guests have checked each other's roots once, so a chain counts only where it may replace the one checked."""
    if chain and not (jid in roster and chain.may_replace(roster[jid])):
        raise CheckError("untrusted", f"{jid} has another principal or delegator than it was invited with")
    if chain and roster[jid].encryption_key and not chain.encryption_key:
        raise CheckError("encryption-required", f"{jid} was invited with an encryption key, and now has none")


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

    def certify(self, deal: Deal, theirs: Iterable[Cast], own_vote: str, decision: str) -> Certificate:
        own, *later = self._own.values()
        if later:
            own = self._own[Jws.split(own_vote, Typ.VOTE).unverified()["token"]]
        cast = [*((chain, vote) for chain, vote in theirs if chain), (own, own_vote)]
        return Certificate(deal, {c.agent: c for c, _ in cast}, {c.agent: vote for c, vote in cast}, decision)

    def check_commit(
        self, deal: Deal, prepare: Move, own_vote: str, decided: Decided, cosigners: Sequence[Chain]
    ) -> Certificate:
        """`cosigners` are the chains of the other guests, as of the prepare."""
        if len(decided.votes) != 1 + len(cosigners):
            raise CheckError("bad-decision", "a commit must carry the vote of every other party to this deal")
        theirs = zip((_token(prepare), *cosigners), decided.votes, strict=True)
        certificate = self.certify(deal, theirs, own_vote, decided.decision)
        certificate.check()
        return certificate

    def read_chain(self, jid: str, tokens: tuple[str, ...]) -> Chain | None:
        """Verify a chain that another has passed on. Whether its root is trusted is for the driver to say."""
        if (chain := Chain.parse(tokens)).agent != jid:
            raise CheckError("bad-token", f"the token that is given for {jid} is another agent's")
        return chain

    def open_move(self, jws: str, author: Link, conversation: str, ontology: Ontology) -> Content:
        """Verify a move that the chair has relayed."""
        assert author.token is not None
        envelope = load(Envelope, Jws.split(jws, Typ.MESSAGE).verify(author.token.key))
        if (envelope.sender, envelope.conversation, envelope.token) != (author.peer, conversation, author.token.id):
            raise CheckError("bad-relay", f"the relayed move is not one of {author.peer} in this meeting")
        return read_content(envelope.performative, envelope.content, ontology)

    def begin_record(self, conversation: str, call: Cfp) -> str:
        """The first hash of a meeting's public record."""
        assert call.meeting is not None
        meeting = {"parties": list(call.meeting.parties), "mediator": call.meeting.mediator}
        agenda = {key: dump(call.agenda).get(key) for key in ("ontology", "request", "role", "rounds", "seconds")}
        return canonical_digest({"conversation": conversation} | meeting | agenda)

    def extend_record(self, sender: str, move: Content) -> str:
        written = dump(move)
        said = {key: written.get(key) or None for key in ("follows", "terms", "reasons", "expires", "until")}
        return canonical_digest({"sender": sender, "act": move.act} | said)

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
