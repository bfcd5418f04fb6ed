import json
import re
import warnings
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from fipa_negotiation import InputError, run_scenario
from fipa_negotiation.errors import NegotiationWarning
from fipa_negotiation.lab.intervals import rate_interval
from fipa_negotiation.lab.sweep import sweep
from fipa_negotiation.lab.variants import make_variants
from fipa_negotiation.scenario.sources import read_scenario
from tests.support.cli import ROOT, cli, cli_json
from tests.support.contests import MINE, domain, pie, price_listed, saved

pytestmark = pytest.mark.filterwarnings("ignore:every seed gave", "ignore:the lab does not call")
BETA = "parties.left.strategy.params.beta"


def swept(scenario, settings=None, **options):
    return sweep(scenario, settings, **{"seeds": 1, "workers": 1, "plots": False, "progress": False} | options)


def variants(scenario, settings):
    return [variant.scenario for variant in make_variants(*read_scenario(scenario), settings)]


def terms_of(row):
    return {name.removeprefix("terms."): value for name, value in row.items() if name.startswith("terms.")}


def test_several_paths_give_every_combination():
    settings = {BETA: np.array([0.1, 5]), "parties.*.strategy": "linear", "deadline.rounds": range(5, 7)}
    rows = swept(pie(), settings, seeds=2, first_seed=7)
    left = rows[rows.party == "left"]
    assert left[[BETA, "deadline.rounds", "seed"]].to_numpy().tolist() == [
        [beta, rounds, seed] for beta in (0.1, 5) for rounds in (5, 6) for seed in (7, 8)
    ]
    assert len(rows) == 16 and set(left.strategy) == {"linear(beta=0.1)", "linear(beta=5.0)"}
    assert (left.utility == left["terms.slices"] / 10).all()
    assert left.groupby(BETA).utility.mean().diff().iloc[-1] < 0
    assert_frame_equal(rows, swept(pie(), settings, seeds=2, first_seed=7, workers=3), check_exact=True)


@pytest.mark.parametrize("protocol", ["stacked-offers", "mediated"])
def test_a_seed_ends_as_it_does_in_run(protocol):
    Path("mine.py").write_text(MINE)
    scenario = domain(parties=3)
    seat = scenario["parties"][1]
    rows = swept(
        scenario, {"protocol": protocol, f"parties.{seat['name']}.strategy": "mine.py:Mine(floor=0.3)"}, seeds=3
    )
    seat["strategy"] = {"use": "mine.py:Mine", "params": {"floor": 0.3}}
    assert rows.agreed.any()
    for seed, run in rows.groupby("seed"):
        result = run_scenario(scenario | {"protocol": protocol}, bus="memory", seed=int(seed))
        assert result.utilities == dict(zip(run.party, run.utility, strict=True))
        assert [dict(deal.terms) for deal in result.deals] == [terms_of(run.iloc[0])] * int(run.agreed.iloc[0])


@pytest.mark.parametrize("name", ["freight", "bearings"])
def test_each_winner_of_a_call_has_its_own_terms(name):
    rows, result = swept(name, out="out", plots=name == "freight"), run_scenario(name, bus="memory", seed=0).to_json()
    buyer, sellers = result["deals"][0]["parties"][0], rows.set_index("party")
    assert set(rows[rows.agreed].party) == {party for deal in result["deals"] for party in deal["parties"]}
    for deal in result["deals"]:
        own = terms_of(sellers.loc[deal["parties"][1]])
        assert {term: str(value) for term, value in own.items()} == {t: str(v) for t, v in deal["terms"].items()}
    assert sellers.value[buyer] == sellers.value.drop(buyer).dropna().sum()
    assert isinstance(pd.read_parquet("out/runs.parquet").value.dropna().iloc[0], Decimal)


