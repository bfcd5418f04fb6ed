"""Whatever may stand for a scenario, read into the data of a scenario file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.scenario.workspace import locate

ScenarioSource = str | Path | Mapping[str, Any]


def read_scenario(source: ScenarioSource, profiles: Sequence[str] | None = None) -> tuple[object, Place]:
    if isinstance(source, Mapping):
        return dict(source), Place()
    if not isinstance(source, str | Path):
        raise InputError("bad-value", f"{brief(source)} is not a scenario", "Give a name, a path or a mapping.")
    return read_document(locate(source, "scenarios"))


def find_scenarios(source: ScenarioSource) -> list[ScenarioSource]:
    """The scenarios in a folder of them, in order of name. Any other source is one scenario."""
    if isinstance(source, str | Path) and Path(source).is_dir():
        return [*sorted(Path(source).glob("*.yaml"))]
    return [source]
