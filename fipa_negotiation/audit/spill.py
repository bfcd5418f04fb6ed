"""What a verification must remember, in memory that does not grow with the record.

The rest goes to a scratch database. It has no name, so no other process can open it, and it goes when it is closed.
"""

import sqlite3
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar
from weakref import finalize

from fipa_negotiation.errors import UnavailableError

T = TypeVar("T")


class Scratch:
    def __init__(self, *tables: str) -> None:
        self._connection = sqlite3.connect("", check_same_thread=False)
        finalize(self, self._connection.close)
        for statement in ("PRAGMA journal_mode=OFF", *tables):
            self.query(statement)

    def query(self, sql: str, *parameters: object) -> list[Any]:
        return self._run(lambda: self._connection.execute(sql, parameters))

    def insert(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._run(lambda: self._connection.executemany(sql, rows))

    def _run(self, statement: Callable[[], sqlite3.Cursor]) -> list[Any]:
        try:
            return statement().fetchall()
        except sqlite3.Error as error:
            cause = f"cannot keep a temporary file for so long a record ({error})"
            raise UnavailableError("no-scratch", cause, "Set TMPDIR to a folder with free space.") from None


class Spill(Generic[T]):
    """A mapping that holds only its most recently used values. A value may be changed until the next is asked for."""

    def __init__(self, most: int, pack: Callable[[T], bytes], unpack: Callable[[bytes], T]) -> None:
        self._most, self._pack, self._unpack = most, pack, unpack
        self.held: OrderedDict[str, T] = OrderedDict()
        self._scratch: Scratch | None = None

    def get(self, key: str) -> T | None:
        if (value := self.held.get(key)) is not None:
            self.held.move_to_end(key)
        elif (packed := self._take(key)) is not None:
            self._hold(key, value := self._unpack(packed))
        return value

    def __getitem__(self, key: str) -> T:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value

    def __setitem__(self, key: str, value: T) -> None:
        self._take(key)
        self._hold(key, value)

    def __delitem__(self, key: str) -> None:
        if self.held.pop(key, None) is None and self._take(key) is None:
            raise KeyError(key)

    def _take(self, key: str) -> bytes | None:
        if self._scratch is None:
            return None
        key = ascii(key)  # A record may name anything, and SQLite would refuse some keys and convert others.
        if not (rows := self._scratch.query("SELECT value FROM spill WHERE key = ?", key)):
            return None
        self._scratch.query("DELETE FROM spill WHERE key = ?", key)
        return bytes(rows[0][0])

    def _hold(self, key: str, value: T) -> None:
        self.held[key] = value
        self.held.move_to_end(key)
        if len(self.held) > self._most:
            oldest, value = self.held.popitem(last=False)
            self._scratch = self._scratch or Scratch("CREATE TABLE spill (key TEXT PRIMARY KEY, value BLOB)")
            self._scratch.query("INSERT INTO spill VALUES (?, ?)", ascii(oldest), self._pack(value))
