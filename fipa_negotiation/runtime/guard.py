"""Calls a plug-in so that whatever it does, raise, exit or hang, comes back as one exception in bounded time."""

import asyncio
import inspect
import threading
import time
import traceback
import types
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

_LIBRARY = str(Path(__file__).parent.parent)


class PluginError(Exception):
    pass


async def guarded(function: Callable[..., Any], *arguments: object, timeout: float) -> Any:
    task = asyncio.ensure_future(_call(function, arguments, timeout))
    try:
        # Not wait_for(), which would wait for a plug-in that swallows its cancellation.
        await asyncio.wait([task], timeout=timeout)
    finally:
        task.cancel()
    if not task.done():
        raise PluginError(f"gave no answer within {timeout:g} s")
    value, error = (None, asyncio.CancelledError()) if task.cancelled() else task.result()
    if isinstance(error, PluginError):
        raise error
    if error is not None:
        raise PluginError(describe(error)) from error
    return value


def describe(error: BaseException) -> str:
    """What was raised, and the last line outside this library that it passed."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_LIBRARY)]
    where = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
    return f"raised {type(error).__name__}: {error}{where}"


async def _call(
    function: Callable[..., Any], arguments: tuple[object, ...], timeout: float
) -> tuple[Any, BaseException | None]:
    try:
        if inspect.iscoroutinefunction(function):
            return await _watched(function(*arguments), timeout), None
        value, error = await asyncio.wrap_future(in_thread(function, arguments))
        return (await value if inspect.isawaitable(value) else value), error
    except (Exception, SystemExit) as error:
        return None, error


@types.coroutine
def _watched(work: Coroutine[Any, Any, Any], timeout: float) -> Generator[Any, Any, Any]:
    """Await it, timing its own steps: while one plug-in blocks the loop, every other looks slow too."""
    resume, running = partial(work.send, None), 0.0
    while True:
        began = time.monotonic()
        try:
            waiting = resume()
        except StopIteration as stop:
            if (running := running + time.monotonic() - began) > timeout:
                raise PluginError(f"blocked the event loop for {running:.1f} s") from None
            return stop.value
        running += time.monotonic() - began
        try:
            resume = partial(work.send, (yield waiting))
        except BaseException as error:
            resume = partial(work.throw, error)


def in_thread(function: Callable[..., Any], arguments: tuple[object, ...]) -> Future[tuple[Any, BaseException | None]]:
    """A daemon thread for each call: one that hangs must not starve a pool, or keep the process from ending."""
    future: Future[tuple[Any, BaseException | None]] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result((function(*arguments), None))
        except BaseException as error:
            future.set_result((None, error))

    threading.Thread(target=run, name="fipa-negotiation plug-in", daemon=True).start()
    return future
