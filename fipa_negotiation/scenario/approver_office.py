"""The separate approver, without its HTTP: who is asking, and what the answer is.

Any request may come from someone who has stolen an agent's key and files. So nothing in one is taken on trust but
what the principal signed. A token must be in force to start anything, and never needs to be to finish it.
"""

from dataclasses import dataclass
from decimal import Decimal

from fipa_negotiation.acl.message import initiator_of
from fipa_negotiation.audit.certificates import read_deal
from fipa_negotiation.authority.token import Mandate
from fipa_negotiation.commitment.approver import Approver, accounts, lineage
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.errors import CheckError, InputError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.protocols.catalog import MEETINGS, SEVERAL_WINNERS
from fipa_negotiation.runtime import approver_wire as wire
from fipa_negotiation.scenario.approver_config import ApproverConfig
from fipa_negotiation.scenario.approver_revocations import RevocationWatch
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.store.books import Books
from fipa_negotiation.wire import Record, load


@dataclass(frozen=True)
class Call:
    """A recent request, signed by one of the principal's agents."""

    operation: wire.Operation
    mandate: Mandate
    arguments: Record


_ARGUMENTS: dict[wire.Operation, type[Record]] = {
    "check-room": wire.CheckRoom,
    "approve": wire.Approve,
    "decide": wire.Decide,
    "settle": wire.Settle,
    "statement": wire.Empty,
}


class Office:
    """`admit` may be called from any thread, and all else from one at a time."""

    def __init__(self, config: ApproverConfig) -> None:
        self.config, self.books = config, Books(config.store)
        self.revocations = RevocationWatch(config.principal_key, config.revocations, self.books)
        self._approver = Approver(config.key, self.books, self.revocations.trust, apart=True)

    def reconfigure(self, new: ApproverConfig) -> None:
        """Take what can change while running, or raise and change nothing."""
        before, after = _fixed(self.config), _fixed(new)
        if changed := next((key for key in before if before[key] != after[key]), None):
            raise new.place.at(changed).error("needs-restart", "it has changed", "Restart the approver to change it.")
        self.config = new
        self.revocations.watch(new.revocations)

    def admit(self, text: str, now: float) -> Call:
        config, jws = self.config, Jws.split(text, Typ.APPROVER_REQUEST)
        request = load(wire.Request, jws.unverified())
        mandate = Mandate.read(request.mandate)
        chain, own = mandate.chain, config.key.public
        jws.verify(chain.key)
        if (chain.principal, chain.principal_key) != (config.spec.principal, config.principal_key):
            fix = "Check `approver.url`, and the approver's `principal` and `principal_key`."
            raise CheckError("untrusted", "this approver works for another principal", fix)
        if chain.approver_key != own or request.approver != own.fingerprint:
            fix = f"Check `approver.url`, or issue the token for the approver key {own.fingerprint}."
            raise CheckError("wrong-key", "the token or the request names another approver", fix)
        if config.agents is not None and lineage(chain) not in config.agents:
            fix = "If it should be, add it to the approver's `agents` as it is written here."
            raise CheckError("unknown-agent", f"{lineage(chain)} is not among this approver's agents", fix)
        if abs(skew := request.time - now) > wire.WINDOW:
            cause = f"the request's time is {abs(skew):.0f} s {'ahead of' if skew > 0 else 'behind'} the approver's"
            raise CheckError("stale-request", cause, "Run NTP on both machines.")
        return Call(request.operation, mandate, load(_ARGUMENTS[request.operation], request.arguments))

    def answer(self, call: Call, now: float) -> Record:
        mandate, approver = call.mandate, self._approver
        match call.arguments:
            case wire.Decide(transaction, commit, hashes):
                return wire.Decided(approver.decide_for(mandate, transaction, commit, hashes, now)[0])
            case wire.Settle(transaction, decision):
                return wire.Settled(approver.settle(mandate, transaction, decision))
        self.revocations.refresh()
        self.revocations.trust.check_in_force(mandate.chain, now)
        match call.arguments:
            case wire.CheckRoom(name, amount):
                approver.check_room(mandate, self._ontology(name), Decimal(amount), now)
                return wire.Room(True)
            case wire.Approve(transaction, decider=decider) as request:
                deals = self._deals(request, mandate.chain.agent)
                return wire.Approved(tuple(approver.approve(mandate, transaction, deals, decider, now)))
        return self._statement(mandate, now)

    def close(self) -> None:
        self.books.close()

    def _ontology(self, name: wire.OntologyName) -> Ontology:
        if (ontology := self.config.ontologies.get(name.digest)) is not None:
            return ontology
        if any(pinned.reference == name.reference for pinned in self.config.ontologies.values()):
            cause = f"the approver's {name.reference} has other terms than the agent's"
            raise CheckError("ontology-mismatch", cause, "Use the very same file in both.")
        cause = f"the approver does not know the ontology {name.reference}"
        raise CheckError("unknown-ontology", cause, "Add it to the approver's `ontologies`.")

    def _deals(self, request: wire.Approve, agent: str) -> list[Deal]:
        """Only what one transaction of an honest agent could hold."""
        ontology, initiator = self._ontology(request.ontology), initiator_of(request.transaction)
        try:
            deals = [read_deal(described, ontology) for described in request.deals]
        except InputError as error:
            raise CheckError("malformed", error.cause) from None
        # Whoever stands first has its `request` covered, and only the initiator's may be.
        sale = initiator == agent and _is_plain_sale(deals)
        if any(len(deal.parties) < 2 or (deal.initiator != initiator and not sale) for deal in deals):
            raise CheckError("beyond-authority", "a deal is between the transaction's initiator and another party")
        if any(len(deal.parties) > 2 and deal.protocol not in MEETINGS for deal in deals):
            raise CheckError("beyond-authority", "only a meeting makes a deal among more than two parties")
        if len({tuple(deal.parties) for deal in deals}) < len(deals):
            raise CheckError("beyond-authority", "a transaction holds one deal with each counterparty")
        if len(deals) > 1 and any(deal.protocol not in SEVERAL_WINNERS for deal in deals):
            raise CheckError(
                "beyond-authority", "only a contract net or a combinatorial auction commits several deals at once"
            )
        if initiator == agent and request.decider != self.config.key.public:
            raise CheckError("wrong-key", "an agent's own transaction is decided by its own approver")
        return deals

    def _statement(self, mandate: Mandate, now: float) -> wire.Statement:
        """Other agents' holds count in the totals, but their transaction ids are not this agent's to know."""
        own, budgets = lineage(mandate.chain), []
        for account in accounts(mandate, now):
            holds = [hold for hold in self.books.holds_on(account) if hold.lineage == own]
            budgets.append(wire.Standing.of(account, self.books.balance(account), holds[: wire.MAX_LISTED_HOLDS]))
        return wire.Statement(tuple(budgets))


def _is_plain_sale(deals: list[Deal]) -> bool:
    """An agent that answers a plain call begins the transaction itself, for one deal in which it stands second.

    That claims less authority than standing first, and no certificate can be made of it.
    """
    return [deal.protocol for deal in deals] == ["contract-net"]


def _fixed(config: ApproverConfig) -> dict[str, object]:
    keys = {"principal_key": config.principal_key, "key": config.key.public}
    return {"principal": config.spec.principal, **keys, "store": config.store, "api": config.spec.api}
