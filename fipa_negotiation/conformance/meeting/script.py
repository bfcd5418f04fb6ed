"""The tester's honest part on one link of a meeting. It keeps a floor, and holds each move of the target to it."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

from fipa_negotiation.acl.content import (
    Accept,
    Cfp,
    Content,
    Decided,
    Join,
    Pass,
    Prepare,
    Reject,
    Relay,
    Reopen,
    Resume,
    Voted,
    YourTurn,
)
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Envelope
from fipa_negotiation.acl.parts import Meeting
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.identity import Identity
from fipa_negotiation.conformance.meeting.floor import PUBLIC, Floor
from fipa_negotiation.conformance.meeting.stand_in import StandIn
from fipa_negotiation.conformance.meeting.votes import SharedTransaction
from fipa_negotiation.conformance.monitor import Heard
from fipa_negotiation.conformance.peer import Peer
from fipa_negotiation.conformance.script import Script
from fipa_negotiation.conformance.session import Session
from fipa_negotiation.conformance.speech import claimed
from fipa_negotiation.conformance.verdicts import Grounds, Violation, checking, require
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.floor import Public
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.wire import digest, load

ROUNDS = 20


class MeetingScript(Script):
    transaction: SharedTransaction

    def __init__(self, bench: Bench, session: Session, request: Terms) -> None:
        super().__init__(bench, session, request)
        self.agenda = replace(self.agenda, rounds=ROUNDS)
        self.transaction = SharedTransaction(session, self.deal, self._cosigners)
        self.company: list[Self] = []
        """If the target chairs, the scripts of the other guests."""
        self.unbidden = False
        """It is no part of the case, and moves by itself while another guest waits."""
        self.aborted = False
        """What the floor has as agreed has been aborted."""
        me, target = session.peer.jid, bench.target
        if session.side == "initiator" and self.protocol == "mediated":
            mediator = StandIn.named("mediator", bench)
            self.seat([me, target], mediator.jid, [mediator])
        else:
            self.seat([me, target] if session.side == "initiator" else [target, me])

    @classmethod
    async def begin(cls, bench: Bench, item: str) -> Self:
        return await cls.begin_for(bench, item, None)

    @classmethod
    async def begin_for(cls, bench: Bench, item: str, act: str | None) -> Self:
        """The meeting has two parties, and a mediator only where the protocol or the act needs one."""
        if bench.role == "initiator" and (cls.protocol == "mediated" or act == "pass"):
            party, mediator = await cls.attend(bench, bench.peers[:1], bench.peers[1], item)
            mediates = act == "pass" or (act == "propose" and cls.protocol == "mediated")
            script, other = (mediator, party) if mediates else (party, mediator)
            other.unbidden = True
            await other.play("<cfp", "join")
            return script
        script = await super().begin(bench, item)
        if bench.role == "responder" and act == "relay":
            stand_in = StandIn.named("mediator", bench)
            script.seat(script.floor.parties, stand_in.jid, [stand_in])
        return script

    @classmethod
    async def attend(cls, bench: Bench, parties: Sequence[Peer], mediator: Peer | None, item: str) -> list[Self]:
        """Have the target chair these guests. Its invitations have not been read."""
        peers, request = [*parties, *filter(None, [mediator])], policy.some_terms(item=item, quantity=policy.QUANTITY)
        asked = {"counterparties": [party.jid for party in parties], "mediator": mediator.jid} if mediator else {}
        scripts = await cls.invited(bench, peers, request, **asked)
        for script in scripts:
            script.company = [other for other in scripts if other is not script]
        return scripts

    def seat(self, parties: Sequence[str], mediator: str | None = None, stand_ins: Sequence[StandIn] = ()) -> None:
        """Set whom our invitation lists."""
        self.stand_ins = {stand_in.jid: stand_in for stand_in in stand_ins}
        self.floor = Floor(self.session.id, self.protocol, self.agenda, Meeting(tuple(parties), {}, mediator))

    def may(self, act: str) -> bool:
        floor = self.floor
        if act in PUBLIC:
            return act in floor.allows(self.session.peer.jid) and (act != "reopen" or self.aborted)
        others = {
            "turn": floor.turn == self.bench.target,
            "relay": any(map(floor.allows, self.stand_ins)),
            "prepare": floor.agreed and not self.aborted,
        }
        return others.get(act, True)

    def invitation(self) -> Meeting:
        tokens = {jid: stand_in.identity.tokens for jid, stand_in in self.stand_ins.items()}
        if chain := self.session.peer.chain:
            tokens[chain.agent] = chain.tokens
        return Meeting(self.floor.parties, tokens, self.floor.mediator)

    def own_content(self, act: str, terms: Terms) -> Content | None:
        if act == "cfp":
            return Cfp(self.agenda, clock() + policy.LONG, meeting=self.invitation())
        if act == "relay":
            able = [stand_in for jid, stand_in in self.stand_ins.items() if self.floor.allows(jid)]
            author = able[0] if able else StandIn.named("nobody", self.bench)
            first, *_ = *self.floor.allows(author.jid), "join"
            return author.relay(self.session, self.content(first, **terms))
        head = self.floor.head
        steps = Join(head, "seller"), YourTurn(), Pass(head), Resume(head), Reopen(head)
        return next((step for step in steps if step.act == act), None)

    def content(self, act: str, **terms: object) -> Content:
        content = super().content(act, **terms)
        return replace(content, follows=self.floor.head) if isinstance(content, Public) else content

    def deal(self, salt: str) -> Deal:
        parties: dict[str, str | None] = {party: self.floor.roles.get(party) for party in self.floor.parties}
        return Deal(self.session.id, self.protocol, policy.ontology(), parties, self.agreed, self.agenda.request, salt)

    async def peek(self, what: str = "its move", extra: float = 0) -> Heard:
        """Wait for the target's next move, and leave it unread."""
        waiting: list[MeetingScript] = [self, *(other for other in self.company if other.unbidden)]
        while (other := await self.bench.watch.until(lambda: first_unread(waiting), what, extra)) is not self:
            if (await other.expect()).act == "turn":  # It never accepts, so that it brings about no agreement.
                other.move("propose" if other.may("propose") else "reject")
        return self.session.moves[self.session.read]

    async def expect(self, *acts: str, must: bool = False, extra: float = 0) -> Heard:
        self._check((await self.peek(f"its {' or '.join(acts) or 'move'}", extra)).content)
        heard = await self.session.expect(*acts, must=must)
        self._keep_up(self.bench.target, heard.content)
        if isinstance(heard.content, Prepare | Voted | Decided):
            self.transaction.heard(heard)
        return heard

    def grounds(self, content: Content) -> dict[str, Grounds]:
        floor = copy(self.floor)
        own = {"illegal-move": floor.describe, "unknown-offer": floor.describe, "other-record": floor.describe_record}
        return super().grounds(content) | own

    def follow(self, content: Content, message: str) -> None:
        self._keep_up(self.session.peer.jid, content)

    def _cosigners(self) -> list[Identity]:
        players: list[StandIn | Peer] = [*self.stand_ins.values(), *(other.session.peer for other in self.company)]
        return [player.identity for party in self.floor.parties for player in players if player.jid == party]

    def _keep_up(self, author: str, content: Content) -> None:
        if isinstance(content, Relay):
            if stand_in := self.stand_ins.get(content.sender):
                stand_in.said.append(digest(content.move))
            author, content = content.sender, relayed(content)
        if isinstance(content, Cfp) and content.meeting:
            self.agenda = content.agenda
            self.floor = Floor(self.session.id, self.protocol, content.agenda, content.meeting)
        elif isinstance(content, Decided):
            self.aborted = not content.commit
        elif isinstance(content, Public):
            self.aborted = False
            self.floor.apply(author, content)
        if offer := self.floor.offer:
            self.offer_id, self.offer, self.agreed = offer.id, offer.terms, offer.terms

    def _check(self, content: Content) -> None:
        floor, me, act = self.floor, self.session.peer.jid, content.act
        if floor.absent and self.session.side == "responder" and act in (*PUBLIC, "turn"):
            unjoined = [other for other in self.company if not other.session.sent]
            require(not unjoined, f"it sent {act} before every guest had joined", "MTG-7")
            raise Violation(f"it sent {act} before it had relayed every join", "MTG-22")
        if isinstance(content, Cfp):
            self._check_invitation(content.meeting)
        elif isinstance(content, Public):
            self._check_public(content)
        elif isinstance(content, Relay):
            fits = content.sender != me and relayed(content).act in floor.allows(content.sender)
            require(fits, "it relayed a move that has no place on this guest's record", "MTG-23", floor.describe)
        elif act == "turn":
            require(floor.turn == me, "it gave the turn to a guest that is not to speak", "MTG-11", floor.describe)
        elif act == "prepare":
            require(me != floor.mediator, "it sent a prepare to the mediator", "MTG-32")
            agreed = floor.agreed and not self.aborted
            require(agreed, "it sent a prepare, and nothing stands agreed", "MTG-32", floor.describe)

    def _check_invitation(self, meeting: Meeting | None) -> None:
        members = [*meeting.parties, *filter(None, [meeting.mediator])] if meeting else []
        sound = members[:1] == [self.bench.target] and len(set(members)) == len(members)
        require(sound, "its invitation does not list itself first, and each member once", "MTG-1")
        require(self.session.peer.jid in members, "its invitation does not list its receiver", "MTG-1")

    def _check_public(self, move: Public) -> None:
        floor, its = self.floor, f"its {move.act}"
        require(move.act in floor.allows(self.bench.target), f"the floor does not allow {its}", "MTG-9", floor.describe)
        require(move.follows == floor.head, f"{its} does not follow the record's hash", "MTG-8", floor.describe_record)
        if isinstance(move, Accept | Reject):
            require(move.offer == self.offer_id, f"{its} does not name the live offer's id", "MTG-8", floor.describe)
        if isinstance(move, Accept):
            require(move.terms == self.offer, "its accept does not have the live offer's terms", "MTG-8")
        if isinstance(move, Reopen) and self.session.peer.jid != floor.mediator:
            require(self.aborted, "it reopened the meeting without an abort", "MTG-46")


def relayed(relay: Relay) -> Content:
    with checking("its relay holds no well-formed move", "MTG-22"):
        envelope = load(Envelope, claimed(relay.move))
        return read_content(envelope.performative, envelope.content, policy.ontology())


def first_unread(scripts: Iterable[MeetingScript]) -> MeetingScript | None:
    return next((script for script in scripts if script.session.read < len(script.session.moves)), None)
