"""The tables as the newest migration leaves them. Their names and columns are those of the SQLite files."""

from sqlalchemy import BigInteger, Boolean, Column, Identity, Index, Integer, MetaData, Table, Text, UniqueConstraint
from sqlalchemy import text as sql

# Keys sort by their bytes, as in SQLite, so that no upgrade of the server's locales can damage an index.
_KEY = Text(collation="C")

metadata = MetaData()

journals = Table(
    "journals",
    metadata,
    Column("id", Integer, Identity(), primary_key=True),
    Column("party", _KEY, nullable=False, unique=True),
    Column("serial", BigInteger, nullable=False, server_default="0"),
)
entries = Table(
    "entries",
    metadata,
    Column("journal", Integer, primary_key=True),
    Column("entry", BigInteger, primary_key=True),
    Column("conversation", _KEY),
    Column("line", Text, nullable=False),  # Not JSON: the chain covers the exact bytes.
    Column("private", Text),
    Index("entries_thread", "journal", "conversation", "entry", postgresql_where=sql("conversation IS NOT NULL")),
)
conversations = Table(
    "conversations",
    metadata,
    Column("journal", Integer, primary_key=True),
    Column("id", _KEY, primary_key=True),
    Column("opened", BigInteger, nullable=False),
    Column("tombstone", Text),
    Index("conversations_open", "journal", "opened", postgresql_where=sql("tombstone IS NULL")),
)
cards = Table(
    "cards",
    metadata,
    Column("journal", Integer, primary_key=True),
    Column("kind", _KEY, primary_key=True),
    Column("key", _KEY, primary_key=True),
    Column("pending", Boolean, nullable=False),
    Column("serial", BigInteger, nullable=False),
    Column("body", Text, nullable=False),
    # With the same first columns as the key, a planner that has no statistics yet would scan this to find one card.
    Index("cards_listing", "pending", "journal", "kind", "serial"),
)
orders = Table(
    "orders",
    metadata,
    Column("number", BigInteger, Identity(), primary_key=True),
    Column("journal", Integer, nullable=False),
    Column("id", _KEY, nullable=False),
    Column("body", Text, nullable=False),
    UniqueConstraint("journal", "id"),
)

totals = Table(
    "totals",
    metadata,
    Column("account", _KEY, primary_key=True),
    Column("day", _KEY, primary_key=True),
    Column("spent", Text, nullable=False),
    Column("held", Text, nullable=False),
)
holds = Table(
    "holds",
    metadata,
    Column("transaction_id", _KEY, primary_key=True),
    Column("agent", _KEY, primary_key=True),
    Column("conversation", _KEY, nullable=False),
    Column("state", _KEY, nullable=False),
    Column("details", Text, nullable=False),
    Index("holds_conversation", "conversation", "agent"),
    Index("holds_open", "state", postgresql_where=sql("state = 'held'")),
)
decisions = Table(
    "decisions", metadata, Column("transaction_id", _KEY, primary_key=True), Column("jws", Text, nullable=False)
)
revocations = Table(
    "revocations",
    metadata,
    Column("principal", _KEY, primary_key=True),
    Column("number", BigInteger, nullable=False),
    Column("jws", Text, nullable=False),
)
