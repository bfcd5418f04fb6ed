import asyncio
import threading

from fipa_negotiation.runtime.rota import GROUP, Rota
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.store.journal import Journal, Store


async def test_batches_that_wait_for_a_slow_disk_share_one_commit(tmp_path, monkeypatch):
    journals = [Journal(tmp_path / "all.db", f"p{n}@localhost") for n in range(4 * GROUP)]
    sink, sizes, disk = journals[0].take().writer.sink, [], threading.Event()
    commit, rota, ends = sink.commit, Rota(), asyncio.Queue()
    monkeypatch.setattr(sink, "commit", lambda batches: (disk.wait(), sizes.append(len(batches)), commit(batches)))

    def turn(journal):
        yield
        journal.append(Draft("start", 0))
        if journal is journals[-1]:
            disk.set()
        return journal.take()

    for journal in journals:
        rota.submit(turn(journal), ends.put_nowait)

    assert [await ends.get() for _ in journals] == [None] * len(journals)
    assert sizes == [GROUP, 3 * GROUP]
    with Store(tmp_path / "all.db") as store:
        assert all(len(list(store.rows(party))) == 1 for party in store.parties())
    for journal in journals:
        journal.close()
