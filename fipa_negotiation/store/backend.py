"""Chooses SQLite or PostgreSQL by a store's location."""

from pathlib import Path

from fipa_negotiation.errors import InputError
from fipa_negotiation.store import journal_file
from fipa_negotiation.store.batch import Writer
from fipa_negotiation.store.database import Database, Queries, Schema
from fipa_negotiation.store.location import Location


def connect(location: Location, schema: Schema, *, create: bool) -> Queries:
    assert isinstance(location, Path)
    return Database(location, schema, create=create)


def claim(location: Location, party: str) -> Writer:
    assert isinstance(location, Path)
    if not (writer := journal_file.claim(location, party)):
        raise InputError("in-use", f"{party} is running on this store", "Stop it first.", file=str(location))
    return writer


def claimed(location: Location, database: Queries, journal: int) -> bool:
    assert isinstance(location, Path)
    return journal_file.claimed(location, journal)
