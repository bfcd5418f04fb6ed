"""Everything that one agent needs, already read and checked."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fipa_negotiation.acl.content import Role
from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.preferences.utility import Preferences
from fipa_negotiation.protocols.setup import Rules
from fipa_negotiation.signing.keys import PrivateKey


@dataclass(frozen=True)
class Plugin:
    """A strategy, participant or compliance rule, ready to be made."""

    name: str
    make: Callable[[], Any]
    built_in: bool = False
    """Known to be quick, so that it may run on the event loop."""


@dataclass(frozen=True, kw_only=True)
class Profile:
    """How a party negotiates."""

    name: str
    ontology: Ontology
    role: Role | None = None
    preferences: Preferences = field(default_factory=Preferences)
    context: str | None = None
    strategies: Mapping[str, Plugin]
    """By the method that each provides: `decide`, `bid` or `award`."""
    rules: Rules = field(default_factory=Rules)
    plugin_timeout: float = 15
    seed: int | None = None
    compliance: Sequence[Plugin] = ()
    participants: Sequence[Plugin] = ()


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


@dataclass(frozen=True, kw_only=True)
class AgentConfig:
    profile: Profile
    key: PrivateKey
    mandate: Mandate = field(repr=False)
    approver_key: PrivateKey
    trust: Trust
    store: Path
    books: Path
    revocations: Sequence[Path] = ()
    login: Login | None = None

    @property
    def jid(self) -> str:
        return self.mandate.chain.agent
