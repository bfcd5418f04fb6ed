"""Bare XMPP clients over our `Connection`, for testing it and the servers without a negotiation."""

import asyncio
from contextlib import asynccontextmanager

from fipa_negotiation.runtime.config import Login
from fipa_negotiation.runtime.xmpp.connection import Connection

# isort: split
from spade.xmpp_client import XMPPClient

PASSWORD = "secret"


def login_at(server, **changes):
    return Login(
        **{"password": PASSWORD, "host": server.host, "port": server.port, "ca_file": server.ca_file} | changes
    )


class Client:
    def __init__(self, jid, login):
        self.jid, self.xmpp = jid, XMPPClient(jid, login.password, True, login.register)
        self.logins, self.inbox, self.bounces = asyncio.Queue(), asyncio.Queue(), asyncio.Queue()
        self.connection = Connection(self.xmpp, login, self.on_login)
        self.xmpp.add_event_handler("message", self._message)
        self.xmpp.add_event_handler("message_error", self.bounces.put_nowait)

    def on_login(self):
        self.logins.put_nowait(self.connection.connected and self.connection.address)

    async def next_login(self):
        return await asyncio.wait_for(self.logins.get(), 30)

    def send(self, jid, body):
        self.xmpp.send_raw(f'<message type="chat" to="{jid}"><body>{body}</body></message>')

    async def receive(self):
        return await asyncio.wait_for(self.inbox.get(), 30)

    async def round_trip(self):
        await self.xmpp.get_roster(timeout=30)

    def _message(self, message):
        if message["type"] != "error":
            self.inbox.put_nowait(message["body"])


@asynccontextmanager
async def online(jid, server, **changes):
    client = Client(jid, login_at(server, **changes))
    await client.connection.open()
    try:
        yield client
    finally:
        await client.connection.close()
