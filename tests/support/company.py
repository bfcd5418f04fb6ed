"""A company's folder, and its agent as a real child process.

    with Companies(tmp_path, server) as companies:
        buyer = companies.add("buyer", role="buyer", limits={"budget": {"amount": 75000}})
        seller = companies.add("seller", role="seller", cost=100)
        companies.start()
        card = buyer.open(seller, protocol="vickrey", request=PUMPS, reserve=120, wait=30)

A server is a member of a `Federation`, a `Cluster`, or a `Server`. All the companies trust one another.
Nothing outlives the `with` block.
"""

import json
import os
import secrets
import signal
import socket
import ssl
import subprocess
import time
from pathlib import Path

import httpx
from prometheus_client.parser import text_string_to_metric_families

from fipa_negotiation.runtime.cards import Kind, describe_thread
from fipa_negotiation.scenario.config import AgentFile
from fipa_negotiation.store.journal import Store
from tests.support import warm
from tests.support.cli import MODULE, ROOT, cli, cli_json
from tests.support.hooks import SECRET

PUMPS = {"item": "PUMP-220", "quantity": 500}
PATIENCE = 60
PLAIN = {"verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), "trust_env": False}
"""For a client of httpx that needs no TLS, and would otherwise read all the public CAs."""


def eventually(condition, timeout=PATIENCE, explain=str):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (found := condition()):
        assert time.monotonic() < deadline, f"it never happened\n{explain()}"
        time.sleep(0.05)
    return found


def free_port():
    """Below the ports that the system gives to clients, so that none takes it while its agent is down."""
    while True:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port := 20000 + secrets.randbelow(12000)))
            except OSError:
                continue
            return port


def _account(server, user, password):
    """The JID, and the configuration's `server`."""
    if not hasattr(server, "add_account"):
        return f"{user}@localhost", {"host": "127.0.0.1", "port": server.port, "register": True}
    first, *others = getattr(server, "nodes", [server])
    return server.add_account(user, password), {"host": first.host, "fallbacks": [node.host for node in others]}


