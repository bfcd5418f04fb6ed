import asyncio
import time
from contextlib import asynccontextmanager
from dataclasses import replace

import pytest

from fipa_negotiation import CheckError, InputError, Service, Stage, UnavailableError, run_scenario
from fipa_negotiation.audit.replay import replay
from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.authority.files import read_key
from fipa_negotiation.authority.issue import Grant, issue
from fipa_negotiation.directory.catalogue import Capacity
from fipa_negotiation.lab.loop import play
from fipa_negotiation.runtime.profiles import Instruction
from fipa_negotiation.scenario.load import load_scenario
from fipa_negotiation.store.journal import Store
from tests.support.cli import cli
from tests.support.scenarios import bargain, meeting, rfq

RFQ = {"protocol": "vickrey", "request": {"quantity": 100}, "reserve": 120}


def market(**changes):
    """Zed and abe tie, and cheap sells something else."""
    sellers = {
        "zed": {"cost": 80, "services": [{"name": "bearings", "properties": {"region": "eu"}}]},
        "abe": {"cost": 80, "services": "bearings"},
        "cheap": {"cost": 10, "services": ["seals", {"name": "bearings", "protocols": ["contract-net"]}]},
    }
    return rfq(120, {"service": "bearings"} | changes.pop("buyer", {}), changes.pop("top", {}), **sellers | changes)


class Market(dict):
    async def start(self, name, **changes):
        if name in self:
            await self[name].stop()
        self.stage._configs[name] = replace(self.stage._configs[name], **changes)
        self[name] = self.stage._any_agent(name)
        await self[name].start()
        return self[name]

    async def names(self, *service, **asked):
        return [entry.principal for entry in (await self["buyer"].directory.search(*service, **asked)).entries]

    async def until(self, service, names):
        async with asyncio.timeout(20):
            while await self.names(service) != names:
                await asyncio.sleep(0.05)


@asynccontextmanager
async def running(scenario=None, **directory):
    async with Stage(scenario or market(), bus="memory") as stage:
        agents = Market()
        agents.stage = stage
        try:
            await agents.start("directory", **directory)
            for name in stage._scenario.agents:
                await (await agents.start(name)).directory.listed()
            yield agents
        finally:
            for agent in agents.values():
                await agent.stop()
    RunDir(stage.run_dir).verify(None)
    with Store(RunDir(stage.run_dir).store) as store:
        assert list(replay(store.rows("directory@localhost"))) == []


def in_market(test):
    async def main():
        async with running() as agents:
            await test(agents)

    def run():
        asyncio.run(main())

    return run


@in_market
async def test_a_search_finds_what_agents_have_registered_by_themselves(m):
    (zed,) = (await m["buyer"].directory.search("bearings", properties={"region": "eu"})).entries
    assert (zed.jid, zed.services) == (
        "zed@localhost",
        (Service("bearings", ontology="parts/1", role="seller", properties={"region": "eu"}),),
    )
    assert await m.names() == ["abe", "cheap", "zed"]
    assert await m.names("bearings", protocol="vickrey", ontology="parts", role="seller") == ["abe", "zed"]
    assert await m.names(role="buyer") == []
    some, every = [await m["buyer"].directory.search(max_results=most) for most in (2, 3)]
    assert (len(some.entries), some.truncated, every.truncated) == (2, True, False)


def test_a_search_follows_every_page(monkeypatch):
    monkeypatch.setattr("fipa_negotiation.directory.catalogue._PAGE_BYTES", 2500)

    @in_market
    async def search(m):
        assert await m.names() == ["abe", "cheap", "zed"]

    search()


