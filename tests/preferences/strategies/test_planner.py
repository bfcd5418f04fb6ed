"""What every one of these strategies promises, whatever it is shown."""

from dataclasses import replace
from decimal import Decimal
from types import MappingProxyType

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from fipa_negotiation import Accept, Offer, Withdraw
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.preferences.catalog import BARGAINERS
from fipa_negotiation.preferences.history import Step
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.scenario.generate import generate_scenario
from tests.support.turns import first_turn, offers_of, played

every = pytest.mark.parametrize("name", ["adaptive", "tit-for-tat", "micro", "hardliner", "random"])
TERMS = {
    "price": {"type": "money", "currency": "EUR", "min": 0, "max": 10**6},
    "due": {"type": "date", "min": "2030-01-01", "max": "2030-12-31"},
    "count": {"type": "integer", "min": 0, "max": 100, "step": 5},
    "colour": {"type": "choice", "values": ["red", "green", "blue"]},
    "insured": {"type": "boolean"},
    "part": {"type": "text", "default": "bolt"},
}
WISHES = {
    "price": {"weight": 4, "best": 1000, "worst": 900_000},
    "count": {"points": [[0, 0], [42, 1], [100, 0.5]]},
    "colour": {"scores": {"red": 0, "green": 0.3, "blue": 1}},
    "insured": {"best": True},
}
TURN = first_turn(TERMS, WISHES)
OFFERS = st.fixed_dictionaries(
    {
        name: st.sampled_from([0, term.size // 3, term.size - 1]).map(term.value_at)
        if term.ordered
        else st.sampled_from(term.values or ["bolt"])
        for name, term in TURN.ontology.terms.items()
    }
)
SENDERS = st.sampled_from(["me", "you", "her", "mediator"])
PROPOSALS = st.tuples(SENDERS, st.sampled_from(["propose", "counter"]), OFFERS)
ANSWERS = st.tuples(SENDERS, st.sampled_from(["accept", "reject", "defer", "abort"]))
STEPS = (PROPOSALS | ANSWERS).map(lambda fields: Step(*fields))
BOUNDS = st.sampled_from(
    [{}, {"price": Range(min=Decimal(400_000)), "count": Range(values=(5, 95))}, {"colour": Range(values=())}]
)
TIMES = st.sampled_from([0, 0.01, 0.5, 0.9, 1])
MOMENTS = st.tuples(st.lists(STEPS, max_size=4), st.none() | OFFERS, TIMES, BOUNDS, st.booleans(), st.booleans())


@every
@given(
    moments=st.lists(MOMENTS, min_size=1, max_size=4),
    parties=st.sampled_from([("me", "you"), ("you", "me"), ("you", "me", "her")]),
    reservation=st.sampled_from([0, 0.6, TURN.space.best, 1]),
    discount=st.sampled_from([1, 0.3]),
)
@settings(max_examples=60, phases=[Phase.generate])
def test_it_keeps_to_its_bounds_and_its_reservation_value(name, moments, parties, reservation, discount):
    preferences = replace(TURN.preferences, reservation=reservation, discount=discount)
    strategy, turn = BARGAINERS[name](), replace(TURN, preferences=preferences, parties=parties)
    for steps, offer, time, bounds, last, voting in moments:
        space = Space(turn.ontology, preferences, bounds)
        history = [*turn.history, *steps, *([Step("you", "counter", offer)] if offer else [])]
        turn = replace(turn, space=space, bounds=bounds, history=history, round=len(history) // 2, time=time)
        turn = replace(turn, offer=offer, acceptable=bool(offer) and offer in space, last=last, voting=voting)
        match strategy.decide(turn):
            case Offer(terms):
                assert type(terms) is MappingProxyType and list(terms) == list(TERMS)
                assert terms in space and turn.ontology.parse(terms) == terms
                assert preferences.utility(terms) >= reservation
            case Accept():
                assert turn.acceptable and preferences.utility(offer) >= reservation
            case Withdraw():
                assert space.empty or space.best < reservation


@every
def test_the_same_seed_gives_the_same_offers(name):
    data = generate_scenario(ordered=2, opposition=1, seed=1)
    first, again = (offers_of(played(data, name, "hardliner", deadline={"rounds": 20}), "party-1") for _ in range(2))
    assert first == again and len(first) > 1


@pytest.mark.parametrize("name", ["adaptive", "tit-for-tat", "micro"])
def test_a_new_instance_at_every_turn_comes_to_the_same_deal(name):
    class Forgetful:
        def decide(self, turn):
            return BARGAINERS[name]().decide(turn)

    data = generate_scenario(terms=3, values=4, opposition=0.9, seed=2)
    whole, restarted = (played(data, s, "boulware", deadline={"rounds": 20}) for s in (name, {"use": Forgetful}))
    assert whole.deals[0].terms == restarted.deals[0].terms


@every
@pytest.mark.parametrize(
    "top",
    [{"protocol": "stacked-offers"}, {"protocol": "mediated", "mediator": {}}, {"deadline": {"seconds": 60}}],
    ids=["stacked", "mediated", "seconds"],
)
def test_it_agrees_with_two_parties_who_give_way(name, top):
    data = generate_scenario(terms=3, values=3, parties=3, opposition=0.3, seed=4) | {"deadline": {"rounds": 20}}
    assert played(data, name, "conceder", "conceder", **top).outcome == "committed"
