from contextlib import closing
from pathlib import Path

from fipa_negotiation.store.entry import Draft
from fipa_negotiation.store.journal import Card, Journal, Store, write


def test_cards_threads_and_orders():
    with closing(Journal(Path("j.db"), "a@x")) as journal, Store(Path("j.db")) as store:
        store.post_order("a@x", "o", {})
        journal.append(Draft("opened", 1, "c"))
        journal.put("k", "1", {"a": 1}, pending=True)
        journal.put("k", "2", {})
        journal.drop("k", "3")
        assert journal.orders() == [("o", {})]
        journal.finish_order("o")
        assert write([batch := journal.take()]) == [None]
        journal.written(batch)
        assert store.cards("a@x", "k", newest_first=True) == [Card("2", {}, False, 2), journal.get("k", "1")]
        assert len(journal.cards("k", pending=True)) == len(journal.thread("c")) == 1
        assert (journal.open_conversations(), journal.orders(), store.running("a@x")) == (["c"], [], True)
        journal.close()
        assert not store.running("a@x")
