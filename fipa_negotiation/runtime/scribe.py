"""Writes journals off the event loop.

One thread serves every agent on a loop, and takes all waiting batches as one job. A thread for
each write would cost more in hand-overs than the writes themselves.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from weakref import WeakKeyDictionary

Write = Callable[[], None]
Then = Callable[[Exception | None], None]


class Scribe:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "fipa-negotiation journal")
        self._waiting: list[tuple[Callable[[], Write], Then]] = []
        self._busy = False

    def submit(self, collect: Callable[[], Write], then: Then) -> None:
        """`collect` runs on the loop at the last moment, and returns the write. `then` runs on the loop after it."""
        self._waiting.append((collect, then))
        if not self._busy:
            self._busy = True
            asyncio.get_running_loop().call_soon(self._start)

    def _start(self) -> None:
        jobs, self._waiting, loop = self._waiting, [], asyncio.get_running_loop()
        writes = [(collect(), then) for collect, then in jobs]
        self._thread.submit(self._write, writes, loop)

    def _write(self, writes: list[tuple[Write, Then]], loop: asyncio.AbstractEventLoop) -> None:
        outcomes: list[tuple[Then, Exception | None]] = []
        for write, then in writes:
            try:
                write()
                outcomes.append((then, None))
            except Exception as error:
                outcomes.append((then, error))
        loop.call_soon_threadsafe(self._finish, outcomes)

    def _finish(self, outcomes: list[tuple[Then, Exception | None]]) -> None:
        try:
            for then, error in outcomes:
                then(error)
        finally:
            self._busy = bool(self._waiting)
            if self._busy:
                self._start()


_SCRIBES: WeakKeyDictionary[asyncio.AbstractEventLoop, Scribe] = WeakKeyDictionary()


def scribe() -> Scribe:
    loop = asyncio.get_running_loop()
    if loop not in _SCRIBES:
        _SCRIBES[loop] = Scribe()
    return _SCRIBES[loop]
