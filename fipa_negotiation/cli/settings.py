"""Reads a protocol's settings from the command line, as a scenario would have them."""

from pathlib import Path
from typing import Any

from fipa_negotiation.cli.options import read_pairs
from fipa_negotiation.documents.reader import parse_document, read_document
from fipa_negotiation.errors import InputError


def read_settings(file: Path | None, pairs: list[str]) -> dict[str, Any] | None:
    """A pair replaces the file's key of the same name."""
    settings: dict[str, Any] = {}
    if file is not None:
        data, place = read_document(file)
        if not isinstance(data, dict):
            raise place.error("bad-value", "this is not a mapping of settings", "Write lines like `step: 0.50`.")
        settings |= data
    given = read_pairs(pairs, "--setting", "step=0.50")
    return settings | {key: _read_value(text, f"--setting {key}") for key, text in given.items()} or None


def _read_value(text: str, option: str) -> Any:
    try:
        return parse_document(text, Path(option))[0]
    except InputError as error:
        cause = "it has no value" if error.code == "empty" else error.cause
        raise InputError("bad-value", cause, "Write it as in YAML: 0.50, [a, b] or {a: 1}.", field=option) from None
