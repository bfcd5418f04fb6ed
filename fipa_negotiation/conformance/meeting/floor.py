"""The record and the floor as docs/spec/meetings.md gives them.

It shares no code with the runtime's floor, so that a fault in either shows as a difference between the two.
Every attribute is immutable, so a shallow copy is a fork.
"""

import json
from typing import NamedTuple

from fipa_negotiation.acl.content import Accept, Content, Counter, Join, Propose, Reject
from fipa_negotiation.acl.parts import Agenda, Meeting, Role
from fipa_negotiation.conformance import preimages
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.wire import Json, digest, dump

PUBLIC = ("join", "propose", "counter", "accept", "reject", "pass", "defer", "resume", "reopen")
UNPROMPTED = ("join", "resume", "reopen")  # These need no turn.
MOST_DEFERS = _MOST_EXTENSIONS = 6


class Offer(NamedTuple):
    id: str
    terms: Terms
    expires: float
    backers: int


class Floor:
    def __init__(self, conversation: str, protocol: str, agenda: Agenda, meeting: Meeting) -> None:
        self.parties, self.mediator, self.chair = meeting.parties, meeting.mediator, meeting.parties[0]
        self.guests = (*self.parties[1:], *filter(None, [self.mediator]))
        self._opener = self.mediator if protocol == "mediated" and self.mediator else self.chair
        fixed = {key: dump(agenda).get(key) for key in ("ontology", "request", "role", "rounds", "seconds")}
        members = {"parties": list(self.parties), "mediator": self.mediator}
        self._record({"conversation": conversation} | members | fixed)
        self.roles: dict[str, Role | None] = {self.chair: agenda.role}
        self.limit, self._extensions = agenda.rounds, 0
        self.offer: Offer | None = None
        self._stacked: Offer | None = None
        self.voting = self.deferred = self.agreed = False
        self._defers: tuple[str, ...] = ()
        self._begin_round(0)

    @property
    def absent(self) -> list[str]:
        return [guest for guest in self.guests if guest not in self.roles]

    @property
    def out_of_rounds(self) -> bool:
        return self.limit is not None and self.round >= self.limit

    @property
    def turn(self) -> str | None:
        """Whose turn is due."""
        return None if self.absent or self.agreed or self.out_of_rounds or self.deferred else self.speaker

    def allows(self, author: str) -> tuple[str, ...]:
        if self.absent:
            return ("join",) * (author in self.absent)
        if self.agreed:
            return ("reopen",) * (author == self.chair)
        if self.out_of_rounds or author != self.speaker:
            return ()
        if self.deferred:
            return ("resume",)
        if author == self.mediator:
            return "propose", "pass"
        defer = ("defer",) * (self._defers.count(author) < MOST_DEFERS)
        if self.offer is None:
            return "propose", *defer
        return *("counter",) * (not self.voting), "accept", "reject", *defer

    def apply(self, author: str, move: Content) -> None:
        if isinstance(move, Join):
            self.roles = self.roles | {author: move.role}
            return
        hashed = {key: dump(move).get(key) or None for key in ("follows", "terms", "reasons", "expires", "until")}
        self._record({"sender": author, "act": move.act} | hashed)
        if isinstance(move, Propose | Counter):
            self._table(author, move)
        elif isinstance(move, Accept):
            self._back()
        elif isinstance(move, Reject):
            self.offer = self.offer if self.voting else None
            self._move_on(dead=True)
        elif move.act == "pass":
            self._begin_round(self.round + 1)
        elif move.act == "defer":
            self.deferred, self._defers = True, (*self._defers, author)
        else:
            self._restart(move.act)

    def describe_record(self) -> str:
        return preimages.told("the record (MTG-8)", self._preimage)

    def describe(self) -> str:
        """Its variables, under the names that the specification gives them."""
        offers = {"offer": self.offer, "stacked": self._stacked}
        state: Json = {"round": self.round, "limit": self.limit, "seat": self._seat, "speaker": self.speaker}
        state |= {name: offer and {"id": offer.id, "backers": offer.backers} for name, offer in offers.items()}
        state |= {"voting": self.voting, "deferred": self.deferred, "agreed": self.agreed, "absent": self.absent}
        defers = {party: self._defers.count(party) for party in self._defers}
        state |= {"defers": defers, "extensions": self._extensions}
        return f"the kit's floor is {json.dumps(state)}"

    def _record(self, entry: Json) -> None:
        self._preimage = preimages.canonical(entry)
        self.head = digest(self._preimage)

    def _table(self, author: str, move: Propose | Counter) -> None:
        offer = Offer(self.head, move.terms, move.expires, backers=int(author != self.mediator))
        if author == self.mediator:
            self._stacked, self.offer, self.voting, self.speaker = self.offer, offer, True, self.chair
        else:
            self.offer = offer
            self._move_on(dead=self._seat > 0)

    def _back(self) -> None:
        assert self.offer is not None
        self.offer = self.offer._replace(backers=self.offer.backers + 1)
        self.agreed = self.offer.backers == len(self.parties)
        if not self.agreed:
            self._move_on(dead=False)

    def _begin_round(self, number: int) -> None:
        self.round, self._seat, self.speaker = number, 0, self._opener
        self._defers = ()

    def _move_on(self, *, dead: bool) -> None:
        self._seat += 1
        last = self.limit is not None and self.round + 1 >= self.limit
        if self._seat < len(self.parties) and (self.voting or not (dead and last)):
            self.speaker = self.parties[self._seat]
        elif self.voting:
            self.offer, self._stacked, self.voting = self._stacked, None, False
            self._begin_round(self.round + 1)
        elif self.mediator:
            self._seat, self.speaker = 0, self.mediator
        else:
            self._begin_round(self.round + 1)

    def _restart(self, act: str) -> None:
        if act == "reopen":
            self._begin_round(self.round + 1)
        elif self.voting and self.mediator:
            self._seat, self.speaker = 0, self.mediator
        self.offer = self._stacked = None
        self.voting = self.deferred = self.agreed = False
        needed = self.round + 1 + (self._seat > 0)
        if self.limit is not None and self.limit < needed and self._extensions < _MOST_EXTENSIONS:
            self.limit, self._extensions = needed, self._extensions + 1
