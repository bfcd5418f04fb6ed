"""Virtual time. Each simulated process has an event loop of its own, and one schedule runs them all.

Steps run in the order of their times, and those of one instant in the order in which they were
added. Nothing of a killed loop runs again.
"""

import asyncio
import heapq
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import count
from typing import Any

Executor = Callable[[Callable[..., Any], tuple[Any, ...], "asyncio.Future[Any]"], None]


class Schedule:
    def __init__(self) -> None:
        self.now = 0.0
        self._steps: list[tuple[float, int, Loop | None, Any]] = []
        self._order = count()

    def after(self, seconds: float, step: Callable[..., object], *arguments: object) -> None:
        """Add a step of the world outside, which no crash stops."""
        heapq.heappush(self._steps, (self.now + seconds, next(self._order), None, partial(step, *arguments)))

    def add(self, when: float, loop: "Loop", handle: asyncio.Handle) -> None:
        heapq.heappush(self._steps, (max(when, self.now), next(self._order), loop, handle))

    def run(self, most_steps: int, most_seconds: float) -> bool:
        """True if it came to rest within these limits."""
        outer, steps = asyncio._get_running_loop(), self._steps
        try:
            while steps and most_steps:
                when, _, loop, step = heapq.heappop(steps)
                if loop and (loop.killed or step.cancelled()):
                    continue
                if when > most_seconds:
                    return False
                self.now, most_steps = when, most_steps - 1
                asyncio._set_running_loop(loop)
                (step._run if loop else step)()
            return not steps
        finally:
            asyncio._set_running_loop(outer)
            steps.clear()


class Loop(asyncio.BaseEventLoop):
    """It has no sockets and no threads. `executor` is given whatever would run in a thread."""

    def __init__(self, schedule: Schedule, executor: Executor, escaped: Callable[[str], None]) -> None:
        super().__init__()
        self._schedule, self._executor, self._escaped = schedule, executor, escaped
        self._tasks: list[asyncio.Task[Any]] = []
        self.killed = False

    def time(self) -> float:
        return self._schedule.now

    def call_soon(self, callback: Any, *args: Any, context: Any = None) -> asyncio.Handle:  # type: ignore[override]
        self._schedule.add(0, self, handle := asyncio.Handle(callback, args, self, context))
        return handle

    def call_at(  # type: ignore[override]
        self, when: float, callback: Any, *args: Any, context: Any = None
    ) -> asyncio.TimerHandle:
        self._schedule.add(when, self, handle := asyncio.TimerHandle(when, callback, args, self, context))
        return handle

    def run_in_executor(self, executor: Any, func: Any, *args: Any) -> "asyncio.Future[Any]":  # type: ignore[override]
        future = self.create_future()
        if not self.killed:
            self._executor(func, args, future)
        return future

    def create_task(self, coro: Any, **options: Any) -> "asyncio.Task[Any]":
        self._tasks.append(task := super().create_task(coro, **options))
        return task

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        if not self.killed:
            self._escaped(repr(context.get("exception") or context["message"]))

    def dispose(self) -> None:
        """Unwind its tasks now. The garbage collector would do so in the middle of another seed."""
        self.killed, outer = True, asyncio._get_running_loop()
        asyncio._set_running_loop(self)
        try:
            for task in self._tasks:
                work: Any = task.get_coro()
                while work and work.cr_frame:
                    with suppress(RuntimeError):  # A `finally` that waits gets no further.
                        work.close()
        finally:
            asyncio._set_running_loop(outer)
        self._tasks.clear()
        self.close()
