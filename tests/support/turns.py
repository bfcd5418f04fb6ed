"""Turns made by hand, and generated bargains played in the lab's loop."""

from random import Random

from fipa_negotiation.documents.place import Place
from fipa_negotiation.lab.loop import play
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.spec import PreferencesSpec, build_preferences
from fipa_negotiation.preferences.strategy import Turn
from fipa_negotiation.scenario.load import build_scenario


def first_turn(terms, wishes, reservation=0, bounds=None):
    """`me` opens against `you`. `dataclasses.replace` makes later turns of it."""
    ontology = build_ontology({"name": "test", "terms": terms}, Place())
    spec = PreferencesSpec.parse({"terms": wishes, "reservation": reservation}, Place())
    preferences = build_preferences(spec, ontology, Place())
    return Turn(
        me="me",
        ontology=ontology,
        preferences=preferences,
        bounds=bounds or {},
        request={},
        rng=Random(0),
        space=Space(ontology, preferences, bounds or {}),
        offer=None,
        acceptable=False,
        history=(),
        round=0,
        time=0.0,
        last=False,
        parties=("me", "you"),
        voting=False,
    )


def seated(data, *strategies, **top):
    parties = [party | {"strategy": strategy} for party, strategy in zip(data["parties"], strategies, strict=True)]
    return build_scenario(data | {"parties": parties} | top, Place())


def played(data, *strategies, seed=0, **top):
    result = play(seated(data, *strategies, **top), seed)
    assert result.forfeits == {}
    return result


def offers_of(result, party):
    return [m.content.terms for m in result.moves if m.sender == party and m.content.act in ("propose", "counter")]
