"""Each case on the contract net and the Vickrey RFQ fails an agent that breaks its clause."""

from dataclasses import replace
from decimal import Decimal

import pytest

from fipa_negotiation import CheckError
from fipa_negotiation.acl import content as said
from fipa_negotiation.acl import parts
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.conformance import Cheat, Signed
from fipa_negotiation.protocols import vickrey
from fipa_negotiation.protocols.call import Caller, Respondent
from fipa_negotiation.protocols.contract_net import Manager
from fipa_negotiation.protocols.contractor import Contractor
from fipa_negotiation.protocols.coordinator import Coordinator
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.questions import Drawn
from fipa_negotiation.protocols.sealed_call import listing_digest
from fipa_negotiation.protocols.second_price import Clearing, Rfq
from fipa_negotiation.protocols.vickrey import Auctioneer, SealedBidder
from tests.support.kit import chosen, each_fails_on_its_clause, findings

pytestmark = pytest.mark.usefixtures("no_waiting")

ZEROS = "0" * 64


def wraps(owner, name, wrapper):
    """`wrapper` gets the real function, and then its arguments."""

    def patch(monkeypatch):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *arguments, **named: wrapper(real, *arguments, **named))

    return patch


def skips(owner, name, result=None):
    return wraps(owner, name, lambda *_, **__: result)


def first(owner, name, action):
    return wraps(owner, name, lambda real, *arguments: (action(*arguments), real(*arguments))[1])


def after(owner, name, action):
    return wraps(owner, name, lambda real, *arguments: (real(*arguments), action(*arguments))[0])


def sends(kind, change):
    """In place of each move of this kind, what `change` makes of it and of its receiver's place among the bidders."""

    def send(real, party, link, move):
        return real(party, link, change(move, list(party.links).index(link.peer)) if isinstance(move, kind) else move)

    return wraps(Party, "send", send)


def alters(kind, **changes):
    return sends(kind, lambda move, _: replace(move, **changes))


def alters_terms(kind, **terms):
    return sends(kind, lambda move, _: replace(move, terms={**move.terms, **terms}))


def awards(change):
    def changed(move, place):
        return replace(move, award=move.award and replace(move.award, **change(move.award, place)))

    return sends(said.Accept | said.Reject, changed)


def auctions(change):
    return wraps(Auctioneer, "auction", lambda real, *arguments: replace(own := real(*arguments), **change(own)))


def pays_the_highest_bid(_, order, bids, reserve):
    last = max((bidder for bidder in order if bidder in bids), key=lambda one: (bids[one], order.index(one)))
    return Clearing(last, bids[last] + 1, last)


def breaks_ties(reorder):
    return wraps(vickrey, "clear", lambda real, order, bids, reserve: real(reorder(order), bids, reserve))


def ranks_by_arrival(auctioneer, link, move):
    if isinstance(move.content, said.Propose):
        auctioneer.rfq.order.remove(link.peer)
        auctioneer.rfq.order.append(link.peer)


def excludes_all_others(real, auctioneer, clearing, reveals):
    return replace(real(auctioneer, clearing, reveals), excluded=tuple(auctioneer.links.keys() - reveals.keys()))


def makes_up_a_reveal(auctioneer, link, move):
    if isinstance(move.content, said.Propose):
        move.content.reveal = move.content.reveal or parts.Reveal("0" * 32, ZEROS)


def cries_foul(*_):
    raise CheckError("bad-award", "it is suspicious")


def reveals_to_anything(_, bidder, link, listing):
    link.offer = bidder.send(link, bidder.offer(bidder.now + 999, parts.Reveal(bidder._salt, listing_digest(listing))))


def takes_any_award(_, bidder, link, move, award):
    link.agreed = move.content.terms


def commits_on_one_yes(coordinator):
    if coordinator._own and (link := coordinator._links[0]).state == "prepared":
        coordinator._links, coordinator._branches = [link], {link: coordinator._branches[link]}
        coordinator._own = replace(coordinator._own, votes=coordinator._own.votes[:1])


def drops_losers(manager, *_):
    for link in manager.in_state("proposed"):
        manager.send(link, said.Reject("not-chosen"))


def forgets_who_left(auctioneer, link, reason):
    if link.state == "ended":
        link.offer = None
        if not auctioneer.closed:
            del auctioneer.commitments[link.peer]


def falls_to_the_next(_, auctioneer, objection, failed):
    failed[0].offer = None
    auctioneer.award()


def keeps_losers(real, party, link, move):
    return None if isinstance(move, said.Reject) else real(party, link, move)


def reopens(manager, link, move):
    manager._only_deferrals_left = manager.closed


def stays_open(real, party, link, reason):
    return None if reason == "late" else real(party, link, reason)


def draws_one_salt(real, party, question, then):
    real(party, question, lambda answer: then(Drawn(("0" * 32,) * 3) if isinstance(answer, Drawn) else answer))


def never_expires(manager, link, move):
    if isinstance(move.content, said.Propose):
        move.content.expires += 999


NO_CHECKS = [skips(party, "check") for party in (Manager, Contractor, Auctioneer, SealedBidder)]
NO_CHECKS += [skips(Respondent, "check_call")]
NO_CLOCK = [
    *NO_CHECKS,
    skips(Respondent, "give_up_at"),
    first(Manager, "receive", reopens),
    first(Manager, "receive", never_expires),
    wraps(Party, "withdraw", stays_open),
    awards(lambda award, _: {"excluded": ()}),
]

