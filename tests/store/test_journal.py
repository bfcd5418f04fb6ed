import threading
import time
from contextlib import closing

import pytest

from fipa_negotiation import InputError, UnavailableError
from fipa_negotiation.store.entry import Draft, read_line, read_private
from fipa_negotiation.store.journal import Journal, Store, write
from tests.support import warm

CONVERSATION, SECOND, THIRD = (f"a@x/{digit * 32}" for digit in "720")


def test_each_party_in_a_store_has_its_own_chain_which_a_restart_continues(location):
    awkward = {"text": "it's \"'); DROP TABLE entries; -- \x00 \u2028 é %s ? \\"}
    for _ in range(2):
        with closing(Journal(location, "a@x")) as first, closing(Journal(location, "b@x")) as second:
            first.append(Draft("exception", 1.5, data=awkward, private=awkward))
            second.append(Draft("ruling", 2))
            assert write([first.take(), second.take()]) == [None, None]
    with Store(location) as store:
        (line, private), (next_line, _) = store.rows("a@x")
        assert (store.parties(), list(store.rows("c@x"))) == (["a@x", "b@x"], [])
    entry, following = read_line(line), read_line(next_line)
    assert (entry.data, read_private(entry, private)) == (awkward, awkward)
    assert (following.entry, following.prev) == (2, entry.hash)
    assert following.private != entry.private and line.isascii()


def test_a_long_journal_is_read_whole(location, keep, save):
    journal = keep(Journal(location, "a@x"))
    for _ in range(2500):
        journal.append(Draft("exception", 1))
    save(journal)
    assert [read_line(line).entry for line, _ in keep(Store(location)).rows("a@x")] == list(range(1, 2501))


def test_a_tombstone_is_seen_before_it_is_written_and_after_a_restart(location, save):
    with closing(Journal(location, "a@x")) as journal:
        journal.append(Draft("opened", 1, CONVERSATION))
        journal.append(Draft("closed", 1, CONVERSATION, data={"received": {}}))
        assert journal.tombstone(CONVERSATION) == {"received": {}}
        save(journal)
    with closing(Journal(location, "a@x")) as journal, closing(Journal(location, "b@x")) as other:
        assert (journal.tombstone(CONVERSATION), other.tombstone(CONVERSATION)) == ({"received": {}}, None)


def test_a_restart_finds_the_open_conversations_and_each_one_s_thread(location, keep, save):
    with closing(Journal(location, "a@x")) as journal, closing(Journal(location, "b@x")) as other:
        for conversation in CONVERSATION, SECOND, THIRD:
            journal.append(Draft("opened", 1, conversation))
        journal.append(Draft("checkpoint", 1))
        journal.append(Draft("closed", 1, SECOND))
        save(journal)
        journal.append(Draft("ruling", 1, SECOND, private={"why": "late"}))
        save(journal)
        other.append(Draft("opened", 1, SECOND))
        save(other)
    journal = keep(Journal(location, "a@x"))
    assert journal.open_conversations() == [CONVERSATION, THIRD]
    thread = journal.thread(SECOND)
    assert [read_line(line).kind for line, _ in thread] == ["opened", "closed", "ruling"] and "late" in thread[2][1]
    assert keep(Store(location)).thread("a@x", SECOND) == thread
    assert journal.thread("unknown") == journal.thread("\0") == []


def test_a_batch_fails_whole_without_harming_its_neighbour_and_nothing_is_written_after_it(location, keep, save):
    first, second = keep(Journal(location, "a@x")), keep(Journal(location, "b@x"))
    first.append(Draft("opened", 1, CONVERSATION))
    save(first)
    for journal in first, second:
        journal.put("status", "one", {})
        journal.append(Draft("opened", 1, CONVERSATION))
    failed, fine = write([first.take(), second.take()])
    assert (failed.code, fine, first.cards("status"), len(second.cards("status"))) == ("store-failed", None, [], 1)
    first.append(Draft("exception", 1))
    assert write([first.take()])[0].code == "store-failed"
    first.close()
    assert keep(Journal(location, "a@x")).count == 1


def test_a_closed_journal_cannot_write_and_closing_it_again_leaves_its_successor_alone(location, keep):
    keep(Journal(location, "b@x"))
    old = Journal(location, "a@x")
    old.append(Draft("exception", 1))
    old.close()
    keep(Journal(location, "a@x"))
    old.close()
    assert isinstance(write([old.take()])[0], UnavailableError)
    with pytest.raises(InputError, match="in-use"):
        Journal(location, "a@x")


def test_another_process_may_share_a_store_but_not_a_journal(location, keep, elsewhere):
    def attempt(party):
        return elsewhere(location, f"Journal(location, '{party}').close()", warm.PYTHON).communicate()[0]

    with closing(Journal(location, "a@x")):
        with Store(location) as store:  # Asking, and then closing, must not cost this process its lock.
            assert store.running("a@x") and not store.running("b@x")
        assert "in-use" in attempt("a@x") and attempt("b@x") == ""
    assert not keep(Store(location)).running("a@x") and attempt("a@x") == ""


def test_an_agent_is_running_until_it_is_killed(location, keep, elsewhere):
    agent = elsewhere(location, "journal = Journal(location, 'a@x'); print('up'); input()")
    assert agent.stdout.readline() == "up\n"
    store = keep(Store(location))
    assert store.running("a@x")
    keep(Journal(location, "b@x"))
    assert store.running("a@x")
    agent.kill()
    agent.wait()
    Journal(location, "a@x").close()
    assert not store.running("a@x")


def test_asking_who_is_running_never_turns_an_agent_away(location, elsewhere):
    Journal(location, "a@x").close()
    asker = elsewhere(location, "store = Store(location); print()\nwhile True: store.running('a@x')")
    asker.stdout.readline()
    deadline = time.monotonic() + 0.5
    while time.monotonic() < deadline:
        Journal(location, "a@x").close()
    assert asker.poll() is None


def test_processes_may_make_one_store_at_the_same_moment(location, keep, race):
    assert race(location, "Journal(location, f'{n}@x').close()") == [""] * 4
    assert len(keep(Store(location)).parties()) == 4


def test_reads_do_not_wait_for_a_write(location, keep):
    journal, answers = keep(Journal(location, "a@x")), []
    sink = journal.take().writer.sink
    with sink.database.transaction() if hasattr(sink, "database") else sink._committing:
        reads = threading.Thread(target=lambda: answers.extend([journal.tombstone("c"), journal.orders()]))
        reads.start()
        reads.join(10)
        assert answers == [None, []]


def test_a_reader_makes_no_store(location):
    for _ in range(2):
        with pytest.raises(InputError, match="no-file"):
            Store(location)


def test_a_snapshot_sees_nothing_that_is_written_meanwhile_and_keeps_no_writer_waiting(location, keep, save):
    journal = keep(Journal(location, "a@x"))
    journal.append(Draft("opened", 1, CONVERSATION))
    save(journal)
    with Store(location) as store:
        with store.snapshot() as readings:
            journal.append(Draft("opened", 2, SECOND))
            journal.put("note", "new", {})
            save(journal)
            assert (readings["a@x"].head(), readings["a@x"].bodies("note")) == (1, {})
        with store.snapshot() as readings:
            reading = readings["a@x"]
            assert (reading.conversations_after(1), reading.places(SECOND)) == ({SECOND}, [2])
            assert ([number for number, _ in reading.stretch(2, 9)], reading.bodies("note")) == ([2], {"new": "{}"})
