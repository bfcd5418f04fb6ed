"""How long a person has, and what is recorded when that runs out."""

import asyncio
import time

import pytest

from fipa_negotiation import InputError, Offer, Stage, run_scenario
from fipa_negotiation.runtime.seats import Seats, seated
from tests.support import english
from tests.support.people import move, offer, played, private_entries
from tests.support.scenarios import bargain, call, rfq, scripted

HUMAN = {"strategy": "human"}


def silent(seats, question):
    return None


def rules(stage, party):
    return stage._scenario.agents[party].profile.rules


async def test_the_question_goes_when_the_other_side_would_stop_waiting():
    result, (question,) = await played(bargain({"reply_timeout": 2}, HUMAN), silent)
    assert (question.limit, question.may_end_sooner) == ("buyer stops waiting", False)
    assert question.expires.timestamp() <= time.time()
    assert result.reason in ("seller withdrew: timeout", "seller was silent for 2 s")
    assert [(one.party, one.code) for one in result.incidents] == [("seller", "unanswered")]
    assert not private_entries(result.run_dir, "seller", "answer")


async def test_the_deadline_in_seconds_ends_it_with_its_own_reason():
    result, (question,) = await played(bargain(HUMAN, deadline={"rounds": 3, "seconds": 2}), silent)
    assert (question.limit, result.reason) == ("the deadline passes", "time ran out")


async def test_an_offer_that_expires_can_no_longer_be_accepted_but_can_be_offered_back():
    def choose(seats, question):
        return None if "accept" in question.acts else offer(price=150)

    buyer = {"offer_ttl": 2} | scripted(Offer({"price": 150}))
    _, (first, second) = await played(bargain(buyer, HUMAN), choose)
    assert (first.limit, second.offers[0].obstacle) == ("the offer expires", "the offer has expired")
    assert second.expires.timestamp() - time.time() > 1700


async def test_a_silent_bidder_misses_the_call_and_the_others_deal():
    result, (question,) = await played(rfq(100, top={"deadline": {"seconds": 2}}, ann=70, me=HUMAN), silent)
    assert (question.limit, result.deals[0].parties) == ("the call closes", ("buyer", "ann"))
    assert [(one.party, one.code) for one in result.incidents] == [("me", "unanswered")]


async def test_a_bid_that_lapses_while_the_buyer_thinks_leaves_the_question():
    def choose(seats, question):
        return None if len(question.offers) > 1 else question.suggestion.move

    sellers = {"ann": {"quote": {"price": 50}, "offer_ttl": 0.1}, "bob": {"quote": {"price": 70}}}
    result, asked = await played(call("contract-net", sellers, HUMAN, deadline={"seconds": 2}), choose)
    assert [question.limit for question in asked] == ["a bid expires", "the bids expire"]
    assert result.deals[0].parties == ("buyer", "bob")


async def test_the_question_goes_when_the_other_side_withdraws():
    seats, came = Seats(), asyncio.Event()
    stop_watching = seats.watch(came.set)
    async with Stage(bargain(seller=HUMAN), bus="memory") as stage:
        buyer, seller = stage._any_agent("buyer"), stage._any_agent("seller")
        with seated(seats):
            await asyncio.gather(buyer.start(), seller.start())
        opened = asyncio.create_task(buyer.negotiate(**stage.opening()))
        await came.wait()
        (question,) = seats.waiting()
        stop_watching()
        came.clear()
        opened.cancel()
        assert (await seller.next_result()).reason == "buyer@localhost withdrew: cancelled"
        await asyncio.gather(buyer.stop(), seller.stop())
    assert not seats.waiting() and not came.is_set()
    with pytest.raises(InputError, match="unknown-question"):
        seats.preview(question.id, move("accept"))


def test_a_file_with_a_person_keeps_the_times_that_it_sets_and_an_option_stretches_them():
    scenario = bargain(HUMAN, {"reply_timeout": 5}, deadline={"seconds": 60})
    written, asked = Stage(scenario), Stage(scenario, _human="seller")
    assert (written._humans, asked._humans) == (("buyer",), ("buyer", "seller"))
    assert [rules(written, party).reply_timeout for party in ("buyer", "seller")] == [1800, 5]
    assert (rules(written, "buyer").seconds, rules(written, "buyer").offer_ttl) == (60, 3600)
    stretched = rules(asked, "seller")
    assert (stretched.reply_timeout, stretched.seconds, stretched.rounds) == (1800, None, 20)
    assert asked._scenario.agents["seller"].profile.plugin_timeout == 2.5
    auction = Stage(english.auction(settings={"extension": 2, "max_extension": 6}, me=50), _human=["me"])
    assert (rules(auction, "host").seconds, auction._scenario.settings["max_extension"]) == (1800, 5400)


async def test_a_pace_trips_no_timeout_and_changes_no_offer():
    tight = {"reply_timeout": 0.9, "offer_ttl": 0.9, "deadline": {"rounds": 2, "seconds": 1}}
    quick = run_scenario(bargain({"strategy": "random"}, deadline={"rounds": 2}), bus="memory", seed=3)
    slow, _ = await played(bargain({"strategy": "random"}, **tight), seed=3, pace=1)
    for party in ("buyer", "seller"):
        offers = [[a.get("terms") for a in private_entries(r.run_dir, party, "answer")] for r in (quick, slow)]
        assert offers[0] == offers[1]
    assert (slow.outcome, slow.incidents) == (quick.outcome, ())
    assert Stage._reopen(slow.run_dir, None)._pace == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"_human": ["nort"]}, "Did you mean 'north'"),
        ({"_human": ["plant"]}, "the rules make the award"),
        ({"pace": -1}, "not a pace"),
        ({"pace": float("nan")}, "not a pace"),
    ],
)
def test_a_seat_or_a_pace_that_cannot_be_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Stage("bearings", **options)
