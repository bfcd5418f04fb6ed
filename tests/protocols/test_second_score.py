import pytest

from fipa_negotiation import CheckError, Offer, Verdict
from fipa_negotiation.audit.verify import Verifier
from fipa_negotiation.protocols.second_price import Rfq
from fipa_negotiation.store.journal import Store
from tests.support.scenarios import rfq, ruling
from tests.support.scoring import quotes, scored

THREE = {"ann": quotes(80), "bob": quotes(90, 10), "cy": quotes(100, 20, "extended")}  # They score 20, 30 and 14.


def award(n):
    if not (deals := n["buyer"].results[-1].deals):
        return None
    return list(deals[0].parties)[1].partition("@")[0], *(deals[0].terms[t] for t in ("price", "days", "warranty"))


def test_the_steps_of_the_winner(net):
    assert net(scored(**THREE)).open().transcript("bob") == [
        *("buyer>bob cfp", "bob>buyer seal", "buyer>bob seal-receipt", "buyer>bob list", "bob>buyer propose"),
        *("buyer>bob accept", "buyer>bob prepare", "bob>buyer vote-yes", "buyer>bob decide-commit", "bob>buyer ack"),
    ]


@pytest.mark.parametrize(
    ("reserve_score", "bids", "expected"),
    [
        (0, THREE, ("bob", 100, 10, "none")),
        (25, THREE, ("bob", 95, 10, "none")),
        (30, THREE, ("bob", 90, 10, "none")),
        (31, THREE, None),
        (5, {"ann": quotes(80, 11, "extended")}, ("ann", 121, 11, "extended")),  # 18.6 is rounded down.
        (0, {"cy": quotes(100, 10), "ann": quotes(80)}, ("cy", 100, 10, "none")),
        (0, {"ann": quotes(80), "cy": quotes(100, 10)}, ("ann", 80, 30, "none")),
        (-20, {"ann": quotes(115), "bob": quotes(125, 10)}, ("bob", 135, 10, "none")),
        (0, {"ann": quotes(101)}, None),
    ],
)
def test_the_award_and_that_every_bidder_agrees_with_it(net, reserve_score, bids, expected):
    n = net(scored(settings={"reserve_score": reserve_score}, **bids)).open()
    assert award(n) == expected
    assert not any(seat.codes("misconduct") or seat.codes("refused") or seat.node.clerks for seat in n.seats.values())


@pytest.mark.parametrize(("disclosure", "opened"), [("price-setter", []), ("full", [30, 10, 20])])
def test_a_loser_is_told_the_winning_quality_and_payment_and_shown_the_second_bid(net, disclosure, opened):
    n = net(scored(top={"disclosure": disclosure}, **THREE)).open()
    shown = n.content("buyer>cy reject").award
    assert (shown.price, shown.setter) == (
        {"price": 100, "days": 10, "warranty": "none"},
        n.last("ann>buyer propose").jws,
    )
    assert ([bid.terms["days"] for bid in shown.bids or ()], n["cy"].codes("misconduct")) == (opened, [])


def test_a_quote_that_the_call_does_not_value_is_no_bid_and_no_fault(net):
    n = net(scored(ann=quotes(10, 31), bob=quotes(10, 30, "lifetime"), cy={"cost": 90})).open()
    assert (award(n), n.transcript("ann>"), n["bob"].codes("exception")) == (
        ("cy", 100, 30, "none"),
        ["ann>buyer refuse"],
        [],
    )
    assert n["bob"].results[-1].reason == "it did not bid: the call gives no value for its warranty"


@pytest.mark.parametrize(("days", "code"), [(20, "bad-reveal"), (5, "bad-quality")])
def test_a_reveal_of_another_quality_is_refused(net, days, code):
    n = net(scored(ann=quotes(80), bob=quotes(90, 10)))
    n.hold = lambda label: label == "bob>buyer propose" or "not-understood" in label
    terms = n.open().held[0].envelope.content["terms"] | {"days": days}
    n.deliver(n.resign(n.held[0], {"terms": terms})).run().advance(30)
    assert (n["buyer"].codes("refused")[0], award(n)) == (code, ("ann", 100, 30, "none"))


