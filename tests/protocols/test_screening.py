"""Whom a call goes to, and who may win it, once the capability check has spoken."""

from tests.support.scenarios import call

KNOWN, SPARE = {"attested_by": ["lab"]}, {"attested_by": ["lab"], "alternate": True}
LARGE_DEALS_ONLY = {"thresholds": [{"from": 0, "confidence": 0}, {"from": 1000, "confidence": 0.5}]}


def tender(policy=None, buyer=None, **sellers):
    """The sellers ask 50, 60 and so on for each of 100 parts."""
    issuers = ["lab"] if any("attested_by" in keys for keys in sellers.values()) else []
    asking = {name: {"cost": 50 + 10 * place} | keys for place, (name, keys) in enumerate(sellers.items())}
    return call("contract-net", asking, {"capability": {"issuers": issuers} | (policy or {})} | (buyer or {}))


def called(n):
    return [label.split()[0].removeprefix("buyer>") for label in n.transcript() if label.endswith("cfp")]


def price(n):
    return [terms["price"] for terms in n["buyer"].terms]


def test_one_alternate_is_called_for_each_bidder_that_is_not_admitted(net):
    n = net(tender(buyer={"reserve": 90}, vague={}, known=KNOWN, spare=SPARE, idle=SPARE)).open()
    assert (called(n), price(n)) == (["known", "spare"], [60])


def test_no_call_goes_out_if_nobody_is_admitted(net):
    n = net(tender(buyer={"reserve": 90}, vague={})).open()
    assert (n.transcript(), n["buyer"].results[-1].reason) == (
        [],
        "no bidder passed the capability check (vague@localhost: unproven)",
    )


def test_a_bidder_that_was_admitted_with_nothing_at_risk_is_passed_over_at_the_real_value(net):
    n = net(tender(LARGE_DEALS_ONLY, vague={}, known=KNOWN)).open()
    assert (called(n), n.transcript("buyer>vague")[-1], price(n)) == (["vague", "known"], "buyer>vague reject", [60])


def test_a_reviewer_turns_one_doubtful_bidder_away_and_admits_the_next(net):
    n = net(tender({"review_from": 0}, {"reserve": 90}, first={}, second={})).open()
    n["buyer"].rule("reject")
    assert (n["buyer"].outcome, n.transcript()) == ("deferred", [])
    n["buyer"].rule("approve")
    assert (called(n), price(n)) == (["second"], [60])


def test_an_amendment_approves_nobody(net):
    n = net(tender({"review_from": 0}, {"reserve": 90}, vague={})).open()
    n["buyer"].rule("amend", price="70")
    assert ([item["code"] for item in n["buyer"].items()], n.transcript()) == (["capability-doubt"], [])


def test_a_winner_that_a_reviewer_turns_away_is_not_called_again_and_is_told_only_that_it_lost(net):
    n = net(tender(LARGE_DEALS_ONLY | {"review_from": 0}, vague={}, known=KNOWN)).open()
    n["buyer"].rule("reject")
    assert (called(n), price(n)) == (["vague", "known", "known"], [60])
    assert n.content("buyer>vague withdraw").reason == "not-chosen"
