import json
import runpy
import sys

import pandas as pd
import pytest

from tests.conftest import need
from tests.support.cli import ROOT


@pytest.fixture
def strength():
    return runpy.run_path(str(ROOT / "benchmarks/strength.py"))["main"].__globals__


def games(*advantages):
    """One game for each domain and rival, as (ours, theirs, their forfeit)."""
    rows = []
    for seed, (domain, rival, ours, theirs, forfeit) in enumerate(advantages):
        shared = {"scenario": domain, "seed": seed, "agreed": True}
        rows.append(shared | {"strategy": "us", "advantage": ours, "forfeit": None})
        rows.append(shared | {"strategy": rival, "advantage": theirs, "forfeit": forfeit})
    return pd.DataFrame(rows)


def test_the_margin_is_over_the_best_rival_with_domains_as_the_unit(strength):
    rows = games(*[("a", "x", 0.6, 0.5, None)] * 9, ("b", "x", 0.9, 0.6, None), ("a", "y", 0.6, 0.1, None))
    lead = strength["summarise"](rows, "us")["margin"]
    assert (lead["over"], lead["margin"], lead["reached"]) == ("x", 0.2, False)
    assert lead["ci95"] == pytest.approx([0.2 - 1.2706, 0.2 + 1.2706], abs=1e-4)  # t is 12.706 for two domains.


def test_forfeits_are_named_and_the_margin_is_given_without_them(strength):
    rows = games(("a", "x", 0.5, 0.5, None), ("b", "x", 0.5, 0.5, None), ("b", "x", 0, -1, "raised KeyError"))
    summary = strength["summarise"](rows, "us")
    assert summary["forfeits"] == [{"strategy": "x", "scenario": "b", "games": 1, "cause": "raised KeyError"}]
    assert (summary["margin"]["margin"], summary["margin_without_forfeits"]["margin"]) == (0.25, 0)


def test_a_stored_field_gives_the_figures_of_one_whole_run_and_is_checked(strength, monkeypatch, capsys):
    def run(options):
        monkeypatch.setattr(sys, "argv", f"strength --quick --json --workers 0 --strategy linear {options}".split())
        strength["main"]()
        return json.loads(capsys.readouterr().out)["tables"][0]

    strength["FIELD"] = "negmas:AgentK", "negmas:MiCRO"
    assert run("--field-only --out field")["margin"] is None
    assert run("--field field") == (whole := run(""))
    assert (whole["negotiations"], len(whole["ranking"])) == (18, 3)
    rows = pd.read_parquet(file := "field/rounds-20/negotiations.parquet")
    rows.assign(utility=rows["utility"] / 2 + 0.01).to_parquet(file)
    with pytest.raises(SystemExit, match="2"):
        run("--field field")
    assert "[stale]" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore::fipa_negotiation.errors.NegotiationWarning")
def test_the_public_domains_lose_their_discounts(strength):
    need(strength["DATA"].is_dir(), "there is no ../shared/data beside this checkout")
    domains = {domain["name"]: (domain, outcomes) for domain, outcomes in strength["public_domains"](strength["DATA"])}
    laptop, outcomes = domains["Laptop"]
    assert (len(domains), outcomes) == (20, 27)
    assert not any("discount" in party["preferences"] for party in laptop["parties"])
