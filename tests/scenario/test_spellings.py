import json
import re
import unicodedata
from pathlib import Path

import pytest
import yaml

from fipa_negotiation import InputError, run_scenario
from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.scenario.load import load_scenario
from fipa_negotiation.scenario.run_view import read_run
from fipa_negotiation.scenario.seating import read_humans
from fipa_negotiation.scenario.workspace import BUNDLED
from tests.support.cli import cli, cli_json

CLEAN = """\
protocol: alternating-offers
deadline: {rounds: 4}
reply_timeout: 120
ontology:
  name: pièces
  terms:
    prix: {type: money, currency: EUR, min: 0.10, max: 90000.10, step: 1000}
    納期: {type: date, min: 2027-03-01, max: 2027-03-25}
    qualité: {type: choice, values: [no, on, élevée]}
    срочно: {type: boolean}
parties:
  - name: Société Müller
    role: buyer
    strategy: {use: boulware, params: {beta: 0.5}}
    budget: {amount: 50000, period: quarter}
    authority: {prix: {max: 50000, public: true}, 納期: any, qualité: any, срочно: any}
    preferences:
      reservation: 0.2
      terms:
        prix: {weight: 0.567, best: 0.10, worst: 90000}
        納期: {weight: 0.2, best: 2027-03-01, worst: 2027-03-25}
        qualité: {weight: 0.133, scores: {no: 0, on: 0.5, élevée: 1}}
        срочно: {weight: 0.1, best: true}
  - name: 東京商事
    strategy: linear
    preferences: {terms: {prix: {best: 90000, worst: 0}}}
"""
KEYWORDS = (
    "protocol alternating-offers deadline rounds reply_timeout ontology name terms type money currency min max step "
    "date choice values boolean parties role buyer strategy use boulware params budget amount period quarter "
    "authority public true any preferences reservation weight best worst scores linear EUR"
)


def swapped(*pairs):
    text = CLEAN
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


def recased(change):
    return re.sub(rf"\b({KEYWORDS.replace(' ', '|')})\b", lambda found: change(found[0]), CLEAN)


def meaning(text):
    Path("scénario.yaml").write_text(text)
    scenario = load_scenario("scénario.yaml")
    profiles = {name: party.profile for name, party in scenario.parties.items()}
    told = {name: (p.role, p.rules, p.preferences, p.strategies["decide"].name) for name, p in profiles.items()}
    grants = [party.grant("agent", None) for party in scenario.parties.values()]
    return scenario.protocol, scenario.ontology.digest, told, grants


SPELLINGS = {
    "upper case": recased(str.upper),
    "title case": recased(str.title),
    "words": swapped(("reply_timeout: 120", "Reply Timeout: 2 minutes"), ("alternating-offers", "Alternating Offers")),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "half decomposed": CLEAN.replace("é", "e\u0301", 3),
    "grouped": swapped(("amount: 50000", "amount: 50_000"), ("max: 50000", 'max: "50,000.00"'), ("1000", "1e3")),
    "continental": swapped(("90000.10", '"90.000,10"'), ("50000", "50 000"), ("0.567", '"0,567"')),
    "percentages": swapped(("0.567", "56.7%"), ("0.133", "13.3 %"), ("0.2", "20%"), ("0.1,", "10%,")),
    "some percentages": swapped(("0.567", '"56,7%"')),
    "dates": swapped(
        ("min: 2027-03-01", "min: 1 March 2027"), ("2027-03-01", '"March 1, 2027"'), ("2027-03-25", "25/03/2027")
    ),
    "json": re.sub(r'"([0-9.]+|true)"', r"\1", json.dumps(yaml.load(CLEAN, yaml.BaseLoader), indent="\t")),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_another_spelling_means_the_same(spelling):
    assert meaning(SPELLINGS[spelling]) == meaning(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "line", "says"),
    [
        ("role: buyer", "ROLE: byer", 13, "Did you mean 'buyer'"),
        ("    role: buyer", "    role: buyer\n    Role: seller", 14, "already set as 'role'"),
        ("best: true", "scores: {yes: 1, true: 0, no: 0}", 23, "true is given two scores"),
        ("best: 2027-03-01", "Best: 01/03/2027", 21, "1 March or 3 January"),
        ("        prix: {weight", "        Prix: {weight", 20, "Did you mean 'prix'"),
    ],
)
def test_a_mistake_keeps_its_line_in_any_letter_case(old, new, line, says):
    with pytest.raises(InputError) as raised:
        meaning(swapped((old, new), ("parties", "Parties"), ("preferences", "PREFERENCES")))
    assert raised.value.line == line and says in str(raised.value)


@pytest.mark.parametrize("bus", ["memory", "embedded"])
def test_a_run_in_other_scripts_commits_and_its_record_verifies(bus):
    Path("сделка.yaml").write_text(unicodedata.normalize("NFD", recased(str.upper)), "utf-16", newline="\r\n")
    (deal,) = cli_json(f"run сделка.yaml --bus {bus} --out 記録")["deals"]
    assert deal["parties"] == ["Société Müller", "東京商事"]
    assert deal["terms"].pop("prix").endswith("000.10")
    assert deal["terms"] == {"納期": "2027-03-01", "qualité": "élevée", "срочно": True}
    cli("audit verify 記録")


def test_a_mapping_from_python_gets_the_names_that_its_record_is_read_with():
    scenario = yaml.load(unicodedata.normalize("NFD", swapped(("beta: 0.5", ""))), yaml.BaseLoader)
    result = run_scenario(scenario, bus="memory", out="run")
    assert result.deals[0].terms["qualité"] == "élevée"
    assert load_scenario("run/played-scenario.yaml").ontology.digest == load_scenario(scenario).ontology.digest


def test_a_protocols_settings_are_keywords_too():
    text = (
        (BUNDLED / "scenarios/reverse-auction.yaml").read_text().replace("../ontologies", str(BUNDLED / "ontologies"))
    )
    Path("auction.yaml").write_text(text.replace("min_step", "Min-Step"))
    spelt, plain = load_scenario("auction.yaml"), load_scenario("reverse-auction")
    assert "min_step" in plain.settings and spelt.settings == spelt.data["settings"] == plain.settings


def test_a_party_is_found_however_its_accents_are_typed():
    Path("deal.yaml").write_text(CLEAN, "utf-8")
    cli("run deal.yaml --bus memory --out run")
    typed = unicodedata.normalize("NFD", "Société Müller")
    assert read_humans(typed, load_scenario("deal.yaml")) == ("Société Müller",)
    assert list(RunDir(Path("run")).select(typed)) == ["Société Müller"]
    assert read_run(Path("run"), typed).viewer == read_run(Path("run"), "Société Müller").viewer
    Path("own.jsonl").write_text(cli(f"audit export run --party '{typed}'").stdout)
    assert "(propose" in cli(f"audit export own.jsonl --format acl --party '{typed}'").stdout
    lie = "--lie preferences.reservation=0.5 --seeds 2 --workers 1 --out lies"
    assert cli_json(f"misrepresent deal.yaml '{typed}' {lie}")["liar"] == "Société Müller"


def test_a_percent_sign_may_be_full_width():
    assert meaning(swapped(("reservation: 0.2", "reservation: 20\uff05"))) == meaning(CLEAN)
