"""Alternating offers between two parties.

A turn is an offer, a rejection or an acceptance, and a round is one turn by each. The order of
checks on an offer is fixed: defer on scope, then let the strategy counter on bounds.
"""

from collections.abc import Collection
from functools import partial

from fipa_negotiation.acl.content import Accept, Counter, Defer, Propose, Reject
from fipa_negotiation.acl.parts import Agenda
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Reason, Terms
from fipa_negotiation.preferences.history import Step, new_step
from fipa_negotiation.protocols.conduct import Conduct
from fipa_negotiation.protocols.coordinator import Coordinator
from fipa_negotiation.protocols.deadline import Deadline
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.questions import Chosen, Objection, TakeTurn, out_of_scope
from fipa_negotiation.protocols.review import Offers
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.table import AGREED, LEAVE, START, Rows, Side, Table, commit_rows
from fipa_negotiation.protocols.voter import Voter

_OFFERS, _REASONED = (Counter, Propose), (Counter, Reject)


def _turns_of(me: Side, other: Side) -> Rows:
    propose, defer = {"propose": f"{other}-to-answer"}, {"defer": f"{me}-deferred"}
    answer = {"counter": f"{other}-to-answer", "accept": AGREED, "reject": f"{other}-to-propose"}
    own = {f"{me}-to-answer": answer | defer, f"{me}-to-propose": propose | defer, f"{me}-deferred": propose}
    return {(state, me): moves | LEAVE for state, moves in own.items()} | {(state, other): LEAVE for state in own}


TABLE = Table(
    "alternating-offers",
    {
        (START, "initiator"): {"propose": "responder-to-answer"},
        **_turns_of("responder", "initiator"),
        **_turns_of("initiator", "responder"),
        **commit_rows(committed="committed", aborted="initiator-to-propose"),
    },
)


