"""The tester's part in a combinatorial auction, in reverse, for the parts x and y.

As the initiator it also plays a rival of the target, and writes out each award, so that no solver is involved.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self

from fipa_negotiation.acl.combinatorial import Allotment, BundleBid, Lot, OpenBundles, Payment
from fipa_negotiation.acl.content import Accept, Cfp, Content, Listing, Propose, Reject, Seal, SealReceipt
from fipa_negotiation.acl.parts import Auction, Award, Bidder, Disclosure, Reveal
from fipa_negotiation.conformance import policy, preimages
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.manifest import Role
from fipa_negotiation.conformance.peer import Peer
from fipa_negotiation.conformance.script import NO_OFFER, Route, Script
from fipa_negotiation.conformance.scripts.call import requesting
from fipa_negotiation.conformance.scripts.vickrey import Vickrey, price
from fipa_negotiation.conformance.session import Session
from fipa_negotiation.conformance.verdicts import Grounds, Inconclusive, checking
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.combinatorial.award import NO_GAP
from fipa_negotiation.protocols.combinatorial.call import BundleCall, Bundles
from fipa_negotiation.protocols.sealed_call import listing_digest
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import canonical_digest, dump

PARTS, RIVAL = ("x", "y"), "rival@rivals.invalid"


def bundles(text: str) -> Bundles:
    """`xy=12/g x=3` is 12.00 for x and y, in the group g, and 3.00 for x. Their ids count from 1."""
    made = []
    for number, word in enumerate(text.split(), 1):
        parts, amount, *groups = word.replace("=", "/").split("/")
        made.append(BundleBid(str(number), policy.some_terms(parts=list(parts), price=amount), tuple(groups)))
    return tuple(made)


def lot(payment: Payment = "pay-as-bid", **outside: object) -> Lot:
    return Lot(payment, 10, {item: price(amount) for item, amount in outside.items()})


@dataclass
class Sealed:
    jid: str
    bundles: Bundles
    salt: str = field(default_factory=lambda: secrets.token_hex(16))

    def marks(self, *ids: str) -> list[str]:
        """Of these bundles, or of all."""
        named = ids or [bundle.id for bundle in self.bundles]
        return [canonical_digest({"bidder": self.jid, "bundle": name, "salt": self.salt}) for name in named]


class Combinatorial(Script):
    protocol = "combinatorial"
    routes: ClassVar[Mapping[Role, Mapping[str, Route]]] = Vickrey.routes
    unreachable: ClassVar[Mapping[Role, Mapping[str, str]]] = Vickrey.unreachable
    turns: ClassVar[Mapping[Role, tuple[str, str]]] = Vickrey.turns

    def __init__(self, bench: Bench, session: Session, request: Terms) -> None:
        super().__init__(bench, session, _with_parts(request))
        self.bid = Sealed(session.peer.jid, bundles(f"xy={policy.ACCEPTED}"))
        """The tester's own, as a bidder."""
        self.theirs = Sealed(bench.target, self.bid.bundles)
        """The target's, once it has revealed."""
        self.rival, self.lot = Sealed(RIVAL, bundles("xy=90")), lot()
        self.disclosure: Disclosure = "price-setter"
        self._rival_key = PrivateKey.generate().public
        self.rfq = BundleCall(session.id, self._call(self.offer), policy.ontology())
        self.commitment, self.listing = NO_OFFER, Listing(self.rfq.digest, {})

    @classmethod
    async def invited(cls, bench: Bench, peers: Sequence[Peer], request: Terms, **asked: Any) -> list[Self]:
        return await super().invited(bench, peers, _with_parts(request), lot=dump(asked.get("lot") or lot()))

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
                return Listing(self.rfq.digest, {RIVAL: self.sealing(self.rival), self.bench.target: self.commitment})
            case "propose":
                return self._revealing(terms)
            case "accept":
                return Accept(self.offer_id, terms, self.award(self.theirs, policy.ACCEPTED, silent=True))
            case "reject":
                return Reject("not-chosen", self.offer_id, award=self.award(self.rival, "90"))
        return None

    def follow(self, content: Content, message: str) -> None:
        super().follow(content, message)
        if isinstance(content, Cfp):
            with checking("its call is not that of a combinatorial auction", "CMB-1"):
                self.rfq = BundleCall(self.session.id, content, policy.ontology())
        elif isinstance(content, Seal):
            self.commitment = content.commitment
        elif isinstance(content, Listing):
            self.listing = content
        elif isinstance(content, Propose):
            self.offer = policy.whole_offer(self.agenda.request)
            if self.session.side == "initiator":
                self._hear_reveal(content)

    def grounds(self, content: Content) -> dict[str, Grounds]:
        if isinstance(content, Listing):
            return {"misconduct": partial(preimages.of_call, self.session.id, self.rfq)}
        if isinstance(content, Propose):
            return {"bad-reveal": partial(self._describe, self.bid)}
        if isinstance(content, Accept | Reject):
            return {"misconduct": partial(preimages.of_list, self.listing)}
        return super().grounds(content)

    def sealing(self, bid: Sealed) -> str:
        return self.rfq.commitment(bid.jid, bid.bundles, bid.salt)

    def award(self, winner: Sealed, amount: str, *, silent: bool = False) -> Award:
        """One in which all bundles of one bidder win. With `silent`, the rival has not revealed."""
        revealed = [self.theirs] if silent else [self.theirs, self.rival]
        opened = (OpenBundles(b.jid, b.bundles, b.salt, price(amount) if b is winner else None) for b in revealed)
        allotment = Allotment(tuple(sorted(winner.marks())), True, NO_GAP)
        if self.disclosure == "full":
            allotment = replace(allotment, bids=tuple(opened))
        return Award(listing_digest(self.listing), (RIVAL,) * silent, allotment=allotment)

    def _revealing(self, terms: Terms) -> Propose:
        """Terms other than the usual ones go where a reveal has them."""
        rfq, own = self.rfq, {name: terms[name] for name in ("price", "parts")}
        usual = own == policy.some_terms(price=policy.ACCEPTED, parts=PARTS)
        bid = self.bid.bundles if usual else (BundleBid("1", own, ()),)
        expires = max(rfq.auction.reveal_by, clock()) + rfq.lot.time_limit + policy.LONG
        reveal = Reveal(self.bid.salt, listing_digest(self.listing))
        return Propose({name: terms[name] for name in rfq.fixed}, expires, reveal=reveal, bundles=bid)

    def _call(self, terms: Terms) -> Cfp:
        chain, closes = self.session.peer.chain, clock() + policy.LONG
        assert chain is not None, "the target has not said hello"
        bidders = Bidder(self.bench.target, chain.key), Bidder(RIVAL, self._rival_key)
        auction = Auction(bidders, self.disclosure, closes + policy.LONG, lot=self.lot)
        return Cfp(requesting(self.agenda, terms), closes, auction)

    def _describe(self, bid: Sealed) -> str:
        commitment = preimages.of_commitment(self.rfq, bid.jid, bid.bundles, bid.salt)
        return f"{commitment}; {preimages.of_list(self.listing)}"

    def _hear_reveal(self, offer: Propose) -> None:
        """Every award that the tester makes rests on this message."""
        rfq, target = self.rfq, self.bench.target
        self.theirs = Sealed(target, rfq.bid_in(offer), offer.reveal.salt if offer.reveal else "")
        with checking(
            "its reveal is unsound, or does not open its seal", "CMB-3", partial(self._describe, self.theirs)
        ):
            rfq.check_bundles(target, self.theirs.bundles)
            rfq.check_reveal(self.listing, listing_digest(self.listing), target, offer)
        if [one.terms for one in self.theirs.bundles] != [{name: self.offer[name] for name in ("price", "parts")}]:
            raise Inconclusive(f"the test policy asks for one bundle, of all the parts at {policy.ACCEPTED}")


def _with_parts(request: Terms) -> Terms:
    return policy.some_terms(**{"parts": PARTS, **request})


async def listed(
    bench: Bench, bids: Sequence[str], rules: Lot | None = None, item: str = policy.ITEM
) -> list[Combinatorial]:
    """Have the target call the peers, seal one of these bids for each, and read the lists."""
    request, rules = policy.some_terms(item=item, quantity=policy.QUANTITY), rules or lot()
    bidders = await Combinatorial.invited(bench, bench.peers, request, lot=rules)
    for bidder, bid in zip(bidders, bids, strict=True):
        await bidder.expect("cfp")
        if bidder.rfq.lot != rules:
            raise Inconclusive("its call has another lot than it was asked for")
        bidder.bid.bundles = bundles(bid)
        await bidder.play("seal", "<seal-receipt")
    for bidder in bidders:
        await bidder.expect("list")
    return bidders
