"""Pays the stored deal on the local ledger, to make the files in `paid/` and to test them."""

import shutil
from contextlib import AsyncExitStack, asynccontextmanager, closing
from pathlib import Path

from fipa_negotiation import NegotiationError
from fipa_negotiation.payments import pay_deal_async
from fipa_negotiation.payments.collector import collecting, load_collector
from fipa_negotiation.payments.ledger.accounts import Accounts
from tests.stored.setting import SELLER
from tests.support.cli import cli
from tests.support.payments import Bank, Line, served

_PAY = "format: 1\nagent: ../acme/agent.yaml\nwallet: ../acme/agent.key\nrecord: {record}.db\n"
_COLLECT = "agent: ../vendor/agent.yaml\npayee: vendor.payee\nrecord: seller.db\napi: {port: 1}\nfacilitator: "


@asynccontextmanager
async def collector():
    """The seller's URL, and the line to it."""
    async with AsyncExitStack() as stack:
        bank = Bank(stack.enter_context(closing(Accounts(Path("paid/accounts.db")))), stack)
        await bank.open()
        (settings := Path("paid/collect.yaml")).write_text(_COLLECT + bank.url)
        stack.callback(settings.unlink)
        app = await stack.enter_async_context(collecting(load_collector(settings)))
        line = Line(app, lambda scope: b"payment-signature" in dict(scope["headers"]))
        yield await stack.enter_async_context(served(line)), line


async def make_payments(negotiation):
    """`pending.db` is the buyer's record after the seller's answer was lost, and `buyer.db` after the next attempt."""
    Path("paid").mkdir()
    cli("payments ledger fund paid/accounts.db acme/agent.pub 200000 EUR")
    signer = f"--key vendor/principal.key --agent {SELLER}"
    cli(f"payments payee sign {signer} --address vendor/agent.pub --out paid/vendor.payee")
    for record in "pending", "buyer":
        Path(f"paid/{record}.yaml").write_text(_PAY.format(record=record))
    async with collector() as (url, line):
        line.faults = ["lost"]
        try:
            await pay_deal_async("paid/pending.yaml", negotiation, url)
        except NegotiationError as error:
            assert error.code == "seller-failed", error
        shutil.copyfile("paid/pending.db", "paid/buyer.db")
        await pay_deal_async("paid/buyer.yaml", negotiation, url)
