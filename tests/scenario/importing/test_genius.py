import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.outside import DOMAIN, EVALUATOR, PROFILE, changed, genius, load, refusal, utility

FERRY = '<item index="2" value="ferry" evaluation="4"/>'
CANOE = '<item index="1" value="canoe" evaluation="2"/>'
OBJECTIVE = '<objective index="0" name="trip" type="objective">'
INTEGER = 'type="integer" lowerbound="2" upperbound="12"'
USUAL = 0.6 * 4 / 8 + 0.4 * (0.2 + 0.05 * 4)  # The ferry, for six days.


def test_a_clean_folder_loads_without_a_warning():
    scenario, warned = load(genius())
    preferences = scenario.parties["a"].profile.preferences
    assert (scenario.name, scenario.protocol, list(scenario.parties)) == ("trip", "alternating-offers", ["a", "b"])
    assert (preferences.reservation, preferences.discount, warned) == (0.3, 0.9, "")
    assert utility(scenario, boat="ferry", days=6) == pytest.approx(USUAL)


@pytest.mark.parametrize(
    ("changes", "expected", "warning"),
    [
        (('name="trip"', 'name="sun & sea"'), USUAL, "bare &"),
        (('name="trip"', 'name="<5 nights"'), USUAL, "a < inside quotes"),
        (('name="trip"', 'name="a\x0cb"'), USUAL, "control characters"),
        (('"ferry" evaluation', '"ferry"evaluation'), USUAL, "no space between"),
        (("<utility_space>", '\n<?xml version="1.0"?><utility_space>'), USUAL, "not at the start"),
        ((' type="discrete"', ""), USUAL, "no `type` is read as discrete: 'boat'"),
        ((' type="integer"', ""), USUAL, "no `type` is read as integer: 'days'"),
        (('name="boat"', 'name="ship"'), USUAL, "'ship' is 'boat'"),
        (('"ferry"', '" ferry "'), USUAL, "' ferry ' is read as 'ferry'"),
        (('"ferry"', '"fery"'), USUAL, "'fery' is read as 'ferry'"),
        ((OBJECTIVE, "", "</objective>", ""), USUAL, "outside any <objective>"),
        (("</objective>", '<weight index="7" value="1"/></objective>'), USUAL, "no issue is left out: 7"),
        (("</objective>", '<weight index="1" value="0.6"/></objective>'), USUAL, "two weights"),
        (("</objective>", '<issue index="7" name="food"/></objective>'), USUAL, "lacks is left out: 'food'"),
        ((FERRY, FERRY.replace('"4"', '"80"') + FERRY), USUAL, "takes its last evaluation"),
        ((FERRY, FERRY + '<item value="liner" evaluation="16"/>'), USUAL - 0.15, "never offered: 'liner'"),
        ((' evaluation="4"', ""), 0.16, "no evaluation scores 0: 'ferry'"),
        (('evaluation="4"', 'evaluation="null"'), 0.16, "no evaluation scores 0: 'ferry'"),
        ((FERRY, ""), 0.16, "no evaluation scores 0: 'ferry'"),
        (('n="2"', 'n="0"', 'n="4"', 'n="9e-6"', 'n="8"', 'n="0"'), 0.16, "no evaluation above zero"),
        ((EVALUATOR, ""), 0.3, "no <evaluator>"),
        (('<weight index="2" value="0.4"/>', ""), 0.3, "no weight adds nothing: 'days'"),
        (('value="0.6"', 'value="0.594"'), USUAL - 0.003, "add up to 0.994"),
        (('value="0.6"', 'value="1.9"'), 1, "add up to 2.3"),
        (('lowerbound="2"', 'lowerbound="0"'), USUAL + 0.04, "bounds differ"),
    ],
)
def test_a_quirk_loads_with_a_warning_that_names_the_file(changes, expected, warning):
    scenario, warned = load(genius(a=changed(PROFILE, *changes)))
    assert utility(scenario, boat="ferry", days=6) == pytest.approx(expected)
    assert re.search(rf"a\.xml: .*{re.escape(warning)}", warned)
    assert "b.xml" not in warned


