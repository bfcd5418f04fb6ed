"""Seats people in a run and sets its pace. The seats are saved with the run, and the pace is not."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.documents import writer
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_text
from fipa_negotiation.documents.written import typed_name
from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.protocols.catalog import METHODS
from fipa_negotiation.scenario.model import Scenario
from fipa_negotiation.scenario.people import with_person
from fipa_negotiation.scenario.timing import for_pace, for_people
from fipa_negotiation.wire import VERSION, Record, Version, dump, load, parse_json

MAX_PACE = 60


@dataclass(frozen=True, slots=True)
class _Saved(Record):
    v: Version
    human: tuple[str, ...]
    """The parties that a person plays although the scenario does not say so."""


def read_humans(given: str | Iterable[str], scenario: Scenario) -> tuple[str, ...]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    names = tuple(dict.fromkeys(str(typed_name(str(one), scenario.agents)) for one in (given if several else [given])))
    silent = scenario.initiator if METHODS[scenario.protocol][0] is None else None
    playable = [name for name in scenario.agents if name != silent]
    for name in names:
        if name == silent:
            cause = f"{name} has no move to choose, since under {scenario.protocol} the rules make the award"
            raise InputError("bad-value", cause, f"Play a bidder: {', '.join(playable)}.", field="human")
        if name not in playable:
            cause = f"{scenario.name} has no party {brief(name)}"
            raise InputError("unknown-party", cause, suggest(name, playable), field="human")
    return names


def read_pace(pace: object) -> float:
    if isinstance(pace, bool) or not isinstance(pace, Real) or not 0 <= float(pace) <= MAX_PACE:
        raise InputError("bad-value", f"{brief(pace)} is not a pace", f"Use 0 to {MAX_PACE} seconds.", field="pace")
    return float(pace)


def seat(scenario: Scenario, humans: tuple[str, ...], pace: float = 0) -> Scenario:
    profiles = {
        name: replace(p.profile, strategies=with_person(p.profile.strategies, p.spec, scenario.ontology, p.place))
        for name, p in scenario.agents.items()
        if name in humans
    }
    if (scenario := scenario.with_profiles(profiles)).humans:
        scenario = for_people(scenario, overrule=bool(humans))
    scenario.check_models()
    return for_pace(scenario, pace) if pace else scenario


def seats_file(run: RunDir) -> Path:
    return run.path / "seats.json"


def save_humans(run: RunDir, humans: tuple[str, ...]) -> None:
    if humans:
        writer.create(seats_file(run), writer.pretty(dump(_Saved(VERSION, humans))))


def saved_humans(run: RunDir) -> tuple[str, ...]:
    if not (file := seats_file(run)).exists():
        return ()
    with Place(file).blame():
        return load(_Saved, parse_json(read_text(file))).human
