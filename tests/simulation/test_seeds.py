import hashlib
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from fipa_negotiation.protocols.catalog import PROTOCOLS
from fipa_negotiation.simulation.campaign import Tally, run_seeds
from fipa_negotiation.simulation.run import run_seed
from fipa_negotiation.store.books import Books
from tests.support.cli import ROOT, cli, cli_json

DIGEST = """
import hashlib
from fipa_negotiation.simulation.run import run_seed
for seed in reversed(range(15)):
    print(hashlib.sha256(repr(run_seed(seed, traced=True)).encode()).hexdigest())
"""


@pytest.fixture(scope="module")
def runs():
    return list(run_seeds(range(300)))


@pytest.fixture(scope="module")
def traced():
    return [run_seed(seed, traced=True) for seed in range(15)]


def test_hundreds_of_seeds_meet_every_fault_and_show_no_violation(runs):
    tally = Tally()
    for run in runs:
        tally.add(run)
    assert tally.details == []
    assert [kind for kind, count in (dict(tally.faults) | dict(tally.outcomes)).items() if not count] == []
    reviews = ("out-of-scope", "beyond-authority", "over-budget", "compliance-hold", "in-doubt", "unconfirmed")
    assert tally.reached.keys() >= {
        *("deferred", "in-doubt", "several winners", "deal after review", "plain deal"),
        *(f"deal by {protocol}" for protocol in PROTOCOLS),
        *(f"review of {code}" for code in reviews),
        *(f"ruling to {verdict}" for verdict in ("approve", "amend", "reject")),
    }


def test_a_seed_gives_the_same_run_in_any_process_order_and_hash_seed(traced):
    here = [hashlib.sha256(repr(run).encode()).hexdigest() for run in traced]
    for hash_seed in "12":
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        there = subprocess.run([sys.executable, "-c", DIGEST], cwd=ROOT, env=env, capture_output=True, check=True)
        assert (there.stdout.decode().split()[::-1], there.stderr) == (here, b"")


def test_tracing_does_not_change_a_run(runs, traced):
    assert [replace(run, trace=[]) for run in traced] == runs[: len(traced)]


def test_the_command_gives_the_same_sum_with_several_jobs():
    result = cli_json("simulate --seeds 12 --first-seed 40")
    assert (result["seeds"], result["violations"], result["details"]) == (12, 0, [])
    assert sum(result["faults"].values()) > 0 < result["outcomes"]["committed"]
    assert cli_json("simulate --seeds 12 --first-seed 40 --workers 2") == result


def test_a_violation_fails_the_command_and_says_how_to_see_it(monkeypatch):
    monkeypatch.setattr(Books, "settle", lambda *_, **__: True)
    result = cli_json("simulate --seeds 5", code=1)
    first = result["details"][0]
    assert (result["violations"], first["check"]) == (len(result["details"]), "books")
    timeline = cli(first["reproduce"].removeprefix("fipa-negotiation "), code=1).stdout
    assert first["cause"] in timeline
    assert "sends hello to" in timeline


def test_bad_options_are_refused():
    assert cli_json("simulate --seeds 2 --trace", code=2)["error"]["field"] == "--trace"
    cli("simulate --seeds 0", code=2)
    cli("simulate --seeds 1 --workers 0", code=2)
