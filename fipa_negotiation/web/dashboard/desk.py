"""Takes a reviewer's ruling to an agent, or plays a run on with it.

Rulings on one source are taken one at a time, so of two on one item the second finds it closed.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from fipa_negotiation.errors import InputError
from fipa_negotiation.runtime import post
from fipa_negotiation.runtime.rulings import Ruling
from fipa_negotiation.scenario.backstage import billing_of
from fipa_negotiation.scenario.pacing import reopen_to_watch
from fipa_negotiation.scenario.reviewing import PATIENCE, Prepared, Queues, being_played, sole_reviewer
from fipa_negotiation.scenario.run import play_on
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.web.dashboard.bodies import NewRuling
from fipa_negotiation.web.dashboard.cases import NO_KEY, command_for
from fipa_negotiation.web.dashboard.library import Library, id_of
from fipa_negotiation.web.dashboard.plays import Play, Player
from fipa_negotiation.web.dashboard.shapes import Ruled
from fipa_negotiation.web.dashboard.sides import people_at_play
from fipa_negotiation.wire import printable

_AGAIN = 0.05


class ReviewDesk:
    def __init__(self, library: Library, player: Player, keys: Sequence[PrivateKey]) -> None:
        self._library, self._player, self._keys = library, player, keys
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def rule(self, source: str, name: str, asked: NewRuling) -> Ruled:
        if (asked.verdict == "amend") != bool(asked.terms):
            fix = "Give `terms` with `amend`, and with no other verdict."
            raise InputError("bad-value", "only `amend` changes terms, and it needs some", fix, field="terms")
        found = await self._library.off_loop(lambda: self._library.records.one(source))
        async with self._turns[source]:
            prepare = partial(self._prepare, found.path, name, asked)
            if found.kind == "agent":
                prepared, taken = await self._tell_agent(found.path, prepare, asked.replace)
                play = None
            else:
                prepared, play = await self._play_on(found.path, prepare)
                taken = (prepared.queue.name, "ruling") in play.seen
        unseen = play and (people := billing_of(play.stage).human) and prepared.queue.name not in people
        about = {"item": name, "source": source, "negotiation": prepared.item["negotiation"]}
        return Ruled(**about, taken=taken, run=play.id if play else None, signed=[] if unseen else prepared.signed)

    def _prepare(self, path: Path, name: str, asked: NewRuling) -> Prepared:
        """Its errors are those of the command, in the words of the API."""
        note = printable(asked.note)
        wished = Ruling(item=name, verdict=asked.verdict, reviewer=asked.reviewer, note=note, amended=dict(asked.terms))
        with Queues(path) as queues:
            queue, _ = queues.find(name)
            hidden = (people := people_at_play(path)) and queue.name not in people
            if hidden and asked.terms:
                raise InputError("hidden-side", "a person plays against this side", "Approve or reject it.")
            try:
                return queues.prepare(wished, queues.principal(queue, self._keys))
            except InputError as error:
                cause = error.cause
                if error.code == "needs-principal":
                    cause = f"it takes the key of {queue.name}'s principal" if hidden else cause  # It names the excess.
                    fix = f"{NO_KEY} Run: {command_for(asked.verdict, path, name)}"
                else:
                    fix = "Look at the item again." if error.code == "not-pending" else error.fix
                field = error.field and error.field.replace("--set", "terms", 1)
                raise InputError(error.code, cause, fix, field=field) from None

    async def _tell_agent(self, path: Path, prepare: Callable[[], Prepared], replace: bool) -> tuple[Prepared, bool]:
        def leave() -> tuple[Prepared, str]:
            prepared = prepare()
            if (queued := prepared.item["queued"]) and not replace:
                cause = f"a ruling by {queued['reviewer']} to {queued['verdict']} waits for the agent"
                raise InputError("already-ruled", cause, "Send `replace: true` to take that back.")
            with Queues(path) as queues:
                queues.recall(prepared)
                return prepared, queues.leave(prepared)

        def taken() -> bool | None:
            """`None` while a running agent has yet to see it."""
            with Queues(path) as queues:
                running = queues.running()
                return True if post.answer(queues.store, prepared.queue.jid, order) else None if running else False

        prepared, order = await self._library.off_loop(leave)
        deadline = time.monotonic() + PATIENCE
        while (found := await self._library.off_loop(taken)) is None and self._may_wait(deadline):
            await asyncio.sleep(2 * _AGAIN)
        return prepared, bool(found)

    async def _play_on(self, folder: Path, prepare: Callable[[], Prepared]) -> tuple[Prepared, Play]:
        with ExitStack() as held:
            await self._take(folder, prepare, held)
            prepared = await self._library.off_loop(prepare)
            stage = await self._library.off_loop(reopen_to_watch, folder)
            self._player.check_room()
            await self._library.off_loop(_recall, folder, prepared)
            play = Play(stage, id_of(folder), prepared.item["negotiation"])
            self._player.begin(play, partial(play_on, stage, prepared.queue.name, prepared.ruling), held)
        await play.until(lambda: (prepared.queue.name, "ruling") in play.seen, 3 * PATIENCE)
        if play.error:
            raise play.error
        return prepared, play

    async def _take(self, folder: Path, check: Callable[[], object], held: ExitStack) -> None:
        """An item shows before its run's parties have stopped, so wait a little for that."""
        deadline = time.monotonic() + PATIENCE
        while True:
            await self._library.off_loop(check)
            try:
                if any(play.source == id_of(folder) for play in self._player.active()):
                    raise being_played(folder)
                await self._library.off_loop(held.enter_context, sole_reviewer(folder))
            except InputError as error:
                if error.code != "in-use" or not self._may_wait(deadline):
                    raise
                await asyncio.sleep(_AGAIN)
            else:
                return

    def _may_wait(self, deadline: float) -> bool:
        return time.monotonic() < deadline and not self._player.closed


def _recall(folder: Path, prepared: Prepared) -> None:
    with Queues(folder) as queues:
        queues.recall(prepared)
