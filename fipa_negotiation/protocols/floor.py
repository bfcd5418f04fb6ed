"""The public record of a meeting: who speaks next, what is on the table, and who has accepted it.

Every member keeps a floor of its own and feeds it the same moves, so nobody takes the chair's word
for a turn or for an agreement. Each move names the hash of the record that it follows.
"""

from dataclasses import dataclass

from fipa_negotiation.acl.content import Accept, Counter, Defer, Join, Pass, Propose, Reject, Reopen, Resume
from fipa_negotiation.acl.parts import Meeting, Role
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.history import Step
from fipa_negotiation.protocols.deadline import RoundLimit

Public = Propose | Counter | Accept | Reject | Pass | Defer | Resume | Reopen | Join
OFFERS, _ANSWERS = (Counter, Propose), (Accept, Reject)
_MOST_DEFERS = 6  # By one party in one round. A review uses up no turn, so there must be an end to them.


@dataclass(slots=True)
class Standing:
    """An offer on the table. `id` is the hash of the record that ends in it."""

    id: str
    author: str
    terms: Terms
    expires: float
    backers: int


class Floor:
    def __init__(self, meeting: Meeting, rounds: int | None, head: str, *, texts_only: bool) -> None:
        self.parties, self.mediator, self.limit, self.head = meeting.parties, meeting.mediator, RoundLimit(rounds), head
        self._texts_only = texts_only
        self.roles: dict[str, Role | None] = {}
        """Of the members who have joined."""
        self._absent = {*self.parties[1:], *filter(None, [self.mediator])}
        self.history: list[Step] = []
        self.round = 0
        self.offer: Standing | None = None
        """What the speaker answers. It is a text while `voting`."""
        self.voting = self.deferred = False
        self.agreed: Standing | None = None
        self._stacked: Standing | None = None
        """A party's offer that waits for the vote on a text."""
        self._seat = 0
        self.speaker = ""
        self._begin_round(0)

    @property
    def open(self) -> bool:
        """Whether the speaker may be given its turn."""
        return not (self._absent or self.deferred or self.agreed or self.limit.passed(self.round))

    @property
    def seated(self) -> bool:
        return not self._absent

    @property
    def may_defer(self) -> bool:
        return self._defers.count(self.speaker) < _MOST_DEFERS

    def last(self, limit: RoundLimit) -> bool:
        """Whether, by this deadline, the speaker's turn is too late for a counter that all could answer."""
        return limit.passed(self.round + 1) and (self._seat > 0 or self.voting)

    def check(self, sender: str, move: Public) -> None:
        if move.act not in (allowed := self._allowed(sender)):
            fix = f"Send one of: {', '.join(allowed)}." if allowed else "Wait for your turn."
            raise CheckError("illegal-move", f"{sender} cannot send {move.act!r} at this point of the meeting", fix)
        if move.follows != self.head:
            raise CheckError("other-record", f"the move by {sender} follows other moves than we have seen")
        if isinstance(move, _ANSWERS):
            assert self.offer is not None
            if move.offer != self.offer.id:
                raise CheckError("unknown-offer", "it does not name the live offer", "Name the record's hash at it.")
            if isinstance(move, Accept) and move.terms != self.offer.terms:
                raise CheckError("terms-changed", "it accepts other terms than were offered")

    def apply(self, sender: str, move: Public, head: str) -> None:
        """`head` is the hash of the record with this move. Joins come in any order, and leave it as it is."""
        if isinstance(move, Join):
            self._absent.remove(sender)
            self.roles[sender] = move.role
            return
        self.head = head
        if isinstance(move, OFFERS):
            reasons = move.reasons if isinstance(move, Counter) else ()
            self.history.append(Step(sender, move.act, move.terms, reasons, move.remark))
            self._table(Standing(head, sender, move.terms, move.expires, backers=sender != self.mediator))
        elif isinstance(move, Accept):
            self.history.append(Step(sender, "accept", None, (), move.remark))
            self._back()
        elif isinstance(move, Reject):
            self.history.append(Step(sender, "reject", None, move.reasons, move.remark))
            self.offer = self.offer if self.voting else None
            self._next(dead=True)
        elif isinstance(move, Pass):
            self._begin_round(self.round + 1)
        elif isinstance(move, Defer):
            self.history.append(Step(sender, "defer"))
            self.deferred = True
            self._defers.append(sender)
        else:
            self._resume(sender)

    @property
    def rounds_needed(self) -> int:
        """For everyone to answer an offer that the speaker makes now."""
        return self.round + 1 + (self._seat > 0)

    def _allowed(self, sender: str) -> tuple[str, ...]:
        if self._absent:
            return ("join",) if sender in self._absent else ()
        if self.agreed:
            return ("reopen",) if sender == self.parties[0] else ()
        if sender != self.speaker or self.limit.passed(self.round):
            return ()
        if self.deferred:
            return ("resume",)
        if sender == self.mediator:
            return "propose", "pass"
        answers = ("accept", "reject") if self.voting else ("counter", "accept", "reject")
        return (answers if self.offer else ("propose",)) + ("defer",) * self.may_defer

    def _table(self, offer: Standing) -> None:
        if offer.author == self.mediator:
            self._stacked, self.offer, self.voting, self.speaker = self.offer, offer, True, self.parties[0]
        else:
            self.offer = offer
            self._next(dead=self._seat > 0)

    def _back(self) -> None:
        assert self.offer is not None
        self.offer.backers += 1
        if self.offer.backers == len(self.parties):
            self.agreed = self.offer
        else:
            self._next(dead=False)

    def _next(self, *, dead: bool) -> None:
        """`dead` means that no party's offer can be agreed within this round, which ends the last one early."""
        self._seat += 1
        if self._seat < len(self.parties) and (self.voting or not (dead and self.limit.passed(self.round + 1))):
            self.speaker = self.parties[self._seat]
        elif self.voting or self.mediator is None:
            self._end_vote()
            self._begin_round(self.round + 1)
        else:
            self._seat, self.speaker = 0, self.mediator

    def _end_vote(self) -> None:
        if self.voting:
            self.offer, self._stacked, self.voting = self._stacked, None, False

    def _begin_round(self, number: int) -> None:
        self.round, self._seat = number, 0
        self._defers: list[str] = []
        self.speaker = self.mediator if self._texts_only and self.mediator else self.parties[0]

    def _resume(self, sender: str) -> None:
        """Every offer is retired. After a review, its party offers afresh, or the mediator does if it was a text."""
        if self.agreed:
            self.history.append(Step(sender, "abort"))
            self._begin_round(self.round + 1)
        elif self.voting and self.mediator:
            self._seat, self.speaker = 0, self.mediator
        self.offer = self._stacked = self.agreed = None
        self.voting = self.deferred = False
        self.limit.extend_to(self.rounds_needed)
