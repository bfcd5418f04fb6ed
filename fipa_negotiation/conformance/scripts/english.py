"""The tester's part in an English auction.

As the initiator it also plays the target's rival, which has a key but no account.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import ClassVar, Self

from fipa_negotiation.acl.content import Cfp, Confirm, Content, Propose, Standing
from fipa_negotiation.acl.parts import Bidder, English, Role
from fipa_negotiation.conformance import manifest, policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.identity import Identity
from fipa_negotiation.conformance.peer import Peer
from fipa_negotiation.conformance.script import Route, Script, commit_routes
from fipa_negotiation.conformance.scripts.call import CALLED, call_routes, requesting
from fipa_negotiation.conformance.session import Session
from fipa_negotiation.conformance.speech import signed
from fipa_negotiation.conformance.verdicts import Inconclusive, checking
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.english.rules import Lot
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.signing.keys import PrivateKey

PROPOSED = Route(("cfp", "<propose"))
_SETTINGS = {"min_step": "1.00", "extension": 10, "max_extension": 60, "anonymous": False}
_OPENING = {"buyer": policy.RESERVE, "seller": "90.00"}


def _as_initiator() -> dict[str, Route]:
    return {
        **call_routes("responder", "propose"),
        "proposed": PROPOSED,
        "initiator-deferred": PROPOSED.on("defer"),
        "confirming": PROPOSED.on("defer", "confirm", then=("propose",)),
        **commit_routes("responder", PROPOSED.on("accept"), committed="committed"),
    }


def _as_bidder() -> dict[str, Route]:
    proposed = CALLED.on("propose", then=("accept", "prepare"))
    return {
        **call_routes("initiator", "propose"),
        "proposed": proposed,
        **commit_routes("initiator", proposed.on("<accept", then=("prepare",)), committed="committed"),
    }


class EnglishAuction(Script):
    protocol = "english"
    routes: ClassVar[Mapping[manifest.Role, Mapping[str, Route]]] = {
        "responder": _as_initiator(),
        "initiator": _as_bidder(),
    }
    unreachable: ClassVar[Mapping[manifest.Role, Mapping[str, str]]] = {
        "initiator": {"start": "nothing is known of it yet"}
        | dict.fromkeys(("initiator-deferred", "confirming"), "no award goes to review")
    }
    turns: ClassVar[Mapping[manifest.Role, tuple[str, str]]] = {
        "responder": ("proposed", "standing"),
        "initiator": ("called", "propose"),
    }

    def __init__(self, bench: Bench, session: Session, request: Terms) -> None:
        super().__init__(bench, session, request)
        self.rival = Identity.issue("rival@rivals.invalid", PrivateKey.generate())
        self.min_step, self.anonymous = "1.00", False
        """With the agenda's role, what its next call as the initiator will say."""
        self.lot = Lot(self._call(self.offer), policy.ontology())

    @classmethod
    async def begin(cls, bench: Bench, item: str) -> Self:
        if bench.role != "initiator":
            return await super().begin(bench, item)
        return (await cls.auctioned(bench, [bench.peer], item))[0]

    @classmethod
    async def auctioned(
        cls, bench: Bench, peers: Sequence[Peer], item: str, role: Role = "buyer", **settings: object
    ) -> list[Self]:
        """Have the target call these. The calls have not been read."""
        asked = {"reserve": {"price": _OPENING[role]}, "settings": _SETTINGS | settings}
        request = policy.some_terms(item=item, quantity=policy.QUANTITY)
        return await cls.invited(bench, peers, request, **asked, **({"role": role} if role == "seller" else {}))

    def own_content(self, act: str, terms: Terms) -> Content | None:
        match act:
            case "cfp":
                return self._call(terms)
            case "propose":
                return Propose(terms, max(self.lot.rules.closes_by, clock()) + policy.LONG)
            case "standing":
                return self.standing(terms["price"])
            case "confirm":
                return Confirm()
        return None

    def follow(self, content: Content, message: str) -> None:
        super().follow(content, message)
        if isinstance(content, Cfp):
            with checking("its call is not that of an English auction", "ENG-1"):
                self.lot = Lot(content, policy.ontology())

    def standing(self, amount: object, signer: Identity | None = None, **changes: object) -> Standing:
        """The rival's bid at this price. `changes` alter the payload of its message."""
        rival, bid = self.rival, self.content("propose", price=amount)
        names = {"sender": rival.jid, "receiver": self.session.peer.jid, "token": rival.id, "seq": 1, "prev": None}
        jws = signed(self.session.payload(bid) | names | changes, signer or rival)
        return Standing(policy.some_terms(price=amount), self.lot.call.expires, None if self.anonymous else jws)

    def _call(self, terms: Terms) -> Cfp:
        chain, closes = self.session.peer.chain, clock() + policy.LONG
        assert chain is not None, "the target has not said hello"
        bidders = Bidder(self.rival.jid, self.rival.key.public), Bidder(self.bench.target, chain.key)
        reserve = policy.some_terms(price=_OPENING[self.agenda.role or "buyer"])
        rules = English(self.min_step, 10, closes + 60, reserve, None if self.anonymous else bidders)
        return Cfp(requesting(self.agenda, terms), closes, english=rules)


async def calling(
    bench: Bench, role: Role = "buyer", min_step: str = "1.00", anonymous: bool = False
) -> EnglishAuction:
    """Call the target under these rules, and read its first bid."""
    script = await EnglishAuction.begin(bench, policy.ITEM)
    script.agenda, script.min_step, script.anonymous = replace(script.agenda, role=role), min_step, anonymous
    await script.play(*PROPOSED.steps)
    if script.offer.get("price") != Decimal(policy.ACCEPTED):
        raise Inconclusive(f"it bid {script.offer.get('price')} where the test policy asks for {policy.ACCEPTED}")
    return script


async def called(
    bench: Bench, item: str = policy.ITEM, role: Role = "buyer", **settings: object
) -> list[EnglishAuction]:
    """Have the target call all of the case's peers, and read the calls."""
    bidders = await EnglishAuction.auctioned(bench, bench.peers, item, role, **settings)
    for bidder in bidders:
        await bidder.expect("cfp")
    lot, asked, rising = bidders[0].lot, _SETTINGS | settings, role == "seller"
    priced = lot.reserve == Decimal(_OPENING[role]) and lot.next_price(Decimal(100)) == (101 if rising else 99)
    if not priced or lot.rules.extension != asked["extension"] or bool(lot.keys) == asked["anonymous"]:
        raise Inconclusive("its call has another role, reserve or settings than it was asked for")
    return bidders
