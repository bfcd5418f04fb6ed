"""Moves a second over one Prosody: our full path against stock SPADE's unsigned ping-pong.

Both run as concurrent pairs in this process, on one event loop and one server, in alternating trials.
Ours signs, verifies, decides and journals durably, through whole 20-round negotiations with their
commits. Only moves count: not hellos, receipts or resends. As in a scenario run, our agents keep
their journals in one store, so that their writes are grouped.
"""

import argparse
import asyncio
import gc
import json
import statistics
import tempfile
import time
from collections.abc import Iterable
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from fipa_negotiation import NegotiatingAgent, Stage
from fipa_negotiation.runtime.servers.launch import Server

# isort: split
import uvloop
from spade.agent import Agent
from spade.behaviour import CyclicBehaviour
from spade.message import Message

PAIRS, ROUNDS = 50, 20
MOVES = 2 * ROUNDS + 4  # Every turn, then prepare, vote, decision and ack.
BODY = "x" * 1024
Pair = tuple[NegotiatingAgent, NegotiatingAgent]


def party(buyer: bool) -> dict[str, Any]:
    """Their zone of agreement is so narrow that only the last turn can close the deal."""
    terms = {
        "price": {"weight": 0.6, "best": 80 if buyer else 130, "worst": 130 if buyer else 80},
        "delivery_days": {"weight": 0.25, "best": 5 if buyer else 60, "worst": 60 if buyer else 5},
        "support": {"weight": 0.15, "scores": {"standard": int(not buyer), "premium": int(buyer)}},
    }
    return {
        "name": "buyer" if buyer else "seller",
        "role": "buyer" if buyer else "seller",
        "strategy": "boulware",
        "preferences": {"reservation": 0.48, "terms": terms},
        "authority": {"price": {"max": 125} if buyer else {"min": 82}, "delivery_days": "any", "support": "any"},
    } | ({"budget": {"amount": 1_000_000}} if buyer else {})


def scenario() -> dict[str, Any]:
    terms = {
        "price": {"type": "money", "currency": "EUR", "min": 50, "max": 200},
        "delivery_days": {"type": "integer", "min": 1, "max": 90},
        "support": {"type": "choice", "values": ["standard", "premium"]},
    }
    return {
        "protocol": "alternating-offers",
        "deadline": {"rounds": ROUNDS},
        "ontology": {"name": "wire", "terms": terms},
        "parties": [party(buyer=True), party(buyer=False)],
    }


class PingPong(CyclicBehaviour):  # type: ignore[misc]
    """Answers each message with the next, until a conversation has had as many as ours has moves."""

    def __init__(self, peer: str) -> None:
        super().__init__()
        self.peer = peer
        self.finished = asyncio.Event()

    async def ping(self, number: int) -> None:
        metadata = {
            "performative": "propose",
            "protocol": "alternating-offers",
            "conversation-id": str(number),
            "ontology": "wire/1",
            "language": "text",
        }
        await self.send(Message(to=self.peer, body=BODY, metadata=metadata))

    async def run(self) -> None:
        if message := await self.receive(timeout=1):
            if (number := int(message.get_metadata("conversation-id"))) == MOVES:
                self.finished.set()
            else:
                await self.ping(number + 1)


async def stock_trial(openers: list[PingPong], repeats: int) -> float:
    async def converse(opener: PingPong) -> None:
        for _ in range(repeats):
            opener.finished.clear()
            await opener.ping(1)
            await opener.finished.wait()

    began = time.perf_counter()
    await asyncio.gather(*map(converse, openers))
    return len(openers) * repeats * MOVES / (time.perf_counter() - began)


