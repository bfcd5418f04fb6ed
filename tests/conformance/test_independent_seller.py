"""The seller of behaviours/independent_seller/ as a real process, which cannot import anything of ours."""

import ast
import json
import os
import shlex
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from fipa_negotiation.runtime.servers.certificate import CERTIFICATE, KEY
from fipa_negotiation.runtime.servers.launch import HOST, Server
from tests.conftest import need
from tests.support.certificates import Authority
from tests.support.cli import ROOT, WARM_COMMAND, cli, cli_json
from tests.support.company import PATIENCE, PUMPS, Companies, eventually
from tests.support.servers import Federation

SELLER = ROOT / "behaviours" / "independent_seller"
PROTOCOLS = ["alternating-offers", "contract-net", "vickrey"]
FREE = ["item", "quantity", "delivery_window", "payment_schedule", "liability_cap", "termination_rights"]
AUTHORITY = {"price": {"min": 90}} | dict.fromkeys(FREE, "any")
# It also ends the seller before it can look up or reach any host but its login's.
ALONE = """
import json, os, runpy, sys
sys.modules["fipa_negotiation"] = None
sys.argv.pop(0)
host = json.load(open(sys.argv[1] + "/login.json"))["host"]

def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        if (aim := arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]) != host:
            print("it turned to", aim, flush=True)
            os._exit(9)

sys.addaudithook(watch)
runpy.run_path(sys.argv[0], run_name="__main__")
"""
RUN_ALONE = [sys.executable, "-I", "-c", ALONE, str(SELLER)]


@pytest.fixture(scope="module")
def aioxmpp_installed():
    need(find_spec("aioxmpp"), "aioxmpp is not installed; it needs Python 3.12 or earlier")


@pytest.fixture(scope="module")
def procurement():
    """The ontology in its canonical form, got as the seller's README says."""
    return cli_json(f"validate {ROOT / 'ontologies/procurement.yaml'}")["files"][0]["canonical"]


class Seller:
    """Its keys and token are made by our commands, as for an agent of ours."""

    def __init__(self, companies, server, ontology):
        self.company = companies.add("independent", limits={"authority": AUTHORITY})
        self.folder, self.jid, self.process = self.company.folder, self.company.jid, None
        encrypt(self.company)
        (self.folder / "ontology.json").write_text(json.dumps(ontology))
        login = {"v": 1, "jid": self.jid, "password": self.company.env["XMPP_PASSWORD"]}
        self.login = login | {
            "host": getattr(server, "host", HOST),
            "port": server.port,
            "ca_file": str(server.ca_file),
        }

    def launch(self, *options, **login):
        (self.folder / "login.json").write_text(json.dumps(self.login | login))
        with (self.folder / "seller.log").open("w") as log:
            self.process = self.company.process = subprocess.Popen(
                [*RUN_ALONE, self.folder, *options], stdout=log, stderr=log
            )

    @property
    def log(self):
        return (self.folder / "seller.log").read_text()

    def says(self, words, times=1):
        eventually(lambda: self.log.count(words) >= times or self.process.poll() is not None, explain=lambda: self.log)
        assert self.log.count(words) >= times, self.log

    def refuses_to_start(self, *options, **login):
        self.launch(*options, **login)
        assert self.process.wait(PATIENCE) == 2, self.log
        assert "online" not in self.log and "Traceback" not in self.log
        return self.log


def encrypt(company):
    cli(f"keys new {company.folder}/box --encryption")
    company.issue(options=f"--encryption-key {company.folder}/box.pub")
    company.configure(encryption={"key": "box.key", "required": True})


@pytest.fixture(scope="module")
def market(aioxmpp_installed, prosody_installed, procurement, tmp_path_factory):
    """Our buyer, the independent seller at 95.00, and a seller of ours that bids more."""
    with Federation(1) as (server,), Companies(tmp_path_factory.mktemp("market"), server) as companies:
        buyer = companies.add("buyer", role="buyer", preferences={"terms": {"price": {"best": 80, "worst": 110}}})
        rival = companies.add("rival", role="seller", cost=100)
        seller = Seller(companies, server, procurement)
        encrypt(buyer)
        encrypt(rival)
        seller.launch("--price", "95.00")
        seller.says("online")
        companies.start()
        yield buyer, seller, rival, server


@pytest.fixture
def seller(market, procurement, tmp_path):
    """Another, which is not started."""
    with Companies(tmp_path, market[-1]) as companies:
        yield Seller(companies, market[-1], procurement)


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= 1:
            yield "seller" if node.level else node.module.partition(".")[0]
        elif isinstance(node, ast.ImportFrom) or (isinstance(node, ast.Name) and node.id == "__import__"):
            yield f"something by {ast.unparse(node)}"


def test_it_imports_only_aioxmpp_pynacl_and_the_standard_library():
    names = {name for path in SELLER.rglob("*.py") for name in imported(path)}
    assert names - sys.stdlib_module_names == {"seller", "aioxmpp", "OpenSSL", "nacl"}  # aioxmpp's TLS is pyOpenSSL.
    assert not names & {"importlib", "runpy", "subprocess"}


