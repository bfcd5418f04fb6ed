"""Runs the advisor beside the dashboard, until it is told to stop. The advisor keeps only its key and any log."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fipa_negotiation.advisor.desk import Desk
from fipa_negotiation.advisor.operations import OPERATIONS
from fipa_negotiation.documents.place import Place
from fipa_negotiation.extras import needs_extra
from fipa_negotiation.scenario.agent_spec import ListenSpec
from fipa_negotiation.web.logs import error_fields, log
from fipa_negotiation.web.server import MAX_BODY_BYTES, limited, serving, stop_on_signal

if TYPE_CHECKING:
    from starlette.types import ASGIApp

    from fipa_negotiation.web.dashboard.board import Showing


@asynccontextmanager
async def advising(
    desk: Desk, listen: ListenSpec, price_file: Path | None = None, dashboard: "ASGIApp | None" = None
) -> AsyncIterator[str]:
    """Gives the base URL."""
    from fipa_negotiation.web.advisor_api import describe_failure, make_app  # `server` has checked for the extra.
    from fipa_negotiation.web.dashboard.shield import beside

    if desk.interpreter:
        desk.interpreter.for_strangers = True
        desk.interpreter.tell = lambda error: log("plain-language", "warning", **error_fields(error))
    async with AsyncExitStack() as stack:
        app: ASGIApp
        if price_file is None:
            app = make_app(desk, {}, dashboard is not None)
        else:
            from fipa_negotiation.payments.pricing import load_prices, priced

            prices = load_prices(price_file, [operation.path for operation in OPERATIONS.values()])
            app = await stack.enter_async_context(priced(make_app(desk, prices.routes, dashboard is not None), prices))
        app = limited(app, MAX_BODY_BYTES, describe_failure)
        whole = beside(dashboard, app) if dashboard else app
        yield await stack.enter_async_context(serving(whole, listen, Place(), max_body=None))


async def run_advisor(
    desk: Desk, listen: ListenSpec, price_file: Path | None, showing: "Showing", announce: Callable[[str], None]
) -> None:
    with needs_extra("api", "serving HTTP"):
        from fipa_negotiation.web.dashboard.app import make_app
    from fipa_negotiation.web.dashboard.board import Board

    stop, board = stop_on_signal(), Board(showing)
    async with advising(desk, listen, price_file, make_app(board)) as url, board:
        announce(showing.access.link(url))
        log("ready", url=url, guide=f"{url}/guide", public_key=desk.public_key.raw.hex())
        await stop.wait()
        desk.close()
    log("stopped")
