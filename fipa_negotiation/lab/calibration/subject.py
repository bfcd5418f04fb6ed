"""The party that is calibrated: its present settings, and where they stand in its file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.written import typed_name
from fipa_negotiation.errors import InputError, brief, suggest
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.preferences.bargaining import Patience, TimeDependent
from fipa_negotiation.preferences.catalog import BARGAINERS
from fipa_negotiation.runtime.config import Profile
from fipa_negotiation.scenario.agent_spec import AgentSpec
from fipa_negotiation.scenario.config import AgentFile
from fipa_negotiation.scenario.load import build_scenario
from fipa_negotiation.scenario.markets import build_profiles
from fipa_negotiation.scenario.model import Scenario
from fipa_negotiation.scenario.params import read_params
from fipa_negotiation.scenario.sources import ScenarioSource, read_scenario
from fipa_negotiation.scenario.spec import ProfileSpec
from fipa_negotiation.store.location import Location

TOP = "top"


@dataclass(frozen=True)
class Subject:
    name: str
    jid: str | None
    spec: ProfileSpec
    place: Place
    variants: list[Profile]
    """Its profile, and then the same under each mapping."""
    earlier: list[Profile]
    """An agent's profiles that are tried before it."""
    limits: Limits
    request: Terms
    store: Location | None = None

    @property
    def profile(self) -> Profile:
        return self.variants[0]

    @property
    def strategy(self) -> str:
        return self.profile.strategies["decide"].name

    @property
    def concession(self) -> tuple[str, float] | None:
        """The param that sets its threshold, with its value, if its strategy has one."""
        if not issubclass(kind := BARGAINERS.get(self.strategy, object), TimeDependent | Patience):
            return None
        params = read_params(kind, self.spec.strategy.params, Place()) if self.spec.strategy else {}
        name = "patience" if issubclass(kind, Patience) else "beta"
        return name, float(getattr(kind(**params), name))


def read_subject(source: ScenarioSource, party: str | None, profile: int | str | None) -> Subject:
    if not isinstance(source, Mapping) and Path(source, "run.json").is_file():
        fix = "Name the scenario or configuration first, and the runs after it."
        raise InputError("wrong-file", "this is a run's folder", fix, file=str(source))
    data, place = read_scenario(source)
    if isinstance(data, dict) and "jid" in data and "parties" not in data:
        return _of_agent(AgentFile(AgentSpec.parse(data, place), place), party, profile)
    if profile is not None:
        raise Place().at("agent_profile").error("bad-value", "a scenario has parties, not profiles", "Name the party.")
    return _of_party(build_scenario(data, place), party)


def _of_party(scenario: Scenario, name: str | None) -> Subject:
    name = typed_name(name, scenario.parties)
    able = {own: party for own, party in scenario.parties.items() if party.spec.preferences}
    if name is not None and name not in scenario.parties:
        cause = f"{scenario.name} has no party {brief(name)}"
        raise Place().at("party").error("unknown-party", cause, suggest(name, scenario.parties))
    if name is not None and name not in able:
        raise _no_preferences(scenario.parties[name].place)
    party = _one_of(able if name is None else {name: able[name]}, "party", scenario.place)
    spec = party.spec
    return Subject(spec.name, spec.jid, spec, party.place, [party.profile], [], party.limits(), scenario.request)


def _of_agent(file: AgentFile, party: str | None, profile: int | str | None) -> Subject:
    spec, name = file.spec, file.spec.name or file.jid
    if typed_name(party, [name]) not in (None, name, file.jid):
        raise Place().at("party").error("unknown-party", f"this is the agent {file.jid}", "Leave it out.")
    groups = build_profiles(name, spec, file.place)
    written = [(str(i), market, file.place.at("profiles", i)) for i, market in enumerate(spec.profiles)]
    written.append((TOP, spec, file.place))
    able = {label: index for index, (label, market, _) in enumerate(written) if market.preferences}
    if profile is not None and str(profile) not in able:
        cause = f"there is no profile {brief(profile)} with preferences"
        raise Place().at("agent_profile").error("bad-value", cause, suggest(str(profile), able))
    index = _one_of(able, "agent-profile", file.place) if profile is None else able[str(profile)]
    _, market, place = written[index]
    ontology, mandate = groups[index][0].ontology, file.mandate()
    # A token's limits are in the ontology that is signed, which a mapping may replace.
    limits = mandate.limits(ontology) if ontology.name in mandate.chain.links[-1].ontologies else None
    earlier = [variant for group in groups[:index] for variant in group]
    return Subject(
        name, file.jid, market, place, groups[index], earlier, limits or Limits(ontology, None, {}), {}, file.store
    )


def _one_of(able: Mapping[str, Any], what: str, place: Place) -> Any:
    if not able:
        raise _no_preferences(place)
    if len(able) > 1:
        fix = f"Add --{what}, one of: {', '.join(able)}."
        raise InputError("missing-option", f"more than one {what.removeprefix('agent-')} has preferences", fix)
    return next(iter(able.values()))


def _no_preferences(place: Place) -> InputError:
    return place.error("missing-key", "there are no preferences to calibrate", "Add `preferences`.")