LAX = {
    "CNP-1.*": [sends(said.Cfp, lambda call, place: replace(call, expires=call.expires + place))],
    "CNP-2.* CNP-8.* CNP-16.[!e]* VIC-3.* VIC-6.* VIC-13.* VIC-23.[!e]*": [
        *NO_CHECKS,
        first(Auctioneer, "receive", makes_up_a_reveal),
    ],
    "MOV-21.call.* MOV-21.cheapest-proposal": [skips(Limits, "out_of_scope", [])],
    "CNP-4.*": [sends(said.Refuse, lambda *_: said.Withdraw("no-bid"))],
    "CNP-6.*": [alters(said.Cfp, auction=parts.Auction((), "full", 0.0))],
    "CNP-7.*": [alters_terms(said.Propose, quantity=11)],
    "CNP-9.* VIC-12.*": [alters(said.Propose, expires=0.0)],
    "CNP-11.* CNP-12.* CNP-14.* CNP-16.expired VIC-7.* VIC-23.expired VIC-17.silent": NO_CLOCK,
    "CNP-13.* VIC-8.*": [first(Caller, "heard_from", lambda caller, _: caller.answered.update(caller.links))],
    "CNP-15.* VIC-21.*": [alters(said.Accept, offer=ZEROS)],
    "CNP-17.*": [first(Contractor, "check", lambda _, link, move: link.offer and cries_foul())],
    "CNP-18.*": [wraps(Manager, "share_of", lambda _, manager, link, left: link.offered.terms["quantity"])],
    "CNP-19.*": [sends(said.Prepare, lambda move, n: replace(move, transaction=f"{move.transaction[:-1]}{n}"))],
    "COM-13.two-winners-*": [first(Coordinator, "_advance", commits_on_one_yes)],
    "CNP-21.* VIC-4.*": [wraps(Party, "ask", draws_one_salt)],
    "CNP-21.*": [alters(said.Reject, award=parts.Award(ZEROS, (), price={"price": Decimal("91.37")}))],
    "CNP-22.* CNP-24.*": [after(Manager, "_vetted", drops_losers)],
    "CNP-23.*": [sends(said.Reject, lambda *_: said.Withdraw("ended"))],
    "CNP-25.*": [wraps(Contractor, "report_work", lambda real, one, its: real(one, replace(its, done=not its.done)))],
    "VIC-1.*": [auctions(lambda auction: {"bidders": auction.bidders[1:]})],
    "VIC-2.*": [auctions(lambda auction: {"reveal_by": 0.0})],
    "VIC-5.*": [alters(said.SealReceipt, commitment=ZEROS)],
    "VIC-9.complete VIC-9.at-the-deadline": [alters(said.Listing, call=ZEROS)],
    "VIC-9.sealed-and-left VIC-16.revealed-and-left VIC-22.winner-left": [first(Auctioneer, "lost", forgets_who_left)],
    "VIC-10.*": [sends(said.Listing, lambda listing, place: replace(listing, call=str(place) * 64))],
    "VIC-11.* VIC-26.bad-list": [wraps(SealedBidder, name, reveals_to_anything) for name in ("_reveal", "_confirm")],
    "VIC-14.*": [wraps(SealedBidder, "_reveal", cries_foul)],
    "VIC-15.*": [
        first(Auctioneer, "lost", lambda auctioneer, link, _: auctioneer._waiting.intersection_update([link.peer]))
    ],
    "VIC-16.[!r]* VIC-18.*": [wraps(vickrey, "clear", pays_the_highest_bid)],
    "VIC-16.tie": [breaks_ties(sorted)],
    "VIC-16.tie-reversed": [breaks_ties(lambda order: sorted(order, reverse=True))],
    "VIC-16.ti[e]": [first(Auctioneer, "receive", ranks_by_arrival)],
    "VIC-17.declined": [wraps(Auctioneer, "_describe", excludes_all_others)],
    "VIC-17.[!s]*": [awards(lambda award, _: {"excluded": (award.winner,)})],
    "VIC-19.*": [awards(lambda award, _: {"bids": (parts.OpenBid(award.winner, award.price, "0" * 32),)})],
    "VIC-20.*": [awards(lambda _, place: {"price": {"price": Decimal(f"10{place}.00")}})],
    "VIC-22.winner-votes-no": [wraps(Party, "send", keeps_losers), wraps(Auctioneer, "aborted", falls_to_the_next)],
    "VIC-24.* VIC-26.bad-award": [wraps(SealedBidder, "_learn", takes_any_award)],
    "VIC-25.*": [wraps(Rfq, "check_award", cries_foul)],
}


@pytest.mark.parametrize("patterns", LAX)
async def test_a_lax_agent_fails_on_the_clause_that_it_breaks(patterns, monkeypatch):
    await each_fails_on_its_clause(patterns, LAX[patterns], monkeypatch)


class SignsForEachWinner(Cheat):
    def send(self, message):
        if message.content.get("phase") != "decision":
            return [message]
        payload = Signed.read(message.content["decision"]).payload
        own = self.sign(payload | {"deals": [*payload["deals"], message.hash]}, "decision", "approver")
        return [self.alter(message, content=message.content | {"decision": own.jws})]


async def test_decisions_that_agree_but_are_not_the_same_are_found():
    found = await findings("COM-4.two-winners-*", cheat=SignsForEachWinner)
    assert [(one.broken, one.detail) for one in found] == [("COM-4", "it signed a decision for each winner")] * 2


def test_every_case_has_its_lax_agent():
    assert {case.id for case in chosen("CNP-*", "VIC-*")} <= {case.id for case in chosen(*" ".join(LAX).split())}
