"""A buyer and a seller on the memory bus, whose bargains take a set number of rounds and end in a committed deal."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from fipa_negotiation import Stage
from fipa_negotiation.runtime.memory import MemoryAgent, MemoryBus

_TERMS = {
    "price": {"type": "money", "currency": "EUR", "min": 50, "max": 200},
    "delivery_days": {"type": "integer", "min": 1, "max": 90},
    "support": {"type": "choice", "values": ["standard", "premium"]},
}


def _party(role: str) -> dict[str, Any]:
    """Their zone of agreement is so narrow that only the last turn can close the deal."""
    buyer = role == "buyer"
    terms = {
        "price": {"weight": 0.6, "best": 80 if buyer else 130, "worst": 130 if buyer else 80},
        "delivery_days": {"weight": 0.25, "best": 5 if buyer else 60, "worst": 60 if buyer else 5},
        "support": {"weight": 0.15, "scores": {"standard": int(not buyer), "premium": int(buyer)}},
    }
    return {
        "name": role,
        "role": role,
        "strategy": "boulware",
        "preferences": {"reservation": 0.48, "terms": terms},
        "authority": {"price": {"max": 125} if buyer else {"min": 82}, "delivery_days": "any", "support": "any"},
    } | ({"budget": {"amount": 10**9}} if buyer else {})


def scenario(rounds: int) -> dict[str, Any]:
    return {
        "protocol": "alternating-offers",
        "deadline": {"rounds": rounds},
        "ontology": {"name": "bargain", "terms": _TERMS},
        "parties": [_party("buyer"), _party("seller")],
    }


class Pair:
    def __init__(self, buyer: MemoryAgent, seller: MemoryAgent, rounds: int) -> None:
        self.buyer, self.seller, self._rounds = buyer, seller, rounds

    @property
    def entries(self) -> int:
        """In the buyer's journal."""
        return self.buyer._hosted().actor.node.outbox.journal.count

    async def bargain(self) -> None:
        result = await self.buyer.negotiate(self.seller.jid)
        if (result.outcome, result.rounds) != ("committed", self._rounds):
            sys.exit(f"A negotiation ended {result.outcome} after {result.rounds} rounds: {result.reason}")

    async def fill(self, entries: int, at_once: int = 50) -> None:
        """Bargain until the buyer's journal has about this many entries."""
        begun = self.entries

        async def keep_on() -> None:
            nonlocal begun
            while begun < entries:
                begun += 3 * self._rounds + 14  # What one bargain adds.
                await self.bargain()

        await asyncio.gather(*(keep_on() for _ in range(at_once)))


@asynccontextmanager
async def stage_for(rounds: int, folder: Path) -> AsyncIterator[Stage]:
    patient = scenario(rounds) | {"reply_timeout": "1h", "offer_ttl": "1h"}
    async with Stage(patient, bus="memory", out=folder) as stage:
        yield stage


@asynccontextmanager
async def pair_on(stage: Stage, rounds: int) -> AsyncIterator[Pair]:
    bus = MemoryBus()
    agents = [MemoryAgent(replace(config, max_open_per_peer=10_000), bus) for config in stage._configs.values()]
    async with AsyncExitStack() as stack:
        for agent in agents:
            await agent.start()
            stack.push_async_callback(agent.stop)
        yield Pair(agents[0], agents[1], rounds)