@in_market
async def test_a_program_changes_its_agents_entry(m):
    abe = m["abe"].directory
    assert await abe.modify([Service("gears"), {"name": "axles", "properties": {"mm": 20, "steel": True}}]) > 3500
    assert await m.names("axles", properties={"mm": "20", "steel": "true"}) == ["abe"]
    assert (await abe.deregister(), await abe.deregister(), await m.names("gears")) == (True, False, [])
    with pytest.raises(CheckError, match="not-registered"):
        await abe.modify("gears")
    await asyncio.gather(abe.register("gears"), abe.register("cogs"))
    assert (await m.names("gears"), await m.names("cogs")) == ([], ["abe"])
    await abe.register({"nuts", "bolts"})
    await m["zed"].directory.register(Service("nuts", protocols=("vickrey",), properties={"mm": 8}))
    assert (await m.names("nuts"), await m.names(properties={"mm": 8})) == (["abe", "zed"], ["zed"])
    for wrong in {"nuts"}, b"nuts", Service("nuts"):
        with pytest.raises(InputError, match="bad-value"):
            await abe.search(wrong)


@in_market
async def test_entries_outlast_a_restart_of_either_side(m):
    await m["cheap"].directory.deregister()
    await m["zed"].stop()
    await m.start("directory")
    assert await m.names() == ["abe", "zed"]
    await (await m.start("abe", services=[Service("gears")])).directory.listed()
    assert await m.names("gears") == ["abe"]


def test_a_shortened_lease_is_renewed_while_its_agent_runs_and_then_lapses():
    async def main():
        async with running(serves_directory=Capacity(max_lease=1.5)) as m:
            await m["zed"].stop()
            await m.until("bearings", ["abe", "cheap"])

    asyncio.run(main())


@in_market
async def test_a_reload_brings_the_entry_up_to_date(m):
    abe = m["abe"]
    abe._reconfigure(replace(abe._config, services=[Service("gears")]))
    await m.until("gears", ["abe"])
    own, now, old = abe._config, int(time.time()), abe._config.mandate.chain
    grant = Grant(agent=abe.jid, key=own.key.public, ontologies=("parts",), not_before=now, expires=now + 600)
    principal = read_key(own.approver.books.with_name("principal.key"))
    abe._reconfigure(replace(own, mandate=issue("abe", principal, old.approver_key, grant)))
    async with asyncio.timeout(20):
        while (await m["buyer"].directory.search("gears")).entries[0]._chain.id == old.id:
            await asyncio.sleep(0.05)
    abe._reconfigure(replace(abe._config, services=()))
    await m.until("gears", [])


@in_market
async def test_an_agent_that_a_reload_moves_away_from_its_directory_is_taken_out_of_it(m):
    m["abe"]._reconfigure(replace(m["abe"]._config, directory=None, services=()))
    m["zed"]._reconfigure(replace(m["zed"]._config, directory="elsewhere@localhost"))
    await m.until("bearings", ["cheap"])
    await m["abe"].directory.listed()


@in_market
async def test_an_agent_says_that_its_directory_is_away_and_registers_once_it_is_back(m):
    await m["directory"].stop()
    abe = await m.start("abe", services=[Service("gears")])
    with pytest.raises(UnavailableError, match="directory@localhost cannot be reached"):
        await abe.directory.listed()
    await m.start("directory")
    await m.until("gears", ["abe"])
    await abe.directory.listed()


@in_market
async def test_a_key_stands_for_the_service_and_not_for_those_who_offer_it_now(m):
    buyer, wish = m["buyer"], Instruction(service="bearings", **RFQ)

    async def open_(instruction):
        return buyer._open(instruction, "PO-1", await buyer._find(instruction, "PO-1"))

    first, second = await asyncio.gather(open_(wish), open_(wish))
    await m["directory"].stop()
    assert first == second == await open_(replace(wish, service={"name": "bearings"}))
    with pytest.raises(InputError, match="key-reused"):
        await open_(replace(wish, service="seals"))


@in_market
async def test_a_service_that_cannot_be_used_opens_nothing_and_says_why(m):
    buyer = m["buyer"]
    for asked, error, said in [
        (RFQ | {"service": "gears"}, CheckError, "nobody-found.*lists no seller of 'gears' under vickrey in parts/1"),
        (RFQ | {"service": "seals", "counterparties": "a@b"}, InputError, "one or the other"),
        (RFQ | {"service": "seals", "request": {"quantty": 1}}, InputError, "quantity"),
        (RFQ | {"service": {"nam": "seals"}}, InputError, "Did you mean 'name'"),
        (RFQ | {"service": ""}, InputError, "service"),
    ]:
        with pytest.raises(error, match=said):
            await buyer.negotiate(**asked)
    del buyer._config.trust.roots[m["cheap"]._config.mandate.chain.principal_key]
    with pytest.raises(
        CheckError, match=r"nobody-found.*1 that we do not believe, such as cheap@localhost: \[untrusted"
    ):
        await buyer.negotiate(service="seals", **RFQ)
    assert not buyer._hosted().actor.node.clerks


