"""A company whose approver is a real process, configured as the manual shows."""

import asyncio
import json
import secrets
import time
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import httpx
import yaml

from fipa_negotiation.authority import files
from fipa_negotiation.authority.issue import Grant, issue
from fipa_negotiation.authority.limits import Budget
from fipa_negotiation.authority.trust import Revocations, Root, revoke
from fipa_negotiation.commitment.approver import accounts
from fipa_negotiation.signing.keys import PrivateKey
from fipa_negotiation.store.books import Books
from tests.support import warm
from tests.support.cli import MODULE
from tests.support.company import PLAIN, free_port
from tests.support.pages import example
from tests.support.scenarios import PARTS

BUYER, SELLER = "buyer@acme.example", "seller@parts.example"


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)


class Company:
    def __init__(self, folder, name="Acme", jid=BUYER):
        self.folder, self.name, self.jid = Path(folder).absolute(), name, jid
        self.folder.mkdir(exist_ok=True)
        self.principal, self.approver, self.agent = (PrivateKey.generate() for _ in range(3))
        files.write_public_key(self.folder / "principal.pub", self.principal.public)
        files.write_key(self.folder / "approver.key", self.approver)
        files.write_key(self.folder / "agent.key", self.agent)
        self.root, self._revoked = Root(name, self.principal.public, (jid.partition("@")[2],)), None

    def mandate(self, budget=1000, account=None, **keys):
        """Unless `account` is given, its budget is its own."""
        now = int(time.time())
        limit = budget and Budget(account or secrets.token_hex(4), Decimal(f"{budget}.00"), "EUR")
        usual = {"agent": self.jid, "key": self.agent.public, "not_before": now - 100, "expires": now + 3600}
        grant = Grant(ontologies=("parts",), budget=limit, **usual | keys)
        return issue(self.name, self.principal, self.approver.public, grant)

    def revoke(self, mandate):
        text = revoke(mandate.chain, self.principal, self._revoked, time.time() - 1)
        self._revoked = Revocations.parse(text)
        return text

    def balance(self, mandate):
        """Spent and held."""
        with closing(Books(self.folder / "budget.db")) as books:
            balance = books.balance(accounts(mandate, time.time())[0])
        return balance.spent, balance.held

    def write_agent(self, mandate, partner, **keys):
        files.write_mandate(self.folder / "agent.token", mandate)
        (self.folder / "trust.json").write_text(json.dumps(files.describe_trust([partner.root])))
        named = {"key": "agent.key", "token": "agent.token", "trust": "trust.json", "store": "journal.db"}
        own = {"jid": self.jid, "ontology": PARTS, "approver": {"key": "approver.key", "store": "budget.db"}}
        (path := self.folder / "agent.yaml").write_text(json.dumps(named | own | keys))
        return path


class ApproverProcess:
    def __init__(self, company, name="approver", **keys):
        self.path, self._log = company.folder / f"{name}.yaml", company.folder / f"{name}.log"
        self.port, self.process = free_port(), None
        self.url = f"http://127.0.0.1:{self.port}"
        self._keys = yaml.safe_load(example("approver.md", "yaml").replace("8471", str(self.port)))
        self.configure(ontologies=[*self._keys["ontologies"], PARTS], **keys)

    def configure(self, **keys):
        self._keys |= keys
        self.path.write_text(json.dumps(self._keys))

    def start(self):
        started = len(self.events("ready"))
        with self._log.open("a") as log:
            self.process = warm.Process([*MODULE, "approver", str(self.path)], stderr=log)
        while len(self.events("ready")) == started:
            assert self.process.poll() is None, self._log.read_text()
            time.sleep(0.02)
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def events(self, *names):
        lines = self._log.read_text().split("\n")[:-1] if self._log.exists() else []
        events = [json.loads(line) for line in lines if line.startswith("{")]
        return [event for event in events if not names or event["event"] in names]

    def http(self, method, path, content=None):
        return httpx.request(method, self.url + path, content=content, **PLAIN)

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *_):
        self.kill()
