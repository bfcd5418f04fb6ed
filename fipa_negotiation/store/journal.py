"""A party's append-only, hash-chained journal.

`append` only queues an entry in memory. The caller must `write` each batch that it takes, in
order, before it lets anything that depends on those entries leave.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.store.database import Database, Schema
from fipa_negotiation.store.entry import GENESIS, Draft, read_line, write_line
from fipa_negotiation.wire import Json, parse_json, to_json

_SCHEMA = Schema(
    "journal",
    0x464E4A31,
    1,
    (
        "CREATE TABLE entries (entry INTEGER PRIMARY KEY, conversation TEXT, line TEXT NOT NULL, private TEXT)",
        # A row outlives its conversation as a tombstone, so that the id can never be used again.
        "CREATE TABLE conversations (id TEXT PRIMARY KEY, opened INTEGER NOT NULL, tombstone TEXT)",
        "CREATE INDEX open_conversations ON conversations (opened) WHERE tombstone IS NULL",
    ),
)
_PAGE = 1000
_ONE_STATEMENT = 8

Row = tuple[str, str | None]  # A line, and its private text.


@dataclass
class Batch:
    entries: list[tuple[int, str | None, str, str | None]] = field(default_factory=list)
    opened: list[tuple[str, int]] = field(default_factory=list)
    closed: list[tuple[str, str]] = field(default_factory=list)


class Journal:
    def __init__(self, path: Path, *, create: bool = True) -> None:
        self.path = path
        self._database = Database(path, _SCHEMA, create=create)
        self._batch = Batch()
        self._drafts: list[Draft] = []
        self._unwritten: dict[str, Json] = {}
        self.count, self._head = 0, GENESIS
        if create and (last := self._database.query("SELECT line FROM entries ORDER BY entry DESC LIMIT 1")):
            try:
                entry = read_line(last[0][0])
            except CheckError as error:
                self.close()
                cause = f"the journal's last entry is damaged ({error.cause})"
                raise InputError("bad-store", cause, "Restore it from a backup.", file=str(path)) from None
            self.count, self._head = entry.entry, entry.hash

    @property
    def head(self) -> str:
        self._chain()
        return self._head

    def append(self, draft: Draft) -> None:
        self.count += 1
        self._drafts.append(draft)
        if draft.kind == "opened" and draft.conversation:
            self._batch.opened.append((draft.conversation, self.count))
        elif draft.kind == "closed" and draft.conversation:
            self._unwritten[draft.conversation] = draft.data or {}
            self._batch.closed.append((to_json(draft.data or {}), draft.conversation))

    def take(self) -> Batch:
        self._chain()
        batch, self._batch = self._batch, Batch()
        return batch

    def _chain(self) -> None:
        for number, draft in enumerate(self._drafts, self.count - len(self._drafts) + 1):
            line, self._head, private = write_line(draft, number, self._head)
            self._batch.entries.append((number, draft.conversation, line, private))
        self._drafts.clear()

    def write(self, batch: Batch) -> None:
        """Make a batch durable, all or nothing. It may run in another thread than `append`."""
        insert = "INSERT INTO entries VALUES (?,?,?,?)"
        if batch.opened or batch.closed or len(batch.entries) > _ONE_STATEMENT:
            with self._database.transaction() as connection:
                connection.executemany(insert, batch.entries)
                connection.executemany("INSERT INTO conversations VALUES (?,?,NULL)", batch.opened)
                connection.executemany("UPDATE conversations SET tombstone=? WHERE id=?", batch.closed)
            for _, conversation in batch.closed:
                del self._unwritten[conversation]
        elif batch.entries:
            self._database.query(insert + ",(?,?,?,?)" * (len(batch.entries) - 1), *chain(*batch.entries))

    def tombstone(self, conversation: str) -> Json | None:
        """What a closed conversation left behind; empty for one that was never closed, `None` for a new id."""
        if (unwritten := self._unwritten.get(conversation)) is not None:
            return unwritten
        rows = self._database.query("SELECT tombstone FROM conversations WHERE id=?", conversation)
        return parse_json(rows[0][0] or "{}") if rows else None

    def rows(self) -> Iterator[Row]:
        after = -(2**63)
        sql = f"SELECT entry, line, private FROM entries WHERE entry > ? ORDER BY entry LIMIT {_PAGE}"
        while page := self._database.query(sql, after):
            after = page[-1][0]
            yield from ((str(line), private and str(private)) for _, line, private in page)

    def close(self) -> None:
        self._database.close()
