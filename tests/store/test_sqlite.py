import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from fipa_negotiation import InputError, UnavailableError
from fipa_negotiation.store.books import Books
from fipa_negotiation.store.database import Database, Schema
from fipa_negotiation.store.entry import Draft, read_line
from fipa_negotiation.store.journal import Journal, Store, lock_file, write

PATH = Path("journal.db")
FIRST = Schema("list", 7, 1, ("CREATE TABLE t (a)",))
THIRD = Schema("list", 7, 3, ("CREATE TABLE t (a, b)",), (("ALTER TABLE t ADD COLUMN b",), ("UPDATE t SET b = a + 1",)))


def test_a_file_is_private_and_needs_no_extra(elsewhere):
    code = "Journal(location, 'a@x'); Store(location).running('a@x'); Books(pathlib.Path('b.db')); print(*sys.modules)"
    modules = set(elsewhere(PATH, code).communicate()[0].split())
    assert "sqlite3" in modules and not modules & {"sqlalchemy", "psycopg", "alembic"}
    assert PATH.stat().st_mode & 0o777 == 0o600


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


def test_a_damaged_file_names_the_log_that_a_restore_must_remove():
    PATH.write_bytes(b"damaged" * 1000)
    with pytest.raises(InputError, match=f"{PATH.name}-wal"):
        Journal(PATH, "a@x")


def test_a_writer_upgrades_an_older_file_wholly_or_not_at_all():
    with closing(Database(PATH, FIRST)) as database:
        database.query("INSERT INTO t VALUES (1)")
    with pytest.raises(UnavailableError):
        Database(PATH, replace(THIRD, upgrades=(THIRD.upgrades[0], ("UPDATE missing SET b = 1",))))
    with pytest.raises(InputError, match="old-version"):
        Database(PATH, THIRD, create=False)
    for create in True, True, False:
        with closing(Database(PATH, THIRD, create=create)) as database:
            assert database.query("SELECT * FROM t") == [(1, 2)]
    with pytest.raises(ValueError, match="one upgrade for each version"):
        replace(FIRST, version=2)


def test_a_writer_that_ignores_the_lock_cannot_fork_a_journal(keep):
    journal = keep(Journal(PATH, "a@x"))
    keep(sqlite3.connect(PATH, isolation_level=None)).execute("INSERT INTO entries VALUES (1, 1, NULL, 'x', NULL)")
    journal.append(Draft("opened", 1, "c"))
    assert (write([journal.take()])[0].code, journal.tombstone("c")) == ("store-failed", None)


def test_a_lock_file_that_cannot_be_made_is_reported():
    lock_file(PATH).mkdir()
    with pytest.raises(UnavailableError, match="lock file"):
        Journal(PATH, "a@x")


def test_a_full_disk_is_reported_and_loses_nothing_that_was_written(elsewhere, keep):
    code = """
import resource
journal, books = Journal(location, 'a@x'), Books(pathlib.Path('books.db'))
resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, resource.RLIM_INFINITY))
while True:
    journal.append(Draft('exception', 1, data={'text': 'x' * 5000}))
    journal.put('k', str(journal.count), {})
    if error := write([journal.take()])[0]:
        break
journal.close()
try:
    books.decide_once('t', 'x' * 400_000)
except UnavailableError:
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
print(type(error).__name__, books.decide_once('t', 'later'), journal.count - 1, Journal(location, 'a@x').count)
"""
    error, decision, written, found = elsewhere(PATH, code).communicate()[0].split()
    assert (error, decision, found) == ("UnavailableError", "later", written) and int(written) > 1
    store = keep(Store(PATH))
    numbers = [str(read_line(line).entry) for line, _ in store.rows("a@x")]
    assert numbers == [card.key for card in store.cards("a@x", "k")] and numbers[-1] == written
    assert keep(sqlite3.connect(PATH)).execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_the_work_of_a_restart_does_not_grow_with_what_is_finished(keep, save):
    def steps(path, finished):
        journal, count = keep(Journal(path, "a@x")), []
        for n in range(finished + 1):
            journal.append(Draft("opened", 1, conversation := f"a@x/{n:032x}"))
            journal.put("k", conversation, {}, pending=n == finished)
            if n < finished:
                journal.append(Draft("closed", 1, conversation))
        save(journal)
        journal._writer.reader._connection.set_progress_handler(lambda: count.append(1), 1)
        assert keep(Journal(path, "b@x")).count == 0 and journal._find_end(path)
        assert journal.open_conversations() == [conversation] and journal.orders() == []
        assert len(journal.thread(conversation)) == len(journal.cards("k", pending=True)) == 1
        assert len(journal.cards("k", limit=5)) == len(journal.cards("k", limit=5, newest_first=True)) == 5
        return len(count)

    assert steps(Path("long.db"), 2000) < 1.2 * steps(Path("short.db"), 20)
