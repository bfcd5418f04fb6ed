"""Each party's append-only, hash-chained journal, and the store that holds one or more of them.

`append`, `put`, `drop` and `finish_order` only queue a change in memory. The caller must write each
batch that it takes, in order, before it lets anything that depends on those changes leave. After a
write has failed, it must close the journal and open it again.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from fipa_negotiation.errors import CheckError, InputError, brief, suggest
from fipa_negotiation.store import backend
from fipa_negotiation.store.batch import Batch as Batch
from fipa_negotiation.store.batch import Put
from fipa_negotiation.store.batch import write as write
from fipa_negotiation.store.entry import GENESIS, Draft, read_line, write_line
from fipa_negotiation.store.journal_file import SCHEMA
from fipa_negotiation.store.journal_file import lock_file as lock_file
from fipa_negotiation.store.location import Location
from fipa_negotiation.store.reading import Card as Card
from fipa_negotiation.store.reading import Reading, check_key, find_journal
from fipa_negotiation.store.reading import Row as Row
from fipa_negotiation.wire import Json, to_json


class Store:
    """Reads journals, and posts orders to their agents. Closing it leaves any running agent alone."""

    def __init__(self, location: Location, *, at_rest: bool = False) -> None:
        """`at_rest` is for reading a file that no process has open, and leaves no trace beside it."""
        self._location = location
        self._database = backend.connect(location, SCHEMA, create=False, at_rest=at_rest)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def parties(self) -> list[str]:
        return [party for (party,) in self._database.query("SELECT party FROM journals ORDER BY id")]

    @contextmanager
    def snapshot(self) -> Iterator[dict[str, Reading]]:
        """Every journal by its party, as all of them were at one moment."""
        with self._database.snapshot():
            journals = self._database.query("SELECT party, id FROM journals ORDER BY id")
            yield {party: Reading(self._database, journal) for party, journal in journals}

    def rows(self, party: str) -> Iterator[Row]:
        return self._reading(party).rows()

    def thread(self, party: str, conversation: str) -> list[Row]:
        return self._reading(party).thread(conversation)

    def get(self, party: str, kind: str, key: str) -> Card | None:
        return self._reading(party).get(kind, key)

    def cards(
        self,
        party: str,
        kind: str,
        *,
        pending: bool | None = None,
        after: int = 0,
        limit: int = 100,
        newest_first: bool = False,
    ) -> list[Card]:
        return self._reading(party).cards(kind, pending, after, limit, newest_first)

    def post_order(self, party: str, id: str, body: Json) -> None:
        """Leave an order for the party's agent, running or not. While one with this id waits, it stands."""
        check_key(id)
        if (journal := find_journal(self._database, party)) is None:
            cause, known = f"{brief(party)} has no journal in this store", self.parties()
            fix = suggest(party, known) if known else "Start its agent first."
            raise InputError("unknown-party", cause, fix, file=str(self._location))
        sql = "INSERT INTO orders (journal, id, body) VALUES (?,?,?) ON CONFLICT DO NOTHING"
        with self._database.transaction():
            self._database.query(sql, journal, id, to_json(body))

    def orders(self, party: str) -> list[tuple[str, Json]]:
        return self._reading(party).orders()

    def recall_order(self, party: str, id: str) -> None:
        """Take back an order that waits. A running agent may have read it already."""
        with self._database.transaction():
            self._database.query(
                "DELETE FROM orders WHERE journal = ? AND id = ?", find_journal(self._database, party), id
            )

    def running(self, party: str) -> bool:
        """Whether a `Journal` is open for this party, in any process."""
        journal = find_journal(self._database, party)
        return journal is not None and backend.claimed(self._location, self._database, journal)

    def close(self) -> None:
        self._database.close()

    def _reading(self, party: str) -> Reading:
        return Reading(self._database, find_journal(self._database, party))


