from datetime import date
from decimal import Decimal
from itertools import permutations
from random import Random
from types import MappingProxyType

import pytest

from fipa_negotiation.documents.place import Place
from fipa_negotiation.lab.analyze import analyze_scenario
from fipa_negotiation.lab.loop import play
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.ontology.values import Reason
from fipa_negotiation.preferences.history import Step
from fipa_negotiation.preferences.mediation.mediator import Mediator
from fipa_negotiation.preferences.strategy import Accept, Mediation, Offer, Pass, Reject, Withdraw
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import load_scenario
from tests.support import scenarios

PARTIES = ("a", "b")
LINE = {"x": {"type": "integer", "min": 0, "max": 100}, "y": {"type": "integer", "min": 0, "max": 100}}


def shown(history, round_, *, terms=LINE, protocol="stacked-offers", rounds=40, allowed=None, seed=0):
    return Mediation(
        me="mediator",
        ontology=build_ontology({"name": "test", "terms": terms}, Place()),
        request={},
        rng=Random(seed),
        protocol=protocol,
        parties=PARTIES,
        allowed=allowed or {},
        history=tuple(history),
        round=round_,
        time=round_ / (rounds - 1),
        last=round_ == rounds - 1,
    )


def rounds_with_a_text(positions, stalled_rounds=3, rounds=40):
    """`positions` gives both parties' offers in a round. They reject every text."""
    mediator, history, spoken = Mediator(stalled_rounds), [], []
    for round_ in range(rounds):
        history += [Step(p, "counter", {"x": x, "y": y}) for p, (x, y) in zip(PARTIES, positions(round_), strict=True)]
        if isinstance(choice := mediator.mediate(shown(history, round_, rounds=rounds)), Offer):
            history += [Step("mediator", "propose", choice.terms), *(Step(party, "reject") for party in PARTIES)]
            spoken.append(round_)
    return spoken


def test_while_the_parties_close_in_it_speaks_only_at_the_deadline():
    assert rounds_with_a_text(lambda r: [(r, r), (100 - r, 100 - r)]) == [36, 37, 38, 39]
    assert rounds_with_a_text(lambda r: [(r, r), (100 - r, 100 - r)], rounds=6) == [3, 4, 5]


@pytest.mark.parametrize("stalled", [1, 3, 5])
def test_it_steps_in_after_so_many_rounds_without_movement(stalled):
    spoken = rounds_with_a_text(lambda r: [(min(r, 4) * 5, 0), (100, 100)], stalled)
    assert spoken[:2] == [4 + stalled, 4 + 2 * stalled]


def test_shuffled_offers_are_no_movement():
    assert rounds_with_a_text(lambda r: [[(40, 0), (0, 40), (20, 20)][r % 3], (100, 100)])[0] == 3


@pytest.mark.parametrize("stalled", [0, 1.5, True, "3"])
def test_stalled_rounds_is_a_whole_number(stalled):
    with pytest.raises(ValueError, match="whole number"):
        Mediator(stalled)


def test_texts_are_whole_on_the_grid_allowed_in_order_and_read_only():
    terms = {
        "part": {"type": "text"},
        "price": {"type": "money", "currency": "EUR", "min": 1, "max": 10**9, "step": "0.05"},
        "note": {"type": "text", "default": "none"},
        "day": {"type": "date", "min": "2030-01-01", "max": "2040-01-01", "step": 7},
        "rate": {"type": "number", "min": 0, "max": 1, "step": "0.125"},
        "colour": {"type": "choice", "values": [f"c{number}" for number in range(500)]},
        "rush": {"type": "boolean"},
        "fine": {"type": "number", "min": 0, "max": 10**14, "step": "0.000000001"},
        "lots": {"type": "integer", "min": 1, "max": 90},
    }
    allowed = {
        "part": Range(values=("A1",)),
        "price": Range(min=Decimal("1000.02"), max=Decimal(5 * 10**8)),
        "day": Range(max=date(2031, 1, 1)),
        "rate": Range(values=(Decimal("0.25"),)),
        "colour": Range(values=tuple(f"c{number}" for number in range(0, 500, 7))),
        "lots": Range(values=(60, 5, 30)),
    }
    mediator, history, chance = Mediator(), [], Random(1)
    for round_ in range(40):
        mediation = shown(history, round_, terms=terms, protocol="mediated", allowed=allowed, seed=round_)
        text = mediator.mediate(mediation).terms
        assert type(text) is MappingProxyType and list(text) == list(terms)
        assert repr(mediation.ontology.parse(text)) == repr(text)
        assert all(text[name] in values for name, values in allowed.items())
        history.append(Step("mediator", "propose", text))
        for party in PARTIES:  # Reasons that make no sense, and contradict one another.
            reasons = (
                Reason(name, chance.choice(["lower", "higher", "different"])) for name in chance.sample([*terms], 3)
            )
            history.append(Step(party, "reject", None, tuple(reasons)))


