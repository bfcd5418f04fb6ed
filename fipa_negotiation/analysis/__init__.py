"""Frontiers and bargaining solutions, on plain tables of scores."""
