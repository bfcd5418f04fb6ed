import json
from pathlib import Path

import pytest

from tests.conftest import need
from tests.support.bundles import hard_bids
from tests.support.cli import ROOT, cli, cli_json
from tests.support.pages import example

CATS = ROOT.parent / "shared" / "data" / "cats"
QUICK = "cs136-2atom-1000-4000-0000", "cs136-arbitrary-100-100-0000", "mechlib-0000", "mechlib-easy0000"
FILES = {"csv": example("auction-solve.md", "csv"), "cats": "goods 2\nbids 2\ndummy 1\n0 4 0 2 #\n1 5 1 2 #\n"}


@pytest.fixture(autouse=True)
def bids(own_folder):
    Path("bids.csv").write_text(FILES["csv"])


@pytest.mark.parametrize("name", [*QUICK, "mechlib-xorbidder"])
def test_welfare_of_public_cats_files(name):
    need(CATS.is_dir(), "there is no ../shared/data beside this checkout")
    expected = json.loads((CATS / "expected.json").read_text())["instances"][f"{name}.txt"]
    result = cli_json(f"auction solve {CATS / name}.txt")
    assert (result["welfare"], result["gap"], result["optimal"]) == (expected["optimal_welfare"], 0, True)


def test_the_manuals_examples(capsys):
    line = example("auction-solve.md", "sh").removeprefix("fipa-negotiation ").strip()
    result = cli_json(line)
    assert (result["welfare"], result["winning_bids"], result["payments"]) == (-9, ["a1", "b1"], {"A": "7", "B": "8"})
    assert "Payments (VCG): 15\nCost at bid prices: 9, proved optimal." in cli(line).stdout
    exec(example("auction-solve.md", "python"))
    assert capsys.readouterr().out == "True 15\n"


def test_reserves_and_outside_prices_leave_items():
    result = cli_json("auction solve bids.csv --reserve x=8 --reserve y=0.5 --payments")
    assert (result["welfare"], result["left"], result["payments"]) == (4.5, ["x"], {"B": "4.0"})
    result = cli_json("auction solve bids.csv --reverse --items x,y --items z --outside z=2.50")
    assert (result["welfare"], result["left"], result["outside_cost"]) == (-11.5, ["z"], "2.50")
    assert "No bid wins.\n\nNot sold: x, y" in cli("auction solve bids.csv --reserve 99").stdout


def test_at_the_time_limit_it_says_so():
    rows = (f"{'+'.join(map(str, bid['items']))},{bid['price']}\n" for bid in hard_bids())
    Path("hard.csv").write_text("items,price\n" + "".join(rows))
    line = "auction solve hard.csv --time-limit 0.01"
    assert "Not proved" in (text := cli(line).stdout) and "optimal" not in text
    result = cli_json(f"{line} --payments", 1)
    assert result["gap"] > 0 and result["winning_bids"] and not result["optimal"]
    assert (result["payments"], result["error"]["code"]) == (None, "not-proved")


