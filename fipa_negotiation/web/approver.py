"""Runs the approver until it is told to stop. All that it must remember is in its books, so `kill -9` is safe too."""

import asyncio
import signal
from contextlib import closing, suppress
from pathlib import Path

from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.scenario.approver_config import load_approver
from fipa_negotiation.scenario.approver_office import Office
from fipa_negotiation.web.approver_api import ApproverApi
from fipa_negotiation.web.logs import configure_logs, error_fields, log
from fipa_negotiation.web.server import check_listener, serving

_LOOK_EVERY = 1.0


async def run_approver(path: Path) -> None:
    signals: asyncio.Queue[signal.Signals] = asyncio.Queue()
    for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, number)
    config = load_approver(path)
    listen, place = config.spec.api, config.place.at("api")
    check_listener(listen, place)
    configure_logs(config.spec.log)
    with closing(Office(config)) as office, closing(ApproverApi(office)) as api:
        await api.look()
        async with serving(api.app, listen, place) as url:
            log("ready", url=url, principal=config.spec.principal, key=config.key.public.fingerprint)
            while (received := await _next(signals)) in (None, signal.SIGHUP):
                if received:
                    await _reload(api, path)
                await api.look()
    log("stopped")


async def _next(signals: asyncio.Queue[signal.Signals]) -> signal.Signals | None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_LOOK_EVERY):
            return await signals.get()
    return None


async def _reload(api: ApproverApi, path: Path) -> None:
    try:
        config = await asyncio.to_thread(load_approver, path)
        await api.in_turn(api.office.reconfigure, config)
    except NegotiationError as error:
        log("reload-failed", "error", **error_fields(error))
        return
    configure_logs(config.spec.log)
    log("reloaded")
