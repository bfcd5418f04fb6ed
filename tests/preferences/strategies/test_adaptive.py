from dataclasses import replace
from itertools import product
from statistics import fmean

import pytest
import yaml

from fipa_negotiation import Accept, Offer, Reject
from fipa_negotiation.preferences.history import Step
from fipa_negotiation.preferences.strategies.adaptive import Adaptive
from fipa_negotiation.scenario.generate import generate_scenario
from tests.support.cli import ROOT
from tests.support.scenarios import bargain, using, voting
from tests.support.turns import first_turn, offers_of, played, seated

ADAPTIVE = {"strategy": "adaptive"}
DOMAINS = [
    generate_scenario(terms=4, values=4, ordered=seed % 3, opposition=0.75, reservation=(0, 0.5), seed=seed)
    for seed in range(900, 910)
]


def outcomes(data):
    scenario = seated(data, "linear", "linear")
    terms = scenario.ontology.terms
    columns = [term.values or map(term.value_at, range(term.size)) for term in terms.values()]
    offers = [dict(zip(terms, values, strict=True)) for values in product(*columns)]
    return [[party.profile.preferences.utility(offer) for party in scenario.parties.values()] for offer in offers]


@pytest.mark.parametrize("deadline", [{"rounds": 12}, {"rounds": 300}, {"seconds": 60}], ids=str)
def test_it_agrees_with_itself_near_the_frontier(deadline):
    shortfalls = []
    for data in DOMAINS:
        result = played(data, "adaptive", "adaptive", deadline=deadline)
        assert result.outcome == "committed"
        a, b = result.utilities.values()
        shortfalls.append(max(x - a + y - b for x, y in outcomes(data) if x >= a and y >= b))
    assert fmean(shortfalls) < 0.03


def test_it_gets_more_from_the_built_in_strategies_than_boulware_does():
    def mean(strategy):
        utilities = []
        for data, other in product(DOMAINS[:5], ["boulware", "conceder", "tit-for-tat", "micro"]):
            utilities.append(played(data, strategy, other, deadline={"rounds": 30}).utilities["party-1"])
            utilities.append(played(data, other, strategy, deadline={"rounds": 30}).utilities["party-2"])
        return fmean(utilities)

    assert mean("adaptive") > mean("boulware") + 0.03


@pytest.mark.parametrize("rounds", [2, 3, 12])
@pytest.mark.parametrize("opens", [True, False])
def test_it_takes_a_fixed_price_that_beats_walking_away(rounds, opens):
    seller = {"strategy": "hardliner", "authority": {"price": {"max": 100}}}
    data = bargain(ADAPTIVE, seller, deadline={"rounds": rounds})
    data["parties"] = data["parties"][:: 1 if opens else -1]
    assert played(data, *(party["strategy"] for party in data["parties"])).deals[0].terms["price"] == 100


def test_it_finds_the_limit_of_a_seller_who_only_says_no():
    class Silent:
        def decide(self, turn):
            return Accept() if turn.offer["price"] >= 100 else Reject()

    assert 100 <= played(bargain(deadline={"rounds": 12}), "adaptive", {"use": Silent}).deals[0].terms["price"] <= 130


def test_it_goes_back_to_the_best_offer_that_the_other_side_once_made():
    class Retreating:
        def decide(self, turn):
            return (
                Accept() if turn.offer["price"] >= 83 and turn.last else Offer({"price": 150 - 67 * (not turn.round)})
            )

    result = played(bargain(deadline={"rounds": 12}), "adaptive", {"use": Retreating})
    assert result.deals[0].terms["price"] == offers_of(result, "seller")[0]["price"] == 83


def test_it_moves_on_price_where_a_sealed_bound_would_bar_a_deal_on_other_terms_alone():
    data = yaml.safe_load((ROOT / "scenarios/procurement.yaml").read_text())
    data["ontology"] = str(ROOT / "ontologies/procurement.yaml")
    assert 88 <= played(data, "adaptive", "adaptive", deadline={"rounds": 12}).deals[0].terms["price"] <= 118


def test_a_discount_makes_it_agree_sooner():
    def rounds(discount):
        return played(generate_scenario(opposition=0.8, discount=discount), "adaptive", "adaptive").rounds

    assert rounds(0.3) < rounds(0.8) < rounds(1)


def test_four_of_it_agree_in_twelve_rounds():
    domains = [generate_scenario(terms=4, values=4, parties=4, reservation=0.35, seed=seed) for seed in range(6)]
    assert {played(data, *["adaptive"] * 4, deadline={"rounds": 12}).outcome for data in domains} == {"committed"}


def test_it_does_not_offer_back_what_its_own_rules_block():
    turn = first_turn({"price": {"type": "integer", "min": 0, "max": 60}}, {"price": {"best": 0, "worst": 60}})
    history = [Step("me", "propose", {"price": 0}), Step("you", "counter", {"price": 60})]
    history += [Step("me", "counter", {"price": 19}), Step("you", "counter", {"price": 20})]
    turn = replace(turn, history=history, offer={"price": 20}, round=2, time=1.0)
    assert isinstance(Adaptive().decide(replace(turn, acceptable=True)), Accept)
    assert Adaptive().decide(turn).terms["price"] > 20


def test_it_agrees_again_after_a_commit_fails_at_the_deadline(net):
    participant = voting(False)
    n = net(bargain(ADAPTIVE, ADAPTIVE | using(participant), deadline={"rounds": 12})).open()
    assert n["buyer"].outcome == "committed" and participant.calls == ["prepare", "abort", "prepare", "commit"]


@pytest.mark.parametrize("rounds", [4, 12])
def test_with_the_last_word_it_waits_for_an_opener_that_keeps_conceding(rounds):
    result = played(bargain(), "linear", "adaptive", deadline={"rounds": rounds})
    assert result.deals[0].terms["price"] == 130
