"""The tester's part in a Vickrey RFQ.

As the initiator it also plays the target's rivals. Those have keys but no accounts, since bidders never write to
each other.
"""

import secrets
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, Self

from fipa_negotiation.acl.content import Accept, Cfp, Content, Listing, Propose, Reject, Seal, SealReceipt
from fipa_negotiation.acl.parts import Auction, Award, Bidder, Disclosure, OpenBid, Reveal
from fipa_negotiation.conformance import policy, preimages
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.identity import Identity
from fipa_negotiation.conformance.manifest import Role
from fipa_negotiation.conformance.monitor import Heard
from fipa_negotiation.conformance.script import NO_OFFER, Route, Script, commit_routes
from fipa_negotiation.conformance.scripts.call import CALLED, call_routes, last_read, requesting
from fipa_negotiation.conformance.session import Session
from fipa_negotiation.conformance.speech import signed
from fipa_negotiation.conformance.verdicts import Grounds, Inconclusive, checking
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.sealed_call import listing_digest
from fipa_negotiation.protocols.second_price import Rfq, clear
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.signing.keys import PrivateKey

_SEALED = Route(("cfp", "<seal"))
RECEIPTED = _SEALED.on("seal-receipt")
REVEALED = RECEIPTED.on("list", "<propose")


def price(amount: object) -> Terms:
    return policy.some_terms(price=amount)


@dataclass
class Bid:
    """One that the tester makes, in its own name or in a rival's."""

    identity: Identity
    price: Terms
    """With any open term that is not at its default."""
    salt: str = field(default_factory=lambda: secrets.token_hex(16))

    @classmethod
    def of_rival(cls, name: str, amount: str) -> Self:
        return cls(Identity.issue(f"{name}@rivals.invalid", PrivateKey.generate()), price(amount))

    @property
    def jid(self) -> str:
        return self.identity.jid


def _as_initiator() -> dict[str, Route]:
    return {
        **call_routes("responder", "seal"),
        "sealed": _SEALED,
        "receipted": RECEIPTED,
        "listed": RECEIPTED.on("list", then=("propose",)),
        "revealed": REVEALED,
        "initiator-deferred": REVEALED.on("defer"),
        **commit_routes("responder", REVEALED.on("accept"), committed="committed"),
    }


def _as_bidder() -> dict[str, Route]:
    listed = CALLED.on("seal", "<seal-receipt", "<list")
    return {
        **call_routes("initiator", "seal"),
        "sealed": CALLED.on("seal", then=("seal-receipt", "list")),
        "receipted": CALLED.on("seal", "<seal-receipt", then=("list",)),
        "listed": listed,
        "revealed": listed.on("propose", then=("accept", "prepare")),
        **commit_routes("initiator", listed.on("propose", "<accept", then=("prepare",)), committed="committed"),
    }


