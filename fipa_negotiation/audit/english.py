"""Recomputes an English auction from its initiator's record, which holds every bid, even an anonymous one."""

from fipa_negotiation.acl.content import Accept, Cfp, Confirm, Propose, Refuse, Reject, Standing, Withdraw
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Envelope, Message
from fipa_negotiation.audit.identities import Identities
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.protocols.english.book import Book, OpenBid
from fipa_negotiation.protocols.english.rules import Lot

_ROUNDING = 0.002  # Times are written to the millisecond.


class EnglishAudit:
    _lot: Lot

    def __init__(self, identities: Identities, ontology: Ontology) -> None:
        self._identities, self._ontology = identities, ontology
        self._called: list[str] = []
        self._bidding: set[str] = set()
        self._book: Book | None = None
        self._closes, self._closed = 0.0, False
        self._spoke_at = 0.0
        """When the initiator last called or announced. A bid that follows in its record was taken no earlier."""
        self.award: OpenBid | None = None

    def follow(self, message: Message) -> None:
        envelope = message.envelope
        match read_content(envelope.performative, envelope.content, self._ontology):
            case Cfp() as call:
                self._follow_call(call, envelope.receiver)
                self._spoke_at = envelope.time
            case Propose(terms) if not self._closed:
                book = self._book = self._book or Book(self._lot, [*self._lot.keys] or self._called)
                book.check(envelope.sender, price := self._lot.price_of(terms))
                book.take(OpenBid(envelope.sender, price, message.jws))
                self._closes = self._lot.closing_after(self._spoke_at, self._closes)
            case Standing() as standing:
                self._check_standing(standing, envelope.receiver)
                self._spoke_at = envelope.time
            case Accept() as accept:
                self._check_award(accept, envelope)
            case Reject() | Confirm():
                self._close(envelope)
            case Refuse() | Withdraw() if envelope.sender in self._bidding:
                self._bidding.remove(envelope.sender)
            case Withdraw("not-understood"):  # A rival that is dismissed for any other reason was still bidding.
                self._bidding.discard(envelope.receiver)

    def _follow_call(self, call: Cfp, bidder: str) -> None:
        if not self._called:
            self._lot, self._closes = Lot(call, self._ontology), call.expires
            self._identities.check_keys(self._lot.keys)
        if call != self._lot.call or self._book or (self._lot.keys and bidder not in self._lot.keys):
            raise CheckError("bad-award", f"{bidder} was not called with the others, and in the same way")
        self._called.append(bidder)
        self._bidding.add(bidder)

    def _check_standing(self, standing: Standing, bidder: str) -> None:
        if self._closed or not self._book or not self._book.leading:
            raise CheckError("bad-standing", "it announces a bid before the first, or after the close")
        bid = self._book.announce(bidder)
        shown = self._lot.price_of(standing.price), standing.bid
        if shown != (bid.price, bid.jws if self._lot.keys else None) or bid.bidder == bidder:
            raise CheckError("bad-standing", f"the bids give {bid.bidder} the lead, at {bid.price:f}")
        self._closes = max(self._closes, standing.closes)

    def _close(self, envelope: Envelope) -> None:
        leader = self._book and self._book.leading and self._book.leading.bidder
        if not self._closed and envelope.time + _ROUNDING < self._closes and (cut_off := self._bidding - {leader}):
            raise CheckError("bad-award", f"the auction closed early, while {min(cut_off)} was still bidding")
        self._closed = True

    def _check_award(self, accept: Accept, envelope: Envelope) -> None:
        self._close(envelope)
        if not self._book or (bid := self._book.leading) is None:
            raise CheckError("bad-award", "nobody has bid")
        if (envelope.receiver, accept.terms) != (bid.bidder, self._lot.terms_at(bid.price)):
            raise CheckError("bad-award", f"the bids give {bid.bidder} at {bid.price:f}")
        self.award = bid