def test_shorthands_expand():
    (bare,) = variants(pie(), {"parties.*.strategy.params.beta": [3], "parties.*.strategy": "conceder"})
    assert [party.profile.strategies["decide"].make().beta for party in bare.parties.values()] == [3, 3]
    (default,) = variants(pie(), {"parties.left.strategy.params": [{}]})
    assert default.parties["left"].spec.strategy.use == default.parties["right"].profile.strategies["decide"].name
    (named,) = variants("software-licence", {"ontology.terms.years.max": 9})
    assert named.ontology.terms["years"].size == 9


def test_the_mediator_can_be_switched_and_tuned():
    made = variants(domain(parties=3), {"mediator.stalled_rounds": [5], "mediator": [False, True]})
    assert made[0].mediator is None and made[1].mediator.spec.strategy.params == {"stalled_rounds": 5}


def test_a_name_may_have_dots_and_null_removes_a_key():
    scenario = pie()
    scenario["parties"][0]["name"] = "a.b"
    made = variants(scenario, {"parties.a.b.preferences.reservation": [0.9, None]})
    assert [one.parties["a.b"].profile.preferences.reservation for one in made] == [0.9, 0]
    assert scenario["parties"][0]["preferences"]["reservation"] == 0.2


def test_each_variant_is_scored_by_its_own_preferences():
    rows = swept(pie(), {"parties.left.preferences.reservation": [0, 0.5], "parties.*.strategy": "linear"})
    left = rows[rows.party == "left"]
    floors = left["parties.left.preferences.reservation"]
    assert left.advantage.tolist() == pytest.approx(((left.utility - floors) / (1 - floors)).tolist())


def test_the_table_of_offers_leads_to_the_deal():
    offers, deal = swept("software-licence", table="offers"), swept("software-licence").iloc[0]
    assert offers.act.tolist() == ["propose", *["counter"] * (len(offers) - 2), "accept"]
    assert offers["round"].iloc[-1] == deal.rounds
    assert terms_of(offers.iloc[-2]) == terms_of(deal) and offers[f"utility.{deal.party}"].iloc[-2] == deal.utility


def test_it_warns_when_seeds_change_nothing():
    Path("mine.py").write_text(MINE)
    with pytest.warns(NegotiationWarning, match=r"every seed gave the same result\. "):
        swept(pie(), {"parties.*.strategy": "linear"}, seeds=3)
    with pytest.warns(NegotiationWarning, match=r"in 1 of 2 settings, such as parties.\*.strategy=linear"):
        swept(pie(), {"parties.*.strategy": ["mine.py:Mine", "linear"]}, seeds=9)
    with warnings.catch_warnings():
        warnings.simplefilter("error", NegotiationWarning)
        swept(pie(), {"parties.*.strategy": "mine.py:Mine"}, seeds=9)


def test_the_command_writes_resumes_and_names_forfeits():
    Path("mine.py").write_text(f"{MINE}\nclass Broken:\n    def decide(self, turn): raise ValueError('oops')")
    saved(pie(), "elsewhere/pie.yaml")
    line = "sweep elsewhere/pie.yaml --set 'parties.left.strategy=mine.py:Mine(floor=0.5),mine.py:Broken' --out out"
    answer = cli_json(f"{line} --seeds 6 --offers")
    rows, (own, _, broken, other) = pd.read_parquet("out/runs.parquet"), answer["summary"]
    utilities = rows[rows.strategy == "mine.py:Mine(floor=0.5)"].utility
    assert own["utility"] == pytest.approx(utilities.mean()) and utilities.std() > 0
    assert own["utility_high"] - own["utility"] == pytest.approx(2.570581836 * utilities.sem())
    assert (broken["forfeits"], broken["utility"], other["utility"]) == (6, 0, 0.4)
    assert [(lost["strategy"], lost["count"]) for lost in answer["forfeits"]] == [("mine.py:Broken", 6)]
    assert Path("out/sweep.png").read_bytes().startswith(b"\x89PNG") and len(pd.read_csv("out/offers.csv")) > 12
    printed = cli(f"{line} --seeds 8 --offers --no-plots").stdout
    assert "16, of which 12 were played before" in printed and "oops" in printed
    cli(f"{line} --seeds 1 --no-plots")
    assert not Path("out/offers.csv").exists()


