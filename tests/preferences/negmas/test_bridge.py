import itertools
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest
from negmas.sao import BoulwareTBNegotiator, NiceNegotiator, ResponseType, SAONegotiator

from fipa_negotiation import Accept, Offer, Reject, run_scenario
from fipa_negotiation.errors import InputError, UnavailableError
from fipa_negotiation.lab.loop import play
from fipa_negotiation.lab.tournament import tournament
from fipa_negotiation.preferences.negmas.catalog import find_negotiator
from fipa_negotiation.preferences.negmas.outcomes import Outcomes
from fipa_negotiation.scenario.load import load_scenario
from tests.support.cli import ROOT
from tests.support.negmas import bridged, duel, offers_in
from tests.support.scenarios import PRICE, bargain, meeting, scripted, using, voting

CENTS = {"name": "cents", "terms": {"price": PRICE | {"max": 10**9, "step": "0.01"}}}


def seat(use, **keys):
    return {"strategy": {"use": use}} | keys


@pytest.mark.parametrize(
    ("package", "names"),
    [
        ("negmas_genius_agents", {name: name for name in ("CUHKAgent", "Atlas3", "AgentK", "NiceTitForTat")}),
        ("negmas_negolog", {name: name for name in ("LuckyAgent2022", "HardHeaded")}),
        (
            "negmas",
            {"Boulware": "BoulwareTBNegotiator", "Conceder": "ConcederTBNegotiator", "MiCRO": "MiCRONegotiator"},
        ),
    ],
)
def test_a_name_gives_the_class_of_the_stated_package(package, names):
    for name, called in names.items():
        kind = find_negotiator(name)
        assert (kind.__module__.partition(".")[0], kind.__name__) == (package, called)


def test_nothing_imports_negmas_until_a_negotiator_is_named():
    code = """
import pkgutil, sys, importlib, fipa_negotiation as package
for found in pkgutil.walk_packages(package.__path__, "fipa_negotiation."):
    if not any(part in found.name for part in (".negmas.", "__main__")):
        importlib.import_module(found.name)
package.run_scenario("software-licence", bus="memory", out=sys.argv[1])
print([name for name in sys.modules if name.startswith("negmas")])
"""
    command = [sys.executable, "-c", code, str(Path("run").absolute())]
    assert subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True).stdout == "[]\n"


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "negmas.sao", None)
    with pytest.raises(UnavailableError, match=r"missing-extra.*\[negmas\]"):
        duel("negmas:Boulware", "linear")


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        ("negmas:CuhkAgnet", "Did you mean 'CUHKAgent'"),
        ("negmas:", "no NegMAS negotiator is called ''"),
        ("negmas:SAOCallNegotiator", "abstract class"),
        ("negmas.genius.gnegotiators:Atlas3", "wrapper of a Java agent"),
        (
            {"use": "negmas:Boulware", "params": {"colour": 1}},
            "params: making negmas:Boulware raised TypeError.*colour",
        ),
    ],
)
def test_what_cannot_play_is_refused_when_the_file_is_read(strategy, message):
    with pytest.raises(InputError, match=message):
        load_scenario(bargain({"strategy": strategy}))


def test_a_users_negotiator_plays_from_a_file_with_its_params():
    Path("mine.py").write_text(
        "from negmas.sao import SAONegotiator\n"
        "class Fixed(SAONegotiator):\n"
        "    def __init__(self, price): super().__init__(); self.price = price\n"
        "    def propose(self, state, dest=None): return (self.price, 30)\n"
    )
    buyer = {"strategy": {"use": "mine.py:Fixed", "params": {"price": 99}}}
    assert bridged(load_scenario(bargain(buyer, scripted(Accept()))))[1] == {"price": 99, "days": 30}


@pytest.mark.parametrize("bus", ["memory", "prosody"], indirect=True)
def test_a_real_bus_gives_the_deal_of_the_labs_loop(bus):
    data = bargain(seat("negmas:Atlas3"), seat("negmas_negolog:ConcederAgent"), deadline={"rounds": 12})
    result, played = run_scenario(data, bus=bus, seed=4), play(load_scenario(data), 4)
    assert (result.outcome, result.rounds) == ("committed", played.rounds)
    assert result.deals[0].terms == played.deals[0].terms


def test_utilities_equal_ours_and_are_capped_alike():
    scenario = duel("linear", "linear", ordered=1)
    own = scenario.parties["party-1"].profile.preferences
    for preferences in own, replace(own, weights={name: 1.1 * weight for name, weight in own.weights.items()}):
        outcomes = Outcomes(scenario.ontology, preferences)
        function = outcomes.utility_function()
        assert (outcomes.count, function.reserved_value) == (64, 0.2)
        for outcome in function.outcome_space.enumerate():
            assert function(outcome) == pytest.approx(preferences.utility(outcomes.terms(outcome)), abs=1e-9)


