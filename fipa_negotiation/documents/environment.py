"""Secrets, which a file names by their environment variables."""

import os
import re

from fipa_negotiation.documents.place import Place


def read_variable(name: str, place: Place, code: str, fix: str) -> str:
    """The error quotes the name only if it looks like one, in case the secret itself was written there."""
    if not (value := os.environ.get(name, "") if re.fullmatch(r"\w+", name, re.ASCII) else "").strip():
        which = name if re.fullmatch(r"[A-Z]+(_[A-Z0-9]+)+|[A-Z]+", name) else "that this names"
        raise place.error(code, f"the environment variable {which} is not set", fix)
    return value
