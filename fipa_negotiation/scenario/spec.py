"""The scenario file, and the keys that an agent's configuration shares with it."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from fipa_negotiation.acl.parts import MAX_ROUNDS, Disclosure, Role
from fipa_negotiation.authority.spec import GrantSpec
from fipa_negotiation.capability.bodies import MAX_CLAIMS
from fipa_negotiation.capability.evidence import Task
from fipa_negotiation.capability.spec import HistorySpec, Money, PolicySpec
from fipa_negotiation.documents.model import FileModel, Params, Raw, Settings, WholeFile, keyword, problem, shorthand
from fipa_negotiation.errors import InputError, brief
from fipa_negotiation.ontology.spec import OntologySpec
from fipa_negotiation.ontology.values import read_boolean
from fipa_negotiation.preferences.argumentation.resolutions import ResolutionSpec
from fipa_negotiation.preferences.spec import PreferencesSpec
from fipa_negotiation.protocols.catalog import PROTOCOLS
from fipa_negotiation.runtime.durations import Duration
from fipa_negotiation.runtime.services import Services, Wanted
from fipa_negotiation.scenario.bundles import BundlesRef
from fipa_negotiation.wire import Text

Rounds = Annotated[int, Field(ge=1, le=MAX_ROUNDS)]
Name = Annotated[Text, Field(min_length=1, max_length=100)]
Encryption = Annotated[Literal["off", "on", "required"], keyword("off", "on", "required")]
OntologyRef = Annotated[Any, BeforeValidator(lambda value: value, json_schema_input_type=str | OntologySpec)]


class PluginSpec(FileModel):
    use: Annotated[Any, WithJsonSchema({"type": "string"})]
    """A built-in name, `file.py:Class`, `module:Class` or an entry point."""
    params: Params = Field(default_factory=dict)


PluginRef = Annotated[PluginSpec, shorthand(lambda use: {"use": use}, PluginSpec | str)]


class TimedPolicySpec(PolicySpec):
    max_age: Duration | None = None
    """How long a past deal counts. By default, 730d."""
    fresh_for: Duration | None = None
    """How long a challenge task counts. By default, 1h."""


class CapabilitySpec(TimedPolicySpec):
    task: Task | None = None
    """What evidence must be for. By default, the name of the ontology that is signed."""
    value_at_risk: Money | None = None
    """For a call whose reserve and request give no value."""
    challenger: PluginRef | None = None
    """Sets and marks challenge tasks."""
    timeout: Annotated[Duration, Field(le=600)] = 10
    """How long a bidder has to show its evidence, and for each challenge task."""


class DeadlineSpec(FileModel):
    rounds: Rounds | None = None
    seconds: Duration | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_unit(cls, data: Any) -> Any:
        if isinstance(data, str | int | float):
            fix = "Write `{rounds: 20}`, `{seconds: 30}`, or both keys."
            raise problem("bad-value", f"{brief(data)} does not say whether it is rounds or seconds", fix)
        return data


class RulesSpec(FileModel):
    """In a scenario these may stand at the top, and a party's own replace them."""

    offer_ttl: Duration | None = None
    reply_timeout: Duration | None = None
    plugin_timeout: Duration | None = None
    defer_for: Duration | None = None
    max_wait: Duration | None = None
    review_after_rounds: Rounds | None = None
    max_aborts: Annotated[int, Field(ge=1, le=100)] | None = None
    max_winners: Annotated[int, Field(ge=1)] | None = None
    allow_partial: bool | None = None
    disclosure: Annotated[Disclosure, keyword(*get_args(Disclosure))] | None = None
    context: str | None = None


class ProfileSpec(RulesSpec):
    role: Annotated[Role, keyword(*get_args(Role))] | None = None
    strategy: PluginRef | None = None
    preferences: PreferencesSpec | None = None
    resolves: list[ResolutionSpec] | None = None
    """The objections that its counters answer."""
    quote: dict[str, Raw] | None = None
    """Answer calls for proposals with these terms."""
    cost: Raw = None
    """Bid this price."""
    surcharges: dict[str, dict[Raw, Raw]] | None = None
    """For some terms, what each value that it can deliver adds to its `cost`."""
    valuation: Raw = None
    """As a buyer in an English auction, bid up to this price."""
    prices: str | None = None
    """Answer calls for proposals from this price list."""
    capability: CapabilitySpec | None = None
    """Check each bidder before it is admitted, and each winner before it is paid."""
    bundles: BundlesRef = None
    """Its bids in a combinatorial auction: a list, or the path of a CSV."""


