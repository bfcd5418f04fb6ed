"""`POST /referee` on a real `serve` process, over loopback, with its signature. It prints one JSON document.

Each grid is asked about with all nine pairs of what the two sides care about, and with new proposals and reservation
values each time. The figure is the median of the slowest pair. `GET /` is timed beside it, as the cost of HTTP alone.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from itertools import product
from random import Random
from typing import Any, NamedTuple

from measuring import COMMAND

from fipa_negotiation.runtime.servers.launch import free_port

CARES = list(product(("price", "speed", "both"), ("price", "deadline", "both")))


class Grid(NamedTuple):
    prices: int
    days: int
    target_ms: float


GRIDS = {
    "200,000 cells": Grid(2000, 100, 10),
    "200,000 cells, a year of days": Grid(548, 365, 10),
    "5,000,000 over a year": Grid(5_000_000, 365, 100),
}


def ask(http: HTTPConnection, path: str, body: object = None) -> float:
    """The milliseconds until the answer is read."""
    text, began = json.dumps(body).encode() if body else None, time.perf_counter()
    http.request("POST" if body else "GET", path, text)
    answer = http.getresponse()
    said, elapsed = answer.read(), time.perf_counter() - began
    if answer.status != 200:
        sys.exit(f"{path} answered {answer.status}: {said!r}")
    return 1000 * elapsed


def question(rng: Random, grid: Grid, buyer: str, seller: str) -> object:
    return {
        "buyer": {"budget": grid.prices, "needed_by_days": 1, "cares_most_about": buyer},
        "seller": {"min_price": 1, "preferred_deadline_days": grid.days, "cares_most_about": seller},
        "proposed": {"price": rng.randint(1, grid.prices), "deadline_days": rng.randint(1, grid.days)},
        "buyer_reservation": rng.randint(0, 45) / 100,
        "seller_reservation": rng.randint(0, 45) / 100,
    }


def measure(http: HTTPConnection, grid: Grid, trials: int) -> dict[str, Any]:
    rng, times, bare = Random(0), dict[tuple[str, str], list[float]](), []
    for _, cares in product(range(trials), CARES):
        times.setdefault(cares, []).append(ask(http, "/referee", question(rng, grid, *cares)))
        bare.append(ask(http, "/"))
    every = [one for some in times.values() for one in some]
    slowest = max(map(statistics.median, times.values()))
    return {
        "cells": grid.prices * grid.days,
        "ms": round(slowest, 2),
        "median_ms": round(statistics.median(every), 2),
        "p99_ms": round(statistics.quantiles(every, n=100)[-1], 2),
        "http_alone_ms": round(statistics.median(bare), 2),
        "target_ms": grid.target_ms,
        "target_met": slowest < grid.target_ms,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=40, help="how often each pair is asked about")
    trials = parser.parse_args().trials
    with tempfile.TemporaryDirectory() as folder:
        command = [*COMMAND, "serve", "--port", str(port := free_port()), "--key", f"{folder}/key"]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
            try:
                if "ready" not in (said := server.stderr.readline() if server.stderr else ""):
                    sys.exit(said)
                http = HTTPConnection("127.0.0.1", port)
                print(json.dumps({name: measure(http, grid, trials) for name, grid in GRIDS.items()}, indent=2))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