def test_a_huge_grid_is_thinned_to_values_that_keep_its_peak_and_never_flatter_an_offer():
    peaked = {"terms": {"price": {"points": [[1, 0], ["77.77", 1], [10**9, 0]]}}}
    scenario = load_scenario(bargain({"preferences": peaked}, ontology=CENTS))
    preferences = scenario.parties["buyer"].profile.preferences
    outcomes = Outcomes(scenario.ontology, preferences)
    function = outcomes.utility_function()
    assert outcomes.count == 202
    assert outcomes.terms(function.best()) == {"price": Decimal("77.77")}
    for price in "1.01", "77.76", "77.78", "123456789.12":
        offer = {"price": Decimal(price)}
        assert function(outcomes.outcome(offer)) <= preferences.utility(offer)


def test_an_offer_between_its_values_is_accepted_as_it_was_made():
    seller = seat(NiceNegotiator, authority={"price": {"min": 60, "max": 140}})
    data = bargain(scripted(Offer({"price": "100.07"})), seller, ontology=CENTS)
    assert bridged(load_scenario(data))[1] == {"price": Decimal("100.07")}


def test_it_counters_at_its_bound_when_it_would_accept_beyond_it():
    buyer = scripted(Offer({"price": 70}), Offer({"price": 80}), Accept())
    offers, deal = bridged(load_scenario(bargain(buyer, seat(NiceNegotiator, authority={"price": {"min": 90}}))))
    assert [offer["price"] for offer in offers] == [70, 90, 80, 90]
    assert deal == {"price": 90, "days": 30}


@pytest.mark.parametrize("opens", [True, False])
def test_it_proposes_again_after_a_bare_rejection(opens):
    other = scripted(*[Offer({"price": 1})] * (not opens), *[Reject()] * 3, Accept())
    seats = seat("negmas:Conceder"), other
    offers, deal = bridged(load_scenario(bargain(*seats[:: 1 if opens else -1], deadline={"rounds": 8})))
    assert len(offers) == 4 + (not opens)
    assert len({offer["price"] for offer in offers}) == len(offers)
    assert deal == offers[-1]


@pytest.mark.parametrize("failing", [0, 1])
def test_it_bargains_on_after_a_failed_commit(failing):
    seats = [seat("negmas:Conceder"), seat("negmas:Linear")]
    seats[failing] |= using(participant := voting(False))
    assert run_scenario(bargain(*seats, deadline={"rounds": 8}), bus="memory").outcome == "committed"
    assert participant.calls.count("prepare") == 2


def test_under_a_deadline_of_seconds_its_time_is_the_turns():
    times = []

    class Timed(BoulwareTBNegotiator):
        def on_round_start(self, state):
            times.append(state.relative_time)

    played = play(load_scenario(bargain(seat(Timed), seat("negmas:Boulware"), deadline={"seconds": 20})), 0)
    assert played.outcome == "committed"
    assert [later - time for time, later in itertools.pairwise(times)] == pytest.approx([0.2 / 19] * (len(times) - 1))


class Straying(SAONegotiator):
    def propose(self, state, dest=None):
        return (9, 9, 9)


class Crashing(BoulwareTBNegotiator):
    def on_round_start(self, state):
        raise KeyError("lost")


class Waiting(BoulwareTBNegotiator):
    def respond(self, state, source=None):
        return ResponseType.WAIT


@pytest.mark.parametrize(
    ("kind", "cause"),
    [(Straying, "not in the negotiator's outcome space"), (Crashing, "KeyError: 'lost'"), (Waiting, "answered WAIT")],
)
def test_a_negotiator_that_misbehaves_forfeits_with_its_cause(kind, cause):
    played = play(duel(kind, "boulware"), 0)
    assert list(played.forfeits) == ["party-1"]
    assert cause in played.forfeits["party-1"]


def test_ending_the_session_is_a_withdrawal_and_no_forfeit():
    class Leaving(BoulwareTBNegotiator):
        def respond(self, state, source=None):
            return ResponseType.END_NEGOTIATION

    played = play(duel("boulware", Leaving), 0)
    assert (played.outcome, played.forfeits, len(offers_in(played))) == ("no-deal", {}, 1)


def test_a_domain_that_it_would_have_to_list_for_ever_is_refused_by_its_size():
    assert "10,000,000 outcomes" in play(duel("negmas:MiCRO", "linear", terms=7, values=10), 0).forfeits["party-1"]


def test_a_seat_among_three_parties_is_refused_by_name():
    played = play(load_scenario(meeting(bob=seat("negmas:MiCRO"))), 0)
    assert "only make alternating offers between two parties" in played.forfeits["bob"]


def test_a_tournament_resumes_its_games_unless_the_negotiators_params_change():
    def resumed(**params):
        field = {"port": "negmas:AgentK", "own": {"use": "negmas:AspirationNegotiator", "params": params}}
        settings = {"self_play": False, "workers": 0, "plots": False, "progress": False}
        return tournament(bargain(), field, out="games", **settings).resumed

    assert [resumed(), resumed(), resumed(aspiration_type="linear")] == [0, 2, 0]
