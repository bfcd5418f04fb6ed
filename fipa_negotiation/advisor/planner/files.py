"""The planner's local files. Only here may a request name its ontology by a path."""

import re
from pathlib import Path
from typing import Any

from fipa_negotiation.advisor.planner.answer import Formulation, Temper
from fipa_negotiation.advisor.planner.problem import formulate
from fipa_negotiation.advisor.planner.request import MAX_PROSE, SessionRequest
from fipa_negotiation.documents import writer
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document, read_text, typed
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.scenario.plain import scenario_yaml
from fipa_negotiation.scenario.profile import locate_ontology

_PLAIN = ".txt", ".md"


def read_request(path: Path) -> tuple[SessionRequest, Place]:
    if path.suffix.lower() in _PLAIN:
        return _read_plain(path), Place(path)
    data, place = read_document(path)
    match data:
        case str():
            raise place.error("bad-value", "this is only text", "Name the file .txt or .md, or put `context:` first.")
        case {"game": game}:
            data["game"] = _typed_payoffs(game)
        case {"model": dict(model)}:
            for key, reference in model.items():
                if key.lower() == "ontology" and isinstance(reference, str):
                    here = place.at("model", "ontology")
                    model[key], own = read_document(locate_ontology(reference, here))
                    build_ontology(model[key], own)  # So that its mistakes are named in its own file.
        case {"parties": _}:
            fix = "Put its ontology and parties under `model`, as `ontology`, `us` and `counterpart`."
            raise place.at("parties").error("unknown-key", "this is a scenario, not a request for a plan", fix)
    return SessionRequest.parse(data, place), place


def _read_plain(path: Path) -> SessionRequest:
    if not (text := read_text(path).strip()):
        raise Place(path).error("empty", "the file is empty", "Describe the negotiation in it.")
    if len(text) > MAX_PROSE:
        raise Place(path).error("too-large", f"it has {len(text):,} characters", f"Shorten it to {MAX_PROSE:,}.")
    return SessionRequest.parse({"context": text}, Place(path))


def _typed_payoffs(game: object) -> object:
    """Payoffs must be numbers, and a file's scalars are text."""
    if not isinstance(game, dict):
        return game
    return {key: typed(value) if key.lower() in ("row", "column") else value for key, value in game.items()}


def write_formulation(formulation: Formulation, path: Path) -> None:
    """A new request. In YAML, what is to be checked stands above it."""
    if path.suffix == ".json":
        writer.create(path, writer.pretty(formulation["request"]))
        return
    notes = ["A language model formulated this. Check it before you rely on its plan."]
    notes += [f"Assumed: {assumption}" for assumption in formulation["assumptions"]]
    notes += [f"Not in the text: {one['figure']}, at {one['field']}" for one in formulation["unstated_figures"]]
    writer.create(path, "".join(f"# {note}\n" for note in notes) + scenario_yaml(formulation["request"]))


def check_new_files(formulation: Path | None, scenario: Path | None) -> None:
    """Before a language model is paid for what could not be written."""
    if formulation and formulation.suffix.lower() in _PLAIN:
        raise Place(formulation).error("bad-value", "this would be read as plain language", "End it in .yaml or .json.")
    if formulation and scenario and formulation.resolve() == scenario.resolve():
        raise Place(scenario).error("bad-value", "it cannot be both a request and a scenario", "Name two files.")
    writer.refuse_existing(*filter(None, (formulation, scenario)))


def write_scenario(request: SessionRequest, place: Place, path: Path, temper: Temper) -> None:
    """A new file that needs no other. `run` plays it as the branch for that counterpart was played."""
    if request.model is None:
        raise place.at("model").error("missing-key", "a scenario needs a model", "Add `model`.")
    data = formulate(request, place).scenario_data(temper)
    writer.create(path, writer.pretty(data) if path.suffix == ".json" else scenario_yaml(_unquoted(data)))


def _unquoted(data: Any) -> Any:
    """A file's scalars are read as text, and YAML would quote each number. These read back the same without."""
    if isinstance(data, dict):
        return {key: _unquoted(value) for key, value in data.items()}
    if isinstance(data, list):
        return [*map(_unquoted, data)]
    if isinstance(data, str) and re.fullmatch(r"0|-?[1-9][0-9]{0,14}", data):
        return int(data)
    return data == "true" if data in ("true", "false") else data
