"""Reads the services that an agent offers, and the one that it looks for, from a file or from a program."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema

from fipa_negotiation.directory.entry import MAX_PROPERTIES, MAX_SERVICES, Name, Role, Service
from fipa_negotiation.directory.search import Query
from fipa_negotiation.documents.model import FileModel, keyword, problem, shorthand
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import brief, suggest
from fipa_negotiation.protocols.catalog import MEETINGS, PROTOCOLS
from fipa_negotiation.runtime.config import Profile
from fipa_negotiation.wire import Text


def _as_text(value: object) -> str:
    if value is None or (isinstance(value, Iterable) and not isinstance(value, str)):
        raise problem("bad-value", f"{brief(value)} is not one value", "Write text, a number, true or false.")
    if isinstance(value, Service):
        raise problem("bad-value", "a `Service` is what an agent offers", "Give the name that you look for.")
    if not (text := str(value).lower() if isinstance(value, bool) else str(value).strip()).isprintable():
        raise problem("bad-value", f"{brief(text)} has a character that cannot be printed", "Use one line of text.")
    return text


_SCALAR = BeforeValidator(_as_text, json_schema_input_type=str | float | bool)
Protocol = Annotated[str, keyword(*PROTOCOLS), WithJsonSchema({"enum": list(PROTOCOLS)})]
RoleWord = Annotated[Role, keyword(*get_args(Role))]
Word = Annotated[Name, BeforeValidator(_as_text)]
Properties = Annotated[dict[Word, Annotated[Text, _SCALAR]], Field(max_length=MAX_PROPERTIES)]


class WantedSpec(FileModel):
    name: Word
    properties: Properties = Field(default_factory=dict)
    """Compared as text. A search finds a service that has all of those which it names."""

    def __str__(self) -> str:
        return "".join([repr(self.name), *(f" with {key} {value!r}" for key, value in self.properties.items())])


class ServiceSpec(WantedSpec):
    ontology: str | None = None
    """By default the agent's own, if it speaks only one."""
    protocols: Annotated[list[Protocol], Field(min_length=1)] | None = None
    """By default, any."""
    role: RoleWord | None = None
    """By default the agent's own, if it has only one."""


class SearchSpec(FileModel):
    service: Word | None = None
    ontology: Word | None = None
    protocol: Protocol | None = None
    role: RoleWord | None = None
    properties: Properties = Field(default_factory=dict)
    max_results: Annotated[int, Field(ge=1, le=10_000)]

    def query(self) -> Query:
        return Query(
            name=self.service,
            ontology=self.ontology,
            protocol=self.protocol,
            role=self.role,
            properties=self.properties,
        )


def _listed(value: object) -> object:
    listed = list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else [value]
    return list(map(_written, listed))


def _written(service: object) -> object:
    """As it would be in a file."""
    if isinstance(service, Service):
        return asdict(service)
    return dict(service) if isinstance(service, Mapping) else service


Wanted = Annotated[WantedSpec, shorthand(lambda name: {"name": name}, WantedSpec | str)]
_Offered = Annotated[ServiceSpec, shorthand(lambda name: {"name": name}, ServiceSpec | str)]
Services = Annotated[
    list[_Offered],
    Field(max_length=MAX_SERVICES),
    BeforeValidator(_listed, json_schema_input_type=list[_Offered] | _Offered),
]


class _Arguments(FileModel):
    service: Wanted | None = None
    services: Services = Field(default_factory=list)


def read_wanted(raw: object) -> WantedSpec:
    wanted = _Arguments.parse({"service": dict(raw) if isinstance(raw, Mapping) else raw}, Place()).service
    assert wanted is not None
    return wanted


def read_services(raw: Any, profiles: Sequence[Profile]) -> tuple[Service, ...]:
    if not (specs := _Arguments.parse({"services": raw}, Place()).services):
        raise Place().at("services").error("bad-value", "there are none", "Name at least one, or deregister.")
    return build_services(specs, profiles, Place().at("services"))


def build_services(specs: Sequence[ServiceSpec], profiles: Sequence[Profile], place: Place) -> tuple[Service, ...]:
    return tuple(_service(spec, profiles, place.at(index)) for index, spec in enumerate(specs))


def query_for(wanted: WantedSpec, protocol: str, role: Role | None) -> Query:
    """Those with whom an initiator in this role can negotiate. The members of a meeting may be on any side."""
    other: Role | None = None if role is None or protocol in MEETINGS else "seller" if role == "buyer" else "buyer"
    return Query(name=wanted.name, protocol=protocol, role=other, properties=wanted.properties)


def _service(spec: ServiceSpec, profiles: Sequence[Profile], place: Place) -> Service:
    fitting = [p for p in profiles if spec.ontology in (None, p.agreed.name, p.agreed.reference)]
    if not fitting:
        fix = suggest(spec.ontology or "", [profile.agreed.name for profile in profiles])
        cause = f"this agent does not speak {brief(spec.ontology) if spec.ontology else 'any ontology'}"
        raise place.at("ontology").error("unknown-ontology", cause, fix)
    ontologies, roles = {p.agreed.reference for p in fitting}, {p.role for p in fitting}
    if spec.ontology and len(ontologies) > 1:
        raise place.at("ontology").error("bad-value", "it speaks several versions", suggest("", sorted(ontologies)))
    if spec.role and not roles & {spec.role, None}:
        raise place.at("role").error("bad-value", f"this agent has no profile as a {spec.role}", "Remove it.")
    return Service(
        spec.name,
        ontology=ontologies.pop() if len(ontologies) == 1 else None,
        protocols=tuple(dict.fromkeys(spec.protocols)) if spec.protocols else None,
        role=spec.role or (roles.pop() if len(roles) == 1 else None),
        properties=dict(spec.properties),
    )
