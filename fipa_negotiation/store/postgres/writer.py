"""Writes one journal to PostgreSQL.

The session that writes is the one that holds the journal's advisory lock, and it is never replaced.
So a writer that has lost its lock cannot write, and whoever takes the lock next sees all that it wrote.
"""

import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from sqlalchemy import Connection, Executable, bindparam
from sqlalchemy.dialects.postgresql import insert

from fipa_negotiation.store.batch import Batch, Writer
from fipa_negotiation.store.database import Queries
from fipa_negotiation.store.journal_file import SCHEMA
from fipa_negotiation.store.location import DatabaseUrl
from fipa_negotiation.store.postgres.database import Database, open_session
from fipa_negotiation.store.postgres.session import Session
from fipa_negotiation.store.postgres.tables import cards, conversations, entries, journals, orders
from fipa_negotiation.store.reading import find_journal

_LOCKS = SCHEMA.application_id  # The first half of each lock's key. The second is the journal's id.
_TRIES, _PAUSE = 10, 0.05

_JOURNAL, _ID = bindparam("of_journal", type_=journals.c.id.type), bindparam("of_id", type_=orders.c.id.type)
_APPEND, _OPEN = entries.insert(), conversations.insert()
_CLOSE = conversations.update().where(conversations.c.journal == _JOURNAL, conversations.c.id == _ID)
_DROP = cards.delete().where(cards.c.journal == _JOURNAL, cards.c.kind == bindparam("kind"), cards.c.key == _ID)
_PUT = insert(cards)
_PUT = _PUT.on_conflict_do_update(
    constraint=cards.primary_key, set_={"pending": _PUT.excluded.pending, "body": _PUT.excluded.body}
)
_COUNT = journals.update().where(journals.c.id == _JOURNAL)
_FINISH = orders.delete().where(orders.c.journal == _JOURNAL, orders.c.id == _ID)


class _SessionWriter(Writer):
    def __init__(self, journal: int, session: Session, reader: Queries) -> None:
        super().__init__(journal, self, reader)
        self._session, self._committing = session, threading.Lock()

    def commit(self, batches: Sequence[Batch]) -> None:
        with self._committing, self._session.transaction():
            for batch in batches:
                _apply(self._session.connection, batch)

    def _release(self) -> None:
        with self._committing:
            self._session.close(unlock=True)
        self.reader.close()


def claim(url: DatabaseUrl, party: str) -> Writer | None:
    """The right to write a party's journal, unless another has it."""
    with ExitStack() as stack:
        session = open_session(url, SCHEMA, create=True)
        stack.callback(session.close)
        while (journal := find_journal(session, party)) is None:
            session.query("INSERT INTO journals (party) VALUES (?) ON CONFLICT DO NOTHING", party)
        if not _lock(session, journal):
            return None
        writer = _SessionWriter(journal, session, Database(url, SCHEMA, create=False))
        stack.pop_all()
        return writer


def claimed(database: Queries, journal: int) -> bool:
    """Asks without taking the lock, which could turn away an agent that is starting."""
    sql = (
        "SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database AND datname = current_database()"
        " WHERE locktype = 'advisory' AND granted AND classid::bigint = ? AND objid::bigint = ? AND objsubid = 2"
    )
    return bool(database.query(sql, _LOCKS, journal))


def _lock(session: Session, journal: int) -> bool:
    for _ in range(_TRIES):
        if session.query("SELECT pg_try_advisory_lock(?, ?)", _LOCKS, journal)[0][0]:
            return True
        time.sleep(_PAUSE)  # The server takes a moment to notice that the last writer was killed.
    return False


def _apply(connection: Connection, batch: Batch) -> None:
    ours, of = {"journal": batch.writer.journal}, {"of_journal": batch.writer.journal}
    columns = ("entry", "conversation", "line", "private")
    steps: list[tuple[Executable, list[dict[str, Any]]]] = [
        (_APPEND, [{**ours, **dict(zip(columns, entry, strict=True))} for entry in batch.entries]),
        (_OPEN, [{**ours, "id": conversation, "opened": entry} for conversation, entry in batch.opened]),
        (_CLOSE, [{**of, "of_id": conversation, "tombstone": text} for conversation, text in batch.closed.items()]),
        (_DROP, [{**of, "kind": kind, "of_id": key} for kind, key in batch.dropped]),
        (_PUT, [{**ours, "kind": kind, "key": key, **put._asdict()} for (kind, key), put in batch.cards.items()]),
        (_COUNT, [{**of, "serial": batch.serial}] if batch.serial else []),
        (_FINISH, [{**of, "of_id": order} for order in batch.finished]),
    ]
    for statement, rows in steps:
        if rows:
            connection.execute(statement, rows)
