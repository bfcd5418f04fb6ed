"""A set's one spelling, and what bounds and mappings make of it."""

from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from fipa_negotiation import CheckError, InputError
from fipa_negotiation.authority.issue import delegate
from fipa_negotiation.authority.limits import Bound, Limits, spell_bounds
from fipa_negotiation.authority.widen import widen
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.mapping import load_mapping
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.ontology.values import spell, word
from fipa_negotiation.scenario.profile import find_ontology
from tests.support.authority import AGENT, NOW, PRINCIPAL, child_grant, mandate
from tests.support.scenarios import PRICE


def ontology(**terms):
    return build_ontology({"name": "parts", "terms": {"price": PRICE} | terms}, Place())


LOTS = ontology(lots={"type": "set", "default": []})
TERM = LOTS.terms["lots"]
SUBSETS = [(), ("a",), ("b",), ("c",), ("a", "b"), ("a", "c"), ("b", "c"), ("a", "b", "c")]


def allowed(limits, request=None):
    return ["".join(names) for names in SUBSETS if not limits.exceeded({"lots": names}, request or {})]


@pytest.mark.parametrize("written", [["b", "a", 7], ("7", " a", "b"), {"a", "b", "7"}, "b,7, a", " [a, b,\xa07] "])
def test_it_is_read_however_people_write_it(written):
    assert TERM.parse(written) == ("7", "a", "b")


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("a,b,a", "'a' is in the set twice"),
        ("a,,b", "cannot be a name"),
        ("[a,b", "cannot be a name"),
        ('["a","b"]', "a list inside a text"),
        (["a,b"], "cannot be a name"),
        (["x" * 65], "cannot be a name"),
        ([["a"]], "is not a name"),
        ({"a": 2}, "is not a name"),
        ([None], "is not a name"),
        (True, "is not a name"),
        (list(range(1001)), "1001 names is too large"),
    ],
)
def test_what_could_be_misread_is_refused(written, cause):
    with pytest.raises(InputError, match=cause):
        TERM.parse(written)


@given(st.sets(st.text("aB9\u00e9\uff21\U0001f529-", min_size=1, max_size=3), max_size=6))
def test_it_is_spelt_in_the_order_of_utf_8_and_reads_back_from_the_wire_and_from_a_cell(names):
    value = TERM.parse(names)
    assert spell(value) == sorted(names, key=str.encode)
    assert TERM.decode(spell(value)) == TERM.parse(word(value)) == value


def test_the_bundle_is_the_only_set_term():
    assert LOTS.bundle is TERM and TERM.describe() == {"type": "set", "default": []}
    assert ontology().bundle is ontology(a={"type": "set"}, b={"type": "set"}).bundle is None
    with pytest.raises(InputError, match="a set term has no 'values'"):
        ontology(lots={"type": "set", "values": ["a"]})


def test_a_bound_lists_members_and_each_link_of_a_chain_narrows_them():
    parent = mandate(public={"lots": Bound(values=("b", "a"))})
    assert allowed(parent.limits(LOTS)) == ["", "a", "b", "ab"]
    for values, left in [(("b",), ["", "b"]), ((), [""]), (None, ["", "a", "b", "ab"])]:
        child = delegate(parent, AGENT, child_grant(sealed={"lots": Bound(values=values)}))
        assert allowed(child.limits(LOTS)) == left
    with pytest.raises(CheckError, match="widened-token"):
        delegate(parent, AGENT, child_grant(public={"lots": Bound(values=("a", "c"))}))


@pytest.mark.parametrize("bound", [Bound(max="b"), Bound(values=("a,b",)), Bound(values=(True,))])
def test_a_bound_that_lists_no_names_does_not_fit(bound):
    with pytest.raises(CheckError, match="bad-token"):
        bound.on(TERM)


def test_a_request_covers_its_subsets_but_lifts_no_bound():
    limits, request = Limits(LOTS, frozenset({"price"}), {}), {"lots": ("a", "c")}
    assert (allowed(limits), allowed(limits, request)) == ([""], ["", "a", "c", "ac"])
    assert allowed(replace(limits, bounds={"lots": Range(members=frozenset("ab"))}), request) == ["", "a"]


@pytest.mark.parametrize(
    ("limits", "left"),
    [({"terms": ("price",)}, ["", "c"]), ({"public": {"lots": Bound(values=("a",))}}, ["", "a", "c", "ac"])],
)
def test_a_reviewer_admits_the_names_that_were_reviewed_and_no_others(limits, left):
    conversation = f"buyer@acme.example/{'0' * 32}"
    wider = widen(mandate(**limits), PRINCIPAL, conversation, LOTS, [{"lots": ("c",)}], None, NOW)
    assert allowed(wider.limits(LOTS)) == left


def translation(own, entry):
    own, agreed = ({"name": "parts", "terms": {"price": PRICE} | terms} for terms in (own, {"lots": {"type": "set"}}))
    mapping = {"name": "m", "own": own | {"name": "own"}, "agreed": agreed, "terms": ["price", entry]}
    Path("mapping.yaml").write_text(yaml.safe_dump(mapping))
    return load_mapping(Path("mapping.yaml"), find_ontology).on(date(2030, 1, 1))


def test_a_mapping_passes_a_set_and_its_bound_unchanged():
    mapped, bound = translation({"lose": {"type": "set"}}, {"own": "lose", "agreed": "lots"}), frozenset("a")
    assert mapped.inward(mapped.outward({"lose": "b,a"})) == {"lose": ("a", "b")}
    assert mapped.inward_ranges({"lots": Range(members=bound)})["lose"] == Range(members=bound)
    with pytest.raises(InputError, match="type-mismatch"):
        translation({"lose": {"type": "text"}}, {"own": "lose", "agreed": "lots"})


def test_a_mapping_fixes_an_agreed_set_only_as_empty():
    mapped = translation({}, {"agreed": "lots", "fixed": []})
    assert allowed(Limits.of(LOTS, None, [spell_bounds(mapped.allowed)])) == [""]
    with pytest.raises(InputError, match=r"the set \[a, b\] may be split"):
        translation({}, {"agreed": "lots", "fixed": ["b", "a"]})