class Vickrey(Script):
    protocol = "vickrey"
    reads: ClassVar[type[Rfq]] = Rfq
    sound_call: ClassVar[str] = "VIC-2"
    sound_reveal: ClassVar[str] = "VIC-12"
    routes: ClassVar[Mapping[Role, Mapping[str, Route]]] = {"responder": _as_initiator(), "initiator": _as_bidder()}
    unreachable: ClassVar[Mapping[Role, Mapping[str, str]]] = {
        "initiator": {"start": "nothing is known of it yet", "initiator-deferred": "no award goes to review"}
    }
    turns: ClassVar[Mapping[Role, tuple[str, str]]] = {
        "responder": ("receipted", "list"),
        "initiator": ("called", "seal"),
    }

    def __init__(self, bench: Bench, session: Session, request: Terms) -> None:
        super().__init__(bench, session, request)
        self.bid = Bid(session.peer.identity, price(policy.ACCEPTED))
        """The tester's own, as a bidder."""
        self.rivals = [Bid.of_rival("rival", "90.00")]
        """With `place`, `reserve` and `disclosure`, what its next call as the initiator will say."""
        self.place = 0
        self.reserve: Terms | None = price(policy.ACCEPTED)
        self.disclosure: Disclosure = "price-setter"
        self.rfq = self.reads(session.id, self._call(self.offer), policy.ontology())
        self.commitment = NO_OFFER
        self.listing = Listing(self.rfq.digest, {})
        self._reveal: Heard | None = None

    @classmethod
    async def begin(cls, bench: Bench, item: str) -> Self:
        if bench.role != "initiator":
            return await super().begin(bench, item)
        request = policy.some_terms(item=item, quantity=policy.QUANTITY)
        (script,) = await cls.invited(bench, [bench.peer], request, reserve={"price": policy.RESERVE})
        return script

    def own_content(self, act: str, terms: Terms) -> Content | None:
        """By default the rival's lower bid is revealed for a reject, and not for an accept."""
        match act:
            case "cfp":
                return self._call(terms)
            case "seal":
                return Seal(self.sealing(self.bid))
            case "seal-receipt":
                return SealReceipt(self.commitment)
            case "list":
                commitments = {rival.jid: self.sealing(rival) for rival in self.rivals}
                return Listing(self.rfq.digest, commitments | {self.bench.target: self.commitment})
            case "propose":
                usual = terms["price"] == price(policy.ACCEPTED)["price"]
                return self.revealing(self.bid, policy.whole_offer(terms, **self.bid.price) if usual else terms)
            case "accept":
                return Accept(self.offer_id, terms, self.award(silent=[rival.jid for rival in self.rivals]))
            case "reject":
                return Reject("not-chosen", self.offer_id, award=self.award())
        return None

    def follow(self, content: Content, message: str) -> None:
        super().follow(content, message)
        if isinstance(content, Cfp):
            with checking("its call is not that of an auction", self.sound_call):
                self.rfq = self.reads(self.session.id, content, policy.ontology())
        elif isinstance(content, Seal):
            self.commitment = content.commitment
        elif isinstance(content, Listing):
            self.listing = content
        elif isinstance(content, Propose) and self.session.side == "initiator":
            self._hear_reveal(content)

    def grounds(self, content: Content) -> dict[str, Grounds]:
        if isinstance(content, Listing):
            return {"misconduct": self.describe_call}
        if isinstance(content, Propose):
            return {"bad-reveal": partial(self._describe_reveal, self.bid.jid, content)}
        if isinstance(content, Accept | Reject):
            return {"misconduct": partial(preimages.of_list, self.listing)}
        return super().grounds(content)

    def describe_call(self) -> str:
        return preimages.of_call(self.session.id, self.rfq)

    def rules(self, auction: Auction, request: Terms) -> Auction:
        """Those of its next call, given a Vickrey RFQ's."""
        return auction

    def has_reserve(self, reserve: str | None) -> bool:
        return self.rfq.auction.reserve == (price(reserve) if reserve else None)

    def terms_of(self, bid: Bid) -> Terms:
        return policy.whole_offer(self.rfq.fixed, **bid.price)

    def opening(self, bid: Bid) -> OpenBid:
        return OpenBid(bid.jid, self.rfq.bid_of(self.terms_of(bid)), bid.salt)

    def sealing(self, bid: Bid) -> str:
        return self.rfq.commitment(bid.jid, self.terms_of(bid), bid.salt)

    def revealing(self, bid: Bid, terms: Terms | None = None) -> Propose:
        expires = max(self.rfq.auction.reveal_by, clock()) + policy.LONG
        reveal = Reveal(bid.salt, listing_digest(self.listing))
        return Propose(terms or self.terms_of(bid), expires, reveal=reveal)

    def reveal_of(self, rival: Bid, **changes: object) -> str:
        """The message with which a rival would have revealed. `changes` alter its payload."""
        names = {"sender": rival.jid, "receiver": self.session.peer.jid, "token": rival.identity.id}
        payload = self.session.payload(self.revealing(rival)) | names | {"seq": 2, "ack": 3} | changes
        return signed(payload, rival.identity)

    def award(self, silent: Collection[str] = ()) -> Award:
        """The right award, if all but these rivals reveal. The target's reveal counts once it has been read."""
        rfq, rivals = self.rfq, {rival.jid: rival for rival in self.rivals if rival.jid not in silent}
        opened = {jid: self.opening(rival) for jid, rival in rivals.items()}
        reveals = {jid: self.reveal_of(rival) for jid, rival in rivals.items()}
        if self._reveal and isinstance(offer := self._reveal.content, Propose) and offer.reveal:
            target = self.bench.target
            opened[target] = OpenBid(target, rfq.bid_of(offer.terms), offer.reveal.salt)
            reveals[target] = self._reveal.message.jws
        bids = {jid: bid.terms for jid, bid in opened.items()}
        clearing = clear(rfq.order, rfq.net_prices(bids), rfq.reserve)
        return Award(
            listing=listing_digest(self.listing),
            excluded=tuple(jid for jid in rfq.order if jid in self.listing.commitments and jid not in opened),
            winner=clearing.winner,
            price=rfq.payment(clearing, bids),
            setter=reveals[clearing.setter] if clearing.setter else None,
            bids=tuple(opened.values()) if self.disclosure == "full" else None,
        )

    def _call(self, terms: Terms) -> Cfp:
        chain, closes = self.session.peer.chain, clock() + policy.LONG
        assert chain is not None, "the target has not said hello"
        bidders = [Bidder(rival.jid, rival.identity.key.public) for rival in self.rivals]
        bidders.insert(self.place, Bidder(self.bench.target, chain.key))
        auction = Auction(tuple(bidders), self.disclosure, closes + policy.LONG, self.reserve)
        agenda = requesting(self.agenda, terms)
        return Cfp(agenda, closes, self.rules(auction, agenda.request))

    def _describe_reveal(self, bidder: str, offer: Propose) -> str:
        listed = preimages.of_list(self.listing)
        if offer.reveal and offer.reveal.listing == listing_digest(self.listing):
            with suppress(CheckError):  # It is no bid, so nothing was hashed.
                return f"{preimages.of_commitment(self.rfq, bidder, offer.terms, offer.reveal.salt)}; {listed}"
        return listed

    def _hear_reveal(self, offer: Propose) -> None:
        """Every award that the tester makes rests on this message."""
        grounds = partial(self._describe_reveal, self.bench.target, offer)
        with checking("its reveal does not open its seal", self.sound_reveal, grounds):
            self.rfq.check_reveal(self.listing, listing_digest(self.listing), self.bench.target, offer)
        if (bid := self.rfq.spell(offer.terms)) != (own := self.rfq.spell(policy.whole_offer(self.rfq.fixed))):
            raise Inconclusive(f"it bid {bid} where the test policy asks for {own}")
        self._reveal = last_read(self)
