"""Both roles of alternating offers, on stock SPADE agents. Run this file to see them bargain.

An agent that you already have gains negotiation with one `add_behaviour` call.
"""

import asyncio
from pathlib import Path

from spade.agent import Agent
from spade.behaviour import OneShotBehaviour

from fipa_negotiation import NegotiationBehaviour, Stage


class Initiator(OneShotBehaviour):  # type: ignore[misc]
    """Opens a bargain with one counterparty."""

    def __init__(self, negotiation: NegotiationBehaviour, counterparty: str) -> None:
        super().__init__()
        self.negotiation, self.counterparty = negotiation, counterparty

    async def run(self) -> None:
        result = await self.negotiation.negotiate(self.counterparty)
        print(f"{self.agent.name}: {result.outcome} after {result.rounds} rounds")
        for deal in result.deals:
            print(", ".join(f"{term} {value}" for term, value in deal.terms.items()))


class Responder(OneShotBehaviour):  # type: ignore[misc]
    """Learns how the next bargain ends. Its strategy does the answering, whether or not anyone waits."""

    def __init__(self, negotiation: NegotiationBehaviour) -> None:
        super().__init__()
        self.negotiation = negotiation

    async def run(self) -> None:
        result = await self.negotiation.next_result()
        print(f"{self.agent.name}: {result.outcome}, utility {result.utility}")


async def main() -> None:
    # The stage makes a server, keys and tokens. In production, use NegotiationBehaviour.from_config().
    async with Stage(Path(__file__).parent.parent / "scenarios/software-licence.yaml") as stage:
        agents = {name: Agent(stage.jid(name), stage.password(name), stage.port) for name in ("vendor", "acme")}
        negotiations = {name: stage.behaviour(name) for name in agents}
        roles: dict[str, OneShotBehaviour] = {
            "vendor": Responder(negotiations["vendor"]),
            "acme": Initiator(negotiations["acme"], stage.jid("vendor")),
        }
        try:
            for name, agent in agents.items():
                agent.add_behaviour(negotiations[name])
                agent.add_behaviour(roles[name])
                await agent.start()
            for role in roles.values():
                await role.join(timeout=60)
        finally:
            for name, agent in agents.items():
                await negotiations[name].stop()
                await agent.stop()
        print(f"Record: {stage.run_dir}")


if __name__ == "__main__":
    asyncio.run(main())
