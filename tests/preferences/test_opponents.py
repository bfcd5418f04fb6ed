import re
from dataclasses import replace
from itertools import islice
from statistics import correlation, fmean

import pytest

from fipa_negotiation.preferences.history import Step
from fipa_negotiation.preferences.menu import Menu
from fipa_negotiation.preferences.opponents import ConcessionModel, FrequencyModel, Opponents
from fipa_negotiation.scenario.generate import generate_scenario
from tests.support.cli import ROOT
from tests.support.turns import first_turn, played

TURN = first_turn(
    {
        "price": {"type": "integer", "min": 0, "max": 1000},
        "days": {"type": "integer", "min": 0, "max": 100},
        "colour": {"type": "choice", "values": ["red", "green", "blue"]},
    },
    {"price": {"best": 0, "worst": 1000}, "colour": {"scores": {"red": 0, "green": 0.3, "blue": 1}}},
)
OFFERS = [{"price": 1000 - 10 * n, "days": 100 - 20 * n, "colour": "red"} for n in range(5)]


def taught(kind, offers=OFFERS, turn=TURN):
    model = kind(turn.ontology, turn.preferences)
    for terms in offers:
        model.observe(terms)
    return model


@pytest.mark.parametrize("kind", [FrequencyModel, ConcessionModel])
def test_the_first_offer_is_the_best_and_a_term_that_moves_weighs_little(kind):
    model = taught(kind)
    assert model.utility(OFFERS[0]) == pytest.approx(1)
    assert model.gain("price", 1000) > model.gain("days", 100)
    assert model.gain("colour", "red") > model.gain("colour", "blue") >= 0


def test_the_concession_model_ranks_values_that_were_never_offered():
    model = taught(ConcessionModel)
    assert model.gain("price", 700) > model.gain("price", 300) > model.gain("price", 0) == 0
    assert model.gain("colour", "green") > model.gain("colour", "blue")


def test_before_any_offer_the_concession_model_expects_the_opposite_of_our_wishes():
    model = taught(ConcessionModel, [])
    assert model.utility(OFFERS[0]) == pytest.approx(1)
    assert model.utility({"price": 0, "days": 0, "colour": "blue"}) == pytest.approx(1 / 3)


def test_each_party_gets_a_model_of_its_own_offers_which_a_restart_rebuilds():
    other = {"price": 0, "days": 0, "colour": "blue"}
    history = [Step("me", "propose", other), Step("her", "counter", other), Step("mediator", "propose", other)]
    history += [step for terms in OFFERS for step in (Step("you", "counter", terms), Step("her", "reject"))]
    kept, turn = Opponents(FrequencyModel), replace(TURN, parties=("me", "you", "her"))
    for length in range(len(history) + 1):
        models = kept.update(turn := replace(turn, history=history[:length]))
    assert list(models) == ["you", "her"]
    assert models["her"].utility(other) == 1
    for model in (models["you"], Opponents(FrequencyModel).update(turn)["you"]):
        assert model.utility(other) == taught(FrequencyModel).utility(other)


def test_on_generated_domains_the_concession_model_is_the_more_accurate():
    scores = {FrequencyModel: [], ConcessionModel: []}
    for seed in range(12):
        data = generate_scenario(terms=4, values=4, ordered=seed % 3, opposition=0.7, seed=seed)
        mine, theirs = (first_turn(data["ontology"]["terms"], p["preferences"]["terms"]) for p in data["parties"])
        menu = Menu(theirs, 10)
        outcomes = [menu.terms(values) for _, values in menu.descending()]
        for kind, found in scores.items():
            model = taught(kind, islice(outcomes, 8), mine)
            found.append(correlation([*map(model.utility, outcomes)], [*map(theirs.preferences.utility, outcomes)]))
    assert fmean(scores[ConcessionModel]) > max(fmean(scores[FrequencyModel]), 0.85)


def test_the_strategy_in_the_manual_reaches_a_deal():
    source = re.search(r"```python\n(.*?)```", (ROOT / "docs/strategies.md").read_text(), re.DOTALL)[1]
    exec(source, names := {})
    result = played(generate_scenario(seed=3), {"use": names["Considerate"]}, "boulware", deadline={"rounds": 20})
    assert result.outcome == "committed"
