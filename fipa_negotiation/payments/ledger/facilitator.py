"""x402's facilitator API over the local ledger. It makes a transfer only if that is exactly what was required."""

import asyncio
import time

from pydantic import ValidationError

from fipa_negotiation.errors import CheckError, NegotiationError
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.payments.answers import problem
from fipa_negotiation.payments.ledger.accounts import Accounts, transaction_of
from fipa_negotiation.payments.ledger.transfer import ALREADY_SETTLED, NETWORK, SCHEME, Transfer
from fipa_negotiation.wire import parse_json

with needs_extra("x402", "the ledger's facilitator"):
    from starlette.applications import Starlette
    from starlette.requests import Request
    from starlette.responses import JSONResponse, Response
    from starlette.routing import Route
    from x402.schemas import SettleResponse, SupportedKind, SupportedResponse, VerifyRequest, VerifyResponse


def facilitator_app(accounts: Accounts) -> Starlette:
    async def supported(request: Request) -> Response:
        kinds = [SupportedKind(x402_version=2, scheme=SCHEME, network=NETWORK)]
        return JSONResponse(SupportedResponse(kinds=kinds).model_dump(exclude_none=True))

    async def act(request: Request) -> Response:
        try:
            asked = VerifyRequest.model_validate(parse_json(await request.body()))
        except (CheckError, ValidationError):
            return problem(400, "malformed", "Send x402Version, paymentPayload and paymentRequirements.", "body")
        try:
            answer = await asyncio.to_thread(_settle if request.url.path == "/settle" else _verify, accounts, asked)
        except NegotiationError as error:
            return problem(503, error.code, "The ledger cannot use its file.")
        return JSONResponse(answer.model_dump(exclude_none=True))

    posts = [Route(path, act, methods=["POST"]) for path in ("/verify", "/settle")]
    return Starlette(routes=[Route("/supported", supported), *posts])


def _verify(accounts: Accounts, asked: VerifyRequest) -> VerifyResponse:
    try:
        accounts.check(transfer := _read(asked), time.time())
    except CheckError as error:
        return VerifyResponse(is_valid=False, invalid_reason=error.code, invalid_message=error.cause)
    return VerifyResponse(is_valid=True, payer=transfer.payer)


def _settle(accounts: Accounts, asked: VerifyRequest) -> SettleResponse:
    try:
        accounts.make(transfer := _read(asked), asked.payment_payload.payload["transfer"], time.time())
    except CheckError as error:
        made = transaction_of(transfer) if error.code == ALREADY_SETTLED else ""
        return SettleResponse(
            success=False, error_reason=error.code, error_message=error.cause, transaction=made, network=NETWORK
        )
    return SettleResponse(
        success=True,
        payer=transfer.payer,
        transaction=transaction_of(transfer),
        network=NETWORK,
        amount=transfer.amount,
    )


def _read(asked: VerifyRequest) -> Transfer:
    required, payload = asked.payment_requirements, asked.payment_payload.payload
    if (asked.x402_version, required.scheme, required.network) != (2, SCHEME, NETWORK):
        raise CheckError("unsupported_scheme", f"this ledger takes {SCHEME} on {NETWORK}, in version 2")
    if payload.keys() != {"transfer"} or not isinstance(text := payload["transfer"], str) or not text.isascii():
        raise CheckError("invalid_payload", "the payload must hold a 'transfer' and nothing else")
    try:
        transfer = Transfer.parse(text)
    except CheckError as error:
        raise CheckError("invalid_payload", error.cause) from None
    deal = transfer.nonce if len(transfer.nonce) == 64 else None
    signed = transfer.network, transfer.payee, transfer.asset, transfer.amount, deal
    if signed != (NETWORK, required.pay_to, required.asset, required.amount, required.extra.get("deal")):
        raise CheckError("invalid_payload", "the transfer is not the one that is required")
    return transfer
