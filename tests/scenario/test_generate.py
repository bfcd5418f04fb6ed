import hashlib
import json
from itertools import combinations, pairwise, product
from statistics import correlation, mean

import pytest

from fipa_negotiation.errors import InputError
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import load_scenario


def utilities(**options):
    """For each party, its utility of every outcome."""
    scenario = load_scenario(generate_scenario(terms=3, values=4, **options))
    terms = scenario.ontology.terms
    axes = (term.values or range(term.min, term.max + 1) for term in terms.values())
    offers = [dict(zip(terms, values, strict=True)) for values in product(*axes)]
    return [list(map(party.profile.preferences.utility, offers)) for party in scenario.parties.values()]


def test_a_seed_gives_the_same_scenario_everywhere_and_another_seed_does_not():
    options = {"values": (2, 9), "parties": 3, "opposition": 0.7, "ordered": 2, "reservation": (0.1, 0.5)}
    text = json.dumps(generate_scenario(**options, seed=7))
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "5df152054b6aaf26"
    assert generate_scenario(seed=1)["parties"] != generate_scenario(seed=2)["parties"]


def test_the_size_is_as_asked_and_ranges_are_drawn_from():
    options = {"values": (2, 4), "reservation": (0.2, 0.4), "discount": (0.5, 0.6)}
    scenario = load_scenario(generate_scenario(terms=30, parties=4, ordered=10, **options))
    terms, sides = scenario.ontology.terms.values(), [party.profile.preferences for party in scenario.parties.values()]
    assert [term.type for term in terms] == ["integer"] * 10 + ["choice"] * 20
    assert ({term.size for term in terms}, scenario.protocol) == ({2, 3, 4}, "stacked-offers")
    assert len({side.reservation for side in sides}) == 4
    assert all(0.2 <= side.reservation <= 0.4 and 0.5 <= side.discount <= 0.6 for side in sides)


@pytest.mark.parametrize("ordered", [0, 3])
def test_no_opposition_is_the_same_tastes_and_full_opposition_is_zero_sum(ordered):
    for seed in range(5):
        first, second = utilities(opposition=0, ordered=ordered, seed=seed)
        assert (first, min(first), max(first)) == (second, 0, 1)
        first, second = utilities(opposition=1, ordered=ordered, seed=seed)
        assert first == pytest.approx([1 - utility for utility in second], abs=1e-9)


@pytest.mark.parametrize(("parties", "ordered"), [(2, 0), (2, 3), (4, 0)])
def test_measured_opposition_rises_with_the_setting(parties, ordered):
    def measure(opposition):
        tables = [utilities(opposition=opposition, parties=parties, ordered=ordered, seed=seed) for seed in range(25)]
        likeness = mean(correlation(*pair) for table in tables for pair in combinations(table, 2))
        return likeness, mean(max(map(min, *table)) for table in tables)

    for lower, higher in pairwise(map(measure, (0, 0.25, 0.5, 1))):
        assert lower[0] > higher[0]
        assert lower[1] > higher[1]


def test_ordered_terms_have_one_peak_and_some_are_monotone():
    scenario = load_scenario(generate_scenario(terms=20, ordered=20, values=7))
    peaks = set()
    for score in scenario.parties["party-1"].profile.preferences.scores.values():
        scores = list(map(score, range(1, 8)))
        peaks.add(peak := scores.index(1))
        assert all(a < b if at < peak else a > b for at, (a, b) in enumerate(pairwise(scores)))
    assert {0, 6} < peaks


@pytest.mark.parametrize(
    "option",
    [
        {"terms": 0},
        {"terms": 2.5},
        {"values": 1},
        {"values": (5, 3)},
        {"parties": 1},
        {"opposition": 1.1},
        {"opposition": float("nan")},
        {"ordered": 6},
        {"reservation": "high"},
        {"discount": 0},
        {"seed": -1},
    ],
)
def test_a_bad_option_is_refused_by_name(option):
    with pytest.raises(InputError) as raised:
        generate_scenario(**option)
    assert raised.value.field in option
