"""Plays matches in child processes, so that no strategy can end or stall the process that keeps the results.

The children are forked. They therefore know every class that the caller does, and never run its script again.
Every match is reported exactly once, whichever children die.
"""

import os
import random
import signal
import sys
import threading
import time
import traceback
import warnings
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import NoReturn

import numpy as np

from fipa_negotiation.errors import NegotiationError, UnavailableError
from fipa_negotiation.lab.match import NOBODY, Match, Programme, Record, Referee, Trace

Batches = Generator[list[Record], None, None]
"""Records as they come, in any order. A batch may be empty, so that the caller gets a turn while play is slow."""

_TICK = 0.1
_GRACE = 1.5  # The loop interrupts a slow strategy itself, unless that blocks signals or ignores them.
_MOST_IN_A_BATCH = 64


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def play_here(programme: Programme, matches: Sequence[Match]) -> Batches:
    """With no protection, for a debugger or a profiler."""
    referee = Referee(programme, Trace())
    states = random.getstate(), np.random.get_state()
    try:
        for match in matches:
            yield [referee.play(match)]
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def play_forked(programme: Programme, matches: Sequence[Match], count: int) -> Batches:
    waiting, fatal = deque(range(len(matches))), set[int]()
    workers: list[_Worker] = []
    try:
        while waiting or any(worker.owed for worker in workers):
            while len(workers) < count and len(waiting) > sum(not worker.owed for worker in workers):
                workers.append(_Worker(programme, matches))
            for worker in workers:
                if waiting and not worker.owed:
                    size = min(len(waiting) // (4 * count) + 1, _MOST_IN_A_BATCH)
                    worker.assign([waiting.popleft() for _ in range(size)])
            wait([worker.pipe for worker in workers], _TICK)
            records = []
            for worker in list(workers):
                records += worker.collect()
                if worker.gone or worker.overdue():
                    workers.remove(worker)
                    records += worker.bury(fatal)
                    waiting.extendleft(reversed(worker.owed))
            yield records
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    def __init__(self, programme: Programme, matches: Sequence[Match]) -> None:
        self._programme, self._matches, self._trace = programme, matches, Trace()
        self.owed: deque[int] = deque()
        self.gone = False
        self._status: int | None = None
        self._seen, self._looked, self._silence = self._trace.cells.tolist(), time.monotonic(), 0.0
        self.pipe, theirs = Pipe()
        _flush()
        parent, mask = os.getpid(), signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:  # A Ctrl-C that reached the child now would send it back up through its parent's code.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # About threads, which every notebook has.
                self._pid = os.fork()
            if self._pid == 0:
                self.pipe.close()
                _serve(Referee(programme, self._trace), matches, self._trace, theirs, parent)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()

    def assign(self, indices: list[int]) -> None:
        self.owed.extend(indices)
        with suppress(OSError):  # `collect` finds that it has died.
            self.pipe.send(indices)

    def collect(self) -> list[Record]:
        records: list[Record] = []
        self._reap(os.WNOHANG)  # The pipe alone would not tell, if a process that the strategy started holds it open.
        self.gone = self._status is not None
        while self.pipe.poll():
            try:
                report = self.pipe.recv()
            except (EOFError, OSError):
                self.gone = True
                break
            if isinstance(report, str):
                raise NegotiationError("play-failed", f"a negotiation could not be played:\n{report}", "Report this.")
            records += report
        for _ in records:
            self.owed.popleft()
        return records

    def overdue(self) -> bool:
        now, seen = time.monotonic(), self._trace.cells.tolist()
        # Time in which this process did not run either, as after Ctrl-Z, is not held against a strategy.
        self._silence = self._silence + min(now - self._looked, 10 * _TICK) if seen == self._seen else 0.0
        self._seen, self._looked = seen, now
        index, agent, _ = seen
        if agent == NOBODY or index not in self.owed:
            return False
        return self._silence > self._programme.patience(self._matches[index], agent) + _GRACE

    def bury(self, fatal: set[int]) -> list[Record]:
        """Settle the match that it was playing. `fatal` holds those in which a worker has died before."""
        ending = self.stop()
        index, agent, _ = self._trace.cells.tolist() if self.gone else self._seen
        if not self.owed:
            return []
        if index not in self.owed:
            index, agent = self.owed[0], NOBODY
        if self.gone and index not in fatal:  # It may have been killed from outside.
            fatal.add(index)
            return []
        if agent == NOBODY:
            cause = f"a worker process died twice in one negotiation ({ending}), and no strategy was at work"
            raise UnavailableError("worker-died", cause, "Check the machine's memory, or use fewer workers.")
        self.owed.remove(index)
        match = self._matches[index]
        late = f"gave no answer within {self._programme.patience(match, agent):g} s"
        return [self._programme.forfeit(match, agent, f"ended its process ({ending})" if self.gone else late)]

    def stop(self) -> str:
        if self._status is None:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
            self._reap(0)
        self.pipe.close()
        code = os.waitstatus_to_exitcode(self._status or 0)
        return f"signal {-code}" if code < 0 else f"exit code {code}"

    def _reap(self, options: int) -> None:
        if self._status is None:
            try:
                pid, status = os.waitpid(self._pid, options)
            except ChildProcessError:  # The caller's program reaps children itself.
                pid, status = self._pid, 0
            self._status = status if pid else None


def _serve(referee: Referee, matches: Sequence[Match], trace: Trace, pipe: Connection, parent: int) -> NoReturn:
    try:
        signal.set_wakeup_fd(-1)  # It belongs to the parent's event loop.
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        os.dup2(2, 1)  # Standard output is for results.
        threading.Thread(target=_follow, args=(parent,), daemon=True).start()
        while True:
            records, indices, sent = [], pipe.recv(), time.monotonic()
            for index in indices:
                trace.cells[Trace.AGENT], trace.cells[Trace.MATCH] = NOBODY, index
                records.append(referee.play(matches[index]))
                if index == indices[-1] or time.monotonic() - sent > _TICK:
                    _flush()
                    pipe.send(records)
                    records, sent = [], time.monotonic()
    except Exception:
        pipe.send(traceback.format_exc())
    finally:
        os._exit(1)


def _follow(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(5 * _TICK)
    os._exit(1)


def _flush() -> None:
    for stream in sys.stdout, sys.stderr:
        with suppress(AttributeError, OSError, ValueError):
            stream.flush()
