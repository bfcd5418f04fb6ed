"""Makes a folder of stored files with this release: `python -m tests.stored.make v2`. Its keys guard nothing.

A folder is made once. When a format changes, make a new one and keep the old.
"""

import asyncio
import json
import shutil
import subprocess
import sys
from contextlib import chdir, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from fipa_negotiation.advisor.prose.logbook import Logbook
from tests.stored.paying import make_payments
from tests.stored.setting import BUYER, HERE, REFEREE, SELLER, SUMS, checksums, clock_at, move_stores, running
from tests.support.cli import ROOT, cli
from tests.support.postgres import Postgres, binaries

_AGENT = """format: 1
jid: {jid}
password_env: XMPP_PASSWORD
key: agent.key
token: agent.token
encryption: box.key
trust: ../trust.json
store: journal.db
"""
_PARTY = """approver: {{key: approver.key, store: budget.db}}
ontology: ../ontology.yaml
deadline: {{rounds: 2}}
role: {role}
strategy: linear
preferences:
  terms:
    price: {{best: {best}, worst: {worst}}}
"""
# The seller may name one price, so the deals do not depend on how strategies concede.
_WRITTEN = {
    "ontology.yaml": """format: 1
name: licence
terms:
  price: {type: money, currency: EUR, min: 10000, max: 90000, step: 1000}
  years: {type: integer, min: 1, max: 5, default: 1}
""",
    "scenario.yaml": """format: 1
name: stored
protocol: vickrey
ontology: ontology.yaml
request: {years: 2}
parties:
  - {name: acme, role: buyer, reserve: 60000}
  - {name: vendor, role: seller, cost: 52000}
""",
    "acme/head-limits.yaml": """format: 1
authority: {price: {max: 70000}, years: any}
budget: {id: software, amount: 100000}
""",
    "acme/limits.yaml": "authority: {price: {max: 62000}, years: {max: 3, public: true}}\n",
    "acme/agent.yaml": _AGENT.format(jid=BUYER)
    + "revocations: [revocations.jws]\nparticipants: [ledger]\n"
    + _PARTY.format(role="buyer", best=40000, worst=70000),
    "vendor/limits.yaml": "authority: {price: {min: 52000, max: 52000}, years: any}\n",
    "vendor/agent.yaml": _AGENT.format(jid=SELLER) + _PARTY.format(role="seller", best=70000, worst=40000),
    "market/agent.yaml": _AGENT.format(jid=REFEREE) + "serves_referee: true\n",
}
_COMPANIES = {"acme": BUYER, "vendor": SELLER, "market": REFEREE}


