from pathlib import Path

import pytest

from fipa_negotiation.errors import InputError
from fipa_negotiation.scenario.sources import find_scenarios
from tests.support.outside import DOMAIN, PROFILE, changed, genius, geniusweb, load, refusal, utility, write

UNCERTAIN, NON_LINEAR = (
    changed(PROFILE, "<utility_space>", f'<utility_space type="{kind}">') for kind in ("UNCERTAIN", "constraint")
)


def test_the_first_two_ordinary_profiles_play_whatever_the_files_are_called():
    files = {"domain": PROFILE, "a": UNCERTAIN, "b": NON_LINEAR, "c": DOMAIN, "e": PROFILE, "f": "<utility_space"}
    scenario, warned = load(genius(**files, pareto="0.1,0.9\n", **{"._a": PROFILE}))
    assert list(scenario.parties) == ["domain", "e"]
    assert [line.rpartition(": ")[2] for line in warned.splitlines()] == ["pareto.xml.", "a.xml.", "b.xml.", "f."]


def test_a_broken_profile_is_not_passed_over_for_the_next():
    assert refusal(genius(a=PROFILE[:-30], c=PROFILE)).code == "bad-syntax"
    assert list(load("trip", ["c", "b"])[0].parties) == ["c", "b"]


def test_three_chosen_profiles_stack_their_offers_in_the_order_given():
    scenario, warned = load(genius(c=UNCERTAIN), ["c.xml", " a", "b"])
    assert (scenario.protocol, list(scenario.parties)) == ("stacked-offers", ["c", "a", "b"])
    assert "c.xml: this uncertain profile is read whole" in warned


@pytest.mark.parametrize(
    ("profiles", "code"),
    [
        (["a", "bb"], "unknown-profile"),
        (["a", "domain"], "unknown-profile"),
        (["a"], "bad-value"),
        (["a", "a.xml"], "bad-value"),
        (["a", "b", "c"], "non-linear-profile"),
    ],
)
def test_a_bad_choice_of_profiles_is_refused(profiles, code):
    assert refusal(genius(c=NON_LINEAR), profiles).code == code


def test_only_a_folder_has_profiles():
    assert refusal("procurement", ["factory", "supplier"]).field == "profiles"


def test_one_profile_or_one_file_is_not_enough():
    assert refusal(genius(b=None)).code == "too-few-profiles"
    assert {refusal(path).code for path in ("trip/a.xml", geniusweb("web") / "a.json")} == {"needs-folder"}


def test_with_no_domain_the_first_profile_gives_the_issues():
    scenario, warned = load(genius(domain=None))
    assert utility(scenario, boat="yacht", days=2) == 0.68
    assert "no domain" in warned


def test_among_several_domains_each_profile_finds_its_own():
    road, driver = (changed(text, "canoe", "bus", "ferry", "tram") for text in (DOMAIN, PROFILE))
    short = changed(DOMAIN, '<item index="3" value="yacht"/>', "")
    folder = genius(Road=road, Short=short, b=driver, c=PROFILE, d=driver)
    scenario, warned = load(folder)
    assert (list(scenario.parties), scenario.ontology.terms["boat"].values) == (["a", "c"], ("canoe", "ferry", "yacht"))
    assert "3 domains, and domain.xml fits" in warned
    assert load(folder, ["b", "d"])[0].ontology.terms["boat"].values == ("bus", "tram", "yacht")
    assert refusal(folder, ["a", "b"]).code == "profile-mismatch"
    assert refusal(genius(a=changed(PROFILE, '"4"', '"x"'))).line == 5


def test_a_folder_in_both_formats_is_read_as_xml_unless_json_is_named():
    geniusweb(genius())
    assert utility(load("trip")[0], boat="yacht", days=2) == 0.68
    scenario, warned = load("trip", ["a.json", "b.json"])
    assert (utility(scenario, boat="yacht", days=2), "both formats" in warned) == (0.62, True)


def test_a_folder_of_scenarios_is_listed_in_order_of_name():
    genius("all/b"), geniusweb("all/d/deep"), genius("all/.hidden")
    files = {"c.yaml": "parties: [", "a.json": '{"protocol": "x"}', "expected.json": "{}", "terms.yml": "terms: {}"}
    write("all", "", files), write("all/run", "", {"scenario.yaml": "parties: []"})
    Path("all/d/up").symlink_to("..")
    assert find_scenarios("all") == [Path("all", name) for name in ("a.json", "b", "c.yaml", "d/deep")]
    assert [find_scenarios(one) for one in ("all/b", "freight")] == [["all/b"], ["freight"]]
    assert refusal("all").code == "no-scenario"


def test_an_empty_folder_is_refused_unless_it_shares_a_name_with_a_scenario():
    Path("nothing").mkdir(), Path("freight").mkdir()
    with pytest.raises(InputError, match="no-scenario"):
        find_scenarios("nothing")
    assert (find_scenarios("freight"), load("freight")[0].name) == (["freight"], "freight")
