"""Finds ejabberd, and runs it so that it reads and writes one folder only.

`ejabberdctl` would switch to the system's user and folders, and open Erlang distribution on every address.
"""

import json
import shutil
from pathlib import Path

from fipa_negotiation.errors import UnavailableError

CONFIG = "ejabberd.yml"
_LIBRARIES = ("usr/lib/*-linux-*", "usr/lib", "usr/lib64", "usr/local/lib")
_NO_BUSY_WAIT = ("+sbwt", "none", "+sbwtdcpu", "none", "+sbwtdio", "none")


def find_library() -> Path | None:
    """The folder of Erlang applications that holds ejabberd. Debian names it after the architecture."""
    found = (app for folder in _LIBRARIES for app in sorted(Path("/").glob(f"{folder}/ejabberd-*/ebin/ejabberd.app")))
    return next((app.parents[2] for app in found), None)


def command(folder: Path, *flags: str) -> list[str]:
    """Runs the settings in `folder / CONFIG`. Without a `-name` among the flags, there is no distribution or epmd."""
    if (erl := shutil.which("erl")) is None or (library := find_library()) is None:
        raise UnavailableError("no-server", "ejabberd is not installed", "Install it, or use the embedded bus.")
    if not str(folder).isascii():
        cause = f"ejabberd cannot read a certificate in {folder.parent}"
        raise UnavailableError("no-server", cause, "Set TMPDIR to a folder with an ASCII path.")
    environment = {
        "HOME": folder,
        "EJABBERD_CONFIG_PATH": folder / CONFIG,
        "EJABBERD_LOG_PATH": folder / "ejabberd.log",
        "ERL_LIBS": library,
        "ERL_CRASH_DUMP_BYTES": 0,
    }
    settings = [f"{name}={value}" for name, value in environment.items()]
    database = ["-mnesia", "dir", json.dumps(str(folder / "database"))]
    return ["env", *settings, erl, "-noinput", *_NO_BUSY_WAIT, *database, *flags, "-s", "ejabberd"]
