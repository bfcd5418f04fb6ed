"""Authority tokens and their chains.

A `Chain` exists only if every signature in it holds and every link narrows its parent. Whether
its root is anyone to believe is a separate question, which `Trust` answers.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field

from fipa_negotiation.authority.limits import Amount, Bound, Budget, Limits
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.signing.box import EncryptionJwk, EncryptionKey
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.signing.keys import Jwk, PublicKey
from fipa_negotiation.wire import (
    ConversationId,
    Digest,
    Jid,
    Json,
    Record,
    Salt,
    Text,
    Version,
    canonical_digest,
    digest,
    dump,
    format_instant,
    load,
)

MAX_LINKS = 8
CLOCK_SKEW = 60  # A token that was issued a moment ago must work where the clock is a little behind.
Seconds = Annotated[int, Field(strict=True, ge=0, lt=250_000_000_000)]


@dataclass(frozen=True, slots=True, kw_only=True)
class Claims(Record):
    """A token's payload. `iss`, `sub`, `nbf` and `exp` are those of RFC 7519."""

    v: Version
    iss: Text
    sub: Jid
    key: Jwk
    nbf: Seconds
    exp: Seconds
    ontologies: tuple[Text, ...]
    terms: tuple[Text, ...] | None = None
    bounds: dict[Text, Bound] = field(default_factory=dict)
    sealed: Digest
    conversation: ConversationId | None = None
    encryption_key: EncryptionJwk | None = None
    principal_key: Jwk | None = None
    approver_key: Jwk | None = None
    parent: Digest | None = None
    widens: Annotated[tuple[Digest, ...], Field(max_length=MAX_LINKS)] | None = None
    """In a reviewer's approval: the agent's own chain. Revoking any of that voids the approval."""


@dataclass(frozen=True, slots=True)
class Charge(Record):
    """What ties a reviewer's approval to the token that it widens."""

    accounts: dict[str, Budget]
    overdraft: Amount | None = None
    """A deal of up to this value is charged even if the budgets have no room."""


@dataclass(frozen=True, slots=True)
class Opening(Record):
    """What a token's `sealed` is the hash of. Only the agent, its approver and an auditor see it."""

    salt: Salt
    bounds: dict[Text, Bound]
    budget: Budget | None = None
    charge: Charge | None = None

    @property
    def digest(self) -> str:
        return canonical_digest(dump(self))


@dataclass(frozen=True, eq=False)
class Chain:
    """The tokens from a principal down to one agent, root first."""

    tokens: tuple[str, ...]
    links: tuple[Claims, ...]
    principal_key: PublicKey
    approver_key: PublicKey

    @classmethod
    def parse(cls, tokens: Sequence[str]) -> Self:
        if not 0 < len(tokens) <= MAX_LINKS:
            raise CheckError("bad-token", f"a chain has 1 to {MAX_LINKS} tokens, not {len(tokens)}")
        first = Jws.split(tokens[0], Typ.TOKEN)
        root = load(Claims, first.unverified())
        if root.principal_key is None or root.approver_key is None or root.parent is not None:
            raise CheckError("bad-token", "the first token is not a root", "List the principal's token first.")
        first.verify(root.principal_key)
        links = [root]
        for parent, token in pairwise(tokens):
            link = load(Claims, Jws.split(token, Typ.TOKEN).verify(links[-1].key))
            if link.parent != digest(parent) or link.iss != links[-1].sub:
                raise CheckError("bad-token", f"the token of {link.sub} does not name the one before it")
            if widened := _widened(link, links):
                cause = f"the token of {link.sub} goes beyond its parent in {widened}"
                raise CheckError("widened-token", cause, "A delegated token can only narrow.")
            links.append(link)
        return cls(tuple(tokens), tuple(links), root.principal_key, root.approver_key)

    @cached_property
    def ids(self) -> tuple[str, ...]:
        return tuple(map(digest, self.tokens))

    @cached_property
    def id(self) -> str:
        """The hash of the agent's own token, which every message names."""
        return self.ids[-1]

    @cached_property
    def principal(self) -> str:
        return self.links[0].iss

    @cached_property
    def agent(self) -> str:
        return self.links[-1].sub

    @cached_property
    def key(self) -> PublicKey:
        return self.links[-1].key

    @cached_property
    def encryption_key(self) -> EncryptionKey | None:
        return self.links[-1].encryption_key

    @cached_property
    def conversation(self) -> str | None:
        """The one conversation that it is limited to."""
        return self.links[-1].conversation

    @property
    def delegators(self) -> tuple[str, ...]:
        return tuple(link.sub for link in self.links[:-1])

    def may_replace(self, other: "Chain") -> bool:
        """Any holder can delegate to any JID. Only those who stand above a token may put another in its place."""
        above = other.delegators[: len(self.delegators)]
        return self.principal_key == other.principal_key and self.delegators == above

    def check_time(self, now: float) -> None:
        leaf = self.links[-1]  # Each link's validity lies within its parent's.
        if now >= leaf.exp:
            cause = f"the token of {self.agent} expired at {format_instant(leaf.exp)}"
            raise CheckError("token-expired", cause, "Ask its principal for a new one.")
        if now < leaf.nbf - CLOCK_SKEW:
            cause = f"the token of {self.agent} is not valid until {format_instant(leaf.nbf)}"
            raise CheckError("token-not-yet-valid", cause, "Wait, or check this machine's clock.")

    def check_covers(self, ontology: Ontology, conversation: str) -> None:
        leaf = self.links[-1]
        if ontology.name not in leaf.ontologies:
            cause = f"the token of {self.agent} does not cover the ontology {ontology.name!r}"
            raise CheckError("beyond-authority", cause, "Ask its principal for one that does.")
        if leaf.conversation not in (None, conversation):
            raise CheckError("beyond-authority", f"the token of {self.agent} is for another conversation")

    def public_limits(self, ontology: Ontology) -> Limits:
        return Limits.of(ontology, self.links[-1].terms, (link.bounds for link in self.links))


