"""Markets, in two parts. It prints one JSON document.

`solver` times `solve_auction` on each CATS file, reading and checks included, beside bare highspy. That gets the same
model, ready made, and the same options, and only its `run` is timed. The two take turns. Imports are not timed.

`rfq` times a Vickrey RFQ over one Prosody, from the call to `negotiate` until the deal is committed and every bidder
has its result. All agents share this process, and so one core. Each trial has new agents, so its hellos are timed too.
"""

import argparse
import asyncio
import gc
import json
import os
import statistics
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path
from random import Random

from measuring import Figures, Seconds, folder_on_disk, stopwatch, timed

from fipa_negotiation import Stage, solve_auction
from fipa_negotiation.bundles.auction import read_market
from fipa_negotiation.bundles.highs import load
from fipa_negotiation.bundles.program import model_of
from fipa_negotiation.runtime.servers.launch import Server

# isort: split
import uvloop

CATS = Path(__file__).resolve().parents[2] / "shared" / "data" / "cats"
SLOW, OVERHEAD, CLOSE = 1.0, 0.2, 5.0


def longest_pause(path: Path) -> float:
    """The most that a thread which wakes every millisecond, like an event loop, is kept waiting during a solve."""
    done, pauses = threading.Event(), [0.0]
    with ThreadPoolExecutor(1) as pool:
        pool.submit(solve_auction, path, time_limit=3).add_done_callback(lambda _: done.set())
        while not done.is_set():
            pauses.append(timed(lambda: done.wait(0.001))[1].wall)
    return max(pauses)


def solve_file(path: Path, expected: Decimal, trials: int) -> Figures:
    program = model_of(read_market(path)).program
    bare, ours, right = [], [], True
    for _ in range(trials):
        bare.append(timed(load(program).run)[1])
        result, seconds = timed(lambda: solve_auction(path))
        ours.append(seconds)
        right &= result.optimal and result.welfare == expected
    figures: Figures = {"file": path.name, "welfare": float(result.welfare), "right": right}
    for clock in Seconds._fields:
        theirs, own = (statistics.median(getattr(seconds, clock) for seconds in side) for side in (bare, ours))
        figures[clock] = {"highs": round(theirs, 3), "ours": round(own, 3), "overhead": round(own / theirs - 1, 3)}
    return figures | {"longest_pause_ms": round(1000 * longest_pause(path), 1)}


def solver(arguments: argparse.Namespace) -> Figures:
    if not (index := arguments.data / "expected.json").is_file():
        sys.exit(f"There is no {index}. Name the folder of CATS files with --data.")
    files = []
    for name, facts in json.loads(index.read_text(), parse_float=Decimal)["instances"].items():
        if arguments.only in name:
            files.append(solve_file(arguments.data / name, facts["optimal_welfare"], arguments.trials))
            print(files[-1], file=sys.stderr)
    worst = max((file["wall"]["overhead"] for file in files if file["wall"]["highs"] > SLOW), default=None)
    return {
        "highspy": version("highspy"),
        "files": files,
        "worst_overhead_over_a_second": worst,
        "target_met": None if worst is None else worst < OVERHEAD,
        "right": all(file["right"] for file in files),
    }


def rfq_scenario(costs: list[int]) -> Figures:
    sellers = [{"name": f"bidder-{n}", "role": "seller", "cost": cost} for n, cost in enumerate(costs)]
    return {
        "protocol": "vickrey",
        "ontology": "procurement",
        "deadline": {"seconds": 60},
        "request": {"item": "BRG-6204", "quantity": 10},
        "parties": [{"name": "buyer", "role": "buyer", "reserve": 1000, "budget": 10_000}, *sellers],
    }


async def close_rfq(server: Server, folder: Path, costs: list[int]) -> tuple[Seconds, bool]:
    """The time taken, and whether the lowest bidder alone got a deal, at the second price."""
    scenario = rfq_scenario(costs)
    async with AsyncExitStack() as stack:
        stage = Stage(scenario, bus=f"xmpp://localhost:{server.port}", ca_file=server.ca_file, out=folder)
        await stack.enter_async_context(stage)
        buyer, *bidders = agents = [stage.agent(party["name"]) for party in scenario["parties"]]
        for agent in agents:
            await agent.start()
            stack.push_async_callback(agent.stop)
        gc.collect()  # So that the auction does not pay for the garbage of the logins.
        elapsed = stopwatch()
        result, *theirs = await asyncio.gather(buyer.negotiate(**stage.opening()), *(b.next_result() for b in bidders))
        seconds = elapsed()
    lowest, second, *_ = sorted(costs)
    winners = [cost for cost, own in zip(costs, theirs, strict=True) if own.outcome == "committed"]
    prices = [deal.terms["price"] for deal in result.deals]
    return seconds, (result.outcome, winners, prices) == ("committed", [lowest], [second])


async def close_rfqs(folder: Path, bidders: int, trials: int) -> list[tuple[Seconds, bool]]:
    async with Server("prosody") as server:
        draws = (Random(trial).sample(range(1, 1000), bidders) for trial in range(trials))
        return [await close_rfq(server, folder / str(trial), costs) for trial, costs in enumerate(draws)]


def rfq(arguments: argparse.Namespace) -> Figures:
    with folder_on_disk() as folder:
        trials = uvloop.run(close_rfqs(folder, arguments.bidders, arguments.trials))
    median = statistics.median(seconds.wall for seconds, _ in trials)
    return {
        "bidders": arguments.bidders,
        "trials": [{"wall": round(seconds.wall, 2), "cpu": round(seconds.cpu, 2)} for seconds, _ in trials],
        "seconds": round(median, 2),
        "target_met": median < CLOSE,
        "right": all(right for _, right in trials),
    }


PARTS = {"solver": solver, "rfq": rfq}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="run only this part")
    parser.add_argument("--trials", type=int, default=3, help="the median of this many is reported")
    parser.add_argument("--data", type=Path, default=CATS, help="a folder of CATS files, with expected.json")
    parser.add_argument("--only", default="", help="a part of the names of the files to solve")
    parser.add_argument("--bidders", type=int, default=200, help="how many bid in the RFQ")
    arguments = parser.parse_args()
    machine = {"cores": os.cpu_count(), "load": os.getloadavg()[0]}
    figures = {name: part(arguments) for name, part in PARTS.items() if arguments.part in (None, name)}
    print(json.dumps(machine | figures, indent=2))
    sys.exit(0 if all(part["right"] for part in figures.values()) else 1)


if __name__ == "__main__":
    main()
