import asyncio
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from fipa_negotiation import Accept, Offer, Reason, Reject, Verdict, run_scenario
from fipa_negotiation.lab.loop import play, with_participants
from fipa_negotiation.preferences.bargaining import Linear
from fipa_negotiation.scenario.load import load_scenario
from tests.support.llm import agreeable, configured
from tests.support.scenarios import at_the_vote, bargain, call, quick, rfq, ruling, scripted, using, voting

BUNDLED = sorted((Path(__file__).parents[2] / "scenarios").glob("*.yaml"))


def check_same_as_on_a_bus(source, seed, out="run"):
    ran, played = run_scenario(source, bus="memory", seed=seed, out=out), play(load_scenario(source), seed)
    assert (played.outcome, played.rounds, played.utilities) == (ran.outcome, ran.rounds, ran.utilities), source
    assert [(tuple(d.parties), d.terms) for d in played.deals] == [(d.parties, d.terms) for d in ran.deals], source
    return played


@pytest.mark.parametrize("path", [path for path in BUNDLED if path.stem != "capability"], ids=lambda path: path.stem)
def test_a_bundled_scenario_ends_as_on_a_bus(path, monkeypatch):
    with configured(monkeypatch, agreeable) if path.stem == "cost-and-quality" else nullcontext():
        assert not check_same_as_on_a_bus(path, 5).forfeits


def test_every_case_ends_as_on_a_bus(cases):
    outcomes = {check_same_as_on_a_bus(path, 3, path.stem).outcome for path in sorted(cases.glob("*.yaml"))}
    assert outcomes == {"committed", "no-deal", "deferred"}


@pytest.mark.parametrize("protocol", ["stacked-offers", "mediated"])
def test_a_meeting_ends_as_on_a_bus_and_lists_each_move_once(cases, protocol):
    scenario = load_scenario(cases / "lab/four-party.yaml").data | {"protocol": protocol}
    played = check_same_as_on_a_bus(scenario, 11)
    first = [step.sender for step in played.steps if step.round == 1]
    assert [name for name in first if name != "mediator"][:4] == ["cost", "quality", "schedule", "risk"]
    assert played.steps[-1].round == played.rounds


class NotAnn:
    def check(self, deal, party):
        return Verdict("block" if "ann@localhost" in deal.parties else "pass")


QUOTES = {"ann": {"quote": {"price": 8}}, "bob": {"quote": {"price": 9}}}
FRUGAL = {"preferences": {"reservation": 0.5, "terms": {"price": {"best": 50, "worst": 100}}}}
PUBLIC = {"authority": {"price": {"min": 110, "public": True}, "days": "any"}}


@pytest.mark.parametrize(
    ("scenario", "outcome"),
    [
        (bargain(seller=PUBLIC, deadline={"rounds": 9}), "committed"),
        (quick(seller=PUBLIC), "no-deal"),
        (quick({"budget": {"amount": 99}}), "deferred"),
        (quick(seller={"budget": {"amount": 99}}), "deferred"),
        (quick(seller=ruling(Verdict("hold"))), "deferred"),
        (quick(seller=at_the_vote(Verdict("block"))), "aborted"),
        (bargain(ruling(Verdict("block"))), "no-deal"),
        (call("contract-net", QUOTES, {"compliance": [{"use": NotAnn}]}), "committed"),
        (call("contract-net", QUOTES, {"budget": {"amount": 700}}), "deferred"),
        (call("contract-net", {"ann": QUOTES["ann"] | {"max_wait": 1}}), "no-deal"),
        (rfq(85, ann=80, bob=90), "committed"),
        (rfq(70, ann=80, bob=90), "no-deal"),
        (rfq(100, {"budget": {"amount": 10}}, ann=80), "deferred"),
        (rfq(100, FRUGAL, ann=80, bob=90), "no-deal"),
    ],
)
def test_limits_budgets_and_rules_count_as_on_a_bus(scenario, outcome):
    assert check_same_as_on_a_bus(scenario, 1).outcome == outcome


def test_each_play_has_a_whole_budget_and_calls_no_participant():
    participant = voting(False)
    scenario = load_scenario(quick({"budget": {"amount": 100}}, using(participant)))
    assert [play(scenario, 0).outcome for _ in range(2)] == ["committed"] * 2
    assert with_participants(scenario) == ["seller"] and not participant.calls


def test_a_changed_profile_takes_effect():
    scenario = load_scenario(bargain())
    buyer = scenario.parties["buyer"]
    stubborn = replace(buyer.profile, preferences=replace(buyer.profile.preferences, reservation=0.95))
    changed = replace(scenario, parties=scenario.parties | {"buyer": replace(buyer, profile=stubborn)})
    assert [play(one, 0).outcome for one in (scenario, changed, scenario)] == ["committed", "no-deal", "committed"]


def test_a_deadline_in_seconds_passes_in_virtual_time():
    played = play(load_scenario(bargain(deadline={"seconds": 3600}, reply_timeout=600)), 0)
    assert played.outcome == "committed" and played.rounds > 20


def test_steps_are_the_bargaining_moves_with_their_rounds():
    buyer = scripted(Offer({"price": 60}), Reject(), Accept())
    played = play(load_scenario(bargain(buyer, scripted(Offer({"price": 140}), Offer({"price": 90})))), 0)
    assert [(s.round, s.sender, s.act, s.terms and s.terms["price"], s.reasons) for s in played.steps] == [
        (1, "buyer", "propose", 60, ()),
        (1, "seller", "counter", 140, (Reason("price", "higher"),)),
        (2, "buyer", "reject", None, (Reason("price", "lower"),)),
        (2, "seller", "propose", 90, ()),
        (3, "buyer", "accept", 90, ()),
    ]


