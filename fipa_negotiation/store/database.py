"""One SQLite file: durable on commit, private to its owner, and stamped with its kind and version."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from fipa_negotiation.errors import InputError, NegotiationError, UnavailableError


@dataclass(frozen=True)
class Schema:
    name: str
    application_id: int
    version: int
    tables: tuple[str, ...]


class Queries(Protocol):
    """What SQLite and PostgreSQL both offer. Parameters are written `?`."""

    def query(self, sql: str, *parameters: object) -> list[Any]: ...

    def transaction(self) -> AbstractContextManager[object]:
        """The queries inside are all or nothing, and no other such transaction runs meanwhile."""

    def close(self) -> None: ...


def literal(text: str | None) -> str:
    """SQLite's only escape is a doubled quote. The driver refuses a script that holds a NUL."""
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"


class Database:
    """Safe to use from several threads, one at a time."""

    def __init__(self, path: Path, schema: Schema, *, create: bool = True) -> None:
        self.path, self._schema, self._lock = path, schema, threading.RLock()
        if not create and not path.is_file():
            raise InputError("no-file", f"there is no {schema.name} here", "Check the path.", file=str(path))
        with self._reporting():
            if create and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
            self._connection = sqlite3.connect(
                self._uri(create), timeout=30, isolation_level=None, check_same_thread=False, uri=True
            )
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def _uri(self, create: bool) -> str:
        # A reader in a read-only folder, such as an archive, cannot make SQLite's side files.
        frozen = not create and not os.access(self.path.parent, os.W_OK)
        frozen = frozen and not Path(f"{self.path}-wal").exists()
        return self.path.resolve().as_uri() + ("?immutable=1" if frozen else "")

    def _prepare(self, create: bool) -> None:
        schema = self._schema
        if create and self._stamp() == (0, 0) and not self.query("SELECT 1 FROM sqlite_master"):
            self.query("PRAGMA journal_mode=WAL")
            with self.transaction() as connection:
                if self._stamp() == (0, 0):  # Another process may have got here first.
                    for statement in schema.tables:
                        connection.execute(statement)
                    connection.execute(f"PRAGMA application_id={schema.application_id}")
                    connection.execute(f"PRAGMA user_version={schema.version}")
        kind, version = self._stamp()
        if kind != schema.application_id:
            raise InputError("bad-store", f"this is not a {schema.name}", "Check the path.", file=str(self.path))
        if version != schema.version:
            cause = f"this {schema.name} has format version {version}"
            raise InputError("unknown-version", cause, "Upgrade fipa-negotiation.", file=str(self.path))
        self.query("PRAGMA synchronous=FULL")

    def _stamp(self) -> tuple[object, object]:
        return self.query("PRAGMA application_id")[0][0], self.query("PRAGMA user_version")[0][0]

    def query(self, sql: str, *parameters: object) -> list[Any]:
        """Run one statement as a transaction of its own."""
        try:
            with self._lock:
                return self._connection.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def run(self, script: str) -> None:
        """Run statements whose values are `literal`s.

        It takes Python's global lock back once a statement, where bound parameters take it five
        times. In a thread beside a busy event loop, that waiting costs more than the disk.
        """
        with self._lock:
            try:
                self._connection.executescript(script)
            except sqlite3.Error as error:
                with suppress(sqlite3.Error):
                    self._connection.rollback()
                raise self._explain(error) from error

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Take the write lock first, so that what is read inside still holds at the commit."""
        with self._lock, self._reporting():
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield self._connection

    def close(self) -> None:
        with self._lock, suppress(sqlite3.Error):
            self._connection.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._explain(error) from error

    def _explain(self, error: Exception) -> NegotiationError:
        if type(error) is sqlite3.DatabaseError:
            cause = f"this is not a readable {self._schema.name} ({error})"
            return InputError("bad-store", cause, "Check the path, or restore it.", file=str(self.path))
        cause = f"cannot use the {self._schema.name} {self.path}: {error}"
        return UnavailableError("store-failed", cause, "Check the disk's space and permissions.")
