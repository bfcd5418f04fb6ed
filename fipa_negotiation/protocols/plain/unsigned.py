"""What stands in the record in place of a certificate: a deal that only our own side has signed."""

from dataclasses import replace

from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.protocols.party import Party
from fipa_negotiation.protocols.vocabulary import Note


def marked(party: Party, deal: Deal) -> Deal:
    return replace(deal, unsigned_by=tuple(jid for jid in deal.parties if jid in party.setup.plain))


def keep_unsigned(party: Party, deal: Deal, own_vote: str, decision: str) -> None:
    party.deals[deal.hash] = deal
    evidence = {"vote": own_vote, "decision": decision}
    party.emit(Note("plain-deal", {"unsigned_by": list(deal.unsigned_by), "deal": deal.describe()} | evidence))


def why_committed(party: Party) -> str:
    unsigned = [jid for deal in party.deals.values() for jid in deal.unsigned_by]
    voters = "our own side" if len(unsigned) == len(party.deals) else "every party that signs"
    return f"{voters} voted yes, and {', '.join(unsigned)} agreed in plain FIPA, with no signature"
