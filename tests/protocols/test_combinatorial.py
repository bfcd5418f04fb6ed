import re
from dataclasses import replace
from decimal import Decimal

import pytest

from fipa_negotiation import InputError, Verdict
from fipa_negotiation.protocols.vocabulary import Cancel
from fipa_negotiation.runtime import solving
from tests.support.lots import LOTS, auction, awarded, purchase
from tests.support.scenarios import at_the_vote, ruling, using, voting

BOTH = {"ann": ("x", 7), "bob": ("y", 8)}


def reason(n):
    return n["host"].results[-1].reason


def solver_is_slow(n):
    n.park = lambda name, question: (name, question) == ("host", "Solve")
    return n


def test_the_steps_of_a_winner_and_a_loser(net):
    n = net(purchase()).open()
    sealed = ["host>{} cfp", "{}>host seal", "host>{} seal-receipt", "host>{} list", "{}>host propose"]
    commit = ["host>{} accept", "host>{} prepare", "{}>host vote-yes", "host>{} decide-commit", "{}>host ack"]
    assert n.transcript("ann") == [step.format("ann") for step in sealed + commit]
    assert n.transcript("cy") == [step.format("cy") for step in (*sealed, "host>{} reject")]


@pytest.mark.parametrize("disclosure", ["price-setter", "full"])
@pytest.mark.parametrize(
    ("role", "payment", "prices", "bids", "expected"),
    [
        ("buyer", "vcg", {"x": 20, "y": 20}, ("x=4", "y=5", "xy=12"), BOTH),
        ("buyer", "pay-as-bid", {}, ("x=4", "y=5", "xy=12"), {"ann": ("x", 4), "bob": ("y", 5)}),
        ("buyer", "vcg", {"x": 20, "y": 3}, ("x=4", "y=5"), {"ann": ("x", 20)}),
        ("buyer", "pay-as-bid", {}, ("x=4 y=4", "xy=9"), {"ann": ("xy", 8)}),
        ("buyer", "pay-as-bid", {}, ("x=4/g y=4/g", "xy=9"), {"bob": ("xy", 9)}),
        ("seller", "vcg", {}, ("x=8", "y=7", "xy=12"), {"ann": ("x", 5), "bob": ("y", 4)}),
        ("seller", "pay-as-bid", {}, ("x=4", "y=5", "xy=12"), {"cy": ("xy", 12)}),
        ("seller", "vcg", {}, ("x=8 y=3",), {"ann": ("xy", 0)}),
        ("seller", "vcg", {"x": 2, "y": 4}, ("x=8 y=3",), {"ann": ("x", 2)}),
        ("seller", "pay-as-bid", {"x": 9}, ("x=8",), {}),
    ],
)
def test_the_award_and_that_every_bidder_agrees_with_it(net, role, payment, prices, bids, expected, disclosure):
    bidders = dict(zip(("ann", "bob", "cy"), bids, strict=False))
    n = net(auction(role, "xy", payment, prices, top={"disclosure": disclosure}, **bidders)).open()
    assert awarded(n) == expected
    assert not any(seat.codes("misconduct") or seat.codes("refused") or seat.node.clerks for seat in n.seats.values())


def test_the_result_says_what_was_proved_and_what_is_left(net):
    n = net(auction("buyer", "xy", "vcg", {"x": 20, "y": 3}, ann="y=9 x=4")).open()
    assert reason(n) == "every party voted yes; the allocation is proved optimal; left to the outside: 'y'"
    assert n["host"].results[-1].allocation == n["host"].summary["allocation"]
    assert n["host"].summary["allocation"] == {
        "payment": "vcg",
        "optimal": True,
        "gap": 0,
        "welfare": "-7.00",
        "winners": [{"bidder": "ann@localhost", "id": "2", "items": ["x"], "price": "4.00"}],
        "left": ["y"],
        "uncovered": [],
    }


def test_a_demand_that_cannot_be_covered_names_the_items(net):
    n = net(auction("buyer", "xyz", "pay-as-bid", ann="x=4", bob="x=5")).open()
    assert (n["host"].outcome, n["host"].summary["allocation"]["uncovered"]) == ("no-deal", ["y", "z"])
    assert "'y', 'z' cannot be covered" in reason(n)
    assert n.transcript("ann")[-1] == "host>ann withdraw"


@pytest.mark.parametrize(("budget", "outcome", "spent"), [(14, "deferred", 0), (15, "committed", 15)])
def test_the_budget_is_checked_against_payments_and_not_bids(net, budget, outcome, spent):
    n = net(purchase(host={"budget": {"amount": budget}})).open()
    assert (n["host"].outcome, n["host"].balance()) == (outcome, (spent, 0))
    assert n["host"].codes("review") == ["over-budget"] * (budget == 14)
    assert ("host>ann accept" in n.transcript()) == (budget == 15)


