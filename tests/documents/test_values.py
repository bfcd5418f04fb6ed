from datetime import date
from decimal import Decimal
from fractions import Fraction

import pytest

from fipa_negotiation import InputError
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.written import Written
from fipa_negotiation.ontology.mapping_spec import read_factor
from fipa_negotiation.ontology.spec import build_ontology, load_ontology
from fipa_negotiation.scenario.spec import DeadlineSpec

TERMS = {
    "price": {"type": "money", "currency": "EUR", "min": -1_000_000, "max": 90_000_000},
    "count": {"type": "integer", "min": 0, "max": 90_000_000},
    "due": {"type": "date", "min": "2027-01-01", "max": "2027-12-31"},
}
ONTOLOGY = build_ontology({"name": "all", "terms": TERMS}, Place())
FOR_FILES_ONLY = [
    *[("price", text, Decimal(50_000)) for text in ("50.000,00", "50 000", "50\u202f000,00", "50'000.00")],
    ("price", "1,25,000.50", Decimal("125000.50")),
    ("price", "92,5", Decimal("92.50")),
    ("price", "\u22127", Decimal(-7)),
    ("count", "1.250.000", 1_250_000),
    *[
        ("due", text, date(2027, 3, 1))
        for text in (
            *("1 March 2027", "March 1, 2027", "1st of MARCH 2027", "01-Mar-2027", "Mar. 1st, 2027", "20270301"),
            *("Monday, 1 March 2027", "2027-03-01 00:00:00", "2027-03-01T00:00:00Z", "2027年3月1日"),
        )
    ],
    *[("due", text, date(2027, 3, 25)) for text in ("25/03/2027", "3/25/2027", "25.3.2027", "25-03-2027")],
    ("due", "3/25/2027 12:00:00 AM", date(2027, 3, 25)),
    ("due", "03/03/2027", date(2027, 3, 3)),
    ("due", "1 Sept 2027", date(2027, 9, 1)),
]


@pytest.mark.parametrize(("term", "text", "value"), FOR_FILES_ONLY)
def test_a_file_may_spell_a_value_as_the_wire_and_the_apis_may_not(term, text, value):
    assert ONTOLOGY.terms[term].parse(Written(text)) == value
    for read in ONTOLOGY.parse, ONTOLOGY.decode:
        with pytest.raises(InputError):
            read({term: text})


@pytest.mark.parametrize(
    ("term", "text", "says"),
    [
        ("price", "1,234", "comma could group thousands or mark decimals. Write 1234 for"),
        ("price", "1.234", "point could group thousands or mark decimals. Write 1234 for"),
        ("count", "50,000", "Write 50000 for thousands, or 50 for decimals"),
        ("price", "1,23,4", "not an unambiguous number"),
        ("count", "1:30", "not an unambiguous number"),
        ("due", "01/02/2027", "could be 1 February or 2 January. Write 2027-02-01 or 2027-01-02."),
        ("due", "1 Mar 27", "a year of four digits"),
        ("due", "3/25/2027 12:00 PM", "no time of day"),
        ("due", "Tuesday, 1 March 2027", "2027-03-01 is a Monday"),
        *[("due", text, "not a date") for text in ("25/03/27", "March 2027", "31 April 2027", "2027-03-01 09:30")],
    ],
)
def test_a_doubtful_value_is_refused_with_its_cause(term, text, says):
    with pytest.raises(InputError) as raised:
        ONTOLOGY.terms[term].parse(Written(text))
    assert says in str(raised.value)


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        *[("rounds", text, 1000) for text in ("1_000", "1e3", "1 000", "1,000.00", "01000")],
        *[("seconds", text, 5400) for text in ("5,400.0", "90 minutes", "90 Min")],
        *[("seconds", text, 5400) for text in ("1.5 Hours", "5.4e3", "5400 secs")],
        ("seconds", "2 days", 172_800),
        *[("rounds", text, "could group thousands") for text in ("1.000", "1,000")],
        ("seconds", "1:30", "could be hours and minutes, or minutes and seconds"),
        ("seconds", "2 months", "not a length of time"),
    ],
)
def test_counts_and_lengths_of_time(key, text, value):
    if isinstance(value, str):
        with pytest.raises(InputError, match=value):
            DeadlineSpec.parse({key: Written(text)}, Place())
    else:
        assert getattr(DeadlineSpec.parse({key: Written(text)}, Place()), key) == value


def test_only_a_file_may_respell_a_key():
    assert DeadlineSpec.parse({Written("ROUNDS"): 3}, Place()).rounds == 3
    with pytest.raises(InputError, match="Did you mean 'rounds'"):
        DeadlineSpec.parse({"ROUNDS": 3}, Place())


def test_a_ratio_may_group_its_digits():
    assert read_factor(Written("1/1_000"), Place()) == Fraction(1, 1000)


def test_an_ontology_is_parsed_once_until_its_file_changes(tmp_path):
    (file := tmp_path / "parts.yaml").write_text("name: a\nterms: {part: {type: text}}")
    assert load_ontology(file) is load_ontology(file)
    file.write_text("name: b\nterms: {part: {type: text}}")
    assert load_ontology(file).name == "b"


def test_a_choice_called_null_is_told_to_use_quotes(tmp_path):
    (file := tmp_path / "parts.yaml").write_text("name: a\nterms: {cover: {type: choice, values: [null, full]}}")
    with pytest.raises(InputError, match='"null" in quotes'):
        load_ontology(file)
