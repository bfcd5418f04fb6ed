"""Everything that one agent needs, already read and checked."""

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from fipa_negotiation.acl.parts import Role
from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.directory.catalogue import Capacity
from fipa_negotiation.directory.entry import DEFAULT_LEASE, Service
from fipa_negotiation.fairness.bodies import RefereeLimits
from fipa_negotiation.hooks import Hook
from fipa_negotiation.ontology.mapping import OntologyMapping
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Ranges
from fipa_negotiation.preferences.quality.bidding import Costs
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.protocols.setup import Rules
from fipa_negotiation.runtime.approvers import ApproverSource
from fipa_negotiation.runtime.proofs.settings import Portfolio, Screening
from fipa_negotiation.signing.box import DecryptionKey
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.store.location import Location

MAX_OPEN_PER_PEER = 2000
MAX_ABORTS_PER_HOUR = 30
MAX_PLAIN_WAIT = 3600
MAX_PLAIN_CALLS_PER_HOUR = 3600


@dataclass(frozen=True)
class Plugin:
    """A strategy, participant or compliance rule, ready to be made."""

    name: str
    make: Callable[[], Any]
    built_in: bool = False
    """Known to be quick, so that it may run on the event loop."""
    check: Callable[[Ontology, Preferences, Ranges, bool], object] | None = None
    """Raises `InputError` for a seat that a bargainer cannot take. The flag says that two parties take turns."""
    person: "Person | None" = None
    """If there is one, they choose, and `make` gives nothing that could."""
    model: "ModelSeat | None" = None
    """If there is one, the strategy also takes an `Allowance`, and its choice comes `Metered`."""


@dataclass(frozen=True)
class ModelSeat:
    check: Callable[[], object]
    """Raises if the model, its package or its key is missing."""
    fallback: Plugin


@dataclass(frozen=True)
class Person:
    """What the party of a person has, beside its preferences, to help them choose."""

    adviser: Plugin | None
    """The strategy that suggests their moves."""
    costs: Costs | None = None
    valuation: Decimal | None = None


@dataclass(frozen=True)
class Fellow:
    """Another agent of the same run."""

    name: str
    reply_timeout: float


@dataclass(frozen=True, kw_only=True)
class Profile:
    """How a party negotiates in one ontology. All of it is in its own terms."""

    name: str
    ontology: Ontology
    mapping: OntologyMapping | None = None
    when: Ranges = field(default_factory=dict)
    """The requests that it is for."""
    role: Role | None = None
    preferences: Preferences = field(default_factory=Preferences)
    context: str | None = None
    strategies: Mapping[str, Plugin]
    """By the method that each provides: `decide`, `bid` or `award`."""
    rules: Rules = field(default_factory=Rules)
    plugin_timeout: float = 15
    seed: int | None = None
    capability: Screening | None = None

    @property
    def agreed(self) -> Ontology:
        """The ontology that is spoken and signed."""
        return self.mapping.agreed if self.mapping else self.ontology

    @property
    def human(self) -> bool:
        return any(plugin.person for plugin in self.strategies.values())


@dataclass(frozen=True, kw_only=True)
class Login:
    password: str = field(repr=False)
    host: str | None = None
    """By default, whatever DNS gives for the JID's domain."""
    port: int = 5222
    fallbacks: tuple[tuple[str, int], ...] = ()
    """Further hosts and ports that serve the same account. Each login tries them in turn, after `host`."""
    ca_file: Path | None = None
    register: bool = False
    throwaway: bool = False
    """Delete the account on leaving."""
    priority: int = 1
    """Of its presence. Below zero, it gets nothing that is sent to the bare JID, live or stored (RFC 6121 8.5.2)."""
    patient: bool = False
    """If no server can be reached at first, go on trying in the background instead of raising."""
    transport: str = "spade"


def clock() -> float:
    """The time in whole milliseconds, as the journal keeps it, so that replay sees the very same."""
    return time.time_ns() // 1_000_000 / 1000


@dataclass(frozen=True)
class World:
    """What an agent takes from its surroundings."""

    clock: Callable[[], float] = clock
    draw: Callable[[], str] = lambda: secrets.token_hex(16)
    """128 random bits in hex."""
    poll: float | None = 0.5
    """How often to look for orders from other processes."""


@dataclass(frozen=True, kw_only=True)
class AgentConfig:
    profiles: Sequence[Profile]
    """The first that fits a conversation is used. A directory or a referee may have none."""
    key: PrivateKey
    mandate: Mandate = field(repr=False)
    approver: ApproverSource
    trust: Trust
    store: Location
    compliance: Sequence[Plugin] = ()
    participants: Sequence[Plugin] = ()
    portfolio: Portfolio = field(default_factory=Portfolio)
    revocations: Sequence[str] = ()
    """Signed lists, from the configured files."""
    decryption_key: DecryptionKey | None = None
    require_encryption: bool = False
    plain: frozenset[str] = frozenset()
    """The counterparties with whom a contract net is in the plain FIPA profile."""
    directory: str | None = None
    services: Sequence[Service] = ()
    lease: float = DEFAULT_LEASE
    serves_directory: Capacity | None = None
    serves_referee: RefereeLimits | None = None
    max_plain_wait: float = MAX_PLAIN_WAIT
    max_plain_calls_per_hour: int = MAX_PLAIN_CALLS_PER_HOUR
    max_open_per_peer: int = MAX_OPEN_PER_PEER
    max_aborts_per_hour: int = MAX_ABORTS_PER_HOUR
    subscribers: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The types of event that are queued for each webhook, by a stable name of it."""
    webhooks: Mapping[str, Callable[[], Hook]] = field(default_factory=dict)
    """Where each subscriber's events go. Its secret is read when the agent starts."""
    fellows: Mapping[str, Fellow] = field(default_factory=dict)
    """By JID. No message says how long its sender will wait, so only a run can tell a person that."""
    pace: float = 0
    """Seconds to pause before each move of a strategy."""
    login: Login | None = None
    world: World = World()
    reread: Callable[[], "AgentConfig"] | None = None
    """Reads the files behind this configuration again."""

    @property
    def jid(self) -> str:
        return self.mandate.chain.agent

    @property
    def name(self) -> str:
        return self.profiles[0].name if self.profiles else self.jid
