"""What a translation promises, on generated mappings that hold every kind of entry."""

import json
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fipa_negotiation import InputError
from fipa_negotiation.ontology.mapping import load_mapping, read_mapping
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.ontology.values import spell_terms
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.utility import Preferences

DAY = date(2030, 3, 1)
DAYS = st.integers(-12, 12).map(lambda days: DAY + timedelta(days))
quick = settings(max_examples=40)


def grid(kind, step, first, last, **more):
    step = Decimal(step)
    return {"type": kind, "min": f"{step * first:.6f}", "max": f"{step * last:.6f}", "step": f"{step:.6f}", **more}


def make(span=lambda: (1, 8), most_days=9, swapped=False):
    """`span` gives the first and last step of each ordered term."""
    own = {
        "cost": grid("money", 1, *span(), currency="EUR"),
        "quantity": grid("number", "0.001", *span(), unit="t"),
        "months": grid("integer", 3, *span()),
        "due": {"type": "date", "min": "2030-03-03", "max": "2030-03-20"},
        "rush": {"type": "boolean"},
        "tier": {"type": "choice", "values": ["a", "b", "c"]},
        "part": {"type": "text", "default": "M8"},
        "site": {"type": "choice", "values": ["north", "south"]},
    }
    agreed = {
        "law": {"type": "choice", "values": ["de", "fr"]},
        "item": {"type": "text"},
        "level": {"type": "choice", "values": ["x", "y", "z"]},
        "speed": {"type": "choice", "values": ["slow", "fast"]},
        "days": {"type": "integer", "min": 0, "max": most_days},
        "years": grid("number", "0.25", *span()),
        "quantity": grid("integer", 1, *span(), unit="kg"),
        "price": grid("money", "0.001", *span(), currency="EUR"),
    }
    if swapped:
        own["due"], agreed["days"] = agreed["days"], own["due"]
    data = {
        "name": "m",
        "own": {"name": "ours", "value": "cost * quantity", "terms": own},
        "agreed": {"name": "theirs", "value": "quantity * price", "terms": agreed},
        "terms": [
            {"own": "cost", "agreed": "price", "agreed_is_own_times": "0.001"},
            {"own": "quantity", "agreed": "quantity", "agreed_is_own_times": 1000},
            {"own": "months", "agreed": "years", "agreed_is_own_times": "1/12"},
            {"own": "due", "agreed": "days", "days_from": "opening"},
            {"own": "rush", "agreed": "speed", "values": {"true": "fast", "false": "slow"}},
            {"own": "tier", "agreed": "level", "values": {"b": "z", "c": "x"}}
            | {"exclude_own": ["a"], "exclude_agreed": ["y"]},
            {"own": "part", "agreed": "item"},
            {"own": "site", "fixed": "south"},
            {"agreed": "law", "fixed": "fr"},
        ],
    }
    Path("mapping.json").write_text(json.dumps(data))
    return load_mapping(Path("mapping.json"), build_ontology)


@st.composite
def mappings(draw):
    spans = st.tuples(st.integers(-3, 4), st.integers(4, 9))
    return make(lambda: draw(spans), swapped=draw(st.booleans()))


TRANSLATIONS = st.builds(lambda mapping, day: mapping.on(day), mappings(), DAYS)


def every(term):
    return [term.value_at(index) for index in range(term.size)] if term.ordered else list(term.values or ["M8", "M9"])


def outward_or_none(terms, name, value):
    try:
        return terms.outward({name: value})
    except InputError as error:
        assert error.cause and error.fix
        return None


@st.composite
def bounds(draw, term):
    values = st.sampled_from(every(term))
    if not term.ordered:
        return Range(values=tuple(draw(st.lists(values, max_size=3))))
    step = {"date": timedelta(1), "integer": 1}.get(term.type) or term.step / 4
    near = st.builds(lambda value, nudge: value + nudge * step, values, st.integers(-5, 5))
    return Range(draw(st.none() | near), draw(st.none() | near), draw(st.none() | st.lists(near | values).map(tuple)))


@quick
@given(TRANSLATIONS)
def test_allowed_holds_exactly_the_values_that_come_back_unchanged(terms):
    for name, term in terms.agreed.terms.items():
        if (ours := terms.inward_name(name)) is None:
            continue
        assert terms.outward_name(ours) == name
        for value in every(term):
            back = outward_or_none(terms, ours, terms.inward({name: value})[ours])
            assert (back == {name: value}) == (value in terms.allowed[name])


@quick
@given(TRANSLATIONS)
def test_an_own_value_is_refused_or_comes_back_in_its_canonical_spelling(terms):
    for name, term in terms.own.terms.items():
        for value in every(term):
            if agreed := outward_or_none(terms, name, value):
                assert repr(terms.agreed.decode(spell_terms(agreed))) == repr(agreed)
                assert all(agreed[theirs] in terms.allowed[theirs] for theirs in agreed)
                assert repr(terms.inward(agreed)[name]) == repr(value)


