from dataclasses import replace

import pytest

from fipa_negotiation.authority.trust import Revocations, revoke
from fipa_negotiation.conformance.identity import Identity
from fipa_negotiation.directory.bodies import narrate_body
from fipa_negotiation.directory.entry import Service
from fipa_negotiation.directory.search import Page, Query, Sieve
from fipa_negotiation.errors import CheckError
from fipa_negotiation.signing.keys import PrivateKey
from tests.support.entries import DIRECTORY, NOW, OWNER, agent, signed, trust

STATED = Service(
    "bearings",
    ontology="parts/2",
    protocols=("vickrey", "english"),
    role="seller",
    properties={"region": "eu", "iso": "9001"},
)
NORTH = agent()


@pytest.mark.parametrize(
    ("asked", "stated", "open_"),
    [
        ({}, True, True),
        ({"name": "Bearings"}, False, False),
        ({"ontology": "parts"}, True, True),
        ({"ontology": "parts/2"}, True, True),
        ({"ontology": "parts/1"}, False, True),
        ({"protocol": "english"}, True, True),
        ({"protocol": "contract-net"}, False, True),
        ({"role": "buyer"}, False, True),
        ({"properties": {"region": "eu"}}, True, False),
        ({"properties": {"region": "eu", "iso": "14001"}}, False, False),
    ],
)
def test_a_service_fits_what_it_states_and_whatever_it_leaves_open_but_properties(asked, stated, open_):
    query = Query(**{"name": "bearings"} | asked)
    assert (bool(query.matching([STATED])), bool(query.matching([Service("bearings")]))) == (stated, open_)


def test_one_service_has_to_fit_it_all():
    assert not Query(name="seals", properties={"region": "eu"}).matching([STATED, Service("seals")])


def sift(*entries, roots=None):
    sieve = Sieve(Query(name="bearings"), DIRECTORY, roots or trust())
    sieve.take(Page(entries), 100, NOW)
    return sieve.result()


def altered():
    head, _, signature = signed(NORTH, [Service("seals")]).split(".")
    return f"{head}.{signed(NORTH).split('.')[1]}.{signature}"


@pytest.mark.parametrize(
    ("entry", "code"),
    [
        (altered(), "bad-signature"),
        (signed(replace(NORTH, key=PrivateKey.generate())), "bad-signature"),
        (signed(Identity.issue(NORTH.jid, PrivateKey.generate())), "untrusted"),
        (signed(Identity.issue("north@y.example", OWNER)), "untrusted"),
        (signed(NORTH, issued=NOW - 3600), "expired"),
        (signed(agent(exp=int(NOW))), "token-expired"),
        (signed(agent(conversation=f"{NORTH.jid}/{'0' * 32}")), "beyond-authority"),
        (signed(NORTH, directory="other@x.example"), "misaddressed"),
        (signed(NORTH, [Service("seals")]), "not-offered"),
        (signed(NORTH, ()), "not-offered"),
        (NORTH.tokens[0], "wrong-type"),
        ("\ud800\x00", "malformed"),
    ],
    ids=lambda value: value if value.islower() and value.isprintable() else "",
)
def test_a_searcher_believes_nothing_on_the_directorys_word(entry, code):
    found = sift(entry, signed(agent("south")))
    assert [entry.jid for entry in found.entries] == ["south@x.example"]
    assert [f"[{code}]" in cause for cause in found.rejected] == [True]


def test_a_searcher_goes_by_its_own_revocation_lists():
    (roots := trust()).add_revocations(Revocations.parse(revoke(NORTH.chain, OWNER, None, NOW)))
    assert "north@x.example: [token-revoked]" in sift(signed(NORTH), roots=roots).rejected[0]


def test_each_agent_counts_once_and_the_order_is_not_the_directorys():
    found = sift(*map(signed, (agent("b"), agent("a"), agent("z", iss="Rival"), agent("b"))))
    assert ([entry.jid[0] for entry in found.entries], len(found.rejected)) == (["z", "a", "b"], 1)


@pytest.mark.parametrize("page", [Page((), "z@x.example"), Page(("a",), "m@x.example"), Page(("a", "b", "c"))])
def test_a_directory_cannot_keep_a_search_going(page):
    sieve = Sieve(Query(), DIRECTORY, trust())
    sieve.take(Page(("a",), "m@x.example"), 2, NOW)
    with pytest.raises(CheckError, match="does not answer the search"):
        sieve.take(page, 2, NOW)


@pytest.mark.parametrize("body", [{"entry": 1}, {"entry": "a.b.c"}, {"entries": 3}, {"lease": "x"}, {"name": []}])
def test_a_journal_with_a_body_that_was_refused_can_still_be_shown(body):
    assert narrate_body(body) == ""
