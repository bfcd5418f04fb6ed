"""Utilities, and the strategies that act on them."""
