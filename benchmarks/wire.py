"""Moves a second over one XMPP server: our full path against stock SPADE's unsigned ping-pong.

All run as concurrent pairs in this process, on one event loop and one server, in alternating trials.
Ours signs, verifies, decides and journals durably, through whole 20-round negotiations with their
commits. Only moves count: not hellos, receipts or resends. As in a scenario run, our agents keep
their journals in one store, so that their writes are grouped.
"""

import asyncio
import gc
import json
import statistics
import sys
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from bargains import scenario
from measuring import folder_on_disk, parser_for
from wire_peers import Player, SignedEcho, Wall, play, stock_pair

from fipa_negotiation import NegotiatingAgent, Stage, UnavailableError
from fipa_negotiation.protocols.delivery import Frame
from fipa_negotiation.runtime.outbox import Output
from fipa_negotiation.runtime.servers.launch import Server
from fipa_negotiation.signing.keys import PrivateKey

# isort: split
import uvloop
from spade.agent import Agent

PAIRS, ROUNDS = 50, 20
MOVES = 2 * ROUNDS + 4  # Every turn, then prepare, vote, decision and ack.
Pair = tuple[NegotiatingAgent, NegotiatingAgent]
NAMES = {
    "stock": "stock SPADE, unsigned",
    "our": "ours, full path",
    "echo": "bare signed echo",
    "server": "server alone",
}


class Tap:
    """Notes when each of our moves leaves, and keeps one for the others to send."""

    move: Frame

    def __init__(self) -> None:
        self.gaps: list[float] = []
        self._last: dict[str | None, float] = {}

    def see(self, output: Output) -> None:
        now = time.perf_counter()
        for frame in output.frames:
            if frame.envelope.seq:
                if before := self._last.get(frame.envelope.conversation):
                    self.gaps.append(now - before)
                self._last[frame.envelope.conversation] = now
                if frame.envelope.performative == "counter":
                    self.move = frame


async def negotiate(pairs: Sequence[Pair], tap: Tap, repeats: int) -> list[float]:
    """Returns the time from each move to the next."""

    async def converse(buyer: NegotiatingAgent, seller: NegotiatingAgent) -> None:
        for _ in range(repeats):
            result, theirs = await buyer.negotiate(str(seller.jid)), await seller.next_result()
            if (result.outcome, theirs.outcome, result.rounds) != ("committed", "committed", ROUNDS):
                raise SystemExit(f"a negotiation ended {result.outcome} after {result.rounds} rounds: {result.reason}")
        host = buyer._hosted()
        await host.until(lambda: not host.actor.node.clerks)
        await host.durable()  # The last ack is verified and on disk.

    tap.gaps = []
    await asyncio.gather(*(converse(*pair) for pair in pairs))
    return tap.gaps


async def start(agents: Iterable[Agent], stack: AsyncExitStack) -> None:
    for agent in agents:
        await agent.start()
        stack.push_async_callback(agent.stop)


async def stock_pairs(port: int, stack: AsyncExitStack) -> list[list[Player]]:
    pairs = [stock_pair(number, port) for number in range(PAIRS)]
    for agent in (agent for pair in pairs for agent in pair):
        await start([agent], stack)
        agent.client.plugin["xep_0199"].disable_keepalive()  # A `Wall` would swallow the answer.
    return [[agent.behaviours[0] for agent in pair] for pair in pairs]


async def our_pairs(server: Server, folder: Path, stack: AsyncExitStack, *, one_store: bool) -> list[Pair]:
    pairs = []
    for number in range(PAIRS):
        stage = Stage(
            scenario(ROUNDS), bus=f"xmpp://localhost:{server.port}", ca_file=server.ca_file, out=folder / str(number)
        )
        await stack.enter_async_context(stage)
        for name, config in stage._configs.items():
            stage._configs[name] = replace(config, store=folder / ("all.db" if one_store else f"{name}-{number}.db"))
        pairs.append((stage.agent("buyer"), stage.agent("seller")))
        await start(pairs[-1], stack)
    return pairs


@dataclass
class Contender:
    trial: Callable[[int], Awaitable[list[float]]]
    """Runs that many pairs."""
    rates: list[float] = field(default_factory=list)
    busy: list[float] = field(default_factory=list)
    gaps: list[float] = field(default_factory=list)

    async def run(self, moves: int) -> None:
        gc.collect()  # So that none pays for another's garbage.
        began, used = time.perf_counter(), time.thread_time()
        self.gaps += await asyncio.wait_for(self.trial(PAIRS), 300)
        self.rates.append(moves / (time.perf_counter() - began))
        self.busy.append((time.thread_time() - used) / moves)


