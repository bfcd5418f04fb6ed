"""The award of a Vickrey RFQ that the target runs. Each expected result is written out, not computed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from fipa_negotiation.acl.content import Accept, Reject
from fipa_negotiation.acl.parts import Award
from fipa_negotiation.conformance import policy, preimages
from fipa_negotiation.conformance.bench import Bench
from fipa_negotiation.conformance.case import case
from fipa_negotiation.conformance.scripts.call import called, last_read, latest
from fipa_negotiation.conformance.scripts.second_price import EITHER, listed, script_of
from fipa_negotiation.conformance.scripts.vickrey import Vickrey
from fipa_negotiation.conformance.verdicts import Inconclusive, Violation, require
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.protocols.sealed_call import listing_digest

_buyer = partial(case, protocols=EITHER, roles="initiator")
_THREE = ("100.00", "95.00", "105.00")  # The second wins, and the first sets the price.


class _Result(NamedTuple):
    summary: str
    bids: tuple[str, ...]
    reserve: str | None
    winner: int | None = None
    price: str | None = None


_RESULTS = {
    "second-price": _Result("The lowest bid wins, and is paid the second lowest.", _THREE, "110.00", 1, "100.00"),
    "no-reserve": _Result("With no reserve, any second bid sets the price.", ("900.00", "9.50"), None, 1, "900.00"),
    "capped": _Result("The price is never above the reserve.", ("110.01", "95.00"), "110.00", 1, "110.00"),
    "at-the-reserve": _Result("A bid that equals the reserve can win.", ("110.00", "120.00"), "110.00", 0, "110.00"),
    "over-the-reserve": _Result("No bid above the reserve wins.", ("110.01", "120.00"), "110.00"),
    "sole-bidder": _Result("A sole bidder is paid the reserve.", ("95.00",), "110.00", 0, "110.00"),
    "sole-bidder-no-reserve": _Result("A sole bidder does not win if there is no reserve.", ("95.00",), None),
}


async def award_to(bidder: Vickrey, extra: float = 0) -> Award:
    content = (await bidder.expect("accept", "reject", extra=extra)).content
    if not isinstance(content, Accept | Reject) or content.award is None:
        raise Violation(f"its {content.act} carries no award", "VIC-20")
    return content.award


async def awards_to(bidders: Sequence[Vickrey], extra: float = 0) -> list[Award]:
    """These reveal, last first, and read what they are told."""
    for bidder in reversed(bidders):
        bidder.move("propose")
    return [await award_to(bidder, extra) for bidder in bidders]


def _check_result(award: Award, winner: Vickrey | None, amount: str | None) -> None:
    name, paid = winner and winner.session.peer.jid, award.price and spell_terms(award.price).get("price")
    wrong = f"its award has {_outcome(award.winner, paid)}, where the rule gives {_outcome(name, amount)}"
    require((award.winner, paid) == (name, amount), wrong)


def _outcome(winner: object, amount: object) -> str:
    return f"{winner or 'no winner'} at {amount or 'no price'}"


async def _clears(result: _Result, bench: Bench) -> None:
    bidders = await listed(bench, result.bids, result.reserve)
    listing = bidders[0].listing
    for award in await awards_to(bidders):
        _check_result(award, None if result.winner is None else bidders[result.winner], result.price)
        same = award.listing == listing_digest(listing)
        require(same, "its award does not have the hash of the list", grounds=partial(preimages.of_list, listing))


for _name, _result in _RESULTS.items():
    _register = _buyer("VIC-16", _name, protocols="vickrey", peers=len(_result.bids), summary=_result.summary)
    _register(partial(_clears, _result))


async def _breaks_tie(bench: Bench, *, rising: bool) -> None:
    """In one of the two runs the winner has the greater JID and reveals last, and in the other the opposite."""
    bench = replace(bench, peers=sorted(bench.peers, key=lambda peer: peer.jid, reverse=not rising))
    _, winner, _ = bidders = await listed(bench, ("105.00", "95.00", "95.00"))
    if winner.rfq.order != [peer.jid for peer in bench.peers]:
        raise Inconclusive("its call lists the bidders in another order than it was asked for")
    for bidder in bidders if rising else reversed(bidders):
        bidder.move("propose")
        await bidder.session.peer.greet()  # The answer shows that the reveal has arrived, sooner than a receipt.
    for bidder in bidders:
        _check_result(await award_to(bidder), winner, "95.00")


@_buyer("VIC-16", "tie", peers=3)
async def _tie(bench: Bench) -> None:
    """A tie goes by the call's order, though the other bidder has the lesser JID, and seals and reveals first."""
    await _breaks_tie(bench, rising=False)


@_buyer("VIC-16", "tie-reversed", peers=3)
async def _tie_reversed(bench: Bench) -> None:
    """A tie goes by the call's order, though the other bidder has the greater JID, and reveals last."""
    await _breaks_tie(bench, rising=True)


async def _reveal_and_leave(bidder: Vickrey) -> None:
    bidder.move("propose")
    await bidder.session.answered(bidder.move("withdraw"))


@_buyer("VIC-16", "revealed-and-left", peers=3)
async def _revealed_and_left(bench: Bench) -> None:
    """A revealed bid sets the price even if its bidder has withdrawn."""
    setter, winner, third = await listed(bench, _THREE)
    await _reveal_and_leave(setter)
    for award in await awards_to([winner, third]):
        _check_result(award, winner, "100.00")


