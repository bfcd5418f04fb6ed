"""The Vickrey RFQ: sealed bids on one price. The lowest wins, and is paid the second."""

import operator
from typing import ClassVar

from fipa_negotiation.acl.content import Accept, Cfp, Propose
from fipa_negotiation.acl.parts import Award, OpenBid, Reveal
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.questions import Chosen, Objection
from fipa_negotiation.protocols.sealed import REVEALED, ROWS, SealedCaller
from fipa_negotiation.protocols.sealed_bidder import SealedRespondent
from fipa_negotiation.protocols.second_price import Clearing, Rfq, clear
from fipa_negotiation.protocols.table import Table

TABLE = Table("vickrey", ROWS)


class Auctioneer(SealedCaller[Terms]):
    table = TABLE
    public_reserve = True
    rfq: Rfq
    none_can_win: ClassVar[str] = "no revealed bid is within the reserve"

    def read_call(self, call: Cfp) -> Rfq:
        return Rfq(self.setup.conversation, call, self.ontology)

    def award(self, passed: Clearing | None = None) -> None:
        reveals = self.reveals()
        bids = {peer: link.offered.terms for peer, link in reveals.items()}
        clearing = clear(self.rfq.order, self.rfq.net_prices(bids), self.rfq.reserve)
        payment = self.rfq.payment(clearing, bids)
        terms = payment and self.rfq.terms_at(payment)
        if terms and self.limits.exceeded(terms, self.agenda.request):
            self.leave("no-agreement", "the price is beyond the buyer's authority")
        elif terms and self.setup.walk_away and self.rfq.price_of(terms) > self.rfq.price_of(self.setup.walk_away):
            self.leave("no-agreement", "the price is worth less to the buyer than its reservation value")
        elif terms and clearing.winner and clearing != passed and self.links[clearing.winner].state == REVEALED:
            # A late reveal may change the result while our own side is asked.
            self.vet({self.links[clearing.winner]: terms}, lambda objection: self._vetted(clearing, terms, objection))
        else:
            self._conclude(clearing, terms, reveals)

    def _vetted(self, clearing: Clearing, terms: Terms, objection: Objection | None) -> None:
        if objection is None:
            self.award(passed=clearing)
        elif objection.review:
            self.note_review(objection, {clearing.winner: terms})
            self.hold_award(objection, {clearing.winner: terms})
        else:
            self.leave("no-agreement", f"the buyer may not deal with the winner: {objection.cause}")

    def _conclude(self, clearing: Clearing, terms: Terms | None, reveals: dict[str, Link]) -> None:
        if winners := self.announce(self._describe(clearing, reveals), {clearing.winner: terms} if terms else {}):
            self.commit.begin(winners)
        elif clearing.winner:
            self.end_without_deal(f"the winner, {clearing.winner}, had withdrawn")
        elif len(reveals) == 1 and self.rfq.reserve is None:
            self.end_without_deal("a sole bidder gets no award without a reserve")
        else:
            self.end_without_deal(self.none_can_win)

    def _describe(self, clearing: Clearing, reveals: dict[str, Link]) -> Award:
        rfq, opened = self.rfq, []
        for peer, link in reveals.items():
            offer = link.offered
            assert isinstance(offer, Propose) and offer.reveal
            opened.append(OpenBid(peer, rfq.bid_of(offer.terms), offer.reveal.salt))
        setter = reveals[clearing.setter].offer if clearing.setter else None
        return Award(
            listing=self.listed,
            excluded=self.excluded(reveals),
            winner=clearing.winner,
            price=rfq.payment(clearing, {bid.bidder: bid.terms for bid in opened}),
            setter=setter.jws if setter else None,
            bids=tuple(opened) if rfq.auction.disclosure == "full" else None,
        )


class SealedBidder(SealedRespondent[Terms]):
    table = TABLE
    rfq: Rfq

    def read_call(self, call: Cfp) -> Rfq:
        return Rfq(self.setup.conversation, call, self.ontology)

    def consider(self, link: Link, call: Cfp, *, divisible: bool) -> None:
        self.review.leeway = {self.rfq.term: operator.ge}
        super().consider(link, call, divisible=divisible)

    def bid(self, link: Link, terms: Terms) -> None:
        self.seal(link, terms)

    def offer(self, expires: float, reveal: Reveal) -> Propose:
        return Propose(self.sealed, expires, reveal=reveal)

    def still_stands(self, chosen: Chosen) -> bool:
        if not chosen.terms or not self.rfq.same_quality(chosen.terms, self.sealed):
            return False
        as_low = self.rfq.price_of(chosen.terms) <= self.rfq.price_of(self.sealed)
        return as_low and not self.limits.exceeded(self.sealed, {})

    def check_award(self, award: Award, accept: Accept | None, *, counted: bool) -> None:
        rfq, me = self.rfq, self.setup.me
        known, setter = self._opened(award)
        rfq.check_award(award, self.listing, known | {me: self.sealed} if counted else known, setter)
        if accept is None:
            if award.winner == me:
                raise CheckError("bad-award", "it rejects the bidder that it names as the winner")
        elif award.winner != me or award.price is None or accept.terms != rfq.terms_at(award.price):
            raise CheckError("bad-award", "it accepts other terms, or another bidder, than the award names")

    def _opened(self, award: Award) -> tuple[dict[str, Terms], str | None]:
        """The bids that an award opens, each checked against its commitment, and whose sets the price."""
        rfq, listing = self.rfq, self.listing
        known, setter = {}, None
        for bid in award.bids or ():
            rfq.check_opens(listing, bid.bidder, bid.terms, bid.salt)
            known[bid.bidder] = bid.terms
        if rfq.auction.disclosure == "full" and known.keys() != listing.commitments.keys() - set(award.excluded):
            raise CheckError("bad-award", "it does not open every bid, as the call promised")
        if award.setter is not None:
            keys = {bidder.jid: bidder.key for bidder in rfq.auction.bidders}
            setter, offer = self.notary.open_reveal(award.setter, keys, self.setup.conversation, self.ontology)
            rfq.check_reveal(listing, award.listing, setter, offer)
            known[setter] = offer.terms
        return known, setter