def make(folder):
    if folder.exists() or (SUMS.exists() and f"  {folder.name}/" in SUMS.read_text()):
        sys.exit(f"{folder.name} has been made already, and stays as it is. Name a new version.")
    with TemporaryDirectory() as scratch, chdir(scratch), clock_at():
        _write_files()
        _issue_tokens()
        _dump_postgres()
        negotiation = asyncio.run(_negotiate())
        _derive_records()
        asyncio.run(make_payments(negotiation))
        _write_papers()
        _tidy(scratch)
        shutil.copytree(scratch, folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    with SUMS.open("a", newline="\n") as sums:
        sums.writelines(f"{line}\n" for line in checksums(folder))


def _write_files():
    for name, jid in _COMPANIES.items():
        Path(name).mkdir()
        for key in "principal", "approver", "agent", "box --encryption":
            cli(f"keys new {name}/{key}")
        root = cli(f"trust export {name}/principal.pub --principal {name} --domain {jid.partition('@')[2]}").stdout
        Path("root.json").write_text(root)
        cli("trust add root.json --to trust.json")
    cli("keys new acme/head")
    for name, text in _WRITTEN.items():
        Path(name).write_text(text)


def _issue_tokens():
    def issue(company, jid, key, options):
        signer = f"--key {company}/principal.key --principal {company} --approver-key {company}/approver.pub"
        cli(f"token issue {signer} --agent {jid} --agent-key {company}/{key}.pub --out {company}/{key}.token {options}")

    def delegate(jid, out, options=""):
        holder = f"acme/head.token --key acme/head.key --agent {jid} --agent-key acme/agent.pub"
        cli(f"token delegate {holder} --ontology ontology.yaml --limits acme/limits.yaml --out {out} {options}")

    issue("acme", "head@acme.example", "head", "--ontology ontology.yaml --limits acme/head-limits.yaml")
    delegate(BUYER, "acme/agent.token", "--encryption-key acme/box.pub")
    delegate("retired@acme.example", "acme/retired.token")
    cli("token revoke acme/retired.token --key acme/principal.key --revocations acme/revocations.jws")
    limits = "--ontology ontology.yaml --limits vendor/limits.yaml"
    issue("vendor", SELLER, "agent", f"{limits} --encryption-key vendor/box.pub")
    issue("market", REFEREE, "agent", "--ontology none --encryption-key market/box.pub")


async def _negotiate():
    """The first purchase is committed, judged and done. The second is beyond the budget, and stays open for review."""
    async with running(*_COMPANIES) as (buyer, seller, _):
        first = await buyer.negotiate(SELLER, request={"years": 2}, reference="PO-1")
        await seller.next_result()
        asked = (party.certify_fairness(first.conversation, referee=REFEREE) for party in (buyer, seller))
        fairness, _ = await asyncio.gather(*asked)
        completion = await buyer.sign_completion(first.conversation, "done")
        second = await buyer.negotiate(SELLER, request={"years": 3}, reference="PO-2")
        outcomes = first.outcome, second.outcome, (await seller.next_result()).outcome
        assert outcomes == ("committed", "deferred", "deferred"), outcomes
    Path("deal.json").write_text(json.dumps(first.certificates[0], indent=2) + "\n")
    Path("fairness.jws").write_text(f"{fairness.jws}\n")
    Path("completion.jws").write_text(f"{completion}\n")
    return first.id


def _dump_postgres():
    """The same purchases, with both companies' journals and books in one database."""
    with TemporaryDirectory() as copy, Postgres() as server:
        shutil.copytree(".", copy, dirs_exist_ok=True)
        with chdir(copy):
            move_stores(url := server.url("stored"))
            asyncio.run(_negotiate())
        command = [binaries() / "pg_dump", "--inserts", "--no-owner", "--schema=fipa_negotiation", url]
        dump = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    statements = [line for line in dump.splitlines(keepends=True) if not line.startswith(("--", "\\", "\n"))]
    Path("postgres.sql").write_text("".join(statements))


def _derive_records():
    Path("export.jsonl").write_text(cli("audit export acme/agent.yaml").stdout)
    cli(f"escrow hold escrow.db deal.json --referee {REFEREE} --trust trust.json")
    cli("payments ledger fund accounts.db acme/agent.pub 60000 EUR")
    cli("run scenario.yaml --bus memory --out run")


def _write_papers():
    signer = "--key acme/principal.key --issuer acme"
    cli(f"capability attest {signer} --agent {SELLER} --task licence --out attestation.jws")
    with closing(Logbook(Path("formulations.db"))) as logbook:
        logbook.add("some-model", '{"problem": "Sell a bicycle for at least 200."}', '{"price": 200}', None)
        logbook.share([1], True)


def _tidy(scratch):
    """The absolute paths that a run notes are made relative. No other file may hold one."""
    shutil.rmtree("market")
    for path in Path("root.json"), *Path().rglob("*-lock"):
        path.unlink()
    for path in Path("run/run.json"), Path("run/result.json"):
        path.write_text(path.read_text().replace(str(Path.cwd()), "."))
    for path in (path for path in Path().rglob("*") if path.is_file()):
        assert not path.name.endswith(("-wal", "-shm")), f"{path} shows that a store is still open"
        assert not any(str(own).encode() in path.read_bytes() for own in (scratch, ROOT)), f"{path} holds a path"


if __name__ == "__main__":
    make(HERE / sys.argv[1])
