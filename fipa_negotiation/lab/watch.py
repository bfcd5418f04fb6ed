"""Calls one party's plug-ins from code that is not async, each within `plugin_timeout`.

On the main thread a sync plug-in is called directly, and a timer signal interrupts it. Any other
call goes through the runtime's guard, on an event loop that this party has to itself.
"""

import asyncio
import inspect
import signal
import threading
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from fipa_negotiation.preferences.strategy import Choice
from fipa_negotiation.runtime.guard import PluginError, describe, guarded

T = TypeVar("T")

_AGAIN = 0.05  # How soon a plug-in that has swallowed the interruption gets another.
_GRACE = 1.0  # The guard's own timeout comes first, unless the plug-in blocks the event loop.
_LONGEST = 1e6  # Well within what every platform's timers take.


class _Overdue(BaseException):
    """Not an `Exception`, which a plug-in might well catch."""


class Alarm:
    def __init__(self) -> None:
        self.armed = self.rang = False

    def ring(self, *_: object) -> None:
        if self.armed:
            self.rang = True
            raise _Overdue

    def call(self, function: Callable[..., Any], arguments: tuple[object, ...], timeout: float) -> Any:
        self.armed, self.rang = True, False
        try:
            try:
                signal.setitimer(signal.ITIMER_REAL, timeout, _AGAIN)
                value = function(*arguments)
            finally:
                self.armed = False
                signal.setitimer(signal.ITIMER_REAL, 0)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            if not self.rang:
                raise PluginError(str(error) if isinstance(error, PluginError) else describe(error)) from error
        if self.rang:
            raise _no_answer(timeout)
        return value


@contextmanager
def borrowed_alarm() -> Iterator[Alarm | None]:
    """The process's timer, where this thread can have it. Whatever it was set for waits meanwhile."""
    usable = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if not usable or signal.getsignal(signal.SIGALRM) is None:
        yield None
        return
    alarm, began = Alarm(), time.monotonic()
    left, interval = signal.setitimer(signal.ITIMER_REAL, 0)
    handler = signal.signal(signal.SIGALRM, alarm.ring)
    try:
        yield alarm
    finally:
        signal.signal(signal.SIGALRM, handler)
        if left:
            signal.setitimer(signal.ITIMER_REAL, max(left - (time.monotonic() - began), 1e-6), interval)


class Watch:
    def __init__(self, timeout: float, alarm: Alarm | None) -> None:
        self._timeout, self._alarm = min(timeout, _LONGEST), alarm
        self._loop: asyncio.AbstractEventLoop | None = None

    def call(self, function: Callable[..., Any], *arguments: object) -> Any:
        """Raises `PluginError` for whatever goes wrong."""
        if self._alarm is None:
            return self.wait(guarded(function, *arguments, timeout=self._timeout))
        value = self._alarm.call(function, arguments, self._timeout)
        if isinstance(value, Choice) or not inspect.isawaitable(value):
            return value
        return self.wait(guarded(_awaited, value, timeout=self._timeout))

    def wait(self, work: Coroutine[Any, Any, T], calls: int = 1) -> T:
        """Run a coroutine that makes so many guarded calls."""
        if self._loop is None:
            self._loop = asyncio.new_event_loop()
            threading.Thread(target=_serve, args=[self._loop], name="fipa-negotiation lab", daemon=True).start()
        try:
            return asyncio.run_coroutine_threadsafe(work, self._loop).result(calls * self._timeout + _GRACE)
        except TimeoutError:
            self.close()
            raise _no_answer(self._timeout) from None

    def close(self) -> None:
        if self._loop is not None:
            with suppress(RuntimeError):  # A plug-in has stopped it.
                self._loop.call_soon_threadsafe(self._loop.stop)
            self._loop = None


def _no_answer(timeout: float) -> PluginError:
    return PluginError(f"gave no answer within {timeout:g} s")


async def _awaited(value: Awaitable[T]) -> T:
    return await value


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    loop.run_forever()
    for task in (tasks := asyncio.all_tasks(loop)):
        task.cancel()
    if tasks:
        loop.run_until_complete(asyncio.wait(tasks, timeout=_GRACE))
    loop.close()
