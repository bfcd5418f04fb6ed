from pathlib import Path

import pytest

from tests.support.outside import changed, geniusweb, load, refusal, utility, web_profile

PROFILE = web_profile()
RANGE = '{"low": 2, "high": 12, "step": 1}'


@pytest.mark.parametrize(
    "changes",
    [
        (),
        ("DiscreteValueSetUtilities", "discreteutils", "NumberValueSetUtilities", "numberutils"),
        (RANGE, '["2", "12", "1"]'),
        ('["canoe", "ferry", "yacht"]', '["yacht", "ferry", "canoe"]'),
        ('"issueWeights"', '"reservationBid": null, "issueWeights"'),
    ],
)
def test_utilities_stand_as_given(changes):
    folder = geniusweb(b=changed(PROFILE, *changes), specials='{"pareto_front": []}', trip='{"issuesValues": {}}')
    scenario, warned = load(folder)
    assert utility(scenario, "b", boat="yacht", days=6) == pytest.approx(0.6 * 0.9 + 0.4 * 0.4)
    assert (scenario.parties["b"].profile.preferences.reservation, warned) == (0, "")


def test_the_reservation_value_is_the_utility_of_the_reservation_bid():
    whole, part = ({"issuevalues": bid} for bid in ({"boat": "ferry", "days": 7}, {"boat": "ferry"}))
    scenario, warned = load(geniusweb(a=web_profile(reservationBid=whole), b=web_profile(reservationBid=part)))
    reservations = [party.profile.preferences.reservation for party in scenario.parties.values()]
    assert reservations == [utility(scenario, boat="ferry", days=7), 0.3] == [0.48, 0.3]
    assert "b.json: an issue that the reservation bid leaves out" in warned


def test_a_range_keeps_its_own_step_and_scores_nothing_beyond_its_line():
    profile = changed(PROFILE, RANGE, '{"low": 1.4, "high": 13, "step": 0.3}')
    scenario, _ = load(geniusweb(a=profile, b=profile))
    term, score = scenario.ontology.terms["days"], scenario.parties["a"].profile.preferences.scores["days"]
    assert (term.size, str(term.max)) == (39, "12.8")
    assert [score(term.parse(days)) for days in ("1.7", "2", "11.9", "12.2")] == pytest.approx([0, 0.2, 0.695, 0])


def test_a_value_with_no_utility_scores_nothing():
    scenario, warned = load(geniusweb(a=changed(PROFILE, '"ferry": 0.5, ', "")))
    assert utility(scenario, boat="ferry", days=2) == 0.08
    assert "a.json: a value with no utility scores 0: 'ferry' of boat" in warned


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        (("LinearAdditiveUtilitySpace", "SumOfGroupsUtilitySpace"), "non-linear-profile"),
        (("LinearAdditiveUtilitySpace", "DefaultPartialOrdering"), "non-linear-profile"),
        (("ferry", "tram"), "profile-mismatch"),
        (('"ferry": 0.5', '"tram": 0.5'), "profile-mismatch"),
        (('"boat": 0.6', '"boat": 0.6, "food": 0.1'), "profile-mismatch"),
        (('"issueWeights"', '"reservationBid": {"issuevalues": {"boat": "tram"}}, "issueWeights"'), "profile-mismatch"),
        ((', "boat": 0.6', ""), "missing-key"),
        (('"domain"', '"realm"'), "missing-key"),
        (('"ferry": 0.5', '"ferry": 5'), "bad-value"),
        (('"ferry": 0.5', '"ferry": NaN'), "bad-value"),
        (('"ferry": 0.5', '"ferry": 0.5, "ferry": 0.6'), "duplicate-key"),
        (('"step": 1', '"step": 0'), "bad-value"),
        (("NumberValueSetUtilities", "discreteutils"), "unsupported-evaluator"),
        (('"issueWeights":', '"issueWeights"'), "bad-syntax"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_file(changes, code):
    error = refusal(geniusweb(b=changed(PROFILE, *changes)))
    assert (error.code, Path(error.file).name) == (code, "b.json")


def test_profiles_in_another_encoding_are_refused_for_that_reason():
    profile = changed(PROFILE, "ferry", "café").encode("cp1252")
    assert refusal(geniusweb(a=profile, b=profile)).code == "bad-encoding"


def test_a_broken_file_that_is_no_profile_is_skipped():
    (folder := geniusweb()).joinpath("specials.json").write_bytes(b'{"pareto_front": \xe9')
    scenario, warned = load(folder)
    assert len(scenario.parties) == 2 and "is skipped: specials.json" in warned