def latency(gaps: Sequence[float]) -> dict[str, float]:
    percentiles = statistics.quantiles(gaps, n=100, method="inclusive")
    return {"median": round(1000 * percentiles[49], 2), "p99": round(1000 * percentiles[98], 2)}


async def measure(kind: str, trials: int, repeats: int, folder: Path, *, one_store: bool) -> dict[str, Any]:
    async with AsyncExitStack() as stack:
        server = await stack.enter_async_context(Server(kind))
        players = await stock_pairs(server.port, stack)
        pairs, tap, key = await our_pairs(server, folder, stack, one_store=one_store), Tap(), PrivateKey.generate()
        for agent in (agent for pair in pairs for agent in pair):
            agent._watchers.append(tap.see)
        rally = partial(play, moves=MOVES, repeats=repeats)
        contenders = {
            "stock": Contender(lambda n: rally(players[:n], lambda player: player)),
            "our": Contender(lambda n: negotiate(pairs[:n], tap, repeats)),
            "echo": Contender(lambda n: rally(players[:n], lambda player: SignedEcho(player, tap.move, key))),
            "server": Contender(lambda n: rally(players[:n], lambda player: Wall(player, tap.move))),
        }
        for _ in range(trials):
            for contender in contenders.values():
                await contender.run(PAIRS * repeats * MOVES)
        figures: dict[str, Any] = {}
        for name, contender in contenders.items():
            figures |= {
                f"{name}_rate": round(statistics.median(contender.rates), 1),
                f"{name}_trials": [round(rate) for rate in contender.rates],
                f"{name}_loop_us": round(1e6 * statistics.median(contender.busy)),
                f"{name}_latency_ms": latency(contender.gaps),
                f"{name}_latency_alone_ms": latency([gap for _ in range(trials) for gap in await contender.trial(1)]),
            }
    return figures | {
        "ratio": round(figures["our_rate"] / figures["stock_rate"], 2),
        "echo_ratio": round(figures["echo_rate"] / figures["stock_rate"], 2),
        "share_of_server": round(figures["our_rate"] / figures["server_rate"], 2),
    }


def show(kind: str, figures: dict[str, Any]) -> None:
    print(f"{kind:22} moves/s  loop us  median, p99 ms   one pair alone  trials")
    for name, title in NAMES.items():
        loaded, alone = (figures[f"{name}_latency{which}_ms"].values() for which in ("", "_alone"))
        times = " ".join(f"{ms:7.1f}" for ms in (*loaded, *alone))
        rate, busy, trials = (figures[f"{name}_{what}"] for what in ("rate", "loop_us", "trials"))
        print(f"{title:22} {rate:7.0f} {busy:8} {times}   {trials}")
    print(f"ratio {figures['ratio']:.2f} (the echo's is {figures['echo_ratio']:.2f})", end=", ")
    print(f"{figures['share_of_server']:.0%} of the server's own limit\n")


def main() -> None:
    parser = parser_for(__doc__, quick="three short trials instead of five longer ones")
    parser.add_argument("--separate-stores", action="store_true", help="give each of our agents its own store file")
    parser.add_argument("--no-ejabberd", action="store_true", help="measure over Prosody alone")
    options = parser.parse_args()
    trials, repeats = (3, 1) if options.quick else (5, 2)

    def over(kind: str) -> dict[str, Any]:
        with folder_on_disk() as folder:
            # uvloop is the loop that spade.run() uses.
            figures = uvloop.run(measure(kind, trials, repeats, folder, one_store=not options.separate_stores))
        if not options.json:
            show(kind, figures)
        return figures

    stores = 2 * PAIRS if options.separate_stores else 1
    figures = {"pairs": PAIRS, "stores": stores, "moves_per_trial": PAIRS * repeats * MOVES} | over("prosody")
    try:
        figures["ejabberd"] = None if options.no_ejabberd else over("ejabberd")
    except UnavailableError as error:
        figures["ejabberd"] = None
        print(f"Not measured over ejabberd: {error.cause}", file=sys.stderr)
    if options.json:
        print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