def test_it_passes_the_kit_for_what_it_declares(aioxmpp_installed, prosody_installed):
    cli(f"conformance init kit --protocols {','.join(PROTOCOLS)} --roles responder --encryption --bus prosody")
    command = [
        *WARM_COMMAND,
        "conformance",
        "run",
        "kit",
        "--strict",
        "--json",
        "--exec",
        shlex.join([*RUN_ALONE, "kit"]),
    ]
    run = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PYTHONPATH": str(ROOT)})
    report = json.loads(run.stdout)
    assert {c["id"]: c["detail"] for c in report["cases"] if c["verdict"] not in ("pass", "skip")} == {}
    assert run.returncode == 0 and all(level["pass"] > 100 for level in report["levels"].values())
    assert "Traceback" not in Path("kit/target.log").read_text()


def buy(buyer, *sellers, **order):
    opened = buyer.open(*(seller.jid for seller in sellers), request=PUMPS, **order)
    return buyer.ended(opened["id"])


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_it_closes_a_signed_deal_with_our_buyer(market, protocol):
    buyer, seller, rival, _ = market
    sellers = [seller] if protocol == "alternating-offers" else [rival, seller]
    bought = buy(buyer, *sellers, protocol=protocol, **({"reserve": 120} if sellers[1:] else {}))
    assert bought["status"] == "committed", bought
    (ours,) = (deal["certificate"] for deal in bought["deals"])
    assert [party["jid"] for party in ours["deal"]["parties"]] == [buyer.jid, seller.jid]
    price = float(ours["deal"]["terms"]["price"])
    assert price >= 100 if protocol == "vickrey" else 95 <= price < 100

    def its_own():
        files = (seller.folder / "certificates").glob("*.json")
        return [path for path in files if str(path) in seller.log and json.loads(path.read_text()) == ours]

    (kept,) = eventually(its_own, explain=lambda: seller.log)
    verdict = cli_json(f"audit verify {kept} --trust {buyer.folder}/trust.json")
    assert verdict["valid"] and verdict["trusted"]
    assert buyer.audit()["valid"]


def test_it_loses_an_auction_without_suspecting_our_auctioneer(market):
    buyer, seller, rival, _ = market
    assert buy(buyer, seller, rival, protocol="vickrey", reserve=90)["status"] == "no-deal"
    assert buy(buyer, seller, protocol="contract-net")["status"] == "committed"  # So the award has arrived.
    assert "misconduct" not in seller.log


def test_it_does_not_bid_below_its_sealed_bound(market, seller):
    buyer = market[0]
    seller.company.trust(buyer)
    buyer.trust(seller.company)
    buyer.signal(signal.SIGHUP)
    buyer.await_event("reloaded")
    seller.launch("--price", "89.99")
    seller.says("online")
    bought = buy(buyer, seller, protocol="contract-net")
    assert bought["status"] == "no-deal" and "no-bid" in buyer.story(bought["id"])
    assert seller.company.terminate() == 0


def test_it_refuses_a_server_of_another_ca(seller, tmp_path):
    Authority().issue("127.0.0.1", tmp_path)
    assert "bad-tls" in seller.refuses_to_start("--price", "95.00", ca_file=str(tmp_path / "ca.crt"))


class Mistaken(Authority):
    def issue(self, address, folder):
        super().issue("127.0.0.1", folder)
        for suffix in ("crt", "key"):
            (folder / f"127.0.0.1.{suffix}").rename(folder / f"{address}.{suffix}")


def test_it_refuses_a_certificate_for_another_address(aioxmpp_installed, prosody_installed, procurement, tmp_path):
    with Federation(1, Mistaken()) as (server,), Companies(tmp_path, server) as companies:
        log = Seller(companies, server, procurement).refuses_to_start("--price", "95.00")
    assert "bad-tls" in log and "verify error 64" in log  # X509_V_ERR_IP_ADDRESS_MISMATCH


async def test_it_refuses_a_certificate_for_another_host(aioxmpp_installed, prosody_installed, procurement, tmp_path):
    Authority().issue("127.0.0.1", tmp_path)
    (tmp_path / "127.0.0.1.crt").rename(tmp_path / CERTIFICATE)
    (tmp_path / "127.0.0.1.key").rename(tmp_path / KEY)
    async with Server("prosody", certificates=tmp_path) as server:
        with Companies(tmp_path, server) as companies:
            log = Seller(companies, server, procurement).refuses_to_start("--price", "95.00", ca_file="../ca.crt")
    assert "bad-tls" in log and "verify error 62" in log  # X509_V_ERR_HOSTNAME_MISMATCH


def test_it_says_what_is_wrong_with_its_folder_or_its_price(seller):
    assert "Give --price" in seller.refuses_to_start()
    assert "'95' is no price" in seller.refuses_to_start("--price", "95")
    assert "bad-login" in seller.refuses_to_start("--price", "95.00", password="wrong")
    (seller.folder / "approver.key").write_bytes((seller.folder / "agent.key").read_bytes())
    assert "approver.key: it is not the key that the token names" in seller.refuses_to_start("--price", "95.00")


def test_it_waits_for_its_own_server_and_turns_to_no_other(market):
    buyer, seller, _, server = market
    server.kill()
    seller.says("Trying again", times=2)
    server.start()
    seller.says("online", times=2)
    eventually(lambda: buyer.api.get("/health").is_success)
    assert buy(buyer, seller, protocol="contract-net")["status"] == "committed"
