"""Bugs that the simulator found, each in the fewest steps that show it."""

from tests.support.scenarios import rfq


def test_a_call_that_waited_for_review_opens_under_the_approval(net):
    n = net(rfq(110, {"budget": {"amount": 5000}}, north=90, south=100)).open()
    assert (n["buyer"].outcome, n.transcript()) == ("deferred", [])
    n["buyer"].rule("approve")
    assert (n["buyer"].outcome, n["north"].outcome) == ("committed", "committed")
