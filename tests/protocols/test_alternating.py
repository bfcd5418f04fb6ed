import pytest

from fipa_negotiation import Accept, Offer, Reason, Reject, Verdict, Withdraw
from fipa_negotiation.protocols.vocabulary import Cancel
from tests.support.scenarios import bargain, quick, ruling, scripted

COMMIT = ["buyer>seller prepare", "seller>buyer vote-yes", "buyer>seller decide-commit", "seller>buyer ack"]


def test_two_linear_parties_meet_and_commit(net):
    n = net(bargain()).open()
    bargaining = ["buyer>seller propose", "seller>buyer counter", "buyer>seller counter", "seller>buyer counter"]
    assert n.transcript() == [*bargaining, "buyer>seller accept", *COMMIT]
    assert n["buyer"].terms == n["seller"].terms == [{"price": 110, "days": 30}]
    assert n["buyer"].results[0].certificates == n["seller"].results[0].certificates
    assert not n["buyer"].node.clerks and not n["seller"].node.clerks


def test_a_reject_gives_reasons_and_hands_the_turn_back(net):
    n = net(bargain(scripted(Offer({"price": 60}), Offer({"price": 99})), scripted(Reject(), Accept()))).open()
    assert n.transcript()[:4] == [
        "buyer>seller propose",
        "seller>buyer reject",
        "buyer>seller propose",
        "seller>buyer accept",
    ]
    assert n.content("seller>buyer reject").reasons == (Reason("price", "higher"),)
    assert n["seller"].terms == [{"price": 99, "days": 30}]


def test_the_round_limit_ends_in_no_deal(net):
    n = net(bargain({"authority": {"price": {"max": 60}}}, {"authority": {"price": {"min": 140}}})).open()
    assert n.transcript()[-2:] == ["seller>buyer reject", "buyer>seller withdraw"]
    assert (n["buyer"].outcome, n["seller"].outcome, n["buyer"].results[0].rounds) == ("no-deal", "no-deal", 3)


@pytest.mark.parametrize("price", [61, 77, 103, 129])
def test_a_zone_of_agreement_of_one_price_is_found(net, price):
    preferences = {"terms": {"price": {"best": 10, "worst": 200}}}
    buyer = {"authority": {"price": {"max": price}}, "preferences": preferences}
    n = net(
        bargain(
            buyer,
            {"authority": {"price": {"min": price}}, "preferences": {"terms": {"price": {"best": 200, "worst": 10}}}},
        )
    )
    assert n.open()["buyer"].terms == [{"price": price, "days": 30}]


def test_with_only_a_time_limit_turns_are_paced_and_concede_by_the_clock(net):
    n = net(bargain(deadline={"seconds": 100})).open().advance(50)
    assert n["buyer"].outcome is None
    assert n.advance(50)["buyer"].outcome == "committed"
    assert len(n.transcript()) < 200


def test_the_time_limit_ends_in_no_deal(net):
    n = net(bargain(deadline={"rounds": 3, "seconds": 5}))
    n.park = lambda name, question: name == "seller"
    n.open().advance(5)
    assert (n["buyer"].outcome, n["seller"].outcome) == ("no-deal", "no-deal")
    assert n.answer_parked().transcript()[-1].endswith("withdraw")


def test_a_slow_opening_offer_leaves_both_sides_the_whole_clock(net):
    n = net(bargain({"authority": {"price": {"max": 75}}}, deadline={"seconds": 50}))
    n.park = lambda name, question: name == "buyer"
    n.open().advance(12).answer_parked()
    assert n.advance(50)["buyer"].outcome == "committed"


def test_slowness_is_not_rejection_until_the_reply_timeout(net):
    n = net(bargain())
    n.park = lambda name, question: name == "seller"
    assert n.open().advance(29)["buyer"].outcome is None
    assert n.advance(1).content("buyer>seller withdraw").reason == "timeout"


def test_review_after_rounds_escalates_instead_of_giving_up(net):
    buyer = {"authority": {"price": {"max": 60}}, "review_after_rounds": 3}
    n = net(bargain(buyer, {"authority": {"price": {"min": 140}}})).open()
    assert (n["buyer"].outcome, n["buyer"].codes("review")) == ("deferred", ["no-progress"])


def test_scope_is_checked_before_bounds_and_defers_at_once(net):
    n = net(bargain({"authority": {"price": {"max": 60}}}, scripted(Offer({"price": 190, "days": 5})))).open()
    assert n.transcript() == ["buyer>seller propose", "seller>buyer counter", "buyer>seller defer"]
    assert n.content("buyer>seller defer").about == ("days",)


def test_a_sealed_bound_gets_the_same_answer_on_either_side_of_it(net):
    def answer(price):
        n = net(bargain({"authority": {"price": {"max": 120}}}, scripted(Offer({"price": price}), Withdraw()))).open()
        counter = n.content("buyer>seller counter")
        return counter.terms, counter.reasons

    assert answer(119) == answer(121)


def test_defer_suspends_deadlines_until_its_time(net):
    deadline = {"rounds": 3, "seconds": 10}
    n = net(
        bargain({"authority": {"price": "any"}}, scripted(Offer({"price": 90, "days": 5})), deadline=deadline)
    ).open()
    assert n.advance(2 * 86400)["seller"].outcome == "deferred"
    assert (n.advance(86400)["buyer"].outcome, n["seller"].outcome) == ("no-deal", "no-deal")


