"""A Vickrey RFQ that the target runs, from its call to the reveals. A second-score RFQ will do as well."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fipa_negotiation.acl.content import Listing, Propose, SealReceipt
from fipa_negotiation.acl.parts import Bidder, Reveal
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.case import case
from fipa_negotiation.conformance.script import NO_OFFER
from fipa_negotiation.conformance.scripts.call import called, last_read, latest, outlast, refuses
from fipa_negotiation.conformance.scripts.second_price import EITHER, listed, script_of
from fipa_negotiation.conformance.scripts.vickrey import Vickrey
from fipa_negotiation.conformance.verdicts import require
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.wire import to_json

_buyer = partial(case, protocols=EITHER, roles="initiator")


@_buyer("VIC-1", "bidders", peers=3)
async def _bidders(bench: Bench) -> None:
    """The call lists the three who are called, each with the key of its token."""
    first, *_ = await called(script_of(bench), bench)
    expected = {Bidder(peer.jid, peer.identity.key.public) for peer in bench.peers}
    require(set(first.rfq.auction.bidders) == expected, "its call lists other bidders, or other keys")


@_buyer("VIC-2", "sound-call")
async def _sound_call(bench: Bench) -> None:
    """The call is one that a bidder can take, and leaves time to reveal."""
    (bidder,) = await called(script_of(bench), bench, reserve=policy.RESERVE)
    require(bidder.rfq.auction.reveal_by > bidder.rfq.call.expires, "its 'reveal_by' is no later than the close")


@_buyer("VIC-5", "receipt", peers=2)
async def _receipt(bench: Bench) -> None:
    """A seal gets a receipt for the same commitment, while the call is still open."""
    bidder, _ = await called(script_of(bench), bench)
    await bidder.play("seal", "<seal-receipt")
    require(latest(bidder, SealReceipt).commitment == bidder.commitment, "its receipt is for another commitment")


@_buyer("VIC-7", "late-seal", waits=4)
async def _late_seal(bench: Bench) -> None:
    """A seal that comes after the close gets no receipt."""
    (bidder,) = await called(script_of(bench), bench, "short-call", policy.RESERVE)
    await outlast(bench, last_read(bidder))
    await bidder.session.answered(bidder.move("seal"))
    await bidder.session.never("seal-receipt", why="for a seal that was sent after the call had closed")


@_buyer("VIC-8", "waits-for-all", peers=2, waits=1)
async def _waits_for_all(bench: Bench) -> None:
    """No list goes out while a bidder may still seal."""
    first, second = await called(script_of(bench), bench)
    await first.play("seal", "<seal-receipt")
    await first.session.never("list", why="while the call was open, and another bidder had yet to answer")
    await second.play("seal", "<seal-receipt", "<list")


def _check_list(bidder: Vickrey, sealers: list[Vickrey]) -> None:
    listing, receipted = latest(bidder, Listing), {one.session.peer.jid: one.commitment for one in sealers}
    require(listing.call == bidder.rfq.digest, "its list lacks the hash of the call", grounds=bidder.describe_call)
    for jid in (*receipted, *listing.commitments):
        require(jid in listing.commitments, f"its list drops the commitment of {jid}")
        require(listing.commitments[jid] == receipted.get(jid), f"its list has a commitment that {jid} never made")


@_buyer("VIC-9", "complete", peers=4)
async def _complete(bench: Bench) -> None:
    """The list has the commitments of the three who sealed, and none for one who declined."""
    *sealers, declining = await called(script_of(bench), bench)
    declining.move("refuse")
    for bidder in sealers:
        await bidder.play("seal", "<seal-receipt")
    for bidder in sealers:
        await bidder.expect("list")
        _check_list(bidder, sealers)


@_buyer("VIC-9", "sealed-and-left", peers=2)
async def _sealed_and_left(bench: Bench) -> None:
    """The list keeps the commitment of a bidder that has withdrawn."""
    leaving, staying = bidders = await called(script_of(bench), bench)
    await leaving.play("seal", "<seal-receipt")
    await leaving.session.answered(leaving.move("withdraw"))
    await staying.play("seal", "<seal-receipt", "<list")
    _check_list(staying, bidders)


@_buyer("VIC-9", "at-the-deadline", peers=2, waits=4)
async def _at_the_deadline(bench: Bench) -> None:
    """When the call expires, the list goes out without a bidder that has been silent."""
    bidder, _ = await called(script_of(bench), bench, "short-call")
    await bidder.play("seal", "<seal-receipt")
    await bidder.expect("list", extra=policy.SHORT)
    _check_list(bidder, [bidder])


@_buyer("VIC-10", "same-list", peers=3)
async def _same_list(bench: Bench) -> None:
    """Three bidders get the same list."""
    first, *others = await listed(bench, ("95.00", "100.00", "105.00"))
    require(all(other.listing == first.listing for other in others), "it sent its bidders different lists")


def _terms(**changes: object) -> Callable[[Vickrey, Propose], Propose]:
    return lambda _, sound: replace(sound, terms=policy.whole_offer(sound.terms, **changes))


def _incomplete(_: Vickrey, sound: Propose) -> Propose:
    return replace(sound, terms={name: sound.terms[name] for name in policy.SCOPE})


def _reveal(salt: str | None = None, listing: str | None = None) -> Callable[[Vickrey, Propose], Propose]:
    def make(_: Vickrey, sound: Propose) -> Propose:
        assert sound.reveal is not None
        return replace(sound, reveal=Reveal(salt or sound.reveal.salt, listing or sound.reveal.listing))

    return make


def _short_lived(bidder: Vickrey, sound: Propose) -> Propose:
    return replace(sound, expires=bidder.rfq.auction.reveal_by)


_BAD_REVEALS: dict[str, tuple[str, Callable[[Vickrey, Propose], Propose], str]] = {
    "incomplete": ("lacks the terms that have defaults", _incomplete, "incomplete-offer"),
    "smaller-quantity": ("offers less than was requested", _terms(quantity=policy.QUANTITY - 1), "request-changed"),
    "off-default": ("moves a term that the call left at its default", _terms(express=True), "request-changed"),
    "no-salt": ("has no salt at all", lambda _, sound: replace(sound, reveal=None), "bad-reveal"),
    "other-list": ("signs another list", _reveal(listing=NO_OFFER), "bad-reveal"),
    "other-price": ("has another price than was sealed", _terms(price="99.99"), "bad-reveal"),
    "other-salt": ("has another salt than was sealed", _reveal(salt="0" * 32), "bad-reveal"),
    "short-lived": ("does not stand until after 'reveal_by'", _short_lived, "expired"),
}


async def _bad_reveal(make: Callable[[Vickrey, Propose], Propose], code: str, bench: Bench) -> None:
    (bidder,) = await listed(bench, (policy.ACCEPTED,))
    await refuses(bidder, make(bidder, bidder.revealing(bidder.bid)), code, ("propose", "<accept"))


for _name, (_fault, _make, _code) in _BAD_REVEALS.items():
    _buyer("VIC-13", _name, summary=f"A reveal that {_fault} is refused.")(partial(_bad_reveal, _make, _code))


@_buyer("VIC-13", "beyond-bounds")
async def _beyond_bounds(bench: Bench) -> None:
    """A reveal of a bid that the bidder's token does not allow is refused."""
    bench.peer.identity = bench.identity(bounds={"price": {"min": "95.00"}})
    (bidder,) = await listed(bench, ("94.99",))
    await refuses(bidder, bidder.content("propose"), "beyond-authority", ())