def _widened(link: Claims, ancestors: list[Claims]) -> str | None:
    parent = ancestors[-1]
    checks = {
        "what only a root may name": (link.principal_key, link.approver_key, link.widens) != (None, None, None),
        "validity": link.nbf < parent.nbf or link.exp > parent.exp,
        "ontologies": not set(link.ontologies) <= set(parent.ontologies),
        "terms": parent.terms is not None and (link.terms is None or not set(link.terms) <= set(parent.terms)),
        "conversation": parent.conversation not in (None, link.conversation),
        "bounds": any(
            bound.widens(ancestor.bounds[name])
            for ancestor in ancestors
            for name, bound in link.bounds.items()
            if name in ancestor.bounds
        ),
    }
    return next((what for what, wider in checks.items() if wider), None)


@dataclass(frozen=True, slots=True)
class _WrittenMandate(Record):
    tokens: tuple[str, ...]
    openings: tuple[Opening, ...]


@dataclass(frozen=True, eq=False)
class Mandate:
    """A chain with every link opened: an agent's whole authority, as its own side knows it."""

    chain: Chain
    openings: tuple[Opening, ...]

    def __post_init__(self) -> None:
        if [opening.digest for opening in self.openings] != [link.sealed for link in self.chain.links]:
            fix = "Use the .opening file that was written with this token."
            raise CheckError("bad-opening", "the opening is not what the token sealed", fix)
        if len(self.openings) > 1 and any(opening.charge for opening in self.openings):
            raise CheckError(
                "widened-token", "a reviewer's approval is the principal's own token, and has no delegates"
            )

    @classmethod
    def read(cls, data: Json) -> Self:
        written = load(_WrittenMandate, data)
        return cls(Chain.parse(written.tokens), written.openings)

    def describe(self) -> Json:
        """As secret as its openings."""
        return dump(_WrittenMandate(self.chain.tokens, self.openings))

    @property
    def bounds(self) -> list[dict[str, Bound]]:
        return [part.bounds for pair in zip(self.chain.links, self.openings, strict=True) for part in pair]

    def limits(self, ontology: Ontology) -> Limits:
        return Limits.of(ontology, self.chain.links[-1].terms, self.bounds)

    @property
    def budgets(self) -> list[tuple[str, Budget]]:
        """Each link's budget, with the account that it is kept under.

        An account belongs to whoever issued the budget and outlives any token or key. So renewal
        never resets spending, and a delegate cannot spend from another's budget by naming its id.
        """
        issuers = [link.iss for link in self.chain.links]
        own = [
            (" > ".join([*issuers[: depth + 1], f"{budget.id} ({budget.currency})"]), budget)
            for depth, opening in enumerate(self.openings)
            if (budget := opening.budget)
        ]
        return [*self.charge.accounts.items(), *own] if self.charge else own

    @property
    def charge(self) -> Charge | None:
        return self.openings[0].charge

    def may_overdraw(self, amount: Decimal) -> bool:
        return self.charge is not None and self.charge.overdraft is not None and amount <= self.charge.overdraft
