"""Virtual time for real agents on a real event loop, so that a test neither waits nor depends on the machine's load.

The clock ticks once for each round of the loop. When nothing is left to do, it jumps to the next timer.
"""

import asyncio
import selectors
import threading
import time
from contextlib import contextmanager
from unittest.mock import patch

_TICK, _THREADS_PAUSE = 0.0002, 0.005


class Selector(selectors.DefaultSelector):
    def __init__(self, advance):
        super().__init__()
        self._advance, self._old_threads = advance, set(threading.enumerate())

    def select(self, timeout=None):
        if timeout is None:
            return super().select()
        if timeout and not self._old_threads.issuperset(threading.enumerate()):  # A plug-in or the solver is at work.
            events, timeout = super().select(_THREADS_PAUSE), 0
        else:
            events = super().select(0)
        self._advance(_TICK + (0 if events else timeout))
        return events


class Loop(asyncio.SelectorEventLoop):
    def run_in_executor(self, executor, function, *arguments):
        """In a later round of the loop itself."""

        def run():
            try:
                tell, outcome = future.set_result, function(*arguments)
            except Exception as error:
                tell, outcome = future.set_exception, error
            if not future.done():
                tell(outcome)

        future = self.create_future()
        self.call_soon(run)
        return future


@contextmanager
def virtual_time():
    """It holds for the `time` module, and for each event loop that is made meanwhile."""
    wall, monotonic, passed = time.time(), time.monotonic(), 0.0

    def advance(seconds):
        nonlocal passed
        passed += seconds

    clocks = {
        "time": lambda: wall + passed,
        "time_ns": lambda: int((wall + passed) * 1e9),
        "monotonic": lambda: monotonic + passed,
    }
    with patch.multiple(time, **clocks), patch("asyncio.events.new_event_loop", lambda: Loop(Selector(advance))):
        yield
