"""What the parties of every protocol share.

A party is a function of its events and their times. It checks a received move completely before it
changes anything, so `handle` either raises `CheckError` and leaves the party as it was, or returns
effects. The driver must carry those out in order.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from typing import Any, ClassVar, Literal

from fipa_negotiation.acl.content import Content, Defer, NotUnderstood, Withdraw
from fipa_negotiation.acl.parts import Agenda, Role
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.certificate import Certificate
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.link import Commit, Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.questions import Checked, Objection, Question, Settle, Settled, Vet
from fipa_negotiation.protocols.review import Offers, Review, Wait, review_note
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.table import ENDED, START, Side, Table
from fipa_negotiation.protocols.vocabulary import (
    Answered,
    Ask,
    Authorise,
    Cancel,
    Effect,
    Event,
    Note,
    Outcome,
    Overridden,
    Report,
    Resume,
    Start,
    Timer,
    WorkReport,
)
from fipa_negotiation.wire import Json

_OTHER_ROLE: dict[Role | None, Role | None] = {"buyer": "seller", "seller": "buyer", None: None}
# Taken blind, one would answer an offer that its sender has not seen, or have the votes sign a cut history.
_ANSWERS_TO_ALL = ("propose", "counter", "accept", "prepare")


class Party(ABC):
    # Python reads an object's attributes more slowly once its __dict__ has thirty, as a subclass's would.
    __slots__ = (
        *("setup", "ontology", "notary", "rules", "side", "their_side", "limits", "agenda", "links", "commit"),
        *("certificates", "deals", "partings", "review", "work", "result", "leaving", "rounds", "aborts"),
        *("abort_cause", "blocked", "now", "questions", "_asked", "_timers", "_effects"),
    )
    table: ClassVar[Table]
    abort_by_another: ClassVar[str] = "the initiator called it off"
    commit: Commit
    allocation: Json | None = None
    """What the solver found, for the initiator of a combinatorial auction."""

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        self.setup, self.ontology, self.notary, self.rules = setup, ontology, notary, setup.rules
        self.side: Side = "initiator" if setup.counterparties else "responder"
        self.their_side: Side = "responder" if setup.counterparties else "initiator"
        self.limits = Limits.of(ontology, setup.scope, setup.bounds)
        self.agenda = Agenda("", setup.request, setup.role)
        self.links: dict[str, Link] = {}
        self.certificates: list[Certificate] = []
        self.deals: dict[str, Deal] = {}
        """By hash. Each has its certificate, unless the principal committed it by an override."""
        self.partings: dict[str, tuple[Literal["us", "them"], str]] = {}
        """Who first broke off with each counterparty, and the code that they gave."""
        self.review = Review()
        self.work: dict[str, WorkReport] = {}
        self.result: Report | None = None
        self.leaving: str | None = None
        self.rounds = self.aborts = 0
        self.abort_cause = ""
        self.blocked: list[Terms] = []
        """In a bargain, the terms that its compliance rules have refused."""
        self.now = 0.0
        self.questions: dict[int, tuple[Question, Callable[[Any], None]]] = {}
        self._asked = 0
        self._timers: dict[str, tuple[float, Callable[[], None]]] = {}
        self._effects: list[Effect] = []

    @property
    def over(self) -> bool:
        """No move can follow, and nothing is left to settle."""
        if self.result is None or self.commit.busy or self.review.wait:
            return False
        return all(link.state == START or self.table.final(link.state) for link in self.links.values())

    @property
    def wake_at(self) -> float | None:
        return min([at for at, _ in self._timers.values()]) if self._timers else None

    def due(self, timer: str) -> float | None:
        return self._timers[timer][0] if timer in self._timers else None

    def handle(self, event: Event, now: float) -> list[Effect]:
        self.now, self._effects = now, []
        if type(event) is Move:
            self.take(event)
        elif type(event) is Answered:
            self.questions.pop(event.number)[1](event.answer)
        else:
            self._handle_local(event)
        return self._effects

    def _handle_local(self, event: Event) -> None:
        match event:
            case Timer():
                while (due := self.wake_at) is not None and due <= self.now:
                    name, then = next((name, then) for name, (at, then) in self._timers.items() if at == due)
                    self.disarm(name)
                    then()
            case Start(present, absent):
                self.links = {peer: self._link(peer, token) for peer, token in present.items()}
                for peer, cause in absent.items():
                    self.note_exception("absent", f"{peer} {cause}")
                    self.partings[peer] = "them", "absent"
                if present:
                    self.open()
                else:
                    self.end_without_deal("; ".join(f"{peer} {cause}" for peer, cause in absent.items()))
            case Cancel(reason):
                self.leave(reason)
            case WorkReport():
                self.report_work(event)
            case Authorise(chain, bounds):
                self.limits = Limits.of(self.ontology, chain.links[-1].terms, bounds)
                self.notary.add(chain)
            case Resume(amended):
                self.review.lift(wait := self.review.check_resume(amended), amended)
                self.reopen()
                wait.resume(amended)
            case Overridden():
                self.commit.override(event)

    def open(self) -> None:
        """Make the initiator's first move."""
        raise NotImplementedError

    @abstractmethod
    def check(self, link: Link, move: Move) -> None:
        """Raise if a move that the table allows is wrong all the same. Change nothing."""

    @abstractmethod
    def receive(self, link: Link, move: Move) -> None: ...

    @abstractmethod
    def lost(self, link: Link, reason: str) -> None:
        """The counterparty withdrew, or could not follow us."""

    def committed(self) -> None:
        self.report("committed", "every party voted yes")

    @abstractmethod
    def aborted(self, objection: Objection | None, failed: list[Link]) -> None:
        """A commit was rolled back everywhere. `objection` is our own, and `failed` did not vote yes."""

    def report_work(self, report: WorkReport) -> None:
        raise CheckError("illegal-move", "only the winner of a contract net reports work")

    def send(self, link: Link, content: Content) -> Move:
        try:
            link.state = self.table.advance(link.state, self.side, content.act)
        except CheckError as error:
            raise RuntimeError(f"our own move is illegal: {error}") from None
        if link.state == ENDED:
            self._part(link, "us", content)
        move = Move(self.setup.me, link.peer, content)
        self._effects.append(move)
        return move

    def emit(self, effect: Effect) -> None:
        self._effects.append(effect)

    def ask(self, question: Question, then: Callable[[Any], None]) -> None:
        self._asked = number = self._asked + 1
        self.questions[number] = question, then
        self._effects.append(Ask(number, question))

    def wake(self, name: str, at: float, then: Callable[[], None]) -> None:
        self._timers[name] = at, then

    def disarm(self, *names: str) -> None:
        for name in names:
            self._timers.pop(name, None)

    def report(self, outcome: Outcome, reason: str) -> None:
        if self.result is None or self.result.outcome not in ("committed", outcome):
            self.result = Report(outcome, reason)
            self._effects.append(self.result)

    def park(
        self, objection: Objection, offers: Offers, resume: Callable[[Terms], None], fixed: Collection[str] = ()
    ) -> None:
        """Wait for a reviewer. The caller has raised the item, and told whoever must wait with us."""
        self.review.wait = Wait(objection, offers, resume, fixed)
        self.wait_until(self.now + self.rules.defer_for, f"{self.setup.me} needs approval: {objection.cause}")

    def wait_until(self, until: float, reason: str) -> None:
        self.disarm("reply")
        self.wake("deferred", until, lambda: self.leave("timeout", "the review did not end in time"))
        self.report("deferred", reason)

    def wait_on(self, link: Link, defer: Defer) -> None:
        until = min(defer.until, self.now + self.rules.max_wait)
        self.wait_until(until, f"{link.peer} has sent {', '.join(defer.about) or 'it'} to review")

    def reopen(self) -> None:
        """A review is over, on either side."""
        self.disarm("deferred")
        if self.result and self.result.outcome == "deferred":
            self.result = None

    def vet(self, offers: Mapping[Link, Terms], then: Callable[[Objection | None], None]) -> None:
        """Ask our own side before we bid or accept.

        A responder leaves its budget to the vote: aborts are limited, and a free answer would let
        the other side search for what is left.
        """

        def vetted(checked: Checked) -> None:
            if not self.leaving:
                then(checked.objection)

        if self.setup.vetted:
            deals = [self.make_deal(link, "0" * 32, terms) for link, terms in offers.items()]
            self.ask(Vet(deals, self.side == "initiator", self.review.waived_among(deals)), vetted)
        else:
            then(None)

    def end_without_deal(self, reason: str) -> None:
        if self.aborts:
            self.report("aborted", f"a commit was aborted ({self.abort_cause}), and then {reason}")
        else:
            self.report("no-deal", reason)

    def note_exception(self, code: str, cause: str, detail: str | None = None) -> None:
        self.emit(Note("exception", {"code": code, "cause": cause}, {"detail": detail} if detail else None))

    def blame_strategy(self, cause: str, detail: str | None = None) -> str:
        """Name the strategy. What it said or offered stays private, since it may give away a bound."""
        self.note_exception("strategy-failed", cause := f"strategy {self.setup.strategy} {cause}", detail)
        return cause

    def note_review(self, objection: Objection, offers: Offers, transaction: str | None = None) -> None:
        self.emit(review_note(objection, offers, transaction))

    def agreed(self) -> Offers:
        return {peer: link.agreed for peer, link in self.links.items() if link.agreed}

    def note_abort(self, objection: Objection | None, failed: list[Link]) -> None:
        self.aborts += 1
        voters = [self.setup.me] * bool(objection) + [link.peer for link in dict.fromkeys(failed)]
        self.abort_cause = f"no yes vote from {', '.join(voters)}" if voters else self.abort_by_another
        if objection and objection.review:
            self.note_review(objection, self.agreed())
        detail = f"[{objection.code}] {objection.cause}" if objection else None
        self.note_exception("aborted", f"a commit was aborted: {self.abort_cause}", detail)

    def settle(self, settle: Settle, then: Callable[[Settled], None]) -> None:
        """Run phase two on our own side. It is never given up, but the outcome does not wait for it long."""

        def overdue() -> None:
            cause = "the decision stands, but one of our own systems has not confirmed it"
            self.note_review(Objection("unconfirmed", cause), self.agreed(), settle.transaction)
            if not settle.commit:
                self.leaving = self.leaving or "aborted"  # Once reported, no later deal may belie it.
            self.report("committed" if settle.commit else "aborted", cause)

        def settled(answer: Settled) -> None:
            self.disarm("settle")
            then(answer)

        self.wake("settle", self.now + self.rules.reply_timeout, overdue)
        self.ask(settle, settled)

    def keep(self, certificate: Certificate) -> None:
        self.certificates.append(certificate)
        self.deals[certificate.deal.hash] = certificate.deal
        self.emit(Note("certificate", certificate.describe()))

    def defer(self, link: Link, about: Collection[str] = ()) -> None:
        self.send(link, Defer(self.now + self.rules.defer_for, tuple(about)))

    def withdraw(self, link: Link, reason: str) -> None:
        if self.table.allows(link.state, self.side, "withdraw"):
            self.send(link, Withdraw(reason))

    def leave(self, reason: str, explanation: str = "") -> None:
        """Withdraw from everyone. A commit under way is settled first, and may still end in a deal."""
        self.leaving, self.review.wait = self.leaving or reason, None
        if self.commit.busy:
            self.commit.interrupt(None)
        if not self.commit.busy:
            self.disarm(*self._timers)
            for link in self.links.values():
                self.withdraw(link, reason)
            self.end_without_deal(explanation or f"{self.setup.me} withdrew: {reason}")

    def own_request(self) -> Terms:
        return self.agenda.request if self.side == "initiator" else {}

    def their_request(self) -> Terms:
        return {} if self.side == "initiator" else self.agenda.request

    def make_deal(self, link: Link, salt: str, terms: Terms | None = None) -> Deal:
        terms = terms or link.agreed
        assert terms is not None
        first, second = (self.setup.me, link.peer) if self.side == "initiator" else (link.peer, self.setup.me)
        parties = {first: self.agenda.role, second: _OTHER_ROLE[self.agenda.role]}
        setup = self.setup
        return Deal(setup.conversation, setup.protocol, self.ontology, parties, terms, self.agenda.request, salt)

    def check_agenda(self, agenda: Agenda | None) -> Agenda:
        if agenda is None:
            raise CheckError("malformed", "the opening message has no agenda")
        if agenda.role is not None and agenda.role == self.setup.role:
            raise CheckError("wrong-role", f"both parties are {agenda.role}s")
        return agenda

    def check_unexpired(self, expires: float) -> None:
        if expires <= self.now:
            raise CheckError("expired", "it has expired", "Allow more time, and check both clocks.")

    def check_offer(self, link: Link, terms: Terms, fixed: Terms, their_request: Terms) -> None:
        for name in self.ontology.terms:
            if name not in terms:
                missing = ", ".join(self.ontology.missing(terms))
                raise CheckError("incomplete-offer", f"the offer lacks {missing}", "Give every term.")
        if fixed and (changed := differing(terms, fixed)):
            raise CheckError("request-changed", f"the offer changes {', '.join(changed)}, which the request fixes")
        if link.limits.limited and (beyond := link.limits.exceeded(terms, their_request)):
            raise CheckError("beyond-authority", f"the sender's token does not allow this {', '.join(beyond)}")

    def _link(self, peer: str, token: Chain | None) -> Link:
        return Link(peer, token, token.public_limits(self.ontology) if token else Limits(self.ontology, None, {}))

    def take(self, move: Move) -> None:
        """Check a move by the table and the protocol, and only then `receive` it."""
        content = move.content
        if (link := self.links.get(move.sender)) is None:
            if self.links or self.side == "initiator":
                raise CheckError("not-invited", f"{move.sender} is not a party to this conversation")
            link = self._link(move.sender, move.token)
        if type(content) is NotUnderstood:
            self._not_understood(link, content)
            return
        in_commit = content.performative in ("commit", "status")
        if in_commit and self.commit.intercepts(link, move):
            return
        if move.crossed and self._is_stale(link, move):
            raise CheckError("stale", f"this {content.act} crossed a later move of ours")
        target = self.table.advance(link.state, self.their_side, content.act)
        token, limits = link.token, link.limits
        try:
            if move.token and move.token is not token:  # It has renewed its token.
                link.token, link.limits = move.token, move.token.public_limits(self.ontology)
            if in_commit:
                self.commit.check(link, move)
            else:
                self.check(link, move)
        except CheckError:
            link.token, link.limits = token, limits
            raise
        link.state, self.links[link.peer] = target, link
        if target == ENDED:
            self._part(link, "them", content)
        if type(content) is Withdraw:
            self.lose(link, f"{link.peer} withdrew: {content.reason}")
        elif in_commit:
            self.commit.receive(link, move)
        else:
            self.receive(link, move)

    def _is_stale(self, link: Link, crossed: Move) -> bool:
        act = crossed.content.act
        return not self.table.allows(link.state, self.their_side, act) or (crossed.blind and act in _ANSWERS_TO_ALL)

    def _part(self, link: Link, by: Literal["us", "them"], content: Content) -> None:
        self.partings.setdefault(link.peer, (by, getattr(content, "reason", "aborted")))

    def _not_understood(self, link: Link, refusal: NotUnderstood) -> None:
        """They refused a move that we count as made. The two states differ, so the link cannot go on."""
        if self.table.final(link.state):
            return
        reason = f"{link.peer} refused our move: [{refusal.code}] {refusal.cause}"
        self.note_exception("not-understood", reason)
        self.partings.setdefault(link.peer, ("them", refusal.code))
        self.withdraw(link, "not-understood")
        self.lose(link, reason)

    def lose(self, link: Link, reason: str) -> None:
        """Tell the protocol that a link is `lost`, and the commit too."""
        self.lost(link, reason)
        if self.commit.busy:
            self.commit.interrupt(link)


def differing(terms: Terms, fixed: Mapping[str, object]) -> list[str]:
    return [name for name, value in fixed.items() if terms.get(name) != value]
