"""Each way into the review queue, and the way on from it."""

from dataclasses import replace

import pytest

from fipa_negotiation import Accept, CheckError, InputError, Offer, Verdict
from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.authority.trust import revoke
from fipa_negotiation.runtime.rulings import Ruling, draft_ruling
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import dump
from tests.support.scenarios import PARTS, at_the_vote, bargain, call, quick, rfq, ruling, scripted, using, voting

DAY = 86400


def out_of_scope():
    """The seller must be paid within 15 days, and the buyer may move only the price."""
    return bargain({"authority": {"price": {"max": 120}}}, {"authority": {"price": "any", "days": {"max": 15}}})


def quotes(buyer=None, **sellers):
    return call("contract-net", {name: {"quote": {"price": price}} for name, price in sellers.items()}, buyer)


def drafted(seat, verdict="approve"):
    wish = Ruling(item=seat.items()[-1]["id"], verdict=verdict, reviewer="test")
    return draft_ruling(wish, seat.journal.get, seat.config.mandate, seat.principal_key, seat.net.now)


def test_an_approval_resumes_a_bargain_days_and_restarts_later(net):
    n = net(out_of_scope()).open().advance(2 * DAY)
    (item,) = n["buyer"].items()
    assert (item["code"], item["needs_principal"], n["buyer"].summary["status"]) == ("out-of-scope", True, "deferred")
    n["buyer"].restart()["seller"].restart()["buyer"].rule("approve")
    assert (n["buyer"].outcome, n["seller"].outcome, n["buyer"].terms[0]["days"]) == ("committed", "committed", 15)
    assert n["buyer"].terms[0]["price"] <= 120
    assert n["buyer"].items(pending=None)[0]["ruling"]["reviewer"] == "test"


def test_an_approval_takes_the_principals_key_and_allows_only_what_was_reviewed(net):
    n = net(out_of_scope()).open()
    buyer = n["buyer"]
    with pytest.raises(InputError, match="needs-principal"):
        buyer.rule("approve", signed=False)
    wish = Ruling(item=buyer.items()[0]["id"], verdict="approve", reviewer="test")
    with pytest.raises(InputError, match="wrong-key"):
        draft_ruling(wish, buyer.journal.get, buyer.config.mandate, buyer.config.key, n.now)
    approval = Mandate.read(drafted(buyer).mandate)
    bounds = approval.limits(n.scenario.ontology).bounds
    assert buyer.items()[0]["offers"][0]["terms"] == {"price": "150.00", "days": 15}
    assert (bounds["price"].max, bounds["days"].min, bounds["days"].max) == (120, 15, 30)
    assert (approval.chain.conversation, approval.chain.links[0].bounds) == (n.conversation, {})


def test_an_approval_is_for_its_own_conversation_and_principal_alone(net):
    n = net(out_of_scope()).open()
    first = drafted(n["buyer"])
    second = replace(first, item=n.open()["buyer"].items()[-1]["id"])
    assert n["buyer"].order(dump(second))["error"]["code"] == "beyond-authority"
    assert n["buyer"].order(dump(replace(second, mandate=n["seller"].config.mandate.describe())))["error"]
    assert n["buyer"].order({"order": "nonsense"})["error"]["code"] == "malformed"
    n["buyer"].order(dump(first))
    assert n["buyer"].order(dump(first))["error"]["code"] == "not-pending"
    assert [result.outcome for result in n.open()["buyer"].results] == ["deferred", "deferred", "committed", "deferred"]


def test_revoking_the_agents_token_voids_its_approvals(net):
    n = net(out_of_scope()).open()
    buyer, approval = n["buyer"], drafted(n["buyer"])
    buyer.restart(revocations=[revoke(buyer.config.mandate.chain, buyer.principal_key, None, n.now)])
    assert buyer.order(dump(approval))["error"]["code"] == "token-revoked"


