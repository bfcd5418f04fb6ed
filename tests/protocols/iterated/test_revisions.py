"""A revised request, and reviews on either side."""

from dataclasses import replace

import pytest

from fipa_negotiation import Offer, Ranking, Verdict
from fipa_negotiation.ontology.ranges import Range
from tests.support.rounds import WITH_DAYS, playing, prices, said, seller, tender, won
from tests.support.scenarios import at_the_vote, ruling

DAYS = {"ontology": WITH_DAYS}


def revising(**request):
    def cheapest(bids):
        return Ranking([bid.bidder for bid in sorted(bids.bids, key=lambda bid: bid.terms["price"])], request=request)

    return playing("award", cheapest)


def holding(condition):
    class Rule:
        def check(self, deal, party):
            return Verdict("hold" if condition(deal.terms) else "pass")

    return {"compliance": [{"use": Rule}]}


def test_a_revised_request_retires_the_proposals_that_do_not_meet_it(net):
    ann = playing("bid", Offer({"price": 50, "days": 60}), Offer({"price": 130}))
    bob = playing("bid", Offer({"price": 120, "days": 10}), Offer({"price": 140}))
    n = net(tender(revising(days=10), top=DAYS, ann=ann, bob=bob, cy=seller(20, days=45))).open()
    assert (n.transcript("cy")[-1], n["bob"].terms) == (
        "cy>buyer refuse",
        [{"price": 120, "quantity": 100, "days": 10}],
    )
    assert n["bob"].results[-1].deals[0].request == {"quantity": 100, "days": 10}


def test_the_shortlist_can_fill_a_larger_request(net):
    n = net(tender(revising(quantity=150), {"shortlist": 1}, ann=seller(10, quantity=100), bob=seller(20))).open()
    assert won(n) == {"ann": (10, 100), "bob": (20, 50)}


@pytest.mark.parametrize(
    ("authority", "request_"),
    [({"quantity": {"max": 120}}, {"quantity": 121}), ({}, {"quantity": 101}), ({}, {"days": 10})],
)
def test_no_revision_goes_beyond_the_buyers_bounds_or_widens_its_scope(net, authority, request_):
    buyer = revising(**request_) | {"authority": {"price": "any"} | authority}
    n = net(tender(buyer, top=DAYS, ann=seller(100))).open()
    assert (n.transcript()[2:], n["buyer"].codes("exception")) == (["buyer>ann withdraw"], ["strategy-failed"])


@pytest.mark.parametrize("request_", [{"quantity": 121}, {"price": 101}])
def test_a_revision_beyond_the_budget_or_the_reserve_is_passed_over(net, request_):
    n = net(tender(revising(**request_) | {"reserve": 100, "budget": 12000}, {"rounds": 2}, ann=seller(90))).open()
    assert [call.agenda.request for call in said(n, "buyer>ann cfp")] == [{"quantity": 100}] * 2
    assert (won(n), n["buyer"].codes("exception")) == ({"ann": (90, 100)}, ["not-revised"])


def test_a_revision_within_the_budget_is_made(net):
    n = net(tender(revising(quantity=120) | {"reserve": 100, "budget": 12000}, ann=seller(90))).open()
    assert (won(n), n["buyer"].balance()) == ({"ann": (90, 120)}, (10800, 0))


def test_a_bidder_does_not_carry_its_price_to_a_request_that_its_profile_is_not_for(net):
    n = net(tender(revising(quantity=5), ann=seller(10), bob=seller(20)))
    n["ann"].restart(profiles=[replace(n["ann"].config.profiles[0], when={"quantity": Range(min=50)})])
    assert won(n.open()) == {"bob": (20, 5)}


@pytest.mark.parametrize("keys", [{"budget": 999}, ruling(Verdict("hold")), at_the_vote(Verdict("hold"))])
def test_a_reviewed_award_is_confirmed_in_one_more_round_on_the_same_terms(net, keys):
    n = net(tender(keys, ann=seller(100, 70), bob=seller(120, 90))).open().advance(86400)
    assert (n["buyer"].outcome, n["ann"].outcome) == ("deferred", "deferred")
    n["buyer"].restart()["buyer"].rule("approve")
    last = n.content("buyer>ann cfp").round
    assert ((last.number, last.of, last.reasons), won(n)) == ((4, 4, ()), {"ann": (80, 100)})


def test_a_reviewers_lower_price_is_asked_for(net):
    n = net(tender({"budget": 7600}, ann=seller(100, 70))).open()
    n["buyer"].rule("amend", signed=False, price="76")
    assert won(n) == {"ann": (75, 100)}


def test_a_call_that_was_held_before_it_went_out_has_all_its_rounds(net):
    n = net(tender({"budget": 999, "reserve": 100}, ann=seller(100, 70))).open()
    n["buyer"].rule("approve")
    assert prices(n, "ann") == [100, 90, 80]


def test_a_proposal_out_of_the_buyers_scope_waits_for_review_if_no_other_wins(net):
    buyer = {"authority": {"price": "any"}, "reserve": 100}
    n = net(tender(buyer, top=DAYS, ann=seller(80, days=60), bob=seller(120))).open()
    n["buyer"].rule("approve")
    assert (len(prices(n, "bob")), n["buyer"].terms) == (3, [{"price": 80, "quantity": 100, "days": 60}])


def test_a_bidder_that_defers_retires_its_proposals(net):
    n = net(tender(ann=seller(100, 70) | holding(lambda terms: terms["price"] < 95), bob=seller(120))).open()
    assert (n.transcript("ann")[-2:], won(n)) == (["ann>buyer defer", "buyer>ann withdraw"], {"bob": (120, 100)})


def test_a_bidder_whose_review_ends_during_a_later_round_joins_it(net):
    n = net(tender(ann=seller(100) | ruling(Verdict("hold")), bob=seller(120, 111)))
    n.park = lambda name, question: name == "bob" and bool(prices(n, "bob"))
    n.open()["ann"].rule("approve", signed=False)
    assert won(n.answer_parked()) == {"ann": (100, 100)}
    assert [call.round.number for call in said(n, "buyer>ann cfp")] == [1, 3]


def test_a_sole_bidder_is_waited_for_in_each_round(net):
    n = net(tender(ann=seller(100, 70) | holding(lambda terms: terms["price"] < 95))).open()
    for _ in range(2):
        n.advance(3600)["ann"].rule("approve", signed=False)
    assert won(n) == {"ann": (80, 100)}


def test_a_bidder_will_not_stay_bound_through_more_rounds_than_it_cares_to_wait(net):
    n = net(tender(ann=seller(10) | {"max_wait": 59}, bob=seller(20))).open()
    assert (n["ann"].codes("refused")[0], won(n)) == ("too-long", {"bob": (20, 100)})
