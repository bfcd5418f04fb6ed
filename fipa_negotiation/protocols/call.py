"""What the protocols that open with a call for proposals share, on each side."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from fipa_negotiation.acl.content import Cfp, Refuse
from fipa_negotiation.acl.parts import Agenda, Bidder
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Terms, spell_terms
from fipa_negotiation.protocols.coordinator import Coordinator
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.party import Party, differing
from fipa_negotiation.protocols.questions import CheckBudget, Checked, Chosen, MakeBid, Objection, out_of_scope
from fipa_negotiation.protocols.screening import Screener
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.table import ENDED, LEAVE, START, Rows
from fipa_negotiation.protocols.vocabulary import Note
from fipa_negotiation.protocols.voter import Voter
from fipa_negotiation.signing.keys import PublicKey

DEFAULT_SECONDS = 30
CALLED, BUYER_DEFERRED, BIDDER_DEFERRED = "called", "initiator-deferred", "responder-deferred"


def call_rows(answers: dict[str, str], resumption: dict[str, str]) -> Rows:
    answers = answers | {"refuse": ENDED, "defer": BIDDER_DEFERRED} | LEAVE
    return {
        (START, "initiator"): {"cfp": CALLED},
        (CALLED, "initiator"): LEAVE,
        (CALLED, "responder"): answers,
        (BIDDER_DEFERRED, "initiator"): LEAVE,
        (BIDDER_DEFERRED, "responder"): answers,
        (BUYER_DEFERRED, "initiator"): resumption | LEAVE,
        (BUYER_DEFERRED, "responder"): LEAVE,
    }


def listed_bidders(links: Iterable[Link]) -> tuple[Bidder, ...]:
    """As a call lists them. Under a driver that signs nothing, each has a key of zeros."""
    return tuple(Bidder(link.peer, link.token.key if link.token else PublicKey(bytes(32))) for link in links)


class Caller(Screener):
    """The initiator. It never sends a call whose reserve it could not honour."""

    commit: Coordinator
    public_reserve = False
    """Then the reserve is a promise to deal at that price."""

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self.commit = Coordinator(self)
        self.call: Cfp | None = None
        self.closed = False
        self.answered: set[str] = set()

    @abstractmethod
    def close(self) -> None:
        """Everyone has answered the call, or its deadline has come."""

    def may_close_early(self) -> bool:
        return True

    def make_call(self, closes: float) -> Cfp:
        return Cfp(self.agenda, closes)

    def open(self) -> None:
        at_reserve = self.ontology.with_defaults({**self.setup.request, **(self.setup.reserve or {})})
        if self.public_reserve and self.setup.reserve and (beyond := self.limits.exceeded(self.setup.reserve, {})):
            cause = f"the reserve is beyond its authority for {beyond[0]}"
            self.hold_call(Objection("beyond-authority", cause, review=True), self.setup.reserve)
        elif self.setup.reserve and (amount := self.ontology.value(at_reserve)) is not None:
            self.ask(CheckBudget(amount), lambda checked: self._send_call(checked, at_reserve))
        else:
            self._send_call(Checked(), at_reserve)

    def hold_call(self, objection: Objection, terms: Terms) -> None:
        self.note_review(objection, {None: terms})
        self.park(objection, {None: terms}, self.call_again)

    def call_again(self, amended: Terms) -> None:
        """A reviewer's price is the new reserve, and any other term joins the request."""
        price, setup = self.ontology.price.name if self.ontology.price else None, self.setup
        reserve = {price: amended[price]} if price and price in amended and price not in setup.request else None
        fixed = {name: value for name, value in amended.items() if name not in (reserve or ())}
        request = self.ontology.parse({**setup.request, **fixed})
        for link in self.in_state(BIDDER_DEFERRED) if request != setup.request else ():
            self.withdraw(link, "cancelled")  # It would answer the earlier request.
        self.setup = replace(setup, request=request, reserve=reserve or setup.reserve)
        self.open()

    def check_still_wanted(self) -> None:
        """End a wait for review once nobody is waiting with us."""
        if self.review.wait and self.call and not self.in_state(BUYER_DEFERRED):
            self.leave("ended", "every bidder left during the review")

    def in_state(self, *states: str) -> list[Link]:
        return [link for link in self.links.values() if link.state in states]

    def why_none_bid(self) -> str:
        return ", ".join(f"{peer}: {self.partings.get(peer, ('', 'silent'))[1]}" for peer in self.setup.counterparties)

    def heard_from(self, link: Link) -> None:
        self.answered.add(link.peer)
        if self.call and not self.closed and len(self.answered) == len(self.links) and self.may_close_early():
            self._close()

    def _send_call(self, checked: Checked, at_reserve: Terms) -> None:
        if self.leaving:
            return
        if checked.objection:
            self.hold_call(checked.objection, at_reserve)
        else:
            self.admit(self.in_state(START, BUYER_DEFERRED), at_reserve, self.call_again, self._invite)

    def _invite(self) -> None:
        if not (invited := self.in_state(START, BUYER_DEFERRED)):
            self.leave("ended", "every bidder left during the review")
            return
        self.call_on(invited)

    def call_on(self, invited: list[Link]) -> None:
        self.closed, self.answered = False, self.links.keys() - {link.peer for link in invited}
        closes = self.now + (self.rules.seconds or DEFAULT_SECONDS)
        self.agenda = Agenda(self.ontology.digest, self.setup.request, self.setup.role)
        self.call, self.rounds = self.make_call(closes), self.rounds + 1
        for link in invited:
            link.offer = link.agreed = None
            self.send(link, self.call)
        self.wake("close", closes, self._close)

    def _close(self) -> None:
        self.closed = True
        self.disarm("close")
        self.close()


