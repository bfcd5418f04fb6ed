"""What an agent has decided to do. None of it may happen before the journal entries behind it are durable."""

from dataclasses import dataclass, field

from fipa_negotiation.acl.content import Content, Hello
from fipa_negotiation.acl.message import Envelope, sign_envelope
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.protocols.conversation import Conversation
from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.protocols.vocabulary import Ask
from fipa_negotiation.runtime.result import Result
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.store.journal import Journal
from fipa_negotiation.wire import VERSION, dump

CHECKPOINT_EVERY = 1000


@dataclass
class Output:
    frames: list[Frame] = field(default_factory=list)
    asks: list[tuple[Conversation, Ask]] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    closed: list[Conversation] = field(default_factory=list)
    orphans: list[tuple[Envelope, str]] = field(default_factory=list)
    """Status queries, with their transactions, about conversations of ours that are no longer open."""
    entries: list[Draft] = field(default_factory=list)


class Outbox:
    def __init__(self, journal: Journal, key: PrivateKey, chain: Chain) -> None:
        self.journal, self.chain, self._key = journal, chain, key
        self.output = Output()
        self._checkpoint = journal.count
        self._hello = dump(Hello(chain.tokens))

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

    def hello(self, peer: str, now: float, in_reply_to: str | None = None) -> Frame:
        me, token = self.chain.agent, self.chain.id
        return self.send(
            Envelope(
                v=VERSION,
                performative=Hello.performative,
                sender=me,
                receiver=peer,
                in_reply_to=in_reply_to,
                token=token,
                time=now,
                content=self._hello,
            )
        )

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