async def our_trial(pairs: list[Pair], repeats: int) -> float:
    async def converse(buyer: NegotiatingAgent, seller: NegotiatingAgent) -> None:
        for _ in range(repeats):
            result = await buyer.negotiate(str(seller.jid))
            if (result.outcome, result.rounds, (await seller.next_result()).outcome) != (
                "committed",
                ROUNDS,
                "committed",
            ):
                raise SystemExit(f"a negotiation ended {result.outcome} after {result.rounds} rounds: {result.reason}")
        host = buyer._hosted()
        await host.until(lambda: not host.actor.node.clerks)
        await host.durable()  # The last ack is verified and on disk.

    began = time.perf_counter()
    await asyncio.gather(*(converse(*pair) for pair in pairs))
    return len(pairs) * repeats * MOVES / (time.perf_counter() - began)


async def start(agents: Iterable[Agent], stack: AsyncExitStack) -> None:
    for agent in agents:
        await agent.start()
        stack.push_async_callback(agent.stop)


async def stock_pairs(port: int, stack: AsyncExitStack) -> list[PingPong]:
    openers = []
    for number in range(PAIRS):
        jids = [f"{side}-{number}@localhost" for side in ("ping", "pong")]
        agents = [Agent(jid, "benchmark", port) for jid in jids]
        for agent, peer in zip(agents, reversed(jids), strict=True):
            agent.container.unregister(agent.jid)  # Or SPADE would skip the server.
            agent.add_behaviour(PingPong(peer))
        await start(agents, stack)
        openers.append(agents[0].behaviours[0])
    return openers


async def our_pairs(server: Server, folder: Path, stack: AsyncExitStack, *, one_store: bool) -> list[Pair]:
    pairs = []
    for number in range(PAIRS):
        stage = Stage(
            scenario(), bus=f"xmpp://localhost:{server.port}", ca_file=server.ca_file, out=folder / str(number)
        )
        await stack.enter_async_context(stage)
        for name, config in stage._configs.items():
            stage._configs[name] = replace(config, store=folder / ("all.db" if one_store else f"{name}-{number}.db"))
        pairs.append((stage.agent("buyer"), stage.agent("seller")))
        await start(pairs[-1], stack)
    return pairs


async def measure(trials: int, repeats: int, folder: Path, *, one_store: bool) -> dict[str, Any]:
    async with AsyncExitStack() as stack:
        server = await stack.enter_async_context(Server("prosody"))
        openers = await stock_pairs(server.port, stack)
        pairs = await our_pairs(server, folder, stack, one_store=one_store)
        stock, ours = [], []
        for _ in range(trials):
            gc.collect()  # So that neither side pays for the other's garbage.
            stock.append(await asyncio.wait_for(stock_trial(openers, repeats), 300))
            gc.collect()
            ours.append(await asyncio.wait_for(our_trial(pairs, repeats), 300))
    return {
        "pairs": PAIRS,
        "stores": 1 if one_store else 2 * PAIRS,
        "moves_per_trial": PAIRS * repeats * MOVES,
        "stock_trials": [round(rate) for rate in stock],
        "our_trials": [round(rate) for rate in ours],
        "stock_rate": round(statistics.median(stock), 1),
        "our_rate": round(statistics.median(ours), 1),
        "ratio": round(statistics.median(ours) / statistics.median(stock), 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    parser.add_argument("--quick", action="store_true", help="three short trials instead of five longer ones")
    parser.add_argument("--separate-stores", action="store_true", help="give each of our agents its own store file")
    options = parser.parse_args()
    trials, repeats = (3, 1) if options.quick else (5, 2)
    # In the working folder, since a temporary one may be in memory, where durability is free.
    with tempfile.TemporaryDirectory(prefix=".wire-", dir=".") as folder:
        # uvloop is the loop that spade.run() uses.
        figures = uvloop.run(measure(trials, repeats, Path(folder), one_store=not options.separate_stores))
    if options.json:
        print(json.dumps(figures, indent=2))
    else:
        print(f"stock SPADE, unsigned  {figures['stock_rate']:7.0f} moves/s  {figures['stock_trials']}")
        print(f"ours, full path        {figures['our_rate']:7.0f} moves/s  {figures['our_trials']}")
        print(f"ratio                  {figures['ratio']:7.2f}")


if __name__ == "__main__":
    main()
