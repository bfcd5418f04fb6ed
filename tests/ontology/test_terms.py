import decimal
from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fipa_negotiation import InputError
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.ontology.values import spell

TERMS = {
    "price": {"type": "money", "currency": "usd", "min": -5, "max": "2,000,000"},
    "fee": {"type": "money", "currency": "USD", "min": 0, "max": 1, "step": "0.0005"},
    "count": {"type": "integer", "min": 10, "max": 100, "step": 5},
    "rate": {"type": "number", "min": -1, "max": 100, "step": 0.25},
    "tier": {"type": "choice", "values": ["no", "010"]},
    "rush": {"type": "boolean"},
    "due": {"type": "date", "min": "2030-01-01", "max": "2030-12-31", "step": 7},
    "part": {"type": "text"},
}
ONTOLOGY = build_ontology({"name": "all", "value": "price * count", "terms": TERMS}, Place())


@pytest.mark.parametrize(
    ("term", "written", "spelling"),
    [
        ("price", "0.10", "0.10"),
        ("price", 80.1, "80.10"),
        ("price", "50_000", "50000.00"),
        ("price", "50,000.00", "50000.00"),
        ("price", "1e3", "1000.00"),
        ("price", "-0", "0.00"),
        ("fee", "0.12350", "0.1235"),
        ("fee", Decimal("1E-1"), "0.10"),
        ("count", "010", 10),
        ("count", 15.0, 15),
        ("rate", "100.00", "100"),
        ("rate", 0.5, "0.5"),
        ("tier", "010", "010"),
        ("rush", "Yes", True),
        ("due", "2030/1/8", "2030-01-08"),
        ("due", date(2030, 1, 1), "2030-01-01"),
        ("part", "Żelazo 8×40", "Żelazo 8×40"),  # noqa: RUF001
    ],
)
def test_each_value_has_one_spelling(term, written, spelling):
    value = ONTOLOGY.terms[term].parse(written)
    assert (spell(value), type(spell(value))) == (spelling, type(spelling))
    assert ONTOLOGY.terms[term].decode(spelling) == value


@pytest.mark.parametrize(
    ("term", "written"),
    [
        *[
            ("price", raw)
            for raw in ("1,000", "1.000,50", "$5", "NaN", float("inf"), "0.001", "1e99", True, None, "-6")
        ],
        *[("count", raw) for raw in (12, 15.5, "1:30")],
        *[("due", raw) for raw in ("01/08/2030", "2030-02-30", "2030-01-02")],
        *[("part", raw) for raw in ("", "a\nb", "x" * 201, ["a"])],
        ("tier", "yes"),
        ("rush", "maybe"),
    ],
)
def test_an_ambiguous_or_impossible_value_is_refused_with_a_fix(term, written):
    with pytest.raises(InputError) as raised:
        ONTOLOGY.terms[term].parse(written)
    assert raised.value.fix


@given(st.sampled_from(["price", "fee", "count", "rate", "due"]), st.data())
def test_every_grid_point_survives_the_wire(name, data):
    term = ONTOLOGY.terms[name]
    index = data.draw(st.integers(0, term.size - 1))
    assert term.position(term.decode(spell(term.value_at(index)))) == index
    assert spell(term.value_at(index)) == spell(term.parse(term.value_at(index)))


@pytest.mark.parametrize("name", ["price", "fee", "count", "rate"])
@pytest.mark.parametrize("text", ["0", "-0", "15", "16", "15.000000", "0.25", "0.2500000001", "1e1", "3e6", "NaN"])
def test_a_number_is_read_as_its_text_is(name, text):
    def read(raw):
        try:
            return repr(ONTOLOGY.terms[name].parse(raw))
        except InputError:
            return None

    assert read(Decimal(text)) == read(text)
    assert not text.isdigit() or read(int(text)) == read(text)


def test_money_is_exact_whatever_the_callers_decimal_context():
    with decimal.localcontext(prec=3):
        assert str(ONTOLOGY.value(ONTOLOGY.parse({"price": "1234567.89", "count": 95}))) == "117283949.55"


def test_the_hash_depends_on_meaning_and_not_on_spelling():
    def digest(**price):
        return build_ontology({"name": "x", "terms": {"price": TERMS["price"] | price}}, Place()).digest

    assert digest() == digest(step="0.010", max=2e6, description="Net.") != digest(currency="EUR")
    assert build_ontology(ONTOLOGY.describe(), Place()).digest == ONTOLOGY.digest


def test_three_decimals_are_no_thousands_where_the_grid_has_them():
    terms = {"price": {"type": "money", "currency": "USD", "min": "0.004", "max": "9.004"}}
    assert build_ontology({"name": "odd", "terms": terms}, Place()).decode({"price": "1.004"}) == {
        "price": Decimal("1.004")
    }


@pytest.mark.parametrize("name", ["پیش\u200cپرداخت", "मूल्य", "納期"])  # noqa: RUF001
def test_a_term_may_be_named_in_any_script(name):
    assert list(build_ontology({"name": name, "terms": {name: {"type": "boolean"}}}, Place()).terms) == [name]
