"""Writes files so that none is lost: a new file never replaces one, and an update is atomic."""

import json
import os
from pathlib import Path

from fipa_negotiation.errors import InputError


def pretty(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def refuse_existing(*paths: Path) -> None:
    for path in paths:
        if os.path.lexists(path):
            raise InputError("exists", "this file exists already", "Choose another name.", file=str(path))


def create(path: Path, text: str, *, secret: bool = False) -> None:
    refuse_existing(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if secret else 0o666)
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(descriptor)


def update(path: Path, text: str, *, secret: bool = False) -> None:
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    create(draft, text, secret=secret)
    draft.replace(path)
