"""Alternating offers between two parties.

A turn is an offer, a rejection or an acceptance, and a round is one turn by each. The order of
checks on an offer is fixed: defer on scope, then let the strategy counter on bounds.
"""

from collections.abc import Collection
from dataclasses import replace

from fipa_negotiation.acl.content import Accept, Agenda, Counter, Defer, Propose, Reject
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Reason, Terms, spell_terms
from fipa_negotiation.preferences.history import Step
from fipa_negotiation.protocols.coordinator import Coordinator
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.party import Party, differing
from fipa_negotiation.protocols.questions import Chosen, Objection, TakeTurn, out_of_scope
from fipa_negotiation.protocols.review import Offers
from fipa_negotiation.protocols.setup import DEFAULT_ROUNDS, Setup, share_of_deadline
from fipa_negotiation.protocols.table import AGREED, LEAVE, START, Rows, Side, Table, commit_rows
from fipa_negotiation.protocols.voter import Voter

_EXTENSIONS = (
    6  # How often a review or an abort may add a round, so that deferring cannot put the deadline off for ever.
)
_PACED_ROUNDS = 100  # With no round limit, the turns are spread so that about this many fit.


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

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self.commit = Coordinator(self) if self.side == "initiator" else Voter(self)
        self._history: list[Step] = []
        self._turns = 0
        self._max_rounds, self._seconds = self.rules.rounds, self.rules.seconds
        self._started = 0.0
        self._suspended: float | None = None
        self._held: tuple[Objection, Offers] | None = None
        self._blocked: list[Terms] = []
        self._amended: Terms = {}
        self._reviewed_at = self._extensions = 0
        self._farewell = ""

    @property
    def _only(self) -> Link:
        return next(iter(self.links.values()))

    def open(self) -> None:
        if self._max_rounds is None and self._seconds is None:
            self._max_rounds = DEFAULT_ROUNDS
        self.agenda = Agenda(self.ontology.digest, self.setup.request, self.setup.role, self._max_rounds, self._seconds)
        self._start_clock(self.now)
        self._take_turn()

    def check(self, link: Link, move: Move) -> None:
        match move.content:
            case Propose(terms, expires) | Counter(terms, expires) as offer:
                agenda = self.agenda
                if link.state == START and isinstance(offer, Propose):
                    agenda = self.check_agenda(offer.agenda)
                self.check_unexpired(expires)
                self.check_offer(link, terms, agenda.request, agenda.request if self.side == "responder" else {})
            case Accept(offer, terms):
                self._check_names_offer(link, offer)
                self.check_unexpired(link.offered.expires)
                self.check_offer(link, terms, {}, self.their_request())
                if terms != link.offered.terms:
                    raise CheckError("terms-changed", "it accepts other terms than were offered")
            case Reject(offer=named):
                self._check_names_offer(link, named)
        for reason in move.content.reasons if isinstance(move.content, Counter | Reject) else ():
            if reason.term not in self.ontology.terms:
                raise CheckError("malformed", "a reason names a term that the ontology lacks")

    def receive(self, link: Link, move: Move) -> None:
        self.disarm("reply")
        match move.content:
            case Propose(terms) | Counter(terms) as offer:
                if isinstance(offer, Propose) and offer.agenda and not self._history:
                    self._adopt(offer.agenda)
                elif self._suspended is not None:
                    self._go_on()
                link.offer = move
                self._count(move, terms, offer.reasons if isinstance(offer, Counter) else ())
                self._take_turn()
            case Reject(reasons=reasons):
                link.offer = None
                self._count(move, None, reasons)
                self._take_turn()
            case Accept(_, terms):
                self._agree(link, move, terms)
            case Defer() as defer:
                self._suspend(link, link.peer)
                self.wait_on(link, defer)

    def lost(self, link: Link, reason: str) -> None:
        self._farewell = reason
        if not self.commit.busy:
            self.leave("ended", reason)

    def committed(self) -> None:
        self.disarm("reply", "deadline")
        super().committed()

    def aborted(self, objection: Objection | None, failed: list[Link]) -> None:
        link = self._only
        if objection and objection.review:
            self._held = objection, self.agreed()
        elif objection and objection.counterparties and link.agreed:
            self._blocked.append(link.agreed)
        self._history.append(Step(self.setup.me, "abort"))
        self._turns += self._turns % 2
        link.offer = link.agreed = None
        if self.leaving or self.table.final(link.state):
            self.leave(self.leaving or "aborted", self._farewell)
        elif self.aborts >= self.rules.max_aborts and not self._held:
            self.leave("too-many-aborts")
        else:
            self._start_clock(self._started)
            self._extend()
            if self.side == "initiator":
                self._take_turn()
            else:
                self._await_reply()

    def _adopt(self, agenda: Agenda) -> None:
        """The earlier of the two sides' deadlines binds."""
        self.agenda = agenda
        self._max_rounds = min((n for n in (agenda.rounds, self._max_rounds) if n), default=None)
        self._seconds = min((n for n in (agenda.seconds, self._seconds) if n), default=None)
        if self._max_rounds is None and self._seconds is None:
            self._max_rounds = DEFAULT_ROUNDS
        self._start_clock(self.now)

    def _start_clock(self, started: float) -> None:
        self._started, self._suspended = started, None
        if self._seconds is not None:
            self.wake("deadline", started + self._seconds, lambda: self.leave("deadline", "time ran out"))

    def _extend(self) -> None:
        """Both sides make room for one more offer and its answer, since most deals are struck in the last round."""
        needed = (self._turns + 1) // 2 + 1
        if self._max_rounds is not None and self._max_rounds < needed and self._extensions < _EXTENSIONS:
            self._max_rounds, self._extensions = needed, self._extensions + 1

    def _go_on(self) -> None:
        assert self._suspended is not None
        self.reopen()
        self._start_clock(self._started + self.now - self._suspended)
        self._extend()

    def _await_reply(self) -> None:
        silence = f"{self._only.peer} was silent for {self.rules.reply_timeout:g} s"
        self.wake("reply", self.now + self.rules.reply_timeout, lambda: self.leave("timeout", silence))

    def _count(self, move: Move, terms: Terms | None, reasons: tuple[Reason, ...] = ()) -> None:
        self._history.append(Step(move.sender, move.content.act, terms, reasons))
        self._turns += 1
        self.rounds = (self._turns + 1) // 2

    def _check_names_offer(self, link: Link, offer: str | None) -> None:
        if link.offer is None or offer != link.offer.id:
            raise CheckError("unknown-offer", "it does not name the live offer", "Name the hash of the last offer.")

    def _pause(self) -> float:
        assert self._seconds is not None
        return min(self._seconds / (2 * _PACED_ROUNDS), self.rules.reply_timeout / 4)

    def _take_turn(self) -> None:
        link = self._only
        offer = link.offered.terms if link.offer else None
        if offer and (beyond := self.limits.out_of_scope(offer, self.own_request())):
            self._to_review(out_of_scope(beyond), beyond)
        elif self._held:
            held, self._held = self._held, None
            self._defer(*held)
        elif self._max_rounds is not None and self._turns >= 2 * self._max_rounds:
            if not self._escalate():
                self.leave("deadline", f"no agreement by round {self._max_rounds}")
        elif self._max_rounds is None and self._turns:
            self.wake("pace", self.now + self._pause(), self._ask)
        else:
            self._ask()

    def _ask(self) -> None:
        link, round_ = self._only, self._turns // 2
        if self._max_rounds is not None:
            time = share_of_deadline(round_, self._max_rounds)
            last = self._turns == 2 * self._max_rounds - 1
        else:
            # Reach the last concession while there is still time to accept it.
            assert self._seconds is not None
            time, last = min((self.now - self._started) / (0.95 * self._seconds), 1.0), False
        question = TakeTurn(
            limits=self.limits,
            request=self.agenda.request,
            initiator=self.side == "initiator",
            their_limits=link.limits,
            offer=link.offered.terms if link.offer else None,
            history=self._history,
            round=round_,
            time=time,
            last=last,
            parties=(self.setup.me, link.peer) if self.side == "initiator" else (link.peer, self.setup.me),
            blocked=link.offer is not None and link.offered.terms in self._blocked,
        )
        self.ask(question, lambda chosen: self._play(link, chosen, last))

    def _play(self, link: Link, chosen: Chosen, last: bool) -> None:
        if self.leaving:
            return
        terms = link.offered.terms if chosen.act == "accept" and link.offer else chosen.terms
        if self._amended and terms:
            terms = self.ontology.with_defaults({**terms, **self._amended})
            chosen, self._amended = replace(chosen, terms=terms), {}
        if fault := self._fault(link, chosen):
            self.leave("failed", self.blame_strategy(*fault))
        elif chosen.act == "withdraw":
            self.leave("no-agreement")
        elif chosen.act == "accept" and terms and terms not in self._blocked:
            self.vet({link: terms}, lambda objection: self._accept(link, objection, last))
        else:
            self._counter(link, chosen, last or terms in self._blocked)

    def _accept(self, link: Link, objection: Objection | None, last: bool) -> None:
        assert link.offer is not None
        terms = link.offered.terms
        if objection and objection.review:
            self._to_review(objection)
        elif objection:
            self._blocked.append(terms)
            self._ask()
        elif link.offered.expires > self.now:
            self._agree(link, self.send(link, Accept(link.offer.id, terms)), terms)
        else:  # An offer that expired while we thought is not accepted, but offered back.
            self._counter(link, Chosen("offer", terms), last)

    def _counter(self, link: Link, chosen: Chosen, decline: bool) -> None:
        if self._escalate():
            return
        if link.offer and (chosen.act == "reject" or decline):
            self._count(self.send(link, Reject("declined", link.offer.id, chosen.reasons)), None, chosen.reasons)
            link.offer = None
            self._await_reply()
        elif chosen.terms is None or chosen.terms in self._blocked:
            self.leave("no-agreement", "its compliance rules block the offer that it would make")
        else:
            self._offer(link, chosen.terms, chosen.reasons)

    def _fault(self, link: Link, chosen: Chosen) -> tuple[str, str | None] | None:
        if chosen.act == "fail":
            return "failed", chosen.rationale
        if chosen.act in ("accept", "reject") and link.offer is None:
            return f"chose to {chosen.act} with no offer on the table", None
        if terms := link.offered.terms if chosen.act == "accept" else chosen.terms:
            beyond = self.limits.exceeded(terms, self.own_request())
            if wrong := beyond or differing(terms, self.agenda.request):
                what = "its authority" if beyond else "the request"
                return f"went beyond {what}", f"{chosen.act} of {spell_terms({n: terms[n] for n in wrong})}"
        return None

    def _offer(self, link: Link, terms: Terms, reasons: tuple[Reason, ...]) -> None:
        expires = self.now + self.rules.offer_ttl
        if link.offer:
            link.offer = self.send(link, Counter(terms, expires, reasons))
        else:
            link.offer = self.send(link, Propose(terms, expires, self.agenda if link.state == START else None))
        self._count(link.offer, terms, reasons)
        self._await_reply()

    def _agree(self, link: Link, move: Move, terms: Terms) -> None:
        link.agreed = terms
        self._count(move, None)
        self.disarm("deadline")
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
            terms = self.ontology.with_defaults({**offers.get(link.peer, {}), **amended})
            # Terms that we wanted, and that only our own side held up, are offered as they were.
            if objection.code in ("out-of-scope", "no-progress") or self.limits.exceeded(terms, self.own_request()):
                self._amended = amended
                self._ask()
            else:
                self._offer(link, terms, ())

        self.defer(link, about)
        self._suspend(link, self.setup.me)
        self.park(objection, offers, resume, fixed=self.agenda.request)

    def _suspend(self, link: Link, sender: str) -> None:
        link.offer, self._suspended = None, self.now
        self._history.append(Step(sender, "defer"))
        self.disarm("deadline")