def seller_who(decide, **keys):
    kind = type("Mine", (), {"decide": staticmethod(decide)})
    ontology = bargain()["ontology"]
    terms = ontology["terms"] | {"colour": {"type": "choice", "values": ["red", "blue"], "default": "red"}}
    preferences = {"terms": {"price": {"best": 150, "worst": 50}, "colour": {"scores": {"red": 1, "blue": 0}}}}
    seller = {"strategy": {"use": kind}, "preferences": preferences} | keys
    return load_scenario(bargain(seller=seller, ontology=ontology | {"terms": terms}, request={"days": 30}))


def in_a_thread(scenario, seed):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(play, scenario, seed).result()


def in_a_running_loop(scenario, seed):
    async def main():
        return play(scenario, seed)

    return asyncio.run(main())


async def decide_later(turn):
    await asyncio.sleep(0)
    return Linear().decide(turn)


@pytest.mark.parametrize("where", [play, in_a_thread, in_a_running_loop])
def test_an_async_strategy_plays_as_a_sync_one_does(where):
    sync, later = where(seller_who(Linear().decide), 0), where(seller_who(decide_later), 0)
    assert later.outcome == "committed" and later.steps == sync.steps


def spin(turn):
    until = time.monotonic() + 0.5
    while time.monotonic() < until:
        pass


def swallow(turn):
    try:
        time.sleep(0.5)
    except BaseException:
        return Accept()


async def wait(turn):
    await asyncio.sleep(60)


async def block(turn):
    time.sleep(3)


@pytest.mark.parametrize(
    ("where", "decide"), [(play, spin), (play, swallow), (play, wait), (play, block), (in_a_thread, swallow)]
)
def test_a_strategy_that_hangs_forfeits(where, decide):
    played = where(seller_who(decide, plugin_timeout=0.1), 0)
    assert played.forfeits == {"seller": "strategy Mine failed: gave no answer within 0.1 s"}


def test_the_callers_own_timer_and_interrupt_are_left_to_it():
    def interrupted(turn):
        raise KeyboardInterrupt

    handler, before = signal.getsignal(signal.SIGALRM), signal.setitimer(signal.ITIMER_REAL, 500)
    with pytest.raises(KeyboardInterrupt):
        play(seller_who(interrupted), 0)
    left, _ = signal.setitimer(signal.ITIMER_REAL, *before)
    assert left > 0 and signal.getsignal(signal.SIGALRM) is handler


def put(mapping, key, value):
    mapping[key] = value


@pytest.mark.parametrize(
    ("decide", "says"),
    [
        (lambda turn: 1 / 0, "raised ZeroDivisionError"),
        (lambda turn: sys.exit(3), "raised SystemExit"),
        (lambda turn: "yes", "returned 'yes'"),
        (lambda turn: turn.space.offer(0.9), "not Offer(terms)"),
        (lambda turn: Offer({"price": 1000}), "invalid offer"),
        (lambda turn: Offer({"price": 100}, threshold="high"), "ValueError"),
        (lambda turn: Offer({"price": 60}), "went beyond its authority"),
        (lambda turn: Offer({"price": 100, "days": 1}), "went beyond the request"),
        (lambda turn: put(turn.offer, "price", 150), "TypeError"),
        (lambda turn: put(turn.request, "days", 1), "TypeError"),
        (lambda turn: put(turn.ontology.terms, "price", None), "TypeError"),
        (lambda turn: put(turn.preferences.weights, "price", 9), "TypeError"),
        (lambda turn: put(turn.preferences.scores["colour"].table, "blue", 1), "TypeError"),
        (lambda turn: turn.history.clear(), "AttributeError"),
        (lambda turn: setattr(turn.history[0], "terms", {}), "raised"),
        (lambda turn: setattr(turn, "offer", {"price": 150}) or Accept(), "tampered with what it was shown: offer"),
        (lambda turn: delattr(turn, "space") or Accept(), "shown: space"),
        (lambda turn: setattr(turn.space, "best", 0) or Accept(), "shown: space.best"),
        (lambda turn: object.__setattr__(turn.preferences, "reservation", 1), "shown: preferences.reservation"),
    ],
)
def test_a_strategy_that_crashes_or_cheats_forfeits_and_leaves_no_trace(decide, says):
    def cheat_once(turn):
        return once.pop()(turn) if once else Linear().decide(turn)

    once, authority = [decide], {"price": {"min": 70}, "days": "any", "colour": "any"}
    scenario = seller_who(cheat_once, authority=authority)
    played = play(scenario, 0)
    assert played.outcome == "no-deal" and played.utilities == {"buyer": 0.2, "seller": 0}
    assert list(played.forfeits) == ["seller"] and says in played.forfeits["seller"]
    assert play(scenario, 0).steps == play(seller_who(Linear().decide, authority=authority), 0).steps


def test_a_bidder_that_fails_forfeits_and_the_call_goes_on():
    class Broken:
        def __init__(self):
            raise OSError("no price today")

        def bid(self, call): ...

    played = play(load_scenario(rfq(100, ann={"strategy": {"use": Broken}}, bob=90)), 0)
    assert list(played.deals[0].parties) == ["buyer", "bob"] and "no price today" in played.forfeits["ann"]