class Journal:
    def __init__(self, location: Location, party: str) -> None:
        self._writer = backend.claim(location, party)
        self._durable = Reading(self._writer.reader, self._writer.journal)
        self._batch = Batch(self._writer)
        self._unwritten = [self._batch]  # Oldest first, and ending in the one that is being filled.
        self._drafts: list[Draft] = []
        try:
            self.count, self._head = self._find_end(location)
            self._serial = self._durable.last_serial()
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
        if draft.kind == "opened" and draft.conversation:
            self._batch.opened.append((draft.conversation, self.count))
        elif draft.kind == "closed" and draft.conversation:
            self._batch.closed[draft.conversation] = to_json(draft.data or {})

    def put(self, kind: str, key: str, body: Json, *, pending: bool = False) -> None:
        check_key(key)
        text = to_json(body)
        if queued := self._batch.cards.get((kind, key)):
            serial = queued.serial
        else:
            serial = self._serial = self._batch.serial = self._serial + 1
        self._batch.cards[kind, key] = Put(text, bool(pending), serial)

    def drop(self, kind: str, key: str) -> None:
        check_key(key)
        self._batch.cards.pop((kind, key), None)
        self._batch.dropped.add((kind, key))

    def finish_order(self, id: str) -> None:
        check_key(id)
        self._batch.finished.add(id)

    def take(self) -> Batch:
        self._chain()
        batch, self._batch = self._batch, Batch(self._writer)
        if batch.closed or batch.cards or batch.dropped or batch.finished:
            self._unwritten.append(self._batch)
        else:  # Nothing in it can be read back, so it need not be reported as written.
            self._unwritten[-1] = self._batch
        return batch

    def written(self, batch: Batch) -> None:
        """Batches are written in order, so this one vouches for those before it."""
        for index, unwritten in enumerate(self._unwritten):
            if unwritten is batch:
                del self._unwritten[: index + 1]
                return

    def tombstone(self, conversation: str) -> Json | None:
        """What a closed conversation left behind; empty for one that was never closed, `None` for a new id."""
        for batch in reversed(self._unwritten):
            if text := batch.closed.get(conversation):
                tombstone: Json = json.loads(text)
                return tombstone
        return self._durable.tombstone(conversation)

    def get(self, kind: str, key: str) -> Card | None:
        """The card as last put, written or not. Its serial is only certain once it is written."""
        for batch in reversed(self._unwritten):
            if put := batch.cards.get((kind, key)):
                return Card(key, json.loads(put.body), put.pending, put.serial)
            if (kind, key) in batch.dropped:
                return None
        return self._durable.get(kind, key)

    def cards(
        self, kind: str, *, pending: bool | None = None, after: int = 0, limit: int = 100, newest_first: bool = False
    ) -> list[Card]:
        """One page of the durable cards. `after` is the last serial of the page before, or 0."""
        return self._durable.cards(kind, pending, after, limit, newest_first)

    def open_conversations(self) -> list[str]:
        """Those that are durably opened and not durably closed, oldest first."""
        return self._durable.open_conversations()

    def thread(self, conversation: str) -> list[Row]:
        """The durable entries of one conversation, in order."""
        return self._durable.thread(conversation)

    def orders(self) -> list[tuple[str, Json]]:
        """What other processes have posted and this one has not finished, oldest first."""
        waiting = self._durable.orders()
        return [order for order in waiting if not any(order[0] in batch.finished for batch in self._unwritten)]

    def close(self) -> None:
        """Give up the lock, whatever state the store is in. What is not yet written is lost."""
        self._writer.close()

    def _chain(self) -> None:
        for number, draft in enumerate(self._drafts, self.count - len(self._drafts) + 1):
            line, self._head, private = write_line(draft, number, self._head)
            self._batch.entries.append((number, draft.conversation, line, private))
        self._drafts.clear()

    def _find_end(self, location: Location) -> tuple[int, str]:
        if (line := self._durable.last_line()) is None:
            return 0, GENESIS
        try:
            entry = read_line(line)
        except CheckError as error:
            cause = f"the journal's last entry is damaged ({error.cause})"
            raise InputError("bad-store", cause, "Restore it from a backup.", file=str(location)) from None
        return entry.entry, entry.hash
