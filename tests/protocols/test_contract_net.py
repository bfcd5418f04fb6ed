import pytest

from fipa_negotiation import CheckError, Offer, Ranking, Verdict, Withdraw
from fipa_negotiation.protocols.vocabulary import Cancel, WorkReport
from tests.support.scenarios import WIDGETS, call, ruling, voting

HOLD = ruling(Verdict("hold"))


def tender(buyer=None, top=None, **sellers):
    keys = {
        name: {"quote": {"price": q[0], "quantity": q[1]}} | (q[2] if q[2:] else {}) if q else {}
        for name, q in sellers.items()
    }
    return call("contract-net", keys, buyer, **(top or {}))


def shares(n):
    return {list(deal.parties)[1].partition("@")[0]: deal.terms["quantity"] for deal in n["buyer"].results[-1].deals}


def test_it_closes_early_once_all_have_answered_and_tells_losers_last(net):
    n = net(tender(ann=(20, 100), bob=(10, 100), cy=None)).open()
    assert n.transcript("cy") == ["buyer>cy cfp", "cy>buyer refuse"]
    assert n.transcript("ann") == ["buyer>ann cfp", "ann>buyer propose", "buyer>ann reject"]
    assert n.transcript().index("buyer>ann reject") > n.transcript().index("buyer>bob decide-commit")
    assert shares(n) == {"bob": 100}


def test_winners_split_the_quantity_best_first_and_see_only_their_own_deal(net):
    n = net(tender({"budget": {"amount": 5000}}, ann=(30, 500), bob=(10, 60), cy=(20, 30))).open()
    assert list(shares(n).items()) == [("bob", 60), ("cy", 30), ("ann", 10)]
    assert n["buyer"].balance() == (1500, 0)
    assert n["cy"].terms == [{"price": 20, "quantity": 30}]
    assert not any("bob@" in str(entry) for entry in n["cy"].entries)


@pytest.mark.parametrize(
    ("top", "expected"),
    [({}, {"ann": 40, "bob": 30}), ({"allow_partial": False}, {}), ({"max_winners": 1}, {"ann": 40})],
)
def test_a_shortfall_is_taken_or_refused_as_the_rules_say(net, top, expected):
    assert shares(net(tender(top=top, ann=(10, 40), bob=(20, 30))).open()) == expected


def test_a_small_bid_does_not_block_one_that_can_fill_the_request(net):
    top = {"allow_partial": False, "max_winners": 1}
    assert shares(net(tender(top=top, ann=(10, 30), bob=(13, 100))).open()) == {"bob": 100}


def test_equal_scores_go_to_the_cheaper_bid(net):
    buyer = {"preferences": {"terms": {"price": {"best": 50, "worst": 100}}}}
    assert shares(net(tender(buyer, ann=(49, 100), bob=(10, 100))).open()) == {"bob": 100}


def test_a_share_below_a_sellers_public_minimum_goes_to_the_next(net):
    picky = {"authority": {"price": "any", "quantity": {"min": 50, "public": True}}}
    assert shares(net(tender(ann=(10, 90), bob=(20, 90, picky), cy=(30, 90))).open()) == {"ann": 90, "cy": 10}


def test_a_proposal_after_the_deadline_is_rejected_as_late(net):
    n = net(tender(ann=(20, 100), bob=(10, 100)))
    n.park = lambda name, question: name == "bob"
    assert n.open().advance(19)["buyer"].outcome is None
    assert shares(n.advance(1)) == {"ann": 100}
    assert n.answer_parked().content("buyer>bob reject").reason == "late"


def test_cancel_withdraws_from_everyone(net):
    n = net(tender(ann=(20, 100), bob=(10, 100)))
    n.park = lambda name, question: name == "bob"
    n.open().command("buyer", Cancel("cancelled")).answer_parked()
    assert {seat.outcome for seat in n.seats.values()} == {"no-deal"}
    assert not any(seat.node.clerks for seat in n.seats.values())


def test_a_winner_who_votes_no_aborts_all_and_the_next_best_steps_in(net):
    steady = voting()
    n = net(
        tender(
            ann=(10, 60, {"participants": [{"use": steady}]}),
            bob=(20, 60, {"participants": [{"use": voting(False)}]}),
            cy=(30, 60),
        )
    ).open()
    assert shares(n) == {"ann": 60, "cy": 40}
    assert steady.calls == ["prepare", "abort", "prepare", "commit"]
    assert n["bob"].outcome == "aborted"


