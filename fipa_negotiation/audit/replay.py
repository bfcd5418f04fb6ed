"""Plays a journal's events through fresh parties, and checks that they do what the journal says they did.

No strategy, approver or participant is asked: their answers are in the journal.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from fipa_negotiation.audit.chain import at_entry, walk
from fipa_negotiation.audit.identities import Identities
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.errors import CheckError
from fipa_negotiation.protocols.conversation import Conversation
from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.protocols.events import read_event
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.vocabulary import Answered, Effect, Report
from fipa_negotiation.store.entry import Entry, read_private
from fipa_negotiation.store.journal import Row
from fipa_negotiation.wire import Json, load


@dataclass(frozen=True)
class Replayed:
    conversation: str
    protocol: str
    outcome: str | None
    moves: int
    deals: list[Deal]


@dataclass
class _Playing:
    conversation: Conversation
    owed: deque[Move | Report] = field(default_factory=deque)
    """What the party has done that the journal has yet to show."""

    def expect(self, effects: list[Effect]) -> None:
        if self.owed:
            raise _diverged("the party acted before this, and the journal does not show it")
        self.owed.extend(effect for effect in effects if isinstance(effect, Move | Report))

    def summary(self) -> Replayed:
        conversation, party = self.conversation, self.conversation.party
        moves = sum(len(channel.sent) + len(channel.received) for channel in conversation.channels.values())
        deals = [certificate.deal for certificate in party.certificates]
        outcome = party.result.outcome if party.result else None
        return Replayed(conversation.id, conversation.setup.protocol, outcome, moves, deals)


def replay(rows: Iterable[Row]) -> Iterator[Replayed]:
    identities = Identities(None)
    playing: dict[str, _Playing] = {}
    for entry, (_, text) in walk(rows):
        ended, name = None, entry.conversation or ""
        with at_entry(entry.entry):
            private = read_private(entry, text)
            if entry.kind == "start":
                identities.start(entry)
            elif entry.kind == "hello":
                identities.admit(entry)
            elif entry.kind == "opened":
                setup = load(Setup, private, identities.ontology)
                playing[name] = _Playing(Conversation(setup, identities.ontology, identities.own))
            elif entry.kind == "closed" or entry.data.get("code") == "internal-error":
                ended = playing.pop(name, None)
            elif name in playing:
                _play(playing[name], entry, private, identities)
        if ended:
            yield ended.summary()
    yield from (still.summary() for still in playing.values())


def _play(playing: _Playing, entry: Entry, private: Json, identities: Identities) -> None:
    conversation, now = playing.conversation, entry.time
    match entry.kind:
        case "event":
            playing.expect(conversation.handle(read_event(entry.data, identities.chains), now))
        case "answer":
            question, _ = conversation.party.questions[number := entry.data["number"]]
            answer = load(question.answer, private, conversation.ontology)
            playing.expect(conversation.handle(Answered(number, answer), now))
        case "received":
            playing.expect(conversation.deliver(identities.admit(entry), now))
        case "refused" if entry.data.get("uses_seq"):
            message = identities.admit(entry)
            try:
                conversation.deliver(message, now)
            except CheckError:
                conversation.channels[message.envelope.sender].consume(message.id, now)
            else:
                raise _diverged("the party takes a move that the journal says it refused")
        case "sent":
            message, move = identities.admit(entry), playing.owed.popleft() if playing.owed else None
            if (
                not isinstance(move, Move)
                or conversation.envelope(move.receiver, move.content, now) != message.envelope
            ):
                raise _diverged("the party does not send this message here")
            conversation.sent(move, Frame(message.envelope, message.jws), now)
        case "outcome":
            report = playing.owed.popleft() if playing.owed else None
            if not isinstance(report, Report) or report.outcome != entry.data["outcome"]:
                raise _diverged("the party does not reach this outcome here")


def _diverged(cause: str) -> CheckError:
    return CheckError("diverged", cause)
