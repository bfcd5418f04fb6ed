import os
import resource
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from fipa_negotiation.authority import files
from fipa_negotiation.authority.issue import Grant, issue
from tests.support.cli import ROOT, WARM_COMMAND, cli
from tests.support.company import PUMPS, Companies, eventually
from tests.support.servers import Federation

RFQ = {"protocol": "vickrey", "request": PUMPS, "reserve": 120}


def run(company, command=WARM_COMMAND, **env):
    env = os.environ | company.env | {"PYTHONPATH": str(ROOT)} | env
    return subprocess.run([*command, "agent", company.path], env=env, capture_output=True, text=True, timeout=60)


def health(company):
    response = company.api.get("/health")
    assert response.status_code == (200 if response.json()["ok"] else 503)
    return {name: word for name, word in response.json()["checks"].items() if word != "ok"}


@pytest.fixture
def pair(companies):
    patient = {"deadline": {"seconds": 600}, "reply_timeout": 600, "offer_ttl": 600, "drain_timeout": 600}
    made = companies.add("buyer", role="buyer", **patient), companies.add("seller", role="seller", cost=100)
    companies.start()
    return made


def test_what_is_open_survives_signals_and_failed_starts(pair):
    buyer, seller = pair
    buyer.open(seller, **RFQ, wait=60)
    second = run(buyer)
    assert (second.returncode, "[in-use]" in second.stderr) == (2, True)
    assert (health(buyer), len(buyer.events("login"))) == ({}, 1)

    seller.signal(signal.SIGSTOP)
    name = buyer.open(seller, **RFQ, key="kept")["id"]
    with ThreadPoolExecutor(1) as pool, socket.create_connection(("127.0.0.1", buyer.port)):
        poll = pool.submit(buyer.negotiation, name, wait=100)
        buyer.signal(signal.SIGTERM)
        buyer.await_event("draining")
        refused = buyer.post(seller, **RFQ)
        assert (refused.status_code, refused.json()["error"]["code"]) == (503, "draining")
        assert buyer.post(seller, **RFQ, key="kept").status_code == 200
        assert buyer.api.get("/health").json() | {"checks": None} == {"ok": False, "draining": True, "checks": None}
        buyer.signal(signal.SIGINT)
        assert (poll.result()["status"], buyer.wait()) == ("open", 0)
    assert buyer.events("stopped")

    wrong = run(buyer, XMPP_PASSWORD="not-the-password")
    assert (wrong.returncode, "[login-refused]" in wrong.stderr, "not-the-password" in wrong.stderr) == (3, True, False)
    buyer.start()
    killed = buyer.open(seller, **RFQ)["id"]
    buyer.kill()
    buyer.start()
    seller.signal(signal.SIGCONT)
    assert buyer.ended(killed)["status"] == "committed"
    again = buyer.post(seller, **RFQ, key="kept", wait=60)
    assert (again.status_code, again.json()["id"], again.json()["status"]) == (200, name, "committed")
    assert (buyer.terminate(), seller.terminate()) == (0, 0)
    buyer.audit()


def test_a_full_disk_is_reported_and_loses_nothing(pair):
    buyer, seller = pair
    first, process = buyer.open(seller, **RFQ, wait=60), psutil.Process(buyer.process.pid)
    limits = process.rlimit(resource.RLIMIT_FSIZE)
    process.rlimit(resource.RLIMIT_FSIZE, (40_000, limits[1]))
    refused = buyer.post(seller, **RFQ, key="again")
    assert (refused.status_code, refused.json()["error"]["code"]) == (503, "store-failed")
    assert (health(buyer)["store"], buyer.metric("store_up"), buyer.metric("in_doubt")) == ("failed", 0, None)
    assert buyer.api.get(f"/v1/negotiations/{first['id']}").status_code == 503
    buyer.await_event("store-failed")
    process.rlimit(resource.RLIMIT_FSIZE, limits)
    buyer.await_event("store-back")
    assert buyer.open(seller, **RFQ, key="again", wait=60)["status"] == "committed"
    assert len(buyer.get("/v1/negotiations")["negotiations"]) == 2


