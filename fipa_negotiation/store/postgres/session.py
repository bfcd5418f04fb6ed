"""One session on a PostgreSQL server. No wait is without a limit, and no error shows a password or a row.

Any failure ends the session for good, and with it its transaction and its locks.
"""

import os
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from fipa_negotiation.errors import InputError, UnavailableError
from fipa_negotiation.store.location import DatabaseUrl

NAMESPACE = "fipa_negotiation"
CONNECT_SECONDS = 5
STATEMENT_SECONDS = 5.0
GRACE_SECONDS = 2.0  # For the server to report its own timeout, before we give up on it.

_T = TypeVar("_T")

# The URL may set these otherwise.
_OPTIONS = {
    "application_name": "fipa-negotiation",
    "target_session_attrs": "primary",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "11000",
}
_SETTINGS = {
    "search_path": NAMESPACE,
    # What is read after a lock is taken must include all that its last holder wrote.
    "default_transaction_isolation": "read committed",
    # The server frees the locks of a client that has vanished or frozen, and not those of one that is idle.
    "tcp_keepalives_idle": "5",
    "tcp_keepalives_interval": "2",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "11000",
    "idle_in_transaction_session_timeout": "10s",
    "idle_session_timeout": "0",
}


class _Driver(psycopg.Connection[Any]):
    """Gives up on a frozen server, which enforces no timeout while its kernel still answers keepalives."""

    patience = CONNECT_SECONDS + GRACE_SECONDS
    gave_up = False

    def wait(self, gen: Generator[Any, Any, _T], *args: Any, **kwargs: Any) -> _T:
        return super().wait(self._limited(gen), *args, **kwargs)

    def _limited(self, steps: Generator[Any, Any, _T]) -> Generator[Any, Any, _T]:
        """psycopg resumes this ten times a second, with nothing if the socket is not ready."""
        deadline = time.monotonic() + self.patience
        try:
            wanted = next(steps)
            while (ready := (yield wanted)) or time.monotonic() < deadline:
                wanted = steps.send(ready)
        except StopIteration as stop:
            result: _T = stop.value
            return result
        self.gave_up = True
        self.close()
        raise psycopg.OperationalError(f"the server did not answer in {self.patience:g} seconds")


class Session:
    """For one thread at a time. Each statement outside `transaction` commits by itself."""

    def __init__(self, url: DatabaseUrl) -> None:
        self.url, self.closed, self.lost = url, False, False
        """`lost` says that it ended because the server hung up."""
        try:
            self._driver = _Driver.connect(autocommit=True, **_options(url))
        except psycopg.Error as error:
            raise _failed(url, _reason(error)) from None
        with self._reporting():
            engine = create_engine(
                "postgresql+psycopg://",
                creator=lambda: self._driver,
                poolclass=NullPool,
                isolation_level="AUTOCOMMIT",
                use_native_hstore=False,
                hide_parameters=True,
            )
            self.connection = engine.connect()
            self._configure()

    def query(self, sql: str, *parameters: object) -> list[Any]:
        with self._reporting():
            result = self.connection.exec_driver_sql(sql.replace("?", "%s"), parameters)
            return [tuple(row) for row in result] if result.returns_rows else []

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Inside it, `connection` may be used directly."""
        self.query("BEGIN")
        try:
            with self._reporting():
                yield
        except BaseException:
            with suppress(UnavailableError):
                self.query("ROLLBACK")
            raise
        self.query("COMMIT")

    def allow(self, seconds: float) -> None:
        """Set how long each statement may take from now on."""
        self._driver.patience = seconds + GRACE_SECONDS
        self.query("SELECT set_config('statement_timeout', ?, false)", f"{seconds * 1000:.0f}")

    def close(self, *, unlock: bool = False) -> None:
        """The server frees a closed session's locks soon. With `unlock`, one that answers has done so on return."""
        if self.closed:
            return
        self.closed = True
        if unlock:
            self._driver.patience = GRACE_SECONDS
            with suppress(psycopg.Error):
                self._driver.execute("SELECT pg_advisory_unlock_all()")
        self._driver.close()
        if hasattr(self, "connection"):
            self.connection.invalidate()  # Or else SQLAlchemy would try to roll back.
            self.connection.close()

    def _configure(self) -> None:
        self.allow(STATEMENT_SECONDS)
        self.query(
            "SELECT set_config(name, value, false) FROM unnest(?::text[], ?::text[]) AS wanted (name, value)",
            list(_SETTINGS),
            list(_SETTINGS.values()),
        )
        ((flush, encoding),) = self.query(
            "SELECT current_setting('synchronous_commit'), current_setting('server_encoding')"
        )
        if flush != "remote_apply":  # The only level above "on".
            self.query("SET synchronous_commit = on")
        if encoding not in ("UTF8", "SQL_ASCII"):
            self.close()
            cause, fix = f"this database's encoding is {encoding}", "Create one with ENCODING 'UTF8'."
            raise InputError("bad-store", cause, fix, file=str(self.url))

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        if self.closed:
            raise _failed(self.url, "the connection is closed")
        try:
            yield
        except (SQLAlchemyError, psycopg.Error) as error:
            self.lost = self._driver.closed and not self._driver.gave_up
            self.close()
            raise _failed(self.url, _reason(error)) from None


def _options(url: DatabaseUrl) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url.text)
    except (psycopg.Error, UnicodeError):  # libpq's message may quote the password.
        fix = "Check its options against libpq's, and percent-encode the password."
        raise InputError("bad-store-url", "libpq cannot read this URL", fix, file=str(url)) from None
    timeout = os.environ.get("PGCONNECT_TIMEOUT", CONNECT_SECONDS)
    return {**_OPTIONS, "connect_timeout": timeout, **given, "client_encoding": "UTF8"}


def _reason(error: BaseException) -> str:
    """The first line only, since those after it may quote a row."""
    if isinstance(error, DBAPIError) and error.orig:
        error = error.orig
    return " ".join(str(error).partition("\n")[0].split()).rstrip(".")


def _failed(url: DatabaseUrl, reason: str) -> UnavailableError:
    fix = "Check the server, its disk, the URL and the password."
    return UnavailableError("store-failed", f"cannot use the database {url}: {reason}", fix)
