"""Checks a combinatorial award against the revealed bids, and solves again to confirm what it claims.

Several allocations may be equally good, so the award's own is judged by its welfare, and the VCG payments are worked
out for its winners. What the auditor's own search cannot prove in time is reported, and is never taken for confirmed.
"""

from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal

from fipa_negotiation.acl.content import Accept, Cfp, Decided, Prepare, Propose, Reject
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Message
from fipa_negotiation.acl.parts import Award
from fipa_negotiation.audit.identities import Identities
from fipa_negotiation.audit.sealed import SealedAudit
from fipa_negotiation.bundles.market import Allocation, Bid, Market
from fipa_negotiation.bundles.solution import Solution
from fipa_negotiation.bundles.solver import solve
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import EXACT, Terms
from fipa_negotiation.protocols.combinatorial import award as awards
from fipa_negotiation.protocols.combinatorial.call import BundleCall, Bundles

SPARE_SECONDS = 30.0
"""The search gets twice the call's time limit and this, since the auditor's machine may be slower."""


class BundleAudit(SealedAudit[Bundles]):
    rfq: BundleCall

    def __init__(self, identities: Identities, ontology: Ontology) -> None:
        super().__init__(identities, ontology)
        self._salts: dict[str, str] = {}
        self._shares: Mapping[str, list[Bid]] = {}
        self._payments: Mapping[str, Decimal] | None = None
        self._prepared: defaultdict[str, set[str]] = defaultdict(set)
        self.in_doubt = False
        """Our own search ended before it could confirm or refute what the award claims."""

    def read_call(self, conversation: str, call: Cfp) -> BundleCall:
        return BundleCall(conversation, call, self.ontology)

    def follow(self, message: Message) -> None:
        super().follow(message)
        envelope = message.envelope
        match read_content(envelope.performative, envelope.content, self.ontology):
            case Propose(reveal=reveal) as offer if reveal:
                self.rfq.check_bundles(envelope.sender, self.rfq.bid_in(offer))
                self._salts[envelope.sender] = reveal.salt
            case Accept(terms=terms):
                if self._deal(envelope.receiver, terms) != terms:
                    raise CheckError("bad-award", f"{envelope.receiver} is accepted on other terms than it has won")
            case Prepare(transaction):
                self._prepared[transaction].add(envelope.receiver)
            case Decided(transaction, True) if missing := self._shares.keys() - self._prepared[transaction]:
                raise CheckError("bad-award", f"the initiator commits without the winner {min(missing)}")
            case Reject() if envelope.receiver in self._shares:
                raise CheckError("bad-award", f"{envelope.receiver} wins, and is rejected")

    def recompute(self, award: Award) -> None:
        allotment, market = awards.read_allotment(self.rfq, award), self.rfq.market(self.bids)
        allocation = awards.check_allocation(market, self._salts, allotment)
        self._shares = awards.by_bidder(allocation.winners)
        if allotment.gap is not None:
            self._solve_again(market, allocation, Decimal(allotment.gap))
        for opened in allotment.bids or ():
            self._deal(opened.bidder, opened.price)

    def _solve_again(self, market: Market, allocation: Allocation, gap: Decimal) -> None:
        most = EXACT.fma(gap, allocation.welfare.copy_abs(), allocation.welfare)
        try:
            best = solve(market, vcg=self.rfq.vcg, time_limit=2 * self.rfq.lot.time_limit + SPARE_SECONDS)
        except CheckError:  # Its time ran out before it had any cover.
            self.in_doubt = True
            return
        if best.allocation.welfare > most:
            claim = f"within {gap} of the best" if gap else "optimal"
            found = f"{allocation.welfare:f}, and the revealed bids allow {best.allocation.welfare:f}"
            raise CheckError("bad-award", f"it is said to be {claim}, but its welfare is {found}")
        self.in_doubt = best.bound > most or best.payments is None
        if self.rfq.vcg:
            self._payments = _vcg_payments(allocation, best)

    def _deal(self, bidder: str, price: Terms | None) -> Terms | None:
        terms = awards.check_payment(self.rfq, self._shares.get(bidder, ()), price)
        if terms and self._payments and terms[self.rfq.term] != (due := self._payments[bidder]):
            raise CheckError("bad-award", f"the revealed bids make the payment of {bidder} {due:f}")
        return terms


def _vcg_payments(allocation: Allocation, best: Solution) -> dict[str, Decimal] | None:
    """A payment differs from its bids by what the bidder adds to welfare, which is the same in every optimum."""
    if best.payments is None:
        return None
    bid = best.allocation.prices
    added = {bidder: EXACT.subtract(paid, bid[bidder]) for bidder, paid in best.payments.items()}
    return {bidder: EXACT.add(price, added.get(bidder, 0)) for bidder, price in allocation.prices.items()}
