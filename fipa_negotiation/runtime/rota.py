"""Gives the actors of one event loop their turns, and writes their journals off that loop.

A turn is a generator that pauses between its stages. Each stage runs for a whole group of actors
before the next begins, which keeps its code hot in the processor's caches. One thread takes all the
batches that wait as one job, and those for one store as one commit. So a slower disk gets larger commits.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from weakref import WeakKeyDictionary

from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.store import journal

Turn = Generator[None, None, journal.Batch]
Then = Callable[[Exception | None], None]

GROUP = 16  # Small enough that the disk and the server work on one group while we work on the next.
_OF_LATE = 2.0


class Rota:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "fipa-negotiation journal")
        self._due: deque[tuple[Turn, Then]] = deque()
        self._crowded_until = 0.0
        self._waiting: list[tuple[journal.Batch, Then]] = []
        self._writing = False

    @property
    def crowded(self) -> bool:
        """Of late, more actors have waited for a turn than a group has room for."""
        return asyncio.get_running_loop().time() < self._crowded_until

    def submit(self, turn: Turn, then: Then) -> None:
        """The turn returns what must be written. `then` runs on the loop after that, with any error."""
        if not self._due:
            asyncio.get_running_loop().call_soon(self._run_group)
        self._due.append((turn, then))

    def _run_group(self) -> None:
        loop = asyncio.get_running_loop()
        group = [self._due.popleft() for _ in range(min(GROUP, len(self._due)))]
        if self._due:
            loop.call_soon(self._run_group)
            self._crowded_until = loop.time() + _OF_LATE
        while group:
            staying = []
            for turn, then in group:
                try:
                    next(turn)
                    staying.append((turn, then))
                except StopIteration as stop:
                    if not stop.value.empty:
                        self._waiting.append((stop.value, then))
                    else:
                        loop.call_soon(then, None)
                except Exception as error:
                    loop.call_soon(then, error)
            group = staying
        self._write(loop)

    def _write(self, loop: asyncio.AbstractEventLoop) -> None:
        if self._waiting and not self._writing:
            batches, thens = zip(*self._waiting, strict=True)
            self._waiting, self._writing = [], True
            loop.run_in_executor(self._thread, journal.write, batches).add_done_callback(partial(self._tell, thens))

    def _tell(self, thens: Sequence[Then], written: "asyncio.Future[list[NegotiationError | None]]") -> None:
        self._writing = False
        self._write(loop := written.get_loop())
        errors: Sequence[Exception | None]
        try:
            errors = written.result()
        except Exception as error:
            errors = [error] * len(thens)
        for then, failure in zip(thens, errors, strict=True):
            loop.call_soon(then, failure)


_ROTAS: WeakKeyDictionary[asyncio.AbstractEventLoop, Rota] = WeakKeyDictionary()


def rota() -> Rota:
    loop = asyncio.get_running_loop()
    if loop not in _ROTAS:
        _ROTAS[loop] = Rota()
    return _ROTAS[loop]
