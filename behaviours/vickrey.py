"""Both roles of a Vickrey RFQ, on negotiating agents. Run this file to see the second price paid."""

import asyncio
from pathlib import Path

from spade.behaviour import OneShotBehaviour

from fipa_negotiation import Stage


class Auctioneer(OneShotBehaviour):  # type: ignore[misc]
    """Asks for sealed bids on one item, under a public reserve."""

    def __init__(self, bidders: list[str], item: str, quantity: int, reserve: str) -> None:
        super().__init__()
        self.bidders, self.request, self.reserve = bidders, {"item": item, "quantity": quantity}, reserve

    async def run(self) -> None:
        result = await self.agent.negotiate(
            self.bidders, protocol="vickrey", request=self.request, reserve=self.reserve
        )
        print(f"{self.agent.name}: {result.outcome}", *(f"at {deal.terms['price']}" for deal in result.deals))


class Bidder(OneShotBehaviour):  # type: ignore[misc]
    """Learns how the next auction ends. Its agent seals, reveals and checks the award by itself."""

    async def run(self) -> None:
        result = await self.agent.next_result()
        print(f"{self.agent.name}: {result.outcome}, since {result.reason}")


async def main() -> None:
    # The stage makes a server, keys and tokens. In production, use NegotiatingAgent.from_config().
    async with Stage(Path(__file__).parent.parent / "scenarios/bearings.yaml") as stage:
        sellers = ("north", "south", "west")
        roles = {name: Bidder() for name in sellers}
        roles["plant"] = Auctioneer([stage.jid(name) for name in sellers], "BRG-6204", 2000, reserve="6.50")
        agents = {name: stage.agent(name) for name in roles}
        try:
            for name, agent in agents.items():
                agent.add_behaviour(roles[name])
                await agent.start()
            await asyncio.gather(*(role.join(timeout=60) for role in roles.values()))
        finally:
            await asyncio.gather(*(agent.stop() for agent in agents.values()))
        print(f"Record: {stage.run_dir}")


if __name__ == "__main__":
    asyncio.run(main())
