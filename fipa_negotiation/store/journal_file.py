"""A journal store in an SQLite file.

A lock on one byte of a side file, for each journal, keeps other processes out. Closing any descriptor
of that file drops all of a process's locks, so a process opens it only once, and only under `_files_lock`.
The journals of one file share their connections, and their batches can then be made durable in one commit.
"""

import fcntl
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from fipa_negotiation.errors import UnavailableError
from fipa_negotiation.store.batch import Batch, Writer
from fipa_negotiation.store.database import Database, Schema, literal

SCHEMA = Schema(
    "journal store",
    0x464E4A31,
    1,
    (
        "CREATE TABLE journals (id INTEGER PRIMARY KEY, party TEXT NOT NULL UNIQUE, serial INTEGER NOT NULL DEFAULT 0)",
        "CREATE TABLE entries (journal INTEGER NOT NULL, entry INTEGER NOT NULL, conversation TEXT,"
        " line TEXT NOT NULL, private TEXT, UNIQUE (journal, entry))",
        "CREATE INDEX entries_thread ON entries (journal, conversation, entry) WHERE conversation IS NOT NULL",
        # A row outlives its conversation as a tombstone, so that the id can never be used again.
        "CREATE TABLE conversations (journal INTEGER, id TEXT, opened INTEGER NOT NULL, tombstone TEXT,"
        " PRIMARY KEY (journal, id)) WITHOUT ROWID",
        "CREATE INDEX conversations_open ON conversations (journal, opened) WHERE tombstone IS NULL",
        "CREATE TABLE cards (journal INTEGER NOT NULL, kind TEXT NOT NULL, key TEXT NOT NULL,"
        " pending INTEGER NOT NULL, serial INTEGER NOT NULL, body TEXT NOT NULL, UNIQUE (journal, kind, key))",
        "CREATE INDEX cards_listing ON cards (journal, kind, pending, serial)",
        "CREATE TABLE orders (number INTEGER PRIMARY KEY, journal INTEGER NOT NULL, id TEXT NOT NULL,"
        " body TEXT NOT NULL, UNIQUE (journal, id))",
    ),
)


def lock_file(store: Path) -> Path:
    return store.with_name(f"{store.name}-lock")


class _File:
    """A store that this process is writing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.writers: dict[int, Writer] = {}
        self.committing = threading.Lock()
        with ExitStack() as stack:
            self.database = Database(path, SCHEMA)
            stack.callback(self.database.close)
            self.reader = Database(path, SCHEMA, create=False)  # So that a read never waits for a flush.
            stack.callback(self.reader.close)
            self.locks = os.open(lock_file(path), os.O_RDWR | os.O_CREAT, 0o600)
            stack.callback(os.close, self.locks)
            self._opened = stack.pop_all()

    def claim(self, party: str) -> Writer | None:
        sql = "SELECT id FROM journals WHERE party = ?"
        if not self.reader.query(sql, party):
            self.database.query("INSERT OR IGNORE INTO journals (party) VALUES (?)", party)
        ((journal,),) = self.reader.query(sql, party)
        if journal in self.writers:
            return None
        try:
            fcntl.lockf(self.locks, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, journal)
        except (BlockingIOError, PermissionError):
            return None
        self.writers[journal] = _FileWriter(journal, self)
        return self.writers[journal]

    def commit(self, batches: Sequence[Batch]) -> None:
        statements = [statement for batch in batches for statement in _statements(batch)]
        entries = [
            f"({batch.writer.journal},{number},{literal(conversation)},{literal(line)},{literal(private)})"
            for batch in batches
            for number, conversation, line, private in batch.entries
        ]
        if entries:
            statements.append("INSERT INTO entries VALUES " + ",".join(entries))
        script = statements[0] if len(statements) == 1 else ";".join(["BEGIN IMMEDIATE", *statements, "COMMIT"])
        with self.committing:
            for batch in batches:
                if batch.writer.failure:  # It was closed while we waited.
                    raise batch.writer.failure
            self.database.run(script)

    def close_if_unused(self) -> None:
        if not self.writers:
            del _files[self.path]
            with suppress(OSError):
                self._opened.close()


class _FileWriter(Writer):
    def __init__(self, journal: int, file: _File) -> None:
        super().__init__(journal, file, file.reader)
        self._file = file

    def _release(self) -> None:
        file = self._file
        with file.committing, _files_lock:
            if file.writers.get(self.journal) is self:
                del file.writers[self.journal]
                with suppress(OSError):
                    fcntl.lockf(file.locks, fcntl.LOCK_UN, 1, self.journal)
                file.close_if_unused()


_files: dict[Path, _File] = {}
_files_lock = threading.Lock()


def claim(path: Path, party: str) -> Writer | None:
    """The right to write a party's journal, unless another has it."""
    path = path.resolve()
    with _files_lock:
        try:
            if path not in _files:
                _files[path] = _File(path)
            try:
                return _files[path].claim(party)
            finally:
                _files[path].close_if_unused()
        except OSError as error:
            raise _lock_failed(path, error) from error


def claimed(path: Path, journal: int) -> bool:
    path = path.resolve()
    with _files_lock:
        try:
            if file := _files.get(path):
                return journal in file.writers or _locked_elsewhere(file.locks, journal)
            with lock_file(path).open("rb", buffering=0) as locks:
                return _locked_elsewhere(locks.fileno(), journal)
        except FileNotFoundError:
            return False
        except OSError as error:
            raise _lock_failed(path, error) from error


def _locked_elsewhere(locks: int, journal: int) -> bool:
    """Asks without taking the lock, which could turn away an agent that is starting."""
    os.lseek(locks, journal, os.SEEK_SET)
    try:
        os.lockf(locks, os.F_TEST, 1)
    except (BlockingIOError, PermissionError):
        return True
    return False


def _lock_failed(path: Path, error: OSError) -> UnavailableError:
    cause = f"cannot use the lock file {lock_file(path)}: {error.strerror}"
    return UnavailableError("store-failed", cause, "Check the disk's space and permissions.")


def _statements(batch: Batch) -> Iterator[str]:
    """All of a batch but its entries."""
    journal = batch.writer.journal
    if batch.opened:
        rows = ",".join([f"({journal},{literal(conversation)},{entry},NULL)" for conversation, entry in batch.opened])
        yield f"INSERT INTO conversations VALUES {rows}"
    for conversation, tombstone in batch.closed.items():
        where = f"journal = {journal} AND id = {literal(conversation)}"
        yield f"UPDATE conversations SET tombstone = {literal(tombstone)} WHERE {where}"
    for kind, key in batch.dropped:
        yield f"DELETE FROM cards WHERE journal = {journal} AND kind = {literal(kind)} AND key = {literal(key)}"
    if batch.cards:
        rows = ",".join(
            f"({journal},{literal(kind)},{literal(key)},{put.pending:d},{put.serial},{literal(put.body)})"
            for (kind, key), put in batch.cards.items()
        )
        yield (
            f"INSERT INTO cards VALUES {rows} ON CONFLICT (journal, kind, key)"
            " DO UPDATE SET pending = excluded.pending, body = excluded.body"
        )
    if batch.serial:
        yield f"UPDATE journals SET serial = {batch.serial} WHERE id = {journal}"
    if batch.finished:
        yield f"DELETE FROM orders WHERE journal = {journal} AND id IN ({','.join(map(literal, batch.finished))})"
