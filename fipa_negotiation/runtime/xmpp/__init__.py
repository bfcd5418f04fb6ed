"""The SPADE transport. Importing this package imports SPADE, which takes seconds."""

import atexit
import os
import sys
import tempfile
from contextlib import suppress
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


def _remove_upload_folder() -> None:
    with suppress(KeyError, OSError):  # It stays if the program's own server has used it.
        os.rmdir(sys.modules["pyjabber.plugins.xep_0363.upload_server"].TEMP_DIR)


if "spade" not in sys.modules:
    _import_spade()
else:
    atexit.register(_remove_upload_folder)