class Company:
    def __init__(self, folder, server, *, limits=None, ontology="procurement", env=None, **settings):
        """`settings` are keys of the configuration, and one that is None is left out."""
        self.folder, self.name, self.path, self.process = folder, folder.name, folder / "agent.yaml", None
        secret = {"XMPP_PASSWORD": secrets.token_hex(12), "API_TOKEN": secrets.token_hex(16), "ERP_SECRET": SECRET}
        self.env, self.port, self._ontology, self._limits = secret | (env or {}), free_port(), ontology, limits
        self.jid, login = _account(server, f"{self.name}-{secrets.token_hex(3)}", self.env["XMPP_PASSWORD"])
        folder.mkdir(parents=True)
        for key in ("principal", "approver", "agent"):
            cli(f"keys new {folder / key}")
        self.issue()
        export = f"trust export {folder}/principal.pub --principal {self.name} --domain {self.jid.split('@')[1]}"
        (folder / "root.json").write_text(cli(export).stdout)
        self.trust(self)
        self.settings = {
            "jid": self.jid,
            "password_env": "XMPP_PASSWORD",
            "server": login | {"ca_file": str(server.ca_file)},
            "key": "agent.key",
            "token": "agent.token",
            "approver": {"key": "approver.key", "store": "books.db"},
            "trust": "trust.json",
            "store": "journal.db",
            "ontology": ontology,
            "api": {"port": self.port, "token_env": "API_TOKEN"},
        }
        self.configure(**settings)
        self.url, headers = f"http://127.0.0.1:{self.port}", {"authorization": f"Bearer {self.env['API_TOKEN']}"}
        limits = httpx.Limits(max_keepalive_connections=0)
        self.api = httpx.Client(base_url=self.url, headers=headers, timeout=2 * PATIENCE, limits=limits, **PLAIN)

    def configure(self, **settings):
        self.settings = {key: value for key, value in (self.settings | settings).items() if value is not None}
        self.path.write_text(json.dumps(self.settings, indent=2))

    def issue(self, limits=None, options=""):
        """Issues or renews the token. `limits` holds `authority` and `budget`; `options` go to `token issue`."""
        folder, self._limits = self.folder, limits or self._limits
        if self._limits:
            (folder / "limits.yaml").write_text(json.dumps(self._limits))
            options += f" --limits {folder}/limits.yaml"
        cli(
            f"token issue --key {folder}/principal.key --principal {self.name} --approver-key {folder}/approver.pub"
            f" --agent {self.jid} --agent-key {folder}/agent.pub --ontology {self._ontology}"
            f" --out {folder}/agent.token --renew {options}"
        )

    def trust(self, other):
        cli(f"trust add {other.folder}/root.json --to {self.folder}/trust.json")

    def launch(self, command=None):
        """Starts the process, and does not wait for it. It is a warm one, unless a command is given."""
        assert not self.running, "it is running already"
        self._log_start = len(self.log)
        env = os.environ | self.env | {"PYTHONPATH": str(ROOT)}
        with (self.folder / "agent.log").open("ab") as log:
            start = subprocess.Popen if command else warm.Process
            self.process = start([*(command or MODULE), "agent", self.path], env=env, stdout=log, stderr=log)

    def start(self):
        self.launch()
        return self.await_event("ready")

    @property
    def running(self):
        return self.process is not None and self.process.poll() is None

    def signal(self, number):
        self.process.send_signal(number)

    def wait(self):
        """The exit code."""
        return self.process.wait(PATIENCE)

    def terminate(self):
        self.signal(signal.SIGTERM)
        return self.wait()

    def kill(self):
        if self.process:
            self.process.kill()
            self.wait()

    @property
    def log(self):
        """What all its processes wrote."""
        path = self.folder / "agent.log"
        return path.read_text() if path.exists() else ""

    def events(self, event, **fields):
        """The matching log lines of the latest process."""
        lines = [json.loads(line) for line in self.log[self._log_start :].split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line["event"] == event and fields.items() <= line.items()]

    def await_event(self, event, **fields):
        def logged():
            running, found = self.running, self.events(event, **fields)
            assert found or running, f"it exited with {self.process.returncode}\n{self.log}"
            return found

        return eventually(logged, explain=lambda: self.log)[-1]

    def post(self, *counterparties, key=None, wait=0, **body):
        """The response to POST /v1/negotiations. A counterparty is a company or a JID."""
        body = {"counterparties": [getattr(party, "jid", party) for party in counterparties], **body}
        headers = {"idempotency-key": key or secrets.token_hex(8)}
        return self.api.post("/v1/negotiations", json=body, headers=headers, params={"wait": wait})

    def open(self, *counterparties, **arguments):
        """As `post`, but it must succeed, and gives the negotiation."""
        return _json(self.post(*counterparties, **arguments))

    def get(self, path, **parameters):
        return _json(self.api.get(path, params=parameters))

    def negotiation(self, name, **parameters):
        return self.get(f"/v1/negotiations/{name}", **parameters)

    def ended(self, name):
        """Waits until the agent knows of this negotiation, and it has ended."""
        eventually(lambda: self.api.get(f"/v1/negotiations/{name}").is_success, explain=lambda: self.log)
        found = self.negotiation(name, wait=PATIENCE, until="ended")
        assert found["status"] in ("committed", "no-deal", "aborted"), f"{found}\n{self.log}"
        return found

    def metric(self, name, **labels):
        """Its value, or None. The name may lack its prefix."""
        families = text_string_to_metric_families(self.api.get("/metrics").text)
        samples = (s for family in families for s in family.samples if s.name in (name, f"fipa_negotiation_{name}"))
        return next((sample.value for sample in samples if sample.labels == labels), None)

    def story(self, name):
        """One negotiation's durable entries, a line each. The agent need not be running."""
        with Store(AgentFile.read(self.path).store) as store:
            card = store.get(self.jid, Kind.NEGOTIATION, name)
            thread = describe_thread(store.thread(self.jid, card.body["conversation"])) if card else []
        return "\n".join(f"{entry['kind']} {entry['text']}" for entry in thread)

    def review(self, verdict, item, options=""):
        return cli_json(f"review {verdict} {self.path} {item} --key {self.folder}/principal.key {options}")

    def audit(self):
        """Exports its journal, which must verify. For a store in a file."""
        export = self.folder / "export.jsonl"
        export.write_text(
            cli(f"audit export {self.folder / self.settings['store']} --key {self.folder}/agent.key").stdout
        )
        return cli_json(f"audit verify {export} --trust {self.folder}/trust.json")


def _json(response):
    assert response.is_success, response.text
    return response.json()


class Companies:
    def __init__(self, folder, server=None):
        self._folder, self._server, self.members = Path(folder), server, []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for company in self.members:
            company.kill()
            company.api.close()

    def add(self, name, server=None, **settings):
        company = Company(self._folder / name, server or self._server, **settings)
        for other in self.members:
            company.trust(other)
            other.trust(company)
        self.members.append(company)
        return company

    def start(self):
        """Starts those that are not running, all at once, and waits until they are ready."""
        for company in (stopped := [company for company in self.members if not company.running]):
            company.launch()
        for company in stopped:
            company.await_event("ready")
