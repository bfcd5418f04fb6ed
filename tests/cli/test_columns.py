from pathlib import Path

from fipa_negotiation.cli.columns import aligned
from tests.support.cli import cli


def test_a_printed_table_lines_up_whatever_the_script():
    assert aligned([["名前", "1"], ["abc", "10"]], right=[1]) == ["名前   1", "abc   10"]


def test_a_row_may_be_short_and_a_very_long_cell_moves_only_its_own():
    assert aligned([["a", "1"], ["abcdef", "2"], ["b"]], widest=3) == ["a    1", "abcdef  2", "b"]


def test_the_winners_of_an_auction_line_up_under_wide_names():
    Path("bids.csv").write_text("id,bidder,items,price\na1,山田商事,x,4\nb1,Bo,y,5\n", "utf-8")
    assert cli("auction solve bids.csv").stdout.splitlines()[:3] == [
        "Bid  Bidder    Price  Items",
        "a1   山田商事      4  x",
        "b1   Bo            5  y",
    ]
