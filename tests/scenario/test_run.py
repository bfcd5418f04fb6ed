import asyncio
import json
import os
import subprocess
import sys
import threading
from contextlib import nullcontext
from decimal import Decimal
from pathlib import Path

import pytest

import fipa_negotiation
from fipa_negotiation import InputError, Ledger, Offer, UnavailableError, run_scenario, run_scenario_async
from fipa_negotiation.scenario.workspace import BUNDLED, bundled_names
from fipa_negotiation.store.database import Database
from tests.support.cli import COMMAND, WARM_COMMAND, cli_json
from tests.support.llm import agreeable, configured
from tests.support.scenarios import bargain, call, rfq


@pytest.mark.parametrize("name", bundled_names("scenarios"))
def test_every_bundled_scenario_runs_verifies_and_replays(name, monkeypatch):
    with configured(monkeypatch, agreeable) if name == "cost-and-quality" else nullcontext():
        result = run_scenario(name, bus="memory")
    assert result.outcome == ("deferred" if name == "defer" else "committed")
    assert len(cli_json(f"audit verify {result.run_dir}")["records"]) >= 2
    assert {c["outcome"] for c in cli_json(f"replay {result.run_dir}")["conversations"]} >= {result.outcome}


def test_both_ledgers_book_the_same_deal():
    result = run_scenario("procurement", bus="memory")
    ledgers = [Ledger(result.run_dir / "parties" / name / "ledger.db") for name in ("factory", "supplier")]
    (ours,), (theirs,) = (ledger.bookings() for ledger in ledgers)
    assert ours["deal"] == theirs["deal"] and Decimal(ours["value"]) == result.deals[0].value


def test_an_urgent_order_pays_more_for_an_earlier_delivery():
    text = (BUNDLED / "scenarios/procurement.yaml").read_text().replace("../ontologies/procurement.yaml", "procurement")
    Path("urgent.yaml").write_text(text.replace("# context:", "context:"))
    usual, urgent = (run_scenario(name, bus="memory").deals[0].terms for name in ("procurement", "urgent.yaml"))
    assert urgent["delivery_window"] < usual["delivery_window"] and urgent["price"] > usual["price"]


def test_the_seed_drives_strategies_and_nothing_else():
    first, again, other = (run_scenario("own-strategy", bus="memory", seed=seed) for seed in (1, 1, 2))
    assert first.deals[0].terms == again.deals[0].terms != other.deals[0].terms
    assert (first.run_dir / "trust.json").read_text() != (again.run_dir / "trust.json").read_text()


async def test_it_runs_inside_a_running_loop_as_in_a_notebook():
    assert run_scenario("bearings", bus="memory").deals[0].terms["price"] == Decimal("5.40")
    assert (await run_scenario_async("bearings", bus="memory")).deals[0].parties == ("plant", "south")


