"""A real scheduler and real workers on loopback. The workers start in a folder that holds none of the user's files."""

import os
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

from fipa_negotiation import InputError, UnavailableError
from fipa_negotiation.errors import NegotiationWarning
from fipa_negotiation.lab import cluster as lab_cluster
from fipa_negotiation.lab.sweep import sweep
from tests.support.cli import ROOT, cli_json
from tests.support.contests import HELD, MINE, begun, contest, domain, pie, price_listed, saved, until

_WORKER = """
import asyncio, sys, distributed
async def main():
    async with distributed.Worker(sys.argv[1], host="127.0.0.1", nthreads=1, dashboard_address="127.0.0.1:0") as worker:
        await worker.finished()
asyncio.run(main())
"""


@pytest.fixture(scope="module")
def workers():
    return {}


@pytest.fixture(scope="module")
def address(tmp_path_factory, workers):
    folder, environment = tmp_path_factory.mktemp("elsewhere"), os.environ | {"PYTHONPATH": str(ROOT)}
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=quiet) as cluster:
        try:
            for _ in range(2):
                line = [sys.executable, "-c", _WORKER, cluster.scheduler_address]
                worker = subprocess.Popen(line, cwd=folder, env=environment)
                workers[worker.pid] = worker
            with Client(cluster, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=120)
            yield cluster.scheduler_address
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()


def test_the_users_files_and_modules_travel_with_the_work(address, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    Path("floors_of_mine.py").write_text("import functools\n@functools.cache\ndef lower(floor): return floor - 0.1")
    Path("mine.py").write_text("from floors_of_mine import lower\n" + MINE.replace("= floor", "= lower(floor)"))
    scenario = saved(pie(ontology=saved(pie()["ontology"], "terms.yaml")))
    line = f"tournament {scenario} software-licence --strategies mine.py:Mine,linear --repeats 3 --no-plots"
    there = cli_json(f"{line} --scheduler {address} --out there")
    assert not there["forfeits"] and there["ranking"] == cli_json(f"{line} --out here")["ranking"]
    assert Path("there/negotiations.csv").read_bytes() == Path("here/negotiations.csv").read_bytes()
    del sys.modules["floors_of_mine"]


@pytest.mark.parametrize("scenario", ["bearings", "prices", domain(parties=3) | {"mediator": True}])
def test_a_sweep_gives_the_same_rows(address, scenario):
    scenario = price_listed("4.10") if scenario == "prices" else scenario
    settings = {"seeds": 1, "progress": False}
    assert_frame_equal(sweep(scenario, scheduler=address, **settings), sweep(scenario, **settings), check_exact=True)


def test_a_strategy_cannot_kill_a_dask_worker(address, workers):
    class Fatal:
        def decide(self, turn):
            os._exit(5)

    with pytest.warns(NegotiationWarning, match="Fatal forfeits .*exit code 5"):
        result = contest(pie(), [Fatal, "linear"], workers=None, scheduler=address)
    assert result.ranking.forfeits.tolist() == [0, 3]
    assert sum(worker.poll() is None for worker in workers.values()) >= 1


def test_what_cannot_travel_is_refused(address):
    class Locked:
        lock = threading.Lock()

        def decide(self, turn): ...

    with pytest.raises(InputError, match="cannot be sent to a cluster"):
        contest(pie(), [Locked], workers=None, scheduler=address)


def test_a_worker_with_other_source_is_refused(address, monkeypatch):
    monkeypatch.setattr(lab_cluster, "_edition", lambda: "Python 3.0 with source 0")
    with pytest.raises(UnavailableError, match="same versions"):
        contest(pie(), "linear", workers=None, scheduler=address)


def test_killing_a_worker_changes_nothing(address, workers, tmp_path):
    Path("held.py").write_text(HELD)
    Path("hold").touch()
    settings = {"scenarios": domain(), "strategies": f"held.py:Held(folder={tmp_path}),linear", "repeats": 4}
    with ThreadPoolExecutor() as pool:
        playing = pool.submit(contest, **settings, timeout=90, workers=None, scheduler=address)
        try:
            until(lambda: len(begun()) > 4)
            workers[begun()[-1][1]].kill()
        finally:
            Path("hold").unlink()
        assert_frame_equal(playing.result().negotiations, contest(**settings, workers=4).negotiations, check_exact=True)


def test_a_scheduler_that_is_not_there(monkeypatch):
    monkeypatch.setattr(lab_cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        line = "tournament software-licence --strategies linear --scheduler"
        assert cli_json(f"{line} tcp://127.0.0.1:{closed.getsockname()[1]}", 3)["error"]["code"] == "no-scheduler"
    assert cli_json(f"{line} carrier-pigeon://", 2)["error"]["field"] == "scheduler"
