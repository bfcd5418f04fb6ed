"""A conversation with plain counterparties, and perhaps signed ones beside them.

No move to a plain counterparty leaves here as a move, so none is ever signed or sent to it.
"""

from fipa_negotiation.acl.content import Accept, Cfp, Content, Done, Failure, Propose, Refuse, Reject, Withdraw
from fipa_negotiation.acl.message import Message
from fipa_negotiation.acl.parts import Agenda
from fipa_negotiation.acl.plain import PlainMessage
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.call import DEFAULT_SECONDS
from fipa_negotiation.protocols.conversation import Conversation
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.plain.buyer import PlainManager
from fipa_negotiation.protocols.plain.line import ACCEPTED, CALLED, PROPOSED, REPORTED, Line, explain
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.table import ENDED, START
from fipa_negotiation.protocols.vocabulary import Effect, Event, Note, Start
from fipa_negotiation.wire import printable


class PlainConversation(Conversation):
    def __init__(self, setup: Setup, ontology: Ontology, own: Chain) -> None:
        super().__init__(setup, ontology, own)
        self.lines = {peer: Line(setup.me, peer, self.party.side, ontology.reference) for peer in setup.plain}
        self.unlisted: set[str] = set()

    def handle(self, event: Event, now: float) -> list[Effect]:
        if isinstance(event, Start):  # A plain counterparty has no hello to wait for.
            absent = {**event.absent, **dict.fromkeys(sorted(self.unlisted), "was taken off the list under `plain`")}
            there = (peer for peer in self.setup.counterparties if peer not in absent)
            event = Start({peer: event.present.get(peer) for peer in there}, absent)
        return self._spoken(super().handle(event, now))

    def deliver(self, message: Message, now: float) -> list[Effect]:
        return self._spoken(super().deliver(message, now))

    def takes(self, message: PlainMessage) -> bool:
        """Any other is an aside: so is a repeat of a proposal, and a change that is too late to stop its acceptance."""
        line, party = self.lines[message.sender], self.party
        if not line.takes(message):
            return False
        if (line.state, message.performative) != (PROPOSED, "propose"):
            return True
        assert isinstance(party, PlainManager)
        return not party.commit.is_deciding(party.links[message.sender]) and self._change_in(message) is not None

    def hear(self, message: PlainMessage, now: float) -> list[Effect]:
        """Give the party a message that its line takes, or raise and change nothing."""
        line, act = self.lines[message.sender], message.performative
        if (line.state, act) == (PROPOSED, "propose") and (change := self._change_in(message)):
            return self._break_off(line, message, "not-understood", change, now)
        try:
            effects = self._tell_party(self._read(line, message, now), message, now)
        except CheckError as error:
            if act != "accept-proposal":
                raise
            # Its sender believes in a deal, and waits for `inform` or `failure`.
            return self._break_off(line, message, "failure", CheckError("terms-changed", error.cause, error.fix), now)
        line.heard(message)
        if act == "not-understood":
            cause = printable(f"{message.sender} did not understand us: {message.remark(act)[1]}")
            effects.insert(0, Note("exception", {"code": act, "cause": cause}))
        elif act == "cancel" and (answer := line.answer_aside(message)):
            effects.insert(0, answer)
        return self._spoken(effects)

    def unlist(self, peer: str, now: float) -> list[Effect]:
        """Go on as if it had withdrawn, and tell it nothing. A deal with it stands."""
        self.unlisted.add(peer)
        party, line, link = self.party, self.lines[peer], self.party.links.get(peer)
        if link is None or party.table.final(link.state) or line.state in (ACCEPTED, REPORTED):
            return []
        line.state = ENDED
        party.partings.setdefault(peer, ("us", "unlisted"))
        if link.state == START:
            link.state = ENDED
            return []
        return self._spoken(party.handle(Move(peer, self.setup.me, Withdraw("unlisted")), now))

    def abandon(self) -> list[PlainMessage]:
        """After a fault of our own, answer whoever waits for us. An acceptance is left for a person to judge."""
        waiting = [line for line in self.lines.values() if line.state in (CALLED, PROPOSED)]
        return [message for line in waiting if (message := line.end("failed"))]

    def _change_in(self, proposal: PlainMessage) -> CheckError | None:
        """Its seller may drop the first on hearing `not-understood`, so neither can be accepted after that."""
        try:
            proposal.check_size()
            if self._proposed(proposal) == self.party.links[proposal.sender].offered.terms:
                return None
        except CheckError as error:
            if proposal.too_large:
                return error
        return CheckError("illegal-move", "a proposal cannot be changed", "Neither will be accepted.")

    def _break_off(self, line: Line, message: PlainMessage, act: str, error: CheckError, now: float) -> list[Effect]:
        note = Note("exception", {"code": error.code, "cause": printable(f"{message.sender}: {error.cause}")})
        line.heard(message)
        line.state = ENDED
        effects = self._tell_party(Withdraw(error.code), message, now)
        return [note, explain(message, act, error), *self._spoken(effects)]

    def _tell_party(self, content: Content, message: PlainMessage, now: float) -> list[Effect]:
        return self.party.handle(Move(message.sender, self.setup.me, content), now)

    def _read(self, line: Line, message: PlainMessage, now: float) -> Content:
        act = message.performative
        if act in ("propose", "accept-proposal"):
            message.check_size()
        match act:
            case "cfp":
                return self._read_call(message, now)
            case "propose":
                return self._read_proposal(line, message)
            case "accept-proposal":
                return Accept("", message.terms(self.ontology) if message.body.lstrip().startswith("{") else {})
        reason, detail = message.remark({"refuse": "no-bid", "reject-proposal": "not-chosen"}.get(act, act))
        if line.state == ACCEPTED:
            return Done(detail) if act == "inform" else Failure(detail)
        if act == "reject-proposal":
            return Reject(reason)
        reason = act if act == "not-understood" else reason
        return Refuse(reason) if (line.side, line.state) == ("initiator", CALLED) else Withdraw(reason)

    def _read_call(self, message: PlainMessage, now: float) -> Cfp:
        if not message.conversation:
            raise CheckError("malformed", "the call has no id", "Set its conversation-id or its thread.")
        closes, request = message.deadline(), message.terms(self.ontology)
        if closes is None:
            closes = now + min(self.setup.rules.seconds or DEFAULT_SECONDS, self.setup.rules.max_wait)
        return Cfp(Agenda(self.ontology.digest, request, "buyer"), closes)

    def _read_proposal(self, line: Line, message: PlainMessage) -> Propose:
        party = self.party
        assert isinstance(party, PlainManager) and party.call and line.call
        # SPADE's make_reply() copies every key, and the call's own deadline would make the proposal lapse unread.
        expires = None if message.reply_by == line.call.reply_by else message.deadline()
        lapses = party.call.expires + party.rules.offer_ttl if expires is None else expires
        return Propose(self._proposed(message), lapses)

    def _proposed(self, message: PlainMessage) -> Terms:
        return self.ontology.with_defaults({**self.party.agenda.request, **message.terms(self.ontology)})

    def _spoken(self, effects: list[Effect]) -> list[Effect]:
        spoken: list[Effect] = []
        for effect in effects:
            if not isinstance(effect, Move) or (line := self.lines.get(effect.receiver)) is None:
                spoken.append(effect)
                continue
            effect.token = self.own
            if isinstance(effect.content, Cfp):
                spoken.append(line.open(self.id, effect.content))
            elif message := line.say(effect.content, self.party.links[effect.receiver].agreed):
                spoken.append(message)
        return spoken


def make_conversation(setup: Setup, ontology: Ontology, own: Chain) -> Conversation:
    return (PlainConversation if setup.plain else Conversation)(setup, ontology, own)
