"""A buyer's line to the seller's collector. Its answers are bounded in size and time, and checked only for shape."""

import asyncio
from dataclasses import dataclass

from fipa_negotiation.errors import CheckError, UnavailableError, brief
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.hooks import MAX_REPLY_BYTES
from fipa_negotiation.payments.debt import Debt
from fipa_negotiation.payments.endpoint import Endpoint
from fipa_negotiation.payments.receipt import PATH
from fipa_negotiation.wire import parse_json

with needs_extra("x402", "paying by x402"):
    import httpx
    from x402.http import PAYMENT_REQUIRED_HEADER, PAYMENT_SIGNATURE_HEADER, decode_payment_required_header
    from x402.schemas import PaymentRequired

_AGAIN = "It is safe to pay again."


@dataclass(frozen=True)
class Refusal:
    """A 402."""

    asked: PaymentRequired

    @property
    def reason(self) -> str:
        return brief(self.asked.error)


@dataclass(frozen=True)
class Seller:
    endpoint: Endpoint
    timeout: float
    debt: Debt

    async def ask(self, payment: str | None = None) -> str | Refusal:
        """The receipt, or else what it wants."""
        response, body = await self._post({PAYMENT_SIGNATURE_HEADER: payment} if payment else {})
        status, where = response.status_code, self.endpoint.origin
        if status == 404:
            fix = "Check the URL. If the seller has yet to hear of the commit, pay again later."
            raise UnavailableError("unknown-deal", f"{where} does not know this deal", fix)
        try:
            if status == 200 and isinstance(receipt := parse_json(body).get("receipt"), str) and receipt.isascii():
                return receipt
            if status == 402:
                asked = decode_payment_required_header(response.headers[PAYMENT_REQUIRED_HEADER])
                if isinstance(asked, PaymentRequired) and asked.x402_version == 2:
                    return Refusal(asked)
        except (CheckError, ValueError, KeyError, AttributeError, RecursionError):
            pass
        cause = f"{where} answered {status}, with neither a receipt nor a payment request"
        raise UnavailableError("seller-failed", cause, _AGAIN)

    async def _post(self, headers: dict[str, str]) -> tuple[httpx.Response, bytes]:
        debt, url, body = self.debt, self.endpoint.url + PATH, b""
        asking = {"negotiation": debt.negotiation, "password": debt.password}
        try:
            async with (
                asyncio.timeout(self.timeout),
                self.endpoint.client(self.timeout) as client,
                client.stream("POST", url, json=asking, headers=headers | {"accept-encoding": "identity"}) as response,
            ):
                async for chunk in response.aiter_raw():
                    if len(body := body + chunk) > MAX_REPLY_BYTES:
                        return response, b""
                return response, body
        except (httpx.HTTPError, httpx.InvalidURL, TimeoutError) as error:
            cause = f"{self.endpoint.origin} gave no answer ({type(error).__name__})"
            raise UnavailableError("seller-failed", cause, _AGAIN) from None
