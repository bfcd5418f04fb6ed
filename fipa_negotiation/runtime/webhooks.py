"""Delivers the queued events to their webhooks: at least once, and in order within a negotiation.

The store is the queue, and an event leaves it only after a 2xx. Memory holds the keys of a window of it.
"""

import asyncio
import logging
import random
from collections import Counter, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TypeVar

from fipa_negotiation.errors import NegotiationError, UnavailableError
from fipa_negotiation.hooks import Caller, Hook
from fipa_negotiation.runtime.cards import Kind
from fipa_negotiation.runtime.host import Host
from fipa_negotiation.runtime.outbox import Output
from fipa_negotiation.store.journal import Card, Journal
from fipa_negotiation.wire import Json

logger = logging.getLogger("fipa_negotiation")

T = TypeVar("T")
WINDOW = 1000
TIMEOUT = 10.0
FIRST_RETRY, LONGEST_RETRY = 1.0, 180.0
_AT_ONCE, _PAGE = 8, 50
_STORE_RETRY = 0.5
_LAST_WORDS = 2.0


class Webhooks:
    def __init__(self, host: Host, hooks: Mapping[str, Hook]) -> None:
        self._host, self._actor = host, host.actor
        self.backlog: Counter[str] = Counter(dict.fromkeys(hooks, 0))
        """The undelivered events of each subscriber, configured or not."""
        self._counted = 0
        self._news, self._fed = asyncio.Event(), False
        self._couriers = [_Courier(host, name, hook, self._delivered) for name, hook in hooks.items()]
        self._feeder = asyncio.create_task(self._feed())

    def released(self, output: Output) -> None:
        # A write that failed may have been stored all the same, so a reopened store is news too.
        if output.events or self._host.actor is not self._actor:
            self._actor = self._host.actor
            self._wake()

    async def close(self) -> None:
        """Give a moment to the events that have not failed yet. The others wait in the store."""
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LAST_WORDS):
                    while self._couriers and not self._host.error and not self._resting():
                        await asyncio.sleep(0.01)
        finally:
            self._feeder.cancel()
            await asyncio.gather(*(courier.close() for courier in self._couriers))

    def _resting(self) -> bool:
        return self._fed and not any(courier.busy for courier in self._couriers)

    def _wake(self) -> None:
        self._fed = False
        self._news.set()

    def _delivered(self, courier: "_Courier") -> None:
        self.backlog[courier.name] -= 1
        if courier.cursor < self._counted:
            self._wake()

    async def _feed(self) -> None:
        await self._count()
        for name in self.backlog.keys() - {courier.name for courier in self._couriers}:
            _warn("webhook-unconfigured", subscriber=name, events=self.backlog[name])
        while True:
            for courier in self._couriers:
                await courier.fill(self._counted)
            self._fed = not self._news.is_set()
            await self._news.wait()
            self._news.clear()
            await self._count()

    async def _count(self) -> None:
        while cards := await _page(self._host, self._counted):
            self.backlog.update(card.body["subscriber"] for card in cards)
            self._counted = cards[-1].serial


class _Courier:
    """One subscriber's deliveries. Each negotiation has a lane, so a refused event holds up only its own."""

    def __init__(self, host: Host, name: str, hook: Hook, delivered: Callable[["_Courier"], None]) -> None:
        self._host, self.name, self._caller, self._delivered = host, name, Caller(hook), delivered
        self.cursor = 0
        """The serial up to which its events have been given lanes."""
        self._lanes: dict[str, tuple[deque[str], asyncio.Task[None]]] = {}
        self._failing: set[str] = set()
        self._held = 0
        self._slots = asyncio.Semaphore(_AT_ONCE)

    @property
    def busy(self) -> bool:
        return len(self._lanes) > len(self._failing)

    async def fill(self, last: int) -> None:
        while self.cursor < last and self._held < WINDOW:
            cards = [card for card in await _page(self._host, self.cursor) if card.serial <= last]
            self.cursor = cards[-1].serial if cards else last
            for card in (card for card in cards if card.body["subscriber"] == self.name):
                if (lane := _negotiation(card.body)) not in self._lanes:
                    self._lanes[lane] = deque(), asyncio.create_task(self._run(lane))
                self._lanes[lane][0].append(card.key)
                self._held += 1

    async def close(self) -> None:
        tasks = [task for _, task in self._lanes.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._caller.close()

    async def _run(self, lane: str) -> None:
        keys = self._lanes[lane][0]
        while keys:
            pause = FIRST_RETRY
            while not await self._attempt(lane, keys[0]):
                self._failing.add(lane)
                await asyncio.sleep(random.uniform(pause / 2, pause))
                pause = min(2 * pause, LONGEST_RETRY)
            self._failing.discard(lane)
            await _drop(self._host, keys.popleft())
            self._held -= 1
            self._delivered(self)
        del self._lanes[lane]

    async def _attempt(self, lane: str, key: str) -> bool:
        async with self._slots:
            if (card := await _read(self._host, lambda journal: journal.get(Kind.EVENT, key))) is None:
                return True
            try:
                reply = await self._caller.post(card.body["id"], card.body["payload"], timeout=TIMEOUT)
                cause = None if reply.ok else f"{self._caller.hook.origin} answered {reply.status}"
            except UnavailableError as error:
                cause = error.cause
        if cause and lane not in self._failing:
            _warn("webhook-failed", subscriber=self.name, id=card.body["id"], negotiation=lane, cause=cause)
        return cause is None


def _negotiation(event: Json) -> str:
    data = event["payload"]["data"]
    return str(data.get("negotiation", data["id"]))


def _warn(event: str, **fields: object) -> None:
    logger.warning("%s %s", event, fields, extra={"event": event, "fields": fields})


async def _page(host: Host, after: int) -> list[Card]:
    await asyncio.sleep(0)  # A long backlog must not keep the loop from the negotiations.
    return await _read(host, lambda journal: journal.cards(Kind.EVENT, pending=True, after=after, limit=_PAGE)) or []


async def _read(host: Host, query: Callable[[Journal], T]) -> T | None:
    """Waits for the store, for as long as that takes."""
    while True:
        if not host.error:
            found = host.actor.read(query, host.actor.node.outbox.journal)
            if not host.error:
                return found
        await asyncio.sleep(_STORE_RETRY)


async def _drop(host: Host, key: str) -> None:
    while True:
        if not host.error:
            host.actor.step(lambda _: host.actor.node.outbox.journal.drop(Kind.EVENT, key))
            with suppress(NegotiationError):
                return await host.durable()
        await asyncio.sleep(_STORE_RETRY)
