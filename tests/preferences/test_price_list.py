from decimal import Decimal
from pathlib import Path

import pytest

from fipa_negotiation import InputError, Offer, run_scenario
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.preferences.spec import PreferencesSpec, build_preferences
from fipa_negotiation.scenario.plugins import load_strategy
from fipa_negotiation.scenario.spec import PluginSpec
from tests.support.calls import PROCUREMENT, call_for
from tests.support.pages import example
from tests.support.scenarios import call

FILES = {"prices.yaml": example("plugins.md", "yaml", "breaks"), "prices.csv": example("plugins.md", "csv")}


def load(name, text=None, ontology=PROCUREMENT):
    Path(name).write_text(FILES[name] if text is None else text, encoding="utf-8")
    plugin, methods = load_strategy(PluginSpec(use="price-list", params={"file": name}), Place(), ontology)
    assert plugin.built_in and methods == ["bid"]
    Path(name).unlink()
    return plugin.make()


def bid(strategy, request, **keys):
    choice = strategy.bid(call_for({"item": "PUMP-220"} | request, **keys))
    if not isinstance(choice, Offer):
        return choice.rationale
    terms = spell_terms(choice.terms)
    return terms["quantity"], terms["price"], terms.get("delivery_window")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("asked", "keys", "expected"),
    [
        ({"quantity": 10}, {}, (10, "104.00", 21)),
        ({"quantity": 499}, {}, (499, "104.00", 21)),
        ({"quantity": 500}, {}, (500, "92.50", 30)),
        ({"quantity": 900}, {}, (800, "92.50", 30)),
        ({"quantity": 900, "delivery_window": 21}, {}, (800, "104.00", 21)),
        ({"quantity": 5000, "item": "SEAL-8"}, {}, (5000, "1.10", None)),
        ({"quantity": 900}, {"divisible": False}, "the quantity is over its capacity"),
        ({"quantity": 9}, {}, "the quantity is under its lowest break"),
        ({"quantity": 10, "item": "PUMP-221"}, {}, "its price list has no row for this request"),
        ({"quantity": 10, "delivery_window": 5}, {}, "its price list has no row for this request"),
        ({}, {}, "neither the request nor its price list gives quantity"),
        ({"quantity": 500}, {"bounds": {"price": Range(min=Decimal(95))}}, "the price would be outside its bounds"),
        ({"quantity": 20}, {"protocol": "vickrey", "divisible": False}, "the quantity is under its lowest break"),
    ],
)
def test_the_manuals_price_lists(name, asked, keys, expected):
    assert bid(load(name), asked, **keys) == expected


def test_a_share_is_priced_at_its_own_break():
    assert bid(load("prices.csv", FILES["prices.csv"].replace("800", "300")), {"quantity": 600}) == (300, "104.00", 21)
    assert "capacity" in bid(load("prices.csv", FILES["prices.csv"].replace("800", "0")), {"quantity": 600})


def test_a_request_must_name_the_item():
    assert not isinstance(load("prices.csv", ontology=None).bid(call_for({"quantity": 500})), Offer)


def test_it_keeps_to_its_reservation_value():
    spec = PreferencesSpec.parse({"reservation": 0.5, "terms": {"price": {"best": 110, "worst": 90}}}, Place())
    keys = {"preferences": build_preferences(spec, PROCUREMENT, Place())}
    assert bid(load("prices.yaml"), {"quantity": 10}, **keys) == (10, "104.00", 21)
    assert "reservation" in bid(load("prices.yaml"), {"quantity": 500}, **keys)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffItem;Min Quantity;Price;Notes\r\nPUMP-220;1 000;92,50 €;a, b\r\n;;;\r\n",
        'Prices for 2030,,,\n\nitem,min-quantity,price,\n"PUMP-220", 1000 ,€92.50,\n',
        "sep=;\nitem;min_quantity;price;currency\nPUMP-220;1.000,00;92.5;eur",
        "item\tmin_quantity\tprice\nPUMP-220\t1,000.00\t92.50\n",
    ],
)
def test_csv_as_spreadsheets_save_it(text):
    prices = load("prices.csv", text)
    assert bid(prices, {"quantity": 1000}) == (1000, "92.50", None) and "lowest" in bid(prices, {"quantity": 999})


