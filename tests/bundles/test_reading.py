from decimal import Decimal
from pathlib import Path

import pytest

from fipa_negotiation import InputError, NegotiationWarning, solve_auction
from fipa_negotiation.bundles.auction import read_market

CLEAN = "id,bidder,items,price,group\n1,Müller,x+y,1250.50,g\n2,B,y,7,\n"


def read(text, items=None, encoding="utf-8"):
    Path("bids.dat").write_bytes(text.encode(encoding))
    return read_market("bids.dat", items)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("sep=;\r\nBid;Supplier;Lots;Price (€);XOR group\r\n1;Müller;x, y;1.250,50 €;g\r\n2;B;y;7,00 €;\r\n", "cp1252"),
        ('Bids,,,,,,\n,,,,,,\nID,VENDOR,Bundle,Bid,xor,,\n1,Müller,"{x; y}","$1,250.50",g,,\n\n2,B,y,$7,,,\n', "utf-8"),
        ("bidder;x;y;amount;group;notes\nMüller;X;1;EUR 1\xa0250,5;g;late\nB;0;yes;€7;;\n;;;;;\n", "utf-8"),
        ('bidder,items,price,group\nMüller,"x\ny",1.2505E+03,g\nB,y,7,', "utf-8"),
    ],
)
def test_a_csv_as_spreadsheets_save_it_reads_as_a_clean_one(text, encoding):
    assert read(text, encoding=encoding) == read(CLEAN)


@pytest.mark.parametrize(
    ("delimiter", "cells", "first"),
    [
        (",", ["1.250", "7"], "1.25"),
        (",", ['"1,250"', "7.5"], "1250"),
        (",", ["1.250", '"7,5"'], "1250"),
        (";", ["1,250", "7,5"], "1.25"),
        (";", ["1.250", "1.000.000"], "1250"),
        (";", ["1234,567"], "1234.567"),
        (";", ["1.250", "7"], None),
        (";", ["1,250", "7,5", "7.5"], None),
        (",", ['"1,250"', "7"], None),
        (",", ["€1.250", "7"], None),
    ],
)
def test_other_prices_tell_thousands_from_decimals(delimiter, cells, first):
    text = f"items{delimiter}price\n" + "".join(f"x{delimiter}{cell}\n" for cell in cells)
    if first:
        assert read(text).bids[0].price == Decimal(first)
    else:
        with pytest.raises(InputError, match=r":2: price: .* could group thousands"):
            read(text)


@pytest.mark.parametrize(
    ("cells", "items", "first"),
    [
        (["a b", "a", "b"], None, ("a", "b")),
        (["Lot 1", "Lot 1 + Lot 2"], None, ("Lot 1",)),
        (["a b"], ["a", "b"], ("a", "b")),
        (["a b"], ["a b"], ("a b",)),
        (['"bolt, M8; nut"'], ["bolt, M8", "nut"], ("bolt, M8", "nut")),
        (["C++;Go"], None, ("C++", "Go")),
        (["Lot 1", "Lot 2"], None, ("Lot 1",)),
        (["steel pipe", "copper pipe+"], None, ("steel pipe",)),
        (['"(a, b)"', "a"], None, ("a", "b")),
        (["\"['a', 'b']\"", "a"], None, ("a", "b")),
        (["\"('a',)\""], None, ("a",)),
        (["a/b", "a"], None, ("a/b",)),
        (["a/b", "a", "b"], ["a/b", "a", "b"], ("a/b",)),
    ],
)
def test_the_items_of_a_cell(cells, items, first):
    assert read("items,price\n" + "".join(f"{cell},1\n" for cell in cells), items).bids[0].items == first


@pytest.mark.parametrize("cells", ["x/y", "x&y", "x y\nx+z", "x and y\nx y"])
def test_items_that_are_joined_in_another_way_are_not_one_more_item(cells):
    with pytest.raises(InputError, match=r":2: items: .* could be (one|an) item"):
        read("items,price\n" + "".join(f"{cell},1\n" for cell in [*cells.split("\n"), "x", "y"]))


def test_names_in_a_column_each_are_not_taken_for_marks():
    with pytest.raises(InputError, match=r":2: .* marks, or the names"):
        read("item 1,item 2,price\nx,y,1\n")


