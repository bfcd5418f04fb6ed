"""The arithmetic of the Vickrey RFQ, shared by the buyer who applies it and all who check it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from fipa_negotiation.acl.content import Cfp, Listing, Propose
from fipa_negotiation.acl.parts import Award
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.terms import MONEY_PLACES
from fipa_negotiation.ontology.values import EXACT, Terms, spell_terms, with_places
from fipa_negotiation.protocols.sealed_call import SealedCall


@dataclass(frozen=True, slots=True)
class Clearing:
    """`price` is a net price. `setter` is the bidder whose bid it is; `None` where the reserve sets it."""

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


def read_price(terms: Terms, name: str) -> Decimal:
    if not isinstance(price := terms.get(name), Decimal):
        raise CheckError("malformed", f"a price must give {name}")
    return price


class Rfq(SealedCall[Terms]):
    """Bids are ranked by their net price: the price, less the `worth` of their quality, of which this call has none."""

    open: tuple[str, ...] = ()
    """The terms besides the price that a bidder chooses."""
    reserve: Decimal | None
    """The highest net price that can win."""

    def __init__(self, conversation: str, call: Cfp, ontology: Ontology) -> None:
        super().__init__(conversation, call, ontology)
        self.read_rules()
        self._bid = [name for name in ontology.terms if name == self.term or name in self.open]
        self.fixed = {n: v for n, v in ontology.with_defaults(call.agenda.request).items() if n not in self._bid}
        if ontology.missing(self.fixed) != self._bid or not call.agenda.request.keys().isdisjoint(self._bid):
            cause = f"the request must fix every term but {', '.join(self._bid)}, or leave it its default"
            raise CheckError("malformed", cause)

    def read_rules(self) -> None:
        if self.auction.scoring is not None:
            raise CheckError("malformed", "a call on the price alone has no 'scoring'")
        self.reserve = None if self.auction.reserve is None else self.price_of(self.auction.reserve)

    def worth(self, terms: Terms) -> Decimal:
        return Decimal(0)

    def price_of(self, terms: Terms) -> Decimal:
        return read_price(terms, self.term)

    def net_price(self, terms: Terms) -> Decimal:
        return EXACT.subtract(self.price_of(terms), self.worth(terms))

    def net_prices(self, bids: Mapping[str, Terms]) -> dict[str, Decimal]:
        return {bidder: self.net_price(bid) for bidder, bid in bids.items()}

    def bid_of(self, terms: Terms) -> Terms:
        """The price and the quality, without the fixed terms."""
        self.net_price(terms)  # It raises if they are not all there.
        return {name: terms[name] for name in self._bid}

    def payment(self, clearing: Clearing, bids: Mapping[str, Terms]) -> Terms | None:
        """The winner's own quality, at the price that gives it the clearing's net price."""
        if clearing.winner is None or clearing.price is None:
            return None
        bid = self.bid_of(bids[clearing.winner])
        return {**bid, self.term: with_places(EXACT.add(clearing.price, self.worth(bid)), MONEY_PLACES)}

    def terms_at(self, bid: Terms) -> Terms:
        return self.ontology.with_defaults({**self.fixed, **self.bid_of(bid)})

    def bid_in(self, offer: Propose) -> Terms:
        return offer.terms

    def spell(self, bid: Terms) -> object:
        return spell_terms(self.bid_of(bid))

    def check_award(self, award: Award, listing: Listing, known: Mapping[str, Terms], setter: str | None) -> None:
        """Check an award against the bids that the caller knows to be real: its own and the price setter's, or all.

        The winner's bid may be unknown. Then it is given the benefit of the doubt: the lowest there is.
        """
        if wrongly := [bidder for bidder in award.excluded if bidder in known]:
            raise CheckError("bad-award", f"it excludes {wrongly[0]}, who revealed")
        bids = self.net_prices(known)
        if award.winner is not None:
            if award.winner not in listing.commitments or award.winner in award.excluded:
                raise CheckError("bad-award", "its winner made no valid bid")
            bids.setdefault(award.winner, Decimal("-Infinity"))
        revealed = [bidder for bidder in listing.commitments if bidder not in award.excluded]
        price = None if award.price is None else self.net_price(award.price)
        no_reserve_to_miss = self.reserve is None and len(revealed) > 1 and setter is None
        if no_reserve_to_miss or clear(self.order, bids, self.reserve) != Clearing(award.winner, price, setter):
            raise CheckError("bad-award", "its winner or price does not follow from the bids")
        won = known.get(award.winner) if award.winner else None
        if award.price and won and not self.same_quality(award.price, won):
            raise CheckError("bad-award", "it has another quality than its winner bid")

    def same_quality(self, one: Terms, other: Terms) -> bool:
        return all(one[name] == other[name] for name in self.open)
