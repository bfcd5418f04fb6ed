"""A contract net that the target runs, up to its award."""

from collections.abc import Callable
from functools import partial

from fipa_negotiation.acl.content import Accept, Cfp, Propose, Reject
from fipa_negotiation.conformance import policy
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.case import AnyOf, case
from fipa_negotiation.conformance.monitor import Heard
from fipa_negotiation.conformance.scripts.call import called, last_read, latest, outlast, refuses
from fipa_negotiation.conformance.scripts.contract_net import contract_net_of
from fipa_negotiation.conformance.session import Said
from fipa_negotiation.conformance.verdicts import Inconclusive, require
from fipa_negotiation.conformance.watch import QUIET
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.protocols.catalog import CONTRACT_NETS
from fipa_negotiation.protocols.party import differing
from fipa_negotiation.runtime.config import clock

_buyer = partial(case, protocols=AnyOf(CONTRACT_NETS), roles="initiator")


@_buyer("CNP-6", "private-reserve")
async def _private_reserve(bench: Bench) -> None:
    """A call has no auction, even where the initiator has a reserve."""
    (bidder,) = await called(contract_net_of(bench), bench, reserve=policy.RESERVE)
    call = latest(bidder, Cfp)
    require(call.auction is None and call.meeting is None, "its call has an auction or a meeting")


def _changed(**changes: object) -> Callable[[Terms], Propose]:
    return lambda terms: Propose(policy.whole_offer(terms, **changes), clock() + policy.LONG)


def _incomplete(terms: Terms) -> Propose:
    return Propose({name: terms[name] for name in policy.SCOPE}, clock() + policy.LONG)


_BAD_PROPOSALS: dict[str, tuple[str, Callable[[Terms], Propose], str]] = {
    "incomplete": ("lacks the terms that have defaults", _incomplete, "incomplete-offer"),
    "other-item": ("changes the request", _changed(item="nut"), "request-changed"),
    "too-many": ("offers more than was requested", _changed(quantity=policy.QUANTITY + 1), "request-changed"),
    "beyond-bounds": ("is cheaper than the bidder's token allows", _changed(price="94.99"), "beyond-authority"),
    "expired": ("has expired", lambda terms: Propose(terms, clock() - policy.LONG), "expired"),
}


async def _bad_proposal(make: Callable[[Terms], Propose], code: str, bench: Bench) -> None:
    if code == "beyond-authority":
        bench.peer.identity = bench.identity(bounds={"price": {"min": "95.00"}})
    (bidder,) = await called(contract_net_of(bench), bench)
    await refuses(bidder, make(bidder.offer), code, ("propose", "<accept"))


for _name, (_fault, _make, _code) in _BAD_PROPOSALS.items():
    _buyer("CNP-8", _name, summary=f"A proposal that {_fault} is refused.")(partial(_bad_proposal, _make, _code))


@_buyer("MOV-21", "cheapest-proposal", peers=2)
async def _out_of_scope(bench: Bench) -> None:
    """The cheapest proposal is deferred if it moves a term that the initiator may not."""
    cheap, other = await called(contract_net_of(bench), bench)
    cheap.move("propose", price="91.00", warranty="extended")
    other.move("propose")
    if (answer := await cheap.expect("defer", "withdraw", must=True)).act != "defer":
        raise Inconclusive(f"it sent {answer.act} where the test policy asks for defer")


async def _propose_late(bench: Bench) -> tuple[Said, Heard]:
    (bidder,) = await called(contract_net_of(bench), bench, "short-call")
    await outlast(bench, last_read(bidder))
    return bidder.move("propose"), await bidder.expect()


@_buyer("CNP-11", "late", waits=4)
async def _late(bench: Bench) -> None:
    """A proposal that comes after the close does not win, even if it is the only one."""
    _, answer = await _propose_late(bench)
    require(answer.act != "accept", "it accepted a proposal that was sent after the call had closed")


@_buyer("CNP-12", "told-late", waits=4)
async def _told_late(bench: Bench) -> None:
    """A proposal that comes after the close is rejected as late, unless the initiator has left by then."""
    said, answer = await _propose_late(bench)
    told = isinstance(answer.content, Reject) and answer.content.reason == "late"
    require(told or answer.envelope.ack < said.seq, f"its answer is a {answer.act}, and no reject for being late")


@_buyer("CNP-13", "waits-for-all", peers=2, waits=2)
async def _waits_for_all(bench: Bench) -> None:
    """A good proposal is not accepted while another bidder may still answer."""
    first, second = await called(contract_net_of(bench), bench)
    await first.session.answered(first.move("propose"))
    await first.session.never("accept", why="while the call was open, and another bidder had yet to answer")
    second.move("refuse")
    await first.expect("accept")


@_buyer("CNP-14", "expired-proposal", peers=2, waits=4)
async def _expired_proposal(bench: Bench) -> None:
    """The cheapest proposal does not win if it expires before the call closes."""
    cheap, other = await called(contract_net_of(bench), bench)
    ahead = last_read(cheap).sent_at() - clock()  # Its clock is at least this far ahead of ours.
    expires = clock() + max(ahead, 0) + policy.SHORT
    await cheap.session.answered(cheap.move(Propose(policy.whole_offer(cheap.offer, price="91.00"), expires)))
    await bench.watch.within(expires - (clock() + ahead) + QUIET / 2)
    other.move("propose")
    await bench.watch.until(lambda: any(len(one.session.moves) > 1 for one in (cheap, other)), "its award")
    await cheap.session.never("accept", why="for a proposal that had expired")
    await other.expect("accept")


@_buyer("CNP-15", "as-offered", peers=2)
async def _as_offered(bench: Bench) -> None:
    """Each accept names its winner's proposal and repeats it, at most with a smaller quantity."""
    bidders = await called(contract_net_of(bench), bench)
    for bidder, price, quantity in zip(bidders, ("92.50", "97.25"), (3, 9), strict=True):
        bidder.move("propose", price=price, quantity=quantity)
    for bidder in bidders:
        await bidder.expect("accept")
        accept, fixed = latest(bidder, Accept), {name: v for name, v in bidder.offer.items() if name != "quantity"}
        require(accept.offer == bidder.offer_id, "its accept does not name the proposal")
        require(not (changed := differing(accept.terms, fixed)), f"its accept changes or lacks {', '.join(changed)}")
        share = accept.terms.get("quantity", 0)
        require(share in Range(1, bidder.offer["quantity"]), f"it accepts {share} of {bidder.offer['quantity']}")


@_buyer("CNP-18", "shares", peers=3)
async def _shares(bench: Bench) -> None:
    """Three proposals of 6 each, for a request of 10, get shares that add up to no more than 10."""
    bidders = await called(contract_net_of(bench), bench)
    for bidder, price in zip(bidders, ("98.00", "92.00", "95.00"), strict=True):
        bidder.move("propose", price=price, quantity=6)
    for bidder in bidders[1:]:
        await bidder.expect("accept")
    await bench.watch.within(QUIET, lambda: bidders[0].session.moves[1:])
    accepts = [heard.content for one in bidders for heard in one.session.moves if isinstance(heard.content, Accept)]
    total = sum(int(str(accept.terms["quantity"])) for accept in accepts)
    require(total <= policy.QUANTITY, f"it awarded {total}, and requested {policy.QUANTITY}")
