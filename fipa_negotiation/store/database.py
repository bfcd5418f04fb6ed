"""One SQLite file: durable on commit, private to its owner, and stamped with its kind and version."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Protocol

from fipa_negotiation.errors import InputError, NegotiationError, UnavailableError

_WAIT = 30  # Seconds, for another process's lock.


@dataclass(frozen=True)
class Schema:
    name: str
    application_id: int
    version: int
    tables: tuple[str, ...]
    """Makes the current version in an empty file."""
    upgrades: tuple[tuple[str, ...], ...] = ()
    """The statements that take version 1 to 2, then 2 to 3, and so on."""

    def __post_init__(self) -> None:
        if len(self.upgrades) != self.version - 1:
            raise ValueError(f"the {self.name} needs one upgrade for each version after the first")


def too_new(schema: Schema, version: object, place: object) -> InputError:
    cause = f"this {schema.name} has format version {version}"
    return InputError("unknown-version", cause, "Upgrade fipa-negotiation.", file=str(place))


def too_old(schema: Schema, version: object, place: object) -> InputError:
    cause = f"this {schema.name} has the older format version {version}"
    return InputError("old-version", cause, "Start its agent once, which upgrades it.", file=str(place))


class Queries(Protocol):
    """What SQLite and PostgreSQL both offer. Parameters are written `?`."""

    def query(self, sql: str, *parameters: object) -> list[Any]: ...

    def transaction(self) -> AbstractContextManager[object]:
        """The queries inside are all or nothing, and no other such transaction runs meanwhile."""

    def close(self) -> None: ...


class Snapshots(Queries, Protocol):
    def snapshot(self) -> AbstractContextManager[object]:
        """The queries inside only read, see one state of the store, and keep no writer waiting."""


def literal(text: str | None) -> str:
    """SQLite's only escape is a doubled quote. The driver refuses a script that holds a NUL."""
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"


class Database:
    """Safe to use from several threads, one at a time."""

    def __init__(self, path: Path, schema: Schema, *, create: bool = True, at_rest: bool = False) -> None:
        """`at_rest` reads without locks or side files. The caller must discard what it read if the file has changed."""
        self.path, self._schema, self._lock = path, schema, threading.RLock()
        if not create and not path.is_file():
            raise InputError("no-file", f"there is no {schema.name} here", "Check the path.", file=str(path))
        with self._reporting():
            if create and not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
            self._connection = sqlite3.connect(
                self._uri(create, at_rest), timeout=_WAIT, isolation_level=None, check_same_thread=False, uri=True
            )
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def _uri(self, create: bool, at_rest: bool) -> str:
        # A reader in a read-only folder, such as an archive, cannot make SQLite's side files.
        frozen = not create and not os.access(self.path.parent, os.W_OK)
        frozen = at_rest or (frozen and not Path(f"{self.path}-wal").exists())
        return self.path.resolve().as_uri() + ("?immutable=1" if frozen else "")

    def _prepare(self, create: bool) -> None:
        self.query("PRAGMA synchronous=FULL")
        version = self._version(create)
        if version == self._schema.version:
            return
        if not create:
            raise too_old(self._schema, version, self.path)
        self._use_wal()
        with self.transaction() as connection:
            version = self._version(create)  # Another process may have got here first.
            steps = self._schema.upgrades[version - 1 :] if version else [self._schema.tables]
            for statement in chain(*steps):
                connection.execute(statement)
            connection.execute(f"PRAGMA application_id={self._schema.application_id}")
            connection.execute(f"PRAGMA user_version={self._schema.version}")

    def _version(self, create: bool) -> int:
        """0 for an empty file."""
        schema = self._schema
        ((kind, version, filled),) = self.query(
            "SELECT *, EXISTS (SELECT 1 FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
        )
        if create and not (kind or version or filled):
            return 0
        if kind != schema.application_id or version < 1:
            raise InputError("bad-store", f"this is not a {schema.name}", "Check the path.", file=str(self.path))
        if version > schema.version:
            raise too_new(schema, version, self.path)
        return int(version)

    def _use_wal(self) -> None:
        """SQLite does not wait for this lock, which another process that is making the file may have."""
        deadline = time.monotonic() + _WAIT
        with self._reporting():
            while True:
                try:
                    self._connection.execute("PRAGMA journal_mode=WAL").fetchall()
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                time.sleep(0.01)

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

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with self._lock:
            self.query("BEGIN")
            try:
                yield
            finally:
                with suppress(sqlite3.Error):
                    self._connection.rollback()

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
            fix = f"Check the path, or restore it. A copy is damaged by an old {self.path.name}-wal left beside it."
            return InputError("bad-store", cause, fix, file=str(self.path))
        cause = f"cannot use the {self._schema.name} {self.path}: {error}"
        return UnavailableError("store-failed", cause, "Check the disk's space and permissions.")
