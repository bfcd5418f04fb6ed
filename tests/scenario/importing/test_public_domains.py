"""The public domains beside the checkout, against values that were computed elsewhere."""

import json
import math
from pathlib import Path

import pytest

from fipa_negotiation.scenario.load import load_scenario
from fipa_negotiation.scenario.sources import find_scenarios
from tests.conftest import need

pytestmark = pytest.mark.filterwarnings("ignore::fipa_negotiation.errors.NegotiationWarning")


@pytest.fixture(scope="module")
def data():
    folder = Path(__file__).parents[4] / "shared" / "data"
    need(folder.is_dir(), "there is no ../shared/data beside this checkout")
    return folder


def outcomes(scenario):
    return math.prod(term.size for term in scenario.ontology.terms.values())


def preferences(scenario):
    return [party.profile.preferences for party in scenario.parties.values()]


def test_every_genius_domain_has_the_utilities_of_genius(data):
    expected = json.loads((data / "genius" / "expected.json").read_text(encoding="utf-8"))["scenarios"]
    folders = find_scenarios(data / "genius")
    assert [folder.name for folder in folders] == sorted(expected)
    for folder in folders:
        scenario, want = load_scenario(folder), expected[folder.name]
        terms, sides = scenario.ontology.terms, preferences(scenario)
        assert [f"{name}.xml" for name in scenario.parties] == want["profiles"][:2]
        assert [(name, term.size) for name, term in terms.items()] == [
            (issue["name"], issue["n_values"]) for issue in want["issues"]
        ]
        assert outcomes(scenario) == want["n_outcomes"]
        assert [side.reservation for side in sides] == want["reservation_values"][:2]
        assert [side.discount for side in sides] == want["discounts"][:2]
        for sample in want["samples"]:
            offer = scenario.ontology.parse(dict(zip(terms, sample["outcome"], strict=True)))
            assert [side.utility(offer) for side in sides] == pytest.approx(sample["utilities"][:2], abs=1e-11)


def test_every_geniusweb_domain_has_the_organisers_utilities(data):
    folders = find_scenarios(data / "geniusweb")
    assert folders
    for folder in folders:
        scenario, specials = load_scenario(folder), json.loads((folder / "specials.json").read_text())
        assert list(scenario.parties) == ["profileA", "profileB"]
        assert outcomes(scenario) == specials["size"]
        for point in (*specials["pareto_front"], specials["nash"], specials["kalai"], specials["social_welfare"]):
            utilities = [side.utility(point["bid"]) for side in preferences(scenario)]
            assert utilities == pytest.approx(point["utility"], abs=1e-11)