def test_with_no_value_for_a_term_it_has_no_text_until_a_party_names_one():
    terms = {"x": LINE["x"], "part": {"type": "text"}}
    assert isinstance(Mediator().mediate(shown([], 0, terms=terms, protocol="mediated")), Withdraw)
    assert isinstance(Mediator().mediate(shown([], 39, terms=terms)), Pass)
    history = [Step("a", "propose", {"x": 0, "part": "A1"}), Step("b", "reject")]
    assert Mediator().mediate(shown(history, 39, terms=terms)).terms["part"] == "A1"


def test_after_a_review_the_text_is_put_again_and_after_an_abort_it_is_not():
    text = Mediator().mediate(shown([], 39, protocol="mediated")).terms
    opened = [Step("mediator", "propose", text), Step("a", "accept")]
    for round_ in (0, 39):
        assert Mediator().mediate(shown([*opened, Step("b", "defer")], round_, protocol="mediated")).terms == text
        aborted = [*opened, Step("b", "accept"), Step("a", "abort")]
        assert Mediator().mediate(shown(aborted, round_, protocol="mediated")).terms != text


def meeting(seed, protocol, **keys):
    data = generate_scenario(terms=4, ordered=2, values=6, parties=4, reservation=(0.4, 0.6), seed=seed)
    parties = [party | {"strategy": "boulware"} for party in data["parties"]]
    return data | {"protocol": protocol, "parties": parties, "deadline": {"rounds": 20}, "mediator": True} | keys


class Forgetful:
    def mediate(self, mediation):
        return Mediator().mediate(mediation)


@pytest.mark.parametrize("protocol", ["stacked-offers", "mediated"])
def test_a_restart_before_every_call_changes_nothing(protocol):
    for seed in range(4):
        restarted = meeting(seed, protocol, mediator={"strategy": {"use": Forgetful}})
        assert play(load_scenario(restarted), 1).steps == play(load_scenario(meeting(seed, protocol)), 1).steps


def test_the_order_of_the_seats_does_not_change_a_mediated_deal():
    for seed in range(3):
        data = meeting(seed, "mediated")
        seatings = list(permutations(data["parties"]))[::5]
        runs = [play(load_scenario(data | {"parties": list(parties)}), 0) for parties in seatings]
        assert runs[0].deals and all(run.utilities == runs[0].utilities for run in runs)


@pytest.mark.parametrize("protocol", ["stacked-offers", "mediated"])
def test_most_domains_with_a_zone_end_in_a_deal_near_the_frontier(protocol):
    scenarios = [load_scenario(meeting(seed, protocol)) for seed in range(1000, 1030)]
    runs = [(analysis, play(one, 0)) for one in scenarios if not (analysis := analyze_scenario(one)).zone.empty]
    distances = [analysis.pareto_distance(list(run.utilities.values())) for analysis, run in runs if run.deals]
    assert len(distances) >= 0.8 * len(runs) > 15
    assert sum(distances) / len(distances) < 0.03


def on_price(buyer, seller, rounds=30):
    price = {"type": "money", "currency": "EUR", "min": 0, "max": 1_000_000}
    parties = [
        {"name": name, "strategy": "linear", "preferences": {"reservation": reservation, "terms": {"price": ends}}}
        | keys
        for name, ends, (reservation, keys) in [
            ("buyer", {"best": 0, "worst": 1_000_000}, buyer),
            ("seller", {"best": 1_000_000, "worst": 0}, seller),
        ]
    ]
    ontology = {"name": "plot", "terms": {"price": price}}
    return load_scenario(
        {"protocol": "mediated", "ontology": ontology, "deadline": {"rounds": rounds}, "parties": parties}
    )


def prices(scenario):
    return [deal.terms["price"] for seed in range(12) for deal in play(scenario, seed).deals]


def test_it_mostly_finds_a_lopsided_zone_among_a_hundred_million_prices():
    agreed = prices(on_price((0.7, {}), (0.2, {})))
    assert len(agreed) >= 8 and all(200_000 <= price <= 300_000 for price in agreed)


def test_it_mostly_finds_its_way_past_a_sealed_bound():
    agreed = prices(on_price((0.1, {"authority": {"price": {"max": 350_000}}}), (0.1, {})))
    assert len(agreed) >= 8 and max(agreed) <= 350_000


def test_it_learns_from_votes_that_give_no_reasons():
    class Silent:
        def decide(self, turn):
            return Accept() if turn.time > 0.5 and turn.offer["price"] < 250_000 else Reject(reasons=[])

    assert len(prices(on_price((0, {"strategy": {"use": Silent}}), (0.05, {})))) >= 8


def test_a_term_that_nobody_scores_goes_back_within_a_sealed_bound():
    def wanting(best, worst):
        return {
            "strategy": "adaptive",
            "preferences": {"reservation": 0.2, "terms": {"price": {"best": best, "worst": worst}}},
        }

    bounded = wanting(150, 50) | {"authority": {"price": "any", "days": {"min": 10, "max": 60}}}
    scenario = load_scenario(
        scenarios.meeting("mediated", wanting(50, 150), bounded, wanting(1, 200), deadline={"rounds": 12})
    )
    assert {play(scenario, seed).outcome for seed in range(20)} == {"committed"}
