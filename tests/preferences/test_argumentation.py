import asyncio
import re
from datetime import date
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest
import yaml

from fipa_negotiation import Offer, Reason, Reject, run_scenario
from fipa_negotiation.errors import InputError
from fipa_negotiation.lab.loop import play
from fipa_negotiation.preferences.history import Step
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.strategy import Turn
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import load_scenario
from tests.support.cli import ROOT, cli_json
from tests.support.folders import found, introduce

TERMS = {
    "price": {"type": "money", "currency": "EUR", "min": 50, "max": 150, "step": 1},
    "years": {"type": "integer", "min": 1, "max": 11},
    "support": {"type": "choice", "values": ["none", "basic", "full"], "default": "none"},
    "start": {"type": "date", "min": "2030-01-01", "max": "2030-03-01", "default": "2030-03-01"},
}
SELLER = {
    "price": {"weight": 0.5, "best": 150, "worst": 50},
    "years": {"weight": 0.4, "best": 11, "worst": 1},
    "support": {"weight": 0.1, "scores": {"none": 1, "basic": 0.5, "full": 0}},
}
CHEAPER = {"term": "price", "direction": "lower", "step": 8}
ASK = {"price": 140, "years": 3}


class Firm:
    def decide(self, turn):
        return Offer(ASK, rationale="as ever")


class AsyncFirm:
    async def decide(self, turn):
        await asyncio.sleep(0)
        return Offer(ASK)


def repeating(choice):
    return {"use": type("Repeating", (), {"decide": lambda self, turn: choice})}


def haggle(*rules, buyer=None, reservation=0.0, rounds=6, **seller):
    """A seller that never moves by itself opens. The buyer answers every offer in the same way."""
    buyer = buyer or Offer({"price": 60, "years": 3}, reasons=[Reason("price", "lower")])
    preferences = {"reservation": reservation, "terms": SELLER}
    parties = [
        {"name": "seller", "strategy": {"use": Firm}, "preferences": preferences, "resolves": list(rules)} | seller,
        {"name": "buyer", "strategy": repeating(buyer)},
    ]
    fixed = {"protocol": "alternating-offers", "ontology": {"name": "licence", "terms": TERMS}}
    return fixed | {"deadline": {"rounds": rounds}, "parties": parties}


def offered(scenario, term, sender="seller"):
    played = play(load_scenario(scenario), 0)
    assert not played.forfeits
    return [step.terms[term] for step in played.steps if step.sender == sender and step.act in ("propose", "counter")]


def test_each_objection_moves_the_term_a_step_until_the_limit_and_it_stays_there():
    assert offered(haggle(), "price") == [140] * 6
    assert offered(haggle(CHEAPER | {"limit": 120}), "price") == [140, 132, 124, 120, 120, 120]


def test_the_default_step_is_a_tenth_of_the_range():
    assert offered(haggle({"term": "price", "direction": "lower"}), "price")[:3] == [140, 130, 120]


def test_a_grid_of_any_size_will_do():
    scenario = haggle(CHEAPER, rounds=3)
    fine = {"type": "number", "min": 0, "max": 10**14, "step": "0.000000001"}
    scenario["ontology"]["terms"] = TERMS | {"price": fine}
    assert offered(scenario, "price") == [140, 132, 124]


def test_an_objection_that_no_rule_names_changes_nothing():
    assert offered(haggle(CHEAPER | {"direction": "higher"}), "price") == [140] * 6


def test_the_concession_is_paid_for_on_the_terms_that_the_rule_names():
    assert offered(haggle(CHEAPER), "years") == [3, 4, 5, 6, 7, 8]
    assert offered(haggle(CHEAPER | {"in_return": "support"}), "years") == [3] * 6
    assert offered(haggle(CHEAPER | {"in_return": []}), "price")[-1] == 100


def test_it_gives_no_more_than_was_asked_for():
    buyer = Offer({"price": 128, "years": 1}, reasons=[Reason("price", "lower")])
    assert offered(haggle(CHEAPER, buyer=buyer), "price") == [140, 132, 128, 128, 128, 128]


def test_it_accepts_an_offer_that_is_as_good_as_its_amended_counter():
    buyer = Offer({"price": 135, "years": 3}, reasons=[Reason("price", "lower")])
    played = play(load_scenario(haggle(CHEAPER | {"in_return": []}, buyer=buyer)), 0)
    assert (played.rounds, played.deals[0].terms["price"]) == (2, 135)


@pytest.mark.parametrize(
    ("bound", "prices"), [({"min": 127}, [140, 132, 127, 127]), ({"values": [140, 125, 100]}, [140, 125, 100, 100])]
)
def test_authority_stops_both_the_concession_and_its_payment(bound, prices):
    scenario = haggle(CHEAPER, authority={"price": bound, "years": {"max": 4}}, rounds=4)
    assert offered(scenario, "price") == prices
    assert max(offered(scenario, "years")) == 4


