import pytest

from fipa_negotiation import InputError
from fipa_negotiation.store.journal import Journal, Store, write


@pytest.fixture
def journal(location, keep):
    return keep(Journal(location, "a@x"))


def keys(cards):
    return "".join(card.key for card in cards)


def test_a_card_is_copied_at_once_and_listed_only_when_durable(location, journal, keep, save):
    key, body = "it's é %s ?", {"text": "'\x00é", "n": [1]}
    assert journal.take().empty
    journal.put("review", key, {"first": True})
    journal.put("review", key, body, pending=True)
    body["n"].append(2)
    card, store = journal.get("review", key), keep(Store(location))
    assert card == (key, {"text": "'\x00é", "n": [1]}, True, 1)
    assert (journal.cards("review"), store.get("a@x", "review", key)) == ([], None)
    save(journal)
    assert journal.cards("review") == store.cards("a@x", "review") == [card]
    assert journal.get("review", key) == store.get("a@x", "review", key) == card
    assert journal.get("status", key) is keep(Journal(location, "b@x")).get("review", key) is None


def test_the_last_change_is_seen_whichever_batches_are_written(journal):
    batches = []
    for version in 1, None, 3:
        journal.put("k", "a", {"v": version}) if version else journal.drop("k", "a")
        batches.append(journal.take())
        assert not batches[-1].empty and (journal.get("k", "a") is None) == (version is None)
    for batch in batches:
        assert write([batch]) == [None]
        journal.written(batch)
        assert journal.get("k", "a").body == {"v": 3}
    assert len(journal._unwritten) == 1


def test_a_serial_is_fixed_at_the_first_put_and_never_used_again(location, journal, keep, save):
    for key in "abc":
        journal.put("k", key, {}, pending=True)
    save(journal)
    a, _, c = journal.cards("k")
    journal.put("k", "a", {"done": True})
    journal.drop("k", "b")
    journal.put("k", "b", {})
    journal.put("k", "d", {})
    journal.drop("k", "d")
    save(journal)
    assert keys(cards := journal.cards("k")) == "acb" and cards[:2] == [("a", {"done": True}, False, a.serial), c]
    journal.drop("k", "b")
    save(journal)
    journal.close()
    journal = keep(Journal(location, "a@x"))
    journal.put("k", "e", {})
    save(journal)
    assert keys(journal.cards("k", after=cards[-1].serial)) == "e"


@pytest.mark.parametrize(
    ("pending", "newest_first", "expected"),
    [
        (None, False, "ab cd ef g"),
        (None, True, "gf ed cb a"),
        (True, False, "bc g"),
        (True, True, "gc b"),
        (False, False, "ad ef"),
    ],
)
def test_cards_are_paged_by_serial(journal, save, pending, newest_first, expected):
    for key in "abcdefg":
        journal.put("k", key, {}, pending=key in "bcg")
        journal.put("other", key, {})
    save(journal)
    pages, after = [], 0
    while page := journal.cards("k", pending=pending, after=after, limit=2, newest_first=newest_first):
        pages.append(keys(page))
        after = page[-1].serial
    assert pages == expected.split()
    assert journal.cards("k", after=10**30) == journal.cards("k", limit=-1) == []


def test_a_key_that_cannot_be_stored_is_refused_before_it_can_fail_a_batch(journal):
    for key in "a\0", "\ud800", "é" * 1001:
        with pytest.raises(InputError, match="bad-key"):
            journal.put("k", key, {})
        assert journal.get("k", key) is None
    assert journal.take().empty


def test_an_order_waits_until_its_finishing_is_written(location, journal, keep, save, elsewhere):
    posts = "for n, id in enumerate('zaz'): Store(location).post_order('a@x', id, {'n': n})"
    assert elsewhere(location, posts).communicate()[0] == ""
    assert journal.orders() == [("z", {"n": 0}), ("a", {"n": 1})] and keep(Journal(location, "b@x")).orders() == []
    journal.finish_order("z")
    assert not journal.take().empty and journal.orders() == [("a", {"n": 1})]
    journal.close()
    journal = keep(Journal(location, "a@x"))
    assert len(journal.orders()) == 2
    journal.finish_order("z")
    save(journal)
    store = keep(Store(location))
    store.post_order("a@x", "z", {})
    assert journal.orders() == [("a", {"n": 1}), ("z", {})]
    with pytest.raises(InputError, match="unknown-party"):
        store.post_order("c@x", "z", {})