def test_an_amendment_sets_the_next_offer(net):
    n = net(out_of_scope()).open()
    n["buyer"].rule("amend", days="10", price="130")
    assert n.content("buyer>seller propose").terms == {"price": 130, "days": 10}
    assert n["buyer"].outcome == "committed"


def test_an_amendment_within_authority_needs_no_key_and_one_beyond_it_cannot_be_smuggled(net):
    n = net(out_of_scope()).open()
    smuggled = Ruling(item=n["buyer"].items()[0]["id"], verdict="amend", reviewer="x", amended={"price": "121.00"})
    assert n["buyer"].order(dump(smuggled))["error"]["code"] == "beyond-authority"
    n["buyer"].rule("amend", signed=False, price="119")
    assert n.content("buyer>seller propose").terms == {"price": 119, "days": 30}


def test_a_rejection_withdraws_and_an_item_that_nobody_takes_up_lapses(net):
    n = net(out_of_scope()).open()
    n["buyer"].rule("reject", signed=False)
    assert (n["buyer"].outcome, n["seller"].outcome) == ("no-deal", "no-deal")
    n.open().advance(3 * DAY + 1)
    assert [item["status"] for item in n["buyer"].items(pending=None)] == ["rejected", "lapsed"]
    assert not n["buyer"].node.clerks and not n["seller"].node.clerks


@pytest.mark.parametrize("side", ["buyer", "seller"])
def test_a_short_budget_is_overdrawn_once_and_charged_to_the_same_budget(net, side):
    n = net(bargain(**{side: {"budget": 60}})).open()
    assert [(item["code"], item["offers"][0]["value"]) for item in n[side].items()] == [("over-budget", "110.00")]
    n[side].rule("approve")
    assert (n["buyer"].outcome, n["seller"].outcome, n[side].balance()) == ("committed", "committed", (110, 0))
    assert n.open()[side].outcome == "deferred"


@pytest.mark.parametrize("side", ["buyer", "seller"])
@pytest.mark.parametrize("rule", [ruling, at_the_vote])
def test_lifting_a_hold_takes_no_key_and_lifts_it_for_that_deal_alone(net, side, rule):
    n = net(bargain(**{side: rule(Verdict("hold", "a new partner"))})).open()
    if n[side].outcome == "committed":  # The side that did not accept is first asked at the vote.
        n.open()
    (item,) = n[side].items()
    n[side].rule("approve", signed=False)
    assert (n[side].outcome, str(n[side].terms[0]["price"])) == ("committed", item["offers"][0]["terms"]["price"])
    assert n.open().open()[side].items()


def test_a_block_overrides_utility_and_the_agent_bargains_on(net):
    class NoRoundPrices:
        def check(self, deal, party):
            return Verdict("block" if deal.terms["price"] == 100 else "pass")

    buyer = scripted(Offer({"price": 100}), Offer({"price": 101}))
    n = net(bargain(buyer, scripted(Accept(), Accept(), Accept()) | {"compliance": [{"use": NoRoundPrices}]})).open()
    assert n.transcript()[:4] == [
        "buyer>seller propose",
        "seller>buyer reject",
        "buyer>seller propose",
        "seller>buyer accept",
    ]
    assert n["seller"].terms[0]["price"] == 101


def test_a_bargain_with_no_progress_plays_on_for_as_many_rounds_again(net):
    n = net(bargain({"review_after_rounds": 2}, deadline={"rounds": 13})).open()
    assert (n["buyer"].items()[0]["code"], n["buyer"].summary["rounds"]) == ("no-progress", 2)
    n["buyer"].rule("approve", signed=False)
    assert (n["buyer"].outcome, n["buyer"].summary["rounds"], len(n["buyer"].results)) == ("deferred", 4, 2)


