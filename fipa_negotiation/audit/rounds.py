"""Checks the rounds of an iterated contract net from the buyer's record.

The buyer ranks as it likes, so no winner can be recomputed. What can be is that all had the same rounds, and that each
award is made of proposals that stood.
"""

from collections import defaultdict
from decimal import Decimal

from fipa_negotiation.acl.content import Accept, Cfp, Defer, Prepare, Propose
from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.acl.message import Envelope, Message, initiator_of
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import QUANTITY, Ontology
from fipa_negotiation.ontology.values import EXACT, Terms, read_decimal
from fipa_negotiation.protocols.iterated.rules import check_round, proposal, still_standing, without_feedback
from fipa_negotiation.protocols.move import Move
from fipa_negotiation.protocols.sharing import changes_offer


class RoundsAudit:
    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._calls: dict[int, Cfp] = {}
        self._latest: dict[str, Cfp] = {}
        self._standing: dict[str, list[Move]] = defaultdict(list)
        self._held: set[str] = set()
        self._accepted: dict[str, Terms] = {}
        self._placed: dict[str, Decimal] = defaultdict(Decimal)
        """By transaction: its quantity, or its number of winners if the request cannot be split."""

    def follow(self, message: Message) -> None:
        envelope = message.envelope
        by_buyer = envelope.sender == initiator_of(envelope.conversation or "")
        bidder = envelope.receiver if by_buyer else envelope.sender
        match read_content(envelope.performative, envelope.content, self._ontology):
            case Cfp() as call:
                self._check_call(bidder, call)
            case Propose() as offer:
                self._standing[bidder].append(Move(bidder, envelope.receiver, offer, message.id))
            case Defer():
                self._standing[bidder] = []
                self._held |= {bidder} if by_buyer else set()
            case Accept() as accept:
                self._check_accept(envelope, accept)
            case Prepare(transaction):
                self._check_share(bidder, transaction)

    def _check_call(self, bidder: str, call: Cfp) -> None:
        before = self._latest[bidder].round if bidder in self._latest else None
        now = check_round(call, before, self._ontology, resumed=bidder in self._held)
        shared = without_feedback(call)
        if self._calls.setdefault(now.number, shared) != shared:
            raise CheckError("bad-award", f"the buyer sent different calls in round {now.number}")
        self._latest[bidder] = call
        self._held.discard(bidder)
        self._standing[bidder] = still_standing(self._standing[bidder], self._ontology, call.agenda.request)

    def _check_accept(self, envelope: Envelope, accept: Accept) -> None:
        bidder = envelope.receiver
        named = next((proposal(move) for move in self._standing[bidder] if move.id == accept.offer), None)
        if named is None or named.expires < envelope.time:
            raise CheckError("bad-award", f"the buyer accepted a proposal of {bidder} that did not stand")
        if changed := changes_offer(self._ontology, self._latest[bidder].agenda.request, accept.terms, named.terms):
            raise CheckError("bad-award", f"the buyer accepted another {', '.join(changed)} than {bidder} proposed")
        self._accepted[bidder] = accept.terms

    def _check_share(self, bidder: str, transaction: str) -> None:
        request = self._latest[bidder].agenda.request
        divisible = self._ontology.divisible(request)
        share, most = (read_decimal(terms[QUANTITY] if divisible else 1) for terms in (self._accepted[bidder], request))
        self._placed[transaction] = EXACT.add(self._placed[transaction], share)
        if self._placed[transaction] > most:
            raise CheckError("bad-award", "the buyer awarded more than it requested")
