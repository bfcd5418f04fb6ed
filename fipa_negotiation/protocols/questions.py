"""The slow or outside work that a party asks its driver for, and the answers.

The driver answers every question exactly once, and journals the answer before it acts on anything
that follows from it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import ClassVar, Literal

from fipa_negotiation.acl.combinatorial import BundleBid
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.bundles.market import Market
from fipa_negotiation.capability.verdict import Findings
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.evidence import Head
from fipa_negotiation.ontology.ranges import Ranges
from fipa_negotiation.ontology.values import Reason, Terms
from fipa_negotiation.preferences.bundles import Lot
from fipa_negotiation.preferences.history import Bid, Step
from fipa_negotiation.preferences.outcry import Outcry
from fipa_negotiation.preferences.quality.scoring import Scoring
from fipa_negotiation.preferences.usage import Usage
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.wire import Record


@dataclass(slots=True)
class Chosen(Record):
    """A strategy's choice, well formed but not yet held against its authority. `fail` means it gave none."""

    act: Literal["offer", "accept", "reject", "withdraw", "rank", "pass", "fail"]
    terms: Terms | None = None
    reasons: tuple[Reason, ...] = ()
    bidders: tuple[str, ...] = ()
    utility: float | None = None
    threshold: float | None = None
    rationale: str = ""
    bundles: tuple[BundleBid, ...] | None = None
    remark: str | None = None
    usage: Usage | None = None
    """If a language model has the seat."""


@dataclass(frozen=True, slots=True)
class Drawn(Record):
    salts: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Objection(Record):
    """Why a party's own side says no. With `review`, a person could still say yes."""

    code: str
    cause: str
    review: bool = False
    counterparties: tuple[str, ...] = ()
    """Whose deals it is to, if not to all together."""


def out_of_scope(terms: list[str]) -> Objection:
    return Objection("out-of-scope", f"it may not move {', '.join(terms)}", review=True)


@dataclass(frozen=True, slots=True)
class Checked(Record):
    """One signed vote for each deal, where votes were asked for: all yes unless there is an objection."""

    votes: tuple[str, ...] = ()
    objection: Objection | None = None


@dataclass(frozen=True, slots=True)
class Signed(Record):
    commit: bool
    decision: str


@dataclass(frozen=True, slots=True)
class Settled(Record):
    participants: tuple[str, ...] = ()
    held: bool = False
    """The approver keeps its hold until it is shown a signed decision."""


@dataclass(frozen=True, slots=True)
class Solved(Record):
    """The ids of the winning bids, and the rest of a `Solution`. With no `bound` there is none, for `failure`."""

    winners: tuple[str, ...] = ()
    bound: Decimal | None = None
    payments: dict[str, Decimal] | None = None
    failure: str = ""
    uncovered: tuple[str, ...] = ()


Answer = Chosen | Drawn | Checked | Signed | Settled | Findings | Solved


class Question:
    __slots__ = ()
    answer: ClassVar[type[Answer]]


@dataclass(slots=True)
class ForStrategy(Question):
    answer = Chosen
    limits: Limits
    request: Terms


@dataclass(slots=True)
class TakeTurn(ForStrategy):
    initiator: bool
    their_limits: Limits
    offer: Terms | None
    history: Sequence[Step]
    round: int
    time: float
    last: bool
    parties: Sequence[str]
    blocked: bool = False
    """Its compliance rules forbid accepting the offer."""
    voting: bool = False
    rounds: int | None = None


@dataclass(slots=True, kw_only=True)
class Mediate(ForStrategy):
    parties: Sequence[str]
    allowed: Ranges
    history: Sequence[Step]
    round: int
    time: float
    last: bool


@dataclass(slots=True, kw_only=True)
class MakeBid(ForStrategy):
    initiator: str
    divisible: bool
    lot: Lot | None = None
    reserve: Terms | None
    scoring: Scoring | None = None
    outcry: Outcry | None = None


@dataclass(slots=True, kw_only=True)
class RankBids(ForStrategy):
    bids: Sequence[Bid]


@dataclass(frozen=True, slots=True)
class Draw(Question):
    """Random salts of 128 bits."""

    answer = Drawn
    count: int


@dataclass(frozen=True, slots=True)
class Solve(Question):
    """Find the winners among bids on bundles, and their payments."""

    answer = Solved
    market: Market
    vcg: bool
    seconds: float


@dataclass(frozen=True, slots=True)
class CheckBudget(Question):
    answer = Checked
    amount: Decimal


@dataclass(frozen=True, slots=True)
class CheckTrust(Question):
    """Would we deal with these agents, whom we have not met ourselves?"""

    answer = Checked
    chains: Sequence[Chain]


@dataclass(frozen=True, slots=True)
class Vet(Question):
    """Ask compliance, and with `budget` the approver, about deals that are not agreed yet. Nothing is held."""

    answer = Checked
    deals: Sequence[Deal]
    budget: bool
    waived: Sequence[str]
    """The counterparties whose deal a reviewer has released from its compliance hold."""


@dataclass(frozen=True, slots=True)
class CastVotes(Question):
    """Ask compliance, the approver and the participants. Whatever they say, a `Settle` follows."""

    answer = Checked
    transaction: str
    deals: Sequence[Deal]
    prepares: Sequence[Move]
    """All that were sent or received in this transaction."""
    waived: Sequence[str] = ()
    cosigners: Sequence[Chain] = ()
    """The other guests of a meeting, who must pass as for `CheckTrust`."""
    objection: Objection | None = None
    """What the party has against it already. Nobody is asked then, and the votes are no."""

    def chains(self, deal: Deal) -> dict[str, Head]:
        """What the vote on a deal signs. A chair has a chain of its own for each guest, and signs only theirs."""
        prepares = [prepare for prepare in self.prepares if prepare.receiver in deal.parties]
        heads = {jid: head for prepare in prepares for jid, head in (prepare.chains or {}).items()}
        return {jid: head for jid, head in heads.items() if len(prepares) == 1 or jid != deal.initiator}


@dataclass(frozen=True, slots=True)
class SignDecision(Question):
    answer = Signed
    transaction: str
    commit: bool
    deals: Sequence[Deal]


@dataclass(frozen=True, slots=True)
class Settle(Question):
    """Phase two, for the party's own side. `decision` is `None` only where no yes vote was sent.

    It may also be the principal's override.
    """

    answer = Settled
    transaction: str
    commit: bool
    deals: Sequence[Deal]
    decision: str | None
