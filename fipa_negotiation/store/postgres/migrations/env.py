"""Alembic runs this. The caller has begun the transaction and taken the lock."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table_schema=context.config.attributes["namespace"]
)
context.run_migrations()
