"""Holds one party's settings against synthetic offers and against its own past. It writes to no file that it reads."""
