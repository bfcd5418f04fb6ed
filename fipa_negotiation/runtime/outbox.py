"""What an agent has decided to do. None of it may happen before the journal entries behind it are durable."""

from collections.abc import Callable
from dataclasses import dataclass, field

from fipa_negotiation.acl import gate
from fipa_negotiation.acl.content import Content, Hello, Request, Response
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Envelope, hello_envelope, sign_envelope
from fipa_negotiation.acl.plain import PlainMessage
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.protocols.enquiry import Enquiry, Handler, Reply
from fipa_negotiation.protocols.vocabulary import Ask
from fipa_negotiation.runtime.case import Case
from fipa_negotiation.runtime.result import Result
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.store.journal import Journal
from fipa_negotiation.wire import VERSION, Json, digest, dump

CHECKPOINT_EVERY = 1000
_HELLO_PAUSE = 0.5


@dataclass
class Output:
    frames: list[Frame] = field(default_factory=list)
    plain: list[PlainMessage] = field(default_factory=list)
    """All that no server has been given yet."""
    asks: list[tuple[Case, Ask]] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    """The conversations that have left memory."""
    queries: list[tuple[Envelope, str, bool]] = field(default_factory=list)
    """Status queries for the approver to answer: each with its transaction, and whether we have lost track of it."""
    releases: list[tuple[str, str, Callable[[float], None]]] = field(default_factory=list)
    """Transactions of failed conversations to abort: each with the principal's override, and what to do after."""
    enquiries: list[tuple[Handler, Enquiry]] = field(default_factory=list)
    """Requests whose handlers are coroutine functions."""
    errands: list[tuple[str, Json]] = field(default_factory=list)
    """Orders that take a word with the directory, each with its name."""
    replies: dict[str, Reply | NegotiationError] = field(default_factory=dict)
    """How our own enquiries have ended, by name."""
    entries: list[Draft] = field(default_factory=list)
    events: bool = False
    """Something has been queued for a webhook."""


class Outbox:
    def __init__(self, journal: Journal, key: PrivateKey, chain: Chain) -> None:
        self.journal, self.chain, self._key = journal, chain, key
        self.output = Output()
        self._checkpoint = journal.count
        self.revocations: str | None = None
        """Our principal's newest list."""
        self.told: set[str] = set()
        """The counterparties that have answered a hello with our present token and list."""
        self._last_hello: dict[str, str] = {}
        self._reminded: dict[str, float] = {}

    def take(self) -> Output:
        output, self.output = self.output, Output()
        return output

    def record(self, draft: Draft) -> None:
        self.journal.append(draft)
        self.output.entries.append(draft)
        if self.journal.count - self._checkpoint >= CHECKPOINT_EVERY:
            self.checkpoint(draft.time)

    def checkpoint(self, now: float) -> None:
        journal = self.journal
        if journal.count > self._checkpoint:
            payload = {"v": VERSION, "party": self.chain.agent, "count": journal.count, "head": journal.head}
            signed = sign(Typ.CHECKPOINT, payload, self._key, self.chain.id)
            journal.append(Draft("checkpoint", now, data={"checkpoint": signed}))
            self._checkpoint = journal.count

    def sign(self, envelope: Envelope) -> Frame:
        return Frame(envelope, sign_envelope(envelope, self._key))

    def send(self, envelope: Envelope) -> Frame:
        self.output.frames.append(frame := self.sign(envelope))
        return frame

    def hello(self, peer: str, now: float, *, in_reply_to: str | None = None, resume: bool = False) -> Frame:
        hello = Hello(self.chain.tokens, None if peer in self.told else self.revocations, resume or None)
        self.output.frames.append(frame := self.sign_hello(peer, hello, self.chain, now, in_reply_to))
        if in_reply_to is None:
            self._last_hello[peer] = digest(frame.jws)
        return frame

    def remind(self, peer: str, now: float) -> Frame | None:
        """Say hello, unless another conversation has only just done so."""
        if 0 <= now - self._reminded.get(peer, -_HELLO_PAUSE) < _HELLO_PAUSE and peer in self._last_hello:
            return None
        self._reminded[peer] = now
        return self.hello(peer, now)

    def answered(self, peer: str, hello: str) -> None:
        if self._last_hello.get(peer) == hello:
            del self._last_hello[peer]
            self.told.add(peer)

    def forget_told(self) -> None:
        self.told.clear()
        self._last_hello.clear()

    def sign_hello(self, peer: str, hello: Hello, chain: Chain, now: float, in_reply_to: str | None = None) -> Frame:
        return self.sign(hello_envelope(peer, hello, chain, now, in_reply_to))

    def sign_enquiry(
        self,
        peer: str,
        conversation: str | None,
        protocol: str | None,
        ontology: str | None,
        content: Request | Response,
        now: float,
        in_reply_to: str | None = None,
    ) -> Frame:
        """A body can be anything. So this raises `CheckError` for one that its receiver would silently ignore."""
        envelope = Envelope(
            v=VERSION,
            performative=content.performative,
            sender=self.chain.agent,
            receiver=peer,
            conversation=conversation,
            protocol=protocol,
            ontology=ontology,
            in_reply_to=in_reply_to,
            token=self.chain.id,
            time=now,
            content=dump(content),
        )
        frame = self.sign(envelope)
        gate.admit(frame.jws, peer, lambda _: self.chain, None)
        read_content(envelope.performative, envelope.content, None)
        return frame

    def send_enquiry(self, frame: Frame, now: float) -> None:
        """The entry has no conversation, so that it can never fall into the thread of a negotiation with that id."""
        self.record(Draft("enquiry", now, jws=frame.jws))
        self.output.frames.append(frame)

    def reply(self, to: Envelope, content: Content, now: float, *, ack: int, in_reply_to: str | None = None) -> Frame:
        """Answer with a control message, whether or not the conversation is open."""
        return self.send(
            Envelope(
                v=VERSION,
                performative=content.performative,
                sender=self.chain.agent,
                receiver=to.sender,
                conversation=to.conversation,
                protocol=to.protocol,
                ontology=to.ontology,
                ack=ack,
                in_reply_to=in_reply_to,
                token=self.chain.id,
                time=now,
                content=dump(content),
            )
        )
