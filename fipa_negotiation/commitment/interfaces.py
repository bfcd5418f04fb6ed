"""What a party's own systems implement to have a say in its commits. Every method may be sync or async."""

from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from fipa_negotiation.commitment.deal import Deal


@dataclass(frozen=True, slots=True)
class Verdict:
    """`hold` sends a deal to review, and `block` turns it down. The reason stays in the party's own journal."""

    result: Literal["pass", "hold", "block"]
    reason: str = ""


class ComplianceRule(Protocol):
    def check(self, deal: Deal, party: str) -> Verdict | Awaitable[Verdict]:
        """Judge a deal before `party` bids, accepts or votes. A rule that raises or hangs holds the deal."""


@dataclass(frozen=True, slots=True)
class Transaction:
    id: str
    party: str
    """The JID of the agent that this participant works for."""
    deals: Sequence[Deal]
    """Empty in the abort of a transaction that the agent has lost track of."""


class Participant(Protocol):
    """A system that must take a deal together with everyone else, or not at all.

    Each method may be called more than once for a transaction id, and must act once. `abort` may
    come without a `prepare`, or before it; a `prepare` after that must return False.
    """

    def prepare(self, transaction: Transaction) -> bool | Awaitable[bool]:
        """Reserve what the deals need. True promises that `commit` will succeed."""

    def commit(self, transaction: Transaction) -> Awaitable[None] | None:
        """Apply the deals. It is retried until it returns."""

    def abort(self, transaction: Transaction) -> Awaitable[None] | None:
        """Release what was reserved. It is retried until it returns."""