def test_deferring_cannot_put_the_deadline_off_for_ever(net):
    stubborn = {"preferences": {"reservation": 0.9, "terms": {"price": {"best": 50, "worst": 150}}}}
    n = net(bargain(stubborn | {"review_after_rounds": 1})).open()
    for _ in range(20):
        if n["buyer"].items():
            n["buyer"].rule("approve")
    assert n["buyer"].outcome == n["seller"].outcome == "no-deal"


def test_a_call_beyond_the_budget_is_sent_only_once_approved(net):
    n = net(rfq(120, {"budget": 5000}, a=80, b=95)).open().advance(DAY)
    assert (n.transcript(), n["buyer"].items()[0]["offers"][0]["value"]) == ([], "12000.00")
    n["buyer"].restart()["buyer"].rule("approve")
    assert (n["buyer"].terms, n["buyer"].balance()) == ([{"price": 95, "quantity": 100}], (9500, 0))


def test_a_call_can_be_amended_to_fit_the_budget_with_no_key(net):
    n = net(rfq(120, {"budget": 5000}, a=80, b=95)).open()
    n["buyer"].rule("amend", signed=False, quantity="50", price="100")
    assert (n["buyer"].terms, n["buyer"].summary["request"]) == ([{"price": 95, "quantity": 50}], {"quantity": 50})


def test_a_reserve_beyond_authority_is_approved_up_to_that_reserve(net):
    n = net(rfq(120, {"authority": {"price": {"max": 90}}}, a=80, b=95)).open()
    assert n["buyer"].items()[0]["code"] == "beyond-authority"
    n["buyer"].rule("approve")
    assert n["buyer"].terms[0]["price"] == 95


@pytest.mark.parametrize("keys", [{"budget": 5000}, at_the_vote(Verdict("hold"))])
def test_an_auction_that_was_held_is_awarded_on_the_same_bids(net, keys):
    n = net(rfq(None, keys, a=80, b=95, c=99)).open().advance(DAY)
    assert (n["buyer"].outcome, n["a"].outcome) == ("deferred", "deferred")
    assert n["buyer"].rule("amend", price="90")["error"]["code"] == "fixed-term"
    n["a"].restart()["buyer"].rule("approve")
    assert (n["a"].terms, n["b"].outcome) == ([{"price": 95, "quantity": 100}], "no-deal")
    assert n.transcript().count("a>buyer seal") == 1


def test_a_bidder_whose_cost_has_risen_during_the_review_is_not_held_to_its_bid(net):
    costs = [80, 85]

    class Rising:
        def bid(self, call):
            return Offer({"price": costs.pop(0)})

    n = net(rfq(None, {"budget": 5000}, a={"strategy": {"use": Rising}}, b=95)).open().advance(DAY)
    n["buyer"].rule("approve")
    assert (n["buyer"].outcome, n["a"].outcome, n["b"].outcome, n["b"].codes("misconduct")) == (*["no-deal"] * 3, [])


@pytest.mark.parametrize("keys", [{"budget": 5000}, ruling(Verdict("hold")), at_the_vote(Verdict("hold"))])
def test_a_held_contract_net_calls_its_bidders_again(net, keys):
    n = net(quotes(keys, a=80, b=95)).open().advance(DAY)
    assert [n[name].outcome for name in ("buyer", "a", "b")] == ["deferred"] * 3
    n["buyer"].rule("approve")
    assert (n["buyer"].terms, n["b"].outcome) == ([{"price": 80, "quantity": 100}], "no-deal")
    assert n.transcript().count("buyer>a cfp") == 2


def test_a_blocked_bidder_is_passed_over_before_any_accept(net):
    class Sanctions:
        def check(self, deal, party):
            return Verdict("block" if "a@localhost" in deal.parties else "pass")

    n = net(quotes({"compliance": [{"use": Sanctions}]}, a=80, b=95)).open()
    assert (n["buyer"].terms[0]["price"], "buyer>a accept" in n.transcript()) == (95, False)


