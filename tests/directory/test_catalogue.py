from dataclasses import replace

import pytest

from fipa_negotiation.authority.trust import Revocations, revoke
from fipa_negotiation.directory.catalogue import MAX_AGE, Capacity, Catalogue
from fipa_negotiation.directory.entry import DirectoryEntry, Service
from fipa_negotiation.directory.search import Query
from fipa_negotiation.errors import CheckError
from fipa_negotiation.runtime.directory_client import MAX_RESULTS
from tests.support.entries import BEARINGS, DIRECTORY, NOW, OWNER, agent, signed, trust

SEALS = (Service("seals"),)


class Pages:
    def __init__(self):
        self.now, self.trust, self.capacity, self.saved, self.hellos = NOW, trust(), Capacity(), {}, {}
        self.catalogue = Catalogue(DIRECTORY, self.trust, (), self.hellos.get, self.saved.__setitem__)

    def do(self, action, who, services=BEARINGS, sender=None, **given):
        """The answer, or the code of the refusal. Each is a second after the one before."""
        self.now += 1
        jws = signed(who, () if action == "deregister" else services, **{"issued": self.now} | given)
        try:
            change = getattr(self.catalogue, action)
            return change(DirectoryEntry._read(jws), (sender or who).chain, self.capacity, self.now)
        except CheckError as error:
            return error.code

    def listed(self):
        entries = map(DirectoryEntry._read, self.catalogue.search(Query(), self.now).entries)
        return [(entry.jid.partition("@")[0], entry.services[0].name) for entry in entries]


@pytest.fixture
def pages():
    return Pages()


def test_an_entry_is_registered_modified_and_taken_out(pages):
    north = agent()
    assert pages.do("modify", north) == "not-registered"
    assert (pages.do("register", north), pages.listed()) == (3600, [("north", "bearings")])
    assert pages.do("register", north, SEALS) == "already-registered"
    assert (pages.do("modify", north, SEALS, lease=60), pages.listed()) == (60, [("north", "seals")])
    assert (pages.do("deregister", north), pages.do("deregister", north), pages.listed()) == (True, False, [])
    assert pages.do("register", north) == 3600


def test_a_lease_is_cut_to_the_directorys_longest_and_to_the_token_and_then_ends(pages):
    pages.capacity = Capacity(max_lease=100)
    assert pages.do("register", north := agent()) == 100
    assert pages.do("register", agent("south", exp=int(NOW) + 52)) == 50
    pages.now = NOW + 100.999
    assert pages.listed() == [("north", "bearings")]
    pages.now = NOW + 101
    assert (pages.listed(), pages.do("modify", north), pages.do("register", north)) == ([], "not-registered", 100)


@pytest.mark.parametrize("action", ["register", "modify", "deregister"])
def test_nobody_but_its_owner_changes_an_entry(pages, action):
    north, south = agent(), agent("south")
    pages.do("register", north)
    assert pages.do(action, north, SEALS, sender=south) == "not-owner"
    assert pages.do(action, agent(iss="Rival"), SEALS) == "not-owner"
    assert pages.do(action, south.delegate(north.jid), SEALS) == "not-owner"
    assert pages.listed() == [("north", "bearings")]


def test_a_renewed_token_owns_the_entry_even_with_a_new_key(pages):
    pages.do("register", north := agent())
    pages.hellos[north.jid] = (renewed := agent()).chain
    assert pages.listed() == [("north", "bearings")]
    assert (pages.do("modify", renewed, SEALS), pages.listed()) == (3600, [("north", "seals")])


def test_an_entry_under_a_delegated_token_gives_way_to_the_real_agent(pages):
    pages.do("register", agent("south").delegate("north@x.example"), issued=NOW + 290)
    assert pages.listed() == [("north", "bearings")]
    pages.hellos["north@x.example"] = (north := agent()).chain
    assert pages.listed() == []
    assert (pages.do("register", north, SEALS), pages.listed()) == (3600, [("north", "seals")])


def test_a_revoked_tokens_entry_ends_at_once_and_frees_the_jid(pages):
    pages.do("register", north := agent())
    pages.trust.add_revocations(Revocations.parse(revoke(north.chain, OWNER, None, pages.now)))
    assert (pages.listed(), pages.do("register", north)) == ([], "token-revoked")
    assert pages.do("register", agent(iss="Rival")) == 3600


def test_an_older_entry_never_comes_back(pages):
    pages.do("register", north := agent())
    assert pages.do("modify", north, SEALS, issued=pages.now) == "stale-entry"
    assert pages.do("deregister", north, issued=NOW) == "stale-entry"
    pages.do("deregister", north)
    for wait in (0, MAX_AGE - 5, 5, 5):
        pages.now += wait
        pages.do("deregister", agent("south"))  # Any change makes it forget what it may.
        assert pages.do("register", north, issued=NOW + 3) == "stale-entry"
    assert pages.saved[north.jid] is None


def test_a_register_that_a_deregister_has_overtaken_is_refused(pages):
    assert pages.do("deregister", north := agent()) is False
    assert pages.do("register", north, issued=NOW) == "stale-entry"


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ({"directory": "other@x.example"}, "misaddressed"),
        ({"issued": NOW + 302}, "stale-entry"),
        ({"issued": NOW - 60, "lease": 60}, "expired"),
        ({"lease": 31 * 86400}, "malformed"),
        ({"services": ()}, "malformed"),
        ({"services": BEARINGS * 51}, "malformed"),
        ({"services": [Service("a", properties={"b": "c" * 1000})] * 15}, "too-large"),
    ],
)
def test_an_unfit_entry_is_refused(pages, given, code):
    assert (pages.do("register", agent(), **given), pages.saved) == (code, {})


def test_by_default_one_principal_cannot_fill_a_search(pages):
    answers = [pages.do("register", agent(f"a{number}")) for number in range(MAX_RESULTS // 10 + 1)]
    assert answers[-2:] == [3600, "directory-full"]
    assert pages.do("register", agent("z", iss="Rival")) == 3600


def test_room_is_limited_for_all_and_for_each_principal_but_not_for_those_who_are_in(pages):
    pages.capacity = Capacity(max_entries=3, max_per_principal=2)
    a, b, c = map(agent, "abc")
    assert [pages.do("register", one, lease=9) for one in (a, b, c)] == [9, 9, "directory-full"]
    assert [pages.do("register", agent(name, iss="Rival")) for name in "de"] == [3600, "directory-full"]
    assert pages.do("modify", a) == 3600
    pages.now += MAX_AGE
    assert pages.do("register", c) == 3600


def test_pages_fit_a_message_and_give_each_entry_once(pages):
    bulky = [Service("a", properties={"b": "c" * 1000})] * 12
    jids = [pages.do("register", one, bulky) and one.jid for one in map(agent, "jihgfedcba")]
    for query, sizes in (Query(), [6, 4]), (Query(max_results=5), [5, 5]):
        first = pages.catalogue.search(query, pages.now)
        second = pages.catalogue.search(replace(query, after=first.next), pages.now)
        assert ([len(first.entries), len(second.entries)], second.next) == (sizes, None)
        assert [DirectoryEntry._read(jws).jid for jws in first.entries + second.entries] == sorted(jids)
