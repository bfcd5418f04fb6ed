"""Each case for enquiries and the directory fails, on its own clause, against a directory with its flaw."""

import asyncio

import pytest

from fipa_negotiation.directory.catalogue import Catalogue
from fipa_negotiation.directory.entry import DirectoryEntry
from fipa_negotiation.directory.search import Query
from fipa_negotiation.runtime import answerer
from fipa_negotiation.runtime.answerer import Answerer
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.standing import check_enquirer
from tests.support.flaws import apply, edited, unchecked
from tests.support.kit import chosen, findings

pytestmark = pytest.mark.usefixtures("no_waiting")

AGENTS = {
    "careless": {
        "ENQ-2.* ENQ-3.*": edited(Answerer.take, "if card :=", "if card := None and"),
        "ENQ-4.*": unchecked(answerer._read, "expired"),
        "ENQ-5.*": unchecked(check_enquirer, "token-replaced"),
        "ENQ-6.*": unchecked(Answerer._handler, "unknown-ontology"),
        "ENQ-13.*": edited(
            Node.receive, "self.asker.take(message, now)", "self.answerer.take(message, now, accepting=1)"
        ),
        "DIR-3.*": unchecked(Catalogue.register),
        "DIR-4.* DIR-6.*": unchecked(Catalogue._check_change, "not-owner", "stale-entry"),
        "DIR-5.*": unchecked(DirectoryEntry._check, "misaddressed"),
        "DIR-7.*": edited(Catalogue._lease, "min(entry.expires, ", "min("),
        "DIR-8.*": edited(Catalogue._is_listed, "self._presented(entry.jid)", "None"),
        "DIR-12.*": edited(Query._fits, "self.properties.items() <= service.properties.items()", "True"),
        "DIR-13.*": edited(Catalogue.search, ", entries[-1].jid", ""),
    },
    "stubborn": {
        "DIR-1.*": edited(Catalogue.modify, "self._lease(entry, capacity, now)", "1.0"),
        "DIR-2.*": edited(Catalogue.deregister, "self._put(Held(entry, now))", "pass"),
    },
    "vague": {"ENQ-1.*": edited(Answerer._sign, "request.id", "None")},
}


@pytest.mark.parametrize("agent", AGENTS)
def test_a_flaw_fails_its_case(agent, monkeypatch):
    apply([flaw for flaws in AGENTS[agent].values() for flaw in flaws], monkeypatch)
    found = asyncio.run(findings(*" ".join(AGENTS[agent]).split()))
    assert {f.case.id: (f.verdict, f.broken, f.detail) for f in found if f.broken != f.case.clause} == {}


def test_every_case_has_a_flaw():
    patterns = [pattern for flaws in AGENTS.values() for patterns in flaws for pattern in patterns.split()]
    assert chosen(*patterns) == chosen("ENQ-*", "DIR-*")


def test_a_target_that_is_no_directory_is_not_tested_as_one():
    assert {f.verdict for f in asyncio.run(findings("ENQ-*", "DIR-*", directory=False))} == {"skip"}
