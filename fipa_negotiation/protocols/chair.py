"""The initiator of a meeting: a party like any other, which also gives out turns, relays moves and coordinates."""

from typing import cast

from fipa_negotiation.acl.content import Cfp, Join, Refuse, Relay, Reopen, YourTurn
from fipa_negotiation.acl.message import MAX_BYTES
from fipa_negotiation.acl.parts import Agenda, Meeting
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.protocols.coordinator import SHARED_BYTES, Coordinator
from fipa_negotiation.protocols.floor import OFFERS, Public
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.member import INVITED, MEDIATED, STACKED, Member
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary, check_same_agent
from fipa_negotiation.protocols.questions import Objection
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.speaker import Speaker


class Chair(Member):
    commit: Coordinator

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self.commit, self._speaker = Coordinator(self, self.roster), Speaker(self)
        self._joins: list[Move] = []
        self._shown: dict[str, Chain] = {}
        """The chain that the other guests have last been shown for each."""
        self._farewell = ""

    def open(self) -> None:
        setup, deadline = self.setup, self.deadline
        if absent := [peer for peer in setup.counterparties if peer not in self.links]:
            self.end_without_deal(f"the meeting needs {', '.join(absent)}, who did not answer or cannot take part")
            return
        self.others = self.links
        self.roster |= {peer: link.token for peer, link in self.links.items() if link.token}
        self._shown = dict(self.roster)
        if cause := self._unfit():
            self.end_without_deal(cause)
            return
        parties = (setup.me, *(peer for peer in self.links if peer != setup.mediator))
        meeting = Meeting(parties, {peer: chain.tokens for peer, chain in self.roster.items()}, setup.mediator)
        deadline.start()
        agenda = Agenda(self.ontology.digest, setup.request, setup.role, deadline.rounds, deadline.seconds)
        self.convene(call := Cfp(agenda, self.now + self.rules.reply_timeout, meeting=meeting))
        for link in self.links.values():
            self.send(link, call)
        self.wake("reply", call.expires, self._joins_overdue)

    def check(self, link: Link, move: Move) -> None:
        if not isinstance(content := move.content, Public):
            return
        if len(move.jws) > MAX_BYTES // 3:
            raise CheckError("malformed", "the move is too large to be relayed")
        if move.token is not self._shown.get(link.peer):
            self._check_token(link)
        if isinstance(content, OFFERS):
            self.check_unexpired(content.expires)
        self.check_public(link, content)

    def receive(self, link: Link, move: Move) -> None:
        if isinstance(content := move.content, Refuse):
            self.leave("member-left", f"{link.peer} refused to join: {content.reason}")
            return
        if not isinstance(content, Join):
            self.disarm("reply")
            self._relay(move)
        else:
            # Nothing is relayed to a guest before its own join, which would cross it.
            self._joins.append(move)
            for join in self._joins if len(self._joins) == len(self.links) else ():
                self._relay(join)
        self.hear(link.peer, cast(Public, content))

    def publish(self, move: Public) -> None:
        for link in self.links.values():
            self.send(link, move)
        self.hear(self.setup.me, move)

    def proceed(self) -> None:
        floor = self.floor
        if not floor.seated:
            return
        self.disarm("reply")
        if floor.agreed and (cause := self._unfit()):
            self.leave("member-left", cause)
        elif floor.agreed:
            self.commit.begin([self.links[party] for party in floor.parties[1:]])
        elif not floor.open:
            self.leave("deadline", f"no agreement by round {floor.limit.rounds}")
        elif self.deadline.rounds is None and floor.history:
            turns = len(floor.parties) + (floor.mediator is not None)
            self.wake("pace", self.now + self.deadline.pause(turns), self._give_turn)
        else:
            self._give_turn()

    def lost(self, link: Link, reason: str) -> None:
        """A commit under way goes on without the mediator."""
        self._farewell = self._farewell or reason
        if not self.commit.busy:
            self.leave("member-left", reason)

    def committed(self) -> None:
        if self.setup.mediator:
            self.withdraw(self.links[self.setup.mediator], "agreed")
        super().committed()

    def aborted(self, objection: Objection | None, failed: list[Link]) -> None:
        may_go_on = self._speaker.conduct.aborted(objection, self.agreed())
        if self.leaving or any(self.table.final(link.state) for link in self.links.values()):
            self.leave(self.leaving or "aborted", self._farewell)
        elif may_go_on:
            self.publish(Reopen(self.floor.head))
        else:
            self.leave("too-many-aborts")

    def _check_token(self, link: Link) -> None:
        """Raise for a chain that the other guests would refuse, or that leaves theirs no room in a message."""
        check_same_agent(link.peer, link.token, self.roster)
        if link.token and sum(map(len, link.token.tokens)) > (most := SHARED_BYTES // len(self.links)):
            cause = f"the token of {link.peer} is too long for a meeting of this size, which allows {most:,} bytes"
            raise CheckError("bad-token", cause, "Give it a shorter chain, or invite fewer.")

    def _unfit(self) -> str | None:
        try:
            for link in self.links.values():
                self._check_token(link)
        except CheckError as error:
            return error.cause
        return None

    def _give_turn(self) -> None:
        if (speaker := self.floor.speaker) == self.setup.me:
            self._speaker.take_turn()
        else:
            self.send(self.links[speaker], YourTurn())
            self.await_reply(speaker, self.rules.reply_timeout)

    def _relay(self, move: Move) -> None:
        tokens = None
        if move.token and move.token.id != self._shown[move.sender].id:
            self._shown[move.sender], tokens = move.token, move.token.tokens
        relay = Relay(move.sender, move.jws, tokens)
        for link in self.links.values():
            if link.peer != move.sender:
                self.send(link, relay)

    def _joins_overdue(self) -> None:
        silent = ", ".join(peer for peer, link in self.links.items() if link.state == INVITED)
        self.leave("timeout", f"{silent} did not join within {self.rules.reply_timeout:g} s")


class StackedChair(Chair):
    table = STACKED


class MediatedChair(Chair):
    table = MEDIATED
