import json
import shutil
import time
from pathlib import Path

import pytest

from fipa_negotiation import run_scenario
from tests.support.cli import cli, cli_json
from tests.support.scenarios import bargain


def deferred(scenario, bus="memory"):
    assert cli_json(f"run {scenario} --bus {bus} --out run")["outcome"] == "deferred"
    (item,) = cli_json("review list run")["items"]
    return item["id"]


@pytest.mark.parametrize("bus", ["memory", "embedded", "prosody"], indirect=True)
def test_a_deferred_run_is_resumed_by_an_approval(bus):
    item = deferred("defer", bus)
    result = cli_json(f"review approve run {item} --reviewer Purchasing")
    assert (result["outcome"], result["deals"][0]["terms"]["auto_renew"]) == ("committed", True)
    assert json.loads(Path("run/result.json").read_text())["deals"] == result["deals"]
    cli("audit verify run")
    assert {played["outcome"] for played in cli_json("replay run")["conversations"]} == {"committed"}
    assert "reviewer: Purchasing" in cli("audit show run --party acme").output
    assert (cli_json("review list run")["items"], cli_json("review list run --all")["items"][0]["status"]) == (
        [],
        "approved",
    )
    assert "approved already" in cli(f"review reject run {item}", 2).output


@pytest.mark.parametrize(("case", "term", "value"), [("defer", "payment_days", 0), ("over-budget", "price", "95.25")])
def test_the_shared_cases_that_defer_can_be_approved_from_a_moved_folder(cases, case, term, value):
    shutil.copy(cases / f"{case}.yaml", "case.yaml")
    item = deferred("case.yaml")
    Path("case.yaml").unlink()
    Path("run").rename("moved")
    assert cli_json(f"review approve moved {item}")["deals"][0]["terms"][term] == value


def test_an_item_shows_its_thread_and_what_approving_would_do():
    item = deferred("defer")
    shown = cli(f"review show run {item}").output
    assert "it may not move auto_renew" in shown and "takes the principal's key" in shown
    assert [entry["kind"] for entry in cli_json(f"review show run {item}")["thread"]].count("received") == 1
    assert "See `review list" in cli("review show run nothing", 2).output


def test_a_run_can_be_amended_or_rejected():
    item = deferred("defer")
    shutil.copytree("run", "copy")
    assert "Did you mean 'price'" in cli(f"review amend run {item} --set prise=1", 2).output
    assert "has no value" in cli(f"review amend run {item} --set price", 2).output
    amended = cli_json(f"review amend run {item} --set auto_renew=yes --set price=72000")
    assert amended["deals"][0]["terms"]["price"] == "72000.00"
    assert cli_json(f"review reject copy {item}")["outcome"] == "no-deal"


def test_without_the_principals_key_nothing_is_approved():
    item = deferred("defer")
    Path("run/parties/acme/principal.key").rename("safe.key")
    assert cli_json(f"review approve run {item}", 2)["error"]["code"] == "needs-principal"
    assert cli_json(f"review approve run {item} --key run/parties/acme/agent.key", 2)["error"]["code"] == "wrong-key"
    assert cli_json(f"review approve run {item} --key safe.key")["outcome"] == "committed"


def test_a_scenario_given_as_a_mapping_is_resumed_too_unless_its_time_is_up(monkeypatch):
    run_scenario(bargain({"budget": 60}), bus="memory", out="run")
    item = cli_json("review list run")["items"][0]["id"]
    assert cli_json(f"review approve run {item}")["outcome"] == "committed"
    run_scenario(bargain({"budget": 60}), bus="memory", out="late")
    item = cli_json("review list late")["items"][0]["id"]
    later = time.time_ns() + 4 * 86400 * 10**9
    monkeypatch.setattr(time, "time_ns", lambda: later)
    assert "lapsed already" in cli(f"review approve late {item}", 2).output
    assert json.loads(Path("late/result.json").read_text())["outcome"] in ("no-deal", "aborted")


def test_nothing_is_signed_for_a_run_that_cannot_go_on(monkeypatch):
    monkeypatch.delenv("FIPA_LLM_MODEL", raising=False)
    item, played = deferred("defer"), Path("run/played-scenario.yaml")
    played.write_text(played.read_text().replace("role: seller", "role: seller\n    strategy: llm"))
    refused = cli(f"review approve run {item}", 2).output
    assert "no-model" in refused and "Signed" not in refused
