"""What the `payments` commands do. Those that only sign or keep files need no extra."""

import asyncio
import re
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from fipa_negotiation.authority import files
from fipa_negotiation.authority.jids import read_jid
from fipa_negotiation.cli.options import read_valid_for
from fipa_negotiation.cli.output import Output
from fipa_negotiation.cli.revoking import revoke_statements
from fipa_negotiation.documents import writer
from fipa_negotiation.documents.place import Place
from fipa_negotiation.errors import brief
from fipa_negotiation.ontology.spec import read_currency
from fipa_negotiation.payments.ledger.accounts import Accounts
from fipa_negotiation.payments.ledger.transfer import DECIMALS, NETWORK, read_address
from fipa_negotiation.payments.payee import Payee, read_payee
from fipa_negotiation.payments.rail import from_units, read_amount, to_units
from fipa_negotiation.payments.record import PaymentRecord
from fipa_negotiation.runtime.config import clock
from fipa_negotiation.scenario.agent_spec import ListenSpec
from fipa_negotiation.signing.jws import Typ, sign
from fipa_negotiation.wire import VERSION, Json, dump, format_instant

if TYPE_CHECKING:
    from starlette.types import ASGIApp


def collect(path: Path, output: Output) -> None:
    from fipa_negotiation.payments.collector import collecting, load_collector

    async def run() -> None:
        async with collecting(settings := load_collector(path)) as app:
            what = f"Collecting for {settings.agent.jid}"
            await _serve(app, settings.spec.api, settings.place.at("api"), what, output)

    asyncio.run(run())


def serve_ledger(path: Path, port: int, output: Output) -> None:
    from fipa_negotiation.payments.ledger.facilitator import facilitator_app

    with closing(Accounts(path)) as accounts:
        asyncio.run(_serve(facilitator_app(accounts), ListenSpec(port=port), Place(), "The facilitator is", output))


async def _serve(app: "ASGIApp", listen: ListenSpec, place: Place, what: str, output: Output) -> None:
    from fipa_negotiation.web.server import serving, stop_on_signal

    stop = stop_on_signal()
    async with serving(app, listen, place) as url:
        output.say(f"{what} at {url}")
        await stop.wait()


def show(path: Path, output: Output) -> None:
    with closing(PaymentRecord(path, create=False)) as record:
        deals = record.standings()
    lines = (f"{d.status:<9}  {d.negotiation}  {d.amount} {d.currency} from {d.buyer} to {d.seller}" for d in deals)
    output.say("\n".join(lines) or "There are no payments.")
    output.result({"deals": [deal._asdict() for deal in deals]})


def sign_payee(key: Path, agent: str, address: str, network: str, valid_for: str, out: Path, output: Output) -> None:
    private, jid = files.read_key(key), read_jid(agent, Place().at("--agent"))
    for option, text in ("--network", network), ("--address", address):
        if not re.fullmatch(r"[!-~]{1,200}", text) and (option, network) != ("--address", NETWORK):
            raise Place().at(option).error("bad-value", f"{brief(text)} is not one word", "Write it as x402 does.")
    address = read_address(address, Place().at("--address")) if network == NETWORK else address
    expires = clock() + read_valid_for(valid_for)
    payee = Payee(v=VERSION, principal_key=private.public, agent=jid, network=network, address=address, expires=expires)
    writer.create(out, f"{sign(Typ.PAYEE, dump(payee), private)}\n")
    output.say(f"Wrote {out}: {jid} is paid at {address} on {network}, until {format_instant(expires)}.")
    output.result(
        {"file": str(out), "agent": jid, "network": network, "address": address, "expires": format_instant(expires)}
    )


def revoke_payee(file: Path, key: Path, revocations: Path, output: Output) -> None:
    text, payee = read_payee(file)
    revoke_statements(file, [(text, payee.principal_key)], key, revocations, output)


def fund(path: Path, address: str, amount: str, currency: str, output: Output) -> None:
    address, currency = read_address(address, Place().at("address")), read_currency(currency, Place().at("currency"))
    with Place().at("amount").blame():
        units = to_units(read_amount(amount), DECIMALS)
    with closing(Accounts(path)) as accounts:
        output.result(_tell_balance(address, currency, accounts.fund(address, currency, units), output))


def balances(path: Path, output: Output) -> None:
    with closing(Accounts(path, create=False)) as accounts:
        output.result({"balances": [_tell_balance(*row, output) for row in accounts.balances()]})


def _tell_balance(address: str, currency: str, units: int, output: Output) -> Json:
    output.say(f"{address} holds {(balance := f'{from_units(units, DECIMALS):f}')} {currency}")
    return {"address": address, "currency": currency, "balance": balance}
