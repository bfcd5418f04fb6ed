"""What the chair of a meeting and its guests share.

The initiator chairs, and each guest has one link, to the chair. The chair passes every guest's move
on as it was signed, so it can neither forge nor alter one. A meeting ends when any member leaves.
"""

from abc import abstractmethod

from fipa_negotiation.acl.content import Accept, Cfp, Counter, Defer, Propose, Reject, Reopen, Resume
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import intersect
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.deadline import Deadline
from fipa_negotiation.protocols.floor import Floor, Public
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.review import Offers
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.table import AGREED, ENDED, LEAVE, START, Rows, Table, commit_rows

INVITED, SEATED = "invited", "seated"
_WITH_TERMS, _WITH_REASONS, _RESTARTS = (Propose, Counter, Accept), (Counter, Reject), (Resume, Reopen)
MAX_PARTIES = 32  # The invitation carries every member's token chain, and the decision every vote.


def _rows(offers: tuple[str, ...], guest_offers: tuple[str, ...]) -> Rows:
    chair = dict.fromkeys((*offers, "accept", "reject", "defer", "resume", "reopen", "relay"), SEATED)
    guest = dict.fromkeys((*guest_offers, "accept", "reject", "pass"), SEATED)
    commit = commit_rows(committed="committed", aborted=SEATED)
    return {
        (START, "initiator"): {"cfp": INVITED},
        (INVITED, "initiator"): LEAVE,
        (INVITED, "responder"): {"join": SEATED, "refuse": ENDED} | LEAVE,
        (SEATED, "initiator"): chair | {"turn": "speaking", "prepare": "preparing"} | LEAVE,
        (SEATED, "responder"): LEAVE,
        ("speaking", "initiator"): LEAVE,
        ("speaking", "responder"): guest | {"defer": "deferred"} | LEAVE,
        ("deferred", "initiator"): LEAVE,
        ("deferred", "responder"): {"resume": SEATED} | LEAVE,
        **{key: moves for key, moves in commit.items() if key[0] != AGREED},
    }


STACKED = Table("stacked-offers", _rows(("propose", "counter"), ("propose", "counter")))
MEDIATED = Table("mediated", _rows((), ("propose",)))


class Member(Party):
    abort_by_another = "not every party voted yes"
    floor: Floor

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self.deadline = Deadline(self)
        self.others: dict[str, Link] = {}
        """Every other member. A guest sends on the chair's link alone."""
        self.roster: dict[str, Chain] = {}
        """The chain that each guest was invited with. Only what may replace it counts as that guest's."""
        self.reviewed_at = 0
        self._shared: tuple[list[Limits], Limits] | None = None

    @abstractmethod
    def publish(self, move: Public) -> None:
        """Make a move of our own, and hear it."""

    @abstractmethod
    def proceed(self) -> None:
        """Do what the floor now asks of this member."""

    def convene(self, call: Cfp) -> None:
        assert call.meeting is not None
        head = self.notary.begin_record(self.setup.conversation, call)
        self.agenda = call.agenda
        self.floor = Floor(call.meeting, call.agenda.rounds, head, texts_only=self.table is MEDIATED)
        self.floor.roles[call.meeting.parties[0]] = call.agenda.role

    def check_public(self, author: Link, move: Public) -> None:
        self.floor.check(author.peer, move)
        if isinstance(move, _WITH_TERMS):
            request = self.agenda.request
            self.check_offer(author, move.terms, request, request if author.peer == self.floor.parties[0] else {})
        for reason in move.reasons if isinstance(move, _WITH_REASONS) else ():
            if reason.term not in self.ontology.terms:
                raise CheckError("malformed", "a reason names a term that the ontology lacks")

    def hear(self, sender: str, move: Public) -> None:
        floor, me = self.floor, self.setup.me
        self.rounds = floor.round + 1 if floor.seated else 0
        floor.apply(sender, move, self.notary.extend_record(sender, move))
        if isinstance(move, Defer):
            self.deadline.suspend()
            if sender != me:
                self.wait_on(self.others[sender], move)
            return
        if isinstance(move, _RESTARTS):
            self.reopen()
            self.deadline.resume()
            self.deadline.extend_to(floor.rounds_needed)
            if sender == me and isinstance(move, Resume):
                self.reviewed_at = floor.round
            self._agree(None)
        elif agreed := floor.agreed:
            if agreed.author == me != floor.mediator and agreed.expires <= self.now:
                self.leave("expired", "our offer had expired before the last party accepted it")
                return
            self.deadline.hold()
            self._agree(agreed.terms)
        self.proceed()

    def shared_limits(self) -> Limits:
        """What the tokens of all other parties show, as one. It is the same object until a token changes."""
        parties = [link for link in self.others.values() if link.peer != self.floor.mediator]
        limits = [link.limits for link in parties]
        if self._shared is None or self._shared[0] != limits:
            chair, request = self.floor.parties[0], self.agenda.request
            ranges = intersect(*(link.limits.ranges(request if link.peer == chair else {}) for link in parties))
            self._shared = limits, Limits(self.ontology, None, ranges)
        return self._shared[1]

    def make_deal(self, link: Link, salt: str, terms: Terms | None = None) -> Deal:
        terms, setup = terms or link.agreed, self.setup
        assert terms is not None
        parties: dict[str, str | None] = {party: self.floor.roles[party] for party in self.floor.parties}
        return Deal(setup.conversation, setup.protocol, self.ontology, parties, terms, self.agenda.request, salt)

    @property
    def first_other(self) -> Link:
        """Reviews and compliance holds file a deal under its first other party."""
        return self.others[next(party for party in self.floor.parties if party != self.setup.me)]

    def agreed(self) -> Offers:
        return {self.first_other.peer: self.floor.agreed.terms} if self.floor.agreed else {}

    def committed(self) -> None:
        self.disarm("reply", "deadline")
        super().committed()

    def await_reply(self, peer: str, seconds: float) -> None:
        self.wake("reply", self.now + seconds, lambda: self.leave("timeout", f"{peer} was silent for {seconds:g} s"))

    def _agree(self, terms: Terms | None) -> None:
        for link in self.links.values():
            if self.floor.mediator not in (link.peer, self.setup.me):
                link.agreed = terms
