"""The signed objects of a commit, and the checks on each.

Nothing here looks at the present time: evidence is judged as of its approval, against the token
that was pinned at prepare.
"""

from dataclasses import dataclass

from fipa_negotiation.authority.token import Chain
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.errors import CheckError
from fipa_negotiation.signing.jws import Typ, verify
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.wire import Count, Digest, Flag, Instant, Jid, Record, Text, TransactionId, Version, load


@dataclass(frozen=True, slots=True)
class Head(Record):
    """How many messages one party had sent in a conversation, and the hash of the last."""

    count: Count
    head: Digest


@dataclass(frozen=True, slots=True)
class Approval(Record):
    v: Version
    transaction: TransactionId
    deal: Digest
    token: Digest
    decider: Text
    """The fingerprint of the key whose decision settles the hold, so that an agent cannot name its own."""
    time: Instant


@dataclass(frozen=True, slots=True)
class Vote(Record):
    v: Version
    transaction: TransactionId
    deal: Digest
    voter: Jid
    token: Digest
    yes: Flag
    chains: dict[Jid, Head]
    approval: str | None = None


@dataclass(frozen=True, slots=True)
class Decision(Record):
    v: Version
    transaction: TransactionId
    commit: Flag
    deals: tuple[Digest, ...]
    time: Instant


@dataclass(frozen=True, slots=True)
class Override(Record):
    """A principal's word on a transaction that its agent is in doubt about. It binds that side alone."""

    v: Version
    transaction: TransactionId
    agent: Jid
    commit: Flag
    time: Instant


def check_vote(
    jws: str, chain: Chain, deal: Deal, transaction: str, decider: PublicKey
) -> tuple[Vote, Approval | None]:
    """Verify a vote on a deal. A yes comes back with its approval."""
    vote = load(Vote, verify(jws, Typ.VOTE, chain.key))
    if (vote.transaction, vote.deal, vote.voter, vote.token) != (transaction, deal.hash, chain.agent, chain.id):
        raise CheckError("bad-vote", f"the vote of {chain.agent} is for another deal, transaction or token")
    if not vote.yes:
        return vote, None
    if vote.approval is None:
        raise CheckError("bad-vote", f"the yes vote of {chain.agent} carries no approval")
    approval = load(Approval, verify(vote.approval, Typ.APPROVAL, chain.approver_key))
    if (approval.transaction, approval.deal, approval.token) != (transaction, deal.hash, chain.id):
        raise CheckError("bad-vote", f"the approval for {chain.agent} is for another deal, transaction or token")
    if approval.decider != decider.fingerprint:
        raise CheckError("bad-vote", f"the approval for {chain.agent} awaits another coordinator's decision")
    chain.check_time(approval.time)
    chain.check_covers(deal.ontology, deal.conversation)
    if beyond := chain.public_limits(deal.ontology).exceeded(deal.terms, deal._request_of(chain.agent)):
        raise CheckError("beyond-authority", f"the token of {chain.agent} does not allow this {', '.join(beyond)}")
    return vote, approval


def check_decision(jws: str, approver: PublicKey, transaction: str | None = None) -> Decision:
    decision = load(Decision, verify(jws, Typ.DECISION, approver))
    if transaction not in (None, decision.transaction):
        raise CheckError("bad-decision", "the decision is for another transaction")
    return decision


def check_override(jws: str, chain: Chain, transaction: str | None = None) -> Override:
    override = load(Override, verify(jws, Typ.OVERRIDE, chain.principal_key))
    if override.agent != chain.agent or transaction not in (None, override.transaction):
        raise CheckError("bad-decision", "the override is for another agent or transaction")
    return override
