"""One agent's whole behaviour, with no clock, socket or thread: bytes and events in, an outbox out.

A fault in one conversation ends that conversation only.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fipa_negotiation.acl import gate
from fipa_negotiation.acl.content import Hello, Status, Withdraw, read_content
from fipa_negotiation.acl.message import Envelope, Message, initiator_of, step_of
from fipa_negotiation.commitment.evidence import check_decision
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError, brief
from fipa_negotiation.protocols.catalog import METHODS
from fipa_negotiation.protocols.conversation import Conversation
from fipa_negotiation.protocols.delivery import Channel
from fipa_negotiation.protocols.events import LocalEvent
from fipa_negotiation.protocols.questions import Answer
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.vocabulary import Cancel
from fipa_negotiation.runtime.clerk import Clerk
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.runtime.outbox import Outbox
from fipa_negotiation.runtime.peers import Peers
from fipa_negotiation.runtime.refusals import Refusals, Throttle
from fipa_negotiation.runtime.request import walk_away_price
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.store.journal import Journal
from fipa_negotiation.wire import VERSION, Json

MAX_OPEN_PER_PEER = 2000
ABORTS_PER_HOUR = 30

# What finishes old business, and so is taken under the pinned token whatever has expired since.
_SETTLING = ("receipt", "status", "withdraw", "not-understood", "failure", "decision", "ack", "done")


class Node:
    def __init__(self, config: AgentConfig, journal: Journal, now: float) -> None:
        self._config, self._profile, self._journal = config, config.profile, journal
        self.outbox = Outbox(journal, config.key, config.mandate.chain)
        self.clerks: dict[str, Clerk] = {}
        self.touched: set[str] = set()
        """The conversations whose `wake_at` may have changed."""
        self._peers, self._refusals = Peers(config.trust), Refusals(self.outbox)
        self._greeting: dict[str, Clerk] = {}
        self._open_by_peer: dict[str, int] = {}
        self._hellos, self._aborts = Throttle(50, 5), Throttle(ABORTS_PER_HOUR, ABORTS_PER_HOUR / 3600)
        self._disputes = Throttle(1, 0)
        data = {"v": VERSION, "name": self._profile.name, "tokens": list(config.mandate.chain.tokens)}
        self.outbox.record(Draft("start", now, data=data | {"ontology": self._profile.ontology.describe()}))

    def setup(self, conversation: str, protocol: str, *, initiator: bool) -> Setup:
        profile, mandate, method = self._profile, self._config.mandate, METHODS[protocol][not initiator]
        if method and method not in profile.strategies:
            raise CheckError("unsupported-protocol", f"{self._config.jid} has no strategy for {protocol}")
        return Setup(
            conversation=conversation,
            protocol=protocol,
            me=self._config.jid,
            role=profile.role,
            rules=profile.rules,
            scope=mandate.chain.links[-1].terms,
            bounds=tuple(bounds for bounds in mandate.bounds if bounds),
            strategy=profile.strategies[method].name if method else "",
            context=profile.context,
        )

    def open(self, setup: Setup, now: float) -> None:
        if setup.protocol == "vickrey":
            preferences, place = self._profile.preferences.in_context(setup.context), Place(steps=("request",))
            setup = replace(setup, walk_away=walk_away_price(setup.request, self._profile.ontology, preferences, place))
        clerk = self._clerk(setup, now)
        self.clerks[setup.conversation] = self._greeting[setup.conversation] = clerk
        clerk.begin(now)
        known = {peer: self._peers.current(peer, now) for peer in setup.counterparties}
        self._run(clerk, now, lambda: clerk.greet(known, now))

    def command(self, conversation: str, event: LocalEvent, now: float) -> None:
        """Raises `CheckError` if the conversation is not open, or its table does not allow this."""
        if (clerk := self.clerks.get(conversation)) is None:
            raise CheckError("unknown-conversation", f"no open conversation is called {brief(conversation)}")
        clerk.catch_up(now)
        clerk.event(event, now)
        self._run(clerk, now, lambda: None)

    def answer(self, conversation: str, number: int, answer: Answer, now: float) -> None:
        if clerk := self.clerks.get(conversation):
            self._run(clerk, now, lambda: clerk.answer(number, answer, now))

    def wake(self, conversation: str, now: float) -> None:
        if clerk := self.clerks.get(conversation):
            self._run(clerk, now, lambda: clerk.wake(now))

    def fail(self, conversation: str, error: Exception, now: float) -> None:
        if clerk := self.clerks.get(conversation):
            self._run(clerk, now, lambda: clerk.fail(error, now))

    def bounced(self, peer: str, condition: str, now: float) -> None:
        """The server could not deliver to a peer. That is not authenticated, so it only cuts a wait for a hello."""
        self._tell_waiting(peer, now, lambda clerk: clerk.give_up(peer, f"cannot be reached ({brief(condition)})", now))

    def tell_abort(self, query: Envelope, transaction: str, decision: str, now: float) -> None:
        frame = self.outbox.reply(query, Status(transaction, decision), now, ack=0)
        self.outbox.record(Draft("control", now, query.conversation, frame.jws))

    def note_exception(self, conversation: str, code: str, cause: str, detail: str, now: float) -> None:
        private = {"detail": detail} if detail else None
        self.outbox.record(Draft("exception", now, conversation, data={"code": code, "cause": cause}, private=private))

    def admit(self, body: str) -> Message | None:
        """Pass a message through the gate ahead of `receive`, if it needs nothing that may be queued before it."""
        try:
            return gate.admit(body, self._config.jid, self._peers.known, None)
        except CheckError:
            return None

    def receive(self, arrival: str | Message, claimed_sender: str, now: float) -> None:
        message = arrival if isinstance(arrival, Message) else self._through_gate(arrival, claimed_sender, now)
        if message is None:
            return
        envelope = message.envelope
        if clerk := self.clerks.get(envelope.conversation or ""):
            self._run(clerk, now, lambda: self._continue(clerk, message, now))
            return
        try:
            self._outside_conversation(message, now)
        except CheckError as error:
            self._refusals.authentic(message, error, now, ack=envelope.seq)

    def _through_gate(self, body: str, claimed_sender: str, now: float) -> Message | None:
        """Hellos and refusals end here."""
        try:
            message = gate.admit(body, self._config.jid, self._peers.known, partial(self._config.trust.check, now=now))
            if message.envelope.performative != Hello.performative:
                return message
            self._greet(message, now)
        except CheckError as error:
            self._refusals.unauthenticated(body, claimed_sender, error, now)
            for clerk in self._greeting.values():
                if claimed_sender in clerk.awaited:
                    clerk.hints[claimed_sender] = f"sent a message that we refused: [{error.code}] {error.cause}"
        return None

    def _greet(self, hello: Message, now: float) -> None:
        peer, news = hello.envelope.sender, self._peers.greet(hello, now)
        if news:
            self.outbox.record(Draft("hello", now, jws=hello.jws))
        if hello.envelope.in_reply_to is None and self._hellos.allow(peer, now):
            frame = self.outbox.hello(peer, now, hello.id)
            if news:
                self.outbox.record(Draft("hello", now, jws=frame.jws))
        if chain := self._peers.current(peer, now):
            self._tell_waiting(peer, now, lambda clerk: clerk.arrived(chain, now))

    def _tell_waiting(self, peer: str, now: float, tell: Callable[[Clerk], None]) -> None:
        for clerk in [clerk for clerk in self._greeting.values() if peer in clerk.awaited]:
            self._run(clerk, now, partial(tell, clerk))

    def _continue(self, clerk: Clerk, message: Message, now: float) -> None:
        channel = clerk.conversation.channels.get(message.envelope.sender)
        try:
            if channel is None:
                raise CheckError("not-invited", "the sender is not a party to this conversation")
            self._check_token(message, clerk.conversation, channel, now)
            if step_of(message.envelope) == "prepare" and self._aborts.left(channel.peer, now) < 1:
                clerk.event(Cancel("too-many-aborts"), now)
            clerk.receive(message, channel, now)
        except CheckError as error:
            if error.code == "too-large":  # Ours, not theirs.
                raise
            self._refusals.authentic(message, error, now, ack=len(channel.received) if channel else 0)

    def _check_token(self, message: Message, conversation: Conversation, channel: Channel | None, now: float) -> None:
        chain, envelope = message.chain, message.envelope
        fault = self._peers.fault(chain, now)
        if channel and channel.token is chain:
            if fault and step_of(envelope) not in _SETTLING:
                raise fault
            return
        if fault:
            raise fault
        if chain is not self._peers.current(chain.agent, now):
            raise CheckError("token-replaced", "a later hello has replaced this token")
        if channel and channel.token.principal_key != chain.principal_key:
            raise CheckError("untrusted", "the sender has changed its principal within a conversation")
        chain.check_covers(conversation.ontology, conversation.id)

    def _outside_conversation(self, message: Message, now: float) -> None:
        envelope = message.envelope
        name = envelope.conversation or ""
        if not envelope.seq:
            if envelope.performative == Status.performative and initiator_of(name) == self._config.jid:
                self._take_orphan(envelope, now)
        elif (tombstone := self._journal.tombstone(name)) is not None:
            self._catch_contrary_commit(message, tombstone, now)
            raise _too_late(envelope, tombstone)
        elif envelope.seq > 1 and envelope.performative == Withdraw.performative:
            raise CheckError("stale", "it leaves a conversation whose opening was refused or lost")
        elif envelope.seq > 1:
            raise CheckError("unknown-conversation", "its conversation has not been opened")
        else:
            self._respond(message, now)

    def _catch_contrary_commit(self, message: Message, tombstone: Json, now: float) -> None:
        """A commit of what was aborted still stands, but with its conversation gone only a person can apply it."""
        envelope, code = message.envelope, "conflicting-decisions"
        transaction, decision = (str(envelope.content.get(key)) for key in ("transaction", "decision"))
        decider = tombstone.get("aborted", {}).get(transaction)
        if decider is None or step_of(envelope) != "decision":
            return
        commit = check_decision(decision, PublicKey.from_jwk(decider), transaction).commit
        if commit and self._disputes.allow(transaction, now):
            proof: Json = {
                "code": code,
                "cause": f"{envelope.sender} signed both a commit and an abort; the commit stands",
            }
            self.outbox.record(
                Draft("misconduct", now, envelope.conversation, data=proof | {"evidence": [message.jws]})
            )
            self.outbox.record(Draft("review", now, envelope.conversation, private=proof))

    def _take_orphan(self, query: Envelope, now: float) -> None:
        status = read_content(query.performative, query.content, None)
        if not isinstance(status, Status) or not status.transaction.startswith(f"{query.conversation}/"):
            raise CheckError("wrong-transaction", "the transaction is not of this conversation")
        if self._hellos.allow(query.sender, now):
            self.outbox.output.orphans.append((query, status.transaction))

    def _respond(self, message: Message, now: float) -> None:
        envelope, ontology = message.envelope, self._profile.ontology
        name, peer = envelope.conversation or "", envelope.sender
        agenda = envelope.content.get("agenda")
        if initiator_of(name) != peer or peer == self._config.jid or envelope.ack:
            raise CheckError("illegal-move", "only its initiator opens a conversation, with 'ack' 0")
        if envelope.protocol not in METHODS:
            raise CheckError("unsupported-protocol", "the protocol is not known", f"Use: {', '.join(METHODS)}.")
        if envelope.ontology != ontology.reference or (
            isinstance(agenda, dict) and agenda.get("ontology") != ontology.digest
        ):
            cause = f"the ontology is not {ontology.reference} with hash {ontology.digest}"
            raise CheckError("unknown-ontology", cause, "Give both agents the same ontology file.")
        if self._open_by_peer.get(peer, 0) >= MAX_OPEN_PER_PEER:
            raise CheckError("too-many-conversations", f"{MAX_OPEN_PER_PEER} are open already", "Finish some first.")
        if self._aborts.left(peer, now) < 1:
            raise CheckError("too-many-aborts", "too many commits with the sender have aborted", "Try later.")
        clerk = self._clerk(self.setup(name, envelope.protocol, initiator=False), now)
        self._check_token(message, clerk.conversation, None, now)
        clerk.open_with(message, now)
        self.clerks[name] = clerk
        self._open_by_peer[peer] = self._open_by_peer.get(peer, 0) + 1
        self._run(clerk, now, lambda: None)

    def _clerk(self, setup: Setup, now: float) -> Clerk:
        chain, ontology = self._config.mandate.chain, self._profile.ontology
        self._config.trust.check_in_force(chain, now)
        chain.check_covers(ontology, setup.conversation)
        preferences = self._profile.preferences.in_context(setup.context)
        return Clerk(Conversation(setup, ontology, chain), preferences, self.outbox, self._refusals)

    def _run(self, clerk: Clerk, now: float, step: Callable[[], None]) -> None:
        name, party = clerk.conversation.id, clerk.conversation.party
        aborts = party.aborts
        try:
            clerk.catch_up(now)
            step()
            clerk.tidy(now)
        except Exception as error:
            clerk.fail(error, now)
        self.touched.add(name)
        if party.aborts > aborts and party.side == "responder":
            self._aborts.charge(initiator_of(name), now)
        if not clerk.awaited or clerk.closed:
            self._greeting.pop(name, None)
        if clerk.closed:
            del self.clerks[name]
            if party.side == "responder":
                self._open_by_peer[initiator_of(name)] -= 1


def _too_late(envelope: Envelope, tombstone: Json) -> CheckError:
    if not tombstone:
        return CheckError("interrupted", "its conversation was open when this agent last stopped")
    if envelope.seq <= tombstone["received"].get(envelope.sender, 0):
        return CheckError("replayed", f"move {envelope.seq} has been received before")
    return CheckError("stale", "its conversation is closed")