@quick
@given(TRANSLATIONS, st.data())
def test_any_agreed_offer_comes_in_whole_unclipped_and_worth_the_same(terms, data):
    offer = {name: data.draw(st.sampled_from(every(term))) for name, term in terms.agreed.terms.items()}
    own = terms.inward(offer)
    assert list(own) == list(terms.own.terms)
    assert terms.own.value(own) == terms.agreed.value(offer)
    assert Fraction(own["months"], 12) == offer["years"]
    assert own["tier"] in terms.own.terms["tier"].values


@quick
@given(TRANSLATIONS, st.data())
def test_a_bound_comes_in_as_exactly_the_values_that_go_out_within_it(terms, data):
    for name, term in terms.agreed.terms.items():
        if ours := terms.inward_name(name):
            bound = data.draw(bounds(term))
            inside = terms.inward_ranges({name: bound})[ours]
            for value in every(terms.own.terms[ours]):
                agreed = outward_or_none(terms, ours, value)
                assert (value in inside) == (agreed is not None and agreed[name] in bound)


@quick
@given(mappings(), st.data())
def test_any_offer_from_the_space_goes_out_within_the_bounds(mapping, data):
    terms = mapping.on(DAY)
    names = data.draw(st.lists(st.sampled_from(list(terms.agreed.terms)), max_size=2))
    ranges = {name: data.draw(bounds(terms.agreed.terms[name])) for name in names}
    space = Space(terms.own, Preferences(), terms.inward_ranges(ranges))
    if not space.empty:
        near = {name: data.draw(st.sampled_from(every(term))) for name, term in terms.own.terms.items()}
        agreed = terms.outward(offer := space.offer(0, near))
        assert list(agreed) == list(terms.agreed.terms)
        assert all(agreed[name] in bound for name, bound in [*ranges.items(), *terms.allowed.items()])
        assert terms.inward(agreed) == offer


@quick
@given(mappings(), DAYS)
def test_a_described_mapping_is_rebuilt_the_same(mapping, day):
    rebuilt = read_mapping(json.loads(json.dumps(mapping.describe())), mapping.own, mapping.agreed)
    assert (rebuilt.digest, rebuilt.partners) == (mapping.digest, ())
    assert rebuilt.on(day).allowed == mapping.on(day).allowed
    assert set(map(repr, rebuilt.pairs)) == set(map(repr, mapping.pairs))


def test_partial_terms_gain_no_fixed_values_and_are_read_only():
    terms = make().on(DAY)
    assert terms.inward({"law": "de", "days": 4}) == {"due": date(2030, 3, 5)}
    assert terms.outward({"site": "south", "rush": True}) == {"speed": "fast"}
    assert (terms.inward_name("law"), terms.outward_name("site"), terms.inward_name("due")) == (None, None, None)
    with pytest.raises(TypeError):
        terms.inward({"days": 4})["due"] = DAY


@pytest.mark.parametrize(
    ("own", "says"),
    [
        ({"price": 1}, "unknown-term"),
        ({"site": "north"}, "untranslatable.*Use south"),
        ({"tier": "a"}, "untranslatable.*Use one of: b, c"),
        ({"due": "2030-03-11"}, "untranslatable.*from 2030-03-03 to 2030-03-10"),
        ({"months": 4}, "between two steps"),
    ],
)
def test_what_has_no_exact_agreed_value_does_not_go_out(own, says):
    with pytest.raises(InputError, match=says):
        make().on(DAY).outward(own)


def test_a_bound_that_rules_out_a_fixed_value_leaves_no_offer():
    terms = make().on(DAY)
    assert terms.allowed["law"] == Range(values=("fr",))
    for law, empty in (("fr", False), ("de", True)):
        assert Space(terms.own, Preferences(), terms.inward_ranges({"law": Range(values=(law,))})).empty == empty


def test_a_bound_on_an_unknown_term_is_not_passed_over():
    with pytest.raises(InputError, match="unknown-term"):
        make().on(DAY).inward_ranges({"cost": Range(max=1)})


def test_nothing_can_be_agreed_once_our_dates_have_passed():
    terms = make().on(date(2031, 1, 1))
    assert terms.allowed["days"] == Range(values=())
    assert Space(terms.own, Preferences(), terms.inward_ranges({})).empty
    with pytest.raises(InputError, match="opened on 2031-01-01"):
        terms.outward({"due": "2030-03-05"})


def test_more_days_than_the_calendar_holds_still_come_in():
    terms = make(most_days=10**14).on(DAY)
    assert terms.inward({"days": 10**14}) == {"due": date.max}
    assert terms.allowed["days"] == Range(2, 19)
