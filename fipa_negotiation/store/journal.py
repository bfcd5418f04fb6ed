"""Each party's append-only, hash-chained journal, and the store that holds one or more of them.

`append` only queues an entry in memory. The caller must write each batch that it takes, in order,
before it lets anything that depends on those entries leave. Agents of one process that name the
same store share its connection, and their batches can then be made durable in one commit.
"""

import fcntl
import os
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from fipa_negotiation.errors import CheckError, InputError, NegotiationError
from fipa_negotiation.store.database import Database, Schema, literal
from fipa_negotiation.store.entry import GENESIS, Draft, read_line, write_line
from fipa_negotiation.wire import Json, parse_json, to_json

_SCHEMA = Schema(
    "journal store",
    0x464E4A31,
    1,
    (
        "CREATE TABLE journals (id INTEGER PRIMARY KEY, party TEXT NOT NULL UNIQUE)",
        "CREATE TABLE entries (journal INTEGER NOT NULL, entry INTEGER NOT NULL, line TEXT NOT NULL, private TEXT,"
        " UNIQUE (journal, entry))",
        # A row outlives its conversation as a tombstone, so that the id can never be used again.
        "CREATE TABLE conversations (journal INTEGER, id TEXT, opened INTEGER NOT NULL, tombstone TEXT,"
        " PRIMARY KEY (journal, id)) WITHOUT ROWID",
    ),
)
_PAGE = 1000

Row = tuple[str, str | None]  # A line, and its private text.


class Store:
    """Reads journals. Closing it leaves any running agent alone."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path, _SCHEMA, create=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def parties(self) -> list[str]:
        return [party for (party,) in self._database.query("SELECT party FROM journals ORDER BY id")]

    def rows(self, party: str) -> Iterator[Row]:
        after = -(2**63)
        sql = (
            "SELECT entry, line, private FROM entries WHERE journal = (SELECT id FROM journals WHERE party = ?)"
            f" AND entry > ? ORDER BY entry LIMIT {_PAGE}"
        )
        while page := self._database.query(sql, party, after):
            after = page[-1][0]
            yield from ((str(line), private and str(private)) for _, line, private in page)


@dataclass
class Batch:
    """Entries as SQL values, and what follows from them as statements."""

    database: Database
    entries: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)


def write(batches: Sequence[Batch]) -> list[NegotiationError | None]:
    """Make each batch durable, all or nothing, with one commit for each store. It may run in any thread."""
    errors: dict[int, NegotiationError] = {}
    for database in {batch.database for batch in batches}:
        together = [batch for batch in batches if batch.database is database]
        if _commit(database, together):  # One journal's fault must not stop the others.
            errors |= {id(batch): error for batch in together if (error := _commit(database, [batch]))}
    return [errors.get(id(batch)) for batch in batches]


def _commit(database: Database, batches: list[Batch]) -> NegotiationError | None:
    script = "INSERT INTO entries VALUES " + ",".join([entry for batch in batches for entry in batch.entries])
    if statements := [statement for batch in batches for statement in batch.statements]:
        script = ";".join(["BEGIN IMMEDIATE", script, *statements, "COMMIT"])
    try:
        database.run(script)
    except NegotiationError as error:
        return error
    return None


class _Writers:
    """The journals of one store that this process is writing. A lock on one byte for each keeps out other processes."""

    def __init__(self, path: Path) -> None:
        self.database = Database(path, _SCHEMA)
        self.journals: set[int] = set()
        self._lock_file = os.open(lock_file(path), os.O_RDWR | os.O_CREAT, 0o600)

    def claim(self, journal: int) -> bool:
        try:
            fcntl.lockf(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, journal)
        except (BlockingIOError, PermissionError):
            return False
        free = journal not in self.journals
        self.journals.add(journal)
        return free

    def release(self, journal: int) -> None:
        fcntl.lockf(self._lock_file, fcntl.LOCK_UN, 1, journal)
        self.journals.remove(journal)

    def close(self) -> None:
        self.database.close()
        os.close(self._lock_file)


def lock_file(store: Path) -> Path:
    return store.with_name(f"{store.name}-lock")


_writers: dict[Path, _Writers] = {}
_writers_lock = threading.Lock()


def _close_if_unused(path: Path) -> None:
    if not _writers[path].journals:
        _writers.pop(path).close()


class Journal:
    def __init__(self, path: Path, party: str) -> None:
        self._path = path.resolve()
        with _writers_lock:
            if self._path not in _writers:
                _writers[self._path] = _Writers(self._path)
            self._database = _writers[self._path].database
            try:
                self._database.query("INSERT OR IGNORE INTO journals (party) VALUES (?)", party)
                self._id: int = self._database.query("SELECT id FROM journals WHERE party = ?", party)[0][0]
                if not _writers[self._path].claim(self._id):
                    raise InputError("in-use", f"{party} is running on this store", "Stop it first.", file=str(path))
            finally:
                _close_if_unused(self._path)
        self._batch = Batch(self._database)
        self._drafts: list[Draft] = []
        self._unwritten: dict[str, Json] = {}
        try:
            self.count, self._head = self._find_end()
        except BaseException:
            self.close()
            raise

    @property
    def head(self) -> str:
        self._chain()
        return self._head

    def append(self, draft: Draft) -> None:
        self.count += 1
        self._drafts.append(draft)
        if draft.kind == "opened":
            row = f"{self._id},{literal(draft.conversation)},{self.count},NULL"
            self._batch.statements.append(f"INSERT INTO conversations VALUES ({row})")
        elif draft.kind == "closed" and draft.conversation:
            self._unwritten[draft.conversation] = draft.data or {}
            self._batch.closed.append(draft.conversation)
            self._batch.statements.append(
                f"UPDATE conversations SET tombstone = {literal(to_json(draft.data or {}))}"
                f" WHERE journal = {self._id} AND id = {literal(draft.conversation)}"
            )

    def take(self) -> Batch:
        self._chain()
        batch, self._batch = self._batch, Batch(self._database)
        return batch

    def written(self, batch: Batch) -> None:
        for conversation in batch.closed:
            del self._unwritten[conversation]

    def tombstone(self, conversation: str) -> Json | None:
        """What a closed conversation left behind; empty for one that was never closed, `None` for a new id."""
        if (unwritten := self._unwritten.get(conversation)) is not None:
            return unwritten
        sql = "SELECT tombstone FROM conversations WHERE journal = ? AND id = ?"
        rows = self._database.query(sql, self._id, conversation)
        return parse_json(rows[0][0] or "{}") if rows else None

    def close(self) -> None:
        with _writers_lock:
            _writers[self._path].release(self._id)
            _close_if_unused(self._path)

    def _chain(self) -> None:
        for number, draft in enumerate(self._drafts, self.count - len(self._drafts) + 1):
            line, self._head, private = write_line(draft, number, self._head)
            self._batch.entries.append(f"({self._id},{number},{literal(line)},{literal(private)})")
        self._drafts.clear()

    def _find_end(self) -> tuple[int, str]:
        sql = "SELECT line FROM entries WHERE journal = ? ORDER BY entry DESC LIMIT 1"
        if not (last := self._database.query(sql, self._id)):
            return 0, GENESIS
        try:
            entry = read_line(last[0][0])
        except CheckError as error:
            cause = f"the journal's last entry is damaged ({error.cause})"
            raise InputError("bad-store", cause, "Restore it from a backup.", file=str(self._path)) from None
        return entry.entry, entry.hash
