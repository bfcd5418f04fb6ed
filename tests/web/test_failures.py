"""Real agents, servers and databases, struck in the middle of a commit."""

import resource
from contextlib import closing, contextmanager
from decimal import Decimal

import psutil
import pytest

from fipa_negotiation import Ledger
from tests.support.cli import ROOT, cli_json
from tests.support.company import PUMPS, Companies, eventually
from tests.support.postgres import Postgres
from tests.support.servers import Cluster, Federation

pytestmark = pytest.mark.timeout(300)
VALUE = Decimal("50000.00")


class Pair:
    def __init__(self, companies, servers, **buyer):
        def add(name, server, **keys):
            folder = companies._folder / name
            stalling = {"use": f"{ROOT}/tests/support/stall.py:Stalling", "params": {"folder": str(folder)}}
            patient = {"reply_timeout": 120, "offer_ttl": 120, "max_aborts": 1}
            limits = {"budget": {"amount": 10**7}}
            return companies.add(name, server, role=name, limits=limits, participants=[stalling], **patient, **keys)

        self.buyer, self.seller = add("buyer", servers[0], **buyer), add("seller", servers[-1], cost=100)
        self.deals = []

    def buy(self):
        return self.buyer.open(self.seller, protocol="vickrey", request=PUMPS, reserve=100)["id"]

    @contextmanager
    def stalled(self, side, point):
        """A purchase that has got as far as this point, and goes on when the block ends."""
        folder = getattr(self, side).folder
        (flag := folder / f"stall-{point}").touch()
        try:
            name = self.buy()
            eventually((folder / "stalled").exists, explain=lambda: self.buyer.log + self.seller.log)
            yield name
        finally:
            flag.unlink()

    def agree_on(self, name, status="committed"):
        """Both journals end alike, verify and replay; each ledger has every deal once; no hold is left."""
        both = self.buyer, self.seller
        ours, theirs = (company.ended(name) for company in both)
        assert (ours["status"], theirs["status"]) == (status, status)
        assert [deal["certificate"] for deal in ours["deals"]] == [deal["certificate"] for deal in theirs["deals"]]
        self.deals += [deal["hash"] for deal in ours["deals"]]
        for company in both:
            eventually(lambda c=company: c.metric("open_conversations") == 0, explain=lambda c=company: c.log)
            (company.folder / "stalled").unlink(missing_ok=True)
            assert cli_json(f"audit verify {company.path}")["records"][0]["certificates"] == len(self.deals)
            assert cli_json(f"replay {company.path}")["conversations"][-1]["outcome"] == status
            (budget,) = cli_json(f"budget show {company.path}")["budgets"]
            assert (Decimal(budget["spent"]), Decimal(budget["held"])) == (VALUE * len(self.deals), 0)
            with closing(Ledger(company.folder / "ledger.db")) as ledger:
                assert [booking["deal"] for booking in ledger.bookings()] == self.deals


@pytest.fixture(scope="module")
def servers(prosody_installed):
    with Federation() as members:
        yield members


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as database:
        yield database


@pytest.fixture(scope="module")
def shared(servers, postgres, tmp_path_factory):
    """The buyer keeps its journal and its books in PostgreSQL, and the seller in files."""
    with Companies(tmp_path_factory.mktemp("companies")) as companies:
        url = postgres.url("buyer")
        yield companies, Pair(companies, servers, store=url, approver={"key": "approver.key", "store": url})


@pytest.fixture
def pair(shared):
    shared[0].start()
    return shared[1]


@pytest.mark.parametrize("victim", ["buyer", "seller"])
@pytest.mark.parametrize(
    ("side", "point"),
    [("seller", "prepare"), ("buyer", "prepare"), ("buyer", "decide"), ("seller", "commit"), ("buyer", "commit")],
)
def test_kill_9_in_each_phase_of_a_commit(pair, side, point, victim):
    with pair.stalled(side, point) as name:
        getattr(pair, victim).kill()
    getattr(pair, victim).start()
    pair.agree_on(name)


@pytest.mark.parametrize("victim", ["buyer", "seller"])
def test_kill_9_during_an_abort(pair, victim):
    (veto := pair.seller.folder / "veto").touch()
    with pair.stalled(victim, "abort") as name:
        getattr(pair, victim).kill()
    veto.unlink()
    getattr(pair, victim).start()
    pair.agree_on(name, "aborted")


def test_kill_9_of_both_sides(pair, shared):
    with pair.stalled("buyer", "decide") as name:
        pair.buyer.kill(), pair.seller.kill()
    shared[0].start()
    pair.agree_on(name)


def test_an_agent_whose_token_was_revoked_while_it_was_down_still_settles(servers, tmp_path):
    with Companies(tmp_path) as companies:
        pair = Pair(companies, servers)
        companies.start()
        with pair.stalled("buyer", "decide") as name:
            pair.seller.kill()
        folder = pair.seller.folder
        cli_json(f"token revoke {folder}/agent.token --key {folder}/principal.key --revocations {folder}/revoked")
        pair.seller.configure(revocations=["revoked"])
        pair.seller.start()
        pair.agree_on(name)
        assert pair.seller.api.get("/health").json()["checks"]["token"] == "revoked"


@pytest.mark.parametrize("server", [0, 1])
def test_a_prosody_restart_that_loses_the_decision(pair, servers, server):
    with pair.stalled("buyer", "decide") as name:
        servers[server].kill()
    assert pair.buyer.ended(name)["status"] == "committed"
    assert pair.seller.negotiation(name)["status"] == "open"
    servers[server].start()
    pair.agree_on(name)


def test_a_dead_database_stops_the_agent_and_loses_nothing(pair, postgres):
    with pair.stalled("buyer", "prepare") as name:
        postgres.kill()
    try:
        pair.buyer.await_event("store-failed")
        assert pair.buyer.api.get("/health").status_code == 503
        assert pair.buyer.post(pair.seller, protocol="vickrey", request=PUMPS).json()["error"]["code"] == "store-failed"
        assert pair.seller.negotiation(name)["status"] == "open"
    finally:
        postgres.start()
    pair.buyer.await_event("store-back")
    pair.agree_on(name)
    assert postgres.password not in pair.buyer.log


def test_a_full_disk_stops_the_agent_from_voting_and_loses_nothing(pair):
    process, unlimited = psutil.Process(pair.seller.process.pid), resource.RLIM_INFINITY
    with pair.stalled("seller", "prepare") as name:
        # Room for its log, which is the smaller, but not for the journal.
        process.rlimit(resource.RLIMIT_FSIZE, (len(pair.seller.log) + 5000, unlimited))
    pair.seller.await_event("store-failed")
    assert (pair.seller.api.get("/health").status_code, pair.buyer.negotiation(name)["status"]) == (503, "open")
    process.rlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
    pair.seller.await_event("store-back")
    pair.agree_on(name)


def test_the_loss_of_an_ejabberd_node(ejabberd_installed, tmp_path):
    with Cluster() as cluster, Companies(tmp_path) as companies:
        pair, (first, second) = Pair(companies, [cluster]), cluster.nodes
        pair.buyer.configure(server=pair.buyer.settings["server"] | {"host": second.host, "fallbacks": [first.host]})
        companies.start()
        with pair.stalled("buyer", "decide") as name:
            first.kill()
        pair.agree_on(name)
        assert [login["server"].partition(":")[0] for login in pair.seller.events("login")] == [first.host, second.host]
        first.start()
        with pair.stalled("seller", "prepare") as name:
            second.kill()
        pair.agree_on(name)
