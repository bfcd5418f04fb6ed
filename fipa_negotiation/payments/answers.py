"""The HTTP answers that ask for a payment or refuse one."""

from fipa_negotiation.extras import needs_extra
from fipa_negotiation.wire import Json, printable

with needs_extra("x402", "taking payments"):
    from starlette.responses import JSONResponse
    from x402.http import PAYMENT_REQUIRED_HEADER, PAYMENT_SIGNATURE_HEADER, encode_payment_required_header
    from x402.schemas import PaymentRequired, PaymentRequirements, ResourceInfo


def problem(status: int, code: str, message: str, *loc: str) -> JSONResponse:
    return JSONResponse({"detail": [{"loc": loc, "msg": printable(message), "type": code}]}, status)


def unavailable() -> JSONResponse:
    """It says nothing of the cause, which may name the facilitator."""
    answer = problem(503, "payments-unavailable", "Payments cannot be taken now. Try again later.")
    answer.headers["retry-after"] = "5"
    return answer


def payment_required(
    required: PaymentRequirements, url: str, code: str, message: str, extensions: Json | None = None
) -> JSONResponse:
    """Version 2 of x402 prescribes the header, and leaves the body to us."""
    code = printable(code, 100)
    asked = PaymentRequired(error=code, resource=ResourceInfo(url=url), accepts=[required], extensions=extensions)
    answer = problem(402, code, message, "header", PAYMENT_SIGNATURE_HEADER)
    answer.headers.update({PAYMENT_REQUIRED_HEADER: encode_payment_required_header(asked), "cache-control": "no-store"})
    return answer
