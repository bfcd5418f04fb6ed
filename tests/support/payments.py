"""The local ledger's facilitator on loopback, behind a line that a test can make fail."""

from contextlib import AsyncExitStack
from pathlib import Path

import httpx
from starlette.responses import Response

from fipa_negotiation.authority import files
from fipa_negotiation.documents.place import Place
from fipa_negotiation.payments.ledger.facilitator import facilitator_app
from fipa_negotiation.payments.ledger.scheme import LedgerWallet
from fipa_negotiation.scenario.agent_spec import ListenSpec
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.web.server import serving
from tests.support.company import PLAIN, free_port


def served(app, port=None):
    return serving(app, ListenSpec(port=port or free_port()), Place())


def client(url):
    return httpx.AsyncClient(base_url=url, **PLAIN)


def wallet(name):
    files.write_key(Path(f"{name}.key"), key := PrivateKey.generate())
    files.write_public_key(Path(f"{name}.pub"), key.public)
    return LedgerWallet(f"{name}.key")


class Line:
    """`faults` says what becomes of the next requests that `hit` picks: None, "lost", or a response in their place."""

    def __init__(self, app, hit):
        self.app, self.hit, self.faults, self.requests = app, hit, [], 0

    async def __call__(self, scope, receive, send):
        async def lose(message):
            pass

        self.requests += 1
        fault = self.faults.pop(0) if self.faults and self.hit(scope) else None
        if fault == "lost":
            await self.app(scope, receive, lose)
            fault = Response(status_code=502)
        await (fault or self.app)(scope, receive, send)


class Bank:
    def __init__(self, accounts, stack):
        self.accounts, self.port = accounts, free_port()
        self.line = Line(facilitator_app(accounts), lambda scope: scope["path"] == "/settle")
        self._server = AsyncExitStack()
        stack.push_async_callback(self.close)

    async def open(self):
        self.url = await self._server.enter_async_context(served(self.line, self.port))

    async def close(self):
        await self._server.aclose()

    def balance(self, owner):
        return sum(amount for address, _, amount in self.accounts.balances() if address == owner.address)
