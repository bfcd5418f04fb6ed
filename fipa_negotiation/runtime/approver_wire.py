"""What an agent and its separate approver say to each other.

A request is a JWS by the agent's key. Every request may be repeated, so a replay within the time window gains nothing.
"""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field

from fipa_negotiation.signing.keys import Jwk
from fipa_negotiation.store.books import Account, Balance, Hold
from fipa_negotiation.wire import Code, Digest, Flag, Instant, Record, Text, TransactionId, Version

PATH = "/v1/requests"
WINDOW = 300
"""How many seconds a request's time may be from the approver's."""
REFUSALS = (400, 403, 409)
"""The statuses that mean no. After any other failure, the request may have taken effect."""
MAX_LISTED_HOLDS = 200

Operation = Literal["check-room", "approve", "decide", "settle", "statement"]
# A deal's value is a product of terms, and may have more digits than any one amount.
Figure = Annotated[str, Field(pattern=r"^-?[0-9]{1,200}(\.[0-9]{1,200})?$")]


@dataclass(frozen=True, slots=True)
class Request(Record):
    v: Version
    operation: Operation
    approver: Text
    """The fingerprint of the key that is asked."""
    time: Instant
    mandate: dict[str, Any]
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True)
class OntologyName(Record):
    """The approver reads deals with its own copy, never with one that an agent wrote."""

    reference: Text
    digest: Digest


@dataclass(frozen=True, slots=True)
class CheckRoom(Record):
    ontology: OntologyName
    amount: Figure


@dataclass(frozen=True, slots=True)
class Approve(Record):
    transaction: TransactionId
    ontology: OntologyName
    deals: Annotated[tuple[dict[str, Any], ...], Field(min_length=1)]
    decider: Jwk


@dataclass(frozen=True, slots=True)
class Decide(Record):
    transaction: TransactionId
    commit: Flag
    deals: tuple[Digest, ...]


@dataclass(frozen=True, slots=True)
class Settle(Record):
    transaction: TransactionId
    decision: str | None = None


@dataclass(frozen=True, slots=True)
class Empty(Record):
    pass


@dataclass(frozen=True, slots=True)
class Room(Record):
    room: Literal[True]


@dataclass(frozen=True, slots=True)
class Approved(Record):
    approvals: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Decided(Record):
    decision: str


@dataclass(frozen=True, slots=True)
class Settled(Record):
    settled: Flag


@dataclass(frozen=True, slots=True)
class OpenHold(Record):
    transaction: Text
    amount: Figure


@dataclass(frozen=True, slots=True)
class Standing(Record):
    """One budget, in its current period."""

    first_day: date
    spent: Figure
    held: Figure
    left: Figure
    holds: tuple[OpenHold, ...]

    @classmethod
    def of(cls, account: Account, balance: Balance, holds: list[Hold]) -> "Standing":
        listed = tuple(OpenHold(hold.transaction, figure(hold.amount)) for hold in holds)
        return cls(account.first_day, figure(balance.spent), figure(balance.held), figure(balance.left), listed)


@dataclass(frozen=True, slots=True)
class Statement(Record):
    budgets: tuple[Standing, ...]
    """In the order of `Mandate.budgets`."""


@dataclass(frozen=True, slots=True)
class Failure(Record):
    code: Code
    cause: Text
    fix: Text
    field: Text | None = None


def figure(amount: Decimal) -> str:
    return f"{amount:f}"
