"""Recomputes the award of a Vickrey or second-score RFQ from the bids in the buyer's record."""

from fipa_negotiation.acl.content import Cfp
from fipa_negotiation.acl.parts import Award
from fipa_negotiation.audit.narrate import show_terms
from fipa_negotiation.audit.sealed import SealedAudit
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.values import Terms, spell_terms
from fipa_negotiation.protocols.second_price import Rfq, clear
from fipa_negotiation.protocols.second_score import ScoredRfq


class AuctionAudit(SealedAudit[Terms]):
    rfq: Rfq

    def read_call(self, conversation: str, call: Cfp) -> Rfq:
        return Rfq(conversation, call, self.ontology)

    def recompute(self, award: Award) -> None:
        rfq = self.rfq
        clearing = clear(rfq.order, rfq.net_prices(self.bids), rfq.reserve)
        payment = rfq.payment(clearing, self.bids)
        if (award.winner, None if award.price is None else rfq.bid_of(award.price)) != (clearing.winner, payment):
            due = f"{clearing.winner} at {show_terms(spell_terms(payment))}" if payment else "no winner"
            raise CheckError("bad-award", f"the revealed bids give {due}")


class ScoreAudit(AuctionAudit):
    def read_call(self, conversation: str, call: Cfp) -> Rfq:
        return ScoredRfq(conversation, call, self.ontology)
