import shutil
import sqlite3
import subprocess
from contextlib import closing
from copy import deepcopy
from pathlib import Path

import pytest
import yaml

from fipa_negotiation import Offer
from fipa_negotiation.audit.run_dir import RunDir
from tests.support.cli import cli, cli_json
from tests.support.folders import found
from tests.support.history import SUPPLY, buyer, record, supply
from tests.support.scenarios import bargain, scripted


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    played = buyer((2, 5, 3), strategy="linear")
    return record([supply(played, seed, rounds=6) for seed in range(6)], tmp_path_factory.mktemp("runs"))


def written(data, name="deal.yaml"):
    Path(name).write_text("# Ours.\n" + yaml.safe_dump(data, sort_keys=False))
    return name


def test_acceptance_follows_the_share_of_prices_that_are_good_enough_and_within_bounds():
    file = written(bargain({"authority": {"price": {"max": 120}}}))
    curve = {point["reservation"]: point for point in cli_json(f"calibrate {file} --party buyer")["acceptance"]}
    for reservation, prices in {0: 120, 0.2: 120, 0.5: 100, 0.75: 75, 1: 50}.items():
        assert curve[reservation]["rate"] == pytest.approx(prices / 200, abs=0.015)
        assert curve[reservation]["ci95"][0] < curve[reservation]["rate"] < curve[reservation]["ci95"][1]
    assert [reservation for reservation, point in curve.items() if point["current"]] == [0.2]
    assert curve[1]["utility"] == 1


def test_with_no_journal_it_draws_the_curve_and_says_what_is_missing():
    text = cli("calibrate software-licence --party acme --offers 200 --plot new/curve.png --diff change.diff").stdout
    assert "0.350 (now)" in text
    assert "No journal was read" in text
    assert Path("new/curve.png").read_bytes().startswith(b"\x89PNG")
    assert not Path("change.diff").exists()


def test_the_proposal_is_a_diff_that_patch_applies_and_that_leaves_nothing_to_propose(runs):
    before = Path(file := written(supply(buyer((50, 30, 20))))).read_text()
    assert (
        "+  strategy: {use: boulware, params: {beta: " in cli(f"calibrate {file} {runs} --party buyer --diff d").stdout
    )
    assert Path(file).read_text() == before
    subprocess.run(["patch", "-p0", "--binary", "-i", "d"], check=True, capture_output=True)
    own, other = yaml.safe_load(Path(file).read_text())["parties"]
    assert [term["weight"] for term in own["preferences"]["terms"].values()] == pytest.approx([20, 50, 30], abs=1)
    assert other == yaml.safe_load(before)["parties"][1]
    assert "No proposal: the refit" in cli(f"calibrate {file} {runs} --party buyer").stdout


def test_an_agents_profile_is_calibrated_from_its_own_store_and_token(runs):
    run = RunDir(runs / "run-0")
    keys = {key: value for key, value in buyer().items() if key != "name"}
    profiles = [deepcopy(keys) | {"when": {"grade": "a"}}, keys]
    files, limits = {"supply.yaml": SUPPLY}, {"authority": {"price": {"max": 100}, "days": "any", "grade": "any"}}
    jid = run.read_manifest().parties["buyer"].jid
    config = found(jid, {"ontology": "supply.yaml", "profiles": profiles}, ["buyer/supply.yaml"], limits, files)
    assert "one of: 0, 1" in cli(f"calibrate {config}", 2).stderr
    fresh = cli_json(f"calibrate {config} --agent-profile 1")
    assert (fresh["journals"], fresh["acceptance"][0]["rate"]) == (0, pytest.approx(0.5, abs=0.02))
    shutil.copy(run.store, config.with_name("journal.db"))
    assert cli_json(f"calibrate {config} --agent-profile 1")["refit"]["negotiations"] == 1
    assert cli_json(f"calibrate {config} --agent-profile 0")["left_out"] == {"another ontology, role or profile": 1}
    stores = " ".join(map(str, runs.glob("*/journal.db")))
    assert cli_json(f"calibrate {config} {stores} --agent-profile 1")["refit"]["diff"].startswith(
        "--- buyer/agent.yaml\n"
    )


def test_exceptions_are_counted_by_kind_and_code():
    beyond = buyer(authority={"price": {"max": 100}, "days": "any", "grade": "any"})
    cheat = beyond | scripted(Offer({"price": 140, "days": 1, "grade": "a"}))
    runs = record([supply(cheat), supply(cheat), supply(buyer(review_after_rounds=1))], "runs")
    assert cli_json(f"calibrate {written(supply(buyer()))} {runs} {runs} --party buyer")["exceptions"] == [
        {"kind": "exception", "code": "strategy-failed", "count": 2},
        {"kind": "review", "code": "no-progress", "count": 1},
    ]


def test_an_edited_journal_fails_its_check(runs):
    shutil.copytree(runs / "run-0", "run")
    with closing(sqlite3.connect("run/journal.db")) as database, database:
        for (trigger,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'").fetchall():
            database.execute(f"DROP TRIGGER {trigger}")
        database.execute("UPDATE entries SET private = replace(private, 'offer', 'accept')")
    assert cli_json(f"calibrate {written(supply(buyer()))} run --party buyer", 1)["error"]["code"] == "edited"


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("deal.yaml", "missing-option"),
        ("deal.yaml --party byer", "unknown-party"),
        ("deal.yaml --agent-profile 0", "bad-value"),
        ("deal.yaml --party buyer --offers 0", "bad-value"),
        ("deal.yaml --party buyer --plot curve.txt", "bad-value"),
        ("deal.yaml --party buyer --diff deal.yaml", "exists"),
        ("deal.yaml gone --party buyer", "no-file"),
        ("deal.yaml . --party buyer", "not-a-run"),
        ("deal.yaml export.jsonl --party buyer", "bad-record"),
        ("deal.yaml {runs}/run-0/journal.db --party buyer", "unknown-party"),
        ("software-licence {runs} --party acme", "unknown-party"),
        ("{runs}/run-0 --party buyer", "wrong-file"),
    ],
)
def test_bad_input_is_named(runs, arguments, code):
    written(supply(buyer()))
    Path("export.jsonl").write_text('{"entry": 1}\n')
    assert cli_json(f"calibrate {arguments.format(runs=runs)}", 2)["error"]["code"] == code