def test_values_on_the_command_line_are_read_as_in_a_file():
    saved(domain(parties=3))
    sets = "--set 'mediator=null,{stalled_rounds: 2, name: \"a, b\"}' --set deadline.rounds=2,4,16"
    summary = pd.DataFrame(cli_json(f"sweep scenario.yaml {sets} --seeds 1")["summary"])
    assert summary.mediator.unique().tolist() == ["null", "{stalled_rounds: 2, name: a, b}"]
    assert summary["deadline.rounds"].unique().tolist() == [2, 4, 16]
    assert len(list(Path("runs").glob("sweep-*/sweep.png"))) == 1


def test_an_edited_price_list_is_played_again():
    def price(listed):
        return swept(price_listed(listed), out="out")["terms.price"].dropna().iloc[0]

    assert (price("4.10"), price("4.20")) == (Decimal("4.10"), Decimal("4.20"))


@pytest.mark.parametrize(
    ("setting", "code", "hint"),
    [
        ("parties.lft.strategy=linear", "bad-path", "'left'"),
        ("parties.left.stratgy=linear", "unknown-key", "'strategy'"),
        ("parties.left.stratgy=null", "unknown-key", "'strategy'"),
        ("parties.left.strategy.params.bta=1", "unknown-key", "bta"),
        ("parties.left.preferences.reservation=0.1,2", "bad-value", "reservation=2"),
        ("parties.left.strategy=linear,gone.py:Mine", "no-file", "gone.py"),
        ("protocol.kind=1", "bad-path", "End the path"),
        ("protocol=haggling", "bad-value", "mediated"),
        ("seed=1,2", "bad-path", "--seeds"),
        ("deadline..rounds=1", "bad-path", "not a path"),
        ("deadline.rounds", "bad-value", "no values"),
        ("deadline.rounds=3,3", "bad-value", "twice"),
        ("deadline.rounds=3 --set deadline.rounds=4", "bad-value", "twice"),
        ("'deadline={rounds: [}]'", "bad-syntax", "YAML"),
        ("deadline.rounds=3 --seeds 0", "bad-value", "seeds"),
    ],
)
def test_a_wrong_path_or_value_is_refused_before_anything_is_played(setting, code, hint):
    error = cli_json(f"sweep {saved(pie())} --set {setting}", 2)["error"]
    assert error["code"] == code and hint in json.dumps(error)
    assert not Path("runs").exists()


def test_a_fault_of_the_file_is_not_blamed_on_the_setting():
    with pytest.raises(InputError) as raised:
        swept(saved(pie(reservations=(2, 0))), {"deadline.rounds": [3]})
    assert raised.value.file == "scenario.yaml" and raised.value.line


def test_a_rate_has_wilsons_interval():
    assert rate_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert rate_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)


def test_a_mediator_that_ends_its_process_is_named_and_costs_no_party_anything():
    Path("mine.py").write_text("import os\nclass Quits:\n    def mediate(self, mediation): os._exit(4)")
    saved(domain(parties=3, reservation=0.3))
    answer = cli_json(
        "sweep scenario.yaml --set protocol=mediated --set mediator.strategy=mine.py:Quits --no-plots --seeds 1"
    )
    assert answer["forfeits"][0]["strategy"] == "mine.py:Quits"
    assert [entry["utility"] for entry in answer["summary"]] == [0.3] * 3


def test_the_commands_of_the_manual():
    for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "lab.md").read_text(), re.DOTALL):
        answer = cli_json(block.replace("\\\n", " ").removeprefix("fipa-negotiation") + " --no-plots")
        assert answer["negotiations"] > 50 and not answer["forfeits"]
