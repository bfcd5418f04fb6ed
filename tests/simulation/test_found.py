"""Bugs that the simulator found, each in the fewest steps that show it."""

import pytest

from tests.protocols.test_commit import quick, using
from tests.runtime.test_recovery import renewed
from tests.runtime.test_revocation import reload
from tests.support.scenarios import meeting, rfq, voting


def test_a_call_that_waited_for_review_opens_under_the_approval(net):
    n = net(rfq(110, {"budget": {"amount": 5000}}, north=90, south=100)).open()
    assert (n["buyer"].outcome, n.transcript()) == ("deferred", [])
    n["buyer"].rule("approve")
    assert (n["buyer"].outcome, n["north"].outcome) == ("committed", "committed")


@pytest.mark.parametrize("hello_arrives", [True, False])
def test_a_decision_is_acknowledged_under_a_later_token_that_has_lapsed(net, hello_arrives):
    n = net(quick(seller=using(voting(False))))
    n.hold = lambda label: "vote" in label or (not hello_arrives and "hello" in label and n.transcript())
    n.open()
    reload(n["seller"], mandate=renewed(n["seller"], expires=int(n.now) + 5))
    n.hold = lambda label: True
    n.advance(400).held.clear()
    assert (len(n["buyer"].node.clerks), len(n["seller"].node.clerks)) == (1, 0)
    assert n.release().advance(400)["buyer"].node.clerks == {}


def test_a_prepare_that_follows_an_expired_accept_is_stale_and_not_illegal(net):
    n = net(rfq(110, north={"cost": 90, "offer_ttl": 5}))
    n.hold = lambda label: "accept" in label or "prepare" in label
    n.open()
    n.now = n.content("north>buyer propose").expires
    n.release().advance(400)
    assert set(n["north"].codes("refused")) - {"replayed"} == {"expired", "stale"}
    assert (n["buyer"].outcome, n["buyer"].node.clerks) == ("aborted", {})


def test_an_agent_whose_token_has_lapsed_still_learns_the_token_that_answers_it(net):
    n = net(quick(seller=using(voting(False))))
    reload(n["buyer"], mandate=renewed(n["buyer"], expires=int(n.now) + 5))
    n.hold = lambda label: "vote" in label
    n.open().hold = lambda label: True
    reload(n["seller"], mandate=renewed(n["seller"]))
    n.advance(400).held.clear()
    assert (len(n["buyer"].node.clerks), len(n["seller"].node.clerks)) == (1, 0)
    assert n.release().advance(400)["buyer"].node.clerks == {}


def test_a_move_gets_through_though_its_token_was_replaced_before_anyone_saw_it(net):
    n = net(quick()).open()
    n.hold = lambda label: "accept" in label or "hello" in label
    n.open().now += 1
    reload(n["buyer"], mandate=renewed(n["buyer"]))
    n.hold = lambda label: label.startswith("buyer")
    n.deliver(n.last("seller>buyer accept")).run().now += 0.1
    reload(n["buyer"], mandate=(newest := renewed(n["buyer"]))).held.clear()
    n.release().advance(20)
    assert [result.outcome for result in n["seller"].results] == ["committed"] * 2
    assert n["seller"].node.reception.peers.latest(n["buyer"].jid).id == newest.chain.id


def test_what_a_chair_builds_on_an_offer_that_a_guest_found_expired_is_stale_and_not_illegal(net):
    n = net(meeting(offer_ttl=10))
    n.hold = lambda label: label.startswith("ann>cat") and "ann>cat propose" in n.transcript()
    n.open().advance(11).release()
    assert (n["ann"].outcome, set(n["cat"].codes("refused")) - {"replayed"}) == ("no-deal", {"expired", "stale"})
