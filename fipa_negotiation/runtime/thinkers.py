"""Puts an actor's questions to the strategy, the model or the person of each conversation.

A built-in strategy answers at once. Any other answers in a task, which ends when its conversation does.
"""

import asyncio
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any

from fipa_negotiation.protocols.questions import Chosen, ForStrategy
from fipa_negotiation.runtime.case import Case
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.strategist import Strategist

if TYPE_CHECKING:
    from fipa_negotiation.runtime.human.usher import Usher
    from fipa_negotiation.runtime.seats import Seats

_SLOW = 1.0


class Thinkers:
    def __init__(
        self,
        node: Node,
        seats: "Seats | None",
        step: Callable[..., object],
        spawn: Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]],
        idle: asyncio.Event,
    ) -> None:
        """`step` and `spawn` are the actor's, and `idle` is set while all that it has done is on record."""
        self._node, self._seats, self._step, self._spawn, self._idle = node, seats, step, spawn, idle
        self._clock, self._pace = node.config.world.clock, node.config.pace
        self._strategists: dict[str, Strategist] = {}
        self._ushers: dict[str, Usher] = {}
        self._thinking: dict[str, tuple[asyncio.Task[None], float]] = {}

    def ask(self, case: Case, number: int, question: ForStrategy) -> Chosen | None:
        """`None` if the node will be given the answer later."""
        name = case.id
        if (strategist := self._strategists.get(name)) is None:
            strategist = self._strategists[name] = Strategist.of(case)
        if strategist.plugin.built_in and not self._pace:
            return strategist.choose_now(question)
        if strategist.plugin.person:
            work, since = self._ask_person(strategist, case, number, question), self._clock()
        elif strategist.plugin.model:
            work, since = self._ask_model(strategist, case, number, question), self._clock() + self._pace
        else:
            work, since = self._think(strategist, name, number, question), self._clock() + self._pace
        self._thinking[name] = self._spawn(work), since
        return None

    def follow(self, name: str, now: float) -> None:
        """The conversation has changed, perhaps so that no answer is wanted any more."""
        if name in self._thinking:
            clerk = self._node.clerks.get(name)
            if clerk is None or clerk.conversation.party.leaving:
                self._stop(name, now)
            elif name in self._ushers:
                self._ushers[name].look_again()

    def forget(self, name: str) -> None:
        self._strategists.pop(name, None)
        self._ushers.pop(name, None)

    async def _think(self, strategist: Strategist, name: str, number: int, question: ForStrategy) -> None:
        if self._pace:
            await asyncio.sleep(self._pace)
        chosen = strategist.choose_now(question) if strategist.plugin.built_in else await strategist.choose(question)
        self._thinking.pop(name, None)
        self._step(self._node.answer, name, number, chosen)

    async def _ask_model(self, strategist: Strategist, case: Case, number: int, question: ForStrategy) -> None:
        from fipa_negotiation.runtime.thinking import seconds_left

        since = self._clock()
        await asyncio.sleep(self._pace)
        seconds = seconds_left(case, question, self._node.config.fellows, since, self._clock())
        chosen = await strategist.choose(question, seconds)
        self._thinking.pop(case.id, None)
        self._step(self._node.answer, case.id, number, chosen)

    async def _ask_person(self, strategist: Strategist, case: Case, number: int, question: ForStrategy) -> None:
        from fipa_negotiation.runtime.human.usher import Usher  # Most agents never need it, and it takes time.

        name = case.id
        await self._idle.wait()  # A person is shown only what is on record.
        try:
            if name not in self._ushers:
                self._ushers[name] = Usher(case, strategist, self._node.config, self._seats)
            outcome = await self._ushers[name].ask(question)
        except Exception as error:
            self._thinking.pop(name, None)
            self._step(self._node.fail, name, error)
            return
        self._thinking.pop(name, None)
        if isinstance(outcome, Chosen):
            self._step(self._node.answer, name, number, outcome)
        else:
            self._step(outcome.record, self._node, name)

    def _stop(self, name: str, now: float) -> None:
        task, since = self._thinking.pop(name)
        task.cancel()
        if (plugin := self._strategists[name].plugin).person:
            cause = f"it ended while a person was being asked, after {now - since:.1f} s"
            self._node.note_exception(name, "unanswered", cause, "", now)
        elif now - since >= _SLOW:
            cause = f"strategy {plugin.name} had not answered after {now - since:.1f} s"
            self._node.note_exception(name, "strategy-failed", cause, "", now)
