"""Holds a seller's payment request against the signed deal. Nothing in the request is believed on its own."""

from typing import NamedTuple

from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.errors import CheckError, brief
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.payments.debt import Debt
from fipa_negotiation.payments.payee import check_payee
from fipa_negotiation.payments.rail import Rail
from fipa_negotiation.payments.receipt import EXTENSION
from fipa_negotiation.wire import Json

with needs_extra("x402", "paying by x402"):
    from x402.schemas import PaymentRequired, PaymentRequirements


class Request(NamedTuple):
    required: PaymentRequirements
    payee: str
    """The statement that vouches for its address."""


def check_request(asked: PaymentRequired, debt: Debt, rail: Rail, trust: Trust, now: float) -> Request:
    ours = (asked.extensions or {}).get(EXTENSION)
    info = ours.get("info") if isinstance(ours, dict) else None
    try:
        if not isinstance(info, dict) or not isinstance(text := info.get("payee"), str) or not text.isascii():
            raise CheckError("bad-payee", "the payment request has no payee statement", "Check the URL.")
        payee = check_payee(text, debt.seller, rail.network, trust, now)
    except CheckError as error:
        raise CheckError("bad-payee", error.cause, error.fix) from None
    asset, units = rail.convert(debt.amount, debt.currency)
    due = {"scheme": rail.scheme.scheme, "network": rail.network, "asset": asset.asset, "amount": units}
    due |= {"payee": payee.address, "deal": debt.deal.hash, "payment flow": "authorization"}
    faults: list[list[str]] = []
    for required in asked.accepts:
        found = _terms(required)
        differing = [
            f"its {name} is {brief(found[name], 70)}, not {due[name]!r}" for name in due if found[name] != due[name]
        ]
        differing += [
            f"its {name} is not {value!r}" for name, value in asset.extra.items() if required.extra.get(name) != value
        ]
        if not differing:
            return Request(required, text)
        faults.append(differing)
    nearest = min(faults or [["it offers no way to pay"]], key=len)
    why = "; ".join(nearest)
    raise CheckError("request-differs", f"the payment request differs from the deal: {why}", "Tell the seller.")


def same_transfer(one: PaymentRequirements, other: PaymentRequirements) -> bool:
    return _terms(one) == _terms(other)


def _terms(required: PaymentRequirements) -> Json:
    return {
        "scheme": required.scheme,
        "network": required.network,
        "asset": required.asset,
        "amount": required.amount,
        "payee": required.pay_to,
        "deal": required.extra.get("deal"),
        "payment flow": required.extra.get("paymentFlow", "authorization"),
    }
