"""The routes that read, over finished runs."""

import csv
import io
import json
from pathlib import Path

import pytest

from fipa_negotiation import run_scenario
from tests.support.cli import cli_json
from tests.support.dashboard import refusal
from tests.support.scenarios import WIDGETS, bargain

FORMULAS = ["=1+1", "@SUM(A1)", "-2+3", "a;=1+1", "\uff1d1+1"]


@pytest.fixture(scope="module")
def rows(board, runs):
    for name in "bearings", "freight-lanes", "defer":
        run_scenario(name, bus="memory", out=runs / name)
    terms = {f"+note{n}": {"type": "text", "default": text} for n, text in enumerate(FORMULAS)}
    terms |= {"rebate": {"type": "number", "min": -9, "max": 9, "step": "0.5", "default": "-2.5"}}
    ontology, request = WIDGETS | {"terms": WIDGETS["terms"] | terms}, {"rebate": "-2.5"}
    run_scenario(
        bargain(None, {"name": "=seller"}, name="=cmd", ontology=ontology, request=request),
        bus="memory",
        out=runs / "odd",
    )
    return {row["title"]: row for row in board.get("negotiations")["rows"]}


def path(row):
    return f"negotiations/{row['source']}/{row['id']}"


def sheet(board, route, **parameters):
    answer = board.http.get(route, params=parameters)
    assert (
        answer.headers["content-type"].startswith("text/csv") and "attachment" in answer.headers["content-disposition"]
    )
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def test_the_list_is_searched_filtered_and_paged(board, rows):
    assert list(rows) == ["=cmd", "defer", "freight-lanes", "bearings"]
    assert {source["id"] for source in board.get("sources")["sources"]} == {row["source"] for row in rows.values()}
    assert board.get("negotiations", search="shipper")["rows"] == [rows["freight-lanes"]]
    assert board.get("negotiations", status="deferred")["rows"] == [rows["defer"]]
    first = board.get("negotiations", limit=3)
    assert first["rows"] + board.get("negotiations", after=first["next"])["rows"] == list(rows.values())


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        ("negotiations?status=won", (400, "bad-value")),
        ("negotiations?limit=0", (400, "bad-value")),
        ("negotiations?after=x", (422, "bad-value")),
        ("reviews?after=x", (422, "bad-value")),
        ("negotiations/nowhere/{id}", (404, "unknown-source")),
        ("negotiations/{source}/nothing", (404, "unknown-negotiation")),
        ("negotiations/{source}/{id}?party=nobody", (422, "unknown-party")),
        ("negotiations/{source}/{id}/certificates/0", (404, "no-certificate")),
        ("reviews/{source}/nothing", (404, "unknown-item")),
        ("runs/nothing", (404, "unknown-run")),
        ("seats/nothing", (404, "unknown-question")),
    ],
)
def test_what_is_wrong_or_not_there_is_told(board, rows, route, expected):
    assert refusal(board.http.get(route.format(**rows["bearings"]))) == expected


def test_a_negotiation_is_shown_from_all_sides_or_from_one(board, rows):
    whole, own = board.get(path(rows["bearings"])), board.get(path(rows["bearings"]), party="north")
    assert (whole["viewer"], whole["people"], len(whole["auction"]["bids"])) == (None, [], 3)
    assert [party["name"] for party in own["parties"] if party["known"]] == ["north"]


def test_each_certificate_can_be_downloaded_and_verified_but_not_from_a_rivals_side(board, rows, runs):
    deals = board.get(route := path(rows["freight-lanes"]))["deals"]
    assert len(deals) == 2
    for deal in deals:
        Path("deal.json").write_bytes(board.http.get(f"{route}/certificates/{deal['hash']}").content)
        assert json.loads(Path("deal.json").read_text())["deal"]["terms"]["price"] == deal["terms"]["price"]["value"]
        cli_json(f"audit verify deal.json --trust {runs}/freight-lanes/trust.json")
    rival = {"party": deals[1]["parties"][1]}
    assert board.http.get(f"{route}/certificates/{deals[0]['hash']}", params=rival).status_code == 404


def test_no_cell_is_a_formula_and_a_negative_number_stays_one(board, rows):
    listed = sheet(board, "negotiations.csv", status="committed")
    assert [row["title"] for row in listed] == ["'=cmd", "freight-lanes", "bearings"]
    first, second, *_ = sheet(board, f"{path(rows['=cmd'])}/offers.csv")
    assert [first[f"terms.+note{n}"] for n in range(5)] == ["'=1+1", "'@SUM(A1)", "'-2+3", "a;'=1+1", "'\uff1d1+1"]
    assert (first["terms.rebate"], first["utility.buyer"], second["sender"]) == ("-2.5", "1.0", "'=seller")


def test_each_bundle_has_its_row_among_the_offers(board, rows):
    offers = sheet(board, f"{path(rows['freight-lanes'])}/offers.csv", party="north")
    assert [(row["act"], row["terms.items"]) for row in offers if row["act"] == "propose"] == [
        ("propose", "HAM-MUC, MUC-HAM"),
        ("propose", "CGN-HAM, HAM-CGN"),
    ]


def test_a_broken_run_is_reported_and_hides_no_other(board, rows, runs):
    run_scenario("defer", bus="memory", out=runs / "broken")
    (runs / "broken" / "journal.db").write_bytes(b"nonsense" * 1000)
    (broken,) = (source for source in board.get("sources")["sources"] if source["problem"])
    assert board.get("negotiations")["total"] == len(rows)
    assert [item["source"] for item in board.get("reviews", status="all")["reviews"]] == [rows["defer"]["source"]]
    assert refusal(board.http.get(f"reviews/{broken['id']}/{'0' * 32}")) == (503, "bad-store")
