import pytest

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.preferences.spec import PreferencesSpec, build_preferences

ONTOLOGY = build_ontology({"name": "pair", "terms": {name: {"type": "boolean"} for name in "ab"}}, Place())
TERMS = {"a": {"weight": 0.8, "best": True}, "b": {"weight": 0.4, "best": True}}


def build(**keys):
    return build_preferences(PreferencesSpec.parse({"terms": TERMS} | keys, Place()), ONTOLOGY, Place())


def test_unscaled_weights_stand_as_given_in_every_context_and_utility_is_capped():
    preferences = build(scale_weights=False, contexts={"calm": {"weights": {"a": 0.1}}})
    assert [preferences.utility({"a": True, "b": b}) for b in (False, True)] == [0.8, 1]
    assert preferences.in_context("calm").utility({"a": True, "b": True}) == 0.5
    assert build().utility({"a": True, "b": False}) == pytest.approx(2 / 3)


def test_a_discount_is_the_share_left_at_the_deadline():
    assert [build(discount="25%").discounted(0.8, time) for time in (0, 0.5, 1)] == [0.8, 0.4, 0.2]


@pytest.mark.parametrize("discount", [0, 1.01, "0%"])
def test_a_discount_is_above_zero_and_at_most_one(discount):
    with pytest.raises(InputError, match="discount"):
        build(discount=discount)
