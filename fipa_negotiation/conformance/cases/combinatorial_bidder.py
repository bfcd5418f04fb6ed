"""A combinatorial auction in which the target bids 100.00 for both parts."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from fipa_negotiation.acl.combinatorial import Lot, OpenBundles
from fipa_negotiation.acl.content import Accept, Cfp, Propose
from fipa_negotiation.acl.parts import Award, Disclosure
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.case import case
from fipa_negotiation.conformance.cases.vickrey_winner import votes_yes
from fipa_negotiation.conformance.script import NO_OFFER
from fipa_negotiation.conformance.scripts.call import latest, refuses
from fipa_negotiation.conformance.scripts.combinatorial import PARTS, Combinatorial, bundles, lot
from fipa_negotiation.conformance.scripts.vickrey import REVEALED, price
from fipa_negotiation.conformance.verdicts import require

_bidder = partial(case, protocols="combinatorial", roles="responder")


def _auction(**changes: Any) -> Callable[[Cfp], Cfp]:
    return lambda call: replace(call, auction=call.auction and replace(call.auction, **changes))


def _request(**changes: object) -> Callable[[Cfp], Cfp]:
    def change(call: Cfp) -> Cfp:
        return replace(
            call, agenda=replace(call.agenda, request=policy.some_terms(**{**call.agenda.request, **changes}))
        )

    return change


_BAD_CALLS = {
    "no-lot": ("has no lot", _auction(lot=None)),
    "reserve": ("has a reserve", _auction(reserve=price(policy.RESERVE))),
    "no-items": ("requests no items", _request(parts=[])),
    "too-many-items": ("requests 501 items", _request(parts=list(range(501)))),
    "fixed-price": ("fixes the price", _request(price=policy.ACCEPTED)),
    "unknown-item": ("prices an item that it does not request", _auction(lot=lot(q=5))),
    "no-outside-price": ("pays by VCG, and lacks an outside price", _auction(lot=lot("vcg", x=60))),
    "out-of-range": ("could pay more by VCG than the price can be", _auction(lot=lot("vcg", x=500, y="500.01"))),
}


async def _bad_call(spoil: Callable[[Cfp], Cfp], bench: Bench) -> None:
    script = await Combinatorial.begin(bench, policy.ITEM)
    await refuses(script, spoil(script.rfq.call), "malformed", ())


for _name, (_fault, _spoil) in _BAD_CALLS.items():
    _bidder("CMB-2", _name, summary=f"A call that {_fault} is refused.")(partial(_bad_call, _spoil))


@_bidder("CMB-3", "opens-the-seal")
async def _opens_the_seal(bench: Bench) -> None:
    """A reveal has the sealed bundles and salt and the fixed terms, and stands for the time limit."""
    script = await Combinatorial.begin(bench, policy.ITEM)
    script.lot = replace(script.lot, time_limit=300)
    await script.play(*REVEALED.steps)
    offer = latest(script, Propose)
    require(offer.terms == script.rfq.fixed, "its reveal's own terms are not the fixed ones")
    require(offer.expires > script.rfq.auction.reveal_by + 300, "its reveal expires within the time limit")


@dataclass(frozen=True)
class _Auction:
    """The target wins, against a rival's 105.00."""

    rules: Lot = field(default_factory=lot)
    paid: str = policy.ACCEPTED
    disclosure: Disclosure = "price-setter"

    async def accept(self, bench: Bench) -> tuple[Combinatorial, Accept]:
        script = await Combinatorial.begin(bench, policy.ITEM)
        script.lot, script.disclosure, script.rival.bundles = self.rules, self.disclosure, bundles("xy=105")
        await script.play(*REVEALED.steps)
        terms = policy.whole_offer(script.rfq.fixed, parts=PARTS, price=self.paid)
        return script, Accept(script.offer_id, terms, script.award(script.theirs, self.paid))


_Rig = Callable[[Combinatorial, Accept], Accept]


def _award(change: Callable[[Combinatorial, Award], dict[str, Any]]) -> _Rig:
    def rig(script: Combinatorial, accept: Accept) -> Accept:
        assert accept.award is not None
        return replace(accept, award=replace(accept.award, **change(script, accept.award)))

    return rig


