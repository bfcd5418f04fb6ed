"""Reads the configuration of an approver that runs in a process of its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from fipa_negotiation.authority import files
from fipa_negotiation.authority.trust import Revocations
from fipa_negotiation.documents.model import FileModel, problem
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document, read_text
from fipa_negotiation.errors import InputError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.runtime.request import read_jid
from fipa_negotiation.scenario.agent_spec import ListenSpec, LogSpec
from fipa_negotiation.scenario.profile import find_ontology
from fipa_negotiation.scenario.spec import OntologyRef
from fipa_negotiation.signing.keys import PrivateKey, PublicKey
from fipa_negotiation.store.location import Location, read_location
from fipa_negotiation.wire import Text, parse_json


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


class ApproverFileSpec(FileModel):
    schema_: str | None = Field(None, alias="$schema")
    format: Annotated[int, Field(ge=1, le=1)] = 1
    """The version of the file format."""
    description: str | None = None
    principal: Annotated[Text, Field(min_length=1)]
    """The principal's name, as its tokens give it."""
    principal_key: str
    """The principal's public key."""
    key: str
    """The approver's private key."""
    store: str
    """The books: an SQLite file, or a postgresql:// URL."""
    ontologies: Annotated[list[OntologyRef], Field(min_length=1)]
    """Every ontology that deals are signed in: a bundled name, a path, or the ontology itself."""
    agents: Annotated[list[str], Field(min_length=1)] | None = None
    """Answer only these JIDs. A delegate is written `holder@acme.example > delegate@acme.example`."""
    revocations: Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)] = Field(
        default_factory=list
    )
    """Files that hold the principal's revocation list. The one with the highest number counts."""
    api: ListenSpec
    """Where it answers its agents."""
    log: LogSpec = LogSpec()

    @classmethod
    def explain_key(cls, key: str) -> None:
        if key in ("jid", "token"):
            fix = "Name the approver's own file, which has `principal`, `key`, `store`, `ontologies` and `api`."
            raise problem("unknown-key", "this is an agent's configuration", fix, key)
        if key in ("authority", "budget"):
            fix = "Remove it here, and pass it to `token issue --limits`."
            raise problem("unknown-key", f"the approver takes the {key} from each token", fix, key)


@dataclass(frozen=True, kw_only=True)
class ApproverConfig:
    spec: ApproverFileSpec
    place: Place
    principal_key: PublicKey
    key: PrivateKey
    store: Location
    ontologies: Mapping[str, Ontology]
    """By digest."""
    agents: frozenset[str] | None
    """Each is a `lineage`."""
    revocations: tuple[Path, ...]


def load_approver(path: Path) -> ApproverConfig:
    data, place = read_document(path)
    spec, folder = ApproverFileSpec.parse(data, place), place.folder
    with place.at("store").blame():
        store = read_location(spec.store, folder)
    ontologies = [find_ontology(named, place.at("ontologies", i)) for i, named in enumerate(spec.ontologies)]
    agents = [_read_lineage(text, place.at("agents", i)) for i, text in enumerate(spec.agents or ())]
    config = ApproverConfig(
        spec=spec,
        place=place,
        principal_key=_read_principal_key(folder / spec.principal_key, place.at("principal_key")),
        key=files.read_key(folder / spec.key),
        store=store,
        ontologies={ontology.digest: ontology for ontology in ontologies},
        agents=frozenset(agents) or None,
        revocations=tuple(folder / name for name in spec.revocations),
    )
    if config.key.public == config.principal_key:
        raise place.at("key").error(
            "wrong-key", "this is the principal's own key", "Give the approver a key of its own."
        )
    for file in config.revocations:
        read_own_revocations(file, config.principal_key)
    return config


def read_own_revocations(path: Path, principal_key: PublicKey) -> tuple[str, Revocations]:
    text, revocations = files.read_revocations(path)
    if revocations.principal_key != principal_key:
        fix = f"Use the list that the key {principal_key.fingerprint} signed."
        raise InputError("wrong-key", "this list is another principal's", fix, file=str(path))
    return text, revocations


def _read_principal_key(path: Path, place: Place) -> PublicKey:
    key = files.read_public_key(path)
    if "d" in parse_json(read_text(path)):
        fix = "Name the .pub file, and keep the private key off this machine."
        raise place.error("bad-key", "this is the principal's private key", fix)
    return key


def _read_lineage(text: str, place: Place) -> str:
    return " > ".join(read_jid(jid.strip(), place) for jid in text.split(">"))
