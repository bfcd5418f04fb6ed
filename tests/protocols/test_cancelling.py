"""An answer from our own side that comes after we have left starts nothing."""

from itertools import count

import pytest

from fipa_negotiation import Offer, Verdict
from fipa_negotiation.protocols.vocabulary import Cancel
from tests.support import english, lots, scoring
from tests.support.scenarios import BUDGET, call, meeting, quick, rfq, ruling, texts

PASS, HOLD = ruling(Verdict("pass")), ruling(Verdict("hold"))
TENDER = call("contract-net", {"ann": {"cost": 20}})
SCREENED = call("contract-net", {"ann": {"cost": 20, "attested_by": ["lab"]}}, {"capability": {"issuers": ["lab"]}})


@pytest.mark.parametrize(
    ("scenario", "name", "question", "passing"),
    [
        (quick(), "seller", "TakeTurn", 0),
        (quick(seller=PASS), "seller", "Vet", 0),
        (TENDER, "buyer", "RankBids", 0),
        (TENDER, "ann", "MakeBid", 0),
        (SCREENED, "buyer", "CheckCapability", 1),
        (rfq(120, ann=80), "ann", "Draw", 0),
        (rfq(120, HOLD, ann=80), "ann", "MakeBid", 1),
        (scoring.scored(ann=scoring.quotes(80)), "buyer", "RankBids", 0),
        (english.auction(ann=80), "ann", "MakeBid", 0),
        (english.auction(host=HOLD, ann=80), "ann", "MakeBid", 1),
        (english.auction(50, rising=True, ann={"valuation": 80} | BUDGET), "ann", "CheckBudget", 0),
        (lots.auction("seller", "xy", ann=("x=4 y=5", PASS)), "ann", "Solve", 0),
        (meeting(), "bob", "CheckTrust", 0),
        (meeting("mediated", mediator=texts(Offer({"price": 100}))), "mediator", "Mediate", 0),
    ],
)
def test_a_party_that_leaves_while_its_own_side_is_asked_only_withdraws(net, scenario, name, question, passing):
    n, asked = net(scenario), count()
    n.park = lambda *now: now == (name, question) and next(asked) == passing
    if (initiator := n.open()[n.scenario.initiator]).items():
        initiator.rule("approve")
    assert len(n.parked) == 1
    before = len(n.transcript(f"{name}>"))
    n.hold = lambda label: True  # Until its withdraw is acknowledged, the conversation stays open for the answer.
    n.command(name, Cancel("cancelled")).answer_parked().release()
    assert {label.split()[1] for label in n.transcript(f"{name}>")[before:]} == {"withdraw"}
    assert (n[name].outcome, initiator.outcome, n[name].codes("exception")) == ("no-deal", "no-deal", [])


@pytest.mark.parametrize(
    ("scenario", "voter"),
    [(call("contract-net", {"ann": {"cost": 5} | BUDGET, "bob": {"cost": 9}}, BUDGET), "ann"), (meeting(), "cat")],
)
def test_an_initiator_that_leaves_during_the_vote_aborts_and_tries_nobody_else(net, scenario, voter):
    n = net(scenario)
    initiator = n.scenario.initiator
    n.park = lambda *asked: asked == (initiator, "CastVotes")
    n.open().command(initiator, Cancel("cancelled"))
    assert n[voter].balance()[1] > 0
    n.answer_parked()
    assert [(n[name].outcome, n[name].balance()) for name in (initiator, voter)] == [("aborted", (0, 0))] * 2
    assert n.transcript().count(f"{initiator}>{voter} prepare") == 1 and "buyer>bob accept" not in n.transcript()


def test_an_auction_that_is_cancelled_before_the_reveals_makes_no_award(net):
    n = net(rfq(120, ann=80, bob=95))
    n.hold = lambda label: label.endswith("propose")
    n.open().command("buyer", Cancel("cancelled")).release().advance(60)
    assert {seat.outcome for seat in n.seats.values()} == {"no-deal"}
    assert n.transcript("buyer>ann")[-2:] == ["buyer>ann list", "buyer>ann withdraw"]
