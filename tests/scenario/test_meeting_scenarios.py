import pytest

from fipa_negotiation.lab.analyze import analyze_scenario
from fipa_negotiation.lab.loop import play
from fipa_negotiation.scenario.load import build_scenario, load_scenario

SEEDS = range(10)


def changed(source, **keys):
    scenario = load_scenario(source)
    return build_scenario(scenario.data | keys, scenario.place)


def check_agrees(scenario):
    analysis = analyze_scenario(scenario)
    for seed in SEEDS:
        (deal,) = play(scenario, seed).deals
        assessment = analysis.assess(deal.terms)
        assert set(deal.parties) == set(scenario.parties)
        assert not assessment.below_reservation and not assessment.beyond_authority


@pytest.mark.parametrize("name", ["four-party", "sprint-planning", "hospital-scheduling", "supply-chain"])
def test_a_bundled_meeting_ends_in_a_deal_that_suits_every_party(name):
    scenario = load_scenario(name)
    assert all(party.spec.strategy for party in scenario.parties.values())
    check_agrees(scenario)


def test_the_four_parties_deadlock_without_their_mediator():
    alone = changed("four-party", mediator=False)
    assert {(run.outcome, run.reason) for run in (play(alone, seed) for seed in SEEDS)} == {
        ("no-deal", "no agreement by round 24")
    }
    steps = play(load_scenario("four-party"), 0).steps
    assert [step.sender for step in steps if step.act in ("propose", "counter")][-1] == "mediator"


@pytest.mark.parametrize("protocol", ["stacked-offers", "mediated"])
def test_the_four_party_case_agrees_under_both_protocols(cases, protocol):
    check_agrees(changed(cases / "lab/four-party.yaml", protocol=protocol))