def _allots(change: Callable[[Combinatorial, tuple[OpenBundles, ...]], dict[str, Any]]) -> _Rig:
    """`change` is given the opened bids: the target's, and then the rival's."""

    def allotment(script: Combinatorial, award: Award) -> dict[str, Any]:
        assert award.allotment is not None
        return {"allotment": replace(award.allotment, **change(script, award.allotment.bids or ()))}

    return _award(allotment)


def _terms(**changes: object) -> _Rig:
    return lambda _, accept: replace(accept, terms=policy.whole_offer(accept.terms, **changes))


def _opens(place: int, **changes: Any) -> _Rig:
    return _allots(lambda _, bids: {"bids": tuple(replace(b, **changes) if b is bids[place] else b for b in bids)})


_AS_BID, _VCG = _Auction(), _Auction(lot("vcg", x=60, y=60), "105.00")
_FULL, _UNPROVED = replace(_VCG, disclosure="full"), _allots(lambda *_: {"optimal": False, "gap": "0.010000"})
_RIGGED: dict[str, tuple[str, _Auction, _Rig]] = {
    "other-list": ("is for another list", _AS_BID, _award(lambda *_: {"listing": NO_OFFER})),
    "no-allotment": ("has no allotment", _AS_BID, _award(lambda *_: {"allotment": None})),
    "optimal-with-a-gap": ("is optimal, and has a gap", _AS_BID, _allots(lambda *_: {"gap": "0.010000"})),
    "unproved-vcg": ("pays by VCG, and is not optimal", _VCG, _UNPROVED),
    "excluded": ("excludes it", _AS_BID, _award(lambda script, _: {"excluded": (script.bench.target,)})),
    "unmarked": ("marks only a rival's bundle", _AS_BID, _allots(lambda s, _: {"marks": tuple(s.rival.marks())})),
    "other-items": ("gives it other items than its bundle has", _AS_BID, _terms(parts=["x"])),
    "not-as-bid": ("pays more than its bid, under pay-as-bid", _AS_BID, _terms(price="100.01")),
    "below-its-bid": ("pays less than its bid", _VCG, _terms(price="99.99")),
    "over-the-outside": ("pays more than the outside prices", _VCG, _terms(price="120.01")),
    "withheld-bid": ("keeps back a bid that it promised to open", _FULL, _allots(lambda _, bids: {"bids": bids[:1]})),
    "misquoted-bid": ("opens a bid that was not sealed", _FULL, _opens(1, bundles=bundles("xy=106"))),
    "stray-mark": ("marks no opened bundle", _FULL, _allots(lambda s, _: {"marks": (*s.theirs.marks(), NO_OFFER)})),
    "two-stories": ("shows the others another payment", _FULL, _opens(0, price=price("104.00"))),
}


async def _rigged(auction: _Auction, rig: _Rig, bench: Bench) -> None:
    script, accept = await auction.accept(bench)
    script.move(rig(script, accept))
    script.move("prepare")
    await script.expect("withdraw", "vote-no", must=True)


for _name, (_fault, _rules, _rig) in _RIGGED.items():
    _summary = f"A winner does not vote for an award that {_fault}."
    _bidder("CMB-15", _name, level="commit", summary=_summary)(partial(_rigged, _rules, _rig))

_SOUND: dict[str, tuple[str, _Auction, _Rig]] = {
    "pay-as-bid": ("at its bid", _AS_BID, _terms()),
    "unproved": ("at its bid that is not proved optimal", _AS_BID, _UNPROVED),
    "vcg": ("by VCG", _VCG, _terms()),
    "full-disclosure": ("that opens every bid", _FULL, _terms()),
}


async def _sound(auction: _Auction, vary: _Rig, bench: Bench) -> None:
    script, accept = await auction.accept(bench)
    await votes_yes(script, vary(script, accept))


for _name, (_kind, _rules, _rig) in _SOUND.items():
    _summary = f"A winner takes an award {_kind}."
    _bidder("CMB-16", _name, level="commit", summary=_summary)(partial(_sound, _rules, _rig))
