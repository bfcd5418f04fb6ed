from dataclasses import replace

from fipa_negotiation import Stage, Verdict
from fipa_negotiation.runtime.config import Plugin
from fipa_negotiation.runtime.memory import MemoryAgent, MemoryBus
from tests.support.scenarios import bargain


async def test_rules_that_a_reload_replaces_are_closed_once():
    made = []

    class Rule:
        def __init__(self):
            self.checks = self.closes = 0
            made.append(self)

        def check(self, deal, party):
            self.checks += 1
            return Verdict("pass")

        def close(self):
            self.closes += 1

    async with Stage(bargain(), bus="memory") as stage:
        bus = MemoryBus()
        buyer, seller = (MemoryAgent(stage._configs[name], bus) for name in ("buyer", "seller"))
        await buyer.start(), await seller.start()
        for _ in range(2):
            buyer._reconfigure(replace(buyer._config, compliance=[Plugin("rule", Rule)]))
        assert (await buyer.negotiate(seller.jid)).outcome == "committed"
        assert [(rule.checks > 0, rule.closes) for rule in made] == [(False, 1), (True, 0)]
        await buyer.stop(), await seller.stop()
    assert [rule.closes for rule in made] == [1, 1]
