"""Each case on the second-score RFQ fails an agent that breaks its clause."""

import math
from dataclasses import replace
from decimal import Decimal

import pytest

from fipa_negotiation.acl import content as said
from fipa_negotiation.preferences.quality.scoring import Scoring
from fipa_negotiation.protocols import vickrey
from fipa_negotiation.protocols.second_price import Clearing
from fipa_negotiation.protocols.second_score import ScoreAuctioneer, ScoreBidder
from fipa_negotiation.protocols.vickrey import SealedBidder
from tests.conformance.test_lax_calls import alters_terms, cries_foul, sends, skips, takes_any_award, wraps
from tests.support.kit import chosen, each_fails_on_its_clause, findings

pytestmark = pytest.mark.usefixtures("no_waiting")

RESERVE = {"price": Decimal("110.00")}


def last_wins(_, order, bids, reserve):
    return Clearing(order[-1], bids[order[-1]] - 1)


def seals_any_quality(_, bidder, link, chosen, amended):
    bidder.rfq.worth = lambda terms: Decimal(0)
    bidder.bid(link, bidder.ontology.with_defaults(chosen.terms))


LAX = {
    "SCR-1.*": [sends(said.Cfp, lambda call, _: replace(call, auction=replace(call.auction, reserve=RESERVE)))],
    "SCR-2.*": [
        skips(ScoreBidder, "check"),
        wraps(ScoreBidder, "receive", lambda _, one, link, __: one.refuse(link, "")),
    ],
    "SCR-4.opens-the-seal": [alters_terms(said.Propose, weight=Decimal("1"))],
    "SCR-4.unvalued": [wraps(ScoreBidder, "answer_call", seals_any_quality)],
    "SCR-5.*": [skips(ScoreAuctioneer, "check"), skips(ScoreAuctioneer, "award")],
    "SCR-6.*": [wraps(vickrey, "clear", last_wins)],
    "SCR-7.*": [alters_terms(said.Accept, weight=Decimal("1.5"))],
    "SCR-8.*": [wraps(SealedBidder, "_learn", takes_any_award)],
    "SCR-9.*": [wraps(ScoreBidder, "check_award", lambda *_, **__: cries_foul())],
}


@pytest.mark.parametrize("patterns", LAX)
async def test_a_lax_agent_fails_on_the_clause_that_it_breaks(patterns, monkeypatch):
    await each_fails_on_its_clause(patterns, LAX[patterns], monkeypatch)


async def test_an_agent_that_rounds_up_fails_though_the_kit_shares_its_arithmetic(monkeypatch):
    monkeypatch.setattr(Scoring, "adds", lambda self, name, v: self.terms[name].at(v, self.price.step, math.ceil))
    found = await findings("SCR-6.rounded-down", "SCR-9.second-score")
    assert [one.broken for one in found] == ["SCR-6", "SCR-9"]


def test_every_case_has_its_lax_agent():
    assert {case.id for case in chosen("SCR-*")} <= {case.id for case in chosen(*" ".join(LAX).split())}
