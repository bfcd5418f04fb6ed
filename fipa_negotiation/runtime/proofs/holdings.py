"""Sorts the evidence that an agent holds about another into its own record and other people's word."""

from fipa_negotiation.capability.evidence import Completion, read_evidence
from fipa_negotiation.capability.proof import is_revoked
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.wire import digest


def sort_known(config: AgentConfig, signed: set[str], subject: str, now: float) -> tuple[list[Completion], list[str]]:
    """Our own record, and the other pieces that we hold, which have to pass what a bidder's own must.

    Anyone can sign under our JID, so a file is ours only by our principal's key. The journal holds what this
    agent itself signed, so revoking a token does not wipe a supplier's failures from there.
    """
    record, others = [], []
    for text in signed.union(config.portfolio.evidence):
        if (piece := read_evidence(text)).sub != subject:
            continue
        if isinstance(piece, Completion):
            key, name = piece.signer.principal_key, digest(text)
            if text in signed:
                ours = not config.trust.has_revoked(key, name, now)
            else:
                ours = key == config.mandate.chain.principal_key and not is_revoked(piece, name, config.trust, now)
            if ours:
                record.append(piece)
                continue
        others.append(text)
    return record, others
