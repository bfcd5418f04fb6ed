"""The cases on terms fail an agent that is lenient, or too strict, in just the way that each is about."""

import re
import unicodedata

import pytest

from fipa_negotiation import wire
from fipa_negotiation.authority.limits import Bound
from fipa_negotiation.conformance.scripts import scripts
from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.terms import Term
from tests.support.kit import findings

pytestmark = pytest.mark.usefixtures("no_waiting")

DECODE, DECODE_ALL = Term.decode, Ontology.decode


def reading(kind, read):
    return Term, "decode", lambda term, spelling: (read if term.type == kind else DECODE)(term, spelling)


def without_ends(term, spelling):
    if (value := DECODE(term, spelling)) in (term.min, term.max):
        raise InputError("bad-value", "it is at an end")
    return value


def in_utf_16_order(term, spelling):
    if spelling != sorted(spelling, key=lambda name: name.encode("utf-16-be")):
        raise InputError("bad-value", "it is out of order")
    return DECODE(term, spelling)


def without_unknown(ontology, data):
    return DECODE_ALL(ontology, {name: value for name, value in data.items() if name in ontology.terms})


LAX = {
    "TRM-1.*": (wire, "_INSTANT", re.compile(r"[-\dT:.]+Z")),
    **{f"TRM-2.{kind}.*": reading(kind, Term.parse) for kind in ("money", "number", "integer", "date", "boolean")},
    "TRM-2.choice.*": reading("choice", lambda term, spelling: DECODE(term, str(spelling).lower())),
    "TRM-2.text": reading("text", lambda term, spelling: spelling),
    "TRM-2.set-order": reading("set", lambda term, spelling: term.parse(set(spelling))),
    "TRM-2.set-shape": reading("set", Term.parse),
    "TRM-2.set-name": reading("set", lambda term, spelling: tuple(spelling)),
    "TRM-3.out-of-range.*": reading("money", Term.read),
    "TRM-3.between-steps.*": reading("number", Term.read),
    "TRM-3.unknown-choice.*": reading("choice", lambda term, spelling: term.default),
    "TRM-4.*": (Ontology, "decode", without_unknown),
    "TRM-5.m??": reading("date", without_ends),
    "TRM-5.set": reading("set", in_utf_16_order),
    "TRM-5.unicode.*": reading("text", lambda term, spelling: unicodedata.normalize("NFC", spelling)),
}


@pytest.mark.parametrize("pattern", LAX)
async def test_a_lax_agent_fails_on_the_clause_that_it_breaks(pattern, monkeypatch):
    monkeypatch.setattr(*LAX[pattern])
    for finding in await findings(pattern):
        assert (finding.verdict, finding.broken) == ("fail", pattern[:5]), finding


@pytest.mark.parametrize(("members", "broken"), [(None, "MOV-14"), (frozenset(), "MOV-2")])
async def test_an_agent_that_misreads_a_bound_on_a_set_fails(members, broken, monkeypatch):
    honest = Bound.on
    monkeypatch.setattr(Bound, "on", lambda b, term: Range(members=members) if term.type == "set" else honest(b, term))
    (finding,) = await findings("MOV-14.set-bound")
    assert (finding.verdict, finding.broken) == ("fail", broken), finding


@pytest.mark.parametrize("protocol", scripts())
async def test_the_cases_tell_a_strict_agent_from_a_lax_one_in_any_protocol(protocol, monkeypatch):
    assert {(found.verdict, *found.notes) for found in await findings("TRM-*", protocols=[protocol])} == {("pass",)}
    monkeypatch.setattr(Term, "decode", Term.parse)
    lax = await findings("TRM-2.money.*", "TRM-2.integer.*", protocols=[protocol])
    assert {(found.verdict, found.broken) for found in lax} == {("fail", "TRM-2")}
