"""What a configuration or a scenario says about a directory, checked as far as it can be before anything starts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fipa_negotiation.directory.catalogue import Capacity
from fipa_negotiation.directory.entry import LONGEST_LEASE, DirectoryEntry, Service, sign_entry
from fipa_negotiation.directory.search import Query
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import suggest
from fipa_negotiation.protocols.catalog import BARGAINS
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.runtime.request import read_jid
from fipa_negotiation.runtime.services import build_services
from fipa_negotiation.scenario.agent_spec import AgentSpec

_SHORTEST_LEASE = 1


def with_directory(config: AgentConfig, spec: AgentSpec, place: Place) -> AgentConfig:
    if spec.serves_directory:
        _check_lease(spec.serves_directory.max_lease, place.at("serves_directory", "max_lease"))
        config = replace(config, serves_directory=Capacity(**dict(spec.serves_directory)))
    if spec.directory is None:
        for key in sorted({"services", "lease"} & spec.model_fields_set):
            raise place.at(key).error("missing-key", "there is no directory to list them in", "Add `directory: JID`.")
        return config
    if spec.directory.strip().lower() in ("true", "yes"):
        fix = "Give the directory's JID. To be a directory, write `serves_directory: true`."
        raise place.at("directory").error("bad-value", "this is not a JID", fix)
    if (directory := read_jid(spec.directory, place.at("directory"))) == config.jid:
        raise place.at("directory").error("bad-value", "an agent cannot be its own directory", "Name another agent.")
    _check_lease(spec.lease, place.at("lease"))
    services = build_services(spec.services, config.profiles, place.at("services"))
    with place.at("services").blame():
        DirectoryEntry._read(sign_entry(services, directory, 0, spec.lease, config.mandate.chain, config.key))
    return replace(config, directory=directory, services=services, lease=spec.lease)


def find_invited(offers: Mapping[str, Sequence[Service]], query: Query, place: Place) -> tuple[str, ...]:
    """The parties that a scenario's initiator will find, in the order in which it will invite them."""
    found = sorted(name for name, services in offers.items() if query.matching(services))
    if not found:
        names = sorted({service.name for services in offers.values() for service in services})
        fix = suggest(query.name or "", names) if names else "Give them `services`."
        fix = "Check their `protocols` and `properties`." if query.name in names else fix
        raise place.error("nobody-found", "no other party offers this service", fix)
    if query.protocol in BARGAINS and (left := [name for name in offers if name not in found]):
        cause = f"{left[0]} does not offer this service, and under {query.protocol} every party takes part"
        raise place.error("bad-value", cause, "Add it to that party's `services`.")
    return tuple(found)


def _check_lease(seconds: float, place: Place) -> None:
    if not _SHORTEST_LEASE <= seconds <= LONGEST_LEASE:
        raise place.error("bad-value", "a lease lasts from a second to 30 days", "Write it like 1h.")