def test_proposals_that_are_all_out_of_scope_go_to_review(net):
    ontology = PARTS | {"terms": PARTS["terms"] | {"days": {"type": "integer", "min": 0, "max": 90, "default": 30}}}
    sellers = {"a": {"quote": {"price": 80, "days": 60}}}
    n = net(call("contract-net", sellers, {"authority": {"price": "any"}}, ontology=ontology)).open()
    n["buyer"].rule("approve")
    assert n["buyer"].terms == [{"price": 80, "quantity": 100, "days": 60}]


@pytest.mark.parametrize("protocol", ["contract-net", "vickrey"])
@pytest.mark.parametrize("keys", [{"authority": {"price": "any"}}, ruling(Verdict("hold"))])
def test_a_bidder_that_deferred_may_still_bid_while_the_buyer_has_nothing_else(net, protocol, keys):
    ontology = PARTS | {"terms": PARTS["terms"] | {"quantity": PARTS["terms"]["quantity"] | {"default": 1}}}
    n = net(call(protocol, {"a": {"cost": 80} | keys}, {"reserve": 90}, ontology=ontology)).open().advance(5)
    assert (n["buyer"].outcome, n["a"].outcome) == ("deferred", "deferred")
    n["a"].rule("approve")
    assert (n["buyer"].outcome, n["a"].outcome) == ("committed", "committed")


def test_a_bidder_that_deferred_does_not_hold_up_the_others(net):
    n = net(call("contract-net", {"a": {"cost": 80} | ruling(Verdict("hold")), "b": {"cost": 95}})).open()
    assert (n["buyer"].terms[0]["price"], n["a"].outcome, n["a"].items()) == (95, "no-deal", [])


def test_a_blocked_bid_is_never_made(net):
    n = net(rfq(100, a={"cost": 80} | ruling(Verdict("block")), b=95)).open()
    assert (n.transcript("a>"), n["b"].terms[0]["price"]) == (["a>buyer refuse"], 100)


def in_doubt(net, participant, decision):
    n = net(quick(using(voting(decision == "commit")), using(participant), max_aborts=1))
    n.park = lambda name, question: (name, question) == ("buyer", "CastVotes")
    n.open().hold = lambda label: label.startswith("buyer>")
    n.answer_parked().advance(100)
    assert [item["code"] for item in n["seller"].items()] == ["in-doubt"]
    return n


def test_only_the_principal_can_settle_a_transaction_in_doubt(net):
    n = in_doubt(net, voting(), "commit")
    seller = n["seller"]
    with pytest.raises(InputError, match="needs-principal"):
        seller.rule("reject", signed=False)
    unsigned = Ruling(item=seller.items()[0]["id"], verdict="reject", reviewer="x")
    stranger = PrivateKey.generate()
    mandate = replace(seller.config.mandate, chain=replace(seller.config.mandate.chain, principal_key=stranger.public))
    forged = draft_ruling(unsigned, seller.journal.get, mandate, stranger, n.now)
    assert [seller.order(dump(r))["error"]["code"] for r in (unsigned, forged)] == ["needs-principal", "bad-signature"]
    assert seller.balance() == (0, 100)
    assert [item["status"] for item in n.release()["seller"].items(pending=None)] == ["settled"]


@pytest.mark.parametrize(
    ("verdict", "decision", "calls", "spent", "wrong"),
    [
        ("approve", "commit", ["commit", "commit"], 100, False),
        ("reject", "abort", ["abort", "abort"], 0, False),
        ("reject", "commit", ["abort", "commit"], 100, True),
        ("approve", "abort", ["commit"], 100, True),
    ],
)
def test_an_override_settles_our_side_and_the_real_decision_is_still_heard(net, verdict, decision, calls, spent, wrong):
    n = in_doubt(net, participant := voting(), decision)
    n["seller"].rule(verdict)
    early = ("committed", (100, 0)) if verdict == "approve" else ("aborted", (0, 0))
    assert (n["seller"].outcome, n["seller"].balance()) == early
    n["seller"].restart().release().advance(400)
    assert (participant.calls[1:], n["seller"].balance()) == (calls, (spent, 0))
    assert [item["code"] for item in n["seller"].items()] == ["wrong-override"] * wrong
    assert not n["seller"].node.clerks and not n["buyer"].node.clerks
    if wrong:
        n["seller"].rule("approve", signed=False)
        assert n["seller"].items(pending=None)[-1]["status"] == "acknowledged"