def test_a_winner_who_leaves_before_prepare_is_replaced(net):
    n = net(tender(ann=(10, 60), bob=(20, 60), cy=(30, 60)))
    n.park = lambda name, question: question == "Draw"
    n.open().command("bob", Cancel("cancelled")).answer_parked()
    assert shares(n) == {"ann": 60, "cy": 40}


def test_work_is_reported_days_later(net):
    n = net(tender(ann=(10, 60), bob=(20, 60))).open().advance(5 * 86400)
    party = n["buyer"].node.clerks[n.conversation].conversation.party
    n.command("ann", WorkReport(True, "delivered")).command("bob", WorkReport(False, "truck broke down")).advance(1)
    assert party.work == {
        "ann@localhost": WorkReport(True, "delivered"),
        "bob@localhost": WorkReport(False, "truck broke down"),
    }
    assert not any(seat.node.clerks for seat in n.seats.values())


def test_work_cannot_be_reported_before_it_is_won(net):
    n = net(tender(ann=(10, 100), bob=(20, 100)))
    n.park = lambda name, question: name == "bob"
    with pytest.raises(CheckError, match="no committed work"):
        n.open().command("ann", WorkReport(True, ""))


@pytest.mark.parametrize("buyer", [{"reserve": 15}, {"authority": {"price": {"max": 15}}}])
def test_no_award_strategy_can_choose_a_bid_beyond_the_reserve_or_authority(net, buyer):
    class Dearest:
        def award(self, bids):
            return Ranking([bid.bidder for bid in sorted(bids.bids, key=lambda bid: -bid.terms["price"])])

    n = net(tender(buyer | {"strategy": {"use": Dearest}}, ann=(10, 100), bob=(15, 100), cy=(16, 100))).open()
    assert shares(n) == {"bob": 100}


def test_a_bidding_strategy_beyond_its_authority_refuses_and_is_named(net):
    class Dumping:
        def bid(self, call):
            return Offer({"price": 5})

    sellers = {"ann": {"strategy": {"use": Dumping}, "authority": {"price": {"min": 9}, "quantity": "any"}}}
    n = net(call("contract-net", sellers)).open()
    assert (n.transcript()[-1], n["ann"].codes("exception")) == ("ann>buyer refuse", ["strategy-failed"])


def test_a_short_budget_at_prepare_goes_to_review(net):
    n = net(tender({"budget": {"amount": 999}}, ann=(10, 100), bob=(20, 100))).open()
    assert (n["buyer"].outcome, n["buyer"].codes("review"), n["buyer"].balance()) == (
        "deferred",
        ["over-budget"],
        (0, 0),
    )


def test_a_call_that_would_bind_a_bidder_for_too_long_is_refused(net):
    n = net(tender(top={"deadline": {"seconds": "31d"}}, ann=(20, 100), bob=(10, 100, {"max_wait": "60d"}))).open()
    assert (n["ann"].codes("refused")[0], shares(n)) == ("too-long", {"bob": 100})


def test_an_offline_seller_does_not_hold_up_the_call(net):
    n = net(tender(ann=(20, 100), bob=(10, 100)))
    n.hold = lambda label: "bob" in label
    assert shares(n.open().advance(10)) == {"ann": 100}
    assert n["buyer"].codes("exception") == ["absent"]


def test_the_buyer_can_tell_why_each_seller_is_out(net):
    n = net(call("contract-net", {"dear": {"cost": 150}, "idle": {}, "slow": {"cost": 1}, "away": {}}, {"reserve": 99}))
    n.hold = lambda label: label.startswith(("away>", "slow>buyer propose"))
    partings = n.open().advance(31)["buyer"].summary["partings"]
    assert {jid.partition("@")[0]: tuple(parting.values()) for jid, parting in partings.items()} == {
        "dear": ("us", "not-chosen"),
        "idle": ("them", "no-bid"),
        "slow": ("them", "silent"),
        "away": ("them", "absent"),
    }
    assert (
        net(call("contract-net", {"idle": {}})).open()["buyer"].results[0].reason
        == "nobody proposed (idle@localhost: no-bid)"
    )


