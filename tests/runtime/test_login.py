"""What both transports do at a server of our own that misbehaves. It is a script, and no real server."""

import asyncio
import ssl
from base64 import b64encode
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest

from fipa_negotiation import NegotiatingAgent, Stage, UnavailableError
from fipa_negotiation.runtime.servers.certificate import KEY, write_certificate
from fipa_negotiation.runtime.servers.launch import HOST
from tests.conftest import need
from tests.support.clients import PASSWORD, Client, login_at

NS = "urn:ietf:params:xml:ns:xmpp"
HEADER = (
    "<stream:stream xmlns='jabber:client' xmlns:stream='http://etherx.jabber.org/streams' version='1.0'"
    " from='localhost' id='1'>"
)
TLS = "the handshake"
CHALLENGE = f"<challenge xmlns='{NS}-sasl'>bm9uc2Vuc2U=</challenge>"


def offer(features):
    return f"{HEADER}<stream:features>{features}</stream:features>"


def mechanism(name):
    return offer(f"<mechanisms xmlns='{NS}-sasl'><mechanism>{name}</mechanism></mechanisms>")


SECURED = offer(f"<starttls xmlns='{NS}-tls'/>"), f"<proceed xmlns='{NS}-tls'/>", TLS


@asynccontextmanager
async def scripted(*answers):
    """It gives each answer after one read. `clear` has all that it was told without TLS, and `secured` the rest."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate := write_certificate(Path.cwd()), KEY)
    server = SimpleNamespace(host=HOST, ca_file=certificate, clear=[], secured=[], done=asyncio.Event())

    async def serve(reader, writer):
        heard = server.clear
        with closing(writer), suppress(OSError):
            for answer in answers:
                if answer == TLS:
                    await writer.start_tls(context)
                    heard = server.secured
                else:
                    heard.append(await reader.read(9999))
                    writer.write(answer.replace("PORT", str(server.port)).encode())
            server.done.set()
            while data := await reader.read(9999):
                heard.append(data)

    async with await asyncio.start_server(serve, HOST, 0) as listener:
        server.port = listener.sockets[0].getsockname()[1]
        yield server


@pytest.fixture
def inbox():
    return []


@pytest.fixture(params=["spade", "aioxmpp"])
def connect(request, inbox):
    def take(xml):
        inbox.extend(xml.iterfind("{jabber:client}body"))
        return xml

    def connection(server, jid="agent@localhost", **changes):
        if request.param == "aioxmpp":
            need(find_spec("aioxmpp"), "aioxmpp is not installed; it needs Python 3.12 or earlier")
            module = import_module("fipa_negotiation.runtime.aioxmpp.connection")
            return module.Connection(jid, login_at(server, **changes), take, None)
        client = Client(jid, login_at(server, **changes))
        client.xmpp.incoming_filter = take
        return client.connection

    return connection


async def refusal(connection):
    with pytest.raises(UnavailableError) as raised:
        await connection.open()
    return raised.value


@pytest.mark.parametrize(
    "answers",
    [
        *([mechanism(name)] for name in ("PLAIN", "SCRAM-SHA-1", "ANONYMOUS")),
        [mechanism("LOGIN"), CHALLENGE, CHALLENGE],
        [offer(f"<bind xmlns='{NS}-bind'/>")],
        [SECURED[0], f"<failure xmlns='{NS}-tls'/>"],
    ],
)
async def test_a_server_without_tls_is_told_nothing(connect, answers):
    async with scripted(*answers) as server:
        error = await refusal(connect(server, register=True))
    told = b"".join(server.clear)
    assert b64encode(PASSWORD.encode()) not in told and b"<auth" not in told and b"<iq" not in told
    assert error.code == "untrusted-server" and "does not offer TLS" in error.cause


async def test_a_message_that_comes_before_tls_is_not_read(connect, inbox):
    async with scripted(f"{HEADER}<message from='boss@localhost'><body>buy</body></message></stream:stream>") as server:
        await refusal(connect(server))
    assert not inbox


async def test_an_agents_transport_is_given_nothing_before_tls(monkeypatch, inbox):
    monkeypatch.setattr("fipa_negotiation.runtime.xmpp.transport.hand_over", lambda xml, _: inbox.append(xml))
    early = f"{HEADER}<message from='boss@localhost'><body>buy</body></message>"
    async with scripted(early) as server, Stage("software-licence", bus="memory", out="run") as stage:
        agent = NegotiatingAgent(replace(stage._configs["acme"], login=login_at(server)))
        with pytest.raises(UnavailableError, match="does not offer TLS"):
            await agent.start()
    assert not inbox


async def test_a_redirection_does_not_change_the_name_that_is_verified(connect):
    moved = f"<stream:error><see-other-host xmlns='{NS}-streams'>localhost:PORT</see-other-host></stream:error>"
    async with scripted(HEADER + moved) as first, scripted(*SECURED, mechanism("PLAIN"), "</stream:stream>") as second:
        login = {"fallbacks": ((HOST, second.port),), "ca_file": second.ca_file}
        error = await refusal(connect(first, "agent@acme.example", **login))
    assert not second.secured
    assert error.code == "untrusted-server" and "not valid for 'acme.example'" in error.cause


async def test_a_stream_error_is_named(connect):
    async with scripted(f"{HEADER}<stream:error><host-unknown xmlns='{NS}-streams'/></stream:error>") as server:
        assert "host-unknown" in (await refusal(connect(server))).cause


@pytest.mark.parametrize(
    "answers",
    [["HTTP/1.1 400 Bad Request\r\n\r\n"], [*SECURED, mechanism("SCRAM-SHA-1"), CHALLENGE, "</stream:stream>"]],
)
async def test_nonsense_is_an_error_after_which_an_agent_tries_again(connect, answers, monkeypatch):
    monkeypatch.setattr("fipa_negotiation.runtime.xmpp.connection.LOGIN_TIMEOUT", 2)
    async with scripted(*answers) as server:
        assert (await refusal(connect(server))).code == "unreachable"


@pytest.mark.parametrize("steps", range(1, 5))
async def test_a_stop_ends_a_login_at_any_step(connect, steps):
    async with scripted(*[*SECURED, mechanism("PLAIN")][:steps]) as server:
        connection = connect(server, patient=True)
        opening = asyncio.create_task(refusal(connection))
        await server.done.wait()
        await asyncio.sleep(0.05)
        await connection.close()
        assert "in time" not in (await opening).cause
