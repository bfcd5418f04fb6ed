"""Both roles of a contract net, on negotiating agents. Run this file to see a load shared out."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from spade.behaviour import CyclicBehaviour, OneShotBehaviour

from fipa_negotiation import Stage, UnavailableError


class Manager(OneShotBehaviour):  # type: ignore[misc]
    """Calls for proposals, commits to the best, and waits for the work."""

    def __init__(self, contractors: list[str], request: Mapping[str, object]) -> None:
        super().__init__()
        self.contractors, self.request = contractors, request

    async def run(self) -> None:
        result = await self.agent.negotiate(self.contractors, protocol="contract-net", request=self.request)
        print(f"{self.agent.name}: {result.outcome} with {len(result.deals)} contractors")
        for contractor, report in (await self.agent.wait_for_work(result.conversation)).items():
            print(f"{contractor}: {'done' if report.done else 'failed'}, {report.detail}")


class Contractor(CyclicBehaviour):  # type: ignore[misc]
    """Does each job that its agent wins, and reports on it."""

    async def run(self) -> None:
        try:
            result = await self.agent.next_result()
        except UnavailableError:  # The agent has stopped.
            self.kill()
            return
        for deal in result.deals:
            await asyncio.sleep(0.1)  # The work, which may take days.
            self.agent.report_work(result.conversation, detail=f"{deal.terms['quantity']} pallets delivered")


async def main() -> None:
    # The stage makes a server, keys and tokens. In production, use NegotiatingAgent.from_config().
    async with Stage(Path(__file__).parent.parent / "scenarios/freight.yaml") as stage:
        carriers = [stage.agent(name) for name in ("rail", "road", "barge")]
        shipper = stage.agent("shipper")
        manager = Manager([str(carrier.jid) for carrier in carriers], stage.opening()["request"])
        try:
            for carrier in carriers:
                carrier.add_behaviour(Contractor())
                await carrier.start()
            shipper.add_behaviour(manager)
            await shipper.start()
            await manager.join(timeout=60)
        finally:
            await asyncio.gather(shipper.stop(), *(carrier.stop() for carrier in carriers))
        print(f"Record: {stage.run_dir}")


if __name__ == "__main__":
    asyncio.run(main())
