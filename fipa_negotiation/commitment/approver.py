"""The principal's approver: the last word on authority and budget.

It trusts nothing that the agent has checked. It signs no approval that a hold on every budget does
not back, and never two decisions for one transaction.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from decimal import Decimal, localcontext

from fipa_negotiation.authority.token import Chain, Mandate
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.evidence import Approval, Decision, check_decision, check_override
from fipa_negotiation.errors import CheckError
from fipa_negotiation.ontology.ontology import Ontology
from fipa_negotiation.ontology.values import EXACT
from fipa_negotiation.signing.jws import Jws, Typ, sign
from fipa_negotiation.signing.keys import PrivateKey, PublicKey
from fipa_negotiation.store.books import Account, Books, Hold
from fipa_negotiation.wire import VERSION, dump


def accounts(mandate: Mandate, now: float) -> list[Account]:
    return [Account(name, budget.amount, *budget.window(now)) for name, budget in mandate.budgets]


def lineage(chain: Chain) -> str:
    """Names an agent by everyone that its authority came through, since a token's holder can delegate to any JID."""
    return " > ".join(link.sub for link in chain.links)


def total(values: Iterable[Decimal | None]) -> Decimal:
    """What deals of these values cost a budget. One of negative value never refills it."""
    with localcontext(EXACT):
        return sum((value for value in values if value and value > 0), Decimal("0.00"))


class Approver:
    def __init__(self, key: PrivateKey, books: Books, trust: Trust, *, apart: bool = False) -> None:
        """One that runs `apart` from the agent cannot know that an approval was never sent."""
        self._key, self._books, self._trust, self._apart = key, books, trust, apart

    def check_room(self, mandate: Mandate, ontology: Ontology, amount: Decimal, now: float) -> None:
        """Raise unless the budget could bear this amount now. Nothing is held."""
        _check_currency(mandate, ontology)
        if not mandate.may_overdraw(amount):
            self._books.check_room(accounts(mandate, now), amount)

    def approve(
        self, mandate: Mandate, transaction: str, deals: Sequence[Deal], decider: PublicKey, now: float
    ) -> list[str]:
        """Check every link, hold the deals' value, and sign one approval for each deal."""
        chain = mandate.chain
        if chain.approver_key != self._key.public:
            raise CheckError("wrong-key", "the token names another approver")
        self._trust.check_in_force(mandate.chain, now)
        for deal in deals:
            if chain.agent not in deal.parties or transaction.rpartition("/")[0] != deal.conversation:
                raise CheckError("beyond-authority", "the deal is not this agent's, or not this transaction's")
            chain.check_covers(deal.ontology, deal.conversation)
            _check_currency(mandate, deal.ontology)
            if beyond := mandate.limits(deal.ontology).exceeded(deal.terms, deal._request_of(chain.agent)):
                raise CheckError("beyond-authority", f"the token does not allow this {', '.join(beyond)}")
        if _is_booked(mandate):
            amount, day = total(deal.value for deal in deals), datetime.fromtimestamp(now, UTC).date()
            hashes, sole = [deal.hash for deal in deals], chain.conversation is not None
            hold = Hold(transaction, chain.agent, hashes, amount, day, decider.raw.hex(), sole, lineage(chain))
            self._books.hold(hold, accounts(mandate, now), overdraw=mandate.may_overdraw(amount))
        approvals = (Approval(VERSION, transaction, deal.hash, chain.id, decider.fingerprint, now) for deal in deals)
        return [sign(Typ.APPROVAL, dump(approval), self._key) for approval in approvals]

    def decide(self, transaction: str, commit: bool, deals: Sequence[str], now: float) -> tuple[str, bool]:
        """Sign the decision, unless one stands already. Return the one that stands, and whether it commits."""
        draft = sign(Typ.DECISION, dump(Decision(VERSION, transaction, commit, tuple(deals), now)), self._key)
        jws = self._books.decide_once(transaction, draft)
        return jws, commit if jws == draft else check_decision(jws, self._key.public).commit

    def decide_for(
        self, mandate: Mandate, transaction: str, commit: bool, deals: Sequence[str], now: float
    ) -> tuple[str, bool]:
        """`decide`, for an agent whose word is not taken. A commit that no hold backs becomes an abort."""
        chain = mandate.chain
        hold = self._books.hold_of(transaction, chain.agent)
        posing = hold is not None and len(chain.links) > 1 and hold.lineage != lineage(chain)
        if posing or not transaction.startswith(f"{chain.agent}/"):
            raise CheckError("not-initiator", "only the agent that began a transaction may have it decided")
        if hold is None:
            backed = not _is_booked(mandate)
        else:
            backed = hold.deals == list(deals) and self._books.state(transaction, chain.agent) != "released"
        decision, commit = self.decide(transaction, commit and backed, deals, now)
        if commit and hold is not None:  # Charged before the agent has the decision, which it might keep to itself.
            self._books.settle(transaction, chain.agent, commit=True)
        return decision, commit

    def settle(self, mandate: Mandate, transaction: str, decision: str | None) -> bool:
        """Spend or release a hold, on the coordinator's signed decision or the principal's override.

        With neither, the caller says that it never sent the approval. False means that this is not
        taken on trust, and the hold stays.
        """
        agent = mandate.chain.agent
        decider = self._books.decider(transaction, agent)
        if decider is None and not _is_booked(mandate):
            return True
        if decision is None or decider is None:
            return self._books.settle(transaction, agent, commit=False, only_if_unheld=self._apart)
        if Jws.split(decision, Typ.DECISION, Typ.OVERRIDE).typ == Typ.OVERRIDE:
            commit = check_override(decision, mandate.chain, transaction).commit
        else:
            commit = check_decision(decision, PublicKey(bytes.fromhex(decider)), transaction).commit
        return self._books.settle(transaction, agent, commit=commit)


def _is_booked(mandate: Mandate) -> bool:
    """A token for one conversation is good for one commit, which only the books can count."""
    return bool(mandate.budgets) or mandate.chain.conversation is not None


def _check_currency(mandate: Mandate, ontology: Ontology) -> None:
    for _, budget in mandate.budgets:
        if ontology.price is None or ontology.price.currency != budget.currency:
            raise CheckError("beyond-authority", f"deals in {ontology.name} have no value in {budget.currency}")