def test_a_review_resumes_with_the_same_allocation_and_no_second_search(net):
    n = net(purchase(host={"budget": {"amount": 14}})).open().advance(3600)
    assert [offer["value"] for offer in n["host"].items()[0]["offers"]] == ["7.00", "8.00"]
    solver_is_slow(n)["host"].rule("approve")
    assert (awarded(n), n["host"].balance(), n.parked) == (BOTH, (15, 0), [])


def test_a_hold_at_the_vote_is_reviewed_with_the_winners_alone(net):
    n = net(purchase(host=at_the_vote(Verdict("hold", "look")), bob="y=25")).open()
    assert (n["host"].outcome, n["cy"].outcome, n["ann"].outcome) == ("deferred", "deferred", "no-deal")
    n["host"].rule("approve")
    assert awarded(n) == {"cy": ("xy", 24)}


@pytest.mark.parametrize(("leaver", "outcome"), [("ann", "no-deal"), ("cy", "committed")])
def test_a_review_ends_when_a_winner_leaves_but_not_a_loser(net, leaver, outcome):
    n = net(purchase(host={"budget": {"amount": 14}})).open().command(leaver, Cancel("cancelled"))
    if n["host"].items():
        n["host"].rule("approve")
    assert n["host"].outcome == outcome


def test_a_winner_that_does_not_confirm_after_a_review_ends_it_for_all(net):
    n = net(purchase(host={"budget": {"amount": 14}})).open()
    n.hold = lambda label: label == "bob>host propose"
    n["host"].rule("approve")
    assert (n.advance(31)["host"].outcome, n["ann"].outcome) == ("no-deal", "no-deal")
    assert "host>ann accept" not in n.transcript()


@pytest.mark.parametrize(
    ("host", "why"),
    [
        ({"authority": {"price": {"max": 7}}}, "bob@localhost would have a deal beyond the authority of host"),
        ({"max_winners": 1}, "`max_winners` is 1"),
        (ruling(Verdict("block", "sanctions")), "sanctions"),
    ],
)
def test_what_stops_one_deal_stops_the_award(net, host, why):
    n = net(purchase(host=host)).open()
    assert (n["host"].outcome, why in reason(n)) == ("no-deal", True)
    assert not [step for step in n.transcript() if step.endswith(("accept", "reject"))]


@pytest.mark.parametrize("keys", [using(voting(False)), {"budget": {"amount": 7}}])
def test_one_no_vote_aborts_every_deal_and_nobody_takes_its_place(net, keys):
    ledger = voting()
    n = net(purchase(host={"budget": {"amount": 99}}, ann=("x=4", using(ledger)), bob=("y=5", keys))).open()
    assert [n[name].outcome for name in ("host", "ann", "bob", "cy")] == ["aborted"] * 3 + ["no-deal"]
    assert (ledger.calls, n["host"].balance()) == (["prepare", "abort"], (0, 0))


@pytest.mark.parametrize(("leaver", "expected"), [("ann", {}), ("cy", BOTH)])
def test_a_bid_counts_though_its_bidder_leaves_while_the_solver_runs(net, leaver, expected):
    n = solver_is_slow(net(purchase())).open().command(leaver, Cancel("cancelled")).answer_parked()
    assert awarded(n) == expected
    assert ("ann@localhost has left" in reason(n)) == (leaver == "ann")


def test_a_reveal_that_comes_while_the_solver_runs_is_stale(net):
    n = solver_is_slow(net(purchase()))
    n.hold = lambda label: label == "ann>host propose"
    assert awarded(n.open().advance(30).release().answer_parked()) == {"cy": ("xy", 25)}
    assert n.content("host>cy accept").award.excluded == ("ann@localhost",)
    assert (set(n["host"].codes("refused")), n.content("host>ann withdraw").reason) == ({"stale"}, "late")


def test_bidders_wait_and_their_bids_stand_for_the_whole_time_limit(net):
    scenario = purchase()
    scenario["settings"]["time_limit"] = "10m"
    n = solver_is_slow(net(scenario))
    n.hold = lambda label: label == "cy>host propose"
    assert awarded(n.open().advance(30 + 600).answer_parked()) == {"ann": ("x", 20), "bob": ("y", 20)}


def test_a_bid_that_has_expired_meanwhile_is_not_accepted(net):
    n = solver_is_slow(net(purchase(bob=("y=5", {"offer_ttl": 1})))).open()
    assert n.advance(20 + 30 + 10 + 2).answer_parked()["host"].outcome == "no-deal"
    assert "bob@localhost made a bid that has expired" in reason(n)


def test_a_bidder_refuses_a_time_limit_beyond_its_patience(net):
    scenario = purchase(ann=("x=4", {"max_wait": 100}))
    scenario["settings"]["time_limit"] = 60
    assert net(scenario).open()["ann"].codes("refused")[0] == "too-long"