@pytest.mark.parametrize(
    ("name", "old", "new", "line", "says"),
    [
        ("prices.yaml", "92.50", "92.505", 9, "thousands"),
        ("prices.yaml", "92.50", "92,50", 9, "without commas"),
        ("prices.yaml", "capacity", "capcity", 6, "Did you mean 'capacity'?"),
        ("prices.yaml", "min_quantity: 10", "quantity: 10", 8, "min_quantity"),
        ("prices.yaml", ", price: 104.00", "", 8, "no price"),
        ("prices.yaml", "{item: SEAL-8, price: 1.10}", "{}", 10, "empty"),
        ("prices.yaml", "{item: SEAL-8, price: 1.10}", "SEAL-8", 10, "mapping"),
        ("prices.yaml", "EUR", "USD", 2, "currency"),
        ("prices.yaml", "format: 1", "format: 2", 1, "format"),
        ("prices.csv", "capacity", "capcity", 1, "Did you mean 'capacity'?"),
        ("prices.csv", "capacity", "Price", 1, "two columns"),
        ("prices.csv", "PUMP-220,500", ",500", 3, "no item"),
        ("prices.csv", "500,92.50,30", "10,92.50,21", 3, "earlier row"),
        ("prices.csv", "500", '"1,000"', 3, "could group thousands"),
        ("prices.csv", "92.50", "92,50", 3, "line up"),
        ("prices.csv", "92.50", "$92.50", 3, "unambiguous"),
        ("prices.csv", "92.50", '"92.50', 3, "quotes"),
        ("prices.csv", "104.00", "1040.00", 2, "outside the range"),
        ("prices.csv", "SEAL-8", "Total", 4, "a sum"),
        ("prices.csv", "800", "-1", 2, "below zero"),
        ("prices.csv", "1.10,,", "1.1", 4, "line up"),
    ],
)
def test_a_mistake_is_found_at_load_with_its_line(name, old, new, line, says):
    with pytest.raises(InputError) as raised:
        load(name, FILES[name].replace(old, new))
    assert (raised.value.file, raised.value.line) == (name, line) and says in str(raised.value)


@pytest.mark.parametrize(
    ("protocol", "bought"), [("contract-net", {"ann": 800, "bob": 100}), ("vickrey", {"bob": 900})]
)
def test_sellers_bid_from_their_lists_in_a_run(protocol, bought):
    Path("ann.yaml").write_text(FILES["prices.yaml"])
    Path("bob.csv").write_text("item,price\nPUMP-220,99\n")
    Path("cat.csv").write_text("item,price\nSEAL-8,1\n")
    files = map(Path, ("ann.yaml", "bob.csv", "cat.csv"))
    sellers = {file.stem: {"strategy": {"use": "price-list", "params": {"file": file}}} for file in files}
    request = {"item": "PUMP-220", "quantity": 900}
    result = run_scenario(
        call(protocol, sellers, {"reserve": 120}, ontology="procurement", request=request), bus="memory"
    )
    assert {deal.parties[1]: deal.terms["quantity"] for deal in result.deals} == bought and not result.incidents


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("prices.yaml", 'Currency: eur\nITEMS:\n- {Item: PUMP-220, Breaks: [{Min Quantity: 1 000, PRICE: "92,50"}]}'),
        ("prices.csv", ",Item,Min quantity,Price\n0,PUMP-220,1_000,92.5\n"),
    ],
)
def test_a_price_list_in_another_spelling(name, text):
    prices = load(name, text)
    assert bid(prices, {"quantity": 1000}) == (1000, "92.50", None) and "lowest break" in bid(prices, {"quantity": 999})


def test_an_empty_column_of_items_does_not_price_every_item():
    with pytest.raises(InputError, match="no row has a value for item"):
        load("prices.csv", "item,price\n,5\n")
