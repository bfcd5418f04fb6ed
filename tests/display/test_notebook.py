import csv
import json
import pickle
import shutil
from dataclasses import replace
from decimal import Decimal
from io import BytesIO

import pandas as pd
import pytest

from fipa_negotiation import (
    DirectoryEntry,
    InputError,
    Result,
    SearchResult,
    Service,
    analyze,
    calibrate,
    run_scenario,
    solve_auction,
    sweep,
    tournament,
)
from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.display.dataset import Dataset
from fipa_negotiation.lab.tables import write_tables
from tests.support.contests import pie
from tests.support.hostile import HOSTILE, Parsed, hostile_bargain
from tests.support.scenarios import bargain

HERE = {"workers": 0, "progress": False}


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return run_scenario(hostile_bargain(), bus="memory", out=tmp_path_factory.mktemp("shown") / "run")


def shown(result, pictures):
    page = Parsed(result._repr_html_())
    assert [image["src"][:27] for image in page.all("img")] == ["data:image/png;base64,iVBOR"] * pictures
    assert not page.all("script")
    assert all(piece in ("$", "\\") or not {"$", "\\"} & {*piece} for piece in page.pieces)
    return page


def test_a_run_shows_its_account_deal_utilities_and_plot(result):
    page = shown(result, 1)
    assert f"buyer and S {HOSTILE} made a deal" in page.text
    assert ["clause", HOSTILE] in page.rows and ["price", str(result.deals[0].terms["price"])] in page.rows
    assert ["buyer", "linear", "0.200", f"{result.utilities['buyer']:.3f}"] in page.rows


def test_a_runs_offers_are_those_of_a_sweep_with_the_same_seed(result):
    swept = sweep(hostile_bargain(), seeds=1, table="offers", **HERE)
    columns = [name for name in result.offers if name != "step"]
    assert isinstance(result.offers["terms.price"][0], Decimal) and f"utility.S {HOSTILE}" in columns
    assert result.offers[columns].to_dict("list") == swept[columns].to_dict("list")


def test_a_runs_figure_holds_its_offers_and_can_be_drawn_by_its_caller(result):
    figure = result.plot()
    (prices,) = (axes for axes in figure.axes if axes.get_title("left") == "price (EUR)")
    own = result.offers.query("sender == 'buyer' and act != 'accept'")
    assert prices.lines[0].get_xydata().tolist() == own[["round", "terms.price"]].astype(float).to_numpy().tolist()
    figure.savefig(drawn := BytesIO(), format="svg")
    assert b"Pareto frontier" in drawn.getvalue()


def test_a_line_that_another_covers_is_wider_than_that_one():
    figure = run_scenario(pie(reservations=(0.3, 0.3)), bus="memory").plot()
    under, over = (line for line in figure.axes[0].lines if list(line.get_ydata()) == [0.3, 0.3])
    assert under.get_linewidth() > over.get_linewidth() + 1


@pytest.mark.parametrize("code", ["no-file", "record-changed"])
def test_a_run_still_shows_its_deal_without_its_record(result, tmp_path, code):
    if code == "record-changed":
        shutil.copytree(result.run_dir, tmp_path / "run")
    moved = replace(result, run_dir=tmp_path / "run", rounds=1)
    page = shown(moved, 0)
    assert ["clause", HOSTILE] in page.rows and "There is no account or plot" in page.text
    with pytest.raises(InputError, match=code):
        moved.plot()


def test_a_tournament_shows_its_ranking_and_two_plots():
    ranked = tournament(bargain(), {HOSTILE: "boulware", "soft": "conceder"}, **HERE)
    rows = [[one.strategy, f"{one.advantage:.3f}"] for one in ranked.ranking.itertuples()]
    assert [row[:2] for row in shown(ranked, 2).rows[1:]] == rows


def test_a_sweep_is_a_data_frame_that_shows_its_plot():
    table = sweep(hostile_bargain(), {"deadline.rounds": [2, 3]}, seeds=1, **HERE)
    assert HOSTILE[:20] in shown(pickle.loads(pickle.dumps(table)), 1).text
    assert type(table.head()) is type(table[table.agreed]) is pd.DataFrame


def test_an_analysis_and_a_calibration_show_their_figures(result):
    assert ["buyer gets", *["0.500"] * 3] in [row[:4] for row in shown(analyze(hostile_bargain()), 1).rows]
    calibration = calibrate(hostile_bargain(), result.run_dir, party="buyer", offers=50)
    assert f"No proposal: {calibration.refit.reason}" in shown(calibration, 1).text


def test_an_agents_result_and_a_search_show_what_they_found(result):
    deal = read_certificate(json.loads(result.deals[0].certificate.read_text())).deal
    named = dict.fromkeys(["id", "conversation", "reference", "protocol", "reason"], "x")
    own = Result(**named, outcome="committed", deals=(deal,), certificates=(), utility=0.5, rounds=2)
    assert dict(zip(*shown(own, 0).rows, strict=True))["clause"] == HOSTILE
    entry = DirectoryEntry(
        jid="a@b",
        principal=HOSTILE,
        services=(Service("bolts", role="seller"),),
        issued=0,
        expires=1,
        directory="d@b",
        jws="",
        _chain=None,
    )
    assert shown(SearchResult(entries=(entry,), truncated=False, rejected=()), 0).rows[1] == [
        HOSTILE,
        "a@b",
        "bolts",
        "any",
        "seller",
    ]


def test_a_long_table_is_cut_and_says_so():
    bids = [{"id": f"b{n}", "bidder": HOSTILE, "items": [f"{n}" + "x" * 90], "price": 1} for n in range(50)]
    page = shown(solve_auction(bids), 0)
    assert "Only the first 40 of 50 rows" in page.text and [row[1] for row in page.rows[1:41]] == [HOSTILE] * 40


def test_no_cell_of_a_csv_file_is_a_formula_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", " @SUM(A1)", "-2+3", "\uff1d1", "a;=1", "a\n+b", "\tx", "-1.5", "1e-05", "a-b"]
    table = Dataset([{"=head": text, "money": Decimal("-2.50"), "figure": -0.5} for text in texts])
    write_tables(tmp_path, {"t": table})
    with (tmp_path / "t.csv").open(newline="") as file:
        head, *rows = csv.reader(file)
    assert head[0] == "'=head" and {tuple(row[1:]) for row in rows} == {("-2.50", "-0.5")}
    assert [row[0] for row in rows] == [*(f"'{text}" for text in texts[:4]), "a;'=1", "a\n'+b", "'\tx", *texts[7:]]
    assert list(pd.read_parquet(tmp_path / "t.parquet")["=head"]) == texts
