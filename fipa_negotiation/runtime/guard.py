"""Calls a plug-in so that whatever it does, raise, exit or hang, comes back as one exception in bounded time."""

import asyncio
import inspect
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

_SLACK = 0.1
_LIBRARY = str(Path(__file__).parent.parent)


class PluginError(Exception):
    pass


async def guarded(function: Callable[..., Any], *arguments: object, timeout: float) -> Any:
    task, began = asyncio.ensure_future(_call(function, arguments)), time.monotonic()
    try:
        # Not wait_for(), which would wait for a plug-in that swallows its cancellation.
        await asyncio.wait([task], timeout=timeout)
    finally:
        task.cancel()
    if not task.done():
        raise PluginError(f"gave no answer within {timeout:g} s")
    if inspect.iscoroutinefunction(function) and (took := time.monotonic() - began) > timeout + _SLACK:
        raise PluginError(f"blocked the event loop, and answered after {took:.1f} s")
    value, error = (None, asyncio.CancelledError()) if task.cancelled() else task.result()
    if error is not None:
        raise PluginError(describe(error)) from error
    return value


def describe(error: BaseException) -> str:
    """What was raised, and the last line outside this library that it passed."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith(_LIBRARY)]
    where = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
    return f"raised {type(error).__name__}: {error}{where}"


async def _call(function: Callable[..., Any], arguments: tuple[object, ...]) -> tuple[Any, BaseException | None]:
    try:
        if inspect.iscoroutinefunction(function):
            return await function(*arguments), None
        value, error = await asyncio.wrap_future(_in_thread(function, arguments))
        return (await value if inspect.isawaitable(value) else value), error
    except (Exception, SystemExit) as error:
        return None, error


def _in_thread(function: Callable[..., Any], arguments: tuple[object, ...]) -> Future[tuple[Any, BaseException | None]]:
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
