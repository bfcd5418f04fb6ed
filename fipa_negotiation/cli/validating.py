"""Tells what kind of file `validate` was given, by its keys, and loads it as that kind."""

from pathlib import Path
from typing import Any

from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.mapping import load_mapping
from fipa_negotiation.ontology.spec import build_ontology
from fipa_negotiation.preferences.price_list_file import load_prices
from fipa_negotiation.scenario.approver_config import load_approver
from fipa_negotiation.scenario.config import load_config
from fipa_negotiation.scenario.idle import warn_of_idle_bidders
from fipa_negotiation.scenario.importing.folder import is_outside_file
from fipa_negotiation.scenario.limits_file import LimitsFileSpec
from fipa_negotiation.scenario.load import build_scenario, load_scenario
from fipa_negotiation.scenario.profile import find_ontology
from fipa_negotiation.scenario.sources import find_scenarios
from fipa_negotiation.scenario.unread import warn_of_unread_rules
from fipa_negotiation.scenario.workspace import bundled_names, locate


def _locate(file: str) -> Path:
    only_ontology = file in bundled_names("ontologies") and file not in bundled_names("scenarios")
    return locate(file, "ontologies" if only_ontology else "scenarios")


def expand(file: str) -> list[str]:
    try:
        return [str(found) for found in find_scenarios(file)]
    except InputError:  # Validating the folder itself reports it.
        return [file]


def validate_file(file: str) -> tuple[str, dict[str, Any]]:
    """The kind of file, and of an ontology what a partner on another stack needs."""
    if Path(file).is_dir() or is_outside_file(Path(file)):
        find_scenarios(file)
        load_scenario(file)
        return "scenario", {}
    path = _locate(file)
    if path.suffix.lower() in (".csv", ".tsv"):
        fix = "Validate the scenario or configuration that names it."
        raise InputError("needs-ontology", "a price list in CSV can be read only with its ontology", fix, file=file)
    data, place = read_document(path)
    keys = set(data) if isinstance(data, dict) else set()
    if not keys & {"parties", "protocol"}:
        if kind := _validate_named(path, keys):
            return kind, {}
        if keys & {"jid", "token", "store"}:
            load_config(path, login=False)
            return "agent configuration", {}
        if keys & {"authority", "budget"} and not keys & {"ontology", "terms"}:
            LimitsFileSpec.parse(data, place)
            return "limits file, as far as can be told without its ontology", {}
        if keys and "ontology" not in keys:
            built = build_ontology(data, place)
            return "ontology", {"hash": built.digest, "canonical": built.describe()}
    warn_of_idle_bidders(scenario := build_scenario(data, place))
    warn_of_unread_rules(scenario)
    return "scenario", {}


def _validate_named(path: Path, keys: set[str]) -> str | None:
    """The kinds of file that have a key of their own. `None` for any other."""
    if keys & {"jid", "token"}:
        return None
    if keys & {"principal", "principal_key"}:
        config = load_approver(path)
        from fipa_negotiation.web.server import check_listener  # It needs the `api` extra.

        check_listener(config.spec.api, config.place.at("api"))
        return "approver configuration"
    if keys & {"own", "agreed"}:
        load_mapping(path, find_ontology)
        return "mapping"
    if "rules" in keys:
        from fipa_negotiation.commitment.rules_file import load_rules  # It needs the `cel` extra.

        load_rules(path)
        return "rules file, as far as can be told without its ontologies"
    if "items" in keys:
        load_prices(path)
        return "price list, as far as can be told without its ontology"
    return None
