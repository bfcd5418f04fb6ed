"""Reads Genius XML and GeniusWeb JSON folders. Whatever is not read as written is warned of or refused."""