@pytest.mark.parametrize(
    ("change", "disclosure", "victims"),
    [
        ({"price": 99}, "price-setter", "ann bob cy"),
        ({"price": 108, "warranty": "extended"}, "price-setter", "bob"),  # The same score, for what it did not bid.
        ({"price": 108, "warranty": "extended"}, "full", "ann bob cy"),
    ],
)
def test_a_rigged_award_is_caught_by_bidders_and_by_an_auditor(net, monkeypatch, change, disclosure, victims):
    n, real = net(scored(top={"disclosure": disclosure}, **THREE)), Rfq.payment
    n.honest.discard("buyer")
    with monkeypatch.context() as patch:
        patch.setattr(Rfq, "payment", lambda *given: {**real(*given), **n.scenario.ontology.parse(change)})
        n.open()
    assert [name for name in THREE if n[name].codes("misconduct") == ["bad-award"]] == victims.split()
    with (
        Store(n.run_dir.store) as store,
        pytest.raises(CheckError, match=r"give bob@localhost at price 100\.00, days 10"),
    ):
        Verifier(None).read(store.rows("buyer@localhost"), with_private=True)


def days(*points):
    return {"terms": {"days": [{"value": value, "adds": adds} for value, adds in points]}}


@pytest.mark.parametrize(
    "change",
    [
        {"base": "100"},
        {"base": "100.50"},
        {"base": "190.00"},
        {"terms": {}},
        days(),
        days((30, "0.00"), (10, "5.00")),
        days((10, "5.00"), (10, "5.00")),
        days(("10", "5.00")),
        days((91, "5.00")),
        {"terms": {"quantity": [{"value": 1, "adds": "0.00"}]}},
        {"terms": {"colour": [{"value": "red", "adds": "0.00"}]}},
        None,
    ],
)
def test_a_call_with_an_unsound_value_for_quality_is_refused(net, change):
    n = net(scored(ann=quotes(80)))
    n.hold = lambda label: "cfp" in label or "not-understood" in label
    auction = (call := n.open().held[0]).envelope.content["auction"]
    n.deliver(n.resign(call, {"auction": auction | {"scoring": change and auction["scoring"] | change}})).run()
    assert (n["ann"].codes("refused"), n.transcript("ann>")) == (["malformed"], [])


def test_a_vickrey_call_has_no_value_for_quality(net):
    n = net(rfq(120, ann=80))
    n.hold = lambda label: "cfp" in label or "not-understood" in label
    auction = (call := n.open().held[0]).envelope.content["auction"]
    scoring = {"base": "100.00", "terms": {}, "reserve_score": "0.00"}
    assert n.deliver(n.resign(call, {"auction": auction | {"scoring": scoring}})).run()["ann"].codes("refused") == [
        "malformed"
    ]


FREE = {"price": "any", "days": "any", "warranty": "any"}


@pytest.mark.parametrize(
    ("buyer", "code"),
    [
        ({"budget": 12799}, "over-budget"),
        ({"authority": FREE | {"price": {"max": 127}}}, "beyond-authority"),
        ({"authority": FREE | {"days": {"max": 29}}}, "beyond-authority"),
        ({"authority": FREE | {"warranty": {"values": ["extended"]}}}, "beyond-authority"),
        ({"authority": {"price": "any", "days": "any"}}, "beyond-authority"),
    ],
)
def test_a_call_waits_for_approval_unless_the_buyer_could_honour_every_result(net, buyer, code):
    n = net(scored(buyer, ann=quotes(80, 10, "extended"))).open()
    assert (n.transcript(), [item["code"] for item in n["buyer"].items()]) == ([], [code])
    n["buyer"].rule("approve")
    assert award(n) == ("ann", 128, 10, "extended")


def test_a_gap_in_the_values_that_the_buyer_may_take_holds_the_call(net):
    n = net(scored({"authority": FREE | {"days": {"values": [10, 11, 20, 30]}}}, ann=quotes(80))).open()
    assert n["buyer"].items()[0]["offers"][0]["terms"]["days"] == 12


def test_a_budget_and_a_bound_that_just_cover_the_most_are_enough(net):
    buyer = {"budget": 12800, "authority": FREE | {"price": {"max": 128}}}
    n = net(scored(buyer, ann=quotes(80, 10, "extended"))).open()
    assert (award(n), n["buyer"].balance()) == (("ann", 128, 10, "extended"), (12800, 0))


def test_a_reviewer_who_lowers_the_most_raises_the_reserve_score_and_cannot_fix_a_quality(net):
    n = net(scored({"budget": 12000}, ann=quotes(80))).open()
    assert n["buyer"].rule("amend", days=10)["error"]["code"] == "fixed-term"
    n["buyer"].rule("amend", signed=False, price=120)
    assert (n.content("buyer>ann cfp").auction.scoring.reserve_score, award(n)) == ("8.00", ("ann", 92, 30, "none"))


