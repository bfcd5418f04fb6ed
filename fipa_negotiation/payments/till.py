"""The payee's side of x402, at the one facilitator that is configured.

Whatever goes wrong comes out as one of three things: `CheckError` if the payment is refused, `UnavailableError` if
nothing was done, and `InDoubt` if the money may have moved.
"""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Annotated

from pydantic import Field

from fipa_negotiation.documents.environment import read_variable
from fipa_negotiation.documents.model import FileModel, shorthand
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import CheckError, NegotiationError, UnavailableError
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.payments.endpoint import Endpoint, read_endpoint
from fipa_negotiation.payments.ledger.scheme import LedgerPayee
from fipa_negotiation.payments.ledger.transfer import ALREADY_SETTLED
from fipa_negotiation.payments.rail import Rail, RailSpec, read_rail
from fipa_negotiation.wire import Json, canonical_digest

with needs_extra("x402", "taking payments"):
    import httpx
    from x402 import x402ResourceServer
    from x402.http import FacilitatorConfig, HTTPFacilitatorClient, decode_payment_signature_header
    from x402.schemas import (
        AssetAmount,
        PaymentPayload,
        PaymentRequirements,
        ResourceConfig,
        SettleResponse,
        SupportedResponse,
    )

_PENDING = "settlement_pending"
_UNSENT = httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout
_log = logging.getLogger("fipa_negotiation.payments")


class InDoubt(UnavailableError):
    """The facilitator may have settled the payment."""


class FacilitatorSpec(FileModel):
    url: str
    token_env: str | None = None
    """The environment variable that holds a bearer token for it."""
    ca_file: str | None = None
    timeout: Annotated[float, Field(gt=0, le=600)] = 30


class TillSpec(RailSpec):
    facilitator: Annotated[FacilitatorSpec, shorthand(lambda url: {"url": url}, FacilitatorSpec | str)]


@dataclass(frozen=True)
class TillSettings:
    rail: Rail
    facilitator: Endpoint
    timeout: float
    token: str | None = field(repr=False)


def read_till(spec: TillSpec, place: Place) -> TillSettings:
    given, here, token = spec.facilitator, place.at("facilitator"), None
    ca_file = place.folder / given.ca_file if given.ca_file else None
    endpoint = read_endpoint(given.url, here.at("url"), ca_file, here.at("ca_file"))
    if given.token_env:
        fix = "Set it to the facilitator's token."
        token = read_variable(given.token_env, here.at("token_env"), "no-secret", fix).strip()
        if not (token.isascii() and token.isprintable()):
            raise here.at("token_env").error("bad-secret", "the token is not one line of ASCII", fix)
    return TillSettings(read_rail(spec, place, LedgerPayee(), "parse_price"), endpoint, given.timeout, token)


class _Facilitator(HTTPFacilitatorClient):
    """The package would fetch what is supported with a blocking client, which follows redirects and proxies."""

    supported: SupportedResponse

    def get_supported(self) -> SupportedResponse:
        return self.supported


class Till:
    def __init__(self, settings: TillSettings) -> None:
        self._settings, self._rail = settings, settings.rail
        self._http = settings.facilitator.client(settings.timeout)
        self._http.event_hooks["response"].append(self._judge)
        if settings.token:
            self._http.headers["authorization"] = f"Bearer {settings.token}"
        self._facilitator = _Facilitator(FacilitatorConfig(url=settings.facilitator.url, http_client=self._http))
        self._server = x402ResourceServer(self._facilitator).register(self._rail.network, self._rail.scheme)
        self._ready = False

    async def require(self, amount: Decimal, currency: str, pay_to: str, extra: Json) -> PaymentRequirements:
        asset, units = self._rail.convert(amount, currency)
        price = AssetAmount(amount=units, asset=asset.asset, extra=asset.extra | extra)
        wanted = ResourceConfig(scheme=self._rail.scheme.scheme, network=self._rail.network, pay_to=pay_to, price=price)
        with self._reporting():
            if not self._ready:
                answer = await self._http.get(f"{self._facilitator.url}/supported")
                self._facilitator.supported = SupportedResponse.model_validate_json(answer.content)
                self._server.initialize()
            (required,) = self._server.build_payment_requirements(wanted)
            self._ready = True
        if required.extra.get("paymentFlow", "authorization") != "authorization":
            raise self._unavailable("would be paid before the answer is known, by this scheme's payment flow")
        return required

    def read(self, header: str, required: PaymentRequirements) -> tuple[PaymentPayload, str]:
        """The payment in a header, and a name for it that no other spelling of the header changes."""
        try:
            payment = decode_payment_signature_header(header)
            payment.model_dump_json()
            name = canonical_digest(payment.payload)
        except Exception:
            raise CheckError("invalid_payload", "this is not an x402 payment") from None
        if not isinstance(payment, PaymentPayload) or payment.x402_version != 2:
            raise CheckError("invalid_x402_version", "only version 2 of x402 is taken")
        if self._server.find_matching_requirements([required], payment) is None:
            raise CheckError("invalid_payment_requirements", "the payment is not the one that is required")
        return payment, name

    async def verify(self, payment: PaymentPayload, required: PaymentRequirements) -> None:
        with self._reporting():
            answer = await self._server.verify_payment(payment, required)
        if not answer.is_valid:
            raise CheckError(answer.invalid_reason or "invalid_payload", answer.invalid_message or "it is not valid")

    async def settle(self, payment: PaymentPayload, required: PaymentRequirements, *, again: bool) -> SettleResponse:
        """With `again`, a payment that had been settled before counts as settled."""
        try:
            return await self._settle(payment, required, again)
        except InDoubt as doubt:
            try:
                return await self._settle(payment, required, True)
            except NegotiationError:  # Even a refusal may only mean that the first attempt spent it.
                raise doubt from None

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _settle(self, payment: PaymentPayload, required: PaymentRequirements, again: bool) -> SettleResponse:
        with self._reporting(settling=True):
            async with asyncio.timeout(2 * self._settings.timeout):
                answer = await self._server.settle_payment(payment, required)
        if answer.success or (again and answer.error_reason == ALREADY_SETTLED and answer.transaction):
            return answer.model_copy(update={"success": True, "error_reason": None, "error_message": None})
        if answer.error_reason == _PENDING:
            raise self._unavailable("has not finished settling", InDoubt)
        raise CheckError(answer.error_reason or "invalid_payload", answer.error_message or "it was not settled")

    async def _judge(self, response: httpx.Response) -> None:
        """The package raises one error for every status, but only that of a server leaves a doubt."""
        if response.status_code in (400, 402, 413, 422) and response.request.method == "POST":
            raise CheckError("invalid_payload", "the facilitator refused it")
        if 300 <= response.status_code < 500:
            raise self._unavailable(f"answered {response.status_code}")

    @contextmanager
    def _reporting(self, *, settling: bool = False) -> Iterator[None]:
        try:
            yield
        except NegotiationError:
            raise
        except _UNSENT:
            raise self._unavailable("cannot be reached") from None
        except Exception as error:  # The package and a user's scheme may raise anything.
            what = f"gave no usable answer for this scheme and network ({type(error).__name__})"
            raise self._unavailable(what, InDoubt if settling else UnavailableError) from None

    def _unavailable(self, what: str, kind: type[UnavailableError] = UnavailableError) -> UnavailableError:
        cause = f"the facilitator at {self._settings.facilitator.origin} {what}"
        _log.warning("%s", error := kind("facilitator-failed", cause, "Check that it runs, and `facilitator`."))
        return error
