"""A bidder's part in sealed bidding. It takes no list or award on trust, and keeps a false one as proof."""

from abc import abstractmethod
from typing import Generic

from fipa_negotiation.acl.content import Accept, Cfp, Defer, Listing, Propose, Reject, Seal, SealReceipt
from fipa_negotiation.acl.parts import Award, Reveal
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.call import Respondent
from fipa_negotiation.protocols.link import Link
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.notary import Notary
from fipa_negotiation.protocols.questions import Chosen, Draw, Drawn
from fipa_negotiation.protocols.sealed import LISTED
from fipa_negotiation.protocols.sealed_call import B, SealedCall, listing_digest
from fipa_negotiation.protocols.setup import Setup


class SealedRespondent(Respondent, Generic[B]):
    rfq: SealedCall[B]
    listing: Listing
    sealed: B
    """Its own bid."""

    def __init__(self, setup: Setup, ontology: Ontology, notary: Notary) -> None:
        super().__init__(setup, ontology, notary)
        self._salt = self._commitment = self._listed = ""
        self._counted = False
        """The initiator has answered our reveal, and so can no longer say that it came too late."""

    @abstractmethod
    def read_call(self, call: Cfp) -> SealedCall[B]: ...

    @abstractmethod
    def offer(self, expires: float, reveal: Reveal) -> Propose:
        """The move that reveals its bid."""

    @abstractmethod
    def still_stands(self, chosen: Chosen) -> bool:
        """Whether it would make the same bid again, going by what its strategy says now."""

    @abstractmethod
    def check_award(self, award: Award, accept: Accept | None, *, counted: bool) -> None:
        """Raise unless the award, and our part in it, could follow from the bids. `counted` is about our own."""

    def check(self, link: Link, move: Move) -> None:
        match move.content:
            case Cfp() as call:
                self.check_call(link, call)
                if self.setup.me not in self.read_call(call).order:
                    raise CheckError("not-invited", "the call does not list us among its bidders")
            case SealReceipt(commitment) if commitment != self._commitment:
                raise CheckError("malformed", "the receipt is for another commitment")
            case Accept(award=None) | Reject(award=None):
                raise CheckError("malformed", "the answer to a bid must carry the award")
            case Accept(offer):
                link.offer_named(offer)
                self.check_unexpired(link.offered.expires)

    def receive(self, link: Link, move: Move) -> None:
        try:
            match move.content:
                case Cfp() as call:
                    self.rfq = self.read_call(call)
                    self.consider(link, call, divisible=False)
                case Defer() as defer:
                    self._counted = True
                    self.wait_on(link, defer)
                case Listing() as listing if link.offer:
                    self._confirm(link, listing)
                case Listing() as listing:
                    self._reveal(link, listing)
                case Accept(award=Award() as award) | Reject(award=Award() as award):
                    self._learn(link, move, award)
        except CheckError as error:
            self.accuse(link, move, error)

    def fixed(self) -> Terms:
        return self.rfq.fixed

    def seal(self, link: Link, bid: B) -> None:
        def drawn(drawn: Drawn) -> None:
            if not self.leaving:
                self.sealed, self._salt = bid, drawn.salts[0]
                self._commitment = self.rfq.commitment(self.setup.me, bid, self._salt)
                self.send(link, Seal(self._commitment))
                self.give_up_at(link, self.rfq.auction.reveal_by + self.rules.reply_timeout)

        self.ask(Draw(1), drawn)

    def _confirm(self, link: Link, listing: Listing) -> None:
        """After the initiator's review the bid has expired. It is revealed again only if we would still make it."""

        def confirm(chosen: Chosen) -> None:
            if self.leaving or link.state != LISTED:
                return
            if self.still_stands(chosen):
                self._reveal(link, listing)
            else:
                self.leave("expired", "its bid no longer stands")

        if listing != self.listing:
            raise CheckError("bad-list", "the list is not the one that was revealed to")
        self.reopen()
        self.give_up_at(link, self.now + 2 * self.rules.reply_timeout)
        self.ask(self.bid_question(link, self.rfq.call, divisible=False), confirm)

    def _reveal(self, link: Link, listing: Listing) -> None:
        rfq = self.rfq
        if listing.call != rfq.digest or not listing.commitments.keys() <= set(rfq.order):
            raise CheckError("bad-list", "the list is for another call, or adds a bidder")
        if listing.commitments.get(self.setup.me) != self._commitment:
            raise CheckError("bad-list", "the list drops the commitment that it gave a receipt for")
        self.listing, self._listed = listing, listing_digest(listing)
        expires = max(rfq.auction.reveal_by, self.now) + self.rules.offer_ttl
        link.offer = self.send(link, self.offer(expires, Reveal(self._salt, self._listed)))

    def _learn(self, link: Link, move: Move, award: Award) -> None:
        if award.listing != self._listed:
            raise CheckError("bad-award", "it is for another list of commitments")
        late = self.setup.me in award.excluded and move.blind and not self._counted
        accept = move.content if isinstance(move.content, Accept) else None
        self.check_award(award, accept, counted=not late)
        if accept is None:
            self.leave("ended", "its reveal came too late" if late else "its bid did not win")
        else:
            link.agreed, self._counted = accept.terms, True
            self.give_up_at(link, self.now + self.rules.reply_timeout)
