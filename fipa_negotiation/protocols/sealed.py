"""Sealed bidding in a form that bidders can check, up to the award, which is each auction's own.

The initiator learns no bid until it has signed the list of all commitments, and each reveal signs that
list. So it can neither add a bid after seeing the others, nor show different lists unnoticed. A
review never opens the bidding again: the same list goes out, and bidders confirm the same bids.
"""

from abc import abstractmethod
from typing import Generic

from fipa_negotiation.acl.content import Accept, Cfp, Listing, Propose, Reject, Seal, SealReceipt
from fipa_negotiation.acl.message import MAX_BYTES
from fipa_negotiation.acl.parts import Auction, Award, Bidder
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.protocols.call import BIDDER_DEFERRED, BUYER_DEFERRED, CALLED, Caller, call_rows, listed_bidders
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.questions import Objection
from fipa_negotiation.protocols.review import Offers
from fipa_negotiation.protocols.sealed_call import B, SealedCall, listing_digest
from fipa_negotiation.protocols.setup import Setup
from fipa_negotiation.protocols.table import AGREED, ENDED, LEAVE, Rows, commit_rows

SEALED, RECEIPTED, LISTED, REVEALED = "sealed", "receipted", "listed", "revealed"

ROWS: Rows = {
    **call_rows({"seal": SEALED}, {"list": LISTED}),
    (SEALED, "initiator"): {"seal-receipt": RECEIPTED} | LEAVE,
    (SEALED, "responder"): LEAVE,
    (RECEIPTED, "initiator"): {"list": LISTED} | LEAVE,
    (RECEIPTED, "responder"): LEAVE,
    (LISTED, "initiator"): {"reject": ENDED} | LEAVE,
    (LISTED, "responder"): {"propose": REVEALED} | LEAVE,
    (REVEALED, "initiator"): {"accept": AGREED, "reject": ENDED, "defer": BUYER_DEFERRED} | LEAVE,
    (REVEALED, "responder"): LEAVE,
    **commit_rows(committed="committed", aborted=REVEALED),
}


class SealedCaller(Caller, Generic[B]):
    rfq: SealedCall[B]

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self.commitments: dict[str, str] = {}
        self.listed = ""
        """The hash of the list."""
        self._listing: Listing | None = None
        self._waiting: set[str] = set()

    @abstractmethod
    def read_call(self, call: Cfp) -> SealedCall[B]: ...

    @abstractmethod
    def award(self) -> None:
        """Everyone has revealed or left, or the time for that is up. A late reveal may still come."""

    def auction(self, closes: float) -> Auction:
        bidders = listed_bidders(self.links.values())
        return Auction(bidders, self.rules.disclosure, closes + self.rules.reply_timeout, self.setup.reserve)

    def make_call(self, closes: float) -> Cfp:
        self.rfq = self.read_call(call := Cfp(self.agenda, closes, self.auction(closes)))
        return call

    def check(self, link: Link, move: Move) -> None:
        if isinstance(offer := move.content, Propose):
            assert self._listing is not None
            self.check_bid(link, offer)
            self.rfq.check_reveal(self._listing, self.listed, link.peer, offer)
            if move.token and Bidder(link.peer, move.token.key) not in self.rfq.auction.bidders:
                raise CheckError("bad-reveal", "it is not signed with the key that the call fixed")
            if len(move.jws) > MAX_BYTES // 4:
                raise CheckError("too-large", "the reveal is too large to forward in the award")
            if offer.expires <= max(self.now, self.rfq.auction.reveal_by):
                raise CheckError("expired", "a bid must stand until after 'reveal_by'")

    def check_bid(self, link: Link, offer: Propose) -> None:
        self.check_offer(link, offer.terms, self.rfq.fixed, {})

    def receive(self, link: Link, move: Move) -> None:
        if isinstance(move.content, Seal):
            self.commitments[link.peer] = move.content.commitment
            self.send(link, SealReceipt(move.content.commitment))
        elif isinstance(move.content, Propose):
            link.offer = move
        self.lost(link, "")

    def lost(self, link: Link, reason: str) -> None:
        self.check_still_wanted()
        if not self.closed:
            self.heard_from(link)
        elif link.peer in self._waiting:
            self._waiting.remove(link.peer)
            if not self._waiting:
                self._end_reveals()

    def may_close_early(self) -> bool:
        if self.commitments or not (bidders := self.in_state(BIDDER_DEFERRED)):
            return True
        self.report("deferred", f"{', '.join(link.peer for link in bidders)} sent the call to review")
        return False

    def close(self) -> None:
        self.reopen()
        for link in self.in_state(CALLED, BIDDER_DEFERRED):
            self.withdraw(link, "late")
        commitments = {peer: self.commitments[peer] for peer in self.links if peer in self.commitments}
        self._listing = Listing(self.rfq.digest, commitments)
        self.listed = listing_digest(self._listing)
        if self.in_state(RECEIPTED):
            self._list(min(self.now + self.rules.reply_timeout, self.rfq.auction.reveal_by))
        else:
            self.end_without_deal("nobody bid")

    def aborted(self, objection: Objection | None, failed: list[Link]) -> None:
        if objection and objection.review and not self.leaving:
            self.hold_award(objection, self.agreed())
        else:
            self.leave(self.leaving or "aborted", "the auction ended, since no other bidder may take its place")

    def reveals(self) -> dict[str, Link]:
        """A bid that was revealed counts, even if its bidder has left since."""
        return {peer: link for peer, link in self.links.items() if link.offer}

    def excluded(self, reveals: dict[str, Link]) -> tuple[str, ...]:
        return tuple(peer for peer in self.rfq.order if peer in self.commitments and peer not in reveals)

    def hold_award(self, objection: Objection, offers: Offers) -> None:
        for link in self.in_state(LISTED):
            self.withdraw(link, "late")
        for link in self.in_state(REVEALED):
            self.defer(link)
        self.park(objection, offers, lambda _: self._list(self.now + self.rules.reply_timeout), self.ontology.terms)
        self.check_still_wanted()

    def announce(self, award: Award, deals: Offers) -> list[Link]:
        """Send the award to all. Return the winners who were still there to be told."""
        if award.excluded:
            self.note_exception("not-revealed", f"excluded for not revealing: {', '.join(award.excluded)}")
        winners = []
        for link in self.in_state(LISTED, REVEALED):
            if link.peer in deals and link.state == LISTED:  # It has not confirmed its bid after a review.
                self.withdraw(link, "timeout")
            elif link.peer in deals and link.offer:
                link.agreed = deals[link.peer]
                self.send(link, Accept(link.offer.id, link.agreed, award))
                winners.append(link)
            else:
                offer = link.offer.id if link.offer else None
                self.send(link, Reject("not-chosen" if offer else "not-revealed", offer, award=award))
        return winners

    def _list(self, until: float) -> None:
        assert self._listing is not None
        for link in self.in_state(RECEIPTED, BUYER_DEFERRED):
            self.send(link, self._listing)
            self._waiting.add(link.peer)
        self.wake("reveal", until, self._end_reveals)

    def _end_reveals(self) -> None:
        self.disarm("reveal")
        self._waiting.clear()
        if not self.leaving:
            self.award()
