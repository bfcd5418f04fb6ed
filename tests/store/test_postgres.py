import shutil
import traceback
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine, inspect

from fipa_negotiation import InputError, UnavailableError
from fipa_negotiation.store.books import Account, Books, Hold
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.store.journal import Journal, Store, write
from fipa_negotiation.store.journal_file import SCHEMA
from fipa_negotiation.store.location import DatabaseUrl
from fipa_negotiation.store.postgres import migrate, session
from fipa_negotiation.store.postgres.database import Database
from fipa_negotiation.store.postgres.tables import metadata

ACCOUNT = Account("budget", Decimal(100), date.min, date.max)
HOLD = Hold("c/1", "a@x", [], Decimal(10), date(2030, 1, 1), "")


def attempt(journal):
    journal.append(Draft("exception", 1))
    (error,) = write([journal.take()])
    return error and (type(error), error.code)


def hang_up(postgres):
    with postgres.connect() as connection:
        connection.execute("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = 'store'")


def test_a_killed_server_stops_the_writer_for_good_and_the_others_until_it_is_back(postgres, url, keep):
    journal, idle, books, store = map(keep, [Journal(url, "a@x"), Journal(url, "b@x"), Books(url), Store(url)])
    unaware = keep(Books(url))
    assert attempt(journal) is None
    books.hold(HOLD, [ACCOUNT])
    postgres.kill()
    try:
        assert attempt(journal) == (UnavailableError, "store-failed")
        for call in books.open_holds, store.parties, journal.orders, lambda: Journal(url, "c@x"):
            with pytest.raises(UnavailableError, match="store-failed"):
                call()
        idle.close()
    finally:
        postgres.start()
    assert attempt(journal) == (UnavailableError, "store-failed")
    assert unaware.settle("c/1", "a@x", commit=True) and books.balance(ACCOUNT).spent == 10
    assert not store.running("a@x")
    journal.close()
    journal = keep(Journal(url, "a@x"))
    assert (journal.count, attempt(journal)) == (1, None)


def test_a_writer_that_lost_its_lock_unawares_cannot_write_beside_its_successor(postgres, url, keep):
    old = keep(Journal(url, "a@x"))
    hang_up(postgres)
    new = keep(Journal(url, "a@x"))
    assert (attempt(old), attempt(new)) == ((UnavailableError, "store-failed"), None)
    old.close()
    assert keep(Store(url)).running("a@x")


def test_a_transaction_is_never_continued_on_a_new_connection(postgres, url, keep):
    database = keep(Database(url, SCHEMA, create=True))
    with pytest.raises(UnavailableError), database.transaction():
        database.query("INSERT INTO decisions VALUES ('1', '')")
        hang_up(postgres)
        database.query("INSERT INTO decisions VALUES ('2', '')")
    assert database.query("SELECT * FROM decisions") == []
    database.close()
    with pytest.raises(UnavailableError):
        database.query("SELECT 1")


def test_a_frozen_server_is_given_up_on(postgres, url, keep, monkeypatch):
    Books(url).close()
    for name, seconds in [("CONNECT", 2), ("STATEMENT", 1), ("GRACE", 0.2)]:
        monkeypatch.setattr(session, f"{name}_SECONDS", seconds)
    journal, idle, books = map(keep, [Journal(url, "a@x"), Journal(url, "b@x"), Books(url)])
    with postgres.frozen():
        assert attempt(journal) == (UnavailableError, "store-failed")
        for reason in "did not answer", "timeout expired":
            with pytest.raises(UnavailableError, match=reason):
                books.hold(HOLD, [ACCOUNT])
        journal.close()
        idle.close()
    assert books.open_holds() == [] and attempt(keep(Journal(url, "a@x"))) is None


def test_a_blocked_statement_times_out(postgres, url, keep, monkeypatch):
    Books(url).close()
    monkeypatch.setattr(session, "STATEMENT_SECONDS", 1)
    books = keep(Books(url))
    with postgres.connect("store") as other, other.transaction():
        other.execute("LOCK TABLE fipa_negotiation.totals")
        with pytest.raises(UnavailableError, match="statement timeout"):
            books.hold(HOLD, [ACCOUNT], overdraw=True)
    assert books.open_holds() == []


