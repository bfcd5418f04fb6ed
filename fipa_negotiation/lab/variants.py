"""Makes a scenario's variants, one for each combination of the values to be swept.

Each is built as a file with those values would be, so all of them are known to be sound before any is played.
"""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.lab.notation import label, read_strategy
from fipa_negotiation.lab.unattended import check_unattended
from fipa_negotiation.preferences.catalog import DEFAULT
from fipa_negotiation.scenario.load import build_scenario
from fipa_negotiation.scenario.model import Scenario
from fipa_negotiation.scenario.workspace import locate

Settings = Mapping[str, Any]
_NAMING_FILES = ("strategy", "use", "ontology", "prices", "bundles", "file")
_OFF = ("null", "false", "no", "off")
MAX_VARIANTS = 10_000


@dataclass(frozen=True)
class Variant:
    values: dict[str, Any]
    scenario: Scenario


def make_variants(data: object, place: Place, settings: Settings) -> list[Variant]:
    """The last path varies fastest."""
    if not isinstance(settings, Mapping):
        fix = 'Map each path to its values, like {"deadline.rounds": [10, 50]}.'
        raise InputError("bad-value", f"{brief(settings)} does not fit", fix, field="settings")
    lists = {path: _values(path, given) for path, given in settings.items()}
    if (count := math.prod(map(len, lists.values()))) > MAX_VARIANTS:
        raise InputError(
            "too-large", f"that makes {count:,} settings, and the most is {MAX_VARIANTS:,}", "Sweep fewer values."
        )
    combinations = (dict(zip(lists, values, strict=True)) for values in itertools.product(*lists.values()))
    return [Variant(values, _build(data, place, values)) for values in combinations]


def _values(path: str, given: Any) -> list[Any]:
    if not isinstance(path, str) or not all(path.split(".")):
        raise InputError("bad-path", f"{brief(path)} is not a path", "Write one like parties.NAME.strategy.")
    here = Place().at(path)
    if path == "seed":
        raise here.error("bad-path", "the sweep sets the seed itself", "Use --seeds and --first-seed.")
    many = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
    values = [value.item() if hasattr(value, "dtype") else value for value in (given if many else [given])]
    if path.rpartition(".")[2] == "strategy":
        values = [read_strategy(value, here) for value in values]
    if len(set(map(label, values))) < len(values) or not values:
        cause = "a value is given twice" if values else "there are no values"
        raise here.error("bad-value", cause, "Give one or more, each once.")
    return values


def _build(data: object, place: Place, values: dict[str, Any]) -> Scenario:
    try:
        scenario = build_scenario(_changed(data, place, values), place)
        for path in (path for path, value in values.items() if value is None):
            # Removing a misspelt key would change nothing, so the key is tried with something in it.
            if (error := _fault(_changed(data, place, values | {path: [None]}), place)) and "unknown-" in error.code:
                raise error
    except InputError as error:
        if not values or error.code == "bad-path" or str(_fault(data, place)) == str(error):
            raise
        setting = ", ".join(f"{path}={label(value)}" for path, value in values.items())
        cause = f"{error.field}: {error.cause}" if error.field else error.cause
        raise InputError(error.code, cause, error.fix, field=setting) from None
    if (initiator := scenario.parties[scenario.initiator]).profile.capability:
        cause = "the lab has no keys and no bus, so it cannot check capability"
        raise initiator.place.at("capability").error("bad-value", cause, "Use `run`, or a copy without the check.")
    check_unattended(scenario)
    return scenario


def _changed(data: object, place: Place, values: dict[str, Any]) -> object:
    off = tuple(f"{path}." for path, value in values.items() if label(value).lower() in _OFF)
    # A strategy is chosen before its params are set, and one party's key after that of all.
    for path in sorted(values, key=lambda path: (path.count("."), "*" not in path)):
        if isinstance(data, dict) and not path.startswith(off):
            data = _Edit(path, values[path], place).apply(data, path.split("."), ())
    return data


def _fault(data: object, place: Place) -> InputError | None:
    try:
        build_scenario(data, place)
    except InputError as error:
        return error
    return None


@dataclass(frozen=True)
class _Edit:
    path: str
    value: Any
    place: Place

    def apply(self, node: Any, steps: list[str], above: tuple[str, ...]) -> Any:
        """A copy of `node` with the value at `steps`. `above` holds the keys that led to it."""
        if not steps:
            return _located(self.value, above[-1])
        node = self._expanded(node, steps[0], above)
        if isinstance(node, list | tuple):
            return self._in_list(list(node), steps, above)
        if not isinstance(node, Mapping):
            cause = f"{'.'.join(above)} is {brief(label(node))}, which has no {steps[0]!r}"
            raise self._error(cause, f"End the path at {above[-1]}.")
        key, rest = _take(steps, node)
        if self.value is None and (not rest or key not in node):
            return {other: value for other, value in node.items() if other != key}
        return {**node, key: self.apply(node.get(key), rest, (*above, key))}

    def _in_list(self, items: list[Any], steps: list[str], above: tuple[str, ...]) -> list[Any]:
        named = above == ("parties",)
        keys = [str(item.get("name") if named and isinstance(item, Mapping) else i) for i, item in enumerate(items)]
        key, rest = _take(steps, keys)
        if key not in keys and key != "*":
            raise self._error(f"{above[-1]} has no {key!r}", suggest(key, keys))
        changed = [
            self.apply(item, rest, (*above, name)) if key in (name, "*") else item
            for name, item in zip(keys, items, strict=True)
        ]
        return changed if rest else [item for item in changed if item is not None]

    def _expanded(self, node: Any, step: str, above: tuple[str, ...]) -> Any:
        """The long form of what was left out, or written as one word."""
        if isinstance(node, Mapping | list | tuple):
            return node
        if step in ("use", "params") and (node is not None or above[-1] == "strategy"):
            return {"use": node or ("mediator" if above[0] == "mediator" else DEFAULT)}
        if above == ("ontology",) and isinstance(node, str | Path):
            return read_document(locate(node, "ontologies", self.place.folder))[0]
        return {} if node is None or node == "any" or above == ("mediator",) else node

    def _error(self, cause: str, fix: str) -> InputError:
        return InputError("bad-path", cause, fix, field=self.path)


def _take(steps: list[str], known: Iterable[str]) -> tuple[str, list[str]]:
    """The next key and the steps after it. A name may have dots of its own."""
    length = next((n for n in range(len(steps), 1, -1) if ".".join(steps[:n]) in known), 1)
    return ".".join(steps[:length]), steps[length:]


def _located(value: Any, key: str) -> Any:
    """A file is looked for in the working folder first, and only then beside the scenario."""
    if isinstance(value, dict):
        return {inner: _located(item, inner) for inner, item in value.items()}
    if key in _NAMING_FILES and isinstance(value, str) and "." in value and Path(value.partition(":")[0]).is_file():
        return str(Path.cwd() / value)
    return value
