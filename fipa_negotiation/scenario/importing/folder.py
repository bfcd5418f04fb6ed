"""A folder in either outside format, as the data of a scenario file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fipa_negotiation.scenario.importing.genius import is_genius, read_genius
from fipa_negotiation.scenario.importing.geniusweb import is_geniusweb, read_geniusweb
from fipa_negotiation.scenario.importing.origin import Origin
from fipa_negotiation.scenario.plain import plain_scenario


def entries(folder: Path) -> list[Path]:
    """In order of name, the same on every system, and without hidden ones."""
    try:
        return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=lambda path: path.name)
    except OSError as error:
        raise Origin(folder).error(
            "unreadable", f"cannot read it ({error.strerror})", "Check its permissions."
        ) from None


def is_outside_file(path: Path) -> bool:
    return path.is_file() and (is_genius(path) or is_geniusweb(path))


def is_outside_folder(path: Path) -> bool:
    return path.is_dir() and any(map(is_outside_file, entries(path)))


def import_folder(path: Path, profiles: Sequence[str] | None = None) -> dict[str, Any]:
    folder, files = Origin(path), [file for file in entries(path) if file.is_file()]
    xml, json = ([file for file in files if file.suffix.lower() == suffix] for suffix in (".xml", ".json"))
    genius = any(map(is_genius, xml))
    if genius and any(map(is_geniusweb, json)):
        genius = not profiles or not profiles[0].strip().lower().endswith(".json")
        folder.note(f"it holds both formats, and the {'XML' if genius else 'JSON'} files are read")
    terms, preferences = read_genius(xml, profiles, folder) if genius else read_geniusweb(json, profiles, folder)
    parties: dict[str, dict[str, Any]] = {}
    for file, own in preferences.items():
        parties[folder.name(file.stem, parties)] = own
    name = folder.name(path.resolve().name if path.name in ("", "..") else path.name)
    folder.warn()
    return plain_scenario(name, terms, parties)