def test_the_reservation_value_stops_it():
    # At a price of 140 the offer is worth 0.63, and each euro is worth 0.005.
    prices = offered(haggle(CHEAPER | {"in_return": []}, reservation=0.58), "price")
    assert prices == [140, 132, 130, 130, 130, 130]


def test_a_requested_term_does_not_move():
    buyer = Reject(reasons=[Reason("price", "lower")])
    assert offered(haggle(CHEAPER, buyer=buyer) | {"request": {"price": 140}}, "price") == [140] * 6


def test_a_rejection_moves_a_date_by_days():
    rule, buyer = {"term": "start", "direction": "lower", "step": 7}, Reject(reasons=[Reason("start", "lower")])
    assert offered(haggle(rule, buyer=buyer, rounds=3), "start") == [
        date(2030, 3, 1),
        date(2030, 2, 22),
        date(2030, 2, 15),
    ]


@pytest.mark.parametrize(
    ("buyer", "values", "given"),
    [
        (Offer({"price": 60, "years": 1, "support": "full"}, reasons=[Reason("support", "different")]), None, "full"),
        (
            Offer({"price": 60, "years": 1, "support": "full"}, reasons=[Reason("support", "different")]),
            "basic",
            "basic",
        ),
    ],
)
def test_a_choice_moves_to_the_value_asked_for_or_to_one_that_the_rule_lists(buyer, values, given):
    assert offered(haggle({"term": "support", "values": values}, buyer=buyer), "support") == ["none"] + [given] * 5


def test_rejected_choices_are_given_up_cheapest_first_and_never_offered_again():
    buyer = Reject(reasons=[Reason("support", "different")])
    assert offered(haggle({"term": "support"}, buyer=buyer), "support") == ["none", "basic"] + ["full"] * 4


def test_opposite_objections_from_two_parties_do_not_make_it_swing():
    scenario = haggle(CHEAPER, CHEAPER | {"direction": "higher"}) | {"protocol": "stacked-offers"}
    dearer = Offer({"price": 150, "years": 1}, reasons=[Reason("price", "higher")])
    scenario["parties"][1]["strategy"] = repeating(Offer({"price": 60, "years": 1}, reasons=[Reason("price", "lower")]))
    scenario["parties"].append({"name": "agent", "strategy": repeating(dearer)})
    scenario["parties"][0]["resolves"][0] = CHEAPER | {"in_return": "years"}
    assert offered(scenario, "price")[:4] == [140, 132, 124, 116]


@pytest.mark.parametrize("offer", [{"price": 10}, {"price": 100, "years": 3}])
def test_a_faulty_offer_is_not_mended(offer):
    class Faulty:
        def decide(self, turn):
            return Offer(offer if turn.round else ASK)

    scenario = haggle(CHEAPER, strategy={"use": Faulty}, authority={"price": {"min": 120}, "years": "any"})
    played = play(load_scenario(scenario), 0)
    assert not played.deals and played.rounds == 1 and "strategy Faulty" in played.reason


@pytest.mark.parametrize("strategy", [Firm, AsyncFirm])
def test_on_a_bus_the_journal_says_which_rule_fired(strategy):
    scenario = haggle(CHEAPER | {"limit": 132}, strategy={"use": strategy}, rounds=3)
    assert offered(scenario, "price") == [140, 132, 132]
    result = run_scenario(scenario, bus="memory")
    shown = str(cli_json(f"audit show {result.run_dir} --party seller --private"))
    assert "rule 1 (price lower) gives 132.00; in return years 4" in shown
    assert "rule 1 (price lower) keeps 132.00" in shown


def test_a_new_instance_goes_on_from_the_history():
    scenario = load_scenario(haggle(CHEAPER))
    profile, steps = scenario.parties["seller"].profile, play(scenario, 0).steps
    history = [Step(step.sender, step.act, step.terms, step.reasons) for step in steps[:6]]
    turn = Turn(
        me="seller",
        ontology=scenario.ontology,
        preferences=profile.preferences,
        rng=Random(0),
        bounds={},
        request={},
        space=Space(scenario.ontology, profile.preferences, {}),
        offer=history[-1].terms,
        acceptable=True,
        history=history,
        round=3,
        time=0.6,
        last=False,
        parties=("seller", "buyer"),
        voting=False,
    )
    assert profile.strategies["decide"].make().decide(turn).terms == steps[6].terms