def test_a_request_with_no_quantity_to_share_has_one_winner(net):
    sellers = {"ann": {"quote": {"price": 20}}, "bob": {"quote": {"price": 10}}}
    n = net(call("contract-net", sellers, ontology=WIDGETS, request={"days": 5})).open()
    assert (n["buyer"].terms, n["ann"].outcome) == ([{"price": 10, "days": 5}], "no-deal")


def test_an_award_strategy_that_gives_no_ranking_is_named_and_nobody_wins(net):
    class Fussy:
        def award(self, bids):
            return Withdraw()

    n = net(tender({"strategy": {"use": Fussy}}, ann=(10, 100))).open()
    assert (n.content("buyer>ann withdraw").reason, n["buyer"].codes("exception")) == ("failed", ["strategy-failed"])


def test_an_accept_is_taken_back_if_the_other_winner_leaves_and_a_part_will_not_do(net):
    n = net(tender(top={"allow_partial": False}, ann=(10, 60), bob=(20, 60)))
    n.park = lambda name, question: question == "Draw"
    n.open().command("bob", Cancel("cancelled")).answer_parked()
    assert (n.transcript("buyer>ann")[1:], shares(n)) == (["buyer>ann accept", "buyer>ann withdraw"], {})


def test_an_accept_is_taken_back_if_our_rules_block_it_before_the_next_prepare(net):
    verdicts = iter([Verdict("pass")] * 2 + [Verdict("block")])
    n = net(tender(ruling(lambda: next(verdicts, Verdict("pass"))), ann=(10, 60), bob=(20, 60), cy=(30, 100)))
    n.park = lambda name, question: question == "Draw"
    n.open().command("bob", Cancel("cancelled")).answer_parked()
    assert (n.transcript("buyer>ann")[1:], shares(n)) == (["buyer>ann accept", "buyer>ann withdraw"], {"cy": 100})


def test_a_bidder_that_defers_after_the_award_is_told_that_it_is_late(net):
    n = net(tender(ann=(20, 100), bob=(10, 100, HOLD)))
    n.park = lambda name, question: name == "bob"
    n.open().advance(20).answer_parked()
    assert (shares(n), n.content("buyer>bob withdraw").reason, n["bob"].items()) == ({"ann": 100}, "late", [])


def test_a_sole_bidder_that_defers_again_is_still_waited_for(net):
    n = net(tender(ann=(20, 100, HOLD))).open()
    n["ann"].rule("amend", price="25")
    assert (n.transcript().count("ann>buyer defer"), [r.outcome for r in n["buyer"].results]) == (2, ["deferred"])
    n["ann"].rule("approve")
    assert n["buyer"].terms == [{"price": 25, "quantity": 100}]


def test_a_proposal_that_comes_during_the_buyers_review_waits_and_may_win_the_next_call(net):
    n = net(tender({"budget": 1500}, ann=(20, 100), bob=(10, 100, HOLD))).open()
    n["bob"].rule("approve")
    assert n.transcript("bob")[-2:] == ["bob>buyer propose", "buyer>bob defer"]
    n["buyer"].rule("approve")
    assert shares(n) == {"bob": 100}


def test_a_bidder_in_review_is_sent_away_when_the_request_is_amended(net):
    n = net(tender({"budget": 1500}, ann=(20, 50), bob=(10, 100, HOLD), cy=(30, 50))).open()
    n["buyer"].rule("amend", quantity="50")
    assert (n.content("buyer>bob withdraw").reason, shares(n)) == ("cancelled", {"ann": 50})


@pytest.mark.parametrize("approved_first", [False, True])
def test_a_review_ends_in_no_deal_when_the_last_bidder_leaves_before_the_next_call(net, approved_first):
    n = net(tender(HOLD | {"reserve": 50}, ann=(20, 100))).open()
    n.park = lambda name, question: question == "CheckBudget"
    if approved_first:
        n["buyer"].rule("approve")
    (*_, result) = n.command("ann", Cancel("cancelled")).answer_parked()["buyer"].results
    assert (result.outcome, result.reason) == ("no-deal", "every bidder left during the review")
    assert not n["buyer"].items()


def test_a_bidder_leaves_after_as_many_aborts_as_it_allows(net):
    n = net(tender(ann=(10, 60, {"max_aborts": 1}), bob=(20, 60, {"participants": [{"use": voting(False)}]}))).open()
    assert (n.content("ann>buyer withdraw").reason, n["buyer"].outcome) == ("too-many-aborts", "aborted")
