"""A party together with its delivery channels: where moves meet signed messages.

The live runtime and replay both go through this class, so the same journal always rebuilds the
same state.
"""

from fipa_negotiation.acl.content import Content, NotUnderstood, Prepare
from fipa_negotiation.acl.kinds import UNSEQUENCED, read_content
from fipa_negotiation.acl.message import Envelope, Message
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.preferences.usage import Usage
from fipa_negotiation.protocols.catalog import make_party
from fipa_negotiation.protocols.delivery import Channel, Frame
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.questions import Chosen
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.vocabulary import Answered, Authorise, Effect, Event, Start
from fipa_negotiation.wire import VERSION, Json, digest, dump


class Conversation:
    def __init__(self, setup: Setup, ontology: Ontology, own: Chain) -> None:
        self.id, self.setup, self.ontology, self.own = setup.conversation, setup, ontology, own
        self.party = make_party(setup, ontology, Notary(own))
        self.channels: dict[str, Channel] = {}
        self.own_chains = {own.id: own}
        """Each that it has signed under, by its hash."""
        self.usage: Usage | None = None
        """Of a language model. It is summed from the journalled answers, so recovery finds it again."""
        self._refused: set[str] = set()
        self._spelt: tuple[Content, Json] | None = None
        """The last content and its JSON, since a call sends the same to every bidder."""

    def handle(self, event: Event, now: float) -> list[Effect]:
        if type(event) is Answered:
            if type(event.answer) is Chosen and event.answer.usage:
                self.usage = (self.usage or Usage()) + event.answer.usage
        elif isinstance(event, Start):
            self.channels = {peer: Channel(peer, token) for peer, token in event.present.items() if token}
        elif isinstance(event, Authorise):
            self.own = self.own_chains[event.chain.id] = event.chain
        return self.party.handle(event, now)

    def deliver(self, message: Message, now: float) -> list[Effect]:
        """Give the party a message that is next in its sender's chain, or raise and change nothing."""
        envelope = message.envelope
        if (envelope.protocol, envelope.ontology) != (self.setup.protocol, self.ontology.reference):
            raise CheckError("malformed", "it names another protocol or ontology than its conversation")
        channel = self.channels.get(envelope.sender) or Channel(envelope.sender, message.chain)
        content = read_content(envelope.performative, envelope.content, self.ontology)
        move = Move(envelope.sender, envelope.receiver, content, message.id, message.jws, message.chain)
        move.blind = envelope.ack < len(channel.sent)
        move.crossed = move.blind or channel.overrun
        if isinstance(content, Prepare):
            move.chains = channel.chains_at(envelope, message.id)
        elif isinstance(content, NotUnderstood):
            if envelope.in_reply_to not in channel.sent or envelope.in_reply_to in self._refused:
                raise CheckError("stale", "it refuses no move of ours, or one that was refused before")
            self._refused.add(envelope.in_reply_to)
        effects = self.party.handle(move, now)
        self.channels[channel.peer], channel.token = channel, message.chain
        if envelope.seq:
            channel.consume(message.id, now)
            channel.overrun = False
        return effects

    def envelope(self, peer: str, content: Content, now: float, in_reply_to: str | None = None) -> Envelope:
        channel, sequenced = self.channels[peer], content.performative not in UNSEQUENCED
        if self._spelt is None or self._spelt[0] is not content:
            self._spelt = content, dump(content)
        return Envelope(
            v=VERSION,
            performative=content.performative,
            sender=self.setup.me,
            receiver=peer,
            conversation=self.id,
            protocol=self.setup.protocol,
            ontology=self.ontology.reference,
            seq=len(channel.sent) + 1 if sequenced else 0,
            ack=len(channel.received),
            prev=channel.sent[-1] if sequenced and channel.sent else None,
            in_reply_to=in_reply_to or (channel.received[-1] if channel.received else None),
            token=self.own.id,
            time=now,
            content=self._spelt[1],
        )

    def sent(self, move: Move, frame: Frame, now: float) -> None:
        """Stamp a party's move with the message that carries it."""
        channel = self.channels[move.receiver]
        move.id, move.jws, move.token = digest(frame.jws), frame.jws, self.own
        if frame.envelope.seq:
            channel.send(frame, move.id, now)
        if isinstance(move.content, Prepare):
            move.chains = channel.chains_at(frame.envelope, move.id)