def test_commits_are_synchronous_whatever_the_database_s_default(postgres, url, keep):
    with postgres.connect() as connection:
        connection.execute("ALTER DATABASE store SET synchronous_commit = off")
    assert keep(session.Session(url)).query("SHOW synchronous_commit") == [("on",)]


def test_the_password_may_come_from_the_environment_and_is_never_shown(postgres, url, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    Books(DatabaseUrl(str(url))).close()
    secret = postgres.password
    for old, new, kind in [
        (secret, f"{secret}x", UnavailableError),
        ("/store", "/missing", UnavailableError),
        (secret, f"{secret}%zz", InputError),
        ("/store", "/store?colour=red", InputError),
    ]:
        with pytest.raises(kind) as caught:
            Journal(DatabaseUrl(url.text.replace(old, new)), "a@x")
        assert secret not in "".join([*traceback.format_exception(caught.value), repr(caught.value)])


def test_a_role_needs_only_its_own_schema_and_the_database_s_other_tables_are_left_alone(postgres, url, keep):
    with postgres.connect("store") as connection:
        connection.execute(f"CREATE ROLE agent LOGIN PASSWORD '{postgres.password}'")
        connection.execute("CREATE SCHEMA fipa_negotiation AUTHORIZATION agent")
        connection.execute("CREATE TABLE orders (item text); CREATE TABLE alembic_version AS SELECT 'theirs'")
    journal = keep(Journal(DatabaseUrl(url.text.replace("tester", "agent")), "a@x"))
    assert (attempt(journal), journal.orders()) == (None, [])


def test_a_database_that_cannot_hold_every_key_is_refused(postgres, url):
    with postgres.connect() as connection:
        connection.execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(InputError, match="LATIN1"):
        Books(DatabaseUrl(url.text.replace("/store", "/latin")))


def test_the_migrations_make_the_defined_tables_which_match_those_of_the_files(url, keep):
    def catalogue(namespace):
        columns = "SELECT table_name, column_name, ordinal_position, data_type, collation_name, is_nullable,"
        columns += " column_default, is_identity FROM information_schema.columns WHERE table_schema = ?"
        indexes = "SELECT tablename, replace(indexdef, schemaname || '.', '') FROM pg_indexes WHERE schemaname = ?"
        rows = database.query(columns, namespace) + database.query(indexes, namespace)
        return {row for row in rows if row[0] != "alembic_version"}

    database = keep(Database(url, SCHEMA, create=True))
    metadata.create_all(create_engine(url.text.replace("postgresql", "postgresql+psycopg"), poolclass=NullPool))
    assert catalogue("fipa_negotiation") == catalogue("public") != set()
    Journal(Path("journal.db"), "a@x").close()
    Books(Path("books.db")).close()
    files = [inspect(create_engine(f"sqlite:///{name}.db", poolclass=NullPool)) for name in ("journal", "books")]
    found = {name: [c["name"] for c in file.get_columns(name)] for file in files for name in file.get_table_names()}
    assert found == {name: table.columns.keys() for name, table in metadata.tables.items()}


def test_a_writer_upgrades_an_older_database_wholly_or_not_at_all_and_a_newer_one_is_refused(url, keep, monkeypatch):
    def release(name, statement):
        scripts = Path(shutil.copytree(shipped, name)).resolve()
        (scripts / "versions" / "next.py").write_text(
            f"from alembic import op\nrevision, down_revision = 'next', {migrate._revisions(shipped)[0]!r}\n"
            f"def upgrade(): op.execute('CREATE TABLE extra (a text)'); op.execute({statement!r})"
        )
        monkeypatch.setattr(migrate, "SCRIPTS", scripts)

    shipped = migrate.SCRIPTS
    keep(Books(url)).hold(HOLD, [ACCOUNT])
    release("broken", "SELECT 1 / 0")
    with pytest.raises(UnavailableError, match="division by zero"):
        Books(url)
    release("sound", "SELECT 1")
    with pytest.raises(InputError, match="old-version"):
        Store(url)
    assert keep(Books(url)).balance(ACCOUNT).held == 10
    monkeypatch.undo()
    for opening in Books, Store, lambda url: Journal(url, "a@x"):
        with pytest.raises(InputError, match="unknown-version"):
            opening(url)


def test_the_missing_extra_is_named(url, elsewhere):
    said = elsewhere(url, "sys.modules['sqlalchemy'] = None; Books(location)").communicate()[0]
    assert "[missing-extra]" in said and "[postgres]" in said
