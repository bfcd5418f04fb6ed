"""The records inside messages: what an opening fixes, and what an auction reveals and awards."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from fipa_negotiation.acl.combinatorial import Allotment, Lot
from fipa_negotiation.acl.scoring import ScoringRule
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.signing.keys import Jwk
from fipa_negotiation.wire import Digest, Instant, Jid, Record, Salt

Role = Literal["buyer", "seller"]
Disclosure = Literal["price-setter", "full"]
MinStep = Annotated[str, Field(pattern=r"^(0|[1-9][0-9]{0,14})(\.[0-9]{1,9})?%?$")]
MAX_SECONDS = 10 * 366 * 86400
MAX_ROUNDS = 1_000_000


@dataclass(frozen=True, slots=True)
class Agenda(Record):
    """What the opening message fixes for the whole conversation."""

    ontology: Digest
    request: Terms
    role: Role | None = None
    rounds: Annotated[int, Field(strict=True, ge=1, le=MAX_ROUNDS)] | None = None
    seconds: Annotated[float, Field(strict=True, gt=0, le=MAX_SECONDS)] | None = None


@dataclass(frozen=True, slots=True)
class Bidder(Record):
    jid: Jid
    key: Jwk


@dataclass(frozen=True, slots=True)
class Auction(Record):
    """The rules that a Vickrey call fixes. The order of `bidders` breaks ties."""

    bidders: tuple[Bidder, ...]
    disclosure: Disclosure
    reveal_by: Instant
    reserve: Terms | None = None
    scoring: ScoringRule | None = None
    lot: Lot | None = None


@dataclass(frozen=True, slots=True)
class English(Record):
    """The rules that an English auction's call fixes. Without `bidders`, they stay unknown to each other."""

    min_step: MinStep
    extension: Annotated[float, Field(strict=True, ge=0, le=MAX_SECONDS)]
    closes_by: Instant
    reserve: Terms | None = None
    bidders: tuple[Bidder, ...] | None = None


@dataclass(frozen=True, slots=True)
class Meeting(Record):
    """Who meets. `parties` are in the order of their turns, the chair first."""

    parties: tuple[Jid, ...]
    tokens: dict[Jid, tuple[str, ...]]
    """The chain of every member but the chair."""
    mediator: Jid | None = None


@dataclass(frozen=True, slots=True)
class Reveal(Record):
    salt: Salt
    listing: Digest


@dataclass(frozen=True, slots=True)
class OpenBid(Record):
    bidder: Jid
    terms: Terms
    salt: Salt


@dataclass(frozen=True, slots=True)
class Award(Record):
    """The result of a Vickrey RFQ, the same for every bidder."""

    listing: Digest
    excluded: tuple[Jid, ...]
    winner: Jid | None = None
    price: Terms | None = None
    setter: str | None = None
    """The signed message that revealed the bid which sets the price."""
    bids: tuple[OpenBid, ...] | None = None
    allotment: Allotment | None = None
    """In a combinatorial auction, in place of the four above."""