class Bargainer(Party):
    table = TABLE
    _only: Link
    _parties: tuple[str, str]
    _turn: TakeTurn

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self.commit = Coordinator(self) if self.side == "initiator" else Voter(self)
        self._deadline, self._conduct = Deadline(self), Conduct(self)
        self._history: list[Step] = []
        self._turns = self._reviewed_at = 0
        self._farewell = ""

    @property
    def deadline(self) -> Deadline:
        return self._deadline

    def open(self) -> None:
        (self._only,), setup, deadline = self.links.values(), self.setup, self._deadline
        self._parties = setup.me, self._only.peer
        deadline.start()
        self.agenda = Agenda(self.ontology.digest, setup.request, setup.role, deadline.rounds, deadline.seconds)
        self._take_turn(None)

    def check(self, link: Link, move: Move) -> None:
        content = move.content
        if isinstance(content, _OFFERS):
            agenda = self.agenda
            if link.state == START and isinstance(content, Propose):
                agenda = self.check_agenda(content.agenda)
            self.check_unexpired(content.expires)
            self.check_offer(link, content.terms, agenda.request, agenda.request if self.side == "responder" else {})
        elif isinstance(content, Accept):
            link.offer_named(content.offer)
            self.check_unexpired(link.offered.expires)
            self.check_offer(link, content.terms, {}, self.their_request())
            if content.terms != link.offered.terms:
                raise CheckError("terms-changed", "it accepts other terms than were offered")
        elif isinstance(content, Reject):
            link.offer_named(content.offer)
        if isinstance(content, _REASONED):
            known = self.ontology.terms
            for reason in content.reasons:
                if reason.term not in known:
                    raise CheckError("malformed", "a reason names a term that the ontology lacks")

    def receive(self, link: Link, move: Move) -> None:
        content = move.content
        self._timers.pop("reply", None)
        if isinstance(content, _OFFERS):
            if not self._history and isinstance(content, Propose) and content.agenda:
                self._only, self._parties, self.agenda = link, (link.peer, self.setup.me), content.agenda
                self._deadline.start(content.agenda)
            elif self._deadline.suspended is not None:
                self._go_on()
            link.offer = move
            self._count(move, content.terms, content.reasons if isinstance(content, Counter) else (), content.remark)
            self._take_turn(content.terms)
        elif isinstance(content, Reject):
            link.offer = None
            self._count(move, None, content.reasons, content.remark)
            self._take_turn(None)
        elif isinstance(content, Accept):
            self._agree(link, move, content.terms, content.remark)
        elif isinstance(content, Defer):
            self._suspend(link, link.peer)
            self.wait_on(link, content)

    def lost(self, link: Link, reason: str) -> None:
        self._farewell = reason
        if not self.commit.busy:
            self.leave("ended", reason)

    def committed(self) -> None:
        self.disarm("reply", "deadline")
        super().committed()

    def aborted(self, objection: Objection | None, failed: list[Link]) -> None:
        link, may_go_on = self._only, self._conduct.aborted(objection, self.agreed())
        self._history.append(Step(self.setup.me, "abort"))
        self._turns += self._turns % 2
        link.offer = link.agreed = None
        if self.leaving or self.table.final(link.state):
            self.leave(self.leaving or "aborted", self._farewell)
        elif not may_go_on:
            self.leave("too-many-aborts")
        else:
            self._resume_clock()
            if self.side == "initiator":
                self._take_turn(None)
            else:
                self._await_reply()

    def _resume_clock(self) -> None:
        """Both sides make room for one more offer and its answer."""
        self._deadline.resume()
        self._deadline.extend_to((self._turns + 1) // 2 + 1)

    def _go_on(self) -> None:
        self.reopen()
        self._resume_clock()

    def _await_reply(self) -> None:
        self.wake("reply", self.now + self.rules.reply_timeout, self._reply_overdue)

    def _reply_overdue(self) -> None:
        self.leave("timeout", f"{self._only.peer} was silent for {self.rules.reply_timeout:g} s")

    def _count(self, move: Move, terms: Terms | None, reasons: tuple[Reason, ...], remark: str | None) -> None:
        self._history.append(new_step(Step, (move.sender, move.content.act, terms, reasons, remark)))
        self._turns = turns = self._turns + 1
        self.rounds = (turns + 1) // 2

    def _take_turn(self, offer: Terms | None) -> None:
        rounds, limits = self._deadline.rounds, self.limits
        if limits.limited and offer and (beyond := limits.out_of_scope(offer, self.own_request())):
            self._to_review(out_of_scope(beyond), beyond)
        elif held := self._conduct.take_held():
            self._defer(*held)
        elif rounds is not None and self._turns >= 2 * rounds:
            if not self._escalate():
                self.leave("deadline", f"no agreement by round {rounds}")
        elif rounds is None and self._turns:
            self.wake("pace", self.now + self._deadline.pause(2), partial(self._ask, offer))
        else:
            self._ask(offer)

    def _ask(self, offer: Terms | None) -> None:
        """`offer` is the other side's, if that is on the table."""
        deadline, round_ = self._deadline, self._turns // 2
        last = deadline.rounds is not None and self._turns == 2 * deadline.rounds - 1
        question = TakeTurn(
            self.limits,
            self.agenda.request,
            self.side == "initiator",
            self._only.limits,
            offer,
            self._history,
            round_,
            deadline.time(round_),
            last,
            self._parties,
            offer in self._conduct.blocked,
            False,
            deadline.rounds,
        )
        self._turn = question
        self.ask(question, self._play)

    def _play(self, chosen: Chosen) -> None:
        conduct, offer, last = self._conduct, self._turn.offer, self._turn.last
        if (allowed := conduct.allow(chosen, offer)) is None:
            return
        if allowed.act == "accept" and offer and offer not in conduct.blocked:
            self.vet({self._only: offer}, partial(self._accept, offer, last, allowed.remark))
        else:
            self._counter(allowed, last or allowed.act == "accept" or allowed.terms in conduct.blocked)

    def _accept(self, terms: Terms, last: bool, remark: str | None, objection: Objection | None) -> None:
        link = self._only
        assert link.offer is not None
        if objection and objection.review:
            self._to_review(objection)
        elif objection:
            self._conduct.blocked.append(terms)
            self._ask(terms)
        elif link.offered.expires > self.now:
            self._agree(link, self.send(link, Accept(link.offer.id, terms, remark=remark)), terms, remark)
        else:  # An offer that expired while we thought is not accepted, but offered back.
            self._counter(Chosen("offer", terms), last)

    def _counter(self, chosen: Chosen, decline: bool) -> None:
        link = self._only
        if self.rules.review_after_rounds is not None and self._escalate():
            return
        if link.offer and (chosen.act == "reject" or decline):
            remark = None if chosen.act == "accept" else chosen.remark
            rejection = self.send(link, Reject("declined", link.offer.id, chosen.reasons, remark=remark))
            self._count(rejection, None, chosen.reasons, remark)
            link.offer = None
            self._await_reply()
        elif chosen.terms is None or chosen.terms in self._conduct.blocked:
            self.leave("no-agreement", "its compliance rules block the offer that it would make")
        else:
            self._offer(link, chosen.terms, chosen.reasons, chosen.remark)

    def _offer(self, link: Link, terms: Terms, reasons: tuple[Reason, ...], remark: str | None = None) -> None:
        expires = self.now + self.rules.offer_ttl
        if link.offer:
            link.offer = self.send(link, Counter(terms, expires, reasons, None, remark))
        else:
            agenda = self.agenda if link.state == START else None
            if agenda and agenda.rounds is None:  # Both concede by the clock, and the other's starts with this offer.
                self._deadline.start()
            link.offer = self.send(link, Propose(terms, expires, agenda, remark=remark))
        self._count(link.offer, terms, reasons, remark)
        self._await_reply()

    def _agree(self, link: Link, move: Move, terms: Terms, remark: str | None) -> None:
        link.agreed = terms
        self._count(move, None, (), remark)
        self._deadline.hold()
        if isinstance(self.commit, Coordinator):
            self.commit.begin([link])
        else:
            self._await_reply()

    def _escalate(self) -> bool:
        """Go to review if this turn would end the last round that it may play alone."""
        limit = self.rules.review_after_rounds
        if limit is None or self._turns - self._reviewed_at + 1 < 2 * limit:
            return False
        self._to_review(
            Objection("no-progress", f"no agreement by round {self._reviewed_at // 2 + limit}", review=True)
        )
        return True

    def _to_review(self, objection: Objection, about: Collection[str] = ()) -> None:
        link = self._only
        offers: Offers = {link.peer: link.offered.terms} if link.offer else {}
        self.note_review(objection, offers)
        self._defer(objection, offers, about)

    def _defer(self, objection: Objection, offers: Offers, about: Collection[str] = ()) -> None:
        link = self._only

        def resume(amended: Terms) -> None:
            self._go_on()
            self._reviewed_at = self._turns
            if (terms := self._conduct.release(objection, offers.get(link.peer, {}), amended)) is None:
                self._ask(None)
            else:
                self._offer(link, terms, ())

        self.defer(link, about)
        self._suspend(link, self.setup.me)
        self.park(objection, offers, resume, fixed=self.agenda.request)

    def _suspend(self, link: Link, sender: str) -> None:
        link.offer = None
        self._history.append(Step(sender, "defer"))
        self._deadline.suspend()