class SystemsSpec(FileModel):
    """What a party has one of, whatever it negotiates about."""

    compliance: list[PluginRef] = Field(default_factory=list)
    participants: list[PluginRef] = Field(default_factory=list)
    claims: list[Text] = Field(default_factory=list, max_length=MAX_CLAIMS)
    """What it says of itself when it is asked for proof."""
    prover: PluginRef | None = None
    """Solves challenge tasks."""
    password_env: str | None = None
    """The environment variable that holds the XMPP password."""


class PartySpec(ProfileSpec, SystemsSpec, GrantSpec, HistorySpec):
    name: Name
    jid: str | None = None
    """Its account on a server of yours."""
    request: dict[str, Raw] | None = None
    reserve: Raw = None
    """The worst price that the initiator of a call takes: the highest if it buys, the lowest if it sells."""
    settings: Settings | None = None
    report: Annotated[Literal["done", "failed", "never"], keyword("done", "failed", "never")] = "done"
    """What it reports of the work, if it wins a contract net."""
    services: Services = Field(default_factory=list)
    """What it lists in the run's directory."""
    service: Wanted | None = None
    """The initiator calls only those whom the directory lists with this."""
    encryption: Encryption | None = None


class MediatorSpec(FileModel):
    name: Name = "mediator"
    stalled_rounds: Rounds | None = None
    """Under stacked-offers, the built-in mediator steps in after so many rounds without movement. By default, 3."""
    strategy: PluginRef | None = None
    """A mediator of your own."""
    jid: str | None = None
    """Its account on a server of yours."""
    password_env: str | None = None


class RunRefereeSpec(FileModel):
    name: Name = "referee"
    jid: str | None = None
    """Its account on a server of yours."""
    password_env: str | None = None


class DirectorySpec(FileModel):
    name: Name = "directory"
    jid: str | None = None
    """Its account on a server of yours."""
    password_env: str | None = None


def switch(what: str, example: str, keys: type[FileModel]) -> BeforeValidator:
    """Let a mapping be written as true, for its defaults, or as false."""

    def read(value: object) -> object:
        if isinstance(value, dict) or value is None:
            return value
        try:
            return {} if read_boolean(value) else None
        except InputError:
            fix = f"Write true, false, or its keys, like {{{example}}}."
            raise problem("bad-value", f"{brief(value)} does not describe {what}", fix) from None

    return BeforeValidator(read, json_schema_input_type=keys | bool | None)


Mediation = Annotated[MediatorSpec | None, switch("a mediator", "stalled_rounds: 3", MediatorSpec)]


class FileSpec(WholeFile):
    description: str | None = None
    deadline: DeadlineSpec = DeadlineSpec()
    seed: Annotated[int, Field(gt=-(2**53), lt=2**53)] | None = None


class ScenarioSpec(RulesSpec, FileSpec):
    name: Name | None = None
    ontology: OntologyRef
    """A bundled name, a path, or the ontology itself."""
    encryption: Encryption = "off"
    """With `on`, each token names a key that messages are encrypted to. `required` also refuses those without."""
    protocol: Annotated[str, keyword(*PROTOCOLS), WithJsonSchema({"enum": list(PROTOCOLS)})]
    request: dict[str, Raw] | None = None
    """Terms that the initiator fixes."""
    settings: Settings | None = None
    """The protocol's own, such as the step of an English auction."""
    mediator: Mediation = None
    """An agent with no stake that puts texts to the vote. `mediated` always has one."""
    directory: Annotated[DirectorySpec | None, switch("a directory", "name: yellow-pages", DirectorySpec)] = None
    """A run has one anyway if a party has `services`."""
    referee: Annotated[RunRefereeSpec | None, switch("a referee", "name: umpire", RunRefereeSpec)] = None
    """An agent that gives each deal a fairness certificate. Every party then needs `preferences`."""
    parties: Annotated[list[PartySpec], Field(min_length=2)]

    @classmethod
    def explain_key(cls, key: str) -> None:
        if key == "reserve":
            raise problem("unknown-key", "the reserve is one party's", "Move it under the buyer.", "reserve")