def test_the_other_side_may_withdraw_from_a_deferral(net):
    n = net(bargain({"authority": {"price": "any"}}, scripted(Offer({"price": 90, "days": 5})))).open()
    assert n.command("seller", Cancel("cancelled"))["buyer"].outcome == "no-deal"


def test_strategies_keep_within_the_other_sides_public_limits(net):
    preferences = {"terms": {"price": {"best": 150, "worst": 50}, "days": {"best": 0, "worst": 90}}}
    n = net(bargain({"authority": {"price": {"max": 100, "public": True}}}, {"preferences": preferences})).open()
    assert n["buyer"].outcome == "committed"
    assert dict(n.content("seller>buyer counter").terms)["days"] == 30


def test_an_offer_that_expired_in_thought_is_offered_back_not_accepted(net):
    n = net(bargain(scripted(Offer({"price": 99}), Accept()), scripted(Accept()), offer_ttl=5))
    n.park = lambda name, question: name == "seller"
    n.open().advance(6).answer_parked()
    assert n.transcript()[:3] == ["buyer>seller propose", "seller>buyer counter", "buyer>seller accept"]
    assert n["seller"].terms == [{"price": 99, "days": 30}]


def test_the_authors_clock_decides_that_an_accept_is_too_late(net):
    n = net(bargain(seller=scripted(Accept()), offer_ttl=1))
    n.hold = lambda label: label == "seller>buyer accept"
    n.open().advance(1.5).release()
    assert n["buyer"].codes("refused") == ["expired"]
    assert (n["buyer"].outcome, n["seller"].outcome) == ("no-deal", "no-deal")


def test_an_accept_that_crosses_a_withdraw_is_stale_and_not_a_violation(net):
    n = net(bargain(seller=scripted(Accept())))
    n.hold = lambda label: label == "seller>buyer accept"
    n.open().command("buyer", Cancel("cancelled")).release()
    assert n["buyer"].codes("refused") == ["stale"]
    assert not any("not-understood" in n.label(frame) for frame in n.sent)
    assert n["seller"].outcome == "no-deal"


@pytest.mark.parametrize("label", ["buyer>seller counter", "buyer>seller accept", "buyer>seller prepare"])
def test_an_answer_whose_ack_leaves_out_what_it_answers_is_stale(net, label):
    n = net(bargain())
    n.hold = lambda sent: sent == label
    blind = n.open().held.pop()
    moves = n.transcript()
    n.deliver(n.resign(blind, ack=blind.envelope.ack - 1)).run()
    assert n["seller"].codes("refused")[-1:] == ["stale"]
    assert n.transcript() == moves


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        (Offer({"price": 121}), "beyond its authority"),
        (Offer({"price": 100, "days": 31}), "beyond its authority"),
        (Offer({"price": 100.5}), "failed"),
        (Offer({"prize": 100}), "failed"),
        (Offer({}), "failed"),
        (Accept(), "no offer on the table"),
        (None, "failed"),
    ],
)
def test_a_bad_choice_is_never_sent_and_names_the_strategy(net, choice, cause):
    n = net(bargain(scripted(choice) | {"authority": {"price": {"max": 120}}})).open()
    (exception,) = [entry.data for entry in n["buyer"].entries if entry.kind == "exception"]
    assert "strategy Scripted" in exception["cause"] and cause in exception["cause"]
    assert (n.transcript(), n["buyer"].outcome) == ([], "no-deal")


def test_with_no_deadline_a_bargain_has_twenty_rounds(net):
    scenario = quick()
    del scenario["deadline"]
    assert net(scenario).open().content("buyer>seller propose").agenda.rounds == 20


def test_a_bargain_with_nobody_there_ends_with_the_cause(net):
    n = net(bargain())
    n.hold = lambda label: True
    (result,) = n.open().advance(60)["buyer"].results
    assert (result.outcome, n.transcript()) == ("no-deal", []) and result.reason.startswith("seller@localhost ")


def test_after_a_hold_is_lifted_the_reviewed_terms_are_offered_afresh(net):
    n = net(bargain(scripted(Offer({"price": 99}), Accept()), scripted(Accept()) | ruling(Verdict("hold")))).open()
    n.advance(86400)["seller"].rule("approve")
    assert n.transcript()[1:4] == ["seller>buyer defer", "seller>buyer propose", "buyer>seller accept"]
    assert n["buyer"].terms == [{"price": 99, "days": 30}]


def test_a_reviewers_amendment_overrides_the_strategys_next_offer_and_no_later_one(net):
    buyer = scripted(*(Offer({"price": price}) for price in (60, 70, 80, 90, 95))) | {"review_after_rounds": 2}
    seller = scripted(Offer({"price": 140}), Offer({"price": 130}), Offer({"price": 120}), Accept())
    n = net(bargain(buyer, seller, deadline={"rounds": 9})).open()
    assert (n.transcript()[-1], n["buyer"].codes("review")) == ("buyer>seller defer", ["no-progress"])
    n["buyer"].rule("amend", price="65")
    assert (n.content("buyer>seller propose").terms["price"], n["buyer"].terms[0]["price"]) == (65, 95)


def test_terms_that_our_rules_blocked_at_the_vote_are_not_offered_again(net):
    n = net(quick(ruling(Verdict("block")))).open()
    assert n.transcript("buyer>").count("buyer>seller propose") == 1
    assert n["buyer"].results[-1].reason.endswith("its compliance rules block the offer that it would make")