@pytest.mark.parametrize(
    ("cell", "groups"), [("-", ""), ("N/A", ""), ("FALSE", ""), ("0", "0"), ("g+h", "gh"), ('"g, h"', "gh")]
)
def test_the_groups_of_a_cell(cell, groups):
    assert read(f"bidder,items,price,xor\nA,x,1,{cell}\n").bids[0].groups == tuple(groups)


@pytest.mark.parametrize(
    ("first", "second", "welfare"), [(["g", "h"], "g", 1), (0, 0, 1), ([], [], 2), (float("nan"), float("nan"), 2)]
)
def test_the_groups_of_a_bid_from_python(first, second, welfare):
    bids = [{"bidder": "A", "items": [item], "price": 1, "group": g} for item, g in (("x", first), ("y", second))]
    assert solve_auction(bids).welfare == welfare


@pytest.mark.parametrize("wrong", [{"bids": None}, {"items": {"x": 5}}, {"payment": "VCG"}, {"time_limit": "5s"}])
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises(InputError) as raised:
        solve_auction(**{"bids": []} | wrong)
    assert raised.value.field in wrong


def test_a_column_that_cannot_matter_is_ignored_aloud():
    with pytest.warns(NegotiationWarning, match="'Received'"):
        assert read("Received,items,price\nMonday,x,1\n").items == ("x",)


def test_cats_dummies_link_bids_into_bidders_and_exclude_only_where_shared():
    bids = "0 5 0 4 #\n1 6 1 5 #\n2 9 2 4 5 # % both\n3 1.5e+00 3#\n"
    market = read(f"% goods, bids\r\nGoods 4\nbids 4\ndummy 2\n\n{bids}")
    assert [bid.bidder for bid in market.bids] == ["0", "0", "0", "3"] and market.items == tuple("0123")
    result = solve_auction("bids.dat")
    assert (result.winning_bids, result.payments) == (("0", "1", "3"), {"0": 11, "3": Decimal("1.5")})


@pytest.mark.parametrize(
    ("bid", "code"),
    [
        ({"items": "xy", "price": 1}, "bad-value"),
        ({"items": ["x"], "price": float("nan")}, "bad-price"),
        ({"items": ["x"]}, "bad-price"),
        ({"items": {"x": 3}, "price": 1}, "bad-value"),
        ({"items": [["x", "y"]], "price": 1}, "bad-value"),
        ({"items": ["x"], "price": 1, "bidder": "1"}, "missing-key"),
        ({"items": ["x"], "price": 1, "id": float("nan")}, "missing-key"),
        ({"items": ["x"], "price": 1, "gruop": "g"}, "unknown-key"),
        ({"items": ["x"], "price": 1, "group": 0}, "missing-key"),
        ({"items": ["x"], "price": 1, "id": 1}, "duplicate-id"),
        (("x", 1), "bad-value"),
    ],
)
def test_a_wrong_bid_from_python_is_named_by_its_index(bid, code):
    with pytest.raises(InputError) as raised:
        solve_auction([{"items": ["x"], "price": 0.1}, bid])
    assert (raised.value.code, raised.value.field) == (code, "bids[1]")


@pytest.mark.parametrize(
    "text",
    [
        ",bidder,items,price\n0,A,x,4\n1,B,y,5\n2,Total,x+y,12\n",
        ",Unnamed: 0,bidder,x,y,price\n0,0,A,1,0,4\n1,1,B,0,1,5\n2,2,Total,1,1,12\n",
        "bidder,items,price\nA,x,4\nB,y,5\nTotal,x+y,12\n",
    ],
)
def test_row_numbers_are_no_column_and_a_bidder_may_be_called_total(text):
    bids = [(bid.bidder, bid.items, bid.price) for bid in read(text).bids]
    assert bids == [("A", ("x",), 4), ("B", ("y",), 5), ("Total", ("x", "y"), 12)]


@pytest.mark.parametrize("row", ["Total,,9", "TOTAL:,,9", "Total,,10", "Total,2,9", ",Total,9", "Subtotal,x,1"])
def test_a_row_of_totals_is_no_bid(row):
    with pytest.raises(InputError, match=r":4: this row is a sum"):
        read(f"bidder,items,price\nA,x,4\nB,y,5\n{row}\n")


def test_an_unnamed_column_of_names_is_not_passed_over():
    with pytest.raises(InputError, match="Give each column a heading"):
        read(",items,price\nA,x,4\n")
