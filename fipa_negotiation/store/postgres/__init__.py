"""Stores in PostgreSQL. Only `backend` imports this, and only for a `DatabaseUrl`."""
