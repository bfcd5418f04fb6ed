"""An English auction as every party reads it: its table, and which price may follow which.

A bidder makes one bid for each price that it is shown, and is shown the next only after that bid. So a bid never
crosses an announcement, and one that was overtaken on its way is still a valid move.
"""

from dataclasses import dataclass
from decimal import Decimal

from fipa_negotiation.acl.content import Cfp
from fipa_negotiation.acl.parts import MinStep
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.ranges import Range
from fipa_negotiation.ontology.values import EXACT, Terms
from fipa_negotiation.protocols.call import BUYER_DEFERRED, CALLED, call_rows
from fipa_negotiation.protocols.second_price import read_price
from fipa_negotiation.protocols.table import AGREED, ENDED, LEAVE, Table, commit_rows
from fipa_negotiation.wire import Record

PROPOSED, CONFIRMING = "proposed", "confirming"

TABLE = Table(
    "english",
    {
        **call_rows({"propose": PROPOSED}, {"confirm": CONFIRMING}),
        (PROPOSED, "initiator"): {"standing": CALLED, "accept": AGREED, "reject": ENDED, "defer": BUYER_DEFERRED}
        | LEAVE,
        (PROPOSED, "responder"): LEAVE,
        (CONFIRMING, "initiator"): LEAVE,
        (CONFIRMING, "responder"): {"propose": PROPOSED} | LEAVE,
        **commit_rows(committed="committed", aborted=PROPOSED),
    },
)


@dataclass(frozen=True, slots=True)
class Settings(Record):
    """The initiator's. Times are in seconds."""

    min_step: MinStep
    extension: float
    max_extension: float
    anonymous: bool


class Lot:
    def __init__(self, call: Cfp, ontology: Ontology) -> None:
        if call.english is None or ontology.price is None:
            raise CheckError("malformed", "the call needs `english`, and an ontology with a price")
        self.call, self.rules, self._grid = call, call.english, ontology.price
        self._ontology, self.term, self.rising = ontology, ontology.price.name, call.agenda.role == "seller"
        self.keys = {bidder.jid: bidder.key for bidder in self.rules.bidders or ()}
        if len(self.keys) != len(self.rules.bidders or ()):
            raise CheckError("malformed", "the call lists a bidder twice")
        self.fixed = {n: v for n, v in ontology.with_defaults(call.agenda.request).items() if n != self.term}
        if ontology.missing(self.fixed) != [self.term] or self.term in call.agenda.request:
            raise CheckError("malformed", f"the request must fix every term but {self.term}, or leave it its default")
        self.reserve = None if self.rules.reserve is None else self.price_of(self.rules.reserve)
        self._step, self._relative = Decimal(self.rules.min_step.rstrip("%")), self.rules.min_step.endswith("%")
        if not self._step or (self._relative and self._step >= 100):
            raise CheckError("malformed", "the step is nothing, or 100% or more")
        if self.rules.closes_by < call.expires:
            raise CheckError("malformed", "'closes_by' is earlier than 'expires'")

    def next_price(self, standing: Decimal | None) -> Decimal | None:
        """The least that a bid must offer. `None` where the price term has no value left."""
        bound = self.reserve
        if standing is not None:
            step = EXACT.divide(EXACT.multiply(standing.copy_abs(), self._step), 100) if self._relative else self._step
            steps = EXACT.divide(step, self._grid.step).to_integral_value("ROUND_CEILING")
            bound = EXACT.fma(max(int(steps), 1) * (1 if self.rising else -1), self._grid.step, standing)
        indexes = self._grid.indexes_in(Range(min=bound) if self.rising else Range(max=bound))
        return self.price_of({self.term: self._grid.value_at(indexes[0 if self.rising else -1])}) if indexes else None

    def reaches(self, price: Decimal, least: Decimal | None) -> bool:
        """Whether a price is as good for the initiator as `least`."""
        return least is not None and (price >= least if self.rising else price <= least)

    def closing_after(self, bid_at: float, closes: float) -> float:
        return min(max(closes, bid_at + self.rules.extension), self.rules.closes_by)

    def price_of(self, terms: Terms) -> Decimal:
        return read_price(terms, self.term)

    def terms_at(self, price: Decimal) -> Terms:
        return self._ontology.with_defaults({**self.fixed, self.term: price})
