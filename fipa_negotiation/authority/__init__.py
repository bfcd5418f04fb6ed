"""Tokens: what a principal lets an agent agree to."""