def test_a_token_for_one_conversation_is_good_for_one_commit(net):
    n = net(bargain({"budget": 60})).open()
    approval, buyer = Mandate.read(drafted(n["buyer"]).mandate), n["buyer"]
    buyer.rule("approve")
    deal, approver = buyer.results[-1].deals[0], buyer.desk._approver
    again = approver.approve(approval, f"{n.conversation}/{'1' * 16}", [deal], approval.chain.approver_key)
    with pytest.raises(CheckError, match="token-used"):
        n.loop.run_until_complete(again)
    assert buyer.balance() == (110, 0)


def test_a_hold_that_was_lifted_for_a_small_bid_does_not_cover_a_larger_one(net):
    sellers = {"a": {"cost": 80} | ruling(Verdict("hold"))}
    n = net(call("contract-net", sellers, ruling(Verdict("hold")), request={"quantity": 1})).open()
    n["a"].rule("approve")
    n["buyer"].rule("amend", quantity="1000")
    assert (n["a"].outcome, n["a"].items()[0]["offers"][0]["terms"]["quantity"]) == ("deferred", 1000)


def test_amending_a_held_deal_does_not_lift_the_hold_on_its_old_terms(net):
    buyer = scripted(Offer({"price": 50}), Accept(), Accept()) | ruling(Verdict("hold"))
    n = net(bargain(buyer, scripted(*[Offer({"price": 100})] * 2), deadline={"rounds": 9})).open()
    n["buyer"].rule("amend", price="90")
    assert (n["buyer"].outcome, len(n["buyer"].items())) == ("deferred", 1)


def test_a_counterparty_refuses_an_approval_of_a_token_that_is_revoked(net):
    n = net(out_of_scope()).open().advance(1)
    listed = revoke(n["buyer"].config.mandate.chain, n["buyer"].principal_key, None, n.now)
    n["seller"].restart(revocations=[listed])["buyer"].rule("approve")
    assert "token-revoked" in n["seller"].codes("refused") and n["seller"].outcome == "deferred"
    assert n.advance(30)["buyer"].outcome == "no-deal"


@pytest.mark.parametrize(("kind", "change"), [("review", {"code": "beyond-authority"}), ("ontology", {"version": 2})])
def test_the_principal_signs_nothing_that_was_altered_in_the_store(net, kind, change):
    buyer = net(out_of_scope()).open()["buyer"]

    def get(wanted, key):
        card = buyer.journal.get(wanted, key)
        return card._replace(body=card.body | change) if wanted == kind else card

    wish = Ruling(item=buyer.items()[0]["id"], verdict="approve", reviewer="test")
    with pytest.raises(CheckError, match="altered"):
        draft_ruling(wish, get, buyer.config.mandate, buyer.principal_key, buyer.net.now)


def test_an_amended_call_drops_a_bidder_that_is_still_reviewing_the_earlier_one(net):
    n = net(
        call("contract-net", {"a": {"cost": 80} | ruling(Verdict("hold")), "b": {"cost": 95}}, {"budget": 5000})
    ).open()
    n["buyer"].rule("amend", signed=False, quantity="50")
    assert n.transcript("buyer>a") == ["buyer>a cfp", "buyer>a withdraw"]
    assert (n.content("buyer>a withdraw").reason, n["buyer"].terms) == ("cancelled", [{"price": 95, "quantity": 50}])
