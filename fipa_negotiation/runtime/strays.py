"""Messages about conversations that are not open: late ones, and questions about old transactions."""

from fipa_negotiation.acl.content import Status, Withdraw
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Envelope, Message, initiator_of, step_of
from fipa_negotiation.commitment.evidence import check_decision
from fipa_negotiation.errors import CheckError
from fipa_negotiation.runtime.outbox import Outbox
from fipa_negotiation.runtime.peers import Peers
from fipa_negotiation.runtime.refusals import Throttle
from fipa_negotiation.runtime.register import Register
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.wire import Json


class Strays:
    def __init__(self, outbox: Outbox, register: Register, peers: Peers) -> None:
        self._outbox, self._register, self._peers = outbox, register, peers
        self._queries, self._unknown, self._disputes = Throttle(50, 5), Throttle(50, 0.1), Throttle(1, 0)

    def opens(self, message: Message, now: float) -> bool:
        """True for a message that would open a conversation. Any other is dealt with here, or refused."""
        envelope = message.envelope
        name = envelope.conversation or ""
        if not envelope.seq:
            if envelope.performative == Status.performative and initiator_of(name) == envelope.receiver:
                self._take_late_query(message, now)
            return False
        if (tombstone := self._outbox.journal.tombstone(name)) is not None:
            self._catch_contrary_commit(message, tombstone, now)
            raise _too_late(envelope, tombstone)
        if envelope.seq > 1 and envelope.performative == Withdraw.performative:
            raise CheckError("stale", "it leaves a conversation whose opening was refused or lost")
        if envelope.seq > 1:
            raise CheckError("unknown-conversation", "its conversation has not been opened")
        return True

    def take_query(self, query: Envelope, now: float, *, lost: bool) -> None:
        """Have the approver's decision sent to a voter. With `lost`, no party of ours is left to settle it."""
        status = read_content(query.performative, query.content, None)
        if not isinstance(status, Status) or not status.transaction.startswith(f"{query.conversation}/"):
            raise CheckError("wrong-transaction", "the transaction is not of this conversation")
        if self._queries.allow(query.sender, now):
            self._outbox.output.queries.append((query, status.transaction, lost))

    def _take_late_query(self, message: Message, now: float) -> None:
        """An answer costs a signed abort and a call to each participant, and anyone could invent a transaction.

        A party to the conversation may ask under any token, since it may be in doubt for longer than that lasts.
        """
        envelope = message.envelope
        tombstone = self._outbox.journal.tombstone(envelope.conversation or "") or {}
        if envelope.sender not in tombstone.get("received", ()) and (fault := self._peers.fault(message.chain, now)):
            raise fault
        if self._unknown.allow(message.chain.links[0].sub, now):
            self.take_query(envelope, now, lost=True)

    def tell_abort(self, query: Envelope, transaction: str, decision: str, now: float) -> None:
        frame = self._outbox.reply(query, Status(transaction, decision), now, ack=0)
        self._outbox.record(Draft("control", now, query.conversation, frame.jws))

    def _catch_contrary_commit(self, message: Message, tombstone: Json, now: float) -> None:
        """A commit of what was aborted still stands, but with its conversation gone only a person can apply it."""
        envelope, name = message.envelope, message.envelope.conversation or ""
        transaction, decision = (str(envelope.content.get(key)) for key in ("transaction", "decision"))
        decider = tombstone.get("aborted", {}).get(transaction)
        if decider is None or step_of(envelope) != "decision":
            return
        commit = check_decision(decision, PublicKey.from_jwk(decider), transaction).commit
        if commit and self._disputes.allow(transaction, now):
            cause = f"{envelope.sender} signed a commit of what we had aborted; the commit stands"
            proof: Json = {"code": "conflicting-decisions", "cause": cause}
            self._outbox.record(Draft("misconduct", now, name, data=proof | {"evidence": [message.jws]}))
            self._register.raise_item(name, proof | {"transaction": transaction}, now)


def _too_late(envelope: Envelope, tombstone: Json) -> CheckError:
    if not tombstone:
        return CheckError("interrupted", "its conversation could not be resumed after a restart")
    if envelope.seq <= tombstone["received"].get(envelope.sender, 0):
        return CheckError("replayed", f"move {envelope.seq} has been received before")
    return CheckError("stale", "its conversation is closed")
