"""A scenario as it has been read: its parties, and what they meet for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from fipa_negotiation.authority.issue import Grant
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.authority.spec import apply_spec
from fipa_negotiation.directory.entry import Service
from fipa_negotiation.documents.place import Place
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Ranges, intersect, pinned
from fipa_negotiation.ontology.values import Terms, Value
from fipa_negotiation.runtime.config import ModelSeat, Profile
from fipa_negotiation.runtime.services import build_services, query_for
from fipa_negotiation.scenario.directory import find_invited
from fipa_negotiation.scenario.profile import Systems
from fipa_negotiation.scenario.spec import PartySpec
from fipa_negotiation.signing.keys import PublicKey


@dataclass(frozen=True)
class Party:
    spec: PartySpec
    place: Place
    profile: Profile
    systems: Systems
    encryption: str

    @property
    def services(self) -> tuple[Service, ...]:
        return build_services(self.spec.services, [self.profile], self.place.at("services"))

    def grant(self, agent: str, key: PublicKey, not_before: int = 0, expires: int = 0) -> Grant:
        ontology = self.profile.ontology
        blank = Grant(agent=agent, key=key, ontologies=(ontology.name,), not_before=not_before, expires=expires)
        return apply_spec(blank, self.spec, [ontology], self.place)

    def limits(self) -> Limits:
        grant = self.grant(self.spec.name, PublicKey(b""))
        return Limits.of(self.profile.ontology, grant.terms, [grant.sealed, grant.public])


@dataclass(frozen=True)
class Scenario:
    name: str
    protocol: str
    seed: int
    parties: dict[str, Party]
    initiator: str
    request: Terms
    reserve: Value | None
    settings: Mapping[str, object] | None
    """As they were written."""
    ontology: Ontology
    data: object
    """As it was written, at `place`."""
    place: Place
    mediator: Party | None = None
    directory: Party | None = None
    referee: Party | None = None

    @property
    def counterparties(self) -> tuple[str, ...]:
        """The parties that the initiator calls, in order."""
        initiator, others = self.parties[self.initiator], [name for name in self.parties if name != self.initiator]
        if (wanted := initiator.spec.service) is None:
            return tuple(others)
        query = query_for(wanted, self.protocol, initiator.spec.role)
        offers = {name: self.parties[name].services for name in others if name not in self.alternates}
        return (*find_invited(offers, query, initiator.place.at("service")), *self.alternates)

    @property
    def cast(self) -> dict[str, Party]:
        """All that run on a bus: the agents, and then the directory and the referee, which take no part."""
        return self.agents | {other.spec.name: other for other in (self.directory, self.referee) if other}

    def ranges(self, party: str) -> Ranges:
        """The offers that a party's own authority and the request allow."""
        own = self.parties[party].limits().ranges(self.request if party == self.initiator else {})
        return intersect(own, pinned(self.request))

    @property
    def alternates(self) -> list[str]:
        return [name for name, party in self.parties.items() if party.spec.alternate]

    @property
    def agents(self) -> dict[str, Party]:
        """The parties and then the mediator, who takes part but has no stake."""
        return self.parties | ({self.mediator.spec.name: self.mediator} if self.mediator else {})

    @property
    def humans(self) -> tuple[str, ...]:
        """The agents that a person plays."""
        return tuple(name for name, party in self.agents.items() if party.profile.human)

    @property
    def models(self) -> dict[str, ModelSeat]:
        """Of the parties that a language model plays, by name."""
        plugins = ((name, one) for name, party in self.parties.items() for one in party.profile.strategies.values())
        return {name: plugin.model for name, plugin in plugins if plugin.model}

    def check_models(self) -> None:
        for model in self.models.values():
            model.check()

    def with_profiles(self, profiles: Mapping[str, Profile]) -> "Scenario":
        """With other profiles for some agents, by name."""
        agents = {name: replace(p, profile=profiles.get(name, p.profile)) for name, p in self.agents.items()}
        mediator = agents.pop(self.mediator.spec.name) if self.mediator else None
        return replace(self, parties=agents, mediator=mediator)
