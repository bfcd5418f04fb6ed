"""An English auction that the target runs."""

from functools import partial

from fipa_negotiation.acl.content import Accept, Standing
from fipa_negotiation.acl.parts import Bidder, Role
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.case import case
from fipa_negotiation.conformance.detours import unread_move
from fipa_negotiation.conformance.scripts.call import last_read, latest, outlast, refuses
from fipa_negotiation.conformance.scripts.english import EnglishAuction, called
from fipa_negotiation.conformance.session import Said
from fipa_negotiation.conformance.verdicts import after, require
from fipa_negotiation.wire import format_instant

_auctioneer = partial(case, protocols="english", roles="initiator", peers=2)
_ROUNDING = 0.01


async def _bid(bidder: EnglishAuction, price: str) -> Said:
    said = bidder.move("propose", price=price)
    await bidder.session.answered(said)
    return said


async def _shown(leader: EnglishAuction, outbid: EnglishAuction) -> Standing:
    """Whichever of the two hears first, it must be the one that is outbid."""
    sessions = leader.session, outbid.session
    await outbid.bench.watch.until(lambda: any(len(one.moves) > one.read for one in sessions), "its standing")
    told = [heard.act for heard in leader.session.moves[leader.session.read :]]
    require("standing" not in told, "it told the leader that it is outbid")
    require((await outbid.expect("standing", "accept")).act == "standing", "it accepted a bid that does not lead")
    return latest(outbid, Standing)


@_auctioneer("ENG-1", "bidders")
async def _bidders(bench: Bench) -> None:
    """The call lists those who are called, with their keys."""
    listed = (await called(bench))[0].lot.rules.bidders or ()
    require(set(listed) == {Bidder(peer.jid, peer.identity.key.public) for peer in bench.peers}, "it lists others")


@_auctioneer("ENG-4", "misses-the-reserve", peers=1)
async def _misses_the_reserve(bench: Bench) -> None:
    """A first bid that does not reach the reserve is refused."""
    (bidder,) = await called(bench)
    await refuses(bidder, bidder.content("propose", price="110.01"), "short-bid", ())


@_auctioneer("ENG-4", "short-step")
async def _short_step(bench: Bench) -> None:
    """A bid that beats the price shown by less than a step is refused."""
    first, second = await called(bench)
    await first.play("propose price=100.00")
    await second.play("propose price=105.00", "<standing")
    await refuses(second, second.content("propose", price="99.01"), "short-bid", ())


@_auctioneer("ENG-4", "short-lived", peers=1)
async def _short_lived(bench: Bench) -> None:
    """A bid that does not outlast the latest closing time is refused."""
    (bidder,) = await called(bench)
    edit = {"expires": format_instant(bidder.lot.rules.closes_by)}
    await refuses(bidder, bidder.content("propose"), "expired", (), edit)


@_auctioneer("ENG-5", "overtaken")
async def _overtaken(bench: Bench) -> None:
    """A bid that comes after a better one is taken, and its bidder may bid again and win."""
    first, second = await called(bench)
    await _bid(first, "90.00")
    with after("a bid that was overtaken", "MOV-2"):
        await second.play("propose price=110.00", "<standing", "propose price=89.00")
    await first.play("<standing", "refuse")
    await second.expect("accept")


async def _names_the_leader(role: Role, prices: tuple[str, str], anonymous: bool, bench: Bench) -> None:
    first, second = await called(bench, role=role, anonymous=anonymous)
    await _bid(second, prices[1])
    leading = first.move("propose", price=prices[0])
    standing = await _shown(first, second)
    require(standing.price.get("price") == first.offer["price"], f"it names another price than {prices[0]}")
    require(standing.bid == (None if anonymous else leading.jws), "its 'bid' is not what the call promised")


for _name, (_summary, *_given) in {
    "equal": ("Of equal bids, that of the earlier bidder in the call stands.", "buyer", ("100.00", "100.00"), False),
    "rising": ("Where prices rise, the highest bid stands.", "seller", ("100.50", "100.00"), False),
    "anonymous": ("An anonymous auction shows the best price alone.", "buyer", ("99.50", "100.00"), True),
}.items():
    _auctioneer("ENG-6", _name, summary=_summary)(partial(_names_the_leader, *_given))  # type: ignore[arg-type]


@_auctioneer("ENG-7", "not-the-leader")
async def _not_the_leader(bench: Bench) -> None:
    """The leader is not asked to beat its own bid."""
    first, second = await called(bench)
    await _bid(second, "95.00")
    first.move("propose")
    await _shown(second, first)
    await second.session.never("standing", why="to the leader")


async def _extends(max_extension: int, bench: Bench) -> None:
    first, second = await called(bench, extension=900, max_extension=max_extension)
    lot, opened = first.lot, last_read(first).sent_at()
    await first.play("propose price=100.00")
    await second.play("propose price=105.00", "<standing")
    least, most = (lot.closing_after(at, lot.call.expires) for at in (opened, last_read(second).sent_at()))
    closes = latest(second, Standing).closes
    require(least - _ROUNDING <= closes <= most + _ROUNDING, f"it closes {closes - most:+.0f} s from when it should")


_auctioneer("ENG-12", "extended", summary="A bid puts the closing time off by the extension.")(partial(_extends, 3600))
_auctioneer("ENG-12", "bounded", summary="No extension goes past the call's bound.")(partial(_extends, 60))


@_auctioneer("ENG-13", "stays-open", waits=policy.SHORT)
async def _stays_open(bench: Bench) -> None:
    """While a rival has yet to answer, an auction that a bid has extended outlasts its first closing time."""
    first, _ = await called(bench, "short-call", extension=60)
    call = last_read(first)
    first.move("propose")
    await outlast(bench, call)
    await first.session.never("accept", seconds=0, why="before the closing time, while another bidder was left")


@_auctioneer("ENG-14", "too-late", peers=1, waits=policy.SHORT)
async def _too_late(bench: Bench) -> None:
    """A bid that comes after the closing time does not win, and does not open the auction again."""
    (bidder,) = await called(bench, "short-call")
    await outlast(bench, last_read(bidder))
    await bidder.session.answered(bidder.session.wrong(bidder.content("propose")))
    await bidder.session.never("accept", why="for a bid that came after the close")


@_auctioneer("ENG-15", "last-bid")
async def _last_bid(bench: Bench) -> None:
    """The winner is accepted at its own last bid."""
    first, second = await called(bench)
    await first.play("propose price=100.00")
    await second.play("propose price=105.00", "<standing", "propose price=80.00")
    await first.play("<standing", "refuse")
    won = second.offer_id, second.offer
    await second.expect("accept")
    accept = latest(second, Accept)
    require((accept.offer, accept.terms) == won, "it accepts another bid, or other terms")


@_auctioneer("ENG-16", "leader-left")
async def _leader_left(bench: Bench) -> None:
    """A worse bid does not win because the leader has withdrawn."""
    first, second = await called(bench)
    first.move("propose", price="90.00")
    await first.session.answered(first.move("withdraw"))
    second.move("propose")
    await unread_move(second.session)
    require((await second.expect()).act != "accept", "it accepted the next bidder")
