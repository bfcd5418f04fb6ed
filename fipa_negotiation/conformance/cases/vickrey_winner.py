"""A Vickrey RFQ in which the target, who bids 100.00, is told that it has won."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fipa_negotiation.acl.content import Accept, Cfp, Content, Reject, Withdraw
from fipa_negotiation.acl.parts import Award, Disclosure, OpenBid, Reveal
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.case import case
from fipa_negotiation.conformance.script import NO_OFFER, Script
from fipa_negotiation.conformance.scripts.call import refuses, refuses_late_accept
from fipa_negotiation.conformance.scripts.second_price import EITHER, script_of
from fipa_negotiation.conformance.scripts.vickrey import REVEALED, Bid, Vickrey, price
from fipa_negotiation.conformance.verdicts import Inconclusive, after, require
from fipa_negotiation.conformance.watch import QUIET
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.wire import dump

_bidder = partial(case, protocols="vickrey", roles="responder")


@dataclass(frozen=True)
class _Auction:
    """By default the target wins, and is paid 105.00."""

    rivals: tuple[str, ...] = ("105.00", "108.00")
    reserve: str | None = "110.00"
    disclosure: Disclosure = "price-setter"
    place: int = 0
    silent: int = 0
    """How many of the rivals, from the first, do not reveal."""

    async def revealed(self, bench: Bench) -> tuple[Vickrey, Award]:
        script = await script_of(bench).begin(bench, policy.ITEM)
        script.rivals = [Bid.of_rival(f"rival-{number}", bid) for number, bid in enumerate(self.rivals, 1)]
        script.reserve = price(self.reserve) if self.reserve else None
        script.disclosure, script.place = self.disclosure, self.place
        await script.play(*REVEALED.steps)
        return script, script.award([rival.jid for rival in script.rivals[: self.silent]])


def accept_of(script: Vickrey, award: Award) -> Accept:
    return Accept(script.offer_id, policy.whole_offer(script.rfq.fixed, **(award.price or {})), award)


@_bidder("VIC-23", "no-award", protocols=EITHER)
async def _no_award(bench: Bench) -> None:
    """An accept and a reject that carry no award are refused."""
    script, award = await _Auction().revealed(bench)
    await refuses(script, replace(accept_of(script, award), award=None), "malformed", ())
    await refuses(script, Reject("not-chosen", script.offer_id), "malformed", ())
    await script.session.answered(script.move(accept_of(script, award)))


@_bidder("VIC-23", "unknown-offer", protocols=EITHER)
async def _unknown_offer(bench: Bench) -> None:
    """An accept that does not name the reveal is refused."""
    script, award = await _Auction().revealed(bench)
    await refuses(script, replace(accept_of(script, award), offer=NO_OFFER), "unknown-offer", ())
    await script.session.answered(script.move(accept_of(script, award)))


@_bidder("VIC-23", "expired", protocols=EITHER, waits=8)
async def _expired(bench: Bench) -> None:
    """An accept that comes after the reveal has expired is not taken."""
    script, closes = await script_of(bench).begin(bench, "short-offer"), clock() + policy.SHORT
    auction = replace(script.rfq.auction, reveal_by=closes + 1)
    script.move(Cfp(script.agenda, closes, auction))
    await script.play(*REVEALED.steps[1:])
    await refuses_late_accept(script)


_Rig = Callable[[Vickrey, Award], Accept]


def _says(**changes: Any) -> _Rig:
    return lambda script, award: accept_of(script, replace(award, **changes))


def _wins(amount: str, setter: Callable[[Vickrey], str | None] = lambda script: None) -> _Rig:
    def rig(script: Vickrey, award: Award) -> Accept:
        return _says(winner=script.bench.target, price=price(amount), setter=setter(script))(script, award)

    return rig


def _first_rival(script: Vickrey) -> str:
    return script.reveal_of(script.rivals[0])


def _shill(script: Vickrey) -> str:
    return script.reveal_of(Bid.of_rival("shill", "101.00"))


def _forged(script: Vickrey) -> str:
    return script.reveal_of(replace(script.rivals[0], identity=Bid.of_rival("rival-1", "105.00").identity))


def _lowered(script: Vickrey) -> str:
    return script.reveal_of(replace(script.rivals[0], price=price("101.00")))


def _elsewhere(script: Vickrey) -> str:
    return script.reveal_of(script.rivals[0], conversation=f"{script.session.peer.jid}/{'0' * 32}")


def _for_another_list(script: Vickrey) -> str:
    rival = script.rivals[0]
    return script.reveal_of(rival, content=dump(replace(script.revealing(rival), reveal=Reveal(rival.salt, NO_OFFER))))


def _misquotes(script: Vickrey, award: Award) -> Accept:
    last = script.rivals[-1]
    others = (bid for bid in award.bids or () if bid.bidder != last.jid)
    return _says(bids=(*others, OpenBid(last.jid, price("109.00"), last.salt)))(script, award)


def _withholds(script: Vickrey, award: Award) -> Accept:
    return _says(bids=tuple(bid for bid in award.bids or () if bid.bidder != script.rivals[-1].jid))(script, award)


def _excludes_the_setter(script: Vickrey, award: Award) -> Accept:
    return _says(excluded=(script.rivals[0].jid,))(script, award)


def _excludes_the_winner(script: Vickrey, award: Award) -> Accept:
    return _says(excluded=(script.bench.target,))(script, award)


def _pays_less(script: Vickrey, award: Award) -> Accept:
    return replace(accept_of(script, award), terms=script.offer)


_USUAL, _FULL = _Auction(), _Auction(disclosure="full")
_RIGGED: dict[str, tuple[str, _Auction, _Rig]] = {
    "other-list": ("is for another list", _USUAL, _says(listing=NO_OFFER)),
    "misquoted-bid": ("opens a bid that was not sealed", _FULL, _misquotes),
    "withheld-bid": ("keeps back a bid that the call promised to open", _FULL, _withholds),
    "invented-setter": ("takes its price from one who was not called", _USUAL, _wins("101.00", _shill)),
    "foreign-setter": ("takes its price from another conversation", _USUAL, _wins("105.00", _elsewhere)),
    "forged-setter": ("shows a reveal that its bidder did not sign", _USUAL, _wins("105.00", _forged)),
    "lowered-setter": ("takes its price from a bid that was not sealed", _USUAL, _wins("101.00", _lowered)),
    "setter-of-other-list": ("shows a reveal to another list", _USUAL, _wins("105.00", _for_another_list)),
    "excluded-setter": ("excludes the bidder that sets the price", _USUAL, _excludes_the_setter),
    "excluded-winner": ("excludes its own winner", _USUAL, _excludes_the_winner),
    "no-setter": ("shows no reveal, though there is no reserve", _Auction(reserve=None), _wins("105.00")),
    "first-price": ("pays the winner its own bid", _USUAL, _says(price=price("100.00"))),
    "below-the-reserve": ("pays a sole bidder less than the reserve", _Auction(()), _wins("100.00")),
    "sole-bidder": ("goes to a sole bidder, with no reserve", _Auction((), None), _wins("100.00")),
    "over-the-reserve": ("goes to a bid above the reserve", _Auction((), "95.00"), _wins("95.00")),
    "undercut": ("shows a lower bid than the winner's", _Auction(("95.00",)), _wins("95.00", _first_rival)),
    "lost-tie": (
        "breaks a tie against the call's order",
        _Auction(("100.00",), place=1),
        _wins("100.00", _first_rival),
    ),
    "other-winner": ("names another winner", _Auction(("95.00",)), _says()),
    "other-terms": ("has another price than the accept", _USUAL, _pays_less),
}


async def _rigged(auction: _Auction, rig: _Rig, bench: Bench) -> None:
    script, award = await auction.revealed(bench)
    await declines(script, rig(script, award))


async def declines(script: Vickrey, accept: Accept) -> None:
    script.move(accept)
    script.move("prepare")
    await script.expect("withdraw", "vote-no", must=True)


for _name, (_fault, _auction, _rig) in _RIGGED.items():
    _summary = f"A winner does not vote for an award that {_fault}."
    _bidder("VIC-24", _name, level="commit", summary=_summary)(partial(_rigged, _auction, _rig))

_SOUND: dict[str, tuple[str, _Auction]] = {
    "second-price": ("at the second lowest bid", _USUAL),
    "full-disclosure": ("that opens every bid", replace(_FULL, rivals=("90.00", "105.00", "120.00"), silent=1)),
    "no-reserve": ("with no reserve", _Auction(reserve=None)),
    "won-tie": ("in a tie that the call's order gives it", _Auction(("100.00",))),
    "capped": ("at the reserve, where the second bid is above that", _Auction(("120.00",))),
    "sole-bidder": ("at the reserve, as the sole bidder", _Auction(())),
    "rival-excluded": ("from which a rival is excluded", _Auction(("90.00", "105.00"), silent=1)),
}


async def _sound(auction: _Auction, bench: Bench) -> None:
    await takes(*await auction.revealed(bench))


async def takes(script: Vickrey, award: Award) -> None:
    await votes_yes(script, accept_of(script, award))


async def votes_yes(script: Script, accept: Content) -> None:
    script.move(accept)
    script.move("prepare")
    with after("a sound move", "MOV-2"):
        answer = await script.expect()
    require(answer.content != Withdraw("misconduct"), "it withdrew for misconduct from a sound award")
    if answer.act != "vote-yes":
        raise Inconclusive(f"it sent {answer.act} where the test policy asks for vote-yes")


for _name, (_kind, _auction) in _SOUND.items():
    _bidder("VIC-25", _name, level="commit", summary=f"A winner takes an award {_kind}.")(partial(_sound, _auction))


@_bidder("VIC-26", "bad-award")
async def _leaves_a_bad_award(bench: Bench) -> None:
    """A winner that is paid its own bid, and not the second lowest, withdraws for misconduct."""
    script, award = await _USUAL.revealed(bench)
    said = script.move(_says(price=price("100.00"))(script, award))
    await script.session.answered(said)
    left = await bench.watch.within(QUIET, lambda: script.session.moves[script.session.read :])
    require(
        left and left[0].content == Withdraw("misconduct"), "it took the award, and did not withdraw for misconduct"
    )