@pytest.mark.parametrize(
    "changes",
    [
        (CANOE, "", FERRY, FERRY.replace('"2"', '"1"') + CANOE.replace('index="1"', 'index="2"')),
        (FERRY, f"{FERRY}<similarity_function><item value='ferry' evaluation='99'/></similarity_function>"),
        (FERRY, f"{FERRY}<!-- <item value='ferry' evaluation='99'/> -->"),
        (OBJECTIVE, f'{OBJECTIVE}<objective index="9">', "</objective>", "</objective></objective>"),
        ("<utility_space>", '<?xml version="1.0" encoding="UTF-8"?>\n<!-- <a> --><utility_space type="any">'),
        ('lowerbound="2" upperbound="12">', '><range lowerbound="2" upperbound="12"/>'),
        ('offset="0.2" slope="0.05"', 'parameter0="0.1" parameter1="0.05"'),
    ],
)
def test_another_way_to_write_the_same_profile_needs_no_warning(changes):
    scenario, warned = load(genius(a=changed(PROFILE, *changes)))
    assert (utility(scenario, boat="ferry", days=6), warned) == (pytest.approx(USUAL), "")


@pytest.mark.parametrize(
    ("changes", "code", "line"),
    [
        (("<utility_space>", '<utility_space type="nonlinear">'), "non-linear-profile", None),
        (("<utility_space>", '<utility_space type="constraint">'), "non-linear-profile", None),
        (("</objective>", "<utility><ufun/></utility></objective>"), "non-linear-profile", None),
        (('type="integer"', 'type="price"'), "unsupported-issue", 8),
        (('ftype="linear"', 'ftype="faratin"'), "unsupported-evaluator", 9),
        (('evaluation="4"', 'evaluation="4,5"'), "bad-value", 5),
        (('evaluation="4"', 'evaluation="NaN"'), "bad-value", 5),
        (('evaluation="4"', 'evaluation="1e999"'), "bad-value", 5),
        (('evaluation="4"', 'evaluation="-4"'), "bad-value", 5),
        (('value="0.4"', 'value="-0.4"'), "bad-value", 11),
        (('value="0.4"', 'value="0"', 'value="0.6"', 'value="0"'), "bad-value", None),
        (('value="0.3"', 'value="30"'), "bad-value", 14),
        (("</objective>", '</objective><reservation value="0.5"/>'), "duplicate-key", 14),
        ((' slope="0.05"', ""), "missing-key", 9),
        (('<issue index="2"', '<issue index="1"'), "bad-value", 8),
        (('<issue index="2"', '<issue index="3"'), "profile-mismatch", 1),
        (('type="integer"', 'type="discrete"'), "profile-mismatch", 8),
        (('"canoe"', '"bus"', '"ferry"', '"tram"'), "profile-mismatch", 3),
        (("</objective>", ""), "bad-syntax", 16),
        (('value="ferry"', 'value="ferry'), "bad-syntax", 5),
        ((FERRY, "<a>" * 50 + "</a>" * 50), "too-large", 5),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_file_and_line(changes, code, line):
    error = refusal(genius(a=changed(PROFILE, *changes)))
    assert (error.code, Path(error.file).name, error.line) == (code, "a.xml", line)


@pytest.mark.parametrize("doctype", ['[<!ENTITY x "ferry">]', '[<!ENTITY x SYSTEM "word.txt">]', 'SYSTEM "word.txt"'])
def test_no_entity_is_expanded(doctype):
    Path("word.txt").write_text('<!ENTITY x "ferry">')
    text = f"<!DOCTYPE utility_space {doctype}>" + changed(PROFILE, '"ferry"', '"&x;"')
    assert refusal(genius(a=text)).code == "xml-entity"


@pytest.mark.parametrize(
    ("declaration", "encoding", "warns"),
    [("", "cp1252", True), ("UTF-8", "cp1252", True), ("ISO-8859-15", "iso8859-15", False), ("", "utf-16", False)],
)
def test_files_in_different_encodings_agree_on_a_value(declaration, encoding, warns):
    start = f'<?xml version="1.0" encoding="{declaration}"?>' if declaration else ""
    domain, profile = (changed(text, "ferry", "€9 ferry") for text in (DOMAIN, PROFILE))
    scenario, warned = load(genius(domain=domain, a=(start + profile).encode(encoding), b=profile))
    assert utility(scenario, boat="€9 ferry", days=6) == pytest.approx(USUAL)
    assert ("Windows-1252" in warned) is warns


@pytest.mark.parametrize(
    ("written", "name"),
    [(" ferry ", "ferry"), ("", "unnamed"), ("a&#10;b", "a b"), ("canoe ", "canoe (2)"), ("x" * 300, "x" * 200)],
)
def test_a_value_that_an_ontology_would_refuse_is_renamed_and_keeps_its_score(written, name):
    domain, profile = (changed(text, "ferry", written) for text in (DOMAIN, PROFILE))
    scenario, warned = load(genius(domain=domain, a=profile, b=profile))
    assert scenario.ontology.terms["boat"].values == ("canoe", name, "yacht")
    assert utility(scenario, boat=name, days=6) == pytest.approx(USUAL)
    assert "domain.xml" in warned


def test_two_issues_of_one_name_stay_apart_and_a_repeated_value_counts_once():
    domain = changed(DOMAIN, '"days"', '"boat"', "</issue>", '<item value="ferry"/></issue>')
    scenario, warned = load(genius(domain=domain))
    assert {name: term.size for name, term in scenario.ontology.terms.items()} == {"boat": 3, "boat (2)": 11}
    assert "listed twice counts once: 'ferry'" in warned


@pytest.mark.parametrize(
    ("written", "warns"), [("0.0", False), ("1.0", False), ("1.5", True), ("-1", True), ("", True)]
)
def test_a_discount_outside_its_range_means_none(written, warns):
    scenario, warned = load(genius(a=changed(PROFILE, '"0.9"', f'"{written}"', '<reservation value="0.3"/>', "")))
    preferences = scenario.parties["a"].profile.preferences
    assert (preferences.reservation, preferences.discount, bool(warned)) == (0, 1, warns)


def scores(issue, evaluator):
    """The score of each value of `days`, and the warnings."""
    profile = changed(PROFILE, INTEGER, issue, EVALUATOR, f"<evaluator {evaluator}/>")
    scenario, warned = load(genius(domain=changed(DOMAIN, INTEGER, issue), a=profile, b=profile))
    term, score = scenario.ontology.terms["days"], scenario.parties["a"].profile.preferences.scores["days"]
    return {float(value): score(value) for value in map(term.value_at, range(term.size))}, warned


@given(st.integers(-30, 30), st.integers(0, 40), st.floats(-2, 2), st.floats(-0.5, 0.5))
def test_every_value_of_an_integer_issue_has_its_clipped_linear_score(low, width, offset, slope):
    issue = f'type="integer" lowerbound="{low}" upperbound="{low + width}"'
    found, _ = scores(issue, f'offset="{offset}" slope="{slope}"')
    expected = {low + step: min(max(offset + slope * step, 0), 1) for step in range(width + 1)}
    assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("evaluator", "expected"),
    [
        ('ftype="linear" parameter1="-0.5" parameter0="2"', {1.5: 1, 2: 1, 2.025: 0.9875, 3: 0.5, 4: 0}),
        ('ftype="constant" parameter0="0.3"', {1.5: 0.3, 4: 0.3}),
        (
            'ftype="triangular" parameter0="2" parameter1="3.5" parameter2="3"',
            {1.5: 0, 2.5: 0.5, 3: 1, 3.25: 0.5, 4: 0},
        ),
        ('ftype="triangular" parameter0="2" parameter1="3" parameter2="2"', {1.975: 0, 2: 1, 2.5: 0.5, 3.5: 0}),
    ],
)
def test_a_real_issue_lies_on_a_grid_of_a_hundred_steps(evaluator, expected):
    found, warned = scores('type="real" lowerbound="1.5" upperbound="4"', evaluator)
    assert (len(found), min(found), max(found)) == (101, 1.5, 4)
    assert {value: found[value] for value in expected} == pytest.approx(expected)
    assert "100 equal steps: 'days'" in warned


def test_the_grid_stays_inside_bounds_with_too_many_decimals():
    found, _ = scores(f'type="real" lowerbound="{1 / 3}" upperbound="{2 / 3}"', 'parameter1="1" parameter0="0"')
    assert len(found) == 101
    assert all(1 / 3 <= value <= 2 / 3 and score == pytest.approx(value) for value, score in found.items())


def test_an_integer_issue_that_is_listed_value_by_value_is_scored_as_a_discrete_one():
    items = "".join(f'<item index="{n}" value="{n}" evaluation="{n % 5}"/>' for n in range(2, 13))
    scenario, warned = load(genius(a=changed(PROFILE, INTEGER, 'type="discrete" vtype="integer"', EVALUATOR, items)))
    assert "listed value by value" in warned
    for days in range(2, 13):
        assert utility(scenario, boat="yacht", days=days) == pytest.approx(0.6 + 0.4 * (days % 5) / 4)


def test_values_with_other_numbers_are_never_taken_for_one_another():
    folder = genius(domain=changed(DOMAIN, "ferry", "30 seats"), a=changed(PROFILE, "ferry", "99 seats"))
    assert refusal(folder).code == "profile-mismatch"


def test_a_profile_of_an_unknown_type_is_never_read_in_silence():
    assert (
        refusal(genius(a=changed(PROFILE, "<utility_space>", '<utility_space type="Non-Linear">'))).code
        == "non-linear-profile"
    )
    assert (
        "'fuzzy', is not known"
        in load(genius(a=changed(PROFILE, "<utility_space>", '<utility_space type="fuzzy">')))[1]
    )
