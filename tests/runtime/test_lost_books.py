import pytest

from fipa_negotiation import InputError, Stage
from fipa_negotiation.runtime.memory import MemoryAgent, MemoryBus
from fipa_negotiation.scenario.doctor import _Doctor
from tests.support.scenarios import bargain


async def restart(config):
    agent = MemoryAgent(config, MemoryBus())
    await agent.start()
    await agent.stop()


async def diagnosis(config):
    doctor = _Doctor(lambda _: None, 1)
    doctor._config = config
    await doctor._check_approver()
    return doctor.findings[0].result


async def test_an_agent_that_has_spent_does_not_start_on_new_books_unless_told_to():
    async with Stage(bargain({"budget": 1000}), bus="memory") as stage:
        buyer, seller = (stage._configs[name] for name in ("buyer", "seller"))
        await restart(buyer)
        buyer.approver.books.unlink()  # Nothing is spent yet.
        bus = MemoryBus()
        agents = [MemoryAgent(config, bus) for config in (buyer, seller)]
        for agent in agents:
            await agent.start()
        assert (await agents[0].negotiate(seller.jid)).outcome == "committed"
        for agent in agents:
            await agent.stop()

        seller.approver.books.unlink()
        await restart(seller)  # It has no budget.
        buyer.approver.books.unlink()
        for _ in range(2):
            with pytest.raises(InputError, match="spending would be forgotten"):
                await restart(buyer)
        assert await diagnosis(buyer) == "failed"

        buyer.approver.books.touch()
        assert await diagnosis(buyer) == "ok"
        await restart(buyer)
