"""Where a store is: an SQLite file, or a PostgreSQL database. Nothing here ever shows a password."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from fipa_negotiation.errors import InputError

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*)://|(sqlite|postgres|postgresql):")
_FIX = "Give a path, sqlite:///PATH or postgresql://USER@HOST/DATABASE."


@dataclass(frozen=True, repr=False)
class DatabaseUrl:
    text: str
    """As libpq reads it, with any password."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.text)
        except ValueError:
            parts = None
        # An unescaped delimiter would leave part of a password where a host or a database is expected, and shown.
        if parts is None or parts.netloc.count("@") > 1 or "@" in parts.path + parts.query or "#" in self.text:
            fix = "Percent-encode any of @ / ? # [ ] in the password, or set PGPASSWORD."
            raise InputError("bad-store-url", "this is not a valid PostgreSQL URL", fix)

    def __str__(self) -> str:
        """Without the options, since `password` and `sslpassword` are among them."""
        parts = urlsplit(self.text)
        login, at, host = parts.netloc.rpartition("@")
        return f"postgresql://{login.partition(':')[0]}{at}{host}{parts.path}"

    def __repr__(self) -> str:
        return f"DatabaseUrl({str(self)!r})"


Location = Path | DatabaseUrl


def read_location(text: str, folder: Path) -> Location:
    """A relative path starts at `folder`. As in SQLAlchemy, an absolute one in a URL makes four slashes."""
    if text.startswith(("postgresql://", "postgres://")):
        return DatabaseUrl(text)
    path = text.removeprefix("sqlite:///")
    if scheme := _SCHEME.match(path):
        raise InputError("bad-store-url", f"a store cannot be at this {scheme[1] or scheme[2]} URL", _FIX)
    # libpq's keywords would otherwise become a file's name, password and all.
    if not path.strip() or "\0" in path or path == ":memory:" or re.match(r"(host|dbname|user|password)=", path):
        raise InputError("bad-store-url", "this names no file", _FIX)
    return folder / path
