"""Checks what can be checked of a deal in plain FIPA: that the party's own side approved what its messages say.

The other side signed nothing, so the record's owner could have made up all of its messages.
"""

from collections.abc import Sequence

from fipa_negotiation.acl.plain import PlainMessage
from fipa_negotiation.audit.certificates import read_deal
from fipa_negotiation.audit.identities import Identities
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.commitment.evidence import check_decision, check_vote
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.store.entry import Entry
from fipa_negotiation.wire import load


class PlainAudit:
    def __init__(self, identities: Identities, ontology: Ontology, peers: Sequence[str]) -> None:
        self._identities, self._ontology, self._peers = identities, ontology, peers
        self._latest: dict[tuple[str, str], PlainMessage] = {}
        """By counterparty and act."""

    def follow(self, entry: Entry) -> None:
        message = load(PlainMessage, entry.data["message"])
        me, peer = (message.sender, message.receiver)[:: 1 if entry.kind == "plain-out" else -1]
        if me != self._identities.own.agent or peer not in self._peers:
            raise CheckError("misplaced", "its message belongs to another party or conversation")
        self._latest[peer, message.performative] = message

    def check_deal(self, entry: Entry, trust: Trust | None) -> str:
        """Return the counterparty."""
        data, me = entry.data, self._identities.own.agent
        deal, (peer,) = read_deal(data["deal"], self._ontology), data["unsigned_by"]
        chain = self._identities.chains[Jws.split(data["vote"], Typ.VOTE).unverified()["token"]]
        if deal.conversation != entry.conversation or deal.parties.keys() != {me, peer} or chain.agent != me:
            raise CheckError("misplaced", "its deal is of another conversation or party")
        decision = check_decision(data["decision"], chain.approver_key)
        _, approval = check_vote(data["vote"], chain, deal, decision.transaction, chain.approver_key)
        if approval is None or not decision.commit or deal.hash not in decision.deals:
            raise CheckError("unproven", "the party's own approver did not approve and commit this deal")
        if trust:
            trust.check(chain, approval.time)
        for act in ("propose", "accept-proposal"):
            message = self._latest.pop((peer, act), None)
            said = message.terms(self._ontology) if message and message.body.lstrip().startswith("{") else {}
            if message is None or not said.items() <= deal.terms.items():
                raise CheckError("unproven", f"no {act} of these terms comes before it")
        return str(peer)
