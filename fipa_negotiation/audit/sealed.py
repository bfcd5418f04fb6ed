"""Follows sealed bidding through the initiator's record, which holds every reveal, up to the award."""

from abc import ABC, abstractmethod
from typing import Generic

from fipa_negotiation.acl.content import Accept, Cfp, Listing, Propose, Reject, Seal
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Message
from fipa_negotiation.acl.parts import Award
from fipa_negotiation.audit.identities import Identities
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.protocols.sealed_call import B, SealedCall, listing_digest


class SealedAudit(ABC, Generic[B]):
    rfq: SealedCall[B]

    def __init__(self, identities: Identities, ontology: Ontology) -> None:
        self._identities, self.ontology = identities, ontology
        self._call: Cfp | None = None
        self._listing: Listing | None = None
        self._listed = ""
        self._commitments: dict[str, str] = {}
        self.bids: dict[str, B] = {}
        """Those revealed so far, each checked against its commitment."""
        self.award: Award | None = None

    @abstractmethod
    def read_call(self, conversation: str, call: Cfp) -> SealedCall[B]: ...

    @abstractmethod
    def recompute(self, award: Award) -> None:
        """Raise `bad-award` unless its result follows from `bids`."""

    def follow(self, message: Message) -> None:
        envelope = message.envelope
        match read_content(envelope.performative, envelope.content, self.ontology):
            case Cfp() as call:
                if self._call is None:
                    self._call, self.rfq = call, self.read_call(envelope.conversation or "", call)
                    self._identities.check_keys({bidder.jid: bidder.key for bidder in self.rfq.auction.bidders})
                _same(call, self._call, "calls")
            case Seal(commitment):
                self._commitments[envelope.sender] = commitment
            case Listing() as listing:
                _same(listing, Listing(self.rfq.digest, self._commitments), "lists than the commitments it took")
                if self._listing is None:
                    self._listing, self._listed = listing, listing_digest(listing)
            case Propose() as offer if self._listing:
                self.rfq.check_reveal(self._listing, self._listed, envelope.sender, offer)
                self.bids[envelope.sender] = self.rfq.bid_in(offer)
            case Accept(award=Award() as award) | Reject(award=Award() as award):
                if self.award is None:
                    self._check_excluded(award)
                    self.recompute(award)
                    self.award = award
                _same(award, self.award, "awards")

    def _check_excluded(self, award: Award) -> None:
        if wrong := set(award.excluded) ^ (self._commitments.keys() - self.bids.keys()):
            raise CheckError("bad-award", f"the award is wrong about whether {min(wrong)} revealed its bid")


def _same(sent: object, expected: object, what: str) -> None:
    if sent != expected:
        raise CheckError("bad-award", f"the initiator sent different {what}")
