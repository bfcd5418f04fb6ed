"""Brings a database to the newest revision, in one transaction and one process at a time."""

import threading
from functools import cache
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory

from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.store.database import Schema, too_new, too_old
from fipa_negotiation.store.postgres.session import NAMESPACE, STATEMENT_SECONDS, Session

SCRIPTS = Path(__file__).with_name("migrations")
_LOCK = 0x464E4D31
_SECONDS = 600  # A migration may have to rewrite a large table.
_alembic_lock = threading.Lock()  # Alembic keeps its context in globals.


def prepare(session: Session, schema: Schema, *, create: bool) -> None:
    """Without `create`, only check."""
    revision = _revision(session, schema)
    if revision == _revisions(SCRIPTS)[0]:
        return
    if create:
        _upgrade(session, schema)
    elif revision is None:
        raise InputError("no-file", f"there is no {schema.name} here", "Check the URL.", file=str(session.url))
    else:
        raise too_old(schema, revision, session.url)


def _upgrade(session: Session, schema: Schema) -> None:
    config = Config(attributes={"connection": session.connection, "namespace": NAMESPACE})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    session.allow(_SECONDS)
    with _alembic_lock, session.transaction():
        session.query("SELECT pg_advisory_xact_lock(?, 0)", _LOCK)
        _revision(session, schema)  # A later release may have got here first.
        # IF NOT EXISTS would need the right to create schemas, even where an administrator has made this one.
        if not session.query("SELECT 1 FROM pg_namespace WHERE nspname = ?", NAMESPACE):
            session.query(f"CREATE SCHEMA {NAMESPACE}")
        command.upgrade(config, "head")
    session.allow(STATEMENT_SECONDS)


def _revision(session: Session, schema: Schema) -> str | None:
    if not session.query("SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = 'alembic_version'", NAMESPACE):
        return None
    rows = session.query(f"SELECT version_num FROM {NAMESPACE}.alembic_version")
    revision: str | None = rows[0][0] if rows else None
    if revision is not None and revision not in _revisions(SCRIPTS):
        raise too_new(schema, brief(revision), session.url)
    return revision


@cache
def _revisions(scripts: Path) -> list[str]:
    """Newest first."""
    return [script.revision for script in ScriptDirectory(str(scripts)).walk_revisions()]
