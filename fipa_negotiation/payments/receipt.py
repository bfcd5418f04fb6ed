"""A seller's signed word that a deal is paid. Nothing less makes a buyer record it so."""

from dataclasses import dataclass

from fipa_negotiation.authority.token import Chain
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.errors import CheckError
from fipa_negotiation.payments.debt import Debt
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.wire import Digest, Instant, Record, Text, Version, load

PATH = "/v1/deal-payments"
EXTENSION = "fipa-negotiation"
"""The member of x402's `extensions` that holds the payee statement."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Paid(Record):
    v: Version
    tokens: tuple[str, ...]
    deal: Digest
    network: Text
    transaction: Text
    time: Instant


def check_receipt(text: str, debt: Debt, trust: Trust, now: float) -> Paid:
    jws = Jws.split(text, Typ.PAID)
    paid = load(Paid, jws.unverified())
    jws.verify((signer := Chain.parse(paid.tokens)).key)
    if signer.agent != debt.seller.agent or not signer.may_replace(debt.seller) or paid.deal != debt.deal.hash:
        raise CheckError("bad-receipt", "it is not the seller's receipt for this deal")
    trust.check(signer, now)
    return paid
