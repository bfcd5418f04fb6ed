"""An entry: what one agent offers, signed by that agent, with the tokens that say who it is.

A `DirectoryEntry` exists only if its chain and its signature hold. Whether it is to be believed now is
a separate question, which `_check` answers. So nobody has to take a directory's word for an entry.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Annotated, Literal, Self

from pydantic import Field

from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.errors import CheckError
from fipa_negotiation.signing.jws import Jws, Typ, sign
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.wire import VERSION, Code, Instant, Jid, Json, Record, Text, Version, dump, format_instant, load

MAX_BYTES, MAX_SERVICES, MAX_PROPERTIES = 20_000, 50, 20
LONGEST_LEASE = 30 * 86400
DEFAULT_LEASE = 3600

Role = Literal["buyer", "seller"]
Name = Annotated[Text, Field(min_length=1, max_length=100)]
Properties = Annotated[dict[Name, Text], Field(max_length=MAX_PROPERTIES)]


@dataclass(frozen=True, slots=True)
class Service(Record):
    """Something that an agent sells or buys. An `ontology`, `protocols` or `role` that is `None` stands for any."""

    name: Name
    _: KW_ONLY
    ontology: Text | None = None
    protocols: Annotated[tuple[Code, ...], Field(min_length=1, max_length=20)] | None = None
    role: Role | None = None
    properties: Properties = field(default_factory=dict)


@dataclass(frozen=True, slots=True, kw_only=True)
class EntryClaims(Record):
    v: Version
    tokens: tuple[str, ...]
    directory: Jid
    issued: Instant
    expires: Instant
    services: Annotated[tuple[Service, ...], Field(max_length=MAX_SERVICES)]


@dataclass(frozen=True, eq=False, kw_only=True)
class DirectoryEntry:
    """What one agent offers, by its own word. It proves who says so, and not that it is true."""

    jid: str
    principal: str
    services: tuple[Service, ...]
    issued: float
    expires: float
    directory: str
    jws: str = field(repr=False)
    _chain: Chain = field(repr=False)

    @classmethod
    def _read(cls, jws: str) -> Self:
        if len(jws) > MAX_BYTES:
            raise CheckError("too-large", f"the entry is over {MAX_BYTES} bytes", "List fewer services or properties.")
        signed = Jws.split(jws, Typ.ENTRY)
        claims = load(EntryClaims, signed.unverified())
        signed.verify((chain := Chain.parse(claims.tokens)).key)
        if not 0 < round(claims.expires - claims.issued, 3) <= LONGEST_LEASE:
            raise CheckError("malformed", "an entry expires after it is issued, and within 30 days of that")
        return cls(
            jid=chain.agent,
            principal=chain.principal,
            services=claims.services,
            issued=claims.issued,
            expires=claims.expires,
            directory=claims.directory,
            jws=jws,
            _chain=chain,
        )

    def _check(self, directory: str, trust: Trust, now: float) -> None:
        if self.directory != directory:
            raise CheckError("misaddressed", f"the entry is for the directory {self.directory}")
        trust.check(self._chain, now)
        if self._chain.conversation:
            raise CheckError("beyond-authority", f"the token of {self.jid} is for one negotiation")
        if self.expires <= now:
            raise CheckError("expired", f"the entry expired at {format_instant(self.expires)}", "Check the clocks.")

    def to_json(self) -> Json:
        times = {"issued": format_instant(self.issued), "expires": format_instant(self.expires)}
        return {"jid": self.jid, "principal": self.principal, "services": list(map(dump, self.services))} | times


def sign_entry(
    services: Sequence[Service], directory: str, issued: float, lease: float, chain: Chain, key: PrivateKey
) -> str:
    """With no services, it is what takes an entry out."""
    claims = EntryClaims(
        v=VERSION,
        tokens=chain.tokens,
        directory=directory,
        issued=issued,
        expires=issued + lease,
        services=tuple(services),
    )
    return sign(Typ.ENTRY, dump(claims), key)