@pytest.mark.parametrize(
    ("kind", "old", "new", "line", "says"),
    [
        ("csv", ",5,", ",-5,", 3, "negative"),
        ("csv", ",5,", ",(€5.00),", 3, "negative"),
        ("csv", ",5,", ",NaN,", 3, "not finite"),
        ("csv", ",5,", ",INF,", 3, "not finite"),
        ("csv", ",5,", ",1e999,", 3, "digits"),
        ("csv", ",5,", ",,", 3, "no price"),
        ("csv", ",5,", ",#N/A,", 3, "not a number"),
        ("csv", ",5,", ",5 MIO,", 3, "not a number"),
        ("csv", ",5,", ",5,50,", 3, "line up"),
        ("csv", "4,\nb1,B,y,5", "€4,\nb1,B,y,$5", 3, "one currency"),
        ("csv", "c1", "a1", 4, "already used on line 2"),
        ("csv", "b1,B", "b1,", 3, "no bidder"),
        ("csv", "b1,B", "b1,a", 3, "one bidder or two"),
        ("csv", "B,y", "B,", 3, "no items"),
        ("csv", "x+y", "x+x", 4, "twice"),
        ("csv", "x+y", "x+Y", 4, "one item or two"),
        ("csv", "x+y", "steel pipe", 4, "one item or several"),
        ("csv", "B,y", "B,y;z", 4, "could separate"),
        ("csv", "c1,C", "Total,", 4, "a sum"),
        ("csv", "group", "gruop", 1, "Did you mean 'group'?"),
        ("csv", "group", "Quantity", 1, "not understood"),
        ("csv", "group", "cost", 1, "both give price"),
        ("csv", "price", "notes", 1, "no column for the price"),
        ("csv", "items", "things", 4, "whether the bid has this item"),
        ("csv", FILES["csv"], "\n", 1, "empty"),
        ("csv", FILES["csv"], "items,price", 1, "no bids"),
        ("csv", FILES["csv"], "x,4", 1, "no header"),
        ("cats", "1 5 1", "1 5 3", 5, "unknown-item"),
        ("cats", "1 5 1", "1 5 -1", 5, "unknown-item"),
        ("cats", "1 5 1", "1 -5 1", 5, "negative"),
        ("cats", "1 5 1", "1 inf 1", 5, "not finite"),
        ("cats", "1 5 1", "0 5 1", 5, "duplicate-id"),
        ("cats", "1 2 #", "1", 5, "whole bid"),
        ("cats", "bids 2", "bids 3", 2, "announces 3"),
        ("cats", "goods 2\n", "", 3, "no `goods`"),
    ],
)
def test_a_mistake_is_refused_with_its_line(kind, old, new, line, says):
    Path("bids.txt").write_text(FILES[kind].replace(old, new), encoding="utf-8")
    result = cli("auction solve bids.txt --json", 2)
    assert json.loads(result.stdout)["error"]["line"] == line and says in result.stderr


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("--items x,z", "[unknown-item] bids.csv:3: 'y'"),
        ("--items x,y,x", "twice"),
        ("--reverse --items x,y,z,w", "[uncovered] 'z', 'w' cannot be covered"),
        ("--reverse --payments", "no-outside-price"),
        ("--reverse --reserve 1", "no reserves"),
        ("--outside 1", "only a reverse auction"),
        ("--reserve z=1", "reserve: 'z' is not an item"),
        ("--reserve x=-1", "negative"),
        ("--reserve x=1 --reserve x=2", "twice"),
        ("--reserve x=1 --reserve 2", "names no item"),
        ("--time-limit 0", "above zero"),
        ("--time-limit nan", "above zero"),
    ],
)
def test_a_wrong_option_is_refused(options, says):
    assert says in cli(f"auction solve bids.csv {options}", 2).stderr


def test_a_comma_that_may_group_digits_does_not_split_an_item():
    Path("parts.csv").write_text('items,price\n"1,000",5\n"2,000",6\n')
    assert "parts.csv:2: items: the comma in '1,000' could group digits" in cli("auction solve parts.csv", 2).stderr
    Path("parts.csv").write_text('items,price\n"1, 000",5\n"2, 000",6\n')
    assert cli_json("auction solve parts.csv")["welfare"] == 6
    Path("parts.csv").write_text('items,price\n"100,200",5\n"100,010",6\n010,2\n')
    assert cli_json("auction solve parts.csv")["welfare"] == 7
    Path("parts.csv").write_text('items,price\n"1,500",5\n"2,500",6\n')
    assert "the comma in '1,500' could group digits" in cli("auction solve parts.csv", 2).stderr
    Path("parts.csv").write_text('items,price\n"1,500",5\n"2,500",6\n"3,7",1\n')
    assert cli_json("auction solve parts.csv")["welfare"] == 7
