"""What a strategy is shown, and what it may answer.

A strategy is any class. It takes its params as keyword arguments, and has one of these methods,
sync or async:

    decide(turn: Turn) -> Offer | Accept | Reject | Withdraw     to bargain, and to vote on a mediator's text
    bid(call: Call) -> Offer | Bundles | Withdraw                to answer a call for proposals
    award(bids: Bids) -> Ranking                                 to choose among proposals
    mediate(mediation: Mediation) -> Offer | Pass | Withdraw     to put a text to all parties

A frozen dataclass takes several times as long to make, so what is made on every turn is not frozen. A strategy
that sets a field of what it is shown fails all the same.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from decimal import Decimal
from random import Random

from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Ranges
from fipa_negotiation.ontology.values import Reason, Terms
from fipa_negotiation.preferences.bundles import Bundle, Lot
from fipa_negotiation.preferences.history import Bid, Feedback, Round, Step
from fipa_negotiation.preferences.outcry import Outcry
from fipa_negotiation.preferences.quality.scoring import Scoring
from fipa_negotiation.preferences.space import Space
from fipa_negotiation.preferences.utility import Preferences


@dataclass(slots=True)
class Situation:
    me: str
    ontology: Ontology
    preferences: Preferences
    bounds: Ranges
    """Its own authority, as a range for each limited term."""
    request: Terms
    """The terms that the initiator has fixed."""
    rng: Random


@dataclass(slots=True)
class Turn(Situation):
    space: Space
    """The offers within its authority and the request and, where that leaves a deal, the other side's public limits."""
    offer: Terms | None
    """The offer on the table, if there is one to answer."""
    acceptable: bool
    """Whether there is an offer, and its authority allows accepting it."""
    history: Sequence[Step]
    """A built-in strategy is shown the party's own list, which goes on growing. Any other gets a tuple."""
    round: int
    """Counted from 0."""
    time: float
    """0 at the start and 1 at the deadline."""
    last: bool
    """No counter would be answered."""
    parties: Sequence[str]
    """All who must agree, itself included, in the order of their turns. A mediator is not among them."""
    voting: bool
    """The offer is a mediator's text. An `Offer` then counts as a `Reject`: only its reasons are sent."""
    rounds: int | None = None
    """The deadline, if it is one of rounds."""

    @property
    def their_last_offer(self) -> Terms | None:
        if self.history and (last := self.history[-1]).terms and last.sender != self.me:
            return last.terms
        for step in reversed(self.history):
            if step.sender != self.me and step.terms:
                return step.terms
        return None


@dataclass(slots=True)
class Call(Situation):
    space: Space
    protocol: str
    initiator: str
    """Who has sent the call."""
    divisible: bool
    """Whether it may offer less than the requested quantity."""
    lot: Lot | None = field(default=None, kw_only=True)
    """The items and the rules of a combinatorial auction."""
    reserve: Decimal | None
    """The public reserve of an auction."""
    scoring: Scoring | None = field(default=None, kw_only=True)
    """The buyer's value for quality, in a second-score RFQ."""
    round: Round | None = field(default=None, kw_only=True)
    feedback: Feedback | None = field(default=None, kw_only=True)
    """In an iterated contract net, once it has made a proposal."""
    outcry: Outcry | None = field(default=None, kw_only=True)
    """In an English auction, where the bidding stands. It is asked again each time that it is outbid."""


@dataclass(slots=True)
class Bids(Situation):
    bids: Sequence[Bid]
    """In the call's order of bidders. Those beyond its authority or reserve are left out, unless a round follows."""
    round: Round | None = None
    """In an iterated contract net, the one that has closed. `bids` has the best proposal of each bidder so far."""
    earlier: Sequence[Bid] = ()
    """The `bids` of the round before."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Mediation:
    """All that a mediator knows. It has no preferences, and sees nobody's."""

    me: str
    ontology: Ontology
    request: Terms
    rng: Random
    protocol: str
    parties: Sequence[str]
    allowed: Ranges
    """What the request and every party's public limits leave, as a range for each limited term."""
    history: Sequence[Step]
    round: int
    time: float
    last: bool
    """It will not be asked again."""


@dataclass(slots=True, kw_only=True)
class Choice:
    """`threshold` and `rationale` go to the party's own journal, and nowhere else."""

    threshold: float | None = None
    rationale: str = ""


@dataclass(slots=True, kw_only=True)
class Spoken(Choice):
    remark: str = ""
    """In a bargain or a meeting, this is sent with the move. It binds nobody."""


@dataclass(slots=True)
class Offer(Spoken):
    """Terms that are left out are taken from the request, and then from the ontology's defaults."""

    terms: Mapping[str, object]
    _: KW_ONLY
    reasons: Sequence[Reason] | None = None
    """By default, they are worked out from the preferences."""


@dataclass(slots=True)
class Bundles(Choice):
    """A bid in a combinatorial auction. Any of them may win together, except as their groups forbid."""

    bundles: Sequence[Bundle]


@dataclass(slots=True)
class Accept(Spoken):
    pass


@dataclass(slots=True, kw_only=True)
class Reject(Spoken):
    """Decline without a counter. The other side then proposes again."""

    reasons: Sequence[Reason] | None = None


@dataclass(slots=True)
class Withdraw(Choice):
    pass


@dataclass(slots=True)
class Pass(Choice):
    """A mediator has no text for this round."""


@dataclass(slots=True)
class Ranking(Choice):
    """The bidders who may win, best first. The other fields count only where another round could follow."""

    bidders: Sequence[str]
    _: KW_ONLY
    final: bool = False
    """Award now."""
    request: Mapping[str, object] | None = None
    """Terms to add to the request, or to change in it."""
    reasons: Mapping[str, Sequence[Reason]] | None = None
    """By bidder, what to improve. By default, these and the targets are worked out from the preferences."""
    targets: Mapping[str, Mapping[str, object]] | None = None
