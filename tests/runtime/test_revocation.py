import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from fipa_negotiation import CheckError, Stage
from fipa_negotiation.authority.trust import Trust
from tests.support.cli import cli
from tests.support.scenarios import bargain


async def test_a_running_agent_takes_a_newer_list_and_a_restart_cannot_bring_back_the_older():
    async with Stage(bargain(), bus="memory", out="run") as stage:
        own = "--key run/parties/buyer/principal.key --revocations list"
        cli("keys new spare")
        spare = "--agent spare@localhost --agent-key spare.pub --approver-key spare.pub --ontology freight"
        cli(f"token issue --key run/parties/buyer/principal.key --principal buyer {spare} --out spare.token")
        cli(f"token revoke spare.token {own}")
        shutil.copy("list", "older")
        config = stage._configs["seller"] = replace(stage._configs["seller"], revocations=[Path("list")])
        buyer, seller = (stage._any_agent(name) for name in ("buyer", "seller"))
        for agent in buyer, seller:
            await agent.start()
        assert (await buyer.negotiate(**stage.opening())).outcome == "committed"

        cli(f"token revoke run/parties/buyer/agent.token {own}")
        seller.reload_revocations()
        assert "token-revoked" in (await buyer.negotiate(**stage.opening())).reason
        for agent in buyer, seller:
            await agent.stop()

        shutil.copy("older", "list")
        stage._configs["seller"] = replace(config, trust=Trust(config.trust.roots.values()))
        with pytest.raises(CheckError, match="stale-revocations"):
            await stage._any_agent("seller").start()
