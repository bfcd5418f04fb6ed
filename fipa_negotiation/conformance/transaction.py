"""The tester's part in a two-phase commit, on either side. It checks the target's evidence as that is read."""

import secrets
from collections.abc import Callable
from functools import partial
from typing import Any

from fipa_negotiation.acl.content import Ack, Content, Decided, Prepare, Voted
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.evidence import Approval, Decision, Head, Vote, check_decision, check_vote
from fipa_negotiation.conformance import preimages
from fipa_negotiation.conformance.monitor import Heard
from fipa_negotiation.conformance.session import Said, Session
from fipa_negotiation.conformance.verdicts import checking, require
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.signing.keys import PrivateKey, PublicKey
from fipa_negotiation.wire import VERSION, dump

COMMIT_ACTS = ("prepare", "vote-yes", "vote-no", "decide-commit", "decide-abort", "ack")


class Transaction:
    """The latest attempt on a link. Before the first, it has made-up values, so that any move can be well formed."""

    def __init__(self, session: Session, make_deal: Callable[[str], Deal]) -> None:
        self._session, self._make_deal = session, make_deal
        self.id = self._draw()
        self._deal: Deal | None = None
        self.heads: dict[str, Head] = {}
        self.votes: dict[str, str] = {}
        self.decision: str | None = None
        self._used: set[str] = set()
        self._their_chain: Chain | None = None

    @property
    def deal(self) -> Deal:
        return self._deal or self._make_deal("0" * 32)

    @property
    def their_chain(self) -> Chain:
        chain = self._their_chain or self._session.peer.chain
        assert chain is not None, "the target has not said hello"
        return chain

    @property
    def decider(self) -> PublicKey:
        ours = self._session.side == "initiator"
        return self._session.peer.identity.approver.public if ours else self.their_chain.approver_key

    def content(self, act: str) -> Content:
        if act == "prepare":
            deal = self._make_deal(secrets.token_hex(16))
            return Prepare(self._draw(), deal.hash, deal.salt)
        if act in ("vote-yes", "vote-no"):
            return Voted(self.id, act == "vote-yes", self.vote(yes=act == "vote-yes"))
        if act == "decide-commit":
            return Decided(self.id, True, self.decide(commit=True), (self.vote(yes=True),))
        return Decided(self.id, False, self.decide(commit=False)) if act == "decide-abort" else Ack(self.id)

    def approval(self, signer: PrivateKey | None = None, **changes: Any) -> str:
        """This and the next two are the tester's own. `changes` alter the payload, as JSON."""
        identity = self._session.peer.identity
        approval = Approval(VERSION, self.id, self.deal.hash, identity.id, self.decider.fingerprint, clock())
        return sign(Typ.APPROVAL, dump(approval) | changes, signer or identity.approver)

    def vote(self, signer: PrivateKey | None = None, *, yes: bool = True, **changes: Any) -> str:
        identity, approval = self._session.peer.identity, self.approval() if yes else None
        vote = Vote(VERSION, self.id, self.deal.hash, identity.jid, identity.id, yes, self.heads, approval)
        return sign(Typ.VOTE, dump(vote) | changes, signer or identity.key)

    def decide(self, signer: PrivateKey | None = None, *, commit: bool, **changes: Any) -> str:
        decision = Decision(VERSION, self.id, commit, (self.deal.hash,), clock())
        return sign(Typ.DECISION, dump(decision) | changes, signer or self._session.peer.identity.approver)

    def certificate(self) -> Certificate:
        """After a commit, as either side can put it together from the wire."""
        peer = self._session.peer
        chains = {peer.jid: peer.identity.chain, peer.target: self.their_chain}
        return Certificate(self.deal, chains, self.votes, self.decision or "")

    def said(self, content: Content, said: Said) -> None:
        session, me = self._session, self._session.peer.jid
        if isinstance(content, Prepare):
            theirs = Head(said.ack, session.moves[said.ack - 1].id)
            self._begin(content, {me: Head(said.seq, said.id), session.peer.target: theirs})
            session.abort = lambda: self.content("decide-abort")
        elif isinstance(content, Voted):
            self.votes[me] = content.vote
        elif isinstance(content, Decided):
            self.decision = content.decision
            self.votes |= {me: content.votes[0]} if content.votes else {}

    def heard(self, heard: Heard) -> None:
        match heard.content:
            case Prepare() as prepare:
                self._their_chain = heard.message.chain
                self._hear_prepare(heard, prepare)
            case Voted() as voted:
                self._their_chain = heard.message.chain
                self._hear_vote(voted)
            case Decided() as decided:
                self._hear_decision(decided)

    def _draw(self) -> str:
        return f"{self._session.id}/{secrets.token_hex(8)}"

    def _begin(self, prepare: Prepare, heads: dict[str, Head]) -> None:
        self.id, self._deal, self.heads = prepare.transaction, self._make_deal(prepare.salt), heads
        self.votes, self.decision = {}, None
        self._used.add(self.id)

    def _hear_prepare(self, heard: Heard, prepare: Prepare) -> None:
        session, envelope = self._session, heard.envelope
        fresh = prepare.transaction.startswith(f"{session.id}/") and prepare.transaction not in self._used
        require(fresh, "its prepare names a used transaction, or one of another conversation", "COM-3")
        require(envelope.ack, "its prepare acknowledges none of our moves", "COM-3")
        ours = Head(envelope.ack, session.sent[envelope.ack - 1].id)
        self._begin(prepare, {session.peer.target: Head(envelope.seq, heard.id), session.peer.jid: ours})
        other = "its prepare does not name the hash of the agreed deal"
        require(prepare.deal == self.deal.hash, other, "COM-3", partial(preimages.of_deal, self.deal))

    def _hear_vote(self, voted: Voted) -> None:
        require(voted.transaction == self.id, "its vote is for another transaction", "COM-1")
        with checking("its vote is not valid", "COM-1"):
            vote, _ = check_vote(voted.vote, self.their_chain, self.deal, self.id, self.decider)
        require(vote.yes == voted.yes, "the signed vote differs from its message", "COM-1")
        other = "its vote does not sign the heads of the chains at prepare"
        require(vote.chains == self.heads, other, "COM-9", self._describe_heads)
        self.votes[vote.voter] = voted.vote

    def _describe_heads(self) -> str:
        return f"the kit has {preimages.canonical({jid: dump(head) for jid, head in self.heads.items()})}"

    def _hear_decision(self, decided: Decided) -> None:
        require(decided.transaction == self.id, "its decision is for another transaction", "COM-2")
        with checking("its decision is not valid", "COM-2"):
            decision = check_decision(decided.decision, self.decider, self.id)
        require(decision.commit == decided.commit, "the signed decision differs from its message", "COM-2")
        require(
            len(decided.votes) == (len(self.deal.parties) - 1) * decided.commit,
            "it carries the wrong number of votes",
            "COM-2",
        )
        self.decision = decided.decision
        if decided.commit:
            self.votes[self._session.peer.target] = decided.votes[0]
            self.check_commit(decided)

    def check_commit(self, decided: Decided) -> None:
        with checking("its commit makes no valid certificate", "COM-2"):
            self.certificate().check()
