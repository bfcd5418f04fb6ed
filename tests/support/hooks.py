"""A company's HTTP system on loopback, which checks every signature with an independent library."""

import base64
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from aiohttp import web
from standardwebhooks import Webhook

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


@asynccontextmanager
async def serving(app, tls=None):
    runner = web.AppRunner(app, handler_cancellation=True)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
        yield f"{'https://localhost' if tls else 'http://127.0.0.1'}:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@dataclass
class System:
    url: str = ""
    requests: list = field(default_factory=list)
    bodies: list = field(default_factory=list)

    @property
    def plugin(self):
        return {"use": "http", "params": {"url": self.url, "secret_env": "ERP_SECRET"}}


@asynccontextmanager
async def system(*answers, secret=SECRET, tls=None):
    """Gives these answers in turn, and then repeats the last: a status, a body, or a handler."""
    made = System()

    async def receive(request):
        made.bodies.append(Webhook(secret).verify(await request.read(), dict(request.headers)))
        made.requests.append(request)
        answer = answers[min(len(made.bodies), len(answers)) - 1]
        if callable(answer):
            return await answer(request)
        if isinstance(answer, int):
            return web.Response(status=answer)
        return web.Response(text=answer) if isinstance(answer, str) else web.json_response(answer)

    app = web.Application()
    app.router.add_post("/{path:.*}", receive)
    async with serving(app, tls) as made.url:
        yield made