def test_an_auction_that_is_cancelled_while_the_solver_runs_makes_no_award(net):
    n = solver_is_slow(net(purchase())).open()
    n.hold = lambda label: label.endswith("receipt") and "seal" not in label
    n.command("host", Cancel("cancelled")).answer_parked()
    assert (n["host"].outcome, n.transcript("ann")[-1]) == ("no-deal", "host>ann withdraw")


@pytest.mark.parametrize("question", ["Solve", "Vet", "Draw", "CastVotes", "SignDecision", "Settle"])
def test_a_restart_searches_again_only_if_the_answer_is_not_on_record(net, monkeypatch, question):
    searches, solve = [], solving.solve
    monkeypatch.setattr(solving, "solve", lambda *args, **keys: searches.append(1) or solve(*args, **keys))
    n = net(purchase(host={"budget": {"amount": 15}}))
    n.park = lambda name, asked: (name, asked) == ("host", question)
    assert n.open().parked
    n.park = lambda name, asked: False
    n["host"].restart()
    assert (awarded(n), len(searches)) == (BOTH, 1)


@pytest.mark.parametrize("lost", ["host>ann list", "ann>host propose", "host>bob accept", "bob>host vote-yes"])
def test_a_lost_move_is_sent_again_also_after_a_restart(net, lost):
    n = net(purchase())
    n.hold = lambda label: label == lost
    n.open().held.clear()
    n.hold = lambda label: False
    n[lost.partition(">")[0]].restart()
    assert awarded(n.advance(10)) == BOTH


def cut_short(monkeypatch, **changes):
    """The solver's real answer, as if its time had run out before the proof."""
    solve = solving.solve
    monkeypatch.setattr(solving, "solve", lambda *args, **keys: replace(solve(*args, **keys), **changes))


def test_an_allocation_that_is_not_proved_optimal_says_so_everywhere(net, monkeypatch):
    cut_short(monkeypatch, bound=Decimal(-8))
    n = net(purchase("pay-as-bid")).open()
    allotment, found = n.content("host>cy reject").award.allotment, n["host"].results[-1].allocation
    assert (allotment.optimal, allotment.gap) == (False, "0.111112")
    assert (found["optimal"], found["gap"]) == (False, pytest.approx(1 / 9))
    assert reason(n).endswith("NOT proved optimal in its time limit (gap 11.1%)")


@pytest.mark.parametrize(("bound", "unproved"), [(-8, "optimum (gap 11.1%)"), (-9, "optimum without each winner")])
def test_vcg_without_proved_optima_makes_no_award(net, monkeypatch, bound, unproved):
    cut_short(monkeypatch, bound=Decimal(bound), payments=None)
    n = net(purchase()).open()
    assert (n["host"].outcome, n.transcript("ann")[-1]) == ("no-deal", "host>ann withdraw")
    assert f"VCG needs proved optima, and the {unproved} was not proved within the time limit of 10 s" in reason(n)


def test_a_real_time_limit_stops_vcg(net):
    scenario = purchase()
    scenario["settings"]["time_limit"] = "0.000000001"
    n = net(scenario).open()
    assert (n["host"].outcome, "VCG needs proved optima" in reason(n)) == ("no-deal", True)


def test_by_default_a_bidder_is_told_nothing_of_another_s_bid_or_deal(net):
    n = net(auction("buyer", "xy", "pay-as-bid", ann="x=41", bob="y=57", cy="xy=123")).open()
    told = [frame.envelope.content for frame in n.sent if frame.envelope.receiver == "ann@localhost"]
    assert "41.00" in str(told)
    assert not re.findall(r"(?:57|123|98)\.00\b|\['y'\]", str(told))  # A time may end in 57.000Z.
    assert n.content("host>ann accept").award == n.content("host>cy reject").award


def test_full_disclosure_opens_every_bid_and_payment(net):
    opened = net(purchase(top={"disclosure": "full"})).open().content("host>cy reject").award.allotment.bids
    shown = [(bid.bundles[0].terms["price"], bid.price and bid.price["price"]) for bid in opened]
    assert shown == [(4, 7), (5, 8), (12, None)]


@pytest.mark.parametrize(
    ("terms", "says"),
    [
        ({"items": {"type": "text"}}, "one term of type `set`"),
        ({"price": LOTS["terms"]["price"] | {"min": 1, "max": 199, "step": 2}}, "between two of its steps"),
        ({"price": LOTS["terms"]["price"] | {"min": 1}}, "could go for nothing"),
    ],
)
def test_no_auction_is_held_whose_payments_the_ontology_could_not_hold(net, terms, says):
    with pytest.raises(InputError, match=says):
        net(auction("seller", "x", top={"ontology": LOTS | {"terms": LOTS["terms"] | terms}}, ann="x=5"))


def test_a_winners_bid_that_expires_while_compliance_thinks_stops_the_award(net):
    n = net(purchase(host=ruling(Verdict("pass"))))
    n.park = lambda name, question: question == "Vet"
    n.open()
    n.now = n.content("ann>host propose").expires
    assert reason(n.answer_parked()).endswith("made a bid that has expired since") and awarded(n) == {}
