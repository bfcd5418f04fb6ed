"""Pays a committed deal, once.

One payment is signed for a deal, and is durable before it leaves. Every later attempt, by any process that shares the
record, sends those same bytes, and a scheme settles the same bytes only once.
"""

import asyncio
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated

from pydantic import Field

from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.errors import CheckError, NegotiationError
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.payments.debt import Debt, add_heard_revocations, choose_deal, committed_deals, read_debt
from fipa_negotiation.payments.endpoint import read_endpoint
from fipa_negotiation.payments.ledger.scheme import LedgerWallet
from fipa_negotiation.payments.rail import Rail, RailSpec, read_rail
from fipa_negotiation.payments.receipt import Paid, check_receipt
from fipa_negotiation.payments.record import PaymentRecord, Signed
from fipa_negotiation.payments.request import Request, check_request, same_transfer
from fipa_negotiation.payments.screening import screen_seller
from fipa_negotiation.payments.seller import Refusal, Seller
from fipa_negotiation.runtime.blocking import run_blocking
from fipa_negotiation.runtime.config import AgentConfig, clock
from fipa_negotiation.runtime.guard import describe
from fipa_negotiation.scenario.config import load_config
from fipa_negotiation.signing.jws import Jws, Typ
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import load, to_json

with needs_extra("x402", "paying by x402"):
    from x402 import x402Client
    from x402.http import decode_payment_signature_header, encode_payment_signature_header
    from x402.schemas import PaymentPayload, PaymentRequired


class PayerSpec(RailSpec):
    agent: str
    """The buyer's configuration."""
    record: str = "payments.db"
    wallet: str | None = None
    """The key that pays on the local ledger."""
    ca_file: str | None = None
    timeout: Annotated[float, Field(gt=0, le=3600)] = 120


@dataclass(frozen=True, kw_only=True)
class Payment:
    """A deal that is paid."""

    negotiation: str
    deal: str
    """Its hash."""
    seller: str
    amount: Decimal
    currency: str
    network: str
    transaction: str
    receipt: str
    """The seller's signed word, as a compact JWS."""
    already_paid: bool
    """This call sent no payment."""


def pay_deal(
    settings: str | Path, negotiation: str, url: str, *, seller: str | None = None, replace: bool = False
) -> Payment:
    """Pay the seller that collects at `url`. After any error it is safe to call again.

    `replace` signs a new payment in place of a pending one. With a scheme of your own, both could then be settled.
    """
    return run_blocking(pay_deal_async(settings, negotiation, url, seller=seller, replace=replace))


async def pay_deal_async(
    settings: str | Path, negotiation: str, url: str, *, seller: str | None = None, replace: bool = False
) -> Payment:
    """As `pay_deal`. It reads and writes its files in threads, so it may share a loop with the agent."""
    payer = await asyncio.to_thread(_Payer, Path(settings), negotiation, url, seller)
    with closing(payer.record):
        return await payer.pay(replace)


def _read_rail(spec: PayerSpec, place: Place) -> Rail:
    if (spec.wallet is None) == (spec.scheme is None):
        fix = "Give either `wallet`, a key for the local ledger, or a `scheme` of your own."
        raise place.at("wallet").error("bad-value", "this does not say what pays", fix)
    wallet = None if spec.wallet is None else LedgerWallet(place.folder / spec.wallet)
    return read_rail(spec, place, wallet, "create_payment_payload")


class _Payer:
    def __init__(self, settings: Path, negotiation: str, url: str, seller: str | None) -> None:
        data, place = read_document(settings)
        spec = PayerSpec.parse(data, place)
        ca_file = place.folder / spec.ca_file if spec.ca_file else None
        endpoint, self._rail = (
            read_endpoint(url, Place().at("url"), ca_file, place.at("ca_file")),
            _read_rail(spec, place),
        )
        self._config: AgentConfig = load_config(place.folder / spec.agent, login=False, in_force=False)
        me, trust = self._config.jid, self._config.trust
        with Store(self._config.store) as store:
            add_heard_revocations(trust, store, me)
            deal = choose_deal(committed_deals(store, me, negotiation), me, seller)
        self._debt: Debt = read_debt(deal, me, "buyer", trust)
        self._rail.convert(self._debt.amount, self._debt.currency)
        self._seller, self._deal = Seller(endpoint, spec.timeout, self._debt), self._debt.deal.hash
        self.record = PaymentRecord(place.folder / spec.record)

    async def pay(self, replace: bool) -> Payment:
        if receipt := await asyncio.to_thread(self.record.receipt, self._deal):
            return self._describe(receipt, already_paid=True)
        await asyncio.to_thread(self.record.keep_debt, self._debt)
        signed = await asyncio.to_thread(self.record.signed, self._deal)
        # A pending payment may have been settled, and that must be learnt even of a seller that is now refused.
        verdict = None if signed else await asyncio.to_thread(self._screen)
        if not isinstance(answer := await self._seller.ask(), Refusal):
            return await self._finish(answer, already_paid=True)
        verdict = verdict or await asyncio.to_thread(self._screen)
        request = check_request(answer.asked, self._debt, self._rail, self._config.trust, clock())
        if signed is None or replace:
            new = Signed(signed.number + 1 if signed else 1, await asyncio.to_thread(self._sign, request))
            signed = await asyncio.to_thread(self.record.keep_signed, self._deal, new, request.payee, verdict, clock())
        pending = decode_payment_signature_header(signed.payment)
        if not isinstance(pending, PaymentPayload) or not same_transfer(pending.accepted, request.required):
            cause = "a payment for this deal is pending, and the seller now asks for another"
            raise CheckError("payment-pending", cause, "Make sure that it was not settled, then pay with --replace.")
        if isinstance(answer := await self._seller.ask(signed.payment), Refusal):
            cause = f"the seller did not take the payment ({answer.reason})"
            raise CheckError("payment-refused", cause, "It stays pending. Remove the cause, and pay again.")
        return await self._finish(answer, already_paid=False)

    def _screen(self) -> str:
        with Store(self._config.store) as store:
            return to_json(screen_seller(self._config, store, self._debt, clock()).to_json())

    def _sign(self, request: Request) -> str:
        # The client's own caps know nothing of the deal, whose amount and asset have been checked.
        client = x402Client().register(self._rail.network, self._rail.scheme).set_spend_controls(False)
        try:
            payment = asyncio.run(client.create_payment_payload(PaymentRequired(accepts=[request.required])))
            return encode_payment_signature_header(payment)
        except Exception as error:
            raise NegotiationError("cannot-sign", f"the scheme {describe(error)}", "Nothing was sent.") from None

    async def _finish(self, receipt: str, *, already_paid: bool) -> Payment:
        try:
            check_receipt(receipt, self._debt, self._config.trust, clock())
        except CheckError as error:
            cause = f"the answer says that the deal is paid, but {error.cause}"
            raise CheckError("bad-receipt", cause, "Check the URL, and pay again.") from None
        await asyncio.to_thread(self.record.keep_receipt, self._deal, receipt)
        return self._describe(receipt, already_paid=already_paid)

    def _describe(self, receipt: str, *, already_paid: bool) -> Payment:
        debt, paid = self._debt, load(Paid, Jws.split(receipt, Typ.PAID).unverified())
        return Payment(
            negotiation=debt.negotiation,
            deal=self._deal,
            seller=debt.seller.agent,
            amount=debt.amount,
            currency=debt.currency,
            network=paid.network,
            transaction=paid.transaction,
            receipt=receipt,
            already_paid=already_paid,
        )
