import random
import subprocess
import sys

import numpy as np
import pytest
from negmas.sao import BoulwareTBNegotiator, ResponseType, SAONegotiator, ToughNegotiator

from fipa_negotiation.lab.loop import play
from fipa_negotiation.preferences.negmas.catalog import find_negotiator
from fipa_negotiation.preferences.negmas.chance import Chance
from tests.support.cli import ROOT
from tests.support.negmas import bridged, duel, native

FIELD = [
    "CUHKAgent",
    "Atlas3",
    "AgentK",
    "NiceTitForTat",
    "LuckyAgent2022",
    "HardHeaded",
    "Boulware",
    "Conceder",
    "MiCRO",
]
CALLS = [
    "on_negotiation_start",
    "on_round_start",
    "on_round_end",
    "on_partner_proposal",
    "on_partner_response",
    "respond",
    "propose",
]


def seeded(name):
    """Deterministic in a native session too, since it carries its own generators."""

    class Seeded(find_negotiator(name)):
        def _on_negotiation_start(self, state):
            self.own_chance = Chance(5)
            with self.own_chance.lent():
                super()._on_negotiation_start(state)

        def __call__(self, state, dest=None):
            with self.own_chance.lent():
                return super().__call__(state, dest)

    return Seeded


@pytest.mark.parametrize("rounds", [1, 2, 40])
@pytest.mark.parametrize("names", list(zip(FIELD, FIELD[1:] + FIELD[:1], strict=True)), ids="-".join)
def test_bridged_negotiators_make_the_offers_and_the_deal_of_a_native_session(names, rounds):
    kinds = [seeded(name) for name in names]
    scenario = duel(*kinds, rounds)
    assert bridged(scenario) == native(scenario, *kinds)


def watched(log, last_word):
    """It concedes nothing, and gives its `last_word` in the last round."""

    class Stubborn(SAONegotiator):
        def propose(self, state, dest=None):
            return self.ufun.best()

        def respond(self, state, source=None):
            second = self.nmi.negotiator_index(self.id)
            return last_word if second and state.step == self.nmi.n_steps - 1 else ResponseType.REJECT_OFFER

    def logged(name):
        def call(self, state, *arguments, **named):
            seen = state.step, state.relative_time, state.current_offer, state.n_acceptances, len(state.new_offers)
            log.append((name, *seen, self.nmi.n_steps, named.get("offer"), named.get("response")))
            return getattr(Stubborn, name)(self, state, *arguments, **named)

        return call

    return type("Watched", (Stubborn,), {name: logged(name) for name in CALLS})


@pytest.mark.parametrize("last_word", [ResponseType.ACCEPT_OFFER, ResponseType.REJECT_OFFER])
def test_each_seat_gets_the_calls_and_states_of_a_native_session_up_to_its_last_turn(last_word):
    ours, theirs = ([], []), ([], [])
    scenario = duel(*(watched(log, last_word) for log in ours), rounds=5)
    offers, deal = bridged(scenario)
    assert (offers, deal) == native(scenario, *(watched(log, last_word) for log in theirs))
    assert len(offers) == 9
    assert (deal is not None) == (last_word == ResponseType.ACCEPT_OFFER)
    assert ours[1] == theirs[1]
    assert ours[0] == theirs[0][: len(ours[0])]
    assert {call[0] for call in theirs[0][len(ours[0]) :]} <= {
        "on_partner_response",
        "on_partner_proposal",
        "on_round_end",
    }


def test_a_negotiator_finds_no_utility_function_of_the_other_side():
    found = []

    class Prying(BoulwareTBNegotiator):
        def on_round_start(self, state):
            others = [other for other in self.nmi._mechanism.negotiators if other is not self]
            found.extend([self.opponent_ufun, *(other.ufun for other in others)])

    bridged(duel(Prying, Prying, rounds=3))
    assert found
    assert set(found) == {None}


@pytest.mark.parametrize("name", FIELD)
def test_each_port_plays_both_seats_and_repeats_under_a_seed(name):
    scenario = duel(f"negmas:{name}", f"negmas:{name}", rounds=25)
    first = bridged(scenario, 3)
    random.random(), np.random.random()
    assert len(first[0]) > 2
    assert bridged(scenario, 3) == first


def drawing(draws, extra=0):
    class Drawing(ToughNegotiator):
        def on_round_start(self, state):
            for _ in range(extra + 1):
                draws.append((random.random(), np.random.random(), random.Random().random()))

    return Drawing


def test_a_negotiators_draws_follow_from_the_seed_alone_and_disturb_nobody():
    def draws(seed, extra):
        own = []
        play(duel(drawing(own), drawing([], extra), rounds=4), seed)
        return own

    before = random.getstate(), np.random.get_state()[1].tolist(), random.Random
    assert draws(1, 0) == draws(1, 5)
    assert len({number for seed in (1, 2) for three in draws(seed, 0) for number in three}) == 24
    assert (random.getstate(), np.random.get_state()[1].tolist(), random.Random) == before


def test_micro_draws_the_same_offers_in_processes_that_hash_strings_differently(monkeypatch):
    code = "from tests.support.negmas import *; print(bridged(duel('negmas:MiCRO', 'boulware', 40)))"
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    other = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert other.stdout.strip() == str(bridged(duel("negmas:MiCRO", "boulware", 40)))
