"""The seller's side: asks for a committed deal's value, settles one payment for it, and signs a receipt."""

import asyncio
import hmac
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakValueDictionary

from fipa_negotiation.authority import files
from fipa_negotiation.authority.trust import Trust
from fipa_negotiation.documents.place import Place
from fipa_negotiation.documents.reader import read_document
from fipa_negotiation.errors import CheckError, InputError, NegotiationError, is_store_failure
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.payments.answers import payment_required, problem, unavailable
from fipa_negotiation.payments.debt import Debt, add_heard_revocations, committed_deals, read_debt
from fipa_negotiation.payments.payee import Payee, check_payee, read_payee
from fipa_negotiation.payments.receipt import EXTENSION, PATH, Paid
from fipa_negotiation.payments.record import Collected, PaymentRecord
from fipa_negotiation.payments.till import Till, TillSettings, TillSpec, read_till
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.scenario.agent_spec import ListenSpec
from fipa_negotiation.scenario.config import AgentFile
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.store.journal import Store
from fipa_negotiation.wire import VERSION, Digest, Record, Salt, dump, load, parse_json, printable

with needs_extra("x402", "collecting payments"):
    from starlette.applications import Starlette
    from starlette.requests import Request
    from starlette.responses import JSONResponse, Response
    from starlette.routing import Route
    from x402.http import PAYMENT_RESPONSE_HEADER, PAYMENT_SIGNATURE_HEADER, encode_payment_response_header
    from x402.schemas import SettleResponse

_log = logging.getLogger("fipa_negotiation.payments")


class CollectorSpec(TillSpec):
    agent: str
    """The seller's configuration."""
    payee: str
    """The file from `payments payee sign`."""
    api: ListenSpec
    record: str = "payments.db"


@dataclass(frozen=True, slots=True)
class _Asking(Record):
    negotiation: Salt
    password: Digest


@dataclass(frozen=True)
class CollectorSettings:
    """The files that it names are read for each request, so a renewal needs no restart."""

    spec: CollectorSpec
    place: Place
    agent: AgentFile
    till: TillSettings

    def trust(self) -> Trust:
        spec, folder = self.agent.spec, self.agent.place.folder
        return files.read_trust(folder / spec.trust, [folder / name for name in spec.revocations])

    def payee(self) -> tuple[str, Payee]:
        text, _ = read_payee(self.place.folder / self.spec.payee)
        chain, trust = self.agent.mandate().chain, self.trust()
        with self.agent.place.at("token").blame():  # Take no money for a receipt that the buyer would refuse.
            trust.check_in_force(chain, clock())
        with self.place.at("payee").blame():
            return text, check_payee(text, chain, self.till.rail.network, trust, clock())

    def find_debt(self, asking: _Asking) -> Debt | None:
        me, trust, deals = self.agent.jid, self.trust(), []
        with Store(self.agent.store) as store:
            add_heard_revocations(trust, store, me)
            try:
                deals = committed_deals(store, me, asking.negotiation)
            except (CheckError, InputError) as error:
                if is_store_failure(error):
                    raise
        for deal in deals:
            with suppress(CheckError):
                if hmac.compare_digest((debt := read_debt(deal, me, "seller", trust)).password, asking.password):
                    return debt
        return None

    def sign_receipt(self, debt: Debt, collected: Collected) -> str:
        paid = Paid(v=VERSION, tokens=self.agent.mandate().chain.tokens, deal=debt.deal.hash, **collected._asdict())
        return sign(Typ.PAID, dump(paid), files.read_key(self.agent.place.folder / self.agent.spec.key))


def load_collector(path: Path) -> CollectorSettings:
    data, place = read_document(path)
    spec = CollectorSpec.parse(data, place)
    settings = CollectorSettings(spec, place, AgentFile.read(place.folder / spec.agent), read_till(spec, place))
    settings.payee()
    if (
        files.read_key(settings.agent.place.folder / settings.agent.spec.key).public
        != settings.agent.mandate().chain.key
    ):
        raise settings.agent.place.at("key").error("wrong-key", "the token names another key", "Use the agent's own.")
    return settings


@asynccontextmanager
async def collecting(settings: CollectorSettings) -> AsyncIterator[Starlette]:
    with closing(PaymentRecord(settings.place.folder / settings.spec.record)) as record:
        async with aclosing(Till(settings.till)) as till:
            yield Starlette(routes=[Route(PATH, _Collector(settings, record, till).answer, methods=["POST"])])


class _Collector:
    def __init__(self, settings: CollectorSettings, record: PaymentRecord, till: Till) -> None:
        self._settings, self._record, self._till = settings, record, till
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def answer(self, request: Request) -> Response:
        try:
            asking = load(_Asking, parse_json(await request.body()))
        except CheckError as error:
            return problem(422, error.code, error.cause, "body")
        try:
            if (debt := await asyncio.to_thread(self._settings.find_debt, asking)) is None:
                return problem(404, "unknown-deal", "There is no such committed deal to be paid for here.", "body")
            async with self._turns.setdefault(debt.deal.hash, asyncio.Lock()):
                collected = await asyncio.to_thread(self._record.collected, debt.deal.hash)
                return await (self._receipt(debt, collected) if collected else self._collect(debt, request))
        except NegotiationError as error:
            if error.code != "facilitator-failed":  # The till has logged that.
                _log.warning("%s", error)
            return unavailable()

    async def _collect(self, debt: Debt, request: Request) -> Response:
        (statement, payee), deal = await asyncio.to_thread(self._settings.payee), debt.deal.hash
        required = await self._till.require(debt.amount, debt.currency, payee.address, {"deal": deal})
        code, message = "payment_required", f"This deal is worth {debt.amount:f} {debt.currency}."
        if (header := request.headers.get(PAYMENT_SIGNATURE_HEADER)) is not None:
            await asyncio.to_thread(self._record.keep_debt, debt)
            try:
                # There is no work to guard, so nothing is verified first. That would refuse a payment that was
                # settled just before a crash.
                settled = await self._till.settle(self._till.read(header, required)[0], required, again=True)
                new = Collected(required.network, printable(settled.transaction), clock())
                collected = await asyncio.to_thread(self._record.keep_collected, deal, new)
            except CheckError as error:
                code, message = error.code, f"The payment was refused: {error.cause}."
            else:
                return await self._receipt(debt, collected)
        extensions = {EXTENSION: {"info": {"payee": statement}, "schema": {"type": "object"}}}
        return payment_required(required, str(request.url), code, message, extensions)

    async def _receipt(self, debt: Debt, collected: Collected) -> Response:
        settled = SettleResponse(success=True, transaction=collected.transaction, network=collected.network)
        receipt = await asyncio.to_thread(self._settings.sign_receipt, debt, collected)
        return JSONResponse(
            {"receipt": receipt}, headers={PAYMENT_RESPONSE_HEADER: encode_payment_response_header(settled)}
        )
