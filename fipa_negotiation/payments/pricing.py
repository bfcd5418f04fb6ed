"""Prices for the routes of an ASGI application.

A payment is verified before the route runs, and settled only once the route has answered 200 with other than a
refusal. That answer is held back until then, so one payment buys one answer. If it cannot be learnt whether the
payment was settled, the answer is given: the doubt is the payee's to bear.
"""

import json
import posixpath
from collections import OrderedDict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated

from pydantic import Field

from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.errors import CheckError, UnavailableError, brief, suggest
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.ontology.spec import read_currency
from fipa_negotiation.payments.answers import payment_required, unavailable
from fipa_negotiation.payments.ledger.transfer import read_address
from fipa_negotiation.payments.rail import read_amount
from fipa_negotiation.payments.till import InDoubt, Till, TillSettings, TillSpec, read_till

with needs_extra("x402", "pricing routes"):
    from starlette.datastructures import URL, Headers
    from starlette.responses import Response
    from starlette.types import ASGIApp, Message, Receive, Scope, Send
    from x402.http import PAYMENT_RESPONSE_HEADER, PAYMENT_SIGNATURE_HEADER, encode_payment_response_header
    from x402.schemas import PaymentPayload, PaymentRequirements

_REMEMBERED = 100_000


class PricesSpec(TillSpec):
    pay_to: Annotated[str, Field(min_length=1)]
    currency: str
    routes: Annotated[dict[str, str], Field(min_length=1)]


@dataclass(frozen=True)
class Prices:
    till: TillSettings
    pay_to: str
    currency: str
    amounts: Mapping[str, Decimal]

    @property
    def routes(self) -> Mapping[str, str]:
        return {path: f"{amount:f} {self.currency}" for path, amount in self.amounts.items()}


def load_prices(path: Path, routes: Sequence[str]) -> Prices:
    """`routes` are the paths that may be priced. Nothing is asked of the facilitator yet."""
    data, place = read_document(path)
    spec = PricesSpec.parse(data, place)
    till, currency, amounts = read_till(spec, place), read_currency(spec.currency, place.at("currency")), {}
    for route, text in spec.routes.items():
        here = place.at("routes", route)
        if route not in routes:
            raise here.error("unknown-route", f"{brief(route)} is not a route to price", suggest(route, routes))
        with here.blame():
            amounts[route] = read_amount(text)
            till.rail.convert(amounts[route], currency)
    pay_to = spec.pay_to if spec.scheme else read_address(spec.pay_to, place.at("pay_to"))
    return Prices(till, pay_to, currency, amounts)


@asynccontextmanager
async def priced(app: ASGIApp, prices: Prices) -> AsyncIterator[ASGIApp]:
    async with aclosing(Till(prices.till)) as till:
        yield _Priced(app, prices, till)


def _plain(path: str) -> str:
    """One spelling for all that a router might take for the same path. Starlette's ignores a final newline."""
    return posixpath.normpath("/" + path.strip().lstrip("/")).casefold()


def _is_sold(answer: Sequence[Message]) -> bool:
    """The planner refuses with a 200, so that a client reads a plan and a refusal in one way."""
    if not answer or answer[0].get("status") != 200:
        return False
    try:
        said = json.loads(b"".join(message.get("body", b"") for message in answer[1:]))
    except ValueError:
        return True
    return not (isinstance(said, dict) and said.get("verified") == "refused")


class _Priced:
    def __init__(self, app: ASGIApp, prices: Prices, till: Till) -> None:
        self._app, self._prices, self._till = app, prices, till
        self._paths = {_plain(path): path for path in prices.amounts}
        self._in_use: set[str] = set()
        self._spent: OrderedDict[str, None] = OrderedDict()
        """Payments and transactions, for a facilitator that reports success again when it is asked again."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (path := self._route(scope)) is None:
            await self._app(scope, receive, send)
            return
        try:
            refusal = await self._sell(path, scope, receive, send)
        except UnavailableError:
            refusal = unavailable()
        if refusal:
            await refusal(scope, receive, send)

    def _route(self, scope: Scope) -> str | None:
        if scope["type"] != "http" or scope["method"].upper() != "POST":
            return None
        below_root = scope["path"].removeprefix(scope.get("root_path", ""))
        return self._paths.get(_plain(scope["path"])) or self._paths.get(_plain(below_root))

    async def _sell(self, path: str, scope: Scope, receive: Receive, send: Send) -> Response | None:
        prices, url = self._prices, str(URL(scope={**scope, "path": path, "query_string": b""}))
        required = await self._till.require(prices.amounts[path], prices.currency, prices.pay_to, {})
        if (header := Headers(scope=scope).get(PAYMENT_SIGNATURE_HEADER)) is None:
            return payment_required(required, url, "payment_required", f"{path} costs {prices.routes[path]}.")
        try:
            payment, name = self._till.read(header, required)
            if name in self._in_use or name in self._spent:
                raise CheckError("payment_used", "it has been used for another request")
            self._in_use.add(name)
            try:
                await self._till.verify(payment, required)
                answer = await self._answer(scope, receive)
                if _is_sold(answer):
                    headers = await self._charge(payment, name, required)
                    answer[0] = {**answer[0], "headers": [*answer[0].get("headers", ()), *headers]}
            finally:
                self._in_use.remove(name)
        except CheckError as error:
            return payment_required(required, url, error.code, f"The payment was refused: {error.cause}.")
        for message in answer:
            await send(message)
        return None

    async def _answer(self, scope: Scope, receive: Receive) -> list[Message]:
        messages: list[Message] = []

        async def hold(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, hold)
        return messages

    async def _charge(
        self, payment: PaymentPayload, name: str, required: PaymentRequirements
    ) -> list[tuple[bytes, bytes]]:
        """The headers for the answer."""
        headers = [(b"cache-control", b"private")]
        try:
            settled = await self._till.settle(payment, required, again=False)
        except InDoubt:
            self._spend(name)
            return headers
        if settled.transaction and settled.transaction in self._spent:
            raise CheckError("payment_used", "it has been used for another request")
        self._spend(name, settled.transaction)
        return [*headers, (PAYMENT_RESPONSE_HEADER.lower().encode(), encode_payment_response_header(settled).encode())]

    def _spend(self, *names: str) -> None:
        self._spent.update(dict.fromkeys(names))
        while len(self._spent) > _REMEMBERED:
            self._spent.popitem(last=False)
