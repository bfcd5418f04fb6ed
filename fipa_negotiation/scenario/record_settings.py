"""What a view needs from the files beside a store: names, trust roots and preferences. No plug-in is loaded."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar, cast

from fipa_negotiation.audit.run_dir import Manifest, RunDir
from fipa_negotiation.authority.files import read_trust
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.ontology.spec import load_ontology
from fipa_negotiation.runtime.config import Profile
from fipa_negotiation.scenario.config import AgentFile
from fipa_negotiation.scenario.markets import build_profiles
from fipa_negotiation.scenario.profile import build_profile
from fipa_negotiation.scenario.spec import ProfileSpec, ScenarioSpec
from fipa_negotiation.views.viewer import Setting

T = TypeVar("T")
Spec = TypeVar("Spec", bound=ProfileSpec)
Profiles = Mapping[str, Sequence[Profile]]

_RUN_MARGIN, _AGENT_MARGIN = 2000, 40  # A run's journals are short, and are checked whole.
_KEPT = {"role", "preferences", "context", "ontology", "when", "deadline", "serves_directory", "serves_referee"}
_NO_TRUST = "The trust roots cannot be read, so no signature counts as verified."
_NO_PREFERENCES = "The parties' preferences cannot be read, so utilities are left out."


def run_setting(source: str, run: RunDir, manifest: Manifest) -> Setting:
    notes: list[str] = []
    trust = _tried(lambda: read_trust(run.trust_file), _NO_TRUST, notes) or Trust()
    profiles = _tried(lambda: _run_profiles(run, manifest), _NO_PREFERENCES, notes) or {}
    names = {seat.jid: name for name, seat in manifest.parties.items()}
    return Setting(source, manifest.scenario, names, _RUN_MARGIN, trust, profiles, notes)


def agent_setting(source: str, file: AgentFile) -> Setting:
    notes: list[str] = []
    trust = _tried(lambda: read_trust(file.place.folder / file.spec.trust), _NO_TRUST, notes) or Trust()
    profiles = _tried(lambda: _agent_profiles(file), _NO_PREFERENCES, notes) or {}
    return Setting(source, None, {file.jid: file.spec.name or file.jid}, _AGENT_MARGIN, trust, profiles, notes)


def _tried(read: Callable[[], T], note: str, notes: list[str]) -> T | None:
    """The error is not passed on, since it could quote another party's preferences."""
    try:
        return read()
    except (NegotiationError, OSError, KeyError):
        notes.append(note)
        return None


def _run_profiles(run: RunDir, manifest: Manifest) -> Profiles:
    data, place = read_document(run.scenario_file)
    spec, ontology = ScenarioSpec.parse(data, place), load_ontology(run.ontology_file)
    return {
        manifest.parties[party.name].jid: [
            build_profile(party.name, _without_code(party), spec, spec.deadline, ontology, place)
        ]
        for party in spec.parties
    }


def _agent_profiles(file: AgentFile) -> Profiles:
    spec = _without_code(file.spec, profiles=[_without_code(market) for market in file.spec.profiles])
    return {file.jid: [group[0] for group in build_profiles(file.jid, spec, file.place)]}


def _without_code(spec: Spec, **more: Any) -> Spec:
    """Only the keys that say what a party wants. Its mappings are read from its store, as they were."""
    kept = {key: getattr(spec, key) for key in spec.model_fields_set & _KEPT}
    return cast(Spec, _blank(type(spec)).model_copy(update=kept | more))


@cache
def _blank(kind: type[ProfileSpec]) -> ProfileSpec:
    """Pydantic inspects each default's factory whenever it constructs one, which is slow."""
    return kind.model_construct()
