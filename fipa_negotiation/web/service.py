"""Runs one agent until it is told to stop. However it stops, what is open is left for its next start."""

import asyncio
import signal
from collections.abc import Coroutine
from contextlib import AbstractAsyncContextManager, AsyncExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from fipa_negotiation.extras import needs_extra
from fipa_negotiation.scenario.config import AgentFile, load_config
from fipa_negotiation.web.logs import configure_logs, log
from fipa_negotiation.web.reloading import Reloader
from fipa_negotiation.web.served import ServedAgent, served_agent
from fipa_negotiation.web.watch import keep_probing, keep_watch


async def serve(path: Path, dashboard: AbstractAsyncContextManager[object] | None = None) -> None:
    """The `dashboard` is entered once the agent has started."""
    loop, stop, hurry = asyncio.get_running_loop(), asyncio.Event(), asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, lambda: (hurry if stop.is_set() else stop).set())
    reloader = Reloader(file := AgentFile.read(path), path)
    loop.add_signal_handler(signal.SIGHUP, reloader.ask)
    configure_logs(file.spec.log)
    config = load_config(path, login=True, in_force=False)  # With a lapsed token it can still settle.
    assert config.login is not None
    agent = served_agent(replace(config, login=replace(config.login, patient=True)))
    api = _api(agent, file)
    # The store's lock is taken before the login and the port, so a second process touches neither.
    if await _unless(stop, agent.start()):
        async with AsyncExitStack() as stack:
            stack.push_async_callback(agent.stop)
            stack.push_async_callback(agent.drain, 0)
            url = await stack.enter_async_context(api)
            await stack.enter_async_context(dashboard or nullcontext())
            for chore in (reloader.run(agent), keep_watch(agent), keep_probing(agent)):
                stack.callback(asyncio.create_task(chore).cancel)
            log("ready", jid=config.jid, api=url, connected=agent.connected, conversations=_open(agent))
            await stop.wait()
            log("draining", timeout=reloader.spec.drain_timeout, conversations=_open(agent))
            await _unless(hurry, agent.drain(reloader.spec.drain_timeout))
    log("stopped")


def _api(agent: ServedAgent, file: AgentFile) -> AbstractAsyncContextManager[str | None]:
    if file.spec.api is None:
        return nullcontext()
    with needs_extra("api", "the HTTP API"):
        from fipa_negotiation.web.api import prepare_api
    return prepare_api(agent, file.spec.api, file.place.at("api"))


def _open(agent: ServedAgent) -> int:
    return len(agent._hosted().actor.node.clerks)


async def _unless(event: asyncio.Event, work: Coroutine[Any, Any, None]) -> bool:
    """Do the work, or cancel it when the event comes. True if it was done."""
    task, waiting = asyncio.create_task(work), asyncio.create_task(event.wait())
    try:
        await asyncio.wait([task, waiting], return_when=asyncio.FIRST_COMPLETED)
    finally:
        waiting.cancel()
        task.cancel()
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()
    return not task.cancelled()
