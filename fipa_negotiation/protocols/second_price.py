"""The arithmetic of the Vickrey RFQ, shared by the buyer who applies it and all who check it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from fipa_negotiation.acl.content import Award, Cfp, Listing, Propose
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import Terms, spell_terms
from fipa_negotiation.wire import canonical_digest, dump


@dataclass(frozen=True, slots=True)
class Clearing:
    """`setter` is the bidder whose bid is the price; `None` where the reserve sets it."""

    winner: str | None = None
    price: Decimal | None = None
    setter: str | None = None


def clear(order: Sequence[str], bids: Mapping[str, Decimal], reserve: Decimal | None) -> Clearing:
    """The lowest bid wins, the earlier bidder on a tie, and is paid the lower of the second bid and the reserve."""
    valid = [bidder for bidder in order if bidder in bids and (reserve is None or bids[bidder] <= reserve)]
    match sorted(valid, key=bids.__getitem__):
        case [winner, setter, *_]:
            return Clearing(winner, bids[setter], setter)
        case [winner] if reserve is not None:
            return Clearing(winner, reserve)
    return Clearing()


class Rfq:
    """One call, as every party reads it."""

    def __init__(self, conversation: str, call: Cfp, ontology: Ontology) -> None:
        if call.auction is None or ontology.price is None:
            raise CheckError("malformed", "a Vickrey call needs an auction, and an ontology with a price")
        self.call, self.auction, self.ontology, self.term = call, call.auction, ontology, ontology.price.name
        self.digest = canonical_digest({"conversation": conversation, "call": dump(call)})
        self.order = [bidder.jid for bidder in self.auction.bidders]
        self.fixed = {n: v for n, v in ontology.with_defaults(call.agenda.request).items() if n != self.term}
        if ontology.missing(self.fixed) != [self.term] or self.term in call.agenda.request:
            raise CheckError("malformed", f"the request must fix every term but {self.term}, or leave it its default")
        if len(set(self.order)) != len(self.order):
            raise CheckError("malformed", "the call lists a bidder twice")
        self.reserve = None if self.auction.reserve is None else self.price_of(self.auction.reserve)

    def price_of(self, terms: Terms) -> Decimal:
        if not isinstance(price := terms.get(self.term), Decimal):
            raise CheckError("malformed", f"a price must give {self.term}")
        return price

    def terms_at(self, price: Decimal) -> Terms:
        return self.ontology.with_defaults({**self.fixed, self.term: price})

    def commitment(self, bidder: str, terms: Terms, salt: str) -> str:
        bid = spell_terms({self.term: self.price_of(terms)})
        return canonical_digest({"call": self.digest, "bidder": bidder, "bid": bid, "salt": salt})

    def check_opens(self, listing: Listing, bidder: str, terms: Terms, salt: str) -> None:
        if listing.commitments.get(bidder) != self.commitment(bidder, terms, salt):
            raise CheckError("bad-reveal", f"the bid of {bidder} is not the one that it committed to")

    def check_reveal(self, listing: Listing, listed: str, bidder: str, offer: Propose) -> None:
        if offer.reveal is None or offer.reveal.listing != listed:
            raise CheckError("bad-reveal", f"the reveal of {bidder} does not sign this list of commitments")
        self.check_opens(listing, bidder, offer.terms, offer.reveal.salt)

    def check_award(self, award: Award, listing: Listing, known: Mapping[str, Decimal], setter: str | None) -> None:
        """Check an award against the bids that the caller knows to be real: its own and the price setter's, or all.

        The winner's bid may be unknown. Then it is given the benefit of the doubt: the lowest there is.
        """
        if wrongly := [bidder for bidder in award.excluded if bidder in known]:
            raise CheckError("bad-award", f"it excludes {wrongly[0]}, who revealed")
        bids = dict(known)
        if award.winner is not None:
            if award.winner not in listing.commitments or award.winner in award.excluded:
                raise CheckError("bad-award", "its winner made no valid bid")
            bids.setdefault(award.winner, Decimal("-Infinity"))
        revealed = [bidder for bidder in listing.commitments if bidder not in award.excluded]
        price = None if award.price is None else self.price_of(award.price)
        no_reserve_to_miss = self.reserve is None and len(revealed) > 1 and setter is None
        if no_reserve_to_miss or clear(self.order, bids, self.reserve) != Clearing(award.winner, price, setter):
            raise CheckError("bad-award", "its winner or price does not follow from the bids")


def listing_digest(listing: Listing) -> str:
    return canonical_digest(dump(listing))
