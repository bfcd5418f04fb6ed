"""What the benchmarks share: their options, clocks, folders and child processes."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
Figures = dict[str, Any]

COMMAND = [sys.executable, "-m", "fipa_negotiation"]
# A child's peak memory starts at its parent's, so a process that holds next to nothing stands between.
_WATCHER = """
import os, sys, time
began = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - began, used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Seconds(NamedTuple):
    wall: float
    cpu: float


class Finished(NamedTuple):
    seconds: Seconds
    peak_mb: float
    """Resident, of the largest among the process and the children that it waited for."""


def stopwatch() -> Callable[[], Seconds]:
    wall, cpu = time.perf_counter(), time.process_time()
    return lambda: Seconds(time.perf_counter() - wall, time.process_time() - cpu)


def timed(work: Callable[[], T]) -> tuple[T, Seconds]:
    elapsed = stopwatch()
    return work(), elapsed()


def medians(trials: Iterable[Seconds], scale: float = 1, digits: int = 2) -> dict[str, float]:
    clocks = zip(Seconds._fields, zip(*trials, strict=True), strict=True)
    return {clock: round(scale * statistics.median(times), digits) for clock, times in clocks}


def ratios(these: Iterable[Seconds], those: Iterable[Seconds]) -> dict[str, float]:
    """Trial by trial, since a shared machine's speed drifts."""
    return medians(Seconds(a.wall / b.wall, a.cpu / b.cpu) for a, b in zip(these, those, strict=True))


def megabytes(maxrss: float) -> float:
    return round(maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, 1)


def run_command(*arguments: object, output: Path) -> Finished:
    """Run `fipa-negotiation` from its start to its exit, and leave what it printed in a file."""
    command = [*COMMAND, *map(str, arguments)]
    with output.open("wb") as file:
        done = subprocess.run([sys.executable, "-S", "-c", _WATCHER, *command], stdout=file, stderr=subprocess.PIPE)
    if done.returncode:
        sys.exit(
            f"{' '.join(command)} exited with {done.returncode}: {done.stderr.decode()}{output.read_text()[-999:]}"
        )
    wall, cpu, peak = map(float, done.stderr.split()[-3:])
    return Finished(Seconds(wall, cpu), megabytes(peak))


@contextmanager
def folder_on_disk() -> Iterator[Path]:
    """In the working folder, since a temporary one may be in memory, where durability is free."""
    with tempfile.TemporaryDirectory(prefix=".bench-", dir=".") as folder:
        yield Path(folder).absolute()


def parser_for(description: str | None, quick: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    if quick:
        parser.add_argument("--quick", action="store_true", help=quick)
    return parser


def report(figures: Figures, options: argparse.Namespace, show: Callable[[Figures], None]) -> None:
    if options.json:
        print(json.dumps(figures, indent=2))
    else:
        show(figures)
