"""An English auction in which the target bids."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from functools import partial

from fipa_negotiation.acl.content import Accept, Propose, Standing, Withdraw
from fipa_negotiation.acl.parts import Role
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.case import case
from fipa_negotiation.conformance.identity import Identity
from fipa_negotiation.conformance.script import NO_OFFER
from fipa_negotiation.conformance.scripts.call import last_read, latest, refuses
from fipa_negotiation.conformance.scripts.english import EnglishAuction, calling
from fipa_negotiation.conformance.verdicts import Inconclusive, after, require
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import Json, dump

_bidder = partial(case, protocols="english", roles="responder")


def _rules(**changes: object) -> Callable[[Json], Json]:
    return lambda call: {"english": call["english"] | changes}


def _bidders(*places: int) -> Callable[[Json], Json]:
    return lambda call: _rules(bidders=[call["english"]["bidders"][place] for place in places])(call)


_BAD_CALLS: dict[str, tuple[str, Callable[[Json], Json], str]] = {
    "no-rules": ("has no rules", lambda _: {"english": None}, "malformed"),
    "listed-twice": ("lists a bidder twice", _bidders(0, 1, 0), "malformed"),
    "open-term": (
        "leaves a second term open",
        lambda c: {"agenda": c["agenda"] | {"request": {"item": "bolt"}}},
        "malformed",
    ),
    "no-step": ("has a step of nothing", _rules(min_step="0.00"), "malformed"),
    "early-bound": ("must close before it expires", _rules(closes_by="2020-01-01T00:00:00.000Z"), "malformed"),
    "not-listed": ("does not list this bidder", _bidders(0), "not-invited"),
}


async def _bad_call(edit: Callable[[Json], Json], code: str, bench: Bench) -> None:
    script = await EnglishAuction.begin(bench, policy.ITEM)
    await refuses(script, call := script.content("cfp"), code, (), edit(dump(call)))


for _name, (_fault, _edit, _code) in _BAD_CALLS.items():
    _bidder("ENG-2", _name, summary=f"A call that {_fault} is refused.")(partial(_bad_call, _edit, _code))


async def _outbids(role: Role, min_step: str, standing: str, least: str, bench: Bench) -> None:
    script = await calling(bench, role, min_step)
    await script.play(f"standing price={standing}", "<propose")
    bid, lot = latest(script, Propose), script.lot
    price = bid.terms.get("price")
    require(isinstance(price, Decimal) and lot.reaches(price, Decimal(least)), f"it bid {price}, where {least} is next")
    require(bid.expires > lot.rules.closes_by, "its bid expires before 'closes_by'")


for _name, _given in {"falling": ("1.00", "97.50", "96.50"), "rising": ("1.5%", "100.10", "101.61")}.items():
    _summary = f"Where prices are {_name}, a bid reaches the next price, and outlasts the auction."
    _bidder("ENG-3", _name, summary=_summary)(partial(_outbids, "seller" if _name == "rising" else "buyer", *_given))


@_bidder("ENG-3", "confirms")
async def _confirms(bench: Bench) -> None:
    """After a review, the winner repeats its bid."""
    script = await calling(bench)
    won = script.offer
    await script.play("defer", "confirm", "<propose")
    require(script.offer == won, "it confirmed other terms than it had bid")


_FALSE: dict[str, tuple[str, Callable[[EnglishAuction], Standing]]] = {
    "no-proof": ("comes without its message", lambda s: replace(s.standing("95.00"), bid=None)),
    "other-price": ("was signed at another price", lambda s: replace(s.standing("95.00"), bid=s.standing("96.00").bid)),
    "forged": (
        "is signed with another key than the call lists",
        lambda s: s.standing("95.00", Identity.issue(s.rival.jid, PrivateKey.generate())),
    ),
    "other-auction": (
        "is from another conversation",
        lambda s: s.standing("95.00", conversation=f"{s.session.peer.jid}/{'0' * 32}"),
    ),
    "own-bid": ("is the bidder's own", lambda s: replace(s.standing("100.00"), bid=last_read(s).message.jws)),
    "worse": ("is a step worse than the bidder's own", lambda s: s.standing("101.00")),
    "beyond-the-bound": (
        "closes after `closes_by`",
        lambda s: replace(s.standing("95.00"), closes=s.lot.rules.closes_by + 1),
    ),
}


async def _false_standing(make: Callable[[EnglishAuction], Standing], bench: Bench) -> None:
    script = await calling(bench)
    script.move(make(script))
    with after("a false standing bid", "MOV-2"):
        require((await script.expect()).act != "propose", "it bid against it")


for _name, (_fault, _make) in _FALSE.items():
    _summary = f"It does not bid against a standing bid that {_fault}."
    _bidder("ENG-9", _name, summary=_summary)(partial(_false_standing, _make))


async def _sound_standing(anonymous: bool, amount: str, bench: Bench) -> None:
    script = await calling(bench, anonymous=anonymous)
    script.move(replace(script.standing(amount), closes=script.lot.rules.closes_by))
    with after("a sound standing bid", "MOV-2"):
        answer = (await script.expect()).content
    require(answer != Withdraw("misconduct"), "it took a sound standing bid for misconduct")
    if answer.act != "propose":
        raise Inconclusive(f"it sent {answer.act} where the test policy asks for propose")


_bidder("ENG-11", "anonymous", summary="In an anonymous auction, a standing bid needs no proof.")(
    partial(_sound_standing, True, "95.00")
)
_bidder("ENG-11", "overtaken", summary="A standing bid may be less than a step worse than the bidder's own.")(
    partial(_sound_standing, False, "100.50")
)


@_bidder("ENG-17", "earlier-bid")
async def _earlier_bid(bench: Bench) -> None:
    """An accept that names no bid, or an earlier one, is refused."""
    script = await calling(bench)
    earlier = script.content("accept")
    await script.play("standing", "<propose")
    await refuses(script, Accept(NO_OFFER, script.offer), "unknown-offer", ())
    await refuses(script, earlier, "unknown-offer", ())


@_bidder("ENG-17", "other-price")
async def _other_price(bench: Bench) -> None:
    """An accept at another price than was bid is refused."""
    script = await calling(bench)
    await refuses(script, script.content("accept", price="99.00"), "terms-changed", ())
