"""The throw-away servers, watched from outside the command that starts them."""

import os
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from fipa_negotiation import UnavailableError
from fipa_negotiation.runtime.servers.launch import Server
from tests.support.cli import COMMAND, WARM_COMMAND

SLOW = """\
protocol: alternating-offers
ontology: software-licence
deadline: {seconds: 100}
parties:
  - {name: a, preferences: {terms: {price: {best: 30000, worst: 80000}}}}
  - {name: b, preferences: {terms: {price: {best: 80000, worst: 30000}}}}
"""


@pytest.mark.parametrize("bus", ["embedded", "prosody", "ejabberd"], indirect=True)
@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_server_binds_loopback_only_and_leaves_nothing_behind(bus, sent, code, tmp_path):
    Path("slow.yaml").write_text(SLOW)
    (temporary := tmp_path / "tmp").mkdir()
    with subprocess.Popen(
        [*COMMAND, "run", "slow.yaml", "--bus", bus, "--out", "record"],
        env=os.environ | {"TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            assert any("counter" in line for line in run.stdout)  # So the exchange shows as it happens.
            children = psutil.Process(run.pid).children(recursive=True)
            sockets = [c for child in children for c in child.net_connections() if c.status == psutil.CONN_LISTEN]
            assert {listening.laddr.ip for listening in sockets} == {"127.0.0.1"}
        finally:
            os.killpg(run.pid, sent)
        assert "Traceback" not in run.communicate()[1] and run.returncode == code
    deadline = time.monotonic() + 30
    while any(map(alive, children)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(alive, children)) and not list(temporary.iterdir())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["record", "slow.yaml", "tmp"]
    assert (
        subprocess.run([*WARM_COMMAND, "audit", "verify", "record"], capture_output=True, check=False).returncode == 0
    )


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("kind", ["prosody", "ejabberd"])
def test_a_missing_server_program_is_an_environment_error(kind):
    run = subprocess.run(
        [*WARM_COMMAND, "run", "defer", "--bus", kind], env=os.environ | {"PATH": ""}, capture_output=True, check=False
    )
    assert run.returncode == 3 and f"{kind} is not installed".encode() in run.stderr


def test_a_temporary_folder_that_ejabberd_cannot_read_is_named(ejabberd_installed, tmp_path, monkeypatch):
    (temporary := tmp_path / "zoë").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    with pytest.raises(UnavailableError, match="Set TMPDIR"):
        Server("ejabberd")
    assert not list(temporary.iterdir())