class Respondent(Party):
    """A bidder. It defers a call that it has no authority to answer, before its strategy sees it."""

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self.commit = Voter(self)
        self.farewell = ""
        self.closes = 0.0
        """When the call closes, as it was last told."""

    @abstractmethod
    def fixed(self) -> Terms:
        """The terms that a bid must repeat."""

    @abstractmethod
    def bid(self, link: Link, terms: Terms) -> None: ...

    def check_call(self, link: Link, call: Cfp) -> None:
        request = self.check_agenda(call.agenda).request
        self.check_unexpired(call.expires)
        self.check_wait(max(call.expires, call.auction.reveal_by if call.auction else 0))
        if beyond := link.limits.out_of_bounds(request):
            raise CheckError("beyond-authority", f"the sender's token does not allow this {', '.join(beyond)}")

    def check_wait(self, until: float) -> None:
        if until > self.now + self.rules.max_wait:
            cause = f"the call would keep our bid open for over {self.rules.max_wait:g} s"
            raise CheckError("too-long", cause, "Close it sooner.")

    def consider(self, link: Link, call: Cfp, *, divisible: bool) -> None:
        self.reopen()
        self.closes = call.expires
        self.agenda, self.rounds, link.offer, link.agreed = call.agenda, self.rounds + 1, None, None

        def go_on(amended: Terms) -> None:
            if beyond := self.limits.out_of_scope(request := call.agenda.request, {}):
                self._to_review(link, out_of_scope(beyond), request, go_on, beyond)
            else:
                self.ask(
                    self.bid_question(link, call, divisible), lambda chosen: self.answer_call(link, chosen, amended)
                )

        go_on({})

    def bid_question(self, link: Link, call: Cfp, divisible: bool) -> MakeBid:
        request, reserve = call.agenda.request, call.auction.reserve if call.auction else None
        return MakeBid(limits=self.limits, request=request, initiator=link.peer, divisible=divisible, reserve=reserve)

    def accuse(self, link: Link, move: Move, error: CheckError) -> None:
        """The initiator's signed message is the proof, and stands in the journal."""
        cause = f"{link.peer} broke the auction's rules: {error.cause}"
        self.emit(Note("misconduct", {"code": error.code, "cause": cause, "evidence": [move.jws]}))
        self.leave("misconduct", cause)

    def give_up_at(self, link: Link, at: float) -> None:
        self.wake("reply", at, lambda: self.leave("timeout", f"{link.peer} fell silent"))

    def lost(self, link: Link, reason: str) -> None:
        self.farewell = reason
        if not self.commit.busy:
            self.leave("ended", reason)

    def aborted(self, objection: Objection | None, failed: list[Link]) -> None:
        (link,) = self.links.values()
        if self.leaving or self.table.final(link.state) or self.aborts >= self.rules.max_aborts:
            self.leave(self.leaving or "too-many-aborts", self.farewell or "it ended")
        else:
            self.give_up_at(link, max(link.offered.expires, self.now + self.rules.reply_timeout))

    def fault(self, terms: Terms) -> list[str]:
        return differing(terms, self.fixed())

    def _to_review(
        self,
        link: Link,
        objection: Objection,
        terms: Terms,
        resume: Callable[[Terms], None],
        about: Collection[str] = (),
    ) -> None:
        self.note_review(objection, {link.peer: terms})
        self.defer(link, about)
        self.park(objection, {link.peer: terms}, resume, fixed=self.fixed())

    def answer_call(self, link: Link, chosen: Chosen, amended: Terms) -> None:
        if self.leaving:
            return
        terms, reason = chosen.terms and self.ontology.with_defaults({**chosen.terms, **amended}), "it did not bid"
        if chosen.act == "fail":
            reason = self.blame_strategy("failed", chosen.rationale)
        elif terms and (wrong := (beyond := self.limits.exceeded(terms, {})) or self.fault(terms)):
            detail = f"bid of {spell_terms({name: terms[name] for name in wrong})}"
            reason = self.blame_strategy(f"went beyond {'its authority' if beyond else 'the request'}", detail)
        elif terms:
            self.vet({link: terms}, lambda objection: self._vetted(link, terms, objection))
            return
        self.refuse(link, reason)

    def _vetted(self, link: Link, terms: Terms, objection: Objection | None) -> None:
        if objection is None:
            self.bid(link, terms)
        elif objection.review:
            self._to_review(
                link, objection, terms, lambda amended: self.answer_call(link, Chosen("offer", terms), amended)
            )
        else:
            self.refuse(link, f"it did not bid: {objection.cause}")

    def refuse(self, link: Link, reason: str) -> None:
        self.send(link, Refuse("no-bid"))
        self.end_without_deal(reason)
