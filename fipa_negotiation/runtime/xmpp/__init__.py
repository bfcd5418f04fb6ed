"""The SPADE transport. Importing this package imports SPADE, which takes seconds."""

import os
import sys
import tempfile
from unittest import mock

_PREFIX = "pyjabber_xep0363_"


def _import_spade() -> None:
    """On import, SPADE's server makes a folder for uploads that nobody removes. Keep it from doing so."""
    mkdtemp = tempfile.mkdtemp

    def name_only(suffix: str | None = None, prefix: str | None = None, dir: str | None = None) -> str:
        if prefix == _PREFIX:
            return os.path.join(tempfile.gettempdir(), f"{_PREFIX}{os.urandom(8).hex()}")
        return mkdtemp(suffix, prefix, dir)

    with mock.patch.object(tempfile, "mkdtemp", name_only):
        import spade  # noqa: F401


if "spade" not in sys.modules:
    _import_spade()
