"""A bidder in an English auction. It takes no standing bid on trust, and keeps a false one as proof."""

import operator
from collections.abc import Callable, Mapping
from dataclasses import replace
from decimal import Decimal

from fipa_negotiation.acl.content import Accept, Cfp, Confirm, Defer, Propose, Reject, Standing
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.outcry import Outcry
from fipa_negotiation.protocols.call import Respondent
from fipa_negotiation.protocols.english.rules import TABLE, Lot
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.questions import CheckBudget, Checked, Chosen, MakeBid, Objection
from fipa_negotiation.protocols.setup import Setup


class EnglishBidder(Respondent):
    table = TABLE
    lot: Lot

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self._standing: Decimal | None = None
        self._next: Decimal | None = None

    def check(self, link: Link, move: Move) -> None:
        match move.content:
            case Cfp() as call:
                self._check_call(link, call)
            case Standing(price):
                self.lot.price_of(price)
            case Accept(offer, terms):
                link.offer_named(offer)
                self.check_unexpired(link.offered.expires)
                self.check_offer(link, terms, {}, self.agenda.request)
                if terms != link.offered.terms:
                    raise CheckError("terms-changed", "it accepts other terms than were bid")

    def receive(self, link: Link, move: Move) -> None:
        match move.content:
            case Cfp() as call:
                self.lot = lot = Lot(call, self.ontology)
                self._next = lot.next_price(None)
                self.review.leeway = {lot.term: operator.le if lot.rising else operator.ge}
                self.consider(link, call, divisible=False)
            case Standing() as standing:
                self._outbid(link, standing, move)
            case Confirm():
                self._confirm(link)
            case Accept(_, terms):
                link.agreed = terms
                self.give_up_at(link, self.now + self.rules.reply_timeout)
            case Reject():
                self.leave("ended", "its bid did not win")
            case Defer() as defer:
                self.wait_on(link, defer)

    def fixed(self) -> Terms:
        return self.lot.fixed

    def bid_question(self, link: Link, call: Cfp, divisible: bool) -> MakeBid:
        assert self._next is not None
        outcry = Outcry(self.lot.rising, self._standing, self._next, max(self.closes - self.now, 0))
        return replace(super().bid_question(link, call, divisible), reserve=self.lot.rules.reserve, outcry=outcry)

    def answer_call(self, link: Link, chosen: Chosen, amended: Terms) -> None:
        if self.leaving:
            return
        if chosen.act == "withdraw" and link.offer:
            self.refuse(link, f"it was outbid at {self._standing:f}")
        elif not chosen.terms or self.lot.reaches(self.lot.price_of({**chosen.terms, **amended}), self._next):
            super().answer_call(link, chosen, amended)
        elif amended:
            self.refuse(link, "the reviewer's price falls short of the next one allowed")
        else:
            detail = f"bid of {self.lot.price_of(chosen.terms):f}, where {self._next:f} was next"
            self.refuse(link, self.blame_strategy("fell short of the next price", detail))

    def vet(self, offers: Mapping[Link, Terms], then: Callable[[Objection | None], None]) -> None:
        """A buyer bids only what its budget bears. It drops out as at its limit, since a defer would tell why."""
        comply = super().vet

        def budgeted(checked: Checked) -> None:
            if self.leaving:
                return
            if checked.objection:
                then(replace(checked.objection, review=False))
            else:
                comply(offers, then)

        (terms,) = offers.values()
        if self.lot.rising and (amount := self.ontology.value(terms)) is not None:
            self.ask(CheckBudget(amount), budgeted)
        else:
            comply(offers, then)

    def bid(self, link: Link, terms: Terms) -> None:
        expires = max(self.lot.rules.closes_by, self.now) + self.rules.offer_ttl
        link.offer = self.send(link, Propose(terms, expires))
        self.give_up_at(link, expires)

    def _check_call(self, link: Link, call: Cfp) -> None:
        self.check_call(link, call)
        lot = Lot(call, self.ontology)
        if lot.rising and self.setup.role != "buyer":  # A strategy that was written to sell would buy.
            raise CheckError("wrong-role", "the call is for buyers, and this agent has no profile as one")
        self.check_wait(lot.rules.closes_by)
        if lot.rules.bidders is not None and self.setup.me not in lot.keys:
            raise CheckError("not-invited", "the call does not list us among its bidders")

    def _outbid(self, link: Link, standing: Standing, move: Move) -> None:
        try:
            self._check_standing(link, standing)
        except CheckError as error:
            self.accuse(link, move, error)
            return
        self._standing, self.closes = self.lot.price_of(standing.price), standing.closes
        self._next = self.lot.next_price(self._standing)
        if self._next is None:
            self.answer_call(link, Chosen("withdraw"), {})
        else:
            self.ask(self.bid_question(link, self.lot.call, False), lambda chosen: self.answer_call(link, chosen, {}))

    def _check_standing(self, link: Link, standing: Standing) -> None:
        lot, price = self.lot, self.lot.price_of(standing.price)
        if not self.closes <= standing.closes <= lot.rules.closes_by:
            raise CheckError("bad-standing", "it brings the close forward, or puts it off beyond the call's bound")
        if not lot.reaches(price, self._next) or lot.reaches(lot.price_of(link.offered.terms), lot.next_price(price)):
            raise CheckError("bad-standing", "a bid at this price cannot have beaten ours")
        if not lot.keys:
            return
        rivals = {jid: key for jid, key in lot.keys.items() if jid != self.setup.me}
        try:
            bidder, bid = self.notary.open_reveal(standing.bid or "", rivals, self.setup.conversation, self.ontology)
        except CheckError:
            raise CheckError("bad-standing", "no other bidder in the call has signed the standing bid") from None
        if bid.terms != lot.terms_at(price):
            raise CheckError("bad-standing", f"the standing bid is not what {bidder} signed")

    def _confirm(self, link: Link) -> None:
        """After the initiator's review the bid may have expired. It is renewed only if we would still make it."""
        terms = link.offered.terms

        def confirm(chosen: Chosen) -> None:
            if self.leaving:
                return
            as_good = chosen.terms and self.lot.reaches(self.lot.price_of(chosen.terms), self._next)
            if as_good and not self.limits.exceeded(terms, {}):
                self.bid(link, terms)
            else:
                self.leave("expired", "its bid no longer stands")

        self.reopen()
        self._next = self.lot.price_of(terms)
        self.ask(self.bid_question(link, self.lot.call, False), confirm)
