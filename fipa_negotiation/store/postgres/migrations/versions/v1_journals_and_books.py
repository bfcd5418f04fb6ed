"""Journals and books."""

from alembic import op
from sqlalchemy import BigInteger, Boolean, Column, Identity, Integer, Text, UniqueConstraint, text

revision = "1"
down_revision = None

_KEY = Text(collation="C")


def upgrade() -> None:
    _journals()
    _books()


def _journals() -> None:
    op.create_table(
        "journals",
        Column("id", Integer, Identity(), primary_key=True),
        Column("party", _KEY, nullable=False, unique=True),
        Column("serial", BigInteger, nullable=False, server_default="0"),
    )
    op.create_table(
        "entries",
        Column("journal", Integer, primary_key=True),
        Column("entry", BigInteger, primary_key=True),
        Column("conversation", _KEY),
        Column("line", Text, nullable=False),
        Column("private", Text),
    )
    threaded = text("conversation IS NOT NULL")
    op.create_index("entries_thread", "entries", ["journal", "conversation", "entry"], postgresql_where=threaded)
    op.create_table(
        "conversations",
        Column("journal", Integer, primary_key=True),
        Column("id", _KEY, primary_key=True),
        Column("opened", BigInteger, nullable=False),
        Column("tombstone", Text),
    )
    unclosed = text("tombstone IS NULL")
    op.create_index("conversations_open", "conversations", ["journal", "opened"], postgresql_where=unclosed)
    op.create_table(
        "cards",
        Column("journal", Integer, primary_key=True),
        Column("kind", _KEY, primary_key=True),
        Column("key", _KEY, primary_key=True),
        Column("pending", Boolean, nullable=False),
        Column("serial", BigInteger, nullable=False),
        Column("body", Text, nullable=False),
    )
    op.create_index("cards_listing", "cards", ["pending", "journal", "kind", "serial"])
    op.create_table(
        "orders",
        Column("number", BigInteger, Identity(), primary_key=True),
        Column("journal", Integer, nullable=False),
        Column("id", _KEY, nullable=False),
        Column("body", Text, nullable=False),
        UniqueConstraint("journal", "id"),
    )


def _books() -> None:
    op.create_table(
        "totals",
        Column("account", _KEY, primary_key=True),
        Column("day", _KEY, primary_key=True),
        Column("spent", Text, nullable=False),
        Column("held", Text, nullable=False),
    )
    op.create_table(
        "holds",
        Column("transaction_id", _KEY, primary_key=True),
        Column("agent", _KEY, primary_key=True),
        Column("conversation", _KEY, nullable=False),
        Column("state", _KEY, nullable=False),
        Column("details", Text, nullable=False),
    )
    op.create_index("holds_conversation", "holds", ["conversation", "agent"])
    op.create_index("holds_open", "holds", ["state"], postgresql_where=text("state = 'held'"))
    op.create_table("decisions", Column("transaction_id", _KEY, primary_key=True), Column("jws", Text, nullable=False))
    op.create_table(
        "revocations",
        Column("principal", _KEY, primary_key=True),
        Column("number", BigInteger, nullable=False),
        Column("jws", Text, nullable=False),
    )
