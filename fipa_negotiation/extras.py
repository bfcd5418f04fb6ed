"""The one error for an optional dependency that is missing. Its fix is a command that works for this installation.

The package is on no index, so the command names the source that the installer recorded in `direct_url.json`.
"""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from fipa_negotiation.errors import UnavailableError

_NAME = "fipa-negotiation"

# For each extra that is checked before its imports are due, the modules that the base install lacks.
_MODULES = {
    "api": ("fastapi", "uvicorn", "prometheus_client"),
    "dask": ("distributed",),
    "lab": ("pandas", "pyarrow", "matplotlib", "scipy"),
}


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wraps the imports of an optional dependency."""
    try:
        yield
    except ModuleNotFoundError as error:
        if not error.name or error.name.startswith("fipa_negotiation"):
            raise
        raise _missing(extra, purpose, error.name.partition(".")[0]) from None


def require_extra(extra: str, purpose: str) -> None:
    """For before the work starts, where the imports come only after it. It imports nothing."""
    if module := _first_absent(extra):
        raise _missing(extra, purpose, module)


def has_extra(extra: str) -> bool:
    return _first_absent(extra) is None


def how_to_install(extra: str) -> str:
    """A sentence. It names this Python, since the `pip` on the path may belong to another."""
    from importlib import metadata  # It is slow to load.

    installer, source = [sys.executable, "-m", "pip", "install"], None
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        installed = metadata.distribution(_NAME)
        if (installed.read_text("INSTALLER") or "").strip() == "uv":  # Its environments have no pip.
            installer = ["uv", "pip", "install", "--python", sys.executable]
        source = _requirement(json.loads(installed.read_text("direct_url.json") or "{}"), extra)
    command = shlex.join([*installer, *(source or [f".[{extra}]"])])
    return f"Run `{command}`." if source else f"Run `{command}` in a clone of {_NAME}."


def _requirement(origin: dict[str, Any], extra: str) -> list[str] | None:
    """The same source again, at the same commit, so that the extra is all that changes. `None` if it is gone."""
    url, inner = origin["url"], origin.get("subdirectory", "")
    if (parts := urlsplit(url)).scheme == "file":
        if not (path := Path(unquote(parts.path))).exists():
            return None
        if "dir_info" in origin or ("archive_info" in origin and not inner):
            return [*["--editable"] * origin.get("dir_info", {}).get("editable", False), f"{path / inner}[{extra}]"]
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return [f"{_NAME}[{extra}] @ {url}{f'#subdirectory={inner}' if inner else ''}"]


def _first_absent(extra: str) -> str | None:
    return next((module for module in _MODULES[extra] if find_spec(module) is None), None)


def _missing(extra: str, purpose: str, module: str) -> UnavailableError:
    cause = f"{purpose} needs the extra `{extra}`, since {module} is not installed"
    return UnavailableError("missing-extra", cause, how_to_install(extra))
