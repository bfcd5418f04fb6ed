"""All that one dashboard knows and does, joined so that every change reaches the open pages as an event."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, Self

from fipa_negotiation.authority.files import read_key
from fipa_negotiation.errors import InputError
from fipa_negotiation.runtime.seats import SeatQuestion
from fipa_negotiation.scenario.backstage import billing_of
from fipa_negotiation.scenario.config import AgentFile
from fipa_negotiation.scenario.run import play as play_stage
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.web.dashboard.access import Access
from fipa_negotiation.web.dashboard.bodies import NewRun
from fipa_negotiation.web.dashboard.catalogue import stage_for
from fipa_negotiation.web.dashboard.desk import ReviewDesk
from fipa_negotiation.web.dashboard.events import Events, event
from fipa_negotiation.web.dashboard.inbox import Inbox
from fipa_negotiation.web.dashboard.library import Library, id_of
from fipa_negotiation.web.dashboard.plays import Play, Player
from fipa_negotiation.web.dashboard.seating import Seating

_TO_OPEN, _TO_BE_CALLED = 90.0, 3.0


@dataclass(frozen=True)
class Showing:
    command: Literal["serve", "run", "agent"]
    sources: Sequence[Path]
    access: Access
    runs: Path | None = None
    """One of the sources, where runs that a page starts are kept. Without it, a page can start none."""
    principal_keys: Sequence[PrivateKey] = ()


class Board:
    """Make it on the server's loop, and leave it before the server stops, which would wait for its streams."""

    def __init__(self, showing: Showing) -> None:
        self.showing, self.library = showing, Library(showing.sources)
        self.events = Events(partial(self.library.off_loop, self.library.news))
        self.seating = Seating(self._tell_of_seat)
        self.player = Player(self._tell_of_run, self.seating)
        self.inbox, self.desk = Inbox(self.library), ReviewDesk(self.library, self.player, showing.principal_keys)
        self.visited = asyncio.Event()
        """Somebody has come with the token."""
        self.featured: Play | None = None

    async def __aenter__(self) -> Self:
        self._opening = asyncio.create_task(self.library.off_loop(lambda: self.library.records))
        return self

    async def __aexit__(self, *_: object) -> None:
        self._opening.cancel()
        self.events.close()
        await self.player.close()
        self.library.close()

    async def start(self, wanted: NewRun) -> Play:
        """It answers once there is a negotiation to look at."""
        if self.showing.runs is None:
            raise InputError("cannot-start", "an agent's dashboard starts no scenarios", "Use `serve`.")
        self.player.check_room()
        stage = await self.library.off_loop(stage_for, wanted, self.showing.runs)
        self.player.begin(play := Play(stage), partial(play_stage, stage))
        await play.until(lambda: play.negotiation, _TO_OPEN)
        await play.until(
            lambda: all((name, "opened") in play.seen for name in billing_of(stage).human[:1]), _TO_BE_CALLED
        )
        if play.error and play.negotiation is None:
            raise play.error
        return play

    def _tell_of_run(self, play: Play) -> None:
        self.events.publish(event("run", run=play.id, source=play.source, negotiation=play.negotiation))

    def _tell_of_seat(self, source: Path, question: SeatQuestion) -> None:
        self.events.publish(event("seat", seat=question.id, source=id_of(source), negotiation=question.negotiation))


def check_sources(sources: Sequence[Path]) -> None:
    """Or a misspelt one would only look empty."""
    for source in sources:
        if not source.exists():
            fix = "Name a run's folder, a folder of runs, or an agent's configuration."
            raise InputError("no-file", "there is nothing here", fix, file=str(source))
        if not source.is_dir():
            AgentFile.read(source)


def read_principal_keys(files: Sequence[Path], sources: Sequence[Path]) -> list[PrivateKey]:
    agents = [AgentFile.read(source) for source in sources if files and not source.is_dir()]
    principals = [agent.mandate().chain.principal_key for agent in agents]
    keys = [read_key(file) for file in files]
    for file, key in zip(files, keys, strict=True):
        if key.public not in principals:
            cause = "this is not the principal's key of any agent that is shown"
            fix = f"Use the key {principals[0].fingerprint}." if principals else "Name the agent's configuration too."
            raise InputError("wrong-key", cause, fix, file=str(file))
    return keys
