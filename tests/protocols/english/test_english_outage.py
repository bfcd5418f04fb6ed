"""An auctioneer that was down, or slow, goes by its clock when it is back."""

from fipa_negotiation import Verdict
from tests.support.english import auction, award
from tests.support.scenarios import ruling


def test_after_an_outage_that_outlasts_the_close_nobody_is_asked_and_the_outbid_are_rejected(net):
    n = net(auction(ann=80, bob=70, cy=60))
    n.park = lambda name, question: name == "cy"
    n.open().now += 25
    assert award(n.advance(0)) == ("ann", 100)
    assert (n.transcript("host>bob"), n["bob"].results[-1].reason) == (
        ["host>bob cfp", "host>bob reject"],
        "its bid did not win",
    )


def test_a_winning_bid_that_expired_while_compliance_thought_is_not_accepted(net):
    n = net(auction(host=ruling(Verdict("pass")), ann=80))
    n.park = lambda name, question: question == "Vet"
    n.open()
    n.now = n.content("ann>host propose").expires
    assert n.answer_parked()["host"].results[-1].reason == "the winning bid expired before it could be accepted"