@pytest.mark.parametrize("parties", [2, 3])
def test_under_built_in_strategies_no_concession_is_taken_back_or_goes_below_reservation(parties):
    moved = 0
    for seed in range(25):
        data = generate_scenario(terms=4, ordered=3, values=15, parties=parties, reservation=(0.3, 0.6), seed=seed)
        rules = [
            {"term": "term-1", "direction": "lower"},
            {"term": "term-2", "direction": "higher"},
            {"term": "term-4"},
        ]
        data["parties"] = [party | {"strategy": "boulware"} for party in data["parties"]]
        data["parties"][0]["resolves"] = rules
        scenario = load_scenario(data | {"deadline": {"rounds": 12}})
        played, profile = play(scenario, seed), scenario.parties["party-1"].profile
        assert not played.forfeits and profile.strategies["decide"].name == "boulware"
        assert profile.strategies["decide"].built_in
        own = [(i, s.terms) for i, s in enumerate(played.steps) if s.sender == "party-1" and s.terms]
        assert all(profile.preferences.utility(terms) >= profile.preferences.reservation for _, terms in own)
        heard = (
            i for i, s in enumerate(played.steps) if s.sender != "party-1" and Reason("term-1", "lower") in s.reasons
        )
        first = next(heard, len(played.steps))
        values = [terms["term-1"] for i, terms in own if i > first and played.steps[i].act != "accept"]
        assert all(after <= before for before, after in pairwise(values)), seed
        moved += len(set(values)) > 1
    assert moved > 3


def test_the_bundled_scenario_saves_rounds():
    scenario = load_scenario("objections")
    buyer, vendor = scenario.data["parties"]
    plain = scenario.data | {"ontology": "software-licence", "parties": [buyer, vendor | {"resolves": []}]}
    assert (play(scenario, 0).rounds, play(load_scenario(plain), 0).rounds) == (13, 19)


def test_the_manuals_rules_are_valid():
    (example,) = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/argumentation.md").read_text(), re.DOTALL)
    scenario = load_scenario("objections").data | {"ontology": "software-licence"}
    scenario["parties"][1] |= yaml.safe_load(example)
    assert play(load_scenario(scenario), 0).deals


def test_a_standalone_agent_takes_rules_too():
    keys = {"ontology": "software-licence", "preferences": {"terms": {"price": {"best": 70000, "worst": 40000}}}}
    config = found("sales@localhost", keys | {"resolves": [CHEAPER | {"step": 500}]}, ["software-licence"])
    introduce(config)
    assert cli_json(f"validate {config}")["valid"]
    config.write_text(config.read_text().replace("500", "550"))
    assert "Use a multiple of 100.00" in str(cli_json(f"validate {config}", code=2))


FILE = """\
protocol: alternating-offers
ontology:
  name: licence
  terms:
    price: {type: money, currency: EUR, min: 50, max: 150, step: 2}
    support: {type: choice, values: [none, full]}
    part: {type: text, default: A1}
parties:
  - {name: buyer, preferences: {terms: {price: {best: 50, worst: 150}}}}
  - name: seller
    preferences: {terms: {price: {best: 150, worst: 50}}}
    resolves:
      - {term: price, direction: higher}
      - RULE
"""


@pytest.mark.parametrize(
    ("rule", "field", "fix"),
    [
        ("{term: prise, direction: lower}", ".term", "Did you mean 'price'?"),
        ("{term: price}", ".direction", "`direction: lower`"),
        ("{term: price, direction: different}", ".direction", "`direction: lower`"),
        ("{term: price, direction: down}", ".direction", "lower, higher"),
        ("{term: price, direction: higher}", "", "Keep one"),
        ("{term: price, direction: lower, step: -2}", ".step", "its size alone"),
        ("{term: price, direction: lower, step: 3}", ".step", "multiple of 2.00"),
        ("{term: price, direction: lower, step: 5%}", ".step", "an amount of price"),
        ("{term: price, direction: lower, step: 120}", ".step", "`limit`"),
        ("{term: price, direction: lower, limit: 20}", ".limit", "from 50.00 to 150.00"),
        ("{term: price, direction: lower, limit: 150}", ".limit", "lowest"),
        ("{term: price, direction: lower, values: [60]}", ".values", "`step` and `limit`"),
        ("{term: price, direction: lower, in_return: price}", ".in_return[0]", "other terms"),
        ("{term: price, direction: lower, in_return: [suport]}", ".in_return[0]", "Did you mean 'support'?"),
        ("{term: price, direction: lower, limt: 60}", ".limt", "Did you mean 'limit'?"),
        ("{term: support, direction: higher}", ".direction", "`different`"),
        ("{term: support, step: 1}", ".step", "`values`"),
        ("{term: support, values: [ful]}", ".values[0]", "Did you mean 'full'?"),
        ("{term: support, values: []}", ".values", "at least 1"),
        ("{term: part}", ".term", "`choice`"),
    ],
)
def test_a_bad_rule_is_refused_with_its_line_and_a_fix(rule, field, fix):
    Path("bad.yaml").write_text(FILE.replace("RULE", rule))
    with pytest.raises(InputError, match=re.escape(fix)) as caught:
        load_scenario("bad.yaml")
    error = caught.value
    assert (Path(error.file).name, error.line, error.field) == ("bad.yaml", 14, f"parties[1].resolves[1]{field}")
