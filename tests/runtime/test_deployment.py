"""The files in deploy/, with federated Prosody domains and an ejabberd cluster."""

import asyncio
import shutil
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from fipa_negotiation import NegotiatingAgent, Stage, UnavailableError
from fipa_negotiation.acl.message import MAX_BYTES
from tests.conftest import need
from tests.support.certificates import Authority
from tests.support.cli import ROOT
from tests.support.clients import PASSWORD, login_at, online
from tests.support.scenarios import bargain
from tests.support.servers import Cluster, Federation


@pytest.fixture(scope="module")
def federation(prosody_installed):
    with Federation() as started:
        yield started


@pytest.fixture(scope="module")
def shared_cluster(ejabberd_installed):
    with Cluster() as started:
        yield started


@pytest.fixture
def cluster(shared_cluster):
    for node in shared_cluster.nodes:
        if not node.running:
            node.start()
    return shared_cluster


@pytest.fixture(params=["federation", "cluster"])
def site(request):
    """A server of either kind, and what makes accounts there."""
    servers = request.getfixturevalue(request.param)
    return (servers[0], servers[0]) if request.param == "federation" else (servers.nodes[0], servers)


@asynccontextmanager
async def agents(buyer, seller):
    """Each is a JID and its login."""
    parties = {"buyer": buyer, "seller": seller}
    scenario = bargain(*({"jid": jid, "password_env": "PASSWORD"} for jid, _ in parties.values()))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PASSWORD", PASSWORD)
        async with Stage(scenario, bus=f"xmpp://{buyer[1].host}") as stage:
            made = [NegotiatingAgent(replace(stage._config(name), login=own[1])) for name, own in parties.items()]
            try:
                for agent in made:
                    await agent.start()
                yield made
            finally:
                for agent in made:
                    await agent.stop()


async def close_a_deal(buyer, seller):
    bought = await buyer.negotiate(str(seller.jid))
    assert bought.outcome == "committed", bought.reason
    assert (await seller.next_result()).deals[0].hash == bought.deals[0].hash


async def test_a_deal_closes_across_two_domains_and_again_after_one_restarts(federation):
    async with agents(*((m.add_account("trader", PASSWORD), login_at(m)) for m in federation)) as (buyer, seller):
        await close_a_deal(buyer, seller)
        back = asyncio.ensure_future(seller.client.wait_until("roster_update", 30))
        federation[1].kill()
        await asyncio.to_thread(federation[1].start)
        await back
        await close_a_deal(buyer, seller)


async def test_a_deal_closes_across_two_nodes_and_again_after_one_is_lost(cluster):
    first, second = cluster.nodes
    buying = cluster.add_account("buyer", PASSWORD), login_at(first)
    selling = cluster.add_account("seller", PASSWORD), login_at(second, fallbacks=((first.host, first.port),))
    async with agents(buying, selling) as (buyer, seller):
        await close_a_deal(buyer, seller)
        second.kill()
        await close_a_deal(buyer, seller)


async def test_a_deal_closes_between_prosody_and_ejabberd(federation, cluster):
    buying = federation[0].add_account("importer", PASSWORD), login_at(federation[0])
    selling = cluster.add_account("exporter", PASSWORD), login_at(cluster.nodes[1])
    async with agents(buying, selling) as (buyer, seller):
        await close_a_deal(buyer, seller)


@pytest.mark.parametrize("lost", [0, 1])
async def test_a_dead_nodes_sessions_swallow_nothing(cluster, lost):
    dying, survivor = cluster.nodes[lost], cluster.nodes[1 - lost]
    sender, mover = (cluster.add_account(f"{name}{lost}", PASSWORD) for name in ("sender", "mover"))
    # The stale session has the higher priority, so it would take every message.
    async with online(sender, survivor) as writer, online(mover, dying, priority=5):
        dying.kill()
        async with online(mover, survivor) as reader:
            writer.send(mover, "found")
            assert await reader.receive() == "found"


async def test_a_cluster_keeps_its_accounts_when_both_nodes_are_killed(cluster):
    jid = cluster.add_account("lasting", PASSWORD)
    for node in cluster.nodes:
        node.kill()
    await asyncio.gather(*(asyncio.to_thread(node.start) for node in cluster.nodes))
    for node in cluster.nodes:
        async with online(jid, node) as client:
            assert client.connection.connected


