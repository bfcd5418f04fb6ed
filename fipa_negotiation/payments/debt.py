"""What a buyer owes a seller. It is read only from a certificate in the agent's own journal, so only after a commit."""

from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from fipa_negotiation.audit.certificates import read_certificate
from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Revocations, Trust
from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError
from fipa_negotiation.runtime.cards import Kind, every, negotiation_id, with_certificates
from fipa_negotiation.runtime.deal_choice import choose_counterparty, no_such_negotiation, read_negotiation
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import Json, digest


@dataclass(frozen=True, kw_only=True)
class Debt:
    deal: Deal
    buyer: Chain
    seller: Chain
    """The token that the seller voted under."""
    amount: Decimal
    currency: str
    approved: float
    """When this agent's own approver approved it."""

    @property
    def negotiation(self) -> str:
        return negotiation_id(self.deal.conversation)

    @property
    def password(self) -> str:
        """Shows that a caller knows the deal. Its hash would not, since the other winners of a call see that."""
        return digest(f"payment {self.deal.salt}")


def add_heard_revocations(trust: Trust, store: Store, me: str) -> None:
    """The lists that counterparties have sent to the agent are in its store alone."""
    for card in every(partial(store.cards, me), Kind.REVOCATIONS):
        trust.add_revocations(Revocations.parse(card.body["jws"]), keep_newer=True)


def committed_deals(store: Store, me: str, negotiation: str) -> list[Json]:
    """`negotiation` is an id or a conversation."""
    if (card := store.get(me, Kind.NEGOTIATION, read_negotiation(negotiation))) is None:
        raise no_such_negotiation()
    if not card.body["deals"]:
        cause = f"this negotiation has no deal: its status is {card.body['status']}"
        raise CheckError("not-committed", cause, "Only a committed deal is paid.")
    return list(with_certificates(card.body, partial(store.thread, me))["deals"])


def choose_deal(deals: list[Json], me: str, seller: str | None) -> Json:
    by_party = {jid: deal for deal in deals for jid in deal["parties"] if jid != me}
    for jid in by_party:
        # Only a coordinator that commits an attempt which it had aborted can bring this about.
        if sum(jid in deal["parties"] for deal in deals) > 1:
            cause = f"this negotiation has more than one deal with {jid}"
            raise CheckError("not-payable", cause, "Settle with its principal which one stands: see `audit show`.")
    return choose_counterparty(by_party, seller, Place().at("seller"), needed=len(deals) > 1)[1]


def read_debt(described: Json, me: str, role: str, trust: Trust) -> Debt:
    """`described` is one of `committed_deals`, and `role` the one that this agent must have in it."""
    if described["certificate"] is None:
        raise CheckError("unsigned-deal", "this deal has no certificate that both sides signed", "Pay it another way.")
    certificate = read_certificate(described["certificate"])
    deal, votes = certificate.deal, certificate.check()
    for jid, (_, approval) in votes.items():
        if jid != me:  # An agent's roots need not hold its own principal.
            trust.check(certificate.chains[jid], approval.time)
    buyers, sellers = ([jid for jid in deal.parties if deal.parties[jid] == one] for one in ("buyer", "seller"))
    if len(buyers) != 1 or len(sellers) != 1:
        raise CheckError("not-payable", "the deal does not have one buyer and one seller", "Pay it another way.")
    if deal.parties.get(me) != role:
        raise CheckError("not-payable", f"{me} is not the deal's {role}", f"Name the {role}'s configuration.")
    if deal.value is None or deal.value <= 0 or deal.currency is None:
        raise CheckError("not-payable", "the deal has no value above zero in a currency", "Pay it another way.")
    buyer, seller = certificate.chains[buyers[0]], certificate.chains[sellers[0]]
    return Debt(
        deal=deal, buyer=buyer, seller=seller, amount=deal.value, currency=deal.currency, approved=votes[me][1].time
    )
