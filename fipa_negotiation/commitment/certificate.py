"""The deal certificate: all that a third party needs, besides trust roots, to check one deal offline."""

from collections.abc import Mapping
from dataclasses import dataclass

from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.evidence import Approval, Vote, check_decision, check_vote
from fipa_negotiation.errors import CheckError
from fipa_negotiation.wire import VERSION, Json

KIND = "fipa-negotiation/certificate"


@dataclass(frozen=True, eq=False)
class Certificate:
    deal: Deal
    chains: Mapping[str, Chain]
    votes: Mapping[str, str]
    decision: str

    def check(self, trust: Trust | None = None) -> dict[str, tuple[Vote, Approval]]:
        """Verify it, and return each party's vote. With no `trust`, the roots are taken as they come."""
        deal = self.deal
        agents = {jid: chain.agent for jid, chain in self.chains.items()}
        if len(deal.parties) < 2 or agents != {p: p for p in deal.parties} or self.votes.keys() != agents.keys():
            raise CheckError("bad-certificate", "it needs one token chain and one vote from each party")
        decider = self.chains[deal.initiator].approver_key
        decision = check_decision(self.decision, decider)
        if not decision.commit or deal.hash not in decision.deals:
            raise CheckError(
                "bad-certificate", "the decision does not commit this deal, whose terms may have been altered"
            )
        if not decision.transaction.startswith(f"{deal.conversation}/") or not deal.conversation.startswith(
            f"{deal.initiator}/"
        ):
            raise CheckError("bad-certificate", "the decision is not by the initiator of the deal's conversation")
        votes = {}
        for party, chain in self.chains.items():
            vote, approval = check_vote(self.votes[party], chain, deal, decision.transaction, decider)
            if approval is None:
                raise CheckError("bad-certificate", f"{party} voted no")
            if trust:
                trust.check(chain, approval.time)
            votes[party] = vote, approval
        heads = {party: vote.chains for party, (vote, _) in votes.items()}
        signed = heads.pop(deal.initiator)
        # Among several parties, the initiator signs each other party's chain and none of its own.
        if signed != (next(iter(heads.values())) if len(heads) == 1 else {p: own.get(p) for p, own in heads.items()}):
            raise CheckError("bad-certificate", "the votes sign different message histories")
        return votes

    def describe(self) -> Json:
        return {
            "kind": KIND,
            "v": VERSION,
            "deal": self.deal.describe(),
            "ontology": self.deal.ontology.describe(),
            "tokens": {party: list(self.chains[party].tokens) for party in self.deal.parties},
            "votes": {party: self.votes[party] for party in self.deal.parties},
            "decision": self.decision,
        }