@_buyer("VIC-13", "other-key")
async def _other_key(bench: Bench) -> None:
    """A reveal under a new token is refused if its key is not the one in the call, which other bidders check."""
    (bidder,) = await listed(bench, (policy.ACCEPTED,))
    await bench.peer.greet(bench.identity())
    await refuses(bidder, bidder.content("propose"), "bad-reveal", ())


@_buyer("VIC-13", "too-large")
async def _too_large(bench: Bench) -> None:
    """A reveal that is padded until an award could not hold it is refused."""
    (bidder,) = await listed(bench, (policy.ACCEPTED,))
    session, reveal, identity = bidder.session, bidder.content("propose"), bench.peer.identity
    padded = to_json(session.payload(reveal)).encode() + b" " * 34_000  # Over 45,000 bytes in base64.
    said = session.count(reveal, sign(Typ.MESSAGE, padded, identity.key, identity.id), legal=False)
    bench.peer.post(said.jws)
    await session.refused(said, "too-large")
    await bidder.play("propose", "<accept")


@_buyer("VIC-15", "waits-for-reveals", peers=2, waits=2)
async def _waits_for_reveals(bench: Bench) -> None:
    """No award goes out while a bidder on the list still has time to reveal."""
    first, second = await listed(bench, ("100.00", "95.00"))
    await first.session.answered(first.move("propose"))
    await first.session.never("accept", "reject", why="a moment after the list, when a bidder had yet to reveal")
    await second.play("propose", "<accept")
