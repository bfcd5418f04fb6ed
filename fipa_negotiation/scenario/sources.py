"""Whatever may stand for a scenario, read into the data of a scenario file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document, read_text
from fipa_negotiation.documents.written import composed, map_text
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.ontology.spec import OntologySpec
from fipa_negotiation.scenario.importing.folder import entries, import_folder, is_outside_file, is_outside_folder
from fipa_negotiation.scenario.spec import ScenarioSpec
from fipa_negotiation.scenario.workspace import locate

ScenarioSource = str | Path | Mapping[str, Any]
_SCENARIO_KEY = re.compile(r"""\b(parties|protocol)["']?\s*:""", re.IGNORECASE)


def read_scenario(source: ScenarioSource, profiles: str | Sequence[str] | None = None) -> tuple[object, Place]:
    """`profiles` chooses among those of a Genius or GeniusWeb folder. The place of an import names no file."""
    if not isinstance(source, str | Path | Mapping):
        raise InputError("bad-value", f"{brief(source)} is not a scenario", "Give a name, a path or a mapping.")
    if not isinstance(source, Mapping) and is_outside_folder(folder := Path(source)):
        imported = import_folder(folder, profiles.split(",") if isinstance(profiles, str) else profiles)
        return _composed(imported), Place(base=folder)
    document = (_composed(dict(source)), Place()) if isinstance(source, Mapping) else _read(_scenario_file(source))
    if profiles is not None:
        cause = "only a Genius or GeniusWeb folder has profiles to choose from"
        raise InputError("bad-value", cause, "Leave it out, and edit the scenario's `parties`.", field="profiles")
    return document


def _read(path: Path) -> tuple[object, Place]:
    """Parsing gives each keyword its one spelling, which a sweep needs before it edits. Mistakes are reported later."""
    data, place = read_document(path)
    with suppress(InputError):
        OntologySpec.parse(ScenarioSpec.parse(data, place).ontology, place)
    return data, place


def _composed(data: object) -> object:
    """Accents as a file's are read, since a run keeps its scenario and its ontology as files."""
    return map_text(data, lambda text: composed(text, Path()))


def find_scenarios(source: ScenarioSource) -> list[ScenarioSource]:
    """The scenarios in a folder of them, in order of name. Any other source is one scenario.

    Scenario files count in the folder itself, and folders in an outside format at any depth.
    """
    if not isinstance(source, str | Path) or not Path(source).is_dir() or is_outside_folder(Path(source)):
        return [source]
    found: list[ScenarioSource] = []
    seen = {Path(source).resolve()}
    for path in entries(Path(source)):
        found.extend([path] if _is_scenario_file(path) else _outside_folders(path, seen))
    if not found and not _is_named(source):
        fix = "Give a folder of scenario files, or of Genius or GeniusWeb folders."
        if (inner := Path(source) / "scenarios").is_dir():
            fix = f"Did you mean {inner}?"
        raise InputError("no-scenario", "this folder holds no scenario", fix, file=str(source))
    return found or [source]


def _scenario_file(source: str | Path) -> Path:
    if Path(source).is_dir() and not _is_named(source):
        cause = "this folder holds no Genius domain or profile, and no GeniusWeb profile"
        raise InputError("no-scenario", cause, "Name one scenario file, or one domain's folder.", file=str(source))
    if is_outside_file(path := locate(source, "scenarios")):
        cause, fix = "this is one file of a Genius or GeniusWeb domain", f"Give its folder, {path.parent}."
        raise InputError("needs-folder", cause, fix, file=str(path))
    return path


def _is_named(source: str | Path) -> bool:
    """A folder that holds no scenario, such as the record of a run, does not hide a scenario of the same name."""
    with suppress(InputError):
        return locate(source, "scenarios").is_file()
    return False


def _is_scenario_file(path: Path) -> bool:
    """Told without parsing, so that a broken scenario is reported when it is loaded, not passed over."""
    is_document = path.suffix.lower() in (".yaml", ".yml", ".json") and path.is_file()
    return is_document and _SCENARIO_KEY.search(read_text(path)) is not None


def _outside_folders(path: Path, seen: set[Path]) -> Iterator[Path]:
    if is_outside_folder(path):
        yield path
    elif path.is_dir() and path.resolve() not in seen:  # A link may lead back up.
        seen.add(path.resolve())
        for inner in entries(path):
            yield from _outside_folders(inner, seen)
