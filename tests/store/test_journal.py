import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from fipa_negotiation import InputError
from fipa_negotiation.store.books import Books
from fipa_negotiation.store.entry import Draft, read_line, read_private
from fipa_negotiation.store.journal import Journal, Store, write

PATH, CONVERSATION = Path("journal.db"), f"a@x/{'0' * 32}"


def save(*journals):
    return write([journal.take() for journal in journals])


def test_each_party_in_a_store_has_its_own_chain_which_a_restart_continues():
    awkward = {"text": "it's \"'); DROP TABLE entries; -- \x00 \u2028 é"}
    for _ in range(2):
        with closing(Journal(PATH, "a@x")) as first, closing(Journal(PATH, "b@x")) as second:
            first.append(Draft("exception", 1.5, data=awkward, private=awkward))
            second.append(Draft("exception", 2))
            assert save(first, second) == [None, None]
    with Store(PATH) as store:
        (line, private), (next_line, _) = store.rows("a@x")
    entry, following = read_line(line), read_line(next_line)
    assert (entry.data, read_private(entry, private)) == (awkward, awkward)
    assert (following.entry, following.prev) == (2, entry.hash)
    assert following.private != entry.private and line.isascii()
    assert PATH.stat().st_mode & 0o777 == 0o600


def test_a_tombstone_is_seen_before_it_is_written_and_after_a_restart():
    with closing(Journal(PATH, "a@x")) as journal:
        journal.append(Draft("opened", 1, CONVERSATION))
        journal.append(Draft("closed", 1, CONVERSATION, data={"received": {}}))
        assert journal.tombstone(CONVERSATION) == {"received": {}}
        save(journal)
    with closing(Journal(PATH, "a@x")) as journal, closing(Journal(PATH, "b@x")) as other:
        assert (journal.tombstone(CONVERSATION), other.tombstone(CONVERSATION)) == ({"received": {}}, None)


def test_a_second_writer_cannot_fork_a_journal_or_harm_its_neighbour():
    with closing(Journal(PATH, "a@x")) as first, closing(Journal(PATH, "b@x")) as second:
        with pytest.raises(InputError, match="in-use"):
            Journal(PATH, "a@x")
        with closing(sqlite3.connect(PATH, isolation_level=None)) as other_process:
            other_process.execute("INSERT INTO entries VALUES (1, 1, NULL, 'x', NULL)")
        for journal in first, second:
            journal.append(Draft("opened", 1, CONVERSATION))
        forked, fine = save(first, second)
        assert (forked.code, fine, first.tombstone(CONVERSATION)) == ("store-failed", None, None)


def test_another_process_may_share_a_store_but_not_a_journal():
    def elsewhere(party):
        code = (
            f"import pathlib, fipa_negotiation.store.journal as j; j.Journal(pathlib.Path('{PATH}'), '{party}').close()"
        )
        return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False).stderr

    with closing(Journal(PATH, "a@x")):
        assert "in-use" in elsewhere("a@x") and elsewhere("b@x") == ""
    assert elsewhere("a@x") == ""


def test_another_kind_of_file_or_a_later_version_is_refused_untouched():
    Books(Path("budget.db")).close()
    Path("notes.txt").write_text("not a database, and long enough to look like one " * 9)
    Journal(PATH, "a@x").close()
    with closing(sqlite3.connect(PATH)) as connection:
        connection.execute("PRAGMA user_version=2")
    for name, code in [("budget.db", "bad-store"), ("notes.txt", "bad-store"), (PATH, "unknown-version")]:
        before = Path(name).read_bytes()
        with pytest.raises(InputError, match=code):
            Journal(Path(name), "a@x")
        assert Path(name).read_bytes() == before
