"""Chooses SQLite or PostgreSQL by a store's location. A file never costs the import of SQLAlchemy."""

from pathlib import Path

from fipa_negotiation.errors import InputError
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.store import journal_file
from fipa_negotiation.store.batch import Writer
from fipa_negotiation.store.database import Database, Queries, Schema, Snapshots
from fipa_negotiation.store.location import Location
from fipa_negotiation.store.reading import check_key

_EXTRA = ("postgres", "a store in PostgreSQL")


def connect(location: Location, schema: Schema, *, create: bool, at_rest: bool = False) -> Snapshots:
    if isinstance(location, Path):
        return Database(location, schema, create=create, at_rest=at_rest)
    with needs_extra(*_EXTRA):
        from fipa_negotiation.store.postgres import database
    return database.Database(location, schema, create=create)


def claim(location: Location, party: str) -> Writer:
    check_key(party)
    if isinstance(location, Path):
        right = journal_file.claim(location, party)
    else:
        with needs_extra(*_EXTRA):
            from fipa_negotiation.store.postgres import writer
        right = writer.claim(location, party)
    if right is None:
        raise InputError("in-use", f"{party} is running on this store", "Stop it first.", file=str(location))
    return right


def claimed(location: Location, database: Queries, journal: int) -> bool:
    if isinstance(location, Path):
        return journal_file.claimed(location, journal)
    with needs_extra(*_EXTRA):
        from fipa_negotiation.store.postgres import writer
    return writer.claimed(database, journal)