def test_a_payment_outside_the_bounds_of_the_buyer_is_not_awarded(net):
    n = net(scored({"authority": FREE | {"price": {"min": 101}}}, **THREE)).open()
    assert (n["buyer"].outcome, n.transcript("bob")[-1]) == ("no-deal", "buyer>bob withdraw")


@pytest.mark.parametrize(("reservation", "expected"), [(0.5, ("bob", 100, 10, "none")), (0.51, None)])
def test_the_buyer_does_not_end_below_its_reservation_value(net, reservation, expected):
    wants = {"reservation": reservation, "terms": {"price": {"best": 50, "worst": 150}}}
    assert award(net(scored({"preferences": wants}, **THREE)).open()) == expected


def test_a_winner_does_not_commit_to_a_payment_above_its_own_bound_and_nobody_replaces_it(net):
    n = net(scored(**THREE | {"bob": THREE["bob"] | {"authority": FREE | {"price": {"max": 99}, "quantity": "any"}}}))
    assert (n.open()["buyer"].outcome, n["ann"].outcome, n["bob"].terms) == ("aborted", "no-deal", [])


def bidding(*bids):
    class Bidder:
        def __init__(self):
            self.left = list(bids)

        def bid(self, call):
            return Offer(self.left.pop(0)["quote"])

    return {"strategy": {"use": Bidder}}


@pytest.mark.parametrize("authority", [FREE | {"days": {"min": 15}}, {"price": "any"}])
def test_no_strategy_bids_a_quality_beyond_its_authority(net, authority):
    n = net(scored(ann=bidding(quotes(80, 10)) | {"authority": authority | {"quantity": "any"}})).open()
    assert (n.transcript("ann>"), n["ann"].codes("exception")) == (["ann>buyer refuse"], ["strategy-failed"])


@pytest.mark.parametrize(
    ("again", "expected"), [(quotes(85, 10), ("bob", 100, 10, "none")), (quotes(91, 10), None), (quotes(60), None)]
)
def test_after_the_review_of_an_award_the_winner_confirms_only_the_same_quality_as_cheaply(net, again, expected):
    n = net(scored(ruling(Verdict("hold")), ann=quotes(80), bob=bidding(quotes(90, 10), again))).open().advance(3600)
    assert n["buyer"].items()[0]["offers"][0]["terms"]["price"] == "100.00"
    n["buyer"].rule("approve")
    assert award(n) == expected


@pytest.mark.parametrize(
    ("verdict", "amended", "expected"),
    [
        ("approve", {}, ("ann", 120, 10, "none")),
        ("amend", {"days": 20}, ("ann", 106, 20, "none")),
        ("amend", {"days": 40}, None),
    ],
)
def test_a_held_bid_is_released_for_its_quality_at_any_higher_payment(net, verdict, amended, expected):
    class Rush:
        def check(self, deal, party):
            return Verdict("hold" if deal.terms["days"] < 15 else "pass")

    n = net(scored(ann=quotes(80, 10) | {"compliance": [{"use": Rush}]})).open()
    assert n.transcript("ann>") == ["ann>buyer defer"]
    n["ann"].rule(verdict, **amended)
    assert award(n) == expected


@pytest.mark.parametrize("question", ["RankBids", "MakeBid"])
def test_everyone_may_restart_while_a_strategy_thinks(net, question):
    n = net(scored(**THREE))
    n.park = lambda name, asked: asked == question
    assert n.open().parked
    n.park = lambda name, asked: False
    for seat in n.seats.values():
        seat.restart()
    assert award(n.advance(60)) == ("bob", 100, 10, "none")


def test_a_reveal_that_comes_while_the_buyer_weighs_the_deal_still_counts(net):
    n = net(scored(ann=quotes(80), bob=quotes(90, 10)))
    n.hold, n.park = lambda label: label == "bob>buyer propose", lambda name, asked: asked == "RankBids"
    assert n.open().advance(30).parked
    assert award(n.release().answer_parked()) == ("bob", 100, 10, "none")


def test_a_buyers_strategy_that_fails_is_named_and_makes_no_award(net):
    class Broken:
        def award(self, bids):
            raise RuntimeError

    n = net(scored({"strategy": {"use": Broken}}, ann=quotes(80))).open()
    assert (n["buyer"].codes("exception"), n.transcript("buyer>ann")[-1]) == (["strategy-failed"], "buyer>ann withdraw")
