"""All that a party knows when its conversation opens. It is journalled, so that replay starts from the same."""

from dataclasses import dataclass, field

from fipa_negotiation.acl.parts import Disclosure, Role
from fipa_negotiation.authority.limits import Bound
from fipa_negotiation.ontology.values import Terms
from fipa_negotiation.wire import Instant, Json, Record

DEFAULT_ROUNDS = 20


def share_of_deadline(round_: int, rounds: int) -> float:
    """0 in the first round, which is round 0, and 1 in the last."""
    return round_ / (rounds - 1) if round_ < rounds - 1 else 1.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Rules(Record):
    """Times are in seconds."""

    rounds: int | None = None
    seconds: float | None = None
    review_after_rounds: int | None = None
    offer_ttl: float = 60
    reply_timeout: float = 30
    defer_for: float = 3 * 86400
    max_wait: float = 30 * 86400
    max_aborts: int = 3
    max_winners: int | None = None
    allow_partial: bool = True
    disclosure: Disclosure = "price-setter"


@dataclass(frozen=True, slots=True, kw_only=True)
class Setup(Record):
    conversation: str
    protocol: str
    me: str
    role: Role | None = None
    rules: Rules = Rules()
    scope: tuple[str, ...] | None = None
    bounds: tuple[dict[str, Bound], ...] = ()
    strategy: str = ""
    """Its name, for the record."""
    context: str | None = None
    vetted: bool = False
    """Whether its own side has anything to say before it bids or accepts."""
    mapping: str | None = None
    """The hash of the mapping between its own ontology and the conversation's."""
    opened: Instant | None = None
    """With a mapping, the time from whose day its dates are counted."""
    mediator: str | None = None
    """Who mediates, which may be this party itself."""
    plain: tuple[str, ...] = ()
    """The counterparties that speak the plain FIPA profile."""
    counterparties: tuple[str, ...] = ()
    """This and the rest are the initiator's alone."""
    alternates: tuple[str, ...] = ()
    """Those of the counterparties that are called only in another's place."""
    screened: bool = False
    """Whether bidders must pass the capability check."""
    request: Terms = field(default_factory=dict)
    reserve: Terms | None = None
    walk_away: Terms | None = None
    """The price beyond which an auctioneer would rather have no deal. Unlike the reserve, it is private."""
    settings: Json | None = None
    """The protocol's own, as its record is written."""
