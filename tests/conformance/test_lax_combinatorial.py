"""Each case on the combinatorial auction fails an agent that breaks its clause."""

from dataclasses import replace
from decimal import Decimal

import pytest

from fipa_negotiation.acl import content as said
from fipa_negotiation.protocols.combinatorial.auctioneer import BundleAuctioneer
from fipa_negotiation.protocols.combinatorial.bidder import BundleBidder
from fipa_negotiation.protocols.coordinator import Coordinator
from fipa_negotiation.protocols.questions import Solved
from fipa_negotiation.protocols.sealed_bidder import SealedRespondent
from fipa_negotiation.runtime import solving
from tests.conformance.test_lax_calls import alters_terms, cries_foul, sends, skips, takes_any_award, wraps
from tests.support.kit import chosen, each_fails_on_its_clause

pytestmark = pytest.mark.usefixtures("no_waiting")


def calls(**changes):
    return sends(said.Cfp, lambda call, _: replace(call, auction=replace(call.auction, **changes)))


def everything_wins(_, question, stop):
    allocation = question.market.allocate(question.market.bids)
    return Solved(tuple(bid.id for bid in allocation.winners), allocation.welfare, allocation.prices)


def keeps_the_silent(real, auctioneer):
    in_state, auctioneer.withdraw = auctioneer.in_state, lambda link, reason: None
    auctioneer.in_state = lambda *states: in_state(*(state for state in states if state != "listed"))
    real(auctioneer)


def commits_the_first(real, coordinator, links):
    for link in links[1:]:
        coordinator._party.withdraw(link, "aborted")
    real(coordinator, links[:1])


def opens_every_bid(real, auctioneer):
    auctioneer.rfq.auction = replace(auctioneer.rfq.auction, disclosure="full")
    real(auctioneer)


LAX = {
    "CMB-1.*": [calls(lot=None)],
    "CMB-2.*": [
        skips(BundleBidder, "check"),
        wraps(BundleBidder, "receive", lambda _, one, link, __: one.refuse(link, "")),
    ],
    "CMB-3.*": [sends(said.Propose, lambda offer, _: replace(offer, expires=offer.expires - 300))],
    "CMB-4.*": [skips(BundleAuctioneer, "check"), skips(BundleAuctioneer, "award")],
    "CMB-7.* CMB-8.*": [wraps(solving, "solve_now", everything_wins)],
    "CMB-11.*": [alters_terms(said.Accept, price=Decimal("6.00"))],
    "CMB-12.*": [wraps(BundleAuctioneer, "_conclude", opens_every_bid)],
    "CMB-13.*": [skips(BundleAuctioneer, "_obstacle")],
    "CMB-14.*": [wraps(Coordinator, "begin", commits_the_first)],
    "CMB-15.*": [wraps(SealedRespondent, "_learn", takes_any_award)],
    "CMB-16.*": [wraps(BundleBidder, "check_award", lambda *_, **__: cries_foul())],
    "CMB-6.*": [wraps(BundleAuctioneer, "award", keeps_the_silent)],
}


@pytest.mark.parametrize("patterns", LAX)
async def test_a_lax_agent_fails_on_the_clause_that_it_breaks(patterns, monkeypatch):
    await each_fails_on_its_clause(patterns, LAX[patterns], monkeypatch, timeout=5)


def test_every_case_has_its_lax_agent():
    assert {case.id for case in chosen("CMB-*")} <= {case.id for case in chosen(*" ".join(LAX).split())}