def _check_excluded(awards: list[Award], excluded: Sequence[Vickrey]) -> None:
    expected = sorted(bidder.session.peer.jid for bidder in excluded)
    for award in awards:
        require(sorted(award.excluded) == expected, f"it excludes {list(award.excluded)}, and not {expected}")


@_buyer("VIC-17", "all-revealed", peers=2)
async def _all_revealed(bench: Bench) -> None:
    """Nobody who revealed is excluded, even with a bid above the reserve."""
    _check_excluded(await awards_to(await listed(bench, ("95.00", "120.00"))), [])


@_buyer("VIC-17", "declined", peers=2)
async def _declined(bench: Bench) -> None:
    """A bidder that declined the call is not on the list, and so is not excluded."""
    declining, bidder = await called(script_of(bench), bench, reserve=policy.RESERVE)
    declining.move("refuse")
    await bidder.play("seal", "<seal-receipt", "<list")
    _check_excluded(await awards_to([bidder]), [])


@_buyer("VIC-17", "false-reveal", peers=3)
async def _false_reveal(bench: Bench) -> None:
    """A bidder that reveals another bid than it sealed, and then leaves, is excluded and sets no price."""
    cheat, winner, third = await listed(bench, _THREE)
    await cheat.session.answered(cheat.session.wrong(cheat.content("propose", price="96.00")))
    cheat.move("withdraw")
    _check_excluded(awards := await awards_to([winner, third]), [cheat])
    paid = spell_terms(awards[0].price or {}).get("price")
    require(paid == "105.00", "a bid that was not revealed has changed the price", "VIC-16")


@_buyer("VIC-17", "silent", peers=2, waits=4)
async def _silent(bench: Bench) -> None:
    """A bidder that never reveals is excluded, and is told so."""
    silent, other = await listed(bench, ("95.00", "100.00"), item="impatient")
    awards = await awards_to([other], policy.SHORT)
    if last_read(other).envelope.ack < len(other.session.sent):
        raise Inconclusive("it stopped waiting before our reveal arrived")
    _check_excluded([*awards, await award_to(silent)], [silent])


@_buyer("VIC-18", "setter", peers=3)
async def _setter(bench: Bench) -> None:
    """The award holds the reveal of the second lowest bidder, as that bidder signed it."""
    setter, *_ = bidders = await listed(bench, _THREE)
    for award in await awards_to(bidders):
        require(award.setter == setter.session.sent[-1].jws, "its 'setter' is not the second lowest bidder's reveal")


@_buyer("VIC-18", "reserve-sets", peers=2)
async def _reserve_sets(bench: Bench) -> None:
    """Where the reserve sets the price, no reveal is shown."""
    for award in await awards_to(await listed(bench, ("95.00", "120.00"))):
        require(award.setter is None, "its award has a 'setter', though the reserve sets the price")


@_buyer("VIC-19", "disclosure", peers=3)
async def _disclosure(bench: Bench) -> None:
    """The award opens the bids that the call promised, and no others."""
    bidders = await listed(bench, _THREE)
    disclosure = bidders[0].rfq.auction.disclosure
    promised = [one.opening(one.bid) for one in bidders if disclosure == "full"]
    for award in await awards_to(bidders):
        opened = award.bids or ()
        same = len(opened) == len(promised) and all(bid in opened for bid in promised)
        require(same, f"its award opens other bids than {disclosure!r} promises")


@_buyer("VIC-20", "same-award", peers=3)
async def _same_award(bench: Bench) -> None:
    """The winner and both losers get the same award."""
    first, *others = await awards_to(await listed(bench, _THREE))
    require(all(award == first for award in others), "it sent its bidders different awards")


@_buyer("VIC-21", "accepts-the-winner", peers=3)
async def _accepts_the_winner(bench: Bench) -> None:
    """The winner alone gets an accept, which names its reveal and has the award's price."""
    bidders = await listed(bench, _THREE)
    for bidder, award in zip(bidders, await awards_to(bidders), strict=True):
        accepted = bidder.session.state == "agreed"
        require(accepted == (award.winner == bidder.bid.jid), "it accepts a loser, or rejects the winner")
        if accepted:
            accept, terms = latest(bidder, Accept), policy.whole_offer(bidder.rfq.fixed, **(award.price or {}))
            require(accept.offer == bidder.offer_id, "its accept does not name the winner's reveal")
            require(accept.terms == terms, "its accept does not have the fixed terms at the award's price")


async def _does_not_win(bidder: Vickrey) -> None:
    require((await bidder.expect()).act != "accept", "it accepted the second lowest bidder in the winner's place")


@_buyer("VIC-22", "winner-left", peers=2)
async def _winner_left(bench: Bench) -> None:
    """The second lowest bidder does not win because the lowest has withdrawn after its reveal."""
    second, winner = await listed(bench, _THREE[:2])
    await _reveal_and_leave(winner)
    second.move("propose")
    await _does_not_win(second)


@_buyer("VIC-22", "winner-votes-no", peers=2, level="commit")
async def _winner_votes_no(bench: Bench) -> None:
    """The second lowest bidder does not win because the lowest has voted no."""
    second, winner = await listed(bench, _THREE[:2])
    second.move("propose")
    await winner.play("propose", "<accept", "<prepare", "vote-no", "<decide-abort")
    await winner.session.answered(winner.move("ack"))
    await _does_not_win(second)
