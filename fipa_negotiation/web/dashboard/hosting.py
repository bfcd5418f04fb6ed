"""Serves the dashboard alone, on loopback, for one run or one agent."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from fipa_negotiation.documents.place import Place
from fipa_negotiation.runtime.seats import Seats, seated
from fipa_negotiation.scenario.agent_spec import ListenSpec
from fipa_negotiation.scenario.backstage import check_folder
from fipa_negotiation.scenario.outcome import RunResult
from fipa_negotiation.scenario.run import Watcher, play
from fipa_negotiation.scenario.stage import Stage
from fipa_negotiation.store.entry import Draft
from fipa_negotiation.web.dashboard.access import Access
from fipa_negotiation.web.dashboard.app import make_app
from fipa_negotiation.web.dashboard.board import Board, Showing, read_principal_keys
from fipa_negotiation.web.dashboard.plays import Play
from fipa_negotiation.web.server import serving, stop_on_signal


@dataclass(frozen=True)
class RunHost:
    board: Board
    featured: Play
    link: str
    stop: asyncio.Event

    async def play(self, watcher: Watcher, patience: float | None) -> RunResult | None:
        """It starts at the first visit, or after `patience` seconds. `None` if it is stopped."""
        await self._unless_stopped(self.board.visited.wait(), patience)
        if not (self.stop.is_set() or self.featured.over):
            self.board.player.begin(self.featured, lambda own: play(self.featured.stage, _both(own, watcher)))
            await self._unless_stopped(self.featured.until())
        if self.featured.error:
            raise self.featured.error
        return self.featured.result

    async def _unless_stopped(self, work: Awaitable[object], timeout: float | None = None) -> None:
        tasks = [asyncio.ensure_future(work), asyncio.ensure_future(self.stop.wait())]
        await asyncio.wait(tasks, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()


@asynccontextmanager
async def hosting(board: Board, listen: ListenSpec) -> AsyncIterator[str]:
    """Gives the link to print."""
    async with serving(make_app(board), listen, Place(), max_body=None) as url, board:
        yield board.showing.access.link(url)


@asynccontextmanager
async def hosting_run(stage: Stage, out: Path | None, port: int | None) -> AsyncIterator[RunHost]:
    """It shows ./runs too, and keeps there what its page starts, as `run` would."""
    if out:  # A folder that will not do is told at once, and not when the page has been opened.
        check_folder(stage, out)
    stop, listen, runs = stop_on_signal(), _loopback(port), Path("runs")
    board = Board(Showing("run", [out, runs] if out else [runs], Access.of(listen), runs))
    board.featured = Play(stage)
    board.player.plays[board.featured.id] = board.featured
    async with hosting(board, listen) as link:
        yield RunHost(board, board.featured, link, stop)


async def host_agent(config: Path, port: int | None, keys: Sequence[Path], announce: Callable[[str], None]) -> None:
    from fipa_negotiation.web.service import serve

    listen, seats = _loopback(port), Seats()
    board = Board(Showing("agent", [config], Access.of(listen), None, read_principal_keys(keys, [config])))
    board.seating.add(seats, asyncio.get_running_loop(), lambda: config)

    @asynccontextmanager
    async def shown() -> AsyncIterator[None]:
        async with hosting(board, listen) as link:
            announce(link)
            yield

    with seated(seats):
        await serve(config, shown())


def _loopback(port: int | None) -> ListenSpec:
    """No file may name port 0, with which the system chooses one."""
    return ListenSpec.model_construct(port=port or 0)


def _both(first: Watcher, second: Watcher) -> Watcher:
    def see(party: str, draft: Draft) -> None:
        first(party, draft)
        second(party, draft)

    return see