async def test_a_server_with_a_certificate_from_an_unknown_ca_is_not_federated_with(site):
    server, accounts = site
    with Federation(1, Authority("Unknown CA")) as (stranger,):
        stranger.kill()  # It is made to trust our CA, so that any refusal is ours.
        stranger.ca_file.write_text(stranger.ca_file.read_text() + server.ca_file.read_text())
        stranger.start()
        ours, theirs = accounts.add_account("wary", PASSWORD), stranger.add_account("stranger", PASSWORD)
        async with online(ours, server) as wary, online(theirs, stranger) as other:
            for sender, receiver in [(wary, other), (other, wary)]:
                sender.send(receiver.jid, "hello")
                await asyncio.wait_for(sender.bounces.get(), 30)
                assert receiver.inbox.empty()


async def test_a_negative_priority_takes_no_message_live_or_stored_and_replaces_no_session(site):
    server, accounts = site
    jid, peer = (accounts.add_account(name, PASSWORD) for name in ("patient", "peer"))
    async with online(peer, server) as writer:
        writer.send(jid, "stored before")
        await writer.round_trip()
        async with online(jid, server, priority=-1) as doctor:
            writer.send(jid, "stored beside")
            await writer.round_trip()
            async with online(jid, server) as agent, online(jid, server, priority=-1) as second_doctor:
                writer.send(jid, "live")
                assert {await agent.receive() for _ in range(3)} == {"stored before", "stored beside", "live"}
                for client in (doctor, second_doctor, agent):
                    await client.round_trip()
                    assert client.inbox.empty() and client.logins.qsize() == 1


async def test_the_largest_messages_cross_domains_unthrottled(site, federation):
    """At Debian's rates these 4 MB would take many minutes each way."""
    (server, accounts), partner, body = site, federation[1], "x" * MAX_BYTES
    ours, theirs = accounts.add_account("busy", PASSWORD), partner.add_account(f"busy-{server.host}", PASSWORD)
    async with online(ours, server) as one, online(theirs, partner) as other, asyncio.timeout(30):
        for sender, receiver in [(one, other), (other, one)]:
            for _ in range(20):
                sender.send(receiver.jid, body)
            assert all([await receiver.receive() == body for _ in range(20)])


async def test_a_login_succeeds_at_the_first_try(site):
    server, accounts = site
    async with online(accounts.add_account("prompt", PASSWORD), server) as client:
        client.xmpp.add_event_handler("failed_auth", (failures := []).append)
        await client.next_login()
        client.xmpp.abort()
        assert await client.next_login() and not failures


async def test_nobody_can_register(site):
    server, _ = site
    with pytest.raises(UnavailableError, match="would not make the account"):
        async with online(f"newcomer@{server.domain}", server, register=True):
            pass


@pytest.mark.parametrize(("port", "namespace"), [(5222, "client"), (5269, "server")])
def test_tls_is_required(site, port, namespace):
    server, features = site[0], b""
    names = f"xmlns='jabber:{namespace}' xmlns:stream='http://etherx.jabber.org/streams'"
    with socket.create_connection((server.host, port), timeout=30) as plain:
        plain.sendall(f"<stream:stream to='{server.domain}' version='1.0' {names}>".encode())
        while b"</stream:features>" not in features and (more := plain.recv(4096)):
            features += more
    assert b"<required/></starttls>" in features and b"mechanism" not in features


def test_a_test_server_listens_on_its_own_loopback_address_only(site):
    server, _ = site
    sockets = [c for p in [server.process, *server.process.children(recursive=True)] for c in p.net_connections()]
    assert {c.laddr.ip for c in sockets if c.status in (psutil.CONN_LISTEN, psutil.CONN_NONE)} == {server.host}


@pytest.mark.parametrize("name", ["fipa-negotiation-agent@.service", "fipa-negotiation-approver.service"])
def test_systemd_accepts_a_unit_and_rates_it_as_hardened(name):
    need(shutil.which("systemd-analyze"), "systemd is not installed")
    unit, text = Path(name.replace("@", "@buyer")).absolute(), (ROOT / "deploy" / name).read_text()
    unit.write_text(text.replace("/opt/fipa-negotiation/bin/fipa-negotiation", sys.executable))  # It must exist.
    verify, rate = (
        subprocess.run(["systemd-analyze", *arguments, unit], capture_output=True, text=True, check=False)
        for arguments in (["verify"], ["security", "--offline=true", "--threshold=20"])
    )
    assert verify.returncode == 0 and "fipa-negotiation" not in verify.stderr, verify.stderr
    assert rate.returncode == 0, rate.stdout + rate.stderr