def test_a_bargain_is_with_the_one_that_is_found_and_never_with_one_of_several():
    preferences = {"preferences": {"terms": {"price": {"best": 50, "worst": 150}}}}

    async def main():
        async with running(market(buyer=preferences)) as m:
            with pytest.raises(CheckError, match=r"too-many-found.*abe@localhost, zed@localhost"):
                await m["buyer"].negotiate(service="bearings", request={"quantity": 1})

    asyncio.run(main())
    assert run_scenario(bargain({"service": "widgets"}, {"services": "widgets"}), bus="memory").outcome == "committed"


@in_market
async def test_a_directory_does_not_negotiate_and_other_agents_are_no_directories(m):
    result = await m["buyer"].negotiate("directory@localhost", **RFQ)
    assert (result.outcome, result.deals) == ("no-deal", ())
    with pytest.raises(InputError, match="only a directory"):
        await m["directory"].negotiate("abe@localhost")
    with pytest.raises(InputError, match="no-directory"):
        await m["directory"].directory.search()
    with pytest.raises(CheckError, match="unsupported-protocol"):
        await (await m.start("buyer", directory="abe@localhost")).directory.search()


@pytest.mark.parametrize("bus", ["memory", "prosody"], indirect=True)
def test_a_tie_falls_the_same_way_on_every_bus_and_in_the_lab(bus):
    scenario = market(top={"encryption": "required"})
    (deal,) = run_scenario(scenario, bus=bus).deals
    assert (deal.parties, deal.terms["price"]) == (("buyer", "abe"), 80)
    assert list(play(load_scenario(scenario), 0).deals[0].parties) == ["buyer", "abe"]


def test_a_chair_finds_the_members_of_its_meeting():
    scenario = meeting("mediated", {"service": "plan"}, {"services": "plan"}, {"services": "plan"})
    assert run_scenario(scenario, bus="memory").deals[0].parties == ("ann", "bob", "cat")


def test_the_bundled_scenario_shows_the_search_and_its_record_verifies():
    shown = cli("run find-suppliers --bus memory --out run").stdout
    assert "directory search; bearings, region eu" in shown and "directory inform; 2 found" in shown
    assert "Deal between plant and south, worth 10800.00 EUR" in shown
    cli("audit verify run")
    assert "directory register; bearings, seals" in cli("audit show run --party yellow-pages").stdout


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"buyer": {"service": "baerings"}}, r"parties\[0\].service: no other party.*Did you mean 'bearings'"),
        ({"buyer": {"service": {"name": "seals", "properties": {"a": 1}}}}, "Check their `protocols` and `prop"),
        ({"abe": {"cost": 1, "service": "seals"}}, "no effect for the responder"),
        ({"abe": {"cost": 1, "services": [{"name": "a", "protocols": ["vickery"]}]}}, "Did you mean 'vickrey'"),
        ({"abe": {"cost": 1, "services": [{"name": "a", "ontology": "part"}]}}, "Did you mean 'parts'"),
        ({"abe": {"cost": 1, "services": [{"name": "a", "role": "buyer"}]}}, "no profile as a buyer"),
        ({"abe": {"cost": 1, "services": [{"name": "a", "properties": {"b": [1]}}]}}, "not one value"),
        ({"directory": 1}, "a party is called 'directory' too"),
        ({"top": {"directory": False}}, "need a directory"),
    ],
)
def test_a_scenarios_mistakes_are_found_before_it_runs(changes, said):
    with pytest.raises(InputError, match=said):
        load_scenario(market(**changes))
