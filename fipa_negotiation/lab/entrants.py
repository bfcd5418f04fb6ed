"""Reads who plays in a tournament and on what. Each has a name for people and a digest of what it really is."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import InputError, NegotiationWarning
from fipa_negotiation.lab.fingerprint import code_in, content_of, fingerprint
from fipa_negotiation.lab.notation import label, read_strategy, split_list
from fipa_negotiation.lab.scoring import is_bargain
from fipa_negotiation.lab.unattended import check_unattended, no_person
from fipa_negotiation.runtime.config import Plugin
from fipa_negotiation.scenario.load import build_scenario
from fipa_negotiation.scenario.model import Scenario
from fipa_negotiation.scenario.people import names_person
from fipa_negotiation.scenario.plugins import load_strategy
from fipa_negotiation.scenario.sources import ScenarioSource, find_scenarios, read_scenario
from fipa_negotiation.scenario.spec import PluginSpec

Strategy = str | type | Mapping[str, Any]
Strategies = str | Iterable[Strategy] | Mapping[str, Strategy]


@dataclass(frozen=True)
class Entrant:
    plugin: Plugin
    code: str
    lot: str
    """What its seeds are drawn from: its name, without the folder of its file."""


@dataclass(frozen=True)
class Ground:
    scenario: Scenario
    content: str
    code: str
    """Of the plug-ins that stay, such as a mediator."""


def read_entrants(strategies: Strategies) -> list[Entrant]:
    place = Place().at("strategies")
    listed: Any = split_list(strategies, place) if isinstance(strategies, str) else strategies
    if not isinstance(listed, Iterable) or (isinstance(listed, Mapping) and "use" in listed):
        listed = [listed]
    entrants: dict[str, Entrant] = {}
    for name, given in listed.items() if isinstance(listed, Mapping) else ((None, one) for one in listed):
        written = read_strategy(given, place)
        spec = PluginSpec.parse(dict(written) if isinstance(written, Mapping) else {"use": written}, place)
        if names_person(spec):
            raise no_person("in a tournament", place)
        plugin, methods = load_strategy(spec, place)
        if plugin.model:
            plugin.model.check()
        lot = label({"use": Path(plugin.name).name, "params": spec.params}) if name is None else str(name)
        name = label({"use": plugin.name, "params": spec.params}) if name is None else str(name)
        if "decide" not in methods:
            raise place.error("bad-plugin", f"{name} does not bargain", "Name a strategy with a `decide` method.")
        if name in entrants:
            fix = "Name each once. It meets itself anyway. In Python, a mapping gives each a name of your choice."
            raise place.error("bad-value", f"two strategies are called {name}", fix)
        entrants[name] = Entrant(replace(plugin, name=name), fingerprint(plugin.make), lot)
    if not entrants:
        raise place.error("bad-value", "there are none", "Name some, like boulware,conceder.")
    return list(entrants.values())


def read_grounds(
    sources: ScenarioSource | Iterable[ScenarioSource], rounds: int | None, profiles: Sequence[str] | None
) -> list[Ground]:
    given: Any = sources if isinstance(sources, Iterable) and not isinstance(sources, str | Mapping) else [sources]
    grounds: dict[str, Ground] = {}
    for source in (found for one in given for found in find_scenarios(one)):
        scenario = _vacate(*read_scenario(source, profiles), rounds)
        if (content := content_of(scenario)) in grounds:
            text = f"{scenario.name} is left out, since it is the same as {grounds[content].scenario.name}."
            warnings.warn(text, NegotiationWarning, stacklevel=4)
            continue
        grounds[content] = Ground(scenario, content, fingerprint(code_in(_unseated(scenario))))
    if not grounds:
        raise Place().at("scenarios").error("bad-value", "there are none", "Name scenarios, or a folder of them.")
    return _named_apart(list(grounds.values()))


def check_seats(entrants: Iterable[Entrant], scenario: Scenario) -> None:
    """A seat that a strategy cannot take is refused, since a forfeit would lower its rank."""
    bilateral = len(scenario.parties) == 2 and scenario.mediator is None
    checks = {entrant.plugin.check: entrant.plugin.name for entrant in entrants if entrant.plugin.check}
    for (check, strategy), (name, party) in product(checks.items(), scenario.parties.items()):
        try:
            check(scenario.ontology, party.profile.preferences, scenario.ranges(name), bilateral)
        except InputError as error:
            cause = f"{strategy} cannot play {scenario.name}: {error.cause}"
            raise InputError(error.code, cause, "Leave out the scenario or the strategy.") from None


def _vacate(data: Any, place: Place, rounds: int | None) -> Scenario:
    """The scenario without its parties' own strategies. What is malformed is left for `build_scenario` to refuse."""
    if isinstance(data, dict):
        data = dict(data)
        if isinstance(data.get("parties"), list):
            data["parties"] = [
                {key: value for key, value in party.items() if key != "strategy"} if isinstance(party, dict) else party
                for party in data["parties"]
            ]
        if rounds is not None and isinstance(deadline := data.get("deadline", {}), dict):
            data["deadline"] = deadline | {"rounds": rounds}
    if not is_bargain(scenario := build_scenario(data, place)):
        cause = f"a tournament is of bargaining, and this protocol is {scenario.protocol}"
        fix = "Compare its strategies with a sweep: --set parties.NAME.strategy=A,B."
        raise place.at("protocol").error("bad-value", cause, fix)
    check_unattended(scenario)
    return scenario


def _unseated(scenario: Scenario) -> Scenario:
    """Without the default strategy, which no party will play, so that a change to it makes nothing stale."""
    bare = {
        name: replace(party, profile=replace(party.profile, strategies={})) for name, party in scenario.parties.items()
    }
    return replace(scenario, parties=bare)


def _named_apart(grounds: list[Ground]) -> list[Ground]:
    counts = Counter(ground.scenario.name for ground in grounds)
    return [
        replace(ground, scenario=replace(ground.scenario, name=f"{ground.scenario.name} {ground.content[:8]}"))
        if counts[ground.scenario.name] > 1
        else ground
        for ground in grounds
    ]