def test_it_takes_changed_files_while_it_runs(companies):
    agent = companies.add("buyer", role="buyer", revocations=["revoked.jws"])
    token, revoke = (
        agent.folder / "agent.token",
        f"--key {agent.folder}/principal.key --revocations {agent.folder}/revoked.jws",
    )
    cli(f"token revoke {token} {revoke}")
    agent.issue()
    agent.start()
    expiry, whole = agent.metric("token_expiry_timestamp_seconds"), token.read_text()

    token.write_text(whole[:200])
    assert agent.await_event("reload-failed", trigger="files")["file"] == str(token)
    assert (health(agent), agent.metric("token_expiry_timestamp_seconds")) == ({}, expiry)
    token.write_text(whole)
    agent.issue(options="--valid-for 200d")
    eventually(lambda: agent.metric("token_expiry_timestamp_seconds") > expiry)

    agent.configure(cost="97,650")
    agent.signal(signal.SIGHUP)
    assert agent.await_event("reload-failed", trigger="signal")["field"] == "cost"
    assert "97,650" not in agent.log
    agent.configure(cost=None, store="other.db")
    agent.signal(signal.SIGHUP)
    assert agent.await_event("needs-restart")["keys"] == ["store"]

    cli(f"token revoke {token} {revoke}")
    agent.await_event("unhealthy", failing={"token": "revoked"})
    refused = agent.post("sales@localhost", **RFQ)
    assert (refused.status_code, refused.json()["error"]["code"]) == (503, "token-revoked")
    assert not agent.events("token-expiring")
    key, approver, principal = (
        files.read_key(agent.folder / f"{name}.key") for name in ("agent", "approver", "principal")
    )
    life = {"not_before": int(time.time()) - 90 * 86400, "expires": int(time.time()) + 3600}
    grant = Grant(agent=agent.jid, key=key.public, ontologies=("procurement",), **life)
    files.renew_mandate(token, issue(agent.name, principal, approver.public, grant))
    agent.await_event("token-expiring")
    assert health(agent) == {}


def test_it_waits_for_a_server_that_is_down(tmp_path, prosody_installed):
    with Federation(1) as (server,), Companies(tmp_path, server) as companies:
        agent = companies.add("buyer", role="buyer")
        server.kill()
        assert (agent.start()["connected"], health(agent)) == (False, {"xmpp": "disconnected"})
        server.start()
        agent.await_event("healthy")
        assert agent.events("login")


def test_a_port_in_use_ends_it(companies):
    agent = companies.add("buyer", role="buyer")
    with socket.create_server(("127.0.0.1", agent.port)):
        ended = run(agent)
    assert (ended.returncode, "[port-in-use]" in ended.stderr, "Traceback" in ended.stderr) == (3, True, False)


def test_a_signal_ends_the_wait_for_a_server_that_says_nothing(companies):
    agent = companies.add("buyer", role="buyer")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        agent.configure(server={"host": "127.0.0.1", "port": silent.getsockname()[1]})
        agent.launch()
        with silent.accept()[0]:
            assert agent.terminate() == 0
    assert agent.events("stopped") and "error" not in agent.log


def test_it_runs_without_the_api_extra(companies):
    hide = "import sys; sys.modules.update(dict.fromkeys(['fastapi', 'uvicorn', 'starlette', 'prometheus_client']))"
    command = [sys.executable, "-c", f"{hide}; from fipa_negotiation.cli.main import main; main()"]
    agent = companies.add("buyer", role="buyer")
    missing = run(agent, command)
    assert (missing.returncode, "[missing-extra]" in missing.stderr) == (3, True)
    agent.configure(api=None, log={"format": "text"})
    agent.launch(command)
    eventually(lambda: f' info ready jid="{agent.jid}"' in agent.log, explain=lambda: agent.log)
    assert agent.terminate() == 0


@pytest.mark.parametrize(
    ("api", "env", "code"),
    [
        ({}, {"API_TOKEN": ""}, "no-secret"),
        ({}, {"API_TOKEN": "short"}, "bad-secret"),
        ({"cert_file": "agent.pub"}, {}, "missing-key"),
        ({"cert_file": "agent.pub", "key_file": "agent.pub"}, {}, "bad-certificate"),
        ({}, {"ERP_SECRET": ""}, "no-secret"),
    ],
)
def test_a_bad_configuration_stops_it_before_it_opens_its_store(companies, monkeypatch, api, env, code):
    agent = companies.add("buyer", role="buyer", webhooks=[{"url": "http://127.0.0.1/", "secret_env": "ERP_SECRET"}])
    agent.configure(api=agent.settings["api"] | api)
    monkeypatch.setattr("fipa_negotiation.web.service.configure_logs", lambda spec: None)
    for name, value in (agent.env | env).items():
        monkeypatch.setenv(name, value)
    assert f"[{code}]" in cli(f"agent {agent.path}", 2).stderr
    assert not (agent.folder / "journal.db").exists()
