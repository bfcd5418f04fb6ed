"""Loads and runs scenarios and agent configurations."""