def test_the_memory_bus_never_imports_spade():
    code = (
        "import sys, fipa_negotiation as f; f.run_scenario('freight', bus='memory');"
        " sys.exit(bool({'spade', 'numpy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_every_public_name_resolves():
    assert all(getattr(fipa_negotiation, name).__name__ == name for name in fipa_negotiation.__all__)


def test_names_may_be_in_any_script():
    result = run_scenario(rfq(100, **{"Müller & Söhne": 80, "三菱": 90, "muller sohne": 95}), bus="memory")
    assert result.deals[0].parties == ("buyer", "Müller & Söhne")
    assert cli_json(f"audit verify {result.run_dir}")["valid"]


@pytest.mark.parametrize(("report", "work"), [("done", "done"), ("failed", "failed"), ("never", None)])
def test_a_winner_reports_its_work(report, work):
    scenario = call("contract-net", {"ann": {"quote": {"price": 5}, "report": report}})
    assert run_scenario(scenario, bus="memory").deals[0].work == work


def test_a_run_is_never_overwritten():
    run_scenario("defer", bus="memory", out="record")
    before = {path: path.read_bytes() for path in Path("record").rglob("*") if path.is_file()}
    with pytest.raises(InputError, match="holds a run"):
        run_scenario("freight", bus="memory", out="record")
    assert before == {path: path.read_bytes() for path in Path("record").rglob("*") if path.is_file()}


class Raises:
    def bid(self, call):
        raise KeyError("tariff")


class Exits:
    async def bid(self, call):
        sys.exit(1)


class Blocks:
    def bid(self, call):
        threading.Event().wait()


class Stalls:
    async def bid(self, call):
        await asyncio.Event().wait()


class NeverBorn:
    def __init__(self):
        threading.Event().wait()

    def bid(self, call):
        return Offer({"price": 1})


class Tampers:
    def bid(self, call):
        call.request["quantity"] = 1


@pytest.mark.parametrize("strategy", [Raises, Exits, Blocks, Stalls, NeverBorn, Tampers])
def test_a_strategy_that_raises_or_hangs_fails_only_its_own_conversation_and_is_named(strategy):
    result = run_scenario(
        rfq(100, bad={"strategy": {"use": strategy}, "plugin_timeout": 0.3}, ann=80, bob=90), bus="memory"
    )
    assert (result.deals[0].parties, result.deals[0].terms["price"]) == (("buyer", "ann"), 90)
    assert [(i.party, strategy.__name__ in i.cause) for i in result.incidents] == [("bad", True)]


def test_a_strategy_that_hangs_past_the_deadline_is_named_too():
    class Ponders:
        async def decide(self, turn):
            await asyncio.Event().wait()

    result = run_scenario(
        bargain(seller={"strategy": {"use": Ponders}}, deadline={"rounds": 3, "seconds": 2}), bus="memory"
    )
    assert result.outcome == "no-deal" and "strategy Ponders had not answered" in result.incidents[0].cause


STUBBORN = """
import asyncio, time

class Stubborn:
    async def decide(self, turn):
        while True:
            try:
                await asyncio.sleep(100)
            except BaseException:
                pass

class Blocking:
    async def decide(self, turn):
        time.sleep(1)
"""


@pytest.mark.parametrize(("name", "cause"), [("Stubborn", "no answer"), ("Blocking", "blocked the event loop")])
def test_an_async_strategy_that_will_not_stop_is_named_and_the_command_ends(name, cause):
    Path("mine.py").write_text(STUBBORN)
    Path("s.json").write_text(json.dumps(bargain(seller={"strategy": f"mine.py:{name}", "plugin_timeout": 0.3})))
    run = subprocess.run([*COMMAND, "run", "s.json", "--bus", "memory", "--json"], capture_output=True, check=True)
    (incident,) = json.loads(run.stdout)["incidents"]
    assert name in incident["cause"] and cause in incident["cause"]


def test_a_reader_that_leaves_or_cannot_show_a_name_does_not_stop_the_run():
    Path("s.json").write_text(json.dumps(rfq(100, 三菱=80, bob=90)))
    command = [*COMMAND, "run", "s.json", "--bus", "memory", "--out", "record"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"PYTHONIOENCODING": "ascii"}) as run:
        assert b"buyer, ??, bob" in run.stdout.readline()
        run.stdout.close()
    assert (run.returncode, json.loads(Path("record/result.json").read_text())["outcome"]) == (0, "committed")


def test_even_a_usage_error_is_one_json_document():
    run = subprocess.run([*WARM_COMMAND, "run", "defer", "--json", "--seed", "x"], capture_output=True, check=False)
    assert (run.returncode, json.loads(run.stdout)["error"]["code"]) == (2, "usage")


async def test_wrong_arguments_are_input_errors():
    for scenario, keys in [(None, {}), ("defer", {"bus": None}), ("defer", {"seed": "x"})]:
        with pytest.raises(InputError):
            await run_scenario_async(scenario, **keys)
    async with fipa_negotiation.Stage(bargain(), bus="memory") as stage:
        await (agent := stage._any_agent("buyer")).start()
        for wrong in [{"counterparties": None}, {"request": [1]}, {"protocol": []}, {"context": "x"}, {"reserve": 5}]:
            with pytest.raises(InputError):
                await agent.negotiate(**stage.opening() | wrong)
        await agent.stop()


def test_phase_two_is_retried_until_a_participant_takes_it():
    class Flaky:
        commits = 0

        async def prepare(self, transaction):
            return True

        def commit(self, transaction):
            Flaky.commits += 1
            if Flaky.commits < 3:
                raise ConnectionError

        def abort(self, transaction):
            raise AssertionError

    result = run_scenario(bargain(seller={"participants": [{"use": Flaky}]}), bus="memory")
    assert (result.outcome, Flaky.commits, [i.code for i in result.incidents]) == ("committed", 3, ["phase-two"])


async def test_no_message_leaves_once_the_journal_cannot_be_written(monkeypatch):
    async with fipa_negotiation.Stage(bargain(), bus="memory") as stage:
        agents, frames = [stage._any_agent(name) for name in ("buyer", "seller")], []
        await asyncio.gather(*(agent.start() for agent in agents))
        monkeypatch.setattr(stage._memory, "send", frames.append)
        monkeypatch.setattr(Database, "run", lambda self, script: self.query("INSERT INTO full_disk VALUES (1)"))
        with pytest.raises(UnavailableError, match="store-failed"):
            await agents[0].negotiate(**stage.opening())
        await asyncio.gather(*(agent.stop() for agent in agents))
        assert frames == []
