"""The scenarios that a page may start. A scenario may name code, so a request can choose only among the bundled."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.scenario.load import load_scenario
from fipa_negotiation.scenario.provision import folder_name
from fipa_negotiation.scenario.seating import read_humans
from fipa_negotiation.scenario.stage import Stage
from fipa_negotiation.scenario.workspace import BUNDLED, bundled_names
from fipa_negotiation.web.dashboard.bodies import NewRun
from fipa_negotiation.web.dashboard.shapes import BundledScenario, ScenarioParty


@cache
def bundled_scenarios() -> list[BundledScenario]:
    return [_describe(name) for name in _files()]


def stage_for(wanted: NewRun, runs: Path) -> Stage:
    if (file := _files().get(wanted.scenario)) is None:
        fix = suggest(wanted.scenario, _files())
        raise InputError("bad-value", f"{brief(wanted.scenario)} is not a bundled scenario", fix, field="scenario")
    out = runs / folder_name(file.stem)
    return Stage(file, bus=wanted.bus, seed=wanted.seed, out=out, _human=wanted.human, pace=wanted.pace)


def _files() -> dict[str, Path]:
    return {name: BUNDLED / "scenarios" / f"{name}.yaml" for name in bundled_names("scenarios")}


def _describe(name: str) -> BundledScenario:
    scenario, playable = load_scenario(_files()[name]), list[str]()
    for party in scenario.agents:
        with suppress(InputError):
            playable += read_humans([party], scenario)
    parties = [
        ScenarioParty(name=one, role=party.spec.role, initiator=one == scenario.initiator, playable=one in playable)
        for one, party in scenario.agents.items()
    ]
    assert isinstance(scenario.data, dict)
    description = scenario.data.get("description", "")
    return BundledScenario(name=name, description=description, protocol=scenario.protocol, parties=parties)
